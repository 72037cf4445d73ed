//! A proof that a matrix is positive semi-definite (Rump, *Verification of positive definiteness*, BIT 46, 2006).
//!
//! Scale K to a unit diagonal, which keeps the signs of its eigenvalues. If floating Cholesky gets through that matrix
//! less s I, then L L' is within gamma_k of it in every entry, and so within n gamma_k in norm. With s above that and
//! the row sums of the entries' radii, the matrix is definite. A singular K passes only with its diagonal raised a little.

use super::{Gram, StoredGram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Cholesky, roundings};
use crate::stop::Stop;

/// The checker of proof files needs this many roundings a row left over.
const LEFT_FOR_THE_CHECKER: usize = 136;

/// The least s for exact entries.
pub(super) fn resolution(len: usize) -> f64 {
    len as f64 * roundings(Cholesky::rounding_count(len) + LEFT_FOR_THE_CHECKER)
}

/// 1 / sqrt(K_ii), and 0 where the diagonal is not above 0.
pub(super) fn unit_scales(matrix: &StoredGram) -> Vec<f64> {
    (0..matrix.len())
        .map(|i| matrix.entry(i, i).mid)
        .map(|own| if own > 0.0 { own.sqrt().recip() } else { 0.0 })
        .collect()
}

/// Whether every symmetric matrix within the enclosures is proved PSD after its diagonal is multiplied by 1 + `shift`.
pub fn is_definite_after(matrix: &StoredGram, shift: f64) -> Result<bool> {
    memory::require(4.0 * (matrix.len() as f64).powi(2), "the Cholesky factor")?;
    let scales = unit_scales(matrix);
    let stop = Stop::current();
    let (rows, others): (Vec<usize>, Vec<usize>) =
        (0..matrix.len()).partition(|&i| scales[i] > 0.0);
    if others
        .iter()
        .any(|&i| (0..matrix.len()).any(|j| !matrix.entry(i, j).is_zero()))
    {
        return Ok(false);
    }
    // In this order no step overflows, unless the scaled entry does, and an underflow is negligible.
    let scaled = |value: f64, i: usize, j: usize| value * scales[i] * scales[j];
    let row_radius = |&i: &usize| {
        rows.iter()
            .map(|&j| scaled(matrix.entry(i, j).radius, i, j))
            .sum::<f64>()
    };
    let margin = resolution(matrix.len()) + 1.01 * rows.iter().map(row_radius).fold(0.0, f64::max);
    let lowered = |a: usize, b: usize| {
        scaled(matrix.entry(rows[a], rows[b]).mid, rows[a], rows[b])
            + if a == b { shift - margin } else { 0.0 }
    };
    let is_definite =
        shift.abs() < 1e-3 && Cholesky::of(rows.len(), lowered, || stop.check().is_ok()).is_some();
    stop.check().map(|()| is_definite)
}
