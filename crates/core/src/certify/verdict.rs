//! From the two bounds to a word.

use super::Verdict;
use super::bounds::{Dual, Primal};
use crate::gram::Definiteness;
use crate::problem::Problem;

/// P - D and its allowance for rounding, both over P.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub value: f64,
    pub allowance: f64,
}

impl Gap {
    pub fn between(primal: &Primal, dual: &Dual) -> Self {
        let (upper, lower, error) =
            (primal.objective.value, dual.objective.value, primal.objective.error + dual.objective.error);
        let (value, allowance) = match upper {
            // No objective is below zero, so an exact zero is the optimum.
            0.0 if error == 0.0 && lower == 0.0 => (0.0, 0.0),
            f64::INFINITY => (1.0, 0.0),
            // Underflow takes digits that the estimates of rounding do not count.
            _ if upper >= f64::MIN_POSITIVE / f64::EPSILON => ((upper - lower) / upper, error / upper),
            _ => (1.0, f64::INFINITY),
        };
        Self { value, allowance }
    }
}

/// The verdict, and its reason where the gap alone does not say.
pub(super) fn verdict(
    problem: &Problem,
    primal: &Primal,
    dual: &Dual,
    gap: Gap,
    asked: f64,
) -> (Verdict, Option<String>) {
    let (Gap { value: gap, allowance }, is_infeasible) = (gap, primal.objective.value.is_infinite());
    let (verdict, note) = match &dual.ceiling {
        _ if problem.gram().definiteness() == Definiteness::Unproven => {
            (Verdict::NotPsd, "K is not known to be positive semi-definite, so the dual is no bound".into())
        }
        Some(ceiling) if is_infeasible && ceiling.is_witness => {
            (Verdict::NotSeparable, format!("the classes' hulls meet: no margin is above {:.1e}", ceiling.epsilon))
        }
        _ if is_infeasible => (
            Verdict::Uncertified,
            "the function is infeasible or its objective overflows, so there is no upper bound".into(),
        ),
        _ if -allowance <= gap && gap + allowance <= asked => return (Verdict::Certified, None),
        _ if gap < -allowance => {
            (Verdict::Uncertified, "D exceeds P by more than rounding explains: K is not positive semi-definite".into())
        }
        _ if allowance > asked => (
            Verdict::Uncertified,
            format!("below resolution: rounding alone allows {allowance:.1e}, and {asked:.1e} was asked"),
        ),
        _ => return (Verdict::Uncertified, None),
    };
    (verdict, Some(note))
}
