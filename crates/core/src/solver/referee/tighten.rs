//! An external solver that stops by a tolerance of its own is run again with a tenth of it, until it meets the asked gap.
//!
//! Only the run that counts is timed, as if its user had known the tolerance to give.

use std::time::Instant;

use super::{Moment, Referee};
use crate::certify::Verdict;
use crate::error::Result;
use crate::solver::{Backend, Outcome, Status};
use crate::stop::Stop;

const LEAST_TOLERANCE: f64 = 1e-15;
/// So many runs in a row that do not halve the gap mean a floor, such as single precision sets.
const MOST_IDLE_RUNS: usize = 3;
/// No rerun begins once those before it have taken this many time limits, and one start-up limit.
const TIME_LIMITS: f64 = 3.0;

impl Referee {
    /// The first certified run, or else the nearest, with those before it as its curve.
    pub(super) fn tightened(&self, backend: &dyn Backend, first: Outcome) -> Result<Outcome> {
        let (mut best, began) = (self.review(first), Instant::now());
        let (mut looser, mut idle_runs, mut next) = (Vec::new(), 0, tighter(&best));
        while let Some(tolerance) =
            next.filter(|_| idle_runs < MOST_IDLE_RUNS && self.may_rerun(&best, began))
        {
            let again = self.review(self.attempt(backend, self.limits, Some(tolerance))?);
            // A solver that ignores what it is asked must not be asked for ever.
            next = tighter(&again)
                .map(|next| next.min(shifted(tolerance, -1)))
                .filter(|&next| next >= LEAST_TOLERANCE);
            let (gap, before) = (again.certificate.gap, best.certificate.gap);
            idle_runs = if gap < before / 2.0 { 0 } else { idle_runs + 1 };
            if gap < before || again.certificate.is_settled() {
                looser.push(Moment::of(&std::mem::replace(&mut best, again)));
            } else if again.certificate.verdict == Verdict::Failed {
                let cause = again.certificate.note.unwrap_or_default();
                best.detail = Some(format!(
                    "with the tolerance {tolerance:.0e} there was no answer: {cause}"
                ));
                best.status = again.status;
            }
        }
        if let Some(exchange) = &mut best.exchange {
            exchange.looser = looser;
        }
        Ok(best)
    }

    pub(super) fn may_rerun(&self, outcome: &Outcome, began: Instant) -> bool {
        let startup = outcome
            .exchange
            .as_ref()
            .map_or(0.0, |exchange| exchange.startup_limit);
        let has_time = |limit: f64| began.elapsed().as_secs_f64() < TIME_LIMITS * limit + startup;
        !Stop::current().is_requested() && self.limits.time_limit.is_none_or(has_time)
    }
}

/// The tolerance to try next, if the solver offers one and stopped by it too early.
fn tighter(outcome: &Outcome) -> Option<f64> {
    let is_early = matches!(outcome.status, Status::Converged | Status::Unknown)
        && outcome.certificate.verdict == Verdict::Uncertified;
    outcome
        .exchange
        .as_ref()?
        .tolerance
        .filter(|_| is_early)
        .map(|tolerance| shifted(tolerance, -1))
}

/// `tolerance` times ten to the `power`, without the stray last digits that would show in tables.
pub(super) fn shifted(tolerance: f64, power: i32) -> f64 {
    format!("{:.12e}", tolerance * 10_f64.powi(power))
        .parse()
        .unwrap_or(tolerance)
}
