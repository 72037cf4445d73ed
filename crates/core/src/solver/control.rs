//! A running solve's clock, limits and trace.

use std::time::{Duration, Instant};

use super::limits::Limits;
use super::status::Status;
use super::trace::Snapshot;
use super::watch::Watch;
use crate::problem::Candidate;
use crate::stop::Stop;

/// A running solve's goal, limits and clock.
#[derive(Clone)]
pub struct Control {
    limits: Limits,
    stop: Stop,
    began: Instant,
    /// Time that is not the backend's.
    paused: Duration,
    start: Option<Candidate>,
    trace: Option<Vec<Snapshot>>,
    pub(super) watch: Option<Watch>,
    /// The tolerance of its own that an external solver is to use, where it has offered one.
    pub(super) tolerance: Option<f64>,
    /// A greater gap that will do, where the backend stalls short of its goal.
    pub(super) enough: Option<f64>,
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
            trace: None,
            watch: None,
            tolerance: None,
            enough: None,
        }
    }

    pub(crate) fn starting_from(self, start: Option<Candidate>) -> Self {
        Self { start, ..self }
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
            let seconds = self.seconds();
            let candidate = self.off_the_clock(candidate);
            self.snapshot_at(iteration, seconds, candidate);
        } else if self.watch.is_some() {
            self.show(iteration, candidate);
        }
    }

    fn show(&mut self, iteration: u64, candidate: impl FnOnce() -> Candidate) {
        let seconds = self.seconds();
        let is_due = |watch: &&mut Watch| watch.is_due(iteration, seconds);
        if let Some(watch) = self.watch.as_mut().filter(is_due) {
            let pause = Instant::now();
            watch.judge(iteration, seconds, &candidate(), self.limits.gap);
            watch.seconds_spent += pause.elapsed().as_secs_f64();
            self.paused += pause.elapsed();
        }
    }

    pub(super) fn off_the_clock<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let pause = Instant::now();
        let result = work();
        self.paused += pause.elapsed();
        result
    }

    pub(crate) fn wants_snapshot(&self, iteration: u64) -> bool {
        let is_due =
            |last: &Snapshot| iteration as f64 > last.iteration as f64 * Self::SNAPSHOT_SPACING;
        self.trace
            .as_ref()
            .is_some_and(|trace| trace.last().is_none_or(is_due))
    }

    /// Records an iterate with the time at which the backend had it, for one that must replay its run.
    pub(crate) fn snapshot_at(&mut self, iteration: u64, seconds: f64, candidate: Candidate) {
        if let Some(trace) = &mut self.trace {
            trace.push(Snapshot {
                iteration,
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

    /// The backend's time so far.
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
