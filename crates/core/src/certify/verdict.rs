//! From the proved bounds to a word.

use super::Verdict;
use super::bounds::Bounds;
use super::evaluate::Precision;
use crate::gram::Definiteness;
use crate::numeric::Ball;
use crate::problem::Problem;

pub(super) const NOT_PSD: &str = "K is not known to be positive semi-definite, so the dual is no bound";

/// Whether `upper` - `lower` <= `asked` x `scale`, exactly. Bounds that cross prove nothing.
pub(super) fn is_within(lower: f64, upper: f64, asked: f64, scale: f64) -> bool {
    lower <= upper && upper.is_finite() && (Ball::exact(upper) - lower - Ball::exact(asked) * scale).upper() <= 0.0
}

impl Bounds {
    /// No objective is below zero, whatever the dual point is.
    pub fn lower(&self) -> f64 {
        self.dual.lower.max(0.0)
    }

    /// (P - D) / P, and a bound on how far rounding has moved it.
    pub fn gap_and_allowance(&self) -> (f64, f64) {
        let (primal, dual) = (self.primal.objective, self.dual.objective);
        match primal {
            _ if self.primal.upper == 0.0 => (0.0, 0.0),
            f64::INFINITY => (1.0, 0.0),
            f64::MIN_POSITIVE.. => {
                let moved = Ball::exact(self.primal.upper) - primal + dual - self.dual.lower;
                ((primal - dual) / primal, (moved / primal).upper().max(0.0))
            }
            _ => (1.0, f64::INFINITY),
        }
    }

    fn is_certified(&self, asked: f64) -> bool {
        is_within(self.lower(), self.primal.upper, asked, self.primal.upper)
    }

    /// Whether the width of the enclosures, and not the answer, stands in the way of a verdict.
    pub fn needs_more_precision(&self, problem: &Problem, asked: f64) -> bool {
        if problem.gram().definiteness() == Definiteness::Unproven || self.is_certified(asked) {
            return false;
        } else if self.primal.objective.is_infinite() {
            return problem.is_hard_margin() && (self.primal.least_margin(problem).0 > 0.0 || self.is_witness(problem));
        }
        // Real errors are far below their bounds. But a hard margin's function was raised by several of those bounds.
        let ((gap, allowance), share) = (self.gap_and_allowance(), if problem.is_hard_margin() { 8.0 } else { 0.01 });
        let lift = if problem.is_hard_margin() { self.primal.least_margin(problem).0 - 1.0 } else { 0.0 };
        gap <= asked + share * (allowance + lift)
    }

    /// The verdict, and its reason where the gap alone does not say.
    pub fn verdict(&self, problem: &Problem, asked: f64) -> (Verdict, Option<String>) {
        let (gap, allowance) = self.gap_and_allowance();
        if problem.gram().definiteness() == Definiteness::Unproven {
            return (Verdict::NotPsd, Some(NOT_PSD.into()));
        } else if self.is_certified(asked) {
            return (Verdict::Certified, None);
        } else if problem.is_hard_margin() && self.precision == Precision::DoubleDouble && self.is_witness(problem) {
            return (
                Verdict::NotSeparable,
                Some(format!("the classes' hulls meet: no margin is above {:.1e}", self.margin_ceiling())),
            );
        }
        let unbounded = "the function is infeasible or its objective overflows, so there is no upper bound";
        let note = match self.primal.objective.is_infinite() {
            true if problem.is_hard_margin() && self.margin_ceiling().is_finite() => {
                Some(format!("{unbounded}; no margin is above {:.1e}", self.margin_ceiling()))
            }
            true => Some(unbounded.into()),
            false if self.lower() > self.primal.upper => {
                Some("D exceeds P by more than rounding explains: K is not positive semi-definite".into())
            }
            false if allowance.is_infinite() => {
                Some("below resolution: rounding cannot be bounded at this scale; try --scale standard".into())
            }
            false => (allowance > asked || gap <= asked)
                .then(|| format!("below resolution: rounding alone allows {allowance:.1e}, and {asked:.1e} was asked")),
        };
        (Verdict::Uncertified, note)
    }
}
