//! The closure rules. Sums, products (Schur's theorem) and limits of positive semi-definite matrices are positive
//! semi-definite, and so are powers, exp(K), K_ij / sqrt(K_ii K_jj) and exp(-gamma (K_ii + K_jj - 2 K_ij)).
//! See Shawe-Taylor and Cristianini, *Kernel Methods for Pattern Analysis* (2004), section 3.4.
//!
//! A rule whose result is still a function of a product of vectors is applied to the vectors, which keeps the
//! tuned path and the linear solver. Any other acts on blocks.

use std::sync::Arc;

use super::blocks::{Blocks, greatest_magnitude};
use super::combined::{Combined, Rule};
use super::vector::features::{self, Mapped};
use crate::error::{Result, refuse};
use crate::gram::{Gram, Shape, VectorGram};
use crate::numeric::Ball;
use crate::vectors::Vectors;

/// A kernel on given samples, in the most specific form that it has.
pub(super) enum Representation {
    Constant(Ball),
    /// scale x.z + offset
    Affine {
        features: Mapped,
        scale: Ball,
        offset: Ball,
    },
    /// A polynomial or a Gaussian, and the relative error of its parameters.
    Shaped(Mapped, Shape, f64),
    Blocks(Blocks),
}

impl Representation {
    pub fn linear(features: Mapped) -> Self {
        Self::Affine {
            features,
            scale: 1.0.into(),
            offset: 0.0.into(),
        }
    }

    /// Whether every value is finite, and so is every step on the way to it.
    pub fn is_finite(&self) -> bool {
        let reach =
            |vectors: &Vectors| greatest_magnitude(vectors.rows().map(|row| row.squared_norm()));
        match *self {
            Self::Constant(value) => value.mid,
            Self::Affine {
                ref features,
                scale,
                offset,
            } => scale.mid * reach(&features.vectors) + offset.mid,
            Self::Shaped(
                Mapped { ref vectors, .. },
                Shape::Polynomial {
                    degree,
                    gamma,
                    coef0,
                },
                _,
            ) => (gamma * reach(vectors) + coef0).powf(degree.into()),
            Self::Shaped(Mapped { ref vectors, .. }, ..) => 4.0 * reach(vectors),
            Self::Blocks(Blocks { bound, .. }) => bound,
        }
        .is_finite()
    }

    pub fn into_gram(self, len: usize) -> Result<Arc<dyn Gram>> {
        Ok(match self {
            Self::Constant(value) => Arc::new(Combined::constant(len, value)),
            Self::Affine {
                features,
                scale,
                offset,
            } => {
                let features = features::affine(features, scale, offset)?;
                Self::Shaped(features, Shape::Linear, 0.0).into_gram(len)?
            }
            Self::Shaped(Mapped { vectors, error }, shape, of_parameters) => {
                Arc::new(VectorGram::new(vectors, shape).with_errors(error, of_parameters))
            }
            Self::Blocks(blocks) => blocks.gram,
        })
    }

    fn into_blocks(self, len: usize) -> Result<Blocks> {
        Ok(match self {
            Self::Blocks(blocks) => blocks,
            other => Blocks::definite(other.into_gram(len)?),
        })
    }

    /// Applies `rule` to the blocks of `parts`.
    pub fn combine(rule: Rule, parts: Vec<Self>, len: usize) -> Result<Self> {
        let parts = parts.into_iter().map(|part| part.into_blocks(len));
        Ok(Self::Blocks(Combined::of(
            rule,
            parts.collect::<Result<_>>()?,
        )))
    }

    pub fn sum(parts: Vec<Self>, len: usize) -> Result<Self> {
        let (constants, mut parts) = split_constants(parts);
        let constant = constants
            .into_iter()
            .fold(Ball::exact(0.0), |sum, term| sum + term);
        if let Some(affine) = Self::affine_sum(&parts, constant) {
            Ok(affine)
        } else if parts.len() == 1 && constant.is_zero() {
            Ok(parts.remove(0))
        } else {
            Self::combine(Rule::Sum(constant), parts, len)
        }
    }

    /// The sum as one product of features, if every part is such a product.
    fn affine_sum(parts: &[Self], mut total_offset: Ball) -> Option<Self> {
        let mut terms = Vec::new();
        for part in parts {
            let Self::Affine {
                features,
                scale,
                offset,
            } = part
            else {
                return None;
            };
            terms.push((features, *scale));
            total_offset = total_offset + *offset;
        }
        let (features, scale) = match terms[..] {
            [] => return Some(Self::Constant(total_offset)),
            [(features, scale)] => (features.clone(), scale),
            _ => {
                for (_, scale) in &mut terms {
                    *scale = scale.sqrt();
                }
                (features::interleave(&terms)?, 1.0.into())
            }
        };
        Some(Self::Affine {
            features,
            scale,
            offset: total_offset,
        })
    }

