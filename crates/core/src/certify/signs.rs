//! Which signs of a decision rule are provably the optimal rule's.
//!
//! P is strongly convex in w, so |w - w*| <= r = sqrt(2 (P - D)). About any centre m, the optimal
//! function then differs from w's by at most r |phi(x) - m|, up to a constant. The optimal bias falls
//! as any value rises, so it is enclosed by the biases for the values raised and lowered by that much.

use super::bias::bias_limits;
use super::{Certificate, Verdict};
use crate::gram::{self, Gram};
use crate::numeric::sum;
use crate::problem::Problem;

/// Any centre is valid, and the mean of this many rows is as tight as that of all.
const CENTRE_ROWS: usize = 512;

/// The radius of the ball about w that holds w*. It is infinite where the bounds say nothing.
pub(super) fn radius(certificate: &Certificate) -> f64 {
    let excess = (certificate.primal - certificate.dual).max(0.0) + certificate.absolute_allowance();
    let is_bounded = matches!(certificate.verdict, Verdict::Certified | Verdict::Uncertified) && excess.is_finite();
    if is_bounded { (2.0 * excess).sqrt() } else { f64::INFINITY }
}

/// |phi(x) - m| for every row of `joint`, whose first rows are the problem's. Without a bias, m is the origin.
pub(super) fn distances_from_centre(problem: &Problem, joint: &dyn Gram) -> Vec<f64> {
    let stride = problem.len().div_ceil(CENTRE_ROWS);
    let centre: Vec<usize> = (0..problem.len()).step_by(stride).filter(|_| problem.has_bias()).collect();
    let share = 1.0 / centre.len().max(1) as f64;
    let rows: Vec<usize> = (0..joint.len()).collect();
    let with_centre = gram::products(joint, &rows, &centre, &[&vec![share; centre.len()]]).remove(0);
    let of_centre = share * sum(centre.iter().map(|&i| with_centre.values[i] + with_centre.errors[i]));
    let distance = |(i, own): (usize, f64)| {
        let rounding = 2.0 * with_centre.errors[i] + 4.0 * f64::EPSILON * (own + of_centre);
        (own - 2.0 * with_centre.values[i] + of_centre + rounding).abs().sqrt()
    };
    joint.diagonal().into_iter().enumerate().map(distance).collect()
}

/// For each row, whether every optimal rule has this one's sign there. `values` have no bias, training rows first.
pub(super) fn certified_signs(
    problem: &Problem,
    certificate: &Certificate,
    values: &[f64],
    distances: &[f64],
) -> Vec<bool> {
    let (n, r) = (problem.len(), radius(certificate));
    if !r.is_finite() {
        return vec![false; values.len()];
    }
    let rounding = certificate.evaluated.errors.iter().copied().fold(0.0, f64::max);
    let moved = |i: usize, side: f64| values[i] + side * (r * distances[i] + rounding);
    let least = bias_limits(problem, &(0..n).map(|i| moved(i, 1.0)).collect::<Vec<_>>())[0];
    let greatest = bias_limits(problem, &(0..n).map(|i| moved(i, -1.0)).collect::<Vec<_>>())[1];
    let is_sure = |i: usize| {
        if values[i] + certificate.bias > 0.0 { moved(i, -1.0) + least > 0.0 } else { moved(i, 1.0) + greatest < 0.0 }
    };
    (0..values.len()).map(is_sure).collect()
}
