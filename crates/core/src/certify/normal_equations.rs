//! How far a least squares fit is from its normal equations. It is no part of the verdict.

use crate::numeric::sum;
use crate::problem::Problem;

/// The residual's greatest length along a column, over the length of y. A stop or a lack of memory leaves none.
pub(super) fn normal_equations(problem: &Problem, values: &[f64]) -> Option<f64> {
    let rows = 0..problem.len();
    let residual = |i: usize| problem.weight(i).sqrt() * (problem.targets()[i] - values[i]);
    let length = |column: &[f64]| faer::ColRef::from_slice(column).norm_l2();
    let along = |column: &[f64]| match length(column) {
        0.0 => 0.0,
        // The least with MAX turns a NaN into it.
        length => sum(rows.clone().map(|i| column[i] / length * residual(i)))
            .abs()
            .min(f64::MAX),
    };
    let mut worst = 0.0_f64;
    if problem.has_bias() {
        worst = along(
            &rows
                .clone()
                .map(|i| problem.weight(i).sqrt())
                .collect::<Vec<_>>(),
        );
    }
    for column in problem.design().ok()?.chunks(problem.len()) {
        worst = worst.max(along(&problem.whitened(column)));
    }
    if worst == 0.0 {
        return Some(0.0);
    }
    Some((worst / length(&problem.whitened(problem.targets()))).min(f64::MAX))
}
