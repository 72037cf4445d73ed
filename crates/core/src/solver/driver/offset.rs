//! What a regression's free bias takes from its targets.
//!
//! A constant added to the targets moves the optimal bias and nothing else. Routes find no bias, so an answer for
//! the shifted targets is an answer for the given ones as it stands.

use crate::error::Result;
use crate::problem::{Form, Loss, Problem};

/// Targets are shifted where their middle is this many times their half range. Each is then within a factor of two of
/// the middle, so that the subtraction is exact (Sterbenz's lemma).
const FAR: f64 = 64.0;

/// The least and the greatest target that counts.
fn ends(problem: &Problem) -> [f64; 2] {
    let mut least = f64::INFINITY;
    let mut greatest = f64::NEG_INFINITY;
    for (i, &target) in problem.targets().iter().enumerate() {
        if problem.weight(i) > 0.0 {
            least = least.min(target);
            greatest = greatest.max(target);
        }
    }
    [least, greatest]
}

/// The greatest residual that the best constant function leaves.
pub(in crate::solver) fn half_range(problem: &Problem) -> f64 {
    let [least, greatest] = ends(problem);
    if problem.has_bias() {
        greatest.midpoint(-least)
    } else {
        greatest.max(-least)
    }
}

/// Whether w = 0 has no loss. The optimum is then 0, which no other answer comes near by a relative gap.
pub(super) fn is_fitted_by_a_constant(problem: &Problem) -> bool {
    let loss = problem.loss();
    !loss.is_of_margin() && half_range(problem) <= loss.epsilon()
}

/// A problem with its targets measured from their middle.
pub(super) struct Centred {
    pub problem: Problem,
    pub middle: f64,
}

impl Centred {
    /// Only targets so far from 0 that their differences would lose digits are moved.
    pub fn of(problem: &Problem) -> Option<Self> {
        if problem.loss().is_of_margin() || !problem.has_bias() {
            return None;
        }
        let [least, greatest] = ends(problem);
        let middle = least.midpoint(greatest);
        if middle.abs() <= FAR * half_range(problem) {
            return None;
        }
        let problem = with_targets_less(problem, middle).ok()?;
        Some(Self { problem, middle })
    }
}

fn with_targets_less(problem: &Problem, constant: f64) -> Result<Problem> {
    let targets = problem.targets().iter().map(|target| target - constant);
    problem.with_targets(targets.collect())
}

/// What is left of a regression once its bias is fixed, and with it the `epsilon` that a nu has found.
pub(super) fn with_fixed_bias(
    problem: &Problem,
    bias: f64,
    epsilon: Option<f64>,
) -> Result<Problem> {
    with_targets_less(problem, bias)?.with_form(Form::SoftMargin {
        loss: epsilon.map_or(problem.loss(), Loss::EpsilonInsensitive),
        cost: problem.cost(),
        has_bias: false,
    })
}
