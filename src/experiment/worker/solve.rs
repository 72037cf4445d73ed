//! The default task: one timed solve, its certificate, and then a traced run.

use std::sync::OnceLock;

use dualgap_core::certify::Verdict;
use dualgap_core::error::Result;
use dualgap_core::problem::Problem;
use dualgap_core::solver::{self, Answer, Backend, Control, Outcome, TracePoint};
use dualgap_core::train::Posed;
use serde_json::Value;

use super::Delivery;
use crate::experiment::isolation::{MemoryGauge, announce, deliver};
use crate::experiment::job::Job;
use crate::experiment::samples::Partition;
use crate::record::{Measured, Metrics};

/// A backend whose end is announced, so that the certificate is under neither its clock nor its memory gauge.
struct Metered<'a> {
    backend: &'a dyn Backend,
    job: &'a Job,
    gauge: MemoryGauge,
    memory: OnceLock<(f64, f64)>,
    seconds: OnceLock<f64>,
}

impl Backend for Metered<'_> {
    fn name(&self) -> &str {
        self.backend.name()
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let answer = self.backend.solve(problem, control).unwrap_or_else(Answer::failed);
        self.seconds.get_or_init(|| control.seconds());
        self.memory.get_or_init(|| self.gauge.read());
        announce("certifying", self.job.seconds_off_the_clock());
        Ok(answer)
    }
}

pub(super) fn solve(job: &Job, rows: &Partition, backend: &dyn Backend) -> Result<()> {
    announce("posing the problem", job.seconds_off_the_clock());
    let gauge = MemoryGauge::start(job.solver.is_external());
    let posed = job.problem.pose(&rows.train)?;
    if let Some(reason) = backend.decline(&posed.problem) {
        deliver(&Delivery::Declined(reason));
        return Ok(());
    }
    let metered = Metered { backend, job, gauge, memory: OnceLock::new(), seconds: OnceLock::new() };
    announce("solving", job.seconds_on_the_clock());
    let mut outcome = posed.solve(&metered, &job.solve_limits())?;
    outcome.solve_seconds = posed.seconds + metered.seconds.get().copied().unwrap_or_default();

    let mut measured = measure(&posed, &outcome, rows)?;
    if let Some(&(peak, added)) = metered.memory.get() {
        measured.metrics.set("peak_mb", peak);
        measured.metrics.set("added_mb", added);
    }
    measured.data_notes = rows.train.notes.iter().map(ToString::to_string).collect();
    let has_answer = outcome.certificate.verdict != Verdict::Failed;
    if job.solver.is_external() && job.repeat == 0 {
        let (seconds, gap) = (measured.metrics.get("seconds"), measured.metrics.get("gap"));
        measured.trace.extend(seconds.zip(gap).map(|(seconds, gap)| TracePoint {
            iteration: outcome.iterations,
            seconds,
            gap,
        }));
    }
    let solution = has_answer.then(|| solution_file(&posed, &outcome).to_string());
    deliver(&Delivery::Measured(Box::new(measured), solution));

    if job.trace && has_answer {
        announce("tracing", job.seconds_off_the_clock());
        let trace = solver::trace(&posed.problem, backend, &job.solve_limits())?
            .into_iter()
            .filter(|point| point.gap.is_finite());
        let point = |point: TracePoint| TracePoint { seconds: posed.seconds + point.seconds, ..point };
        deliver(&Delivery::Trace(trace.map(point).collect()));
    }
    Ok(())
}

pub(super) fn solution_file(posed: &Posed, outcome: &Outcome) -> Value {
    let mut solution = outcome.to_json(&posed.problem);
    solution["positive_label"] = posed.positive_label.clone().into();
    solution["negative_label"] = posed.negative_label.clone().into();
    solution
}

pub(super) fn measure(posed: &Posed, outcome: &Outcome, rows: &Partition) -> Result<Measured> {
    let (found, mut metrics) = (&outcome.certificate, Metrics::default());
    // A process's start and its files are not the solver's work, so its own clock is taken where it gives one.
    metrics.set(
        "seconds",
        outcome.own_seconds.map_or(outcome.solve_seconds, |own| (posed.seconds + own).min(outcome.solve_seconds)),
    );
    if outcome.own_seconds.is_some() {
        metrics.set("process_seconds", outcome.solve_seconds);
    }
    metrics.set("rows", rows.train.len() as f64);
    if let Some(vectors) = rows.train.samples.as_vectors() {
        metrics.set("features", vectors.width() as f64);
    }
    if found.verdict != Verdict::Failed {
        metrics.set("certify_seconds", outcome.certify_seconds);
        metrics.set("iterations", outcome.iterations as f64);
        metrics.set("kernel_evaluations", outcome.kernel_evaluations.map_or(f64::NAN, |count| count as f64));
    }
    if !matches!(found.verdict, Verdict::Failed | Verdict::NotSeparable) {
        let lambda = Some(1.0 / posed.problem.cost()).filter(|&lambda| lambda > 0.0).unwrap_or(f64::NAN);
        let values = [
            ("gap", found.gap),
            ("primal", found.primal),
            ("dual", found.dual),
            ("primal_lambda", found.primal * lambda),
            ("dual_lambda", found.dual * lambda),
            ("allowance", found.allowance),
            ("stationarity", found.kkt.stationarity),
            ("slackness", found.kkt.complementary_slackness),
            ("bias", found.bias),
            ("margin", found.margin),
            ("support_vectors", (found.support.free + found.support.bounded) as f64),
        ];
        values.into_iter().for_each(|(name, value)| metrics.set(name, value));
        let measure = if posed.positive_label.is_some() { "error" } else { "rmse" };
        metrics.set(&format!("train_{measure}"), posed.assess(&found.values, &rows.train)?.error());
        if let Some(test) = rows.test.as_ref().filter(|test| test.labels.is_some()) {
            metrics.set(&format!("test_{measure}"), posed.assess(&posed.decision_values(found, test)?, test)?.error());
        }
    }
    let own_words = outcome.detail.iter().filter(|detail| !found.is_settled() && Some(*detail) != found.note.as_ref());
    let notes = posed.notes.iter().chain(own_words).chain(&found.note).cloned().collect();
    Ok(Measured { claim: Some(outcome.status), verdict: Some(found.verdict), notes, metrics, ..Measured::default() })
}
