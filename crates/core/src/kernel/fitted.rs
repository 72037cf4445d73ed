//! A kernel with all that it learns from training rows, and its Gram matrices.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::algebra::Representation;
use super::blocks::Blocks;
use super::combined::Rule;
use super::language::{Base, Expression, Input, Width};
use super::numbering::Numbering;
use super::precomputed::Layout;
use super::text::{self, Subsequences, SubsetTrees, Vocabulary};
use super::vector::features::{self, Mapped};
use super::vector::{self, Laplacian, monomials};
use super::{Kernel, graph, pairwise};
use crate::data::Samples;
use crate::error::{Error, Result, refuse};
use crate::gram::{Gram, Shape};
use crate::stop::Stop;

/// What one named kernel keeps of the training rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Learned {
    Nothing,
    Gamma(f64),
    Width(u32),
    Layout(Layout),
    Vocabulary(Vocabulary),
    Substrings(Vec<String>),
    NodeLabels(Vec<Vec<i64>>),
}

/// Where its matrices have explicit features, a feature of the training rows has the same column in all of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FittedKernel {
    expression: Kernel,
    /// One for each named kernel, from left to right.
    pub(super) learned: Vec<Learned>,
}

impl Kernel {
    /// Learns what the kernel takes from its training rows.
    pub fn fit(&self, training: &Samples) -> Result<FittedKernel> {
        FittedKernel::new(self, training)
    }
}

impl FittedKernel {
    fn new(kernel: &Kernel, training: &Samples) -> Result<Self> {
        check_samples(kernel, training)?;
        let bases = kernel.expression.bases().into_iter();
        let learned = bases
            .map(|(base, written)| learn(base, training).map_err(|error| in_part(error, written)));
        Ok(Self {
            expression: kernel.clone(),
            learned: learned.collect::<Result<_>>()?,
        })
    }

    pub fn kernel(&self) -> &Kernel {
        &self.expression
    }

    /// Whether other training rows could have given another kernel.
    pub(crate) fn depends_on_rows(&self) -> bool {
        let is_fixed = |learned: &Learned| matches!(learned, Learned::Nothing | Learned::Layout(_));
        !self.learned.iter().all(is_fixed)
    }

    /// What each `gamma=scale` came to, from left to right.
    pub fn resolved_gammas(&self) -> Vec<f64> {
        self.learned
            .iter()
            .filter_map(|learned| {
                if let Learned::Gamma(gamma) = learned {
                    Some(*gamma)
                } else {
                    None
                }
            })
            .collect()
    }

    /// k and c of the kernel k + c, which a penalised bias makes. Any other kernel is k, with c = 0.
    pub(crate) fn apart_from_constant(&self) -> (Self, f64) {
        match &*self.expression.expression {
            Expression::Sum(parts) if parts.len() == 2 => match parts[1] {
                Expression::Constant(constant) if constant > 0.0 => {
                    let expression = Kernel {
                        expression: Arc::new(parts[0].clone()),
                    };
                    (
                        Self {
                            expression,
                            learned: self.learned.clone(),
                        },
                        constant,
                    )
                }
                _ => (self.clone(), 0.0),
            },
            _ => (self.clone(), 0.0),
        }
    }

    /// As [`Kernel::as_shape`], with a gamma that was taken from the data.
    pub fn as_shape(&self) -> Option<Shape> {
        match (&*self.expression.expression, &self.learned[..]) {
            (Expression::Base { .. }, &[Learned::Gamma(gamma)]) => Some(Shape::Gaussian { gamma }),
            _ => self.expression.as_shape(),
        }
    }

    pub fn gram(&self, samples: &Samples) -> Result<Arc<dyn Gram>> {
        self.bind(samples, samples.len())
    }

    /// The matrix over `train`'s rows and then `new`'s. A precomputed kernel has NaN between new rows.
    pub fn cross(&self, train: &Samples, new: &Samples) -> Result<Arc<dyn Gram>> {
        check_samples(&self.expression, new)?;
        let aligned = match (self.learned.first(), new) {
            (Some(Learned::Layout(layout)), Samples::Vectors(rows)) => {
                layout.aligned(rows).map(Samples::from)
            }
            _ => None,
        };
        self.bind(&train.stack(aligned.as_ref().unwrap_or(new))?, train.len())
    }

