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
    /// (P - D*) / |D*|, where D* is the best dual objective that is known of the problem.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub primal_suboptimality: Option<f64>,
    /// (D* - D) / |D*|, where the iterate has a dual point of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dual_suboptimality: Option<f64>,
}

/// What a curve needs of a judged iterate.
#[derive(Debug, Clone, Copy)]
pub(super) struct Moment {
    pub iteration: u64,
    pub seconds: f64,
    /// Where there is a function, and an optimum to measure it against.
    pub primal: Option<f64>,
    /// D of its own dual point, where it has one.
    pub dual: Option<f64>,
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
            dual: Some(found.unaided.as_ref().map_or(found.dual, |own| own.dual))
                .filter(|dual| dual.is_finite() && found.verdict != Verdict::NotPsd),
            own_gap: found.own_gap(),
        }
    }
}
