//! A kernel that is known only by blocks of its values.

use std::sync::Arc;

use crate::gram::Gram;

/// A Gram matrix, and a bound on the magnitude of its entries.
pub(super) struct Blocks {
    pub gram: Arc<dyn Gram>,
    pub bound: f64,
}

impl Blocks {
    /// No entry of a positive semi-definite matrix exceeds the greatest on its diagonal.
    pub fn definite(gram: Arc<dyn Gram>) -> Self {
        Self {
            bound: greatest_magnitude(gram.diagonal()),
            gram,
        }
    }
}

/// Infinite where a value is not a number.
pub(super) fn greatest_magnitude(values: impl IntoIterator<Item = f64>) -> f64 {
    let magnitude = |value: f64| value.abs().min(f64::INFINITY);
    let greater = |greatest: f64, value: f64| if value > greatest { value } else { greatest };
    values.into_iter().map(magnitude).fold(0.0, greater)
}
