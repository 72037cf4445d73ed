//! The best of a library's points so far, by the certificate's measure.

use super::lowering::Lifting;
use super::program::Point;
use crate::certify::{Certificate, Verdict, certify};
use crate::problem::{Candidate, Problem};
use crate::solver::{Answer, Status, witness};

pub(in crate::solver) struct Incumbent<'a> {
    problem: &'a Problem,
    lifting: Lifting,
    asked_gap: f64,
    kept: Option<(Candidate, Certificate)>,
}

/// Lower is better. Points that break a hard margin all have gap 1, and are ranked as witnesses.
fn shortfall(found: &Certificate) -> (f64, f64) {
    match found.verdict {
        Verdict::Failed => (f64::INFINITY, f64::INFINITY),
        Verdict::NotSeparable => (0.0, 0.0),
        _ => (
            found.gap.abs() + found.allowance,
            found.margin_ceiling.unwrap_or(0.0),
        ),
    }
}

impl<'a> Incumbent<'a> {
    pub(super) fn new(problem: &'a Problem, lifting: Lifting, asked_gap: f64) -> Self {
        Self {
            problem,
            lifting,
            asked_gap,
            kept: None,
        }
    }

    pub(super) fn is_hard_margin(&self) -> bool {
        self.problem.is_hard_margin()
    }

    pub(super) fn lifted(&self, point: &Point) -> Candidate {
        self.lifting.candidate(point)
    }

    pub(super) fn offer(&mut self, point: &Point) {
        let candidate = self.lifted(point);
        let found = certify(self.problem, &candidate, self.asked_gap);
        // An optimum of zero has no relative gap to approach: only w = 0 itself meets it.
        let may_be_zero = found.dual == 0.0 && !self.problem.loss().is_of_margin();
        let zero = || {
            certify(
                self.problem,
                &Candidate::new().with_beta(vec![0.0; self.problem.len()]),
                self.asked_gap,
            )
        };
        let exact = witness::polished(self.problem, &found).or_else(|| may_be_zero.then(zero));
        self.keep_if_better(candidate, found);
        if let Some(exact) = exact.filter(Certificate::is_settled) {
            self.keep_if_better(exact.candidate(), exact);
        }
    }

    fn keep_if_better(&mut self, candidate: Candidate, found: Certificate) {
        if self
            .kept
            .as_ref()
            .is_none_or(|(_, kept)| found.is_settled() || shortfall(&found) < shortfall(kept))
        {
            self.kept = Some((candidate, found));
        }
    }

    /// The gap with its allowance.
    pub(super) fn gap(&self) -> f64 {
        self.kept
            .as_ref()
            .map_or(f64::INFINITY, |(_, found)| shortfall(found).0)
    }

    /// The claim to make, if more work is pointless.
    pub(super) fn finished(&self) -> Option<Status> {
        match self.kept.as_ref()?.1.verdict {
            Verdict::Certified => Some(Status::Converged),
            Verdict::NotSeparable => Some(Status::Infeasible),
            Verdict::NotPsd if self.gap() <= self.asked_gap => Some(Status::Converged),
            _ => None,
        }
    }

    pub(super) fn into_answer(self, status: Status, iterations: u64, detail: String) -> Answer {
        Answer::new(
            status,
            self.kept
                .map(|(candidate, _)| candidate)
                .unwrap_or_default(),
            iterations,
        )
        .with_detail(detail)
    }
}
