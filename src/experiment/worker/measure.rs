//! A job's record, as a view of the report of its solve and of its function's values on the rows.

use dualgap_core::internal::certify::{BoundStatus, Certificate, Verdict, bound_statuses};
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::{InsideDataset, InsidePosed};
use dualgap_core::internal::problem::Problem;
use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::train::{self, Posed};

use crate::exhibits::outliers::{Outliers, is_scored};
use crate::exhibits::points::Edge;
use crate::experiment::samples::Partition;
use crate::record::{Measured, Metrics};

pub(super) fn has_function(found: &Certificate) -> bool {
    !matches!(found.verdict(), Verdict::Failed | Verdict::NotSeparable)
}

/// The decision values at the held-out rows, if there are any and there is a function.
pub(super) fn held_out_values(
    posed: &Posed,
    found: &Certificate,
    rows: &Partition,
) -> Result<Vec<f64>> {
    match &rows.test {
        Some(test) if has_function(found) => posed.decision_values(found, test),
        _ => Ok(Vec::new()),
    }
}

pub(super) fn measure(
    report: &SolveReport,
    posed: &Posed,
    found: &Certificate,
    rows: &Partition,
    held_out: &[f64],
) -> Result<Measured> {
    let SolveReport { run, findings, .. } = report;
    let mut metrics = Metrics::default();
    metrics.set("seconds", run.seconds.solve);
    let with_posing = |clock: Option<f64>| clock.map(|seconds| posed.seconds() + seconds);
    metrics.set("own_seconds", with_posing(run.seconds.own));
    metrics.set("measured_seconds", with_posing(run.seconds.measured));
    metrics.set("process_seconds", with_posing(run.seconds.process));
    metrics.set("tolerance", run.tolerance);
    if let [gamma] = posed.transform().kernel.resolved_gammas()[..] {
        metrics.set("resolved_gamma", gamma);
    }
    metrics.set("rows", rows.train.len() as f64);
    let vectors = rows.train.samples().as_vectors();
    metrics.set("features", vectors.map(|vectors| vectors.width() as f64));
    if findings.verdict != Verdict::Failed {
        metrics.set("certify_seconds", run.seconds.certify);
        metrics.set("iterations", run.iterations as f64);
        metrics.set(
            "kernel_evaluations",
            run.kernel_evaluations.map(|count| count as f64),
        );
    }
    if has_function(found) {
        add_findings(&mut metrics, report, posed, found);
        add_scores(
            &mut metrics,
            "train",
            posed,
            &rows.train,
            found.decision_values(),
        )?;
        if let Some(test) = &rows.test {
            add_scores(&mut metrics, "test", posed, test, held_out)?;
        }
        if report.nu.is_some() {
            add_shares(&mut metrics, posed.problem(), found);
            metrics.set("implied_C", findings.implied_cost);
            metrics.set("found_epsilon", found.epsilon());
            metrics.set("radius", findings.squared_radius.map(f64::sqrt));
        }
    }

    let mut notes = posed.notes().to_vec();
    if !found.is_settled() && run.detail != findings.note {
        notes.extend(run.detail.clone());
    }
    notes.extend(findings.note.clone());
    Ok(Measured {
        claim: Some(run.status),
        verdict: Some(findings.verdict),
        dual_source: Some(findings.dual_source),
        own_verdict: Some(findings.own_verdict),
        solver_version: run.solver_version.clone(),
        notes,
        metrics,
        ..Measured::default()
    })
}

fn add_findings(metrics: &mut Metrics, report: &SolveReport, posed: &Posed, found: &Certificate) {
    let findings = &report.findings;
    let lambda_form = report.lambda_form.unwrap_or_default();
    let kkt = findings.kkt.clone().unwrap_or_default();
    let bias = if posed.problem().has_bias() {
        found.bias()
    } else {
        posed.intercept(found)
    };
    metrics.set("gap", findings.gap);
    metrics.set("own_gap", findings.own_gap);
    metrics.set("primal", findings.primal);
    metrics.set("dual", findings.dual);
    metrics.set("primal_lambda", lambda_form.primal);
    metrics.set("dual_lambda", lambda_form.dual);
    metrics.set("allowance", findings.allowance);
    metrics.set("stationarity", kkt.stationarity);
    metrics.set("slackness", kkt.complementary_slackness);
    metrics.set("bias", bias);
    metrics.set("margin", findings.margin);
    metrics.set(
        "support_vectors",
        findings.support_vectors().map(|count| count as f64),
    );
}

fn add_scores(
    metrics: &mut Metrics,
    part: &str,
    posed: &Posed,
    data: &Dataset,
    values: &[f64],
) -> Result<()> {
    let kind = posed.problem().kind();
    if kind.is_unsupervised() {
        metrics.set(&format!("{part}_outliers"), Outliers::among(values).share());
    }
    if data.labels().is_some() && is_scored(kind, data) {
        let measure = if posed.positive_label().is_some() {
            "error"
        } else {
            "rmse"
        };
        metrics.set(
            &format!("{part}_{measure}"),
            train::assess(posed, values, data)?.error(),
        );
    }
    Ok(())
}

/// The two shares between which a nu lies.
fn add_shares(metrics: &mut Metrics, problem: &Problem, found: &Certificate) {
    let statuses = bound_statuses(problem, found.beta());
    let edge = Edge::of(problem.loss(), found.rule());
    // A free support vector is on the margin, to whichever side the gap leaves it.
    let is_error = |i: usize| {
        statuses[i] == BoundStatus::Bounded
            && edge.slack(problem.targets()[i], found.decision_values()[i]) > 0.0
    };
    metrics.set("margin_error_share", share_of_weight(problem, is_error));
    metrics.set(
        "support_share",
        share_of_weight(problem, |i| statuses[i] != BoundStatus::Zero),
    );
}

pub(super) fn share_of_weight(problem: &Problem, counts: impl Fn(usize) -> bool) -> f64 {
    let mut counted = 0.0;
    let mut total = 0.0;
    for i in 0..problem.len() {
        total += problem.cost_of(i);
        if counts(i) {
            counted += problem.cost_of(i);
        }
    }
    counted / total
}
