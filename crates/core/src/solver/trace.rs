//! The iterates of a run, as a backend hands them in and as they are judged.

use serde::{Deserialize, Serialize};

use crate::certify::{Certificate, Verdict};
use crate::problem::Candidate;

/// A backend's state after some of its iterations.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub iteration: u64,
    pub seconds: f64,
    pub candidate: Candidate,
}

/// The certified gap at one moment of a run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct TracePoint {
    /// In the backend's own iterations.
    pub iteration: u64,
    /// On the backend's clock.
    pub seconds: f64,
    /// With the better of the iterate's dual point and the referee's.
    pub gap: f64,
    /// With the iterate's own. Release 1 has that as `gap`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_gap: Option<f64>,
}

/// What a curve needs of a judged iterate.
#[derive(Debug, Clone, Copy)]
pub(super) struct Moment {
    pub iteration: u64,
    pub seconds: f64,
    /// Where there is a function, and an optimum to measure it against.
    pub primal: Option<f64>,
    pub own_gap: f64,
}

impl Moment {
    pub fn new(iteration: u64, seconds: f64, found: &Certificate) -> Self {
        let is_bounded = matches!(found.verdict, Verdict::Certified | Verdict::Uncertified)
            && found.primal.is_normal();
        Self {
            iteration,
            seconds,
            primal: is_bounded.then_some(found.primal),
            own_gap: found.own_gap(),
        }
    }
}
