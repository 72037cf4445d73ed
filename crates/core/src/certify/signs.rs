//! Which signs of a decision rule are provably the optimal rule's.
//!
//! P is strongly convex in w, so |w - w*| <= r = sqrt(2 (U - L)). About any centre m, the optimal
//! function then differs from w's by at most r |phi(x) - m|, up to a constant. The optimal bias falls
//! as any value rises, so it is enclosed by the biases for the values raised and lowered by that much.

use super::certificate::Certificate;
use super::objective::{Objective, Penalty, Scalars, Side};
use crate::error::Result;
use crate::gram::{self, Definiteness, Gram};
use crate::numeric::{Ball, BallSum};
use crate::problem::Problem;
use crate::stop::Stop;

/// Any centre is valid, and the mean of this many rows is as tight as that of all.
const CENTRE_ROWS: usize = 512;
/// How far, for the size of the offsets, a proposed bias is moved off its kink before it is proved.
const NUDGE: f64 = 1e-12;

/// The radius of the ball about w that holds w*. It is infinite where the bounds say nothing.
pub(super) fn radius(certificate: &Certificate) -> f64 {
    match (certificate.proved.lower, certificate.proved.upper) {
        (Some(lower), Some(upper)) => ((Ball::exact(upper) - lower) * 2.0).sqrt().upper(),
        _ => f64::INFINITY,
    }
}

/// At least |phi(x) - m| for every row of `joint`, whose first rows are the problem's. Without a bias, m is the origin.
pub(super) fn distances_from_centre(
    stop: &Stop,
    problem: &Problem,
    joint: &dyn Gram,
) -> Result<Vec<f64>> {
    // A check covers the training rows alone, so other rows then have no place in the feature space.
    let gram = match joint.definiteness() {
        Definiteness::ByConstruction => joint,
        _ => &**problem.gram(),
    };
    let mut centre = Vec::new();
    if problem.has_bias() {
        centre.extend((0..problem.len()).step_by(problem.len().div_ceil(CENTRE_ROWS)));
    }
    let mut distances = distances_within(stop, gram, &centre)?;
    distances.resize(joint.len(), f64::INFINITY);
    Ok(distances)
}

/// At least |phi(x) - m| for every row, where m is the mean of the `centre` rows, or the origin if there are none.
pub(super) fn distances_within(stop: &Stop, gram: &dyn Gram, centre: &[usize]) -> Result<Vec<f64>> {
    let share = 1.0 / centre.len().max(1) as f64;
    let rows: Vec<usize> = (0..gram.len()).collect();
    let shares = vec![share; centre.len()];
    let product = gram::products_until(stop, gram, &rows, centre, &[&shares])?.remove(0);
    let with_centre = |i: usize| Ball::new(product.values[i], product.errors[i]);
    let of_centre = BallSum::of(centre.iter().map(|&i| with_centre(i))) * share;
    let mut distances = vec![0.0; gram.len()];
    for i in rows {
        let squared = gram.enclose_closely(i, i).narrow() - with_centre(i) * 2.0 + of_centre;
        distances[i] = squared.sqrt().upper();
    }
    Ok(distances)
}

/// For each row, whether every optimal rule has this one's sign there. `values` have no bias, training rows first.
/// Those of SVDD are less k(x, x) / 2.
pub(super) fn certified_signs(
    objective: &Objective,
    certificate: &Certificate,
    values: &[Ball],
    distances: &[f64],
) -> Vec<bool> {
    let radius = Ball::exact(radius(certificate));
    let optimal = |i: usize, own: Ball| own.widened((radius * distances[i]).upper());
    let offset = |i: usize| optimal(i, objective.target(i) - certificate.evaluated.value(i));
    let offsets: Vec<Ball> = (0..objective.len()).map(offset).collect();
    let [least, greatest] = optimal_bias_limits(objective, &offsets);
    let is_sure = |(i, &value): (usize, &Ball)| {
        if value.mid + certificate.bias > 0.0 {
            (optimal(i, value) + least).lower() > 0.0
        } else {
            (optimal(i, value) + greatest).upper() < 0.0
        }
    };
    values.iter().enumerate().map(is_sure).collect()
}

