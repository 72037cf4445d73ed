//! Kernels and feature maps on vectors.

pub(super) mod features;
mod laplacian;
pub(super) mod monomials;

pub(super) use laplacian::Laplacian;

use crate::vectors::Vectors;

/// 1 / (p var), with the variance taken over all entries, as scikit-learn's `gamma="scale"` is.
pub(super) fn gamma_from_spread(vectors: &Vectors) -> f64 {
    let count = vectors.len() as f64 * vectors.width() as f64;
    let mean = vectors.values().iter().sum::<f64>() / count;
    let unstored = (count - vectors.values().len() as f64) * mean * mean;
    let scatter = vectors
        .values()
        .iter()
        .map(|value| (value - mean).powi(2))
        .sum::<f64>()
        + unstored;
    Some(vectors.len() as f64 / scatter)
        .filter(|gamma| gamma.is_normal())
        .unwrap_or(1.0)
}
