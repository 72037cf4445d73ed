//! Kernels: from an expression and samples to a Gram matrix.

mod algebra;
mod blocks;
mod check;
mod combined;
mod custom;
mod definition;
mod fitted;
mod graph;
mod language;
mod names;
mod numbering;
mod pairwise;
mod precomputed;
mod text;
mod vector;

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use check::Repair;
pub use check::checked;
use custom::Custom;
pub(crate) use definition::{Definition, Rows};
pub use fitted::FittedKernel;
use language::{Base, Expression, Input, Width};
use text::{Affinity, Words};

use crate::data::Samples;
use crate::error::{Error, Result};
use crate::gram::Shape;

/// A kernel, as an expression of the language that `docs/kernels.md` describes. The default is `linear`.
///
/// ```
/// # use dualgap_core as dualgap;
/// let kernel: dualgap::Kernel = "2 * linear+rbf(gamma=1/4)".parse()?;
/// assert_eq!(kernel.to_string(), "2*linear + rbf(gamma=0.25)");
/// assert!("rbf(gamma=1) - linear".parse::<dualgap::Kernel>().is_err());
/// # Ok::<(), dualgap::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Kernel {
    expression: Arc<Expression>,
}

impl Kernel {
    /// Your own function of two vectors, under a name of your choice.
    ///
    /// Its matrix is computed whole, and must pass the PSD check before an answer is certified.
    /// A model with such a kernel cannot be saved.
    pub fn on_vectors(
        name: &str,
        function: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::custom(name, Custom::Vectors(Arc::new(function)))
    }

    /// Your own function of two texts. See [`on_vectors`](Self::on_vectors).
    pub fn on_texts(
        name: &str,
        function: impl Fn(&str, &str) -> f64 + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::custom(name, Custom::Texts(Arc::new(function)))
    }

    /// Reads an expression that may name your `own` kernels.
    ///
    /// ```
    /// # use dualgap_core as dualgap;
    /// use dualgap::Kernel;
    ///
    /// let overlap = Kernel::on_vectors("overlap", |x, z| x.iter().zip(z).map(|(x, z)| x.min(*z)).sum())?;
    /// let kernel = Kernel::parse_with("normalize(overlap) + 0.5*rbf(gamma=1)", &[overlap])?;
    /// # Ok::<(), dualgap::Error>(())
    /// ```
    pub fn parse_with(expression: &str, own: &[Kernel]) -> Result<Self> {
        let own = own.iter().filter(|kernel| kernel.is_custom());
        let own: Vec<_> = own
            .map(|kernel| (kernel.to_string(), &*kernel.expression))
            .collect();
        Ok(Self {
            expression: Arc::new(language::parse(expression, &own)?),
        })
    }

    fn custom(name: &str, custom: Custom) -> Result<Self> {
        language::check_new_name(name)?;
        Ok(Self {
            expression: Arc::new(Expression::Base {
                base: Base::Custom(custom),
                written: name.into(),
            }),
        })
    }

    fn is_custom(&self) -> bool {
        self.expression
            .bases()
            .iter()
            .any(|(base, _)| matches!(base, Base::Custom(_)))
    }

    /// The parser sees to it that there is a named kernel, and that all take the same input.
    fn input(&self) -> Input {
        self.expression.bases()[0].0.input()
    }

    /// Whether its samples are texts, so that data must be read as such.
    pub fn wants_text(&self) -> bool {
        self.input() == Input::Texts
    }

    /// Whether the samples are the rows of K, which must not be scaled.
    pub fn is_precomputed(&self) -> bool {
        self.input() == Input::Matrix
    }

    /// The samples in a form whose rows can be picked before fitting, as a hold-out or a fold does.
    /// It differs for a precomputed kernel only, whose rows must remember which column is theirs.
    pub(crate) fn splittable(&self, samples: &Samples) -> Samples {
        match samples {
            Samples::Vectors(rows) if self.is_precomputed() => {
                precomputed::numbered(rows).map(Arc::new)
            }
            _ => None,
        }
        .map_or_else(|| samples.clone(), Samples::Vectors)
    }

    /// This kernel plus a number above 0.
    pub(crate) fn plus(&self, constant: f64) -> Self {
        Self {
            expression: Arc::new(Expression::Sum(vec![
                (*self.expression).clone(),
                Expression::Constant(constant),
            ])),
        }
    }

    /// See `Expression::degrees`.
    pub(crate) fn degrees(&self) -> Option<u64> {
        self.expression.degrees()
    }

    /// The files that fitting reads.
    pub fn files(&self) -> Vec<&Path> {
        let files = self
            .expression
            .bases()
            .into_iter()
            .filter_map(|(base, _)| match base {
                Base::Words(Words {
                    affinity: Some(Affinity::File(path)),
                    ..
                }) => Some(path.as_path()),
                _ => None,
            });
        files.collect()
    }

    /// The kernel as a function of the samples' own vectors, if it is a lone `linear`, `poly` or `rbf` with its gamma.
    pub(crate) fn as_shape(&self) -> Option<Shape> {
        match *self.expression {
            Expression::Base {
                base: Base::Linear, ..
            } => Some(Shape::Linear),
            Expression::Base {
                base:
                    Base::Polynomial {
                        degree,
                        gamma,
                        coef0,
                    },
                ..
            } => Some(Shape::Polynomial {
                degree,
                gamma,
                coef0,
            }),
            Expression::Base {
                base: Base::Rbf(Width::Gamma(gamma)),
                ..
            } => Some(Shape::Gaussian { gamma }),
            _ => None,
        }
    }
}

impl Default for Kernel {
    fn default() -> Self {
        Self {
            expression: Arc::new(Expression::Base {
                base: Base::Linear,
                written: "linear".into(),
            }),
        }
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(expression: &str) -> Result<Self> {
        Self::parse_with(expression, &[])
    }
}

impl Display for Kernel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.expression.fmt(formatter)
    }
}

impl Serialize for Kernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        if self.is_custom() {
            let cause =
                format_args!("kernel `{self}` holds a Rust function, which no file can hold");
            return Err(serde::ser::Error::custom(cause));
        }
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Kernel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(serde::de::Error::custom)
    }
}
