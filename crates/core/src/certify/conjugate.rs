//! Each loss's side of the dual, derived from the loss and not read from the solvers' form.
//!
//! For C loss(y, .) the Fenchel-Young inequality is C loss(y, f) + beta f >= gain(beta), for every f
//! and every beta in the domain. Summing it over the samples gives weak duality.

use crate::problem::{Loss, Problem};

/// The least and the greatest feasible beta_i.
pub(super) fn domain(problem: &Problem, i: usize) -> (f64, f64) {
    let (y, c) = (problem.targets()[i], problem.cost_of(i));
    let (least_alpha, greatest_alpha) = match problem.loss() {
        _ if c == 0.0 => return (0.0, 0.0),
        Loss::Squared => return (f64::NEG_INFINITY, f64::INFINITY),
        Loss::EpsilonInsensitive(_) => return (-c, c),
        Loss::Hinge => (0.0, c),
        Loss::SquaredHinge => (0.0, f64::INFINITY),
    };
    if y > 0.0 { (least_alpha, greatest_alpha) } else { (-greatest_alpha, -least_alpha) }
}

/// gain(beta) = linear - quadratic / 2, in the two parts that scale differently along a ray.
pub(super) fn gain(problem: &Problem, i: usize, beta: f64) -> (f64, f64) {
    let y = problem.targets()[i];
    match problem.loss() {
        _ if beta == 0.0 => (0.0, 0.0),
        Loss::Hinge => (y * beta, 0.0),
        Loss::SquaredHinge | Loss::Squared => (y * beta, beta * (beta / (2.0 * problem.cost_of(i)))),
        Loss::EpsilonInsensitive(epsilon) => ((y - epsilon * beta.signum()) * beta, 0.0),
    }
}

/// C_i loss(y_i, f). A hard margin has constraints in the place of this term.
pub(super) fn penalty(problem: &Problem, i: usize, f: f64) -> f64 {
    match problem.cost_of(i) {
        c if c == 0.0 || c.is_infinite() => 0.0,
        c => c * problem.loss().value(problem.targets()[i], f),
    }
}

/// The slack in the inequality: for the hinge, (C - alpha)(1 - m)+ + alpha (m - 1)+.
pub(super) fn slackness(problem: &Problem, i: usize, beta: f64, f: f64) -> f64 {
    let (linear, quadratic) = gain(problem, i, beta);
    penalty(problem, i, f) + beta * f - linear + quadratic / 2.0
}