    pub fn product(parts: Vec<Self>, len: usize) -> Result<Self> {
        let (constants, parts) = split_constants(parts);
        let factor = constants
            .into_iter()
            .fold(Ball::exact(1.0), |product, factor| product * factor);
        Ok(match parts[..] {
            [] => Self::Constant(factor),
            [
                Self::Affine {
                    ref features,
                    scale,
                    offset,
                },
            ] if (factor * scale).mid > 0.0 => Self::Affine {
                features: features.clone(),
                scale: factor * scale,
                offset: factor * offset,
            },
            _ => Self::combine(Rule::Product(factor), parts, len)?,
        })
    }

    pub fn power(self, degree: u32, len: usize) -> Result<Self> {
        Ok(match self {
            _ if degree == 1 => self,
            Self::Constant(value) => Self::Constant(value.powi(degree)),
            Self::Affine {
                features,
                scale,
                offset,
            } => {
                let shape = Shape::Polynomial {
                    degree,
                    gamma: scale.mid,
                    coef0: offset.mid,
                };
                Self::Shaped(
                    features,
                    shape,
                    scale.relative_radius().max(offset.relative_radius()),
                )
            }
            _ => Self::combine(Rule::Power(degree), vec![self], len)?,
        })
    }

    pub fn exp(self, len: usize) -> Result<Self> {
        Ok(match self {
            Self::Constant(value) => Self::Constant(value.exp()),
            _ => Self::combine(Rule::Exp, vec![self], len)?,
        })
    }

    /// A sample with k(x, x) = 0 stays at the origin.
    pub fn normalize(self, len: usize) -> Result<Self> {
        let unit =
            |vectors, scale, offset| features::unit(&features::affine(vectors, scale, offset)?);
        Ok(match self {
            Self::Affine {
                features,
                scale,
                offset,
            } => Self::linear(unit(features, scale, offset)?),
            Self::Shaped(
                features,
                Shape::Polynomial {
                    degree,
                    gamma,
                    coef0,
                },
                error,
            ) => {
                let [gamma, coef0] = [gamma, coef0].map(|value| Ball::new(1.0, error) * value);
                Self::linear(unit(features, gamma, coef0)?).power(degree, len)?
            }
            Self::Shaped(_, Shape::Gaussian { .. }, _) => self,
            _ => {
                let blocks = self.into_blocks(len)?;
                let diagonal = known_diagonal(&*blocks.gram)?;
                if let Some(i) = diagonal.iter().position(|&value| value < 0.0) {
                    refuse!(
                        "k(x, x) is {:e} in row {}, and has no square root",
                        diagonal[i],
                        i + 1
                    );
                }
                let factors = diagonal.iter().map(|&value| {
                    if value > 0.0 {
                        value.sqrt().recip()
                    } else {
                        0.0
                    }
                });
                Self::Blocks(Combined::of(
                    Rule::Normalize(factors.collect()),
                    vec![blocks],
                ))
            }
        })
    }

    pub fn gaussian(self, gamma: f64, len: usize) -> Result<Self> {
        Ok(match self {
            Self::Affine {
                features, scale, ..
            } if (gamma * scale.mid).is_normal() => Self::Shaped(
                features,
                Shape::Gaussian {
                    gamma: gamma * scale.mid,
                },
                (scale * gamma).relative_radius(),
            ),
            _ => {
                let blocks = self.into_blocks(len)?;
                let diagonal = known_diagonal(&*blocks.gram)?;
                Self::Blocks(Combined::of(
                    Rule::Gaussian { gamma, diagonal },
                    vec![blocks],
                ))
            }
        })
    }
}

fn split_constants(parts: Vec<Representation>) -> (Vec<Ball>, Vec<Representation>) {
    let mut constants = Vec::new();
    let mut others = Vec::new();
    for part in parts {
        match part {
            Representation::Constant(value) => constants.push(value),
            other => others.push(other),
        }
    }
    (constants, others)
}

fn known_diagonal(gram: &dyn Gram) -> Result<Vec<f64>> {
    let diagonal = gram.diagonal();
    if diagonal.iter().any(|value| value.is_nan()) {
        refuse!(
            "it needs k(x, x) of each new row, which a precomputed matrix does not give; transform the matrix itself"
        );
    }
    Ok(diagonal)
}
