//! The default task: one timed solve, its certificate, and then its curve.

use std::sync::Mutex;

use dualgap_core::internal::certify::{Certificate, Standing, Verdict, standings};
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{ErrorKind, Result};
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::inside::InsidePosed;
use dualgap_core::internal::problem::Problem;
use dualgap_core::internal::solver::{Answer, Backend, Capabilities, Control, Outcome};
use dualgap_core::internal::train;
use dualgap_core::internal::train::Posed;
use serde_json::Value;

use super::Delivery;
use crate::exhibits::outliers::{Outliers, is_scored};
use crate::exhibits::points::Edge;
use crate::experiment::isolation::{MemoryGauge, announce, announce_timed, deliver};
use crate::experiment::job::Job;
use crate::experiment::samples::Partition;
use crate::record::{Measured, Metrics, NO_TRACE, Store};

const SECONDS_TO_WRITE_A_ROW: f64 = 0.01;

/// A backend whose start and end are announced, so that judging is under neither its clock nor its memory gauge.
struct Metered<'a> {
    backend: &'a dyn Backend,
    job: &'a Job,
    gauge: MemoryGauge,
    /// The seconds of its last run, and the gauge's reading.
    last: Mutex<Option<(f64, (f64, f64))>>,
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
        let announcing = control.seconds() - before;
        let answer = match self.backend.solve(problem, control) {
            Err(refusal) if refusal.kind() == ErrorKind::Declined => return Err(refusal),
            answer => answer.unwrap_or_else(Answer::failed),
        };
        let reading = (control.seconds() - announcing, self.gauge.read());
        self.last
            .lock()
            .into_iter()
            .for_each(|mut last| *last = Some(reading));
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
    let (store, key) = (store.clone(), job.referee_key());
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
    let (seconds, (peak, added)) = metered
        .last
        .lock()
        .ok()
        .and_then(|last| *last)
        .unwrap_or((0.0, (f64::NAN, f64::NAN)));
    if outcome.exchange().is_none() {
        outcome.set_seconds(posed.seconds() + seconds);
    }

    let mut measured = measure(&posed, &outcome, rows)?;
    measured.metrics.set("peak_mb", peak);
    measured.metrics.set("added_mb", added);
    measured.data_notes = rows.train.notes().iter().map(ToString::to_string).collect();
    let has_answer = outcome.certificate().verdict() != Verdict::Failed;
    let solution = has_answer.then(|| solution_file(&posed, &outcome).to_string());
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

pub(super) fn solution_file(posed: &Posed, outcome: &Outcome) -> Value {
    let mut solution = outcome.to_json(posed.problem());
    solution["positive_label"] = posed.positive_label().clone().into();
    solution["negative_label"] = posed.negative_label().clone().into();
    solution
}

