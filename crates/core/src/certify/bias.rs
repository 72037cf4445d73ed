//! The biases that are optimal for a given w.
//!
//! With t_i = y_i - <w, phi(x_i)>, the hinge's total is piecewise linear in b, with a slope that
//! starts at -(sum of the positives' C_i) and rises by C_i at each t_i. It is least between two
//! order statistics. The other losses differ only in their kinks, or have a linear slope.

use super::nu;
use crate::numeric::{Sum, sum};
use crate::problem::{Loss, Problem};

/// The least and the greatest optimal bias for the function with these values, given without a bias.
///
/// Where no bias meets a hard margin's constraints, both are the one that comes closest.
pub fn optimal_biases(problem: &Problem, values: &[f64]) -> [f64; 2] {
    match bias_limits(problem, values) {
        [least, greatest] if least > greatest => [least.midpoint(greatest); 2],
        interval => interval,
    }
}

/// Like [`optimal_biases`], but a hard margin's two ends may cross. Neither end rises where a value rises.
pub(super) fn bias_limits(problem: &Problem, values: &[f64]) -> [f64; 2] {
    if !problem.has_bias() {
        return [0.0; 2];
    } else if problem.nu().is_some() {
        let residuals: Vec<f64> = nu::aims(problem)
            .iter()
            .zip(values)
            .map(|(aim, value)| aim.mid - value)
            .collect();
        return nu::bias_limits(problem, &residuals);
    }
    let counted = (0..problem.len()).filter(|&i| problem.weight(i) > 0.0);
    let points = counted.map(|i| Point {
        y: problem.targets()[i],
        t: problem.targets()[i] - values[i],
        weight: problem.weight(i),
    });
    let total = |weights: &mut dyn Iterator<Item = Point>| sum(weights.map(|point| point.weight));
    match problem.loss() {
        _ if problem.is_hard_margin() => lossless(points),
        Loss::Hinge => {
            let descent = total(&mut points.clone().filter(|point| point.y > 0.0));
            flat_stretch(
                points.map(|point| (point.t, point.weight)).collect(),
                descent,
            )
        }
        Loss::EpsilonInsensitive(epsilon) => {
            let kinks = points
                .clone()
                .flat_map(|point| [-epsilon, epsilon].map(|side| (point.t + side, point.weight)));
            flat_stretch(kinks.collect(), total(&mut points.clone()))
        }
        Loss::Squared => {
            // Measured from one of them, equal residuals give their own value exactly.
            let first = points.clone().next().map_or(0.0, |point| point.t);
            [first
                + sum(points.clone().map(|point| point.weight * (point.t - first)))
                    / total(&mut points.clone()); 2]
        }
        Loss::SquaredHinge => match lossless(points.clone()) {
            [least, greatest] if least <= greatest => [least, greatest],
            _ => [squared_hinge_root(points.collect()); 2],
        },
    }
}

#[derive(Clone, Copy)]
struct Point {
    y: f64,
    t: f64,
    weight: f64,
}

/// The biases at which every margin is 1 or more.
fn lossless(points: impl Iterator<Item = Point>) -> [f64; 2] {
    points.fold(
        [f64::NEG_INFINITY, f64::INFINITY],
        |[least, greatest], point| {
            if point.y > 0.0 {
                [least.max(point.t), greatest]
            } else {
                [least, greatest.min(point.t)]
            }
        },
    )
}

/// Where a slope that starts at `-descent`, and rises by each kink's weight at its place, is zero.
fn flat_stretch(mut kinks: Vec<(f64, f64)>, descent: f64) -> [f64; 2] {
    if kinks.iter().all(|kink| kink.1 == 1.0) {
        let (_, least, above) = kinks.select_nth_unstable_by(descent as usize - 1, by_place);
        return [
            least.0,
            above
                .iter()
                .map(|kink| kink.0)
                .fold(f64::INFINITY, f64::min),
        ];
    }
    sorted_stretch(kinks, descent)
}

fn by_place(a: &(f64, f64), b: &(f64, f64)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0)
}

/// [`flat_stretch`] for any weights and any descent. Where the stretch has no upper end, it stops at the last kink.
pub(super) fn sorted_stretch(mut kinks: Vec<(f64, f64)>, descent: f64) -> [f64; 2] {
    kinks.sort_unstable_by(by_place);
    // Weights such as 1/3 sum to a whole number only within rounding.
    let tie = 4.0 * f64::EPSILON * descent;
    let first_past = |level: f64| {
        let mut risen = Sum::default();
        let past = kinks.iter().find(|kink| {
            risen.add(kink.1);
            risen.value() > level
        });
        past.or(kinks.last()).map_or(0.0, |kink| kink.0)
    };
    [first_past(descent - tie), first_past(descent + tie)]
}

/// The zero of the slope, which is the weighted sum of b - t_i over positives above b and negatives below it.
fn squared_hinge_root(mut points: Vec<Point>) -> f64 {
    points.sort_unstable_by(|a, b| a.t.total_cmp(&b.t));
    let pulling = |b: f64| {
        points.iter().filter(move |point| {
            if point.y > 0.0 {
                point.t > b
            } else {
                point.t <= b
            }
        })
    };
    let slope = |b: f64| sum(pulling(b).map(|point| point.weight * (b - point.t)));
    let below = points[points
        .partition_point(|point| slope(point.t) <= 0.0)
        .saturating_sub(1)]
    .t;
    below - slope(below) / sum(pulling(below).map(|point| point.weight))
}
