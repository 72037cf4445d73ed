//! The closure rules. Sums, products (Schur's theorem) and limits of positive semi-definite matrices are positive
//! semi-definite, and so are powers, exp(K), K_ij / sqrt(K_ii K_jj) and exp(-gamma (K_ii + K_jj - 2 K_ij)).
//! See Shawe-Taylor and Cristianini, *Kernel Methods for Pattern Analysis* (2004), section 3.4.
//!
//! A rule whose result is still a function of a product of vectors is applied to the vectors, which keeps the
//! tuned path and the linear solver. Any other acts on blocks.

use std::sync::Arc;

use super::combined::{Combined, Rule};
use super::vector::features;
use crate::error::{Result, refuse};
use crate::gram::{Gram, Shape, VectorGram};
use crate::vectors::Vectors;

/// A Gaussian's exponent is off by a few u gamma k(x, x). Up to this gamma k(x, x), that is rounding like any other.
const GREATEST_TRUSTED_EXPONENT: f64 = 1e3;

/// A kernel on given samples, in the most specific form that it has.
pub(super) enum Representation {
    Constant(f64),
    /// scale x.z + offset
    Affine {
        vectors: Arc<Vectors>,
        scale: f64,
        offset: f64,
    },
    /// A polynomial or a Gaussian.
    Shaped(Arc<Vectors>, Shape),
    Blocks(Blocks),
}

/// A Gram matrix, and a bound on the magnitude of its entries.
pub(super) struct Blocks {
    pub gram: Arc<dyn Gram>,
    pub bound: f64,
}

impl Blocks {
    /// No entry of a positive semi-definite matrix exceeds the greatest on its diagonal.
    pub fn definite(gram: Arc<dyn Gram>) -> Self {
        Self { bound: greatest_magnitude(gram.diagonal()), gram }
    }
}

/// Infinite where a value is not a number.
pub(super) fn greatest_magnitude(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().map(|value| if value.is_nan() { f64::INFINITY } else { value.abs() }).fold(0.0, f64::max)
}

impl Representation {
    pub fn linear(vectors: impl Into<Arc<Vectors>>) -> Self {
        Self::Affine { vectors: vectors.into(), scale: 1.0, offset: 0.0 }
    }

    /// Whether every value is finite, and so is every step on the way to it.
    pub fn is_finite(&self) -> bool {
        let reach = |vectors: &Vectors| greatest_magnitude(vectors.rows().map(|row| row.squared_norm()));
        match *self {
            Self::Constant(value) => value,
            Self::Affine { ref vectors, scale, offset } => scale * reach(vectors) + offset,
            Self::Shaped(ref vectors, Shape::Polynomial { degree, gamma, coef0 }) => {
                (gamma * reach(vectors) + coef0).powf(degree.into())
            }
            Self::Shaped(ref vectors, _) => 4.0 * reach(vectors),
            Self::Blocks(Blocks { bound, .. }) => bound,
        }
        .is_finite()
    }

    pub fn into_gram(self, len: usize) -> Arc<dyn Gram> {
        match self {
            Self::Constant(value) => Arc::new(Combined::constant(len, value)),
            Self::Affine { vectors, scale, offset } => {
                Arc::new(VectorGram::new(features::affine(vectors, scale, offset), Shape::Linear))
            }
            Self::Shaped(vectors, shape) => Arc::new(VectorGram::new(vectors, shape)),
            Self::Blocks(blocks) => blocks.gram,
        }
    }

    fn into_blocks(self, len: usize) -> Blocks {
        match self {
            Self::Blocks(blocks) => blocks,
            other => Blocks::definite(other.into_gram(len)),
        }
    }

    /// Applies `rule` to the blocks of `parts`.
    pub fn combine(rule: Rule, parts: Vec<Self>, len: usize) -> Self {
        Self::Blocks(Combined::of(rule, parts.into_iter().map(|part| part.into_blocks(len)).collect()))
    }

