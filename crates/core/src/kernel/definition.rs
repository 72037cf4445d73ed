//! A fitted kernel as a proof file states it: the user's expression, with every parameter, and nothing folded.

use serde::{Deserialize, Serialize};

use super::algebra::Representation;
use super::fitted::{Binding, FittedKernel, Learned};
use super::language::{Base, Expression, Input, Width};
use crate::data::{Samples, memory};
use crate::error::{Result, refuse};
use crate::gram::{Definiteness, Gram, whole};
use crate::vectors::Vectors;

/// A larger matrix is past the limits of a proof file.
const MOST_GIVEN_ROWS: usize = 6000;

/// See docs/proof-files.md.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Definition {
    Linear,
    Poly {
        degree: u32,
        gamma: f64,
        coef0: f64,
    },
    PolyMap {
        degree: u32,
        gamma: f64,
        coef0: f64,
    },
    Rbf {
        gamma: f64,
    },
    Laplacian {
        gamma: f64,
    },
    Cosine,
    Circle,
    Sigmoid {
        gamma: f64,
        coef0: f64,
    },
    QuadraticMap,
    TaylorMap {
        gamma: f64,
        order: u32,
    },
    Features {
        source: String,
        rows: Rows,
    },
    Matrix {
        source: String,
        #[serde(default)]
        trusted_psd: bool,
        rows: Vec<Vec<f64>>,
    },
    Constant(f64),
    Sum(Vec<Definition>),
    Product(Vec<Definition>),
    Power {
        of: Box<Definition>,
        degree: u32,
    },
    Exp(Box<Definition>),
    Normalize(Box<Definition>),
    Gaussian {
        of: Box<Definition>,
        gamma: f64,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Rows {
    Dense {
        width: usize,
        dense: Vec<Vec<f64>>,
    },
    Sparse {
        width: usize,
        sparse: Vec<Vec<(usize, f64)>>,
    },
}

impl Rows {
    pub fn len(&self) -> usize {
        match self {
            Self::Dense { dense, .. } => dense.len(),
            Self::Sparse { sparse, .. } => sparse.len(),
        }
    }

    pub fn width(&self) -> usize {
        let (Self::Dense { width, .. } | Self::Sparse { width, .. }) = self;
        *width
    }

    pub fn nonzeros(&self, i: usize) -> Vec<(usize, f64)> {
        let mut entries = match self {
            Self::Dense { dense, .. } => dense[i].iter().copied().enumerate().collect(),
            Self::Sparse { sparse, .. } => sparse[i].clone(),
        };
        entries.retain(|entry| entry.1 != 0.0);
        entries
    }

    fn of(vectors: &Vectors) -> Self {
        match (vectors.is_sparse(), vectors.width()) {
            (true, width) => Self::Sparse {
                width,
                sparse: vectors.rows().map(|row| row.nonzeros().collect()).collect(),
            },
            (false, width) => Self::Dense {
                width,
                dense: vectors.rows().map(|row| row.values.to_vec()).collect(),
            },
        }
    }
}

impl Definition {
    pub fn operands(&self) -> &[Self] {
        match self {
            Self::Sum(operands) | Self::Product(operands) => operands,
            Self::Exp(of) | Self::Normalize(of) => std::slice::from_ref(of),
            Self::Power { of, .. } | Self::Gaussian { of, .. } => std::slice::from_ref(of),
            _ => &[],
        }
    }

    fn matrix(source: String, gram: &dyn Gram) -> Result<Self> {
        if gram.len() > MOST_GIVEN_ROWS {
            refuse!(TooLarge: "a proof file holds the matrix of `{source}` for up to {MOST_GIVEN_ROWS} rows, but there are {}", gram.len());
        }
        // The matrix, its rows, and some 24 bytes of text for each entry.
        memory::require(40.0 * (gram.len() as f64).powi(2), "the proof's matrix")?;
        let rows = whole(gram)?
            .chunks(gram.len().max(1))
            .map(<[f64]>::to_vec)
            .collect();
        Ok(Self::Matrix {
            source,
            trusted_psd: gram.definiteness() == Definiteness::ByConstruction,
            rows,
        })
    }
}

impl FittedKernel {
    /// The kernel behind `gram`, its checked matrix on `samples`, and those samples if the definition needs them.
    pub(crate) fn definition(
        &self,
        samples: &Samples,
        gram: &dyn Gram,
    ) -> Result<(Definition, Option<Rows>)> {
        let kernel = self.kernel();
        let source = match gram.definiteness() {
            Definiteness::Checked {
                is_repaired: true, ..
            } => format!("{kernel}, repaired"),
            _ if self.is_given_whole() => kernel.to_string(),
            _ => return self.definition_on(samples),
        };
        let mut definition = Definition::matrix(source, gram)?;
        // The file states the shift, and so holds the diagonal as it was given.
        if let Definiteness::Checked {
            is_raised: true, ..
        } = gram.definiteness()
            && let Definition::Matrix { rows, .. } = &mut definition
        {
            for (i, own) in self.gram(samples)?.diagonal().into_iter().enumerate() {
                rows[i][i] = own;
            }
        }
        Ok((definition, None))
    }

    /// The same, of the kernel's own matrix as it is.
    pub(crate) fn definition_on(&self, samples: &Samples) -> Result<(Definition, Option<Rows>)> {
        let kernel = self.kernel();
        if self.is_given_whole() {
            return Ok((
                Definition::matrix(kernel.to_string(), &*self.gram(samples)?)?,
                None,
            ));
        }
        let mut binding = self.binding(samples, samples.len());
        let rows = samples.as_vectors().map(|rows| Rows::of(rows));
        Ok((binding.definition(&kernel.expression)?, rows))
    }

    fn is_given_whole(&self) -> bool {
        self.kernel().is_custom() || self.kernel().input() == Input::Matrix
    }
}

impl Binding<'_> {
    fn definition(&mut self, expression: &Expression) -> Result<Definition> {
        let mut each = |parts: &[Expression]| {
            parts
                .iter()
                .map(|part| self.definition(part))
                .collect::<Result<_>>()
        };
        Ok(match *expression {
            Expression::Constant(value) => Definition::Constant(value),
            Expression::Sum(ref parts) => Definition::Sum(each(parts)?),
            Expression::Product(ref parts) => Definition::Product(each(parts)?),
            Expression::Power(ref of, degree) => Definition::Power {
                of: self.definition(of)?.into(),
                degree,
            },
            Expression::Exp(ref of) => Definition::Exp(self.definition(of)?.into()),
            Expression::Normalize(ref of) => Definition::Normalize(self.definition(of)?.into()),
            Expression::Gaussian { ref of, gamma, .. } => Definition::Gaussian {
                of: self.definition(of)?.into(),
                gamma,
            },
            Expression::Base {
                ref base,
                ref written,
            } if base.input() != Input::Vectors => match self.base(base)? {
                Representation::Affine { features, .. } => Definition::Features {
                    source: written.clone(),
                    rows: Rows::of(&features.vectors),
                },
                other => {
                    Definition::matrix(written.clone(), &*other.into_gram(self.samples.len())?)?
                }
            },
            Expression::Base {
                ref base,
                ref written,
            } => match (base, self.learned.next()) {
                (Base::Linear, _) => Definition::Linear,
                (
                    &Base::Polynomial {
                        degree,
                        gamma,
                        coef0,
                    },
                    _,
                ) => Definition::Poly {
                    degree,
                    gamma,
                    coef0,
                },
                (
                    &Base::PolynomialMap {
                        degree,
                        gamma,
                        coef0,
                    },
                    _,
                ) => Definition::PolyMap {
                    degree,
                    gamma,
                    coef0,
                },
                (&Base::Rbf(Width::Gamma(gamma)), _)
                | (Base::Rbf(Width::Scale), Some(&Learned::Gamma(gamma))) => {
                    Definition::Rbf { gamma }
                }
                (&Base::Laplacian { gamma }, _) => Definition::Laplacian { gamma },
                (Base::Cosine, _) => Definition::Cosine,
                (Base::Circle, _) => Definition::Circle,
                (&Base::Sigmoid { gamma, coef0 }, _) => Definition::Sigmoid { gamma, coef0 },
                (Base::QuadraticMap, _) => Definition::QuadraticMap,
                (&Base::TaylorMap { gamma, order }, _) => Definition::TaylorMap { gamma, order },
                _ => refuse!("a proof file has no definition of `{written}`"),
            },
        })
    }
}
