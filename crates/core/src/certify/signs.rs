//! Which signs of a decision rule are provably the optimal rule's.
//!
//! P is strongly convex in w, so |w - w*| <= r = sqrt(2 (U - L)). About any centre m, the optimal
//! function then differs from w's by at most r |phi(x) - m|, up to a constant. The optimal bias falls
//! as any value rises, so it is enclosed by the biases for the values raised and lowered by that much.

use super::bias::bias_limits;
use super::{Certificate, Proved, nu};
use crate::gram::{self, Definiteness, Gram};
use crate::numeric::{Ball, BallSum};
use crate::problem::{Kind, Loss, Problem};

/// Any centre is valid, and the mean of this many rows is as tight as that of all.
const CENTRE_ROWS: usize = 512;

/// The radius of the ball about w that holds w*. It is infinite where the bounds say nothing.
pub(super) fn radius(certificate: &Certificate) -> f64 {
    let Proved {
        lower: Some(lower),
        upper: Some(upper),
    } = certificate.proved
    else {
        return f64::INFINITY;
    };
    ((Ball::exact(upper) - lower) * 2.0).sqrt().upper()
}

/// At least |phi(x) - m| for every row of `joint`, whose first rows are the problem's. Without a bias, m is the origin.
pub(super) fn distances_from_centre(problem: &Problem, joint: &dyn Gram) -> Vec<f64> {
    // A check covers the training rows alone, so other rows then have no place in the feature space.
    let gram = if joint.definiteness() == Definiteness::ByConstruction {
        joint
    } else {
        &**problem.gram()
    };
    let stride = problem.len().div_ceil(CENTRE_ROWS);
    let centre: Vec<usize> = (0..problem.len())
        .step_by(stride)
        .filter(|_| problem.has_bias())
        .collect();
    let share = 1.0 / centre.len().max(1) as f64;
    let rows: Vec<usize> = (0..gram.len()).collect();
    let product = gram::products(gram, &rows, &centre, &[&vec![share; centre.len()]]).remove(0);
    let with_centre = |i: usize| Ball::new(product.values[i], product.errors[i]);
    let of_centre = BallSum::of(centre.iter().map(|&i| with_centre(i))) * share;
    let distance = |i: usize| {
        (gram.enclose_closely(i, i).narrow() - with_centre(i) * 2.0 + of_centre)
            .sqrt()
            .upper()
    };
    (0..joint.len())
        .map(|i| {
            if i < gram.len() {
                distance(i)
            } else {
                f64::INFINITY
            }
        })
        .collect()
}

/// For each row, whether every optimal rule has this one's sign there. `values` have no bias, training rows first.
/// Those of SVDD are less k(x, x) / 2.
pub(super) fn certified_signs(
    problem: &Problem,
    certificate: &Certificate,
    values: &[Ball],
    distances: &[f64],
) -> Vec<bool> {
    let r = Ball::exact(radius(certificate));
    let optimal: Vec<Ball> = values
        .iter()
        .zip(distances)
        .map(|(value, &far)| value.widened((r * far).upper()))
        .collect();
    let [least, greatest] =
        [1.0, -1.0].map(|side| extreme_bias(problem, &optimal[..problem.len()], side));
    let is_sure = |(value, optimal): (&Ball, &Ball)| match value.mid + certificate.bias > 0.0 {
        true => (*optimal + least).lower() > 0.0,
        false => (*optimal + greatest).upper() < 0.0,
    };
    values.iter().zip(&optimal).map(is_sure).collect()
}

/// A bias below every optimal one if `side` is 1, and above every one if it is -1, for any values within the balls.
/// Floating point proposes it. It is proved by the loss still falling there, toward the others.
fn extreme_bias(problem: &Problem, values: &[Ball], side: f64) -> f64 {
    if problem.nu().is_some() {
        let aim = |i: usize| {
            if problem.kind() == Kind::NuSvr {
                problem.targets()[i]
            } else {
                0.0
            }
        };
        let residuals: Vec<Ball> = values
            .iter()
            .enumerate()
            .map(|(i, &value)| -value + aim(i))
            .collect();
        return nu::extreme_bias(problem, &residuals, side);
    }
    let ends: Vec<f64> = values
        .iter()
        .map(|&value| side * (value * side).upper())
        .collect();
    if !problem.has_bias() || ends.iter().any(|end| end.is_infinite()) {
        return if problem.has_bias() {
            -side * f64::INFINITY
        } else {
            0.0
        };
    }
    let proposed = bias_limits(problem, &ends)[usize::from(side < 0.0)];
    let bias = proposed
        - side
            * 1e-12
            * ends
                .iter()
                .fold(1.0 + proposed.abs(), |size, end| size.max(end.abs()));
    // How fast the loss of row i can rise as the bias goes on toward the others, where it is `past` its target.
    let slope = |i: usize| {
        let (y, past) = (
            side * problem.targets()[i],
            (Ball::exact(ends[i]) + bias - problem.targets()[i]) * side,
        );
        let at_least = |edge: f64| f64::from((past - edge).upper() >= 0.0);
        match problem.loss() {
            _ if problem.is_hard_margin() => -f64::from(y > 0.0 && past.upper() < 0.0),
            Loss::Hinge => at_least(0.0) - f64::from(y > 0.0),
            Loss::SquaredHinge if y > 0.0 => past.upper().min(0.0),
            Loss::SquaredHinge => past.upper().max(0.0),
            Loss::Squared => past.upper(),
            Loss::EpsilonInsensitive(epsilon) => at_least(epsilon) + at_least(-epsilon) - 1.0,
        }
    };
    let total = BallSum::of((0..problem.len()).map(|i| Ball::exact(slope(i)) * problem.weight(i)));
    if total.upper() < 0.0 {
        bias
    } else {
        -side * f64::INFINITY
    }
}
