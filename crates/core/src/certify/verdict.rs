//! From the proved bounds to a word.

use super::Verdict;
use super::bounds::Bounds;
use super::evaluate::Precision;
use crate::gram::Definiteness;
use crate::numeric::Ball;
use crate::problem::{Kind, Problem};

pub(super) const NOT_PSD: &str =
    "K is not known to be positive semi-definite, so the dual is no bound";

/// Whether `upper` - `lower` <= `asked` x `scale`, exactly. Bounds that cross prove nothing.
pub(super) fn is_within(lower: f64, upper: f64, asked: f64, scale: f64) -> bool {
    lower <= upper
        && upper.is_finite()
        && (Ball::exact(upper) - lower - Ball::exact(asked) * scale).upper() <= 0.0
}

impl Bounds {
    fn is_homogeneous(&self) -> bool {
        self.primal.rule.kind().is_homogeneous()
    }

    /// Most kinds have no objective below zero, whatever the dual point is.
    pub fn lower(&self) -> f64 {
        if self.is_homogeneous() {
            self.dual.lower
        } else {
            self.dual.lower.max(0.0)
        }
    }

    /// What the gap is relative to: P, or |D| where the optimum is negative. A P above 0 then counts as a gap of 1.
    pub fn scale(&self) -> f64 {
        if self.is_homogeneous() {
            self.primal.objective.max(0.0) - self.dual.objective
        } else {
            self.primal.objective
        }
    }

    /// (P - D) over the scale, and a bound on how far rounding has moved it.
    pub fn gap_and_allowance(&self) -> (f64, f64) {
        let (primal, dual) = (self.primal.objective, self.dual.objective);
        match self.scale() {
            _ if self.primal.upper == 0.0 && !self.is_homogeneous() => (0.0, 0.0),
            f64::INFINITY => (1.0, 0.0),
            scale @ f64::MIN_POSITIVE.. => {
                let moved = Ball::exact(self.primal.upper) - primal + dual - self.dual.lower;
                ((primal - dual) / scale, (moved / scale).upper().max(0.0))
            }
            _ => (1.0, f64::INFINITY),
        }
    }

    fn is_certified(&self, asked: f64) -> bool {
        let (lower, upper) = (self.lower(), self.primal.upper);
        match self.is_homogeneous() {
            true => upper < 0.0 && is_within(lower, upper, asked, -lower),
            false => is_within(lower, upper, asked, upper),
        }
    }

    /// Whether the width of the enclosures, and not the answer, stands in the way of a verdict.
    pub fn needs_more_precision(&self, problem: &Problem, asked: f64) -> bool {
        if problem.gram().definiteness() == Definiteness::Unproven || self.is_certified(asked) {
            return false;
        } else if self.is_homogeneous() && self.is_witness(problem) {
            return true;
        } else if self.primal.objective.is_infinite() {
            return problem.is_hard_margin()
                && (self.primal.least_margin(problem).0 > 0.0 || self.is_witness(problem));
        }
        // Real errors are far below their bounds. But a hard margin's function was raised by several of those bounds.
        let ((gap, allowance), share) = (
            self.gap_and_allowance(),
            if problem.is_hard_margin() { 8.0 } else { 0.01 },
        );
        let lift = if problem.is_hard_margin() {
            self.primal.least_margin(problem).0 - 1.0
        } else {
            0.0
        };
        gap <= asked + share * (allowance + lift)
    }

    /// The verdict, and its reason where the gap alone does not say.
    pub fn verdict(&self, problem: &Problem, asked: f64) -> (Verdict, Option<String>) {
        let (gap, allowance) = self.gap_and_allowance();
        if problem.gram().definiteness() == Definiteness::Unproven {
            return (Verdict::NotPsd, Some(NOT_PSD.into()));
        } else if self.is_certified(asked) {
            return (Verdict::Certified, None);
        }
        let is_witness = self.precision == Precision::DoubleDouble && self.is_witness(problem);
        if is_witness && problem.is_hard_margin() {
            let note = format!(
                "the classes' hulls meet: no margin is above {:.1e}",
                self.margin_ceiling(problem)
            );
            return (Verdict::NotSeparable, Some(note));
        } else if self.is_homogeneous()
            && self.may_have_no_margin(problem)
            && self.hulls_nearly_meet(problem)
        {
            let ceiling = self.margin_ceiling(problem);
            let distance = match problem.kind() {
                Kind::NuSvc => format!(
                    "the classes' reduced hulls are within {:.1e} of each other",
                    2.0 * ceiling
                ),
                _ => format!("the rows' reduced hull is within {ceiling:.1e} of the origin"),
            };
            let (verdict, how) = if is_witness {
                (Verdict::NotSeparable, "")
            } else {
                (Verdict::Uncertified, ", or nearly")
            };
            return (
                verdict,
                Some(format!(
                    "nu is so small that the margin is 0{how}: {distance}"
                )),
            );
        }
        let unbounded =
            "the function is infeasible or its objective overflows, so there is no upper bound";
        let note = match self.primal.objective.is_infinite() {
            true if problem.is_hard_margin() && self.margin_ceiling(problem).is_finite() => {
                Some(format!("{unbounded}; no margin is above {:.1e}", self.margin_ceiling(problem)))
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
