//! How the gap falls during a run: from a backend's snapshots, an external solver's iterates, or a black box's reruns.
//!
//! Reruns with growing budgets or tighter tolerances are the method of benchopt (Moreau and others, 2022).

use std::iter::successors;
use std::time::Instant;

use super::judge::Referee;
use super::tighten::{moment_of, shifted};
use crate::certify::Verdict;
use crate::error::Result;
use crate::solver::backend::Backend;
use crate::solver::control::Control;
use crate::solver::external::{Curve, Exchange};
use crate::solver::limits::Limits;
use crate::solver::outcome::Outcome;
use crate::solver::run::run;
use crate::solver::trace::{Moment, Snapshot, TracePoint};

/// Tolerances this many powers of ten above a solver's first give the start of its curve.
const LOOSER_DECADES: i32 = 3;
/// The budgets of a solver that does not count its iterations end here.
const MOST_ITERATIONS: u64 = 1 << 30;

impl Referee {
    /// The curve of the backend that gave `outcome`. It may run again for that, off the clock. The last point is its answer.
    pub fn curve(&self, backend: &dyn Backend, outcome: &Outcome) -> Result<Vec<TracePoint>> {
        let moments = match &outcome.exchange {
            None => self.replayed(backend)?,
            Some(exchange) => {
                let mut moments = self.judged(&exchange.iterates);
                let mut last = moment_of(outcome);
                match moments.last() {
                    Some(earlier) => last.iteration = last.iteration.max(earlier.iteration),
                    None => {
                        moments = before(last.seconds, self.reruns(backend, outcome, exchange)?)
                    }
                }
                moments.push(last);
                moments
            }
        };
        // A lone answer that has proved itself is not worth a solve.
        let is_needed = moments.len() > 1 && moments.iter().any(|moment| moment.primal.is_some());
        let bound = is_needed
            .then(|| self.reference())
            .flatten()
            .map_or(f64::NAN, |reference| reference.dual);
        let bound = bound.max(outcome.certificate.dual);
        let best_dual = moments
            .iter()
            .filter_map(|moment| moment.dual)
            .fold(bound, f64::max);
        // Without the referee's solve, only a certified answer tells where the optimum is.
        let is_known = outcome.certificate.verdict == Verdict::Certified
            || (is_needed && self.reference().is_some());
        let relative = |difference: f64| {
            Some(difference / best_dual.abs()).filter(|share| is_known && share.is_finite())
        };
        let point = |moment: Moment| {
            let aided_gap = moment.primal.map(|primal| (primal - bound) / primal);
            TracePoint {
                iteration: moment.iteration,
                seconds: moment.seconds,
                gap: aided_gap.map_or(moment.own_gap, |gap| moment.own_gap.min(gap)),
                own_gap: Some(moment.own_gap),
                primal_suboptimality: moment
                    .primal
                    .and_then(|primal| relative(primal - best_dual)),
                dual_suboptimality: moment.dual.and_then(|dual| relative(best_dual - dual)),
            }
        };
        Ok(moments
            .into_iter()
            .map(point)
            .filter(|point| point.gap.is_finite())
            .collect())
    }

    fn replayed(&self, backend: &dyn Backend) -> Result<Vec<Moment>> {
        let mut control = Control::new(self.limits).traced();
        let answer = run(&self.problem, backend, &mut control)?;
        let seconds = control.seconds();
        let mut snapshots = control.into_trace();
        // A backend that replays its run has already recorded its answer, with the time that one run took.
        let seconds = snapshots
            .pop_if(|last| last.iteration == answer.iterations)
            .map_or(seconds, |last| last.seconds);
        snapshots.push(Snapshot {
            iteration: answer.iterations,
            seconds,
            candidate: answer.candidate,
        });
        Ok(self.judged(&snapshots))
    }

    fn judged(&self, snapshots: &[Snapshot]) -> Vec<Moment> {
        let judge = |snapshot: &Snapshot| {
            let found = self.certify_in_time(&snapshot.candidate);
            let mut moment = Moment::new(
                snapshot.iteration,
                self.posing_seconds + snapshot.seconds,
                &found,
            );
            if snapshot.candidate.beta().is_none() {
                moment.dual = None;
            }
            moment
        };
        snapshots.iter().map(judge).collect()
    }

    /// Runs that stop earlier than the one that gave `outcome`, the shortest first.
    fn reruns(
        &self,
        backend: &dyn Backend,
        outcome: &Outcome,
        exchange: &Exchange,
    ) -> Result<Vec<Moment>> {
        let limits = self.limits;
        let mut known = Vec::new();
        let requests: Vec<(Limits, Option<f64>)> = match (exchange.curve, exchange.tolerance) {
            (Curve::Iterations, tolerance) => {
                let counted = Some(outcome.iterations).filter(|&count| count > 0);
                let most = counted.or(limits.max_iterations).unwrap_or(MOST_ITERATIONS);
                let budgets = successors(Some(1_u64), |budget| budget.checked_mul(2))
                    .take_while(|&budget| budget < most);
                budgets
                    .map(|budget| (limits.with_max_iterations(budget), tolerance))
                    .collect()
            }
            (Curve::Gap, _) => {
                let gaps = (1..)
                    .map(|power| shifted(1.0, -power))
                    .take_while(|&gap| gap > 2.0 * limits.gap);
                gaps.map(|gap| (limits.with_gap(gap), None)).collect()
            }
            (Curve::Auto, Some(tolerance)) => {
                known.clone_from(&exchange.looser);
                let looser = (1..=LOOSER_DECADES)
                    .rev()
                    .map(|power| shifted(tolerance, power + known.len() as i32));
                looser
                    .filter(|&tolerance| tolerance < 2.0)
                    .map(|tolerance| (limits, Some(tolerance)))
                    .collect()
            }
            (Curve::Auto | Curve::None, _) => Vec::new(),
        };
        let mut moments = Vec::new();
        let began = Instant::now();
        for (limits, tolerance) in requests {
            if !self.may_rerun(outcome, began) {
                break;
            }
            let mut moment = moment_of(&self.attempt(backend, limits, tolerance)?);
            if moment.primal == moment_of(outcome).primal {
                break;
            }
            if moment.iteration == 0 && exchange.curve == Curve::Iterations {
                moment.iteration = limits.max_iterations.unwrap_or(0);
            }
            moments.push(moment);
        }
        Ok(moments.into_iter().chain(known).collect())
    }
}

/// A rerun does no more work than a later one, so any more time is noise. Without that, no curve goes back in time.
fn before(mut seconds: f64, mut reruns: Vec<Moment>) -> Vec<Moment> {
    for rerun in reruns.iter_mut().rev() {
        seconds = seconds.min(rerun.seconds);
        rerun.seconds = seconds;
    }
    reruns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rerun_that_was_slower_than_a_later_one_has_that_ones_time() {
        let moment = |seconds| Moment {
            iteration: 0,
            seconds,
            primal: None,
            dual: None,
            own_gap: 1.0,
        };
        let kept = before(5.0, [1.0, 4.0, 2.0, 3.0, 6.0].map(moment).into());
        assert_eq!(
            Vec::from_iter(kept.iter().map(|kept| kept.seconds)),
            [1.0, 2.0, 2.0, 3.0, 5.0]
        );
    }
}
