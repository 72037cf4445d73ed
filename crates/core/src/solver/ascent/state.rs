//! One solve's state: the dual point, the counts of work, and when to pause.

use super::dual::Dual;
use crate::solver::{Control, Status};

/// Why a method ended before its tolerance.
pub(in crate::solver) enum Halt {
    /// The levels' gradients are left out of date.
    Limit(Status),
    /// The work allowed is spent, or nothing moves: time to see whether the true gap is falling.
    Review,
}

pub(in crate::solver) struct SolveState<'a> {
    pub dual: Dual<'a>,
    pub control: &'a mut Control,
    /// The method's own iterations.
    pub steps: u64,
    pub evaluations: u64,
    /// Entries of K or of the features that were read, whether computed or stored.
    pub work: u64,
    /// The work at which to halt for a review.
    pub(super) review_at: u64,
    /// The size of a coefficient at which to halt for a review, as those of an inseparable hard margin diverge.
    pub ceiling: f64,
}

impl<'a> SolveState<'a> {
    pub(super) fn new(dual: Dual<'a>, control: &'a mut Control) -> Self {
        Self {
            dual,
            control,
            steps: 0,
            evaluations: 0,
            work: 0,
            review_at: u64::MAX,
            ceiling: f64::MAX,
        }
    }

    pub fn check_limits(&self) -> Result<(), Halt> {
        match self.control.should_stop(self.steps) {
            Some(status) => Err(Halt::Limit(status)),
            None if self.work >= self.review_at => Err(Halt::Review),
            None => Ok(()),
        }
    }

    pub fn snapshot(&mut self) {
        self.control
            .snapshot(self.steps, || self.dual.point(&self.dual.beta));
    }
}
