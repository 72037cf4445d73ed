//! What a route sees of the driver.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::OnceLock;

use super::incumbent::{Incumbent, Shortfall};
use super::witness::{self, radius_of};
use crate::certify::{Certificate, HULLS_NEARLY_MEET, Verdict, certify};
use crate::problem::{Candidate, Problem};
use crate::solver::control::Control;
use crate::solver::status::Status;

/// How a route, or one phase of it, ended.
pub(in crate::solver) enum End {
    /// This answer meets the gap.
    Reached(Candidate),
    /// This dual point shows that there is no margin.
    NoMargin(Candidate),
    /// It could go on, but the next in line will be quicker.
    Switch,
    /// It makes no more progress.
    Stalled,
    /// A limit, a failure, or a stopping rule that is not the gap ended it, with this claim.
    Stopped(Status),
}

/// One solve, over all of its routes.
///
/// A route's own candidates have no bias. The certificate then takes the middle of those that are optimal for the function,
/// which the gap alone would not bring about: where w is tiny, a whole interval of biases has the same objective.
pub(in crate::solver) struct Driver {
    problem: Problem,
    pub control: Control,
    /// The relative gap to reach.
    pub gap: f64,
    /// The iterations of the route at work.
    pub steps: u64,
    pub(super) earlier_steps: u64,
    /// Entries of K, where the routes count them.
    pub evaluations: u64,
    /// The route's own words about its end.
    pub detail: Option<String>,
    /// A point to start from, which need not be feasible.
    pub start: Option<Candidate>,
    /// Of the route at work, by its own estimate of the gap.
    pub(super) offered: Incumbent<f64>,
    /// Of all routes, by the certificate.
    pub(super) judged: Incumbent<Shortfall>,
    radius: OnceLock<f64>,
}

impl Driver {
    pub(super) fn new(problem: &Problem, control: &Control) -> Self {
        Self {
            problem: problem.clone(),
            control: control.clone(),
            gap: control.gap(),
            steps: 0,
            earlier_steps: 0,
            evaluations: 0,
            detail: None,
            start: control.start().cloned(),
            offered: Incumbent::NONE,
            judged: Incumbent::NONE,
            radius: OnceLock::new(),
        }
    }

    /// The iterations of all routes.
    pub fn iterations(&self) -> u64 {
        self.earlier_steps + self.steps
    }

    pub fn iterations_left(&self) -> Option<u64> {
        let limit = self.control.limits().max_iterations?;
        Some(limit.saturating_sub(self.iterations()))
    }

    /// The limit that has been reached, if one has.
    pub fn limit(&self) -> Option<Status> {
        self.control.should_stop(self.iterations())
    }

    /// [`limit`](Self::limit), or else the route's own budget of iterations.
    pub fn limit_or_budget(&self, budget: u64) -> Option<Status> {
        let is_spent = self.steps >= budget;
        self.limit().or(is_spent.then_some(Status::IterationLimit))
    }

    pub fn snapshot(&mut self, candidate: impl FnOnce() -> Candidate) {
        self.control.snapshot(self.iterations(), candidate);
    }

    /// Ends the route without an answer of its own.
    pub fn fail(&mut self, cause: impl ToString) -> End {
        self.detail = Some(cause.to_string());
        End::Stopped(Status::Failed)
    }

    /// Keeps a candidate if the route's own estimate makes it the best. That costs no pass over K.
    pub fn offer(&mut self, candidate: Candidate, estimated_gap: f64) {
        self.offered.offer(estimated_gap.min(f64::MAX), candidate);
    }

    /// Certifies a candidate and keeps it if it is the best. If it settles the problem, or is near a witness that does,
    /// that ends the route.
    pub fn judge(&mut self, candidate: Candidate) -> ControlFlow<End, Certificate> {
        self.judge_and_polish(candidate, false)
    }

    /// Ends a route that has stalled short of its goal, if a greater gap will do and its best offer meets that.
    pub fn settle_for_enough(&mut self) -> Option<End> {
        self.control.enough?;
        let best = self.offered.take()?;
        self.judge(best).break_value()
    }

    /// [`judge`](Self::judge) for a library's point. On a hard margin that may be a ray, which is worth polishing
    /// however rough it is.
    #[cfg(any(feature = "clarabel", feature = "osqp"))]
    pub fn judge_rough(&mut self, candidate: Candidate) -> ControlFlow<End, Certificate> {
        self.judge_and_polish(candidate, self.problem.is_hard_margin())
    }

    fn judge_and_polish(
        &mut self,
        mut candidate: Candidate,
        is_ray: bool,
    ) -> ControlFlow<End, Certificate> {
        let asked = self.control.enough.unwrap_or(self.gap);
        let mut found = certify(&self.problem, &candidate, asked);
        // Where the scaling that meets a hard margin is all of the gap, the scaled function is the better answer.
        if found.verdict() == Verdict::Uncertified
            && found
                .feasibility_factor()
                .is_some_and(|factor| factor - 1.0 >= found.gap())
        {
            candidate = Candidate {
                bias: None,
                ..found.candidate()
            };
            found = certify(&self.problem, &candidate, asked);
        }
        let shortfall = Shortfall::of(&found);
        self.judged.offer(shortfall, candidate.clone());
        match found.verdict() {
            Verdict::Certified => return Break(End::Reached(candidate)),
            Verdict::NotSeparable => return Break(End::NoMargin(candidate)),
            Verdict::NotPsd if shortfall.gap <= self.gap => return Break(End::Reached(candidate)),
            _ => {}
        }
        let is_near = found
            .margin_ceiling()
            .is_some_and(|ceiling| is_ray || self.hulls_nearly_meet(ceiling));
        if is_near && let Some(witness) = witness::polished(&self.problem, &found) {
            self.judged
                .offer(Shortfall::of(&witness), witness.candidate());
            return Break(End::NoMargin(witness.candidate()));
        }
        Continue(found)
    }

    /// Whether a dual point that allows no margin above this is near enough to a witness to be polished into one.
    pub fn hulls_nearly_meet(&self, margin_ceiling: f64) -> bool {
        margin_ceiling <= HULLS_NEARLY_MEET * self.radius.get_or_init(|| radius_of(&self.problem))
    }

    /// The least gap that has been judged, with its allowance.
    pub fn least_gap(&self) -> f64 {
        self.judged
            .measure()
            .map_or(f64::INFINITY, |least| least.gap)
    }
}
