//! The witness that no hard margin exists.
//!
//! Any alpha >= 0 with equal sums in the two classes names a point p in the positives' hull and a
//! point q in the negatives'. No margin exceeds |p - q| / 2 = |w(alpha)| / sum alpha. In floating
//! point that proves "no margin above epsilon", and epsilon is set against the data's radius.

use super::evaluate::Evaluated;
use crate::numeric::sum;
use crate::problem::Problem;

const RESOLUTION_OF_FEATURES: f64 = 1e-10;
/// K holds squares of distances, so it resolves half as many digits.
const RESOLUTION_OF_KERNELS: f64 = 1e-7;

/// A squared norm may have lost this much to underflow.
const UNDERFLOW: f64 = f64::MIN_POSITIVE;

pub(super) struct Ceiling {
    /// No margin is above this.
    pub epsilon: f64,
    /// Whether epsilon is too small to tell from zero.
    pub is_witness: bool,
}

/// `function` is w(beta), and `residual` what is left of sum beta.
pub(super) fn margin_ceiling(problem: &Problem, beta: &[f64], function: &Evaluated, residual: f64) -> Ceiling {
    let mass = sum(beta.iter().map(|beta| beta.abs()));
    if !(mass.is_normal() && mass * mass > f64::MIN_POSITIVE / f64::EPSILON.powi(4)) {
        return Ceiling { epsilon: f64::INFINITY, is_witness: false };
    }
    let counted = || (0..problem.len()).filter(|&i| problem.weight(i) > 0.0);
    let Some(x) = problem.gram().features().map(|features| features.vectors) else {
        let diagonal = problem.gram().diagonal();
        let radius = counted().map(|i| diagonal[i]).fold(0.0, f64::max).sqrt();
        let floor = if radius > 0.0 { UNDERFLOW } else { 0.0 };
        let norm = (function.squared_norm.max(0.0) + function.norm_error + floor).sqrt();
        let epsilon = (norm + residual.abs() * radius) / mass;
        return Ceiling { epsilon, is_witness: epsilon <= RESOLUTION_OF_KERNELS * radius };
    };

    // With a bias the origin means nothing, so distances are measured from one of the samples.
    let mut anchor = vec![0.0; x.width()];
    if let Some(first) = counted().next().filter(|_| problem.has_bias()) {
        x.row(first).add_to(1.0, &mut anchor);
    }
    let anchored: Vec<usize> = (0..x.width()).filter(|&j| anchor[j] != 0.0).collect();
    let from_anchor = |i: usize| {
        let is_absent =
            |&&j: &&usize| x.row(i).columns.is_some_and(|stored| stored.binary_search(&(j as u32)).is_err());
        let absent = anchored.iter().filter(is_absent).map(|&j| (j, 0.0));
        x.row(i).entries().chain(absent).map(|(j, value)| (value - anchor[j]).powi(2)).sum::<f64>()
    };
    let reach = counted().map(from_anchor).fold(0.0, f64::max).sqrt();
    let radius = if problem.has_bias() { reach / 2.0 } else { reach };
    let squares = function.coordinates.iter().zip(&anchor).map(|(w, a)| (w - residual * a).powi(2));
    let norm = (sum(squares) + UNDERFLOW).sqrt();
    let epsilon = (norm + residual.abs() * reach) / mass + f64::EPSILON * radius;
    let coincide =
        || counted().all(|i| x.row(i).nonzeros().eq(anchor.iter().copied().enumerate().filter(|a| a.1 != 0.0)));
    if reach == 0.0 && coincide() {
        return Ceiling { epsilon: 0.0, is_witness: true };
    }
    Ceiling { epsilon, is_witness: radius > 0.0 && radius.is_finite() && epsilon <= RESOLUTION_OF_FEATURES * radius }
}
