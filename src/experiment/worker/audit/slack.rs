//! How far two honest evaluations of one answer may differ, as they do between processors.
//!
//! All of it follows from the fresh certificate. No stored number has a say in its own tolerance.

use dualgap_core::internal::certify::{BoundStatus, Certificate, bound_statuses};
use dualgap_core::internal::gram::Gram;
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::problem::{Kind, Problem};

use crate::exhibits::points::Edge;
use crate::experiment::worker::measure::{has_function, share_of_weight};

/// Covers the steps after the certificate, and the data's own scaling.
const LEAST: f64 = 1e-11;
/// Either evaluation may be off by its allowance, which differs a few times between instruction sets.
const ALLOWANCES: f64 = 8.0;
/// Where rounding cannot be bounded, the numbers must still be of one size.
const LARGEST_ALLOWANCE: f64 = 0.1;
/// The rounding of a decision value, as a share of the sum of its terms' sizes.
const ROUNDING_OF_A_SUM: f64 = 32.0 * f64::EPSILON;

/// Each field is the slack of the numbers that it is named after.
pub(super) struct Slack {
    /// A gap, or any other share of the primal.
    pub share: f64,
    pub objective: f64,
    /// The objective divided by C.
    pub lambda_objective: f64,
    /// f at a training row, and with it the bias, rho, epsilon and R^2.
    pub value: f64,
    pub margin: f64,
    /// sqrt(2 (upper - lower)), within which the optimal w lies.
    pub radius: f64,
    pub train: Scores,
    pub test: Scores,
    pub margin_errors: f64,
}

#[derive(Default)]
pub(super) struct Scores {
    /// A decision value, and with it a root mean squared error.
    pub value: f64,
    /// A share of the labels: that of the rows within rounding of the boundary.
    pub labels: f64,
}

/// Where a square may move by `slack`, how far its `root` may.
pub(super) fn of_root(root: f64, slack: f64) -> f64 {
    (slack / root).min(slack.sqrt())
}

impl Slack {
    /// `held_out` are the decision values at the rows that `joint` has beyond the problem's.
    pub fn of(
        problem: &Problem,
        joint: Option<&dyn Gram>,
        found: &Certificate,
        held_out: &[f64],
    ) -> Self {
        let share = LEAST + ALLOWANCES * found.allowance().min(LARGEST_ALLOWANCE);
        let size = [found.primal(), found.dual()]
            .into_iter()
            .filter(|objective| objective.is_finite());
        let mut size = size.map(f64::abs);
        // The gap is a share of |D| where the optimum is negative, and else of P.
        let size = match problem.kind().is_homogeneous() {
            true => size.sum(),
            false => size.next().unwrap_or(1.0),
        };
        let objective = share * size;

        let lengths = |gram: &dyn Gram| {
            Vec::from_iter(gram.diagonal().iter().map(|entry| entry.abs().sqrt()))
        };
        let own = lengths(&**problem.gram());
        let reach = reach(found, &own);
        let divisor = found.rule().divisor();
        let value_among = |lengths: &[f64]| {
            let longest = lengths.iter().copied().fold(0.0, f64::max);
            let own_term = if problem.kind() == Kind::Svdd {
                longest * longest
            } else {
                0.0
            };
            let bias = found.bias().abs().max(0.0);
            ROUNDING_OF_A_SUM * (reach * longest + own_term + bias) + share * divisor.max(bias)
        };
        let value = value_among(&own);
        let train = Scores::of(found.decision_values(), value / divisor);
        let test = joint.map(|joint| Scores::of(held_out, value_among(&lengths(joint)) / divisor));

        // The margin is rho / |w|, and rounding acts on |w|^2 / 2 as on the objective.
        let rho = match problem.kind() {
            Kind::OneClass => found.bias().abs(),
            _ => found.rho().map_or(1.0, f64::abs),
        };
        let margin = found.margin().abs();
        let norm = rho / margin;
        let of_rho = if problem.kind().is_homogeneous() {
            value
        } else {
            share
        };
        let proved = found.proved();
        let width = proved
            .upper
            .zip(proved.lower)
            .map_or(size, |(upper, lower)| upper - lower);
        Self {
            share,
            objective,
            lambda_objective: objective / problem.cost(),
            value,
            margin: unless_nan((of_rho + margin * of_root(norm, 2.0 * objective)) / norm),
            radius: of_root((2.0 * width).sqrt(), 4.0 * objective),
            margin_errors: if has_function(found) {
                on_the_margin(problem, found, train.value)
            } else {
                0.0
            },
            train,
            test: test.unwrap_or_default(),
        }
    }
}

/// With w = 0 there is no margin to hold a number to.
fn unless_nan(slack: f64) -> f64 {
    if slack.is_nan() { f64::INFINITY } else { slack }
}

/// The sum of the sizes of f's terms at a row of length 1. `lengths` are the training rows', in feature space.
fn reach(found: &Certificate, lengths: &[f64]) -> f64 {
    let function = found.candidate();
    match function.weights() {
        Some(weights) => weights
            .iter()
            .map(|weight| weight * weight)
            .sum::<f64>()
            .sqrt(),
        None => {
            let terms = function
                .coefficients()
                .unwrap_or_default()
                .iter()
                .zip(lengths);
            terms
                .map(|(coefficient, length)| coefficient.abs() * length)
                .sum()
        }
    }
}

/// The share of the weight that is at its bound, and whose side of the margin rounding decides.
fn on_the_margin(problem: &Problem, found: &Certificate, slack: f64) -> f64 {
    let edge = Edge::of(problem.loss(), found.rule());
    let is_error = |i: usize, shift: f64| {
        edge.slack(problem.targets()[i], found.decision_values()[i] + shift) > 0.0
    };
    let statuses = bound_statuses(problem, found.beta());
    share_of_weight(problem, |i| {
        statuses[i] == BoundStatus::Bounded && is_error(i, -2.0 * slack) != is_error(i, 2.0 * slack)
    })
}

impl Scores {
    fn of(values: &[f64], slack: f64) -> Self {
        let doubtful = values.iter().filter(|value| value.abs() <= slack).count();
        Self {
            value: slack,
            labels: LEAST + doubtful as f64 / values.len().max(1) as f64,
        }
    }
}
