//! Each loss's side of the dual, derived from the loss and not read from the solvers' form.
//!
//! For C loss(y, .) the Fenchel-Young inequality is C loss(y, f) + beta f >= gain(beta), for every f
//! and every beta in the domain. Summing it over the samples gives weak duality.

use crate::numeric::Ball;
use crate::problem::{Kind, Loss, Problem};

/// C_i as the exact product of C and the weight, for a finite C.
#[inline]
pub(super) fn exact_cost(problem: &Problem, i: usize) -> Ball {
    match problem.weight(i) {
        weight if problem.kind() == Kind::Svdd => Ball::exact(weight) / problem.nu_l(),
        1.0 => problem.cost().into(),
        weight => Ball::exact(problem.cost()) * weight,
    }
}

/// The least and the greatest feasible beta_i. An end that is no f64 is rounded inwards.
#[inline]
pub(super) fn domain(problem: &Problem, i: usize) -> (f64, f64) {
    let (y, c) = (problem.targets()[i], problem.cost_of(i));
    let c = if c.is_finite() && c > 0.0 {
        exact_cost(problem, i).lower().max(0.0)
    } else {
        c
    };
    let (least_alpha, greatest_alpha) = match problem.loss() {
        _ if c == 0.0 => return (0.0, 0.0),
        Loss::Squared => return (f64::NEG_INFINITY, f64::INFINITY),
        Loss::EpsilonInsensitive(_) => return (-c, c),
        Loss::Hinge => (0.0, c),
        Loss::SquaredHinge => (0.0, f64::INFINITY),
    };
    if y > 0.0 {
        (least_alpha, greatest_alpha)
    } else {
        (-greatest_alpha, -least_alpha)
    }
}

/// gain(beta) = linear - quadratic / 2, in the two parts that scale differently along a ray. `sign` is beta's.
#[inline]
pub(super) fn gain(problem: &Problem, i: usize, beta: Ball, sign: f64) -> (Ball, Ball) {
    let (y, zero) = (Ball::exact(problem.targets()[i]), Ball::exact(0.0));
    match problem.loss() {
        Loss::EpsilonInsensitive(epsilon) => ((y - epsilon * sign) * beta, zero),
        Loss::SquaredHinge | Loss::Squared if problem.cost().is_finite() && !beta.is_zero() => {
            (y * beta, beta * (beta / exact_cost(problem, i)) * 0.5)
        }
        _ => (y * beta, zero),
    }
}

/// At least loss(y_i, f) for every f of the ball, by the textbook formula.
#[inline]
pub(super) fn greatest_loss(problem: &Problem, i: usize, f: Ball) -> Ball {
    let y = problem.targets()[i];
    // A margin loss has y = -1 or 1, so that 1 - y f is y (y - f).
    let residual = -f + y;
    let hinge = || Ball::exact(if y > 0.0 { residual } else { -residual }.upper().max(0.0));
    match problem.loss() {
        Loss::Hinge => hinge(),
        Loss::SquaredHinge => hinge().powi(2),
        Loss::Squared => Ball::exact(residual.magnitude()).powi(2),
        Loss::EpsilonInsensitive(epsilon) => (residual - epsilon)
            .upper()
            .max((-residual - epsilon).upper())
            .max(0.0)
            .into(),
    }
}

/// C_i loss(y_i, f). A hard margin has constraints in the place of this term.
#[inline]
pub(super) fn penalty(problem: &Problem, i: usize, f: f64) -> f64 {
    match problem.cost_of(i) {
        c if c == 0.0 || c.is_infinite() => 0.0,
        c => c * problem.loss().value(problem.targets()[i], f),
    }
}

/// The slack in the inequality: for the hinge, (C - alpha)(1 - m)+ + alpha (m - 1)+.
pub(super) fn slackness(problem: &Problem, i: usize, beta: f64, f: f64) -> f64 {
    if beta == 0.0 {
        return penalty(problem, i, f);
    }
    let (linear, quadratic) = gain(problem, i, beta.into(), beta.signum());
    penalty(problem, i, f) + beta * f - linear.mid + quadratic.mid / 2.0
}