    fn bind(&self, samples: &Samples, trained: usize) -> Result<Arc<dyn Gram>> {
        check_samples(&self.expression, samples)?;
        self.binding(samples, trained)
            .form(&self.expression.expression)?
            .into_gram(samples.len())
    }

    pub(super) fn binding<'a>(&'a self, samples: &'a Samples, trained: usize) -> Binding<'a> {
        Binding {
            samples,
            trained,
            learned: self.learned.iter(),
        }
    }
}

fn in_part(error: Error, part: impl std::fmt::Display) -> Error {
    error.at(format_args!("kernel `{part}`"))
}

fn check_samples(kernel: &Kernel, samples: &Samples) -> Result<()> {
    let (held, examples) = match (kernel.input(), samples) {
        (Input::Vectors | Input::Matrix, Samples::Vectors(_))
        | (Input::Texts, Samples::Texts(_))
        | (Input::Graphs, Samples::Graphs(_)) => return Ok(()),
        (_, Samples::Vectors(_)) => (Input::Vectors, "linear, poly or rbf"),
        (_, Samples::Texts(_)) => (Input::Texts, "bow, spectrum, subsequence or subset_tree"),
        (_, Samples::Graphs(_)) => (Input::Graphs, "wl"),
    };
    refuse!(
        "kernel `{kernel}` takes {}, but the data holds {}; choose {examples}",
        kernel.input().name(),
        held.name()
    )
}

fn learn(base: &Base, training: &Samples) -> Result<Learned> {
    Ok(match (base, training) {
        (Base::Rbf(Width::Scale), Samples::Vectors(vectors)) => {
            Learned::Gamma(vector::gamma_from_spread(vectors))
        }
        (Base::Circle, Samples::Vectors(vectors)) => Learned::Width(vectors.width() as u32),
        (Base::Precomputed, Samples::Vectors(rows)) => Learned::Layout(Layout::of(rows)?),
        (Base::Words(words), Samples::Texts(texts)) => Learned::Vocabulary(words.fit(texts)?),
        (&Base::Spectrum { length }, Samples::Texts(texts)) => {
            let mut numbering = Numbering::after(&[]);
            text::substring_counts(texts, length, &mut numbering);
            Learned::Substrings(numbering.into_keys())
        }
        (&Base::WeisfeilerLehman { iterations }, Samples::Graphs(graphs)) => {
            let mut numbering = Numbering::after(&[]);
            graph::label_counts(graphs, iterations, &mut numbering);
            Learned::NodeLabels(numbering.into_keys())
        }
        _ => Learned::Nothing,
    })
}

pub(super) struct Binding<'a> {
    pub samples: &'a Samples,
    /// How many of the samples, from the first, are training rows.
    trained: usize,
    pub learned: std::slice::Iter<'a, Learned>,
}