/// Every optimal bias lies between these, for any offsets within the balls.
pub(super) fn optimal_bias_limits(objective: &Objective, offsets: &[Ball]) -> [f64; 2] {
    [1.0, -1.0]
        .map(|toward| extreme_bias(objective, offsets, toward).unwrap_or(-toward * f64::INFINITY))
}

/// A bias below every optimal one if `toward` is 1, and above every one if it is -1, for any offsets within the balls.
/// Floating point proposes it. It is proved by the objective still falling there, toward the others.
fn extreme_bias(objective: &Objective, offsets: &[Ball], toward: f64) -> Option<f64> {
    let ends: Vec<f64> = offsets
        .iter()
        .map(|&offset| toward * (offset * toward).lower())
        .collect();
    let size = ends.iter().map(|end| end.abs()).fold(0.0, f64::max);
    let end = usize::from(toward < 0.0);
    match objective.scalars {
        Scalars::None => Some(0.0),
        _ if size.is_infinite() => None,
        Scalars::Bias => {
            let proposed = objective.bias_limits(&|i| ends[i])[end];
            let bias = proposed - toward * NUDGE * size.max(1.0 + proposed.abs());
            let slope = |i: usize| {
                let past = (Ball::exact(bias) - ends[i]) * toward;
                greatest_slope(objective, i, past, toward) * objective.weight(i)
            };
            (BallSum::of(objective.rows().map(slope)).upper() < 0.0).then_some(bias)
        }
        // The bias is the mean of the sides' levels.
        Scalars::PricedBias(_) | Scalars::BiasAndWidth(_) => {
            let sides = objective.sides();
            let mut mean = BallSum::default();
            for side in &sides {
                let level = objective.level_limits(side, &|i| ends[i])[end] - toward * NUDGE * size;
                if !still_falls(objective, side, &ends, level, toward) {
                    return None;
                }
                mean.add(Ball::exact(level) * (1.0 / sides.len() as f64));
            }
            Some(toward * (mean.wide().narrow() * toward).lower())
        }
    }
}

/// How fast row i's loss can rise as the bias goes on, where that is `past` the row's offset, up to a common factor.
fn greatest_slope(objective: &Objective, i: usize, past: Ball, toward: f64) -> Ball {
    let pays_before = objective.is_two_sided || objective.label(i) == toward;
    let pays_after = objective.is_two_sided || objective.label(i) != toward;
    let may_be_past = |edge: f64| (past - edge).upper() >= 0.0;
    let width = objective.fixed_width;
    let farthest = Ball::exact(past.upper());
    match objective.penalty {
        Penalty::Constraint => Ball::exact(-f64::from(pays_before && !may_be_past(0.0))),
        Penalty::Linear => Ball::exact(
            f64::from(pays_after && may_be_past(width))
                - f64::from(pays_before && !may_be_past(-width)),
        ),
        Penalty::Squared if pays_after && farthest.mid >= width => farthest - width,
        Penalty::Squared if pays_before && farthest.mid < -width => farthest + width,
        Penalty::Squared => Ball::default(),
        Penalty::Huber(delta) => Ball::exact(farthest.mid.clamp(-delta, delta)),
        // A rising bias meets the slope -q and then 1 - q, and a falling one q - 1 and then q.
        Penalty::Quantile(q) => {
            let is_below_f = may_be_past(0.0) == (toward > 0.0);
            (Ball::exact(f64::from(is_below_f)) - q) * toward
        }
    }
}

/// Whether a side's part of the objective surely falls as its level goes on.
fn still_falls(objective: &Objective, side: &Side, ends: &[f64], level: f64, toward: f64) -> bool {
    // These rows are surely ahead of the level, and any of the rest may be behind it.
    let is_ahead = |i: usize| toward * ends[i] > toward * level;
    let paying = side
        .rows
        .iter()
        .filter(|&&i| is_ahead(i) == (side.sign == toward));
    let paying = BallSum::of(paying.map(|&i| objective.weight(i).into()));
    let slope = (side.price.weight - paying) * (side.sign * toward);
    slope.upper() < 0.0 && level.is_finite()
}
