//! The upper bound P and the lower bound D, each with an estimate of its rounding error.

use super::conjugate::{domain, gain, penalty};
use super::evaluate::Evaluated;
use crate::gram::Definiteness;
use crate::numeric::{Sum, sum, two_sum};
use crate::problem::{Function, Loss, Problem};

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub value: f64,
    pub error: f64,
}

/// f(x_i), and how far rounding may have moved it.
fn value_at(function: &Evaluated, bias: f64, i: usize) -> (f64, f64) {
    let (value, lost) = two_sum(function.values[i], bias);
    (value, function.errors[i] + lost.abs())
}

/// P of the function as it is given, from the textbook loss.
pub(super) fn primal(problem: &Problem, function: &Evaluated, bias: f64) -> Bound {
    let (mut total, mut error) = (Sum::default(), function.norm_error / 2.0);
    total.add(function.squared_norm / 2.0);
    // What underflows must not pass for an exact zero.
    if function.squared_norm < f64::MIN_POSITIVE && function.coordinates.iter().any(|&coordinate| coordinate != 0.0) {
        error += f64::MIN_POSITIVE;
    }
    for i in 0..problem.len() {
        let (f, mut blur) = value_at(function, bias, i);
        if let Loss::EpsilonInsensitive(_) = problem.loss() {
            blur += f64::EPSILON * (problem.targets()[i] - f).abs();
        }
        let paid = penalty(problem, i, f);
        total.add(paid);
        if underflows(problem, i, f, paid) {
            error += f64::MIN_POSITIVE * problem.cost_of(i).max(1.0);
        }
        if blur > 0.0 {
            // Stepping outward keeps a blur that is below f's last digit from vanishing.
            let ends = [(f - blur).next_down(), (f + blur).next_up()];
            error += ends.map(|end| (penalty(problem, i, end) - paid).abs()).into_iter().fold(0.0, f64::max);
        }
    }
    let value = total.value();
    Bound { value, error: error + 2.0 * f64::EPSILON * value.abs() }
}

/// Whether a sample has a loss, but underflow took digits from that or from what it `paid` for it.
fn underflows(problem: &Problem, i: usize, f: f64, paid: f64) -> bool {
    let (y, loss) = (problem.targets()[i], problem.loss().value(problem.targets()[i], f));
    let has_loss = loss > 0.0 || (problem.loss() == Loss::Squared && y != f);
    has_loss && loss.min(paid) < f64::MIN_POSITIVE && problem.weight(i) > 0.0
}

/// The least y_i f(x_i), and the least that rounding allows.
pub(super) fn least_margin(problem: &Problem, function: &Evaluated, bias: f64) -> (f64, f64) {
    let counted = (0..problem.len()).filter(|&i| problem.weight(i) > 0.0);
    counted.fold((f64::INFINITY, f64::INFINITY), |(least, surely), i| {
        let (f, blur) = value_at(function, bias, i);
        let margin = problem.targets()[i] * f;
        (least.min(margin), surely.min(margin - blur))
    })
}

/// P of a hard margin, for a function divided by its least margin. `surely` is that margin at its lowest, near 1.
pub(super) fn hard_primal(function: &Evaluated, surely: f64) -> Bound {
    let value = function.squared_norm / 2.0;
    let at_most = (function.squared_norm + function.norm_error) / 2.0 / (surely * surely);
    Bound { value, error: (at_most - value).abs() + 4.0 * f64::EPSILON * value.abs() }
}

/// Moves a feasible dual point, and its function, along their ray to the best feasible D.
pub(super) fn dual(problem: &Problem, beta: &mut [f64], function: &mut Evaluated) -> Bound {
    let gains = || beta.iter().enumerate().map(|(i, &beta)| gain(problem, i, beta));
    let linear = sum(gains().map(|gain| gain.0));
    let magnitude: f64 = gains().map(|gain| gain.0.abs()).sum();
    let quadratic = function.squared_norm + sum(gains().map(|gain| gain.1));
    let reach = |(i, &beta): (usize, &f64)| {
        let (lo, hi) = domain(problem, i);
        if beta == 0.0 { f64::INFINITY } else { (if beta > 0.0 { hi } else { lo }) / beta }
    };
    let farthest = beta.iter().enumerate().map(reach).fold(f64::INFINITY, f64::min);
    // The curvature at its greatest, so that one lost in rounding does not send the point to infinity.
    let best = (linear / (quadratic.max(0.0) + function.norm_error)).max(0.0).min(farthest);
    let factor = if best.is_finite() { best } else { 1.0 };
    for (i, beta) in beta.iter_mut().enumerate() {
        let (lo, hi) = domain(problem, i);
        *beta = (*beta * factor).clamp(lo, hi);
    }
    function.scale(factor);
    let (linear, magnitude, quadratic) = (factor * linear, factor * magnitude, factor * (factor * quadratic));
    let error = function.norm_error / 2.0 + 2.0 * f64::EPSILON * (magnitude + quadratic.abs());
    Bound { value: linear - quadratic / 2.0, error }
}

/// How far D may be off because `residual` is left of sum beta: that much times the optimal bias.
///
/// Far from the origin, the residual times the features can cancel w(beta), and the bias at hand is then no guide.
/// Through K, the norm's own error already covers that.
pub(super) fn off_plane(problem: &Problem, residual: f64, bias: f64) -> f64 {
    let rows = problem.gram().features().into_iter().flat_map(|features| features.vectors.rows().enumerate());
    let longest = rows.filter(|&(i, _)| problem.weight(i) > 0.0).map(|(_, row)| row.squared_norm()).fold(0.0, f64::max);
    residual.abs() * (1.0 + bias.abs() + residual.abs() * longest / 2.0)
}

/// What a slightly negative eigenvalue of K can add to the optimum, |eigenvalue| |beta - beta'|^2 / 2 at its largest,
/// and what it can take from the function's own |w|^2 / 2.
pub(super) fn indefiniteness(problem: &Problem, function: &Function, beta: &[f64], primal: f64, dual: f64) -> f64 {
    let deficit = match problem.gram().definiteness() {
        Definiteness::Checked { least_eigenvalue } if least_eigenvalue.is_nan() => return f64::INFINITY,
        Definiteness::Checked { least_eigenvalue } if least_eigenvalue < 0.0 => -least_eigenvalue,
        _ => return 0.0,
    };
    let squared_reach = match problem.loss() {
        // At the optimum the alphas sum to 2 P.
        _ if problem.is_hard_margin() => (sum(beta.iter().map(|beta| beta * beta)).sqrt() + 2.0 * primal).powi(2),
        // These have no box, but their dual is strongly concave, which holds the optimum near.
        Loss::SquaredHinge | Loss::Squared => {
            let concavity = 0.5 / (0..problem.len()).map(|i| problem.cost_of(i)).fold(0.0, f64::max) - 2.0 * deficit;
            if concavity > 0.0 { 2.0 * (primal - dual).abs() / concavity } else { f64::INFINITY }
        }
        Loss::Hinge | Loss::EpsilonInsensitive(_) => sum(beta.iter().enumerate().map(|(i, beta)| {
            let (lo, hi) = domain(problem, i);
            (beta - lo).max(hi - beta).powi(2)
        })),
    };
    let (Function::Coefficients(coordinates) | Function::Weights(coordinates)) = function;
    deficit * (squared_reach + sum(coordinates.iter().map(|c| c * c))) / 2.0
}
