//! From the proved bounds to a word.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::evaluate::Precision;
use super::hard_margin::Scaling;
use super::objective::Scalars;
use crate::gram::Definiteness;
use crate::numeric::Ball;

/// The certificate's finding, which owes nothing to the backend's claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is proved that the function's objective is within the gap asked for of the optimum.
    Certified,
    /// The bounds are valid, but too far apart.
    Uncertified,
    /// The dual point is a witness that there is no margin: no hard one, or none at so small a nu.
    NotSeparable,
    /// K is not known to be positive semi-definite, so D is no bound.
    NotPsd,
    /// There is no answer to judge.
    Failed,
}

impl Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Certified => "certified",
            Self::Uncertified => "uncertified",
            Self::NotSeparable => "not_separable",
            Self::NotPsd => "not_psd",
            Self::Failed => "failed",
        })
    }
}

/// Whether `upper` - `lower` <= `asked` x `scale`, exactly. Bounds that cross prove nothing.
pub(super) fn is_within(lower: f64, upper: f64, asked: f64, scale: f64) -> bool {
    lower <= upper
        && upper.is_finite()
        && (Ball::exact(upper) - lower - Ball::exact(asked) * scale).upper() <= 0.0
}

impl Bounds<'_> {
    /// Most kinds have no objective below zero, whatever the dual point is.
    pub fn lower(&self) -> f64 {
        if self.objective.is_homogeneous() {
            self.dual.value.lower()
        } else {
            self.dual.value.lower().max(0.0)
        }
    }

    /// What a gap between these two values is relative to: P; or |D| where the optimum is negative, so that a P above 0
    /// counts as a gap of 1. The least loss of least squares is often 0, so there it is the loss of the best constant.
    fn scale_at(&self, dual: f64, primal: f64) -> f64 {
        let objective = self.objective;
        if objective.is_homogeneous() {
            primal.max(0.0) - dual
        } else if objective.has_norm {
            primal
        } else {
            let rows: Vec<usize> = objective.rows().collect();
            objective
                .scatter(&rows, objective.problem.has_bias())
                .lower()
                .max(0.0)
        }
    }

    pub fn scale(&self) -> f64 {
        self.scale_at(self.dual.value.mid, self.primal.value.mid)
    }

    /// (P - D) over the scale, and a bound on how far rounding has moved it.
    pub fn gap_and_allowance(&self) -> (f64, f64) {
        let primal = self.primal.value;
        let dual = self.dual.value;
        match self.scale() {
            _ if primal.upper() == 0.0 && !self.objective.is_homogeneous() => (0.0, 0.0),
            f64::INFINITY => (1.0, 0.0),
            scale @ f64::MIN_POSITIVE.. => {
                let moved = Ball::exact(primal.upper()) - primal.mid + dual.mid - dual.lower();
                (
                    (primal.mid - dual.mid) / scale,
                    (moved / scale).upper().max(0.0),
                )
            }
            _ => (1.0, f64::INFINITY),
        }
    }

    pub fn is_certified(&self, asked: f64) -> bool {
        let lower = self.lower();
        let upper = self.primal.value.upper();
        !self.may_have_no_margin() && is_within(lower, upper, asked, self.scale_at(lower, upper))
    }

    fn is_psd(&self) -> bool {
        self.objective.gram().definiteness() != Definiteness::Unproven
    }

    /// Whether the width of the enclosures, and not the answer, stands in the way of a verdict.
    pub fn needs_more_precision(&self, scaling: Option<Scaling>, asked: f64) -> bool {
        if !self.is_psd() {
            return false;
        }
        if self.is_certified(asked) {
            let is_by_rounding = |scaling: Scaling| {
                !is_within(1.0, scaling.factor, asked, 1.0) && 1.0 - scaling.given_margin < asked
            };
            return scaling.is_some_and(is_by_rounding);
        }
        if self.is_witness() {
            return true;
        }
        if self.primal.value.mid.is_infinite() {
            return scaling.is_some() && self.least_margin().computed > 0.0;
        }
        let (gap, allowance) = self.gap_and_allowance();
        match scaling {
            // The lower bound comes from the same enclosures, and the allowance does not count what they cost it.
            _ if !self.objective.has_norm => allowance > 0.1 * asked,
            // The function was raised by several of the errors' bounds.
            Some(Scaling { factor, .. }) if factor > 1.0 => {
                gap <= asked + 8.0 * (allowance + self.least_margin().computed - 1.0)
            }
            // Real errors are far below their bounds.
            _ => gap <= asked + 0.01 * allowance,
        }
    }

    /// The verdict, and its reason where the gap alone does not say.
    pub fn verdict(&self, asked: f64) -> (Verdict, Option<String>) {
        if !self.is_psd() {
            let note = "K is not known to be positive semi-definite, so the dual is no bound";
            return (Verdict::NotPsd, Some(note.into()));
        }
        if self.is_certified(asked) {
            return (Verdict::Certified, None);
        }
        let is_witness = self.precision == Precision::DoubleDouble && self.is_witness();
        let note = if is_witness {
            Some(self.lack_of_margin(""))
        } else if self.objective.is_homogeneous()
            && self.may_have_no_margin()
            && self.hulls_nearly_meet()
        {
            Some(self.lack_of_margin(", or nearly"))
        } else {
            self.obstacle(asked)
        };
        if is_witness {
            (Verdict::NotSeparable, note)
        } else {
            (Verdict::Uncertified, note)
        }
    }

    fn lack_of_margin(&self, doubt: &str) -> String {
        let ceiling = self.margin_ceiling();
        let cause = format!("nu is so small that the margin is 0{doubt}");
        match self.objective.scalars {
            Scalars::None | Scalars::Bias => {
                format!("the classes' hulls meet: no margin is above {ceiling:.1e}")
            }
            Scalars::PricedBias(_) => {
                format!("{cause}: the rows' reduced hull is within {ceiling:.1e} of the origin")
            }
            Scalars::BiasAndWidth(_) => format!(
                "{cause}: the classes' reduced hulls are within {:.1e} of each other",
                2.0 * ceiling
            ),
        }
    }

    /// What keeps the bounds apart, unless it is only the answer's distance from the optimum.
    fn obstacle(&self, asked: f64) -> Option<String> {
        let (gap, allowance) = self.gap_and_allowance();
        if self.primal.value.mid.is_infinite() {
            let mut note = String::from(
                "the function is infeasible or its objective overflows, so there is no upper bound",
            );
            if self.objective.is_hard_margin() && self.margin_ceiling().is_finite() {
                note += &format!("; no margin is above {:.1e}", self.margin_ceiling());
            }
            Some(note)
        } else if !self.objective.has_norm {
            Some("K is too near to singular for lambda = 0; use a lambda above 0".into())
        } else if self.lower() > self.primal.value.upper() {
            Some(
                "D exceeds P by more than rounding explains: K is not positive semi-definite"
                    .into(),
            )
        } else if allowance.is_infinite() {
            Some("below resolution: rounding cannot be bounded at this scale".into())
        } else if self.is_condensed() && gap <= asked {
            Some(format!(
                "too near to tell: with so many support vectors the gap is known to {allowance:.1e}, and {asked:.1e} was asked"
            ))
        } else if allowance > asked || gap <= asked {
            Some(format!(
                "below resolution: rounding alone allows {allowance:.1e}, and {asked:.1e} was asked"
            ))
        } else {
            None
        }
    }
}
