//! An external solver that stops by a tolerance of its own is run again with a tenth of it, until it meets the asked gap.
//!
//! Only the run that counts is timed, as if its user had known the tolerance to give.

use std::time::Instant;

use super::judge::Referee;
use crate::certify::Verdict;
use crate::error::Result;
use crate::solver::backend::Backend;
use crate::solver::driver::Progress;
use crate::solver::outcome::Outcome;
use crate::solver::status::Status;
use crate::solver::trace::Moment;
use crate::stop::Stop;

const LEAST_TOLERANCE: f64 = 1e-15;
/// So many runs in a row that do not halve the gap mean a floor, such as single precision sets.
const MOST_IDLE_RUNS: u32 = 3;
/// No rerun begins once those before it have taken this many time limits, and one start-up limit.
const TIME_LIMITS: f64 = 3.0;

impl Referee {
    /// Runs a backend, and judges its answer as [`certify`](Self::certify) does. It is an error if the backend declines.
    ///
    /// Of a solver that offers a tolerance, this is the first certified run, or else the nearest.
    pub fn solve(&self, backend: &dyn Backend) -> Result<Outcome> {
        let mut best = self.review(self.attempt(backend, self.limits, None)?);
        let began = Instant::now();
        let mut looser = Vec::new();
        let mut progress = Progress::new(0.5);
        progress.note(best.certificate.gap);
        let mut next = tighter(&best);
        while let Some(tolerance) = next
            && progress.idle_looks() < MOST_IDLE_RUNS
            && self.may_rerun(&best, began)
        {
            let again = self.review(self.attempt(backend, self.limits, Some(tolerance))?);
            // A solver that ignores what it is asked must not be asked for ever.
            next = tighter(&again)
                .map(|next| next.min(shifted(tolerance, -1)))
                .filter(|&next| next >= LEAST_TOLERANCE);
            progress.note(again.certificate.gap);
            if again.certificate.gap < best.certificate.gap || again.certificate.is_settled() {
                looser.push(moment_of(&best));
                best = again;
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
    let tolerance = outcome.exchange.as_ref()?.tolerance?;
    is_early.then(|| shifted(tolerance, -1))
}

/// `tolerance` times ten to the `power`, without the stray last digits that would show in tables.
pub(super) fn shifted(tolerance: f64, power: i32) -> f64 {
    format!("{:.12e}", tolerance * 10_f64.powi(power))
        .parse()
        .unwrap_or(tolerance)
}

pub(super) fn moment_of(outcome: &Outcome) -> Moment {
    let mut moment = Moment::new(
        outcome.iterations,
        outcome.solve_seconds,
        &outcome.certificate,
    );
    // An answer without a dual point is judged with that of zeros.
    if outcome
        .certificate
        .own_beta()
        .iter()
        .all(|&beta| beta == 0.0)
    {
        moment.dual = None;
    }
    moment
}
