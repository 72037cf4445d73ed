//! The default task: one timed solve, its certificate, and then its curve.

use std::sync::Mutex;

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Error, ErrorKind, Result};
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::problem::Problem;
use dualgap_core::internal::solver::{Answer, Backend, Capabilities, Control};

use super::measure::{held_out_values, measure};
use super::stored::report_of;
use crate::experiment::isolation::{MemoryGauge, announce, announce_timed, deliver};
use crate::experiment::job::Job;
use crate::experiment::order::Delivery;
use crate::experiment::samples::Partition;
use crate::record::{NO_TRACE, Store};
use crate::system::{cpu_seconds, load};

const SECONDS_TO_WRITE_A_ROW: f64 = 0.01;

/// A backend whose start and end are announced, so that judging is under neither its clock nor its memory gauge.
struct Metered<'a> {
    backend: &'a dyn Backend,
    job: &'a Job,
    gauge: MemoryGauge,
    last: Mutex<Option<Reading>>,
}

/// What one run of a backend took.
#[derive(Clone, Copy)]
struct Reading {
    seconds: f64,
    cpu_seconds: f64,
    /// The less of the two counts before and after it, since our own supervisor wakes now and then.
    load: Option<f64>,
    peak_mb: f64,
    added_mb: f64,
}

impl Backend for Metered<'_> {
    fn name(&self) -> &str {
        self.backend.name()
    }

    fn capabilities(&self) -> Capabilities {
        self.backend.capabilities()
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let before = control.seconds();
        // An external solver's backend holds it to its limits, and first has to write the problem's files.
        let is_external = self.job.solver.is_external();
        let writing = if is_external {
            SECONDS_TO_WRITE_A_ROW * problem.len() as f64
        } else {
            0.0
        };
        announce_timed("solving", self.job.seconds_on_the_clock() + writing);
        let load_before = load();
        let cpu_before = cpu_seconds();
        let announcing = control.seconds() - before;
        let answer = match self.backend.solve(problem, control) {
            Err(refusal)
                if matches!(refusal.kind(), ErrorKind::Declined | ErrorKind::OutOfMemory) =>
            {
                return Err(refusal);
            }
            answer => answer.unwrap_or_else(Answer::failed),
        };
        let seconds = control.seconds() - announcing;
        let cpu_seconds = cpu_seconds() - cpu_before;
        let (peak_mb, added_mb) = self.gauge.read();
        let load = load()
            .zip(load_before)
            .map(|(after, before)| after.min(before));
        let reading = Reading {
            seconds,
            cpu_seconds,
            load,
            peak_mb,
            added_mb,
        };
        if let Ok(mut last) = self.last.lock() {
            *last = Some(reading);
        }
        announce("certifying", self.job.seconds_off_the_clock());
        Ok(answer)
    }
}

pub(super) fn solve(
    job: &Job,
    rows: &Partition,
    backend: &dyn Backend,
    store: &Store,
) -> Result<()> {
    announce_timed("posing the problem", job.seconds_off_the_clock());
    let gauge = MemoryGauge::start(job.solver.is_external());
    let posed = job.problem.pose(&rows.train)?;
    if let Some(reason) = backend.decline(posed.problem()) {
        deliver(&Delivery::Declined(reason));
        return Ok(());
    }
    let store = store.clone();
    let key = job.referee_key();
    let referee = posed
        .referee(&job.solve_limits())
        .kept_by(move |solve| store.referee_solution(&key, solve));
    let metered = Metered {
        backend,
        job,
        gauge,
        last: Mutex::new(None),
    };
    let mut outcome = match referee.solve(&metered) {
        Err(refusal) if refusal.kind() == ErrorKind::Declined => {
            deliver(&Delivery::Declined(refusal.to_string()));
            return Ok(());
        }
        outcome => outcome?,
    };
    let reading = metered.last.lock().ok().and_then(|last| *last);
    if outcome.exchange().is_none() {
        outcome.set_seconds(posed.seconds() + reading.map_or(0.0, |reading| reading.seconds));
    }

    let report = report_of(&posed, &outcome);
    let found = outcome.certificate();
    let held_out = held_out_values(&posed, found, rows)?;
    let mut measured = measure(&report, &posed, found, rows, &held_out)?;
    if let Some(fault) = outcome
        .exchange()
        .and_then(|exchange| exchange.trace_fault.as_ref())
    {
        measured.notes.push(format!("{NO_TRACE}: {fault}"));
    }
    if let Some(reading) = reading {
        let own_cpu = outcome.exchange().and_then(|exchange| exchange.times.cpu);
        measured
            .metrics
            .set("cpu_seconds", own_cpu.unwrap_or(reading.cpu_seconds));
        measured.metrics.set("load", reading.load);
        measured.metrics.set("peak_mb", reading.peak_mb);
        measured.metrics.set("added_mb", reading.added_mb);
    }
    measured.data_notes = rows.train.notes().iter().map(ToString::to_string).collect();
    let has_answer = outcome.certificate().verdict() != Verdict::Failed;
    let solution = has_answer
        .then(|| serde_json::to_string(&report))
        .transpose()
        .map_err(Error::new)?;
    deliver(&Delivery::Measured(Box::new(measured), solution));

    if job.has_curve() && has_answer {
        announce("tracing", job.seconds_off_the_clock());
        // Each of an external solver's reruns has its own time.
        let rerun = if job.solver.is_external() {
            &metered
        } else {
            backend
        };
        deliver(&Delivery::Trace(referee.curve(rerun, &outcome)?));
    }
    Ok(())
}