pub(super) fn measure(posed: &Posed, outcome: &Outcome, rows: &Partition) -> Result<Measured> {
    let (found, mut metrics) = (outcome.certificate(), Metrics::default());
    metrics.set("seconds", outcome.seconds());
    if let Some(exchange) = outcome.exchange() {
        let times = exchange.times;
        let clocks = [
            ("own_seconds", times.own),
            ("measured_seconds", times.marked),
            ("process_seconds", Some(times.process)),
        ];
        clocks.into_iter().for_each(|(name, seconds)| {
            metrics.set(name, posed.seconds() + seconds.unwrap_or(f64::NAN))
        });
        metrics.set("tolerance", exchange.tolerance.unwrap_or(f64::NAN));
    }
    if let [gamma] = posed.transform().kernel.resolved_gammas()[..] {
        metrics.set("resolved_gamma", gamma);
    }
    metrics.set("rows", rows.train.len() as f64);
    if let Some(vectors) = rows.train.samples().as_vectors() {
        metrics.set("features", vectors.width() as f64);
    }
    if found.verdict() != Verdict::Failed {
        metrics.set("certify_seconds", outcome.certify_seconds());
        metrics.set("iterations", outcome.iterations() as f64);
        metrics.set(
            "kernel_evaluations",
            outcome
                .kernel_evaluations()
                .map_or(f64::NAN, |count| count as f64),
        );
    }
    if !matches!(found.verdict(), Verdict::Failed | Verdict::NotSeparable) {
        let kind = posed.problem().kind();
        let lambda = Some(1.0 / posed.problem().cost())
            .filter(|&lambda| lambda > 0.0 && kind.takes_cost())
            .unwrap_or(f64::NAN);
        let values = [
            ("gap", found.gap()),
            ("own_gap", found.own_gap()),
            ("primal", found.primal()),
            ("dual", found.dual()),
            ("primal_lambda", found.primal() * lambda),
            ("dual_lambda", found.dual() * lambda),
            ("allowance", found.allowance()),
            ("stationarity", found.kkt().stationarity),
            ("slackness", found.kkt().complementary_slackness),
            (
                "bias",
                if posed.problem().has_bias() {
                    found.bias()
                } else {
                    posed.intercept(found)
                },
            ),
            ("margin", found.margin()),
            (
                "support_vectors",
                (found.support().free + found.support().bounded) as f64,
            ),
        ];
        values
            .into_iter()
            .for_each(|(name, value)| metrics.set(name, value));
        let measure = if posed.positive_label().is_some() {
            "error"
        } else {
            "rmse"
        };
        let mut score = |part: &str, data: &Dataset, values: &[f64]| -> Result<()> {
            if kind.is_unsupervised() {
                metrics.set(&format!("{part}_outliers"), Outliers::among(values).share());
            }
            if data.labels().is_some() && is_scored(kind, data) {
                metrics.set(
                    &format!("{part}_{measure}"),
                    train::assess(posed, values, data)?.error(),
                );
            }
            Ok(())
        };
        score("train", &rows.train, found.decision_values())?;
        rows.test
            .iter()
            .try_for_each(|test| score("test", test, &posed.decision_values(found, test)?))?;
        measure_nu(posed.problem(), found, &mut metrics);
    }
    let own_words = outcome
        .detail()
        .filter(|detail| !found.is_settled() && Some(*detail) != found.note());
    let notes = posed
        .notes()
        .iter()
        .map(String::as_str)
        .chain(own_words)
        .chain(found.note())
        .map(str::to_owned);
    let trace_fault = outcome
        .exchange()
        .and_then(|exchange| exchange.trace_fault.as_ref());
    let notes = notes
        .chain(trace_fault.map(|fault| format!("{NO_TRACE}: {fault}")))
        .collect();
    Ok(Measured {
        claim: Some(outcome.status()),
        verdict: Some(found.verdict()),
        dual_source: Some(found.dual_source()),
        own_verdict: Some(found.own_verdict()),
        solver_version: outcome
            .exchange()
            .and_then(|exchange| exchange.version.clone()),
        notes,
        metrics,
        ..Measured::default()
    })
}

/// What a nu bounds, as shares of the rows' weight, and what it leaves to be found.
fn measure_nu(problem: &Problem, found: &Certificate, metrics: &mut Metrics) {
    if problem.nu().is_none() {
        return;
    }
    let (standings, edge) = (
        standings(problem, found.beta()),
        Edge::of(problem.loss(), found.rule()),
    );
    let weight = |counts: &dyn Fn(usize) -> bool| {
        (0..problem.len())
            .filter(|&i| counts(i))
            .map(|i| problem.cost_of(i))
            .sum::<f64>()
            + 0.0
    };
    // A free support vector is on the margin, to whichever side the gap leaves it.
    let is_error = |i: usize| {
        standings[i] == Standing::Bounded
            && edge.slack(problem.targets()[i], found.decision_values()[i]) > 0.0
    };
    let values = [
        (
            "margin_error_share",
            Some(weight(&is_error) / weight(&|_| true)),
        ),
        (
            "support_share",
            Some(weight(&|i| standings[i] != Standing::Zero) / weight(&|_| true)),
        ),
        (
            "implied_C",
            found.rho().filter(|&rho| rho > 0.0).map(f64::recip),
        ),
        ("found_epsilon", found.epsilon()),
        ("radius", found.squared_radius().map(f64::sqrt)),
    ];
    values
        .into_iter()
        .for_each(|(name, value)| metrics.set(name, value.unwrap_or(f64::NAN)));
}
