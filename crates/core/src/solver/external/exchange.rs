//! What is known of an external solver's run, beside its answer.

use serde::Deserialize;

use crate::solver::trace::{Moment, Snapshot};

/// One run of an external solver.
#[derive(Debug, Clone, Default)]
pub struct Exchange {
    pub times: Times,
    /// As the solver gives it.
    pub version: Option<String>,
    /// The solver's own stopping tolerance, where it offers to run with another.
    pub tolerance: Option<f64>,
    /// Why its trace could not be read.
    pub trace_fault: Option<String>,
    pub(in crate::solver) iterates: Vec<Snapshot>,
    /// Its earlier runs, with looser tolerances.
    pub(in crate::solver) looser: Vec<Moment>,
    pub(in crate::solver) curve: Curve,
    pub(in crate::solver) startup_limit: f64,
}

/// Its clocks, in seconds. Each includes the time to compute K, where that was sent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Times {
    /// What the solver says.
    pub own: Option<f64>,
    /// What we measured between its marks.
    pub marked: Option<f64>,
    /// From its start to its end.
    pub process: f64,
    /// The processor's time on all its threads, as the solver says it.
    pub cpu: Option<f64>,
}

impl Times {
    /// The time from samples in memory to the answer, by the best evidence that there is.
    pub fn charged(&self) -> f64 {
        // A mark is seen a little late, and no solver overstates its time.
        self.own
            .into_iter()
            .chain(self.marked)
            .reduce(f64::max)
            .map_or(self.process, |work| work.min(self.process))
    }
}

/// Where a solver that streams no iterates gets its curve from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Curve {
    /// From its tolerance, if it offers one.
    #[default]
    Auto,
    /// From reruns with `max_iterations` of 1, 2, 4 and so on.
    Iterations,
    /// From reruns with a `gap` of 0.1, 0.01 and so on.
    Gap,
    /// It gets none, and no iterates are read.
    None,
}
