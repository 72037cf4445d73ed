//! A certificate's bounds, stated again for a proof file or a saved model. Neither makes a verdict better.

use super::certificate::{Certificate, Proved};
use super::objective::Objective;
use super::verdict::{Verdict, is_within};
use crate::numeric::{Ball, BallSum};
use crate::problem::{DecisionRule, Problem};

impl Certificate {
    /// Bounds a little wider than were proved, so that a checker whose roundings differ can confirm them in f64.
    ///
    /// Those of a certified answer each take a quarter of the unused gap, and stay within it.
    pub(crate) fn widened(&self, problem: &Problem) -> Proved {
        let objective = Objective::of(problem);
        let floor = if objective.is_homogeneous() {
            f64::MIN
        } else {
            0.0
        };
        let by = |room: &dyn Fn(f64) -> f64| Proved {
            lower: self
                .proved
                .lower
                .map(|lower| (lower - room(lower)).max(floor)),
            upper: self
                .proved
                .upper
                .map(|upper| (upper + room(upper)).min(f64::MAX)),
        };
        let (Verdict::Certified, Some(lower), Some(upper)) =
            (self.verdict, self.proved.lower, self.proved.upper)
        else {
            return by(&|bound| 1e-9 * bound.abs());
        };
        let scale = if objective.is_homogeneous() {
            -lower
        } else if objective.has_norm {
            upper
        } else {
            let rows: Vec<usize> = objective.rows().collect();
            objective.scatter(&rows, problem.has_bias()).lower()
        };
        let unused = (self.asked_gap * scale - (upper - lower)).max(0.0);
        let wider = by(&|_| unused / 4.0);
        match wider.lower.zip(wider.upper) {
            Some((lower, upper)) if is_within(lower, upper, self.asked_gap, scale) => wider,
            _ => self.proved,
        }
    }

    /// For nu-SVC, the certificate of the same w and b with this margin in place of the best one.
    pub(crate) fn with_rho(mut self, problem: &Problem, rho: f64) -> Self {
        let (Some(best), Some(upper)) = (
            self.rule.rho().filter(|&best| best != rho),
            self.proved.upper,
        ) else {
            return self;
        };
        let charge = |rho: f64| {
            let losses = problem.targets().iter().enumerate().map(|(i, &y)| {
                let margin = (self.evaluated.value(i) + self.bias) * y;
                (-margin + rho).positive_part() * problem.weight(i)
            });
            BallSum::of(losses) - problem.nu_l() * Ball::exact(rho)
        };
        let excess = charge(rho) - charge(best);
        let upper = (excess + upper).upper();
        let lower = self.proved.lower.unwrap_or(f64::NAN);
        if self.verdict == Verdict::Certified && !is_within(lower, upper, self.asked_gap, -lower) {
            self.verdict = Verdict::Uncertified;
            self.note = Some(format!(
                "its rho is {rho}, and the best for its function is {best}"
            ));
        }
        self.proved.upper = upper.is_finite().then_some(upper);
        self.primal += excess.mid;
        self.gap = (self.primal - self.dual) / (self.primal.max(0.0) - self.dual);
        if let Some(own) = &mut self.unaided {
            own.gap = own.gap.max(self.gap);
        }
        self.margin *= rho / best;
        let rule = DecisionRule::NuSvc { rho };
        for value in &mut self.values {
            *value *= self.rule.divisor() / rule.divisor();
        }
        self.rule = rule;
        self
    }
}