impl Binding<'_> {
    fn form(&mut self, expression: &Expression) -> Result<Representation> {
        let len = self.samples.len();
        let mut forms = |parts: &[Expression]| {
            parts
                .iter()
                .map(|part| self.form(part))
                .collect::<Result<Vec<_>>>()
        };
        let form = match expression {
            Expression::Constant(value) => Ok(Representation::Constant((*value).into())),
            Expression::Sum(parts) => Representation::sum(forms(parts)?, len),
            Expression::Product(parts) => Representation::product(forms(parts)?, len),
            Expression::Power(of, degree) => self.form(of)?.power(*degree, len),
            Expression::Exp(of) => self.form(of)?.exp(len),
            Expression::Normalize(of) => self.form(of)?.normalize(len),
            Expression::Gaussian { of, gamma, .. } => self.form(of)?.gaussian(*gamma, len),
            Expression::Base { base, .. } => self.base(base),
        };
        let form = form.map_err(|error| in_part(error, expression))?;
        if !form.is_finite() {
            Stop::current().check()?;
            refuse!(
                "kernel `{expression}` overflows on this data; scale the data, normalize an inner kernel, \
                 or lower a weight, power or decay"
            );
        }
        Ok(form)
    }

    pub fn base(&mut self, base: &Base) -> Result<Representation> {
        let learned = self.learned.next().unwrap_or(&Learned::Nothing);
        let definite = |gram| Representation::Blocks(Blocks::definite(gram));
        Ok(match (base, self.samples, learned) {
            (Base::Custom(custom), samples, _) => Representation::Blocks(custom.blocks(samples)?),
            (Base::Linear, Samples::Vectors(x), _) => {
                Representation::linear(Mapped::exact(x.clone()))
            }
            (
                &Base::Polynomial {
                    degree,
                    gamma,
                    coef0,
                },
                Samples::Vectors(x),
                _,
            ) => Representation::Shaped(
                Mapped::exact(x.clone()),
                Shape::Polynomial {
                    degree,
                    gamma,
                    coef0,
                },
                0.0,
            ),
            (&Base::Rbf(Width::Gamma(gamma)), Samples::Vectors(x), _)
            | (
                &Base::Rbf(Width::Scale),
                Samples::Vectors(x),
                &Learned::Gamma(gamma @ f64::MIN_POSITIVE..),
            ) => Representation::Shaped(Mapped::exact(x.clone()), Shape::Gaussian { gamma }, 0.0),
            (&Base::Laplacian { gamma }, Samples::Vectors(x), _) => {
                definite(Arc::new(Laplacian::new(x.clone(), gamma)))
            }
            (Base::Cosine, Samples::Vectors(x), _) => {
                Representation::linear(features::unit(&Mapped::exact(x.clone()))?)
            }
            (Base::Circle, Samples::Vectors(x), &Learned::Width(width)) => {
                Representation::linear(features::circle(x, x.width().min(width as usize))?)
            }
            (&Base::Sigmoid { gamma, coef0 }, Samples::Vectors(x), _) => {
                match Representation::linear(Mapped::exact(x.clone())) {
                    linear if linear.is_finite() => {
                        Representation::combine(Rule::Tanh { gamma, coef0 }, vec![linear], x.len())?
                    }
                    overflowing => overflowing,
                }
            }
            (Base::Precomputed, Samples::Vectors(rows), Learned::Layout(layout)) => {
                Representation::Blocks(layout.blocks(rows, self.trained)?)
            }
            (
                &Base::PolynomialMap {
                    degree,
                    gamma,
                    coef0,
                },
                Samples::Vectors(x),
                _,
            ) => Representation::linear(monomials::polynomial(x, degree, gamma, coef0)?),
            (Base::QuadraticMap, Samples::Vectors(x), _) => {
                Representation::linear(monomials::quadratic(x)?)
            }
            (&Base::TaylorMap { gamma, order }, Samples::Vectors(x), _) => {
                Representation::linear(monomials::taylor(x, gamma, order)?)
            }
            (Base::Words(words), Samples::Texts(texts), Learned::Vocabulary(vocabulary)) => {
                Representation::linear(Mapped {
                    vectors: words.features(texts, vocabulary).into(),
                    error: words.error(texts, vocabulary),
                })
            }
            (&Base::Spectrum { length }, Samples::Texts(texts), Learned::Substrings(known)) => {
                Representation::linear(Mapped::exact(text::substring_counts(
                    texts,
                    length,
                    &mut Numbering::after(known),
                )))
            }
            (&Base::Subsequence { length, decay }, Samples::Texts(texts), _) => definite(
                pairwise::gram(Subsequences::new(texts, length, decay)?, self.trained)?,
            ),
            (&Base::SubsetTree { decay }, Samples::Texts(texts), _) => definite(pairwise::gram(
                SubsetTrees::new(texts, decay)?,
                self.trained,
            )?),
            (
                &Base::WeisfeilerLehman { iterations },
                Samples::Graphs(graphs),
                Learned::NodeLabels(known),
            ) => Representation::linear(Mapped::exact(graph::label_counts(
                graphs,
                iterations,
                &mut Numbering::after(known),
            ))),
            _ => {
                refuse!("what it learned in training is missing or damaged; train the model again")
            }
        })
    }
}
