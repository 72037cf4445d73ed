//! Shows somebody the gap of a solve while it runs.

use std::sync::mpsc::Sender;

use super::trace::TracePoint;
use crate::certify::{Certificate, certify};
use crate::problem::{Candidate, Problem};

/// An iterate is due once the iterations have grown by this factor, or after so many seconds.
const SPACING: f64 = 1.5;
const MOST_SILENCE: f64 = 5.0;
/// Judging one costs a pass over K. All of them may take these seconds and this share of the solve's.
const FREE_SECONDS: f64 = 0.25;
const SHARE: f64 = 0.2;

/// It certifies some of the iterates, and sends each gap under a name.
#[derive(Clone)]
pub struct Watch {
    problem: Problem,
    name: String,
    watcher: Sender<(String, TracePoint)>,
    /// The iteration and the time of the last one that was sent.
    last: (u64, f64),
    pub(super) seconds_spent: f64,
}

impl Watch {
    pub(crate) fn new(
        problem: &Problem,
        name: String,
        watcher: &Sender<(String, TracePoint)>,
    ) -> Self {
        Self {
            problem: problem.clone(),
            name,
            watcher: watcher.clone(),
            last: (0, 0.0),
            seconds_spent: 0.0,
        }
    }

    pub(super) fn is_due(&self, iteration: u64, seconds: f64) -> bool {
        let (last_iteration, last_seconds) = self.last;
        let is_news = iteration as f64 > SPACING * last_iteration as f64
            || seconds > last_seconds + MOST_SILENCE;
        is_news && self.seconds_spent <= FREE_SECONDS + SHARE * seconds
    }

    pub(super) fn judge(&mut self, iteration: u64, seconds: f64, iterate: &Candidate, gap: f64) {
        self.last = (iteration, seconds);
        self.tell(iteration, seconds, &certify(&self.problem, iterate, gap));
    }

    pub(crate) fn tell(&self, iteration: u64, seconds: f64, found: &Certificate) {
        let point = TracePoint {
            iteration,
            seconds,
            gap: found.gap(),
            own_gap: None,
            primal_suboptimality: None,
            dual_suboptimality: None,
        };
        // A watcher that has left does not end the solve.
        let _ = self.watcher.send((self.name.clone(), point));
    }
}
