//! The levels that are optimal for a given w. Each is a weighted quantile of its side's residuals.

use super::{rows_of, share_of_side, sides};
use crate::certify::bias::sorted_stretch;
use crate::numeric::{Ball, BallSum};
use crate::problem::Problem;

/// The least and the greatest t that minimise  share t + sum weight (place - t)+  over these (place, weight).
pub(super) fn quantile(points: impl Iterator<Item = (f64, f64)>, share: f64) -> [f64; 2] {
    let [greatest, least] = sorted_stretch(
        points.map(|(place, weight)| (-place, weight)).collect(),
        share,
    );
    [0.0 - least, 0.0 - greatest]
}

fn level_limits(problem: &Problem, side: f64, residuals: &[f64]) -> [f64; 2] {
    let points = rows_of(problem, side).map(|i| (side * residuals[i], problem.weight(i)));
    let [least, greatest] = quantile(points, share_of_side(problem).mid);
    if side > 0.0 {
        [least, greatest]
    } else {
        [-greatest, -least]
    }
}

/// The least and the greatest optimal bias for these residuals.
pub(in crate::certify) fn bias_limits(problem: &Problem, residuals: &[f64]) -> [f64; 2] {
    let limits = sides(problem)
        .iter()
        .map(|&side| level_limits(problem, side, residuals));
    limits
        .reduce(|a, b| [a[0].midpoint(b[0]), a[1].midpoint(b[1])])
        .expect("there is a side")
}

/// A bias below every optimal one if `toward` is 1, and above every one if it is -1, for any residuals within the balls.
/// Floating point proposes each level. It is proved by the objective still falling there, toward the others.
pub(in crate::certify) fn extreme_bias(problem: &Problem, residuals: &[Ball], toward: f64) -> f64 {
    let ends: Vec<f64> = residuals
        .iter()
        .map(|&residual| toward * (residual * toward).lower())
        .collect();
    let nudge = 1e-12 * ends.iter().fold(0.0, |size, end| end.abs().max(size));
    let level = |&side: &f64| {
        let level = level_limits(problem, side, &ends)[usize::from(toward < 0.0)] - toward * nudge;
        // Going on toward the others, these rows are surely ahead of the level, and any of the rest may be behind it.
        let is_ahead = |i: usize| toward * ends[i] > toward * level;
        let paying = rows_of(problem, side).filter(|&i| is_ahead(i) == (side == toward));
        let slope = (share_of_side(problem)
            - BallSum::of(paying.map(|i| problem.weight(i).into())))
            * (side * toward);
        (slope.upper() < 0.0 && level.is_finite())
            .then(|| Ball::exact(level) * (1.0 / sides(problem).len() as f64))
    };
    match sides(problem)
        .iter()
        .map(level)
        .collect::<Option<Vec<Ball>>>()
    {
        Some(shares) => toward * (BallSum::of(shares) * toward).lower(),
        None => -toward * f64::INFINITY,
    }
}
