//! How far computed features are from the true ones.

use crate::numeric::{FAR_FROM_UNDERFLOW, TINY, compounded, roundings};
use crate::vectors::{Row, Vectors};

/// Each true row is x + d + e, with x as stored, |d_j| <= `relative` |x_j| and |e| <= `absolute`. The default is exact.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct VectorError {
    pub relative: f64,
    pub absolute: f64,
}

impl VectorError {
    pub fn is_exact(self) -> bool {
        self == Self::default()
    }

    /// With a further step on each entry, which has this relative error, and whose least result is `least`.
    pub fn then(self, relative: f64, least: f64) -> Self {
        // A row has under 2^32 entries, and underflow moves each by far less than the threshold.
        let underflow = if least >= FAR_FROM_UNDERFLOW {
            0.0
        } else {
            1e6 * FAR_FROM_UNDERFLOW
        };
        Self {
            relative: compounded(self.relative + relative),
            absolute: 1.01 * self.absolute + underflow,
        }
    }

    /// A bound on the distance from a stored row to the true one.
    pub fn of_row(self, row: Row) -> f64 {
        if self.is_exact() {
            0.0
        } else {
            1.01 * (self.relative * norm_bound(row) + self.absolute)
        }
    }

    /// The least magnitude among the entries that are not zero.
    pub fn least_entry(vectors: &Vectors) -> f64 {
        vectors
            .values()
            .iter()
            .filter(|&&x| x != 0.0)
            .fold(f64::INFINITY, |least, x| x.abs().min(least))
    }
}

/// At least |x|, and 0 for a row of zeros.
pub fn norm_bound(row: Row) -> f64 {
    match row.squared_norm() {
        0.0 if row.nonzeros().next().is_none() => 0.0,
        squared => (squared * (1.0 + roundings(row.values.len() + 8)) + TINY).sqrt(),
    }
}
