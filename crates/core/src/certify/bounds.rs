//! The upper bound P and the lower bound D, each with an estimate of its rounding error.

use super::conjugate::{domain, gain, penalty};
use super::evaluate::Evaluated;
use super::optimal_biases;
use super::repair::Repair;
use super::separation::{Ceiling, margin_ceiling};
use crate::gram::Definiteness;
use crate::numeric::{Sum, sum, two_sum};
use crate::problem::{Function, Loss, Problem};

#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub value: f64,
    pub error: f64,
}

/// The function that is judged, and its P.
pub(super) struct Primal {
    pub function: Function,
    pub bias: f64,
    pub evaluated: Evaluated,
    pub objective: Bound,
    /// How far a hard margin's least margin was below 1.
    pub violation: f64,
}

impl Primal {
    /// Without a bias of its own the function gets the best. A hard margin's is divided by its least margin, to be feasible.
    pub fn of(problem: &Problem, mut function: Function, mut evaluated: Evaluated, bias: Option<f64>) -> Self {
        let [least, greatest] = optimal_biases(problem, &evaluated.values);
        let mut bias = bias.unwrap_or(least.midpoint(greatest));
        if !problem.is_hard_margin() {
            return Self { objective: primal(problem, &evaluated, bias), function, bias, evaluated, violation: 0.0 };
        }
        let (least, least_possible) = least_margin(problem, &evaluated, bias);
        let mut objective = Bound { value: f64::INFINITY, error: 0.0 };
        // A function so small that its norm underflows has no digits left to scale up.
        if least_possible > 0.0 && evaluated.squared_norm >= f64::MIN_POSITIVE / f64::EPSILON {
            let (Function::Coefficients(coordinates) | Function::Weights(coordinates)) = &mut function;
            coordinates.iter_mut().chain([&mut bias]).for_each(|coordinate| *coordinate /= least);
            evaluated.scale(1.0 / least);
            objective = hard_primal(&evaluated, least_possible / least);
        }
        Self { function, bias, evaluated, objective, violation: (1.0 - least).max(0.0) }
    }
}

/// A feasible dual point at its best multiple, its function w(beta), and its D.
pub(super) struct Dual {
    pub point: Repair,
    pub evaluated: Evaluated,
    pub objective: Bound,
    /// For a hard margin.
    pub ceiling: Option<Ceiling>,
}

impl Dual {
    pub fn of(problem: &Problem, mut point: Repair, mut evaluated: Evaluated, primal: &Primal) -> Self {
        let (beta, residual) = (&mut point.beta, point.residual);
        let ceiling = problem.is_hard_margin().then(|| margin_ceiling(problem, beta, &evaluated, residual));
        let mass = |beta: &[f64]| sum(beta.iter().map(|beta| beta.abs()));
        let raw_mass = mass(beta);
        let mut objective = dual(problem, beta, &mut evaluated);
        if residual != 0.0 {
            objective.error += off_plane(problem, residual * (mass(beta) / raw_mass), primal.bias);
        }
        objective.error += indefiniteness(problem, &primal.function, beta, primal.objective.value, objective.value);
        Self { point, evaluated, objective, ceiling }
    }
}

/// f(x_i), and how far rounding may have moved it.
fn value_at(function: &Evaluated, bias: f64, i: usize) -> (f64, f64) {
    let (value, lost) = two_sum(function.values[i], bias);
    (value, function.errors[i] + lost.abs())
}

/// P of the function as it is given, from the textbook loss.
fn primal(problem: &Problem, function: &Evaluated, bias: f64) -> Bound {
    let (mut total, mut error) = (Sum::default(), function.norm_error / 2.0);
    total.add(function.squared_norm / 2.0);
    // What underflows must not pass for an exact zero.
    if function.squared_norm < f64::MIN_POSITIVE && function.coordinates.iter().any(|&coordinate| coordinate != 0.0) {
        error += f64::MIN_POSITIVE;
    }
    for i in 0..problem.len() {
        let (f, mut rounding) = value_at(function, bias, i);
        if let Loss::EpsilonInsensitive(_) = problem.loss() {
            rounding += f64::EPSILON * (problem.targets()[i] - f).abs();
        }
        let paid = penalty(problem, i, f);
        total.add(paid);
        if underflows(problem, i, f, paid) {
            error += f64::MIN_POSITIVE * problem.cost_of(i).max(1.0);
        }
        if rounding > 0.0 {
            // Stepping outward keeps a rounding that is below f's last digit from vanishing.
            let ends = [(f - rounding).next_down(), (f + rounding).next_up()];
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
fn least_margin(problem: &Problem, function: &Evaluated, bias: f64) -> (f64, f64) {
    let counted = (0..problem.len()).filter(|&i| problem.weight(i) > 0.0);
    counted.fold((f64::INFINITY, f64::INFINITY), |(least, least_possible), i| {
        let (f, rounding) = value_at(function, bias, i);
        let margin = problem.targets()[i] * f;
        (least.min(margin), least_possible.min(margin - rounding))
    })
}

/// P of a hard margin, for a function divided by its least margin. `least_possible` is that margin at its lowest, near 1.
fn hard_primal(function: &Evaluated, least_possible: f64) -> Bound {
    let value = function.squared_norm / 2.0;
    let at_most = (function.squared_norm + function.norm_error) / 2.0 / (least_possible * least_possible);
    Bound { value, error: (at_most - value).abs() + 4.0 * f64::EPSILON * value.abs() }
}

/// Moves a feasible dual point, and its function, along their ray to the best feasible D.
fn dual(problem: &Problem, beta: &mut [f64], function: &mut Evaluated) -> Bound {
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
fn off_plane(problem: &Problem, residual: f64, bias: f64) -> f64 {
    let rows = problem.gram().features().into_iter().flat_map(|features| features.vectors.rows().enumerate());
    let longest = rows.filter(|&(i, _)| problem.weight(i) > 0.0).map(|(_, row)| row.squared_norm()).fold(0.0, f64::max);
    residual.abs() * (1.0 + bias.abs() + residual.abs() * longest / 2.0)
}

/// What a slightly negative eigenvalue of K can add to the optimum, |eigenvalue| |beta - beta'|^2 / 2 at its largest,
/// and what it can take from the function's own |w|^2 / 2.
fn indefiniteness(problem: &Problem, function: &Function, beta: &[f64], primal: f64, dual: f64) -> f64 {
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