    pub fn sum(parts: Vec<Self>, len: usize) -> Self {
        let (constants, mut parts) = split_constants(parts);
        let mut constant: f64 = constants.iter().sum();
        let affine = |part: &Self| match *part {
            Self::Affine { ref vectors, scale, offset } => Some((vectors.clone(), scale, offset)),
            _ => None,
        };
        if let Some(affine) = parts.iter().map(affine).collect::<Option<Vec<_>>>() {
            let offset = constant + affine.iter().map(|part| part.2).sum::<f64>();
            let scaled: Vec<(&Vectors, f64)> = affine.iter().map(|part| (&*part.0, part.1.sqrt())).collect();
            match &affine[..] {
                [] => return Self::Constant(constant),
                [(vectors, scale, _)] => return Self::Affine { vectors: vectors.clone(), scale: *scale, offset },
                _ => {
                    if let Some(joined) = features::interleave(&scaled) {
                        (parts, constant) = (vec![Self::Affine { vectors: joined.into(), scale: 1.0, offset }], 0.0);
                    }
                }
            }
        }
        if parts.len() == 1 && constant == 0.0 {
            parts.remove(0)
        } else {
            Self::combine(Rule::Sum(constant), parts, len)
        }
    }

    pub fn product(parts: Vec<Self>, len: usize) -> Self {
        let (constants, parts) = split_constants(parts);
        let factor: f64 = constants.iter().product();
        match parts[..] {
            [] => Self::Constant(factor),
            [Self::Affine { ref vectors, scale, offset }] if factor * scale > 0.0 => {
                Self::Affine { vectors: vectors.clone(), scale: factor * scale, offset: factor * offset }
            }
            _ => Self::combine(Rule::Product(factor), parts, len),
        }
    }

    pub fn power(self, degree: u32, len: usize) -> Self {
        match self {
            _ if degree == 1 => self,
            Self::Constant(value) => Self::Constant(value.powf(degree.into())),
            Self::Affine { vectors, scale, offset } => {
                Self::Shaped(vectors, Shape::Polynomial { degree, gamma: scale, coef0: offset })
            }
            _ => Self::combine(Rule::Power(degree), vec![self], len),
        }
    }

    pub fn exp(self, len: usize) -> Self {
        match self {
            Self::Constant(value) => Self::Constant(value.exp()),
            _ => Self::combine(Rule::Exp, vec![self], len),
        }
    }

    /// A sample with k(x, x) = 0 stays at the origin.
    pub fn normalize(self, len: usize) -> Result<Self> {
        let unit = |vectors, scale, offset| features::unit(&features::affine(vectors, scale, offset));
        Ok(match self {
            Self::Affine { vectors, scale, offset } => Self::linear(unit(vectors, scale, offset)),
            Self::Shaped(vectors, Shape::Polynomial { degree, gamma, coef0 }) => {
                Self::linear(unit(vectors, gamma, coef0)).power(degree, len)
            }
            Self::Shaped(_, Shape::Gaussian { .. }) => self,
            _ => {
                let blocks = self.into_blocks(len);
                let diagonal = known_diagonal(&*blocks.gram)?;
                if let Some(i) = diagonal.iter().position(|&value| value < 0.0) {
                    refuse!("k(x, x) is {:e} in row {}, and has no square root", diagonal[i], i + 1);
                }
                let factors = diagonal.iter().map(|&value| if value > 0.0 { value.sqrt().recip() } else { 0.0 });
                Self::Blocks(Combined::of(Rule::Normalize(factors.collect()), vec![blocks]))
            }
        })
    }

    pub fn gaussian(self, gamma: f64, len: usize) -> Result<Self> {
        Ok(match self {
            Self::Affine { vectors, scale, .. } if (gamma * scale).is_normal() => {
                Self::Shaped(vectors, Shape::Gaussian { gamma: gamma * scale })
            }
            _ => {
                let blocks = self.into_blocks(len);
                let diagonal = known_diagonal(&*blocks.gram)?;
                let may_cancel = gamma * blocks.bound > GREATEST_TRUSTED_EXPONENT;
                Self::Blocks(Combined::of(Rule::Gaussian { gamma, diagonal, may_cancel }, vec![blocks]))
            }
        })
    }
}

fn split_constants(parts: Vec<Representation>) -> (Vec<f64>, Vec<Representation>) {
    let (mut constants, mut others) = (Vec::new(), Vec::new());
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
