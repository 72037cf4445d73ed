//! What a backend is asked for, and when it must stop.

use std::time::{Duration, Instant};

use super::Status;
use crate::error::{Result, refuse};
use crate::problem::Candidate;
use crate::stop::Stop;

/// The accuracy asked of a solve, and its limits.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Limits {
    /// The relative duality gap to reach.
    pub gap: f64,
    /// In seconds.
    pub time_limit: Option<f64>,
    /// In the backend's own iterations.
    pub max_iterations: Option<u64>,
    /// Megabytes for kernel values.
    pub cache_mb: usize,
    /// In seconds, for a [`Referee`](super::Referee)'s own solve, which 0 turns off. By default the time limit, or else a minute.
    pub referee_limit: Option<f64>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            gap: 1e-6,
            time_limit: None,
            max_iterations: None,
            cache_mb: 1000,
            referee_limit: None,
        }
    }
}

impl Limits {
    /// Sets the relative duality gap to reach.
    pub fn with_gap(self, gap: f64) -> Self {
        Self { gap, ..self }
    }

    /// Sets the time limit, in seconds.
    pub fn with_time_limit(self, seconds: impl Into<Option<f64>>) -> Self {
        Self {
            time_limit: seconds.into(),
            ..self
        }
    }

    /// Sets the limit on the backend's own iterations.
    pub fn with_max_iterations(self, iterations: impl Into<Option<u64>>) -> Self {
        Self {
            max_iterations: iterations.into(),
            ..self
        }
    }

    /// Sets the megabytes for kernel values.
    pub fn with_cache_mb(self, cache_mb: usize) -> Self {
        Self { cache_mb, ..self }
    }

    /// Sets the limit on a referee's own solve, in seconds.
    pub fn with_referee_limit(self, seconds: impl Into<Option<f64>>) -> Self {
        Self {
            referee_limit: seconds.into(),
            ..self
        }
    }

    #[doc(hidden)]
    pub fn referee_seconds(&self) -> f64 {
        self.referee_limit.or(self.time_limit).unwrap_or(60.0)
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if let Some(seconds) = self
            .referee_limit
            .filter(|seconds| !(0.0..f64::INFINITY).contains(seconds))
        {
            refuse!(
                "the referee's limit must be a finite number of seconds, 0 or above, but is {seconds}"
            );
        }
        if !(self.gap > 0.0 && self.gap < 1.0) {
            refuse!("the gap must be above 0 and below 1, but is {}", self.gap);
        }
        match self.time_limit {
            Some(seconds) if seconds.is_nan() || seconds <= 0.0 => {
                refuse!("the time limit must be above 0, but is {seconds}")
            }
            _ => Ok(()),
        }
    }
}

/// A backend's state after some of its iterations.
#[derive(Debug, Clone)]
pub struct Snapshot {
    pub iteration: u64,
    pub seconds: f64,
    pub candidate: Candidate,
}

/// A running solve's goal, limits and clock.
pub struct Control {
    limits: Limits,
    stop: Stop,
    began: Instant,
    /// Time spent on the trace, which is not the backend's.
    paused: Duration,
    start: Option<Candidate>,
    earlier_iterations: u64,
    trace: Option<Vec<Snapshot>>,
    /// The tolerance of its own that an external solver is to use, where it has offered one.
    pub(super) tolerance: Option<f64>,
}

impl Control {
    /// Snapshots thin out geometrically, so that a long run leaves about ten for each factor of ten.
    const SNAPSHOT_SPACING: f64 = 1.25;

    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            stop: Stop::current(),
            began: Instant::now(),
            paused: Duration::ZERO,
            start: None,
            earlier_iterations: 0,
            trace: None,
            tolerance: None,
        }
    }

    pub(crate) fn starting_from(self, start: Option<Candidate>) -> Self {
        Self { start, ..self }
    }

    /// Hands the run on to another method, which starts at `start` after `iterations` of the earlier ones.
    pub(crate) fn continue_from(&mut self, start: Candidate, iterations: u64) {
        self.start = Some(start);
        self.earlier_iterations += iterations;
        self.limits.max_iterations = self
            .limits
            .max_iterations
            .map(|limit| limit.saturating_sub(iterations));
    }

    pub(crate) fn traced(self) -> Self {
        Self {
            trace: Some(Vec::new()),
            ..self
        }
    }

    /// The relative duality gap to reach.
    pub fn gap(&self) -> f64 {
        self.limits.gap
    }

    /// The limit that has been reached after this many iterations, if one has.
    pub fn should_stop(&self, iterations: u64) -> Option<Status> {
        if self.stop.is_requested() {
            return Some(Status::Interrupted);
        }
        if self
            .limits
            .max_iterations
            .is_some_and(|limit| iterations >= limit)
        {
            return Some(Status::IterationLimit);
        }
        self.seconds_left()
            .is_some_and(|left| left <= 0.0)
            .then_some(Status::TimeLimit)
    }

    /// Offers the current iterate to the trace. `candidate` is called, off the clock, only if it is wanted.
    pub fn snapshot(&mut self, iteration: u64, candidate: impl FnOnce() -> Candidate) {
        if self.wants_snapshot(iteration) {
            let (seconds, pause) = (self.seconds(), Instant::now());
            self.snapshot_at(iteration, seconds, candidate());
            self.paused += pause.elapsed();
        }
    }

    pub(crate) fn wants_snapshot(&self, iteration: u64) -> bool {
        let is_due = |last: &Snapshot| {
            (self.earlier_iterations + iteration) as f64
                > last.iteration as f64 * Self::SNAPSHOT_SPACING
        };
        self.trace
            .as_ref()
            .is_some_and(|trace| trace.last().is_none_or(is_due))
    }

    /// Records an iterate with the time at which the backend had it, for one that must replay its run.
    pub(crate) fn snapshot_at(&mut self, iteration: u64, seconds: f64, candidate: Candidate) {
        if let Some(trace) = &mut self.trace {
            trace.push(Snapshot {
                iteration: self.earlier_iterations + iteration,
                seconds,
                candidate,
            });
        }
    }

    #[cfg(feature = "clarabel")]
    pub(crate) fn is_traced(&self) -> bool {
        self.trace.is_some()
    }

    pub(crate) fn into_trace(self) -> Vec<Snapshot> {
        self.trace.unwrap_or_default()
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// A nearby problem's answer, which a backend may start from. It need not be feasible here.
    pub fn start(&self) -> Option<&Candidate> {
        self.start.as_ref()
    }

    #[doc(hidden)]
    pub fn seconds(&self) -> f64 {
        self.began
            .elapsed()
            .saturating_sub(self.paused)
            .as_secs_f64()
    }

    pub(crate) fn seconds_left(&self) -> Option<f64> {
        self.limits.time_limit.map(|limit| limit - self.seconds())
    }
}
