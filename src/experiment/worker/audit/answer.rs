//! A job's solution and record beside the fresh ones.
//!
//! Each struct is taken apart whole, so that a new field does not compile until it is compared here or passed over by
//! name. What is passed over is listed for the user in `verify/trust.rs`.

use dualgap_core::internal::certify::{Certificate, Verdict};
use dualgap_core::internal::problem::Problem;
use dualgap_core::internal::report::{
    Findings, LambdaForm, Residuals, SolveReport, SupportCounts, WorstRow, finite,
};
use serde_json::{Value, json};

use super::slack::{Slack, of_root};
use crate::experiment::differences::Differences;
use crate::record::Measured;
use crate::record::exhibit::Exhibit;

/// The repair of a dual point that has been repaired before moves it by no more than this share.
const SECOND_REPAIR: f64 = 1e-9;

pub(super) fn compare_reports(
    found: &mut Differences,
    stored: &SolveReport,
    fresh: &SolveReport,
    slack: &Slack,
) {
    let SolveReport {
        schema,
        run: _,
        findings,
        asked_gap,
        kind,
        nu,
        lambda_form,
        // It is what `own_gap` and `own_verdict` are found from.
        own_solution: _,
        solution,
        positive_label,
        negative_label,
    } = stored;
    found.same("schema", schema, &fresh.schema);
    found.same("asked_gap", asked_gap, &fresh.asked_gap);
    found.same("kind", kind, &fresh.kind);
    found.same("nu", nu, &fresh.nu);
    found.same("positive_label", positive_label, &fresh.positive_label);
    found.same("negative_label", negative_label, &fresh.negative_label);
    found.same("verdict", findings.verdict, fresh.findings.verdict);
    // A witness has no objective, and is stored on another scale than it was judged on.
    if fresh.findings.verdict == Verdict::NotSeparable {
        return;
    }
    compare_findings(found, findings, &fresh.findings, slack);
    let LambdaForm {
        lambda,
        primal,
        dual,
    } = lambda_form.unwrap_or_default();
    let form = fresh.lambda_form.unwrap_or_default();
    found.same("lambda_form.lambda", lambda, form.lambda);
    found.near(
        "lambda_form.primal",
        primal,
        form.primal,
        slack.lambda_objective,
    );
    found.near(
        "lambda_form.dual",
        dual,
        form.dual,
        of_dual(form.dual, slack.lambda_objective, slack),
    );
    compare_solutions(
        found,
        "solution",
        &json!(solution),
        &json!(fresh.solution),
        slack,
    );
}

/// A poor dual point's objective may be far larger than the primal, and is rounded at its own size.
fn of_dual(dual: Option<f64>, of_primal: f64, slack: &Slack) -> f64 {
    of_primal.max(slack.share * dual.map_or(0.0, f64::abs))
}

fn of_share(share: Option<f64>, slack: &Slack) -> f64 {
    slack.share * share.map_or(1.0, f64::abs).max(1.0)
}

fn of_implied_cost(cost: Option<f64>, slack: &Slack) -> f64 {
    slack.value * cost.unwrap_or(0.0).powi(2)
}

fn compare_findings(found: &mut Differences, stored: &Findings, fresh: &Findings, slack: &Slack) {
    let Findings {
        verdict: _,
        note: _,
        proved,
        dual_source,
        own_verdict,
        own_gap,
        primal,
        dual,
        gap,
        allowance,
        implied_cost,
        squared_radius,
        bias_interval,
        margin,
        margin_ceiling,
        // It is of the function before its scaling, which is not stored.
        feasibility_factor: _,
        diagonal_shift,
        kkt,
        support,
    } = stored.clone();
    found.same("dual_source", dual_source, fresh.dual_source);
    found.same("own_verdict", own_verdict, fresh.own_verdict);
    let of_lower = of_dual(fresh.proved.lower, slack.objective, slack);
    found.near("proved.lower", proved.lower, fresh.proved.lower, of_lower);
    found.near(
        "proved.upper",
        proved.upper,
        fresh.proved.upper,
        slack.objective,
    );
    found.near("primal", primal, fresh.primal, slack.objective);
    found.near(
        "dual",
        dual,
        fresh.dual,
        of_dual(fresh.dual, slack.objective, slack),
    );
    found.near(
        "implied_C",
        implied_cost,
        fresh.implied_cost,
        of_implied_cost(fresh.implied_cost, slack),
    );
    found.near(
        "squared_radius",
        squared_radius,
        fresh.squared_radius,
        slack.train.value,
    );
    for (end, expected) in bias_interval.into_iter().zip(fresh.bias_interval) {
        found.near(
            "bias_interval",
            end,
            expected,
            slack.value.max(of_share(expected, slack)),
        );
    }
    found.near("margin", margin, fresh.margin, slack.margin);
    // Folders of 0.2 state none. The PSD check tries shifts that are a factor of 4 apart.
    if diagonal_shift.is_some() {
        let step = 4.0 * fresh.diagonal_shift.unwrap_or(0.0);
        found.near("diagonal_shift", diagonal_shift, fresh.diagonal_shift, step);
    }
    let ceiling = fresh.margin_ceiling.unwrap_or(0.0);
    let of_ceiling = of_root(ceiling, slack.share * (ceiling * ceiling).max(1.0));
    found.near(
        "margin_ceiling",
        margin_ceiling,
        fresh.margin_ceiling,
        of_ceiling,
    );

    let Residuals {
        stationarity,
        complementary_slackness,
        // These three are of the solver's point before its repair, which is not stored.
        primal_violation: _,
        box_violation: _,
        equality_violation: _,
        worst_points,
    } = kkt.unwrap_or_default();
    let kkt = fresh.kkt.clone().unwrap_or_default();
    let mut shares = vec![
        ("gap", gap, fresh.gap),
        ("own_gap", own_gap, fresh.own_gap),
        ("allowance", allowance, fresh.allowance),
        ("kkt.stationarity", stationarity, kkt.stationarity),
        (
            "kkt.complementary_slackness",
            complementary_slackness,
            kkt.complementary_slackness,
        ),
    ];
    // Rounding ranks the rows where they are alike, so a rank has its slackness, and not its row.
    for rank in 0..worst_points.len().max(kkt.worst_points.len()) {
        let at = |rows: &[WorstRow]| rows.get(rank).map_or(Some(0.0), |row| row.slackness);
        shares.push((
            "kkt.worst_points.slackness",
            at(&worst_points),
            at(&kkt.worst_points),
        ));
    }
    for (name, stored, fresh) in shares {
        found.near(name, stored, fresh, of_share(fresh, slack));
    }

    let SupportCounts {
        free,
        bounded,
        threshold,
    } = support.unwrap_or_default();
    let support = fresh.support.unwrap_or_default();
    found.same("support.free", free, support.free);
    found.same("support.bounded", bounded, support.bounded);
    found.same("support.threshold", threshold, support.threshold);
}

/// An answer beside what the certificate has made of it, which must be the same again.
pub(super) fn compare_solutions(
    found: &mut Differences,
    name: &str,
    stored: &Value,
    fresh: &Value,
    slack: &Slack,
) {
    let objects = [stored, fresh].into_iter().filter_map(Value::as_object);
    let keys = std::collections::BTreeSet::from_iter(objects.flat_map(|fields| fields.keys()));
    for key in keys {
        let name = format!("{name}.{key}");
        match fresh[key].as_f64() {
            Some(number) => found.near(&name, stored[key].as_f64(), Some(number), slack.value),
            None => found.alike(
                &name,
                &stored[key],
                &fresh[key],
                slack.share.max(SECOND_REPAIR),
            ),
        }
    }
}

/// Each row that the report names must have the alpha and the margin that it gives.
pub(super) fn compare_worst_rows(
    found: &mut Differences,
    stored: &SolveReport,
    problem: &Problem,
    fresh: &Certificate,
    slack: &Slack,
) {
    let Some(kkt) = &stored.findings.kkt else {
        return;
    };
    if fresh.verdict() == Verdict::NotSeparable {
        return;
    }
    let largest = fresh
        .beta()
        .iter()
        .map(|beta| beta.abs())
        .fold(0.0, f64::max);
    for &WorstRow {
        row,
        alpha,
        margin,
        slackness: _,
    } in &kkt.worst_points
    {
        let Some(i) = row.checked_sub(1).filter(|&i| i < fresh.beta().len()) else {
            found.add(format!("kkt.worst_points.row = {row}, which is no row"));
            continue;
        };
        let (target, value) = (problem.targets()[i], fresh.decision_values()[i]);
        let (own_alpha, own_margin) = match problem.loss().is_of_margin() {
            true => (fresh.beta()[i].abs(), target * value),
            false => (fresh.beta()[i], target - value),
        };
        let of_alpha = largest * slack.share.max(SECOND_REPAIR);
        let of_margin = slack.train.value + slack.share * own_margin.abs();
        found.near("kkt.worst_points.alpha", alpha, finite(own_alpha), of_alpha);
        found.near(
            "kkt.worst_points.margin",
            margin,
            finite(own_margin),
            of_margin,
        );
    }
}

pub(super) fn compare_records(
    found: &mut Differences,
    stored: &Measured,
    fresh: &Measured,
    slack: &Slack,
) {
    let Measured {
        claim,
        verdict,
        dual_source,
        own_verdict,
        solver_version,
        notes: _,
        data_notes: _,
        metrics,
        trace: _,
        exhibit,
    } = stored;
    found.same("measured.claim", claim, &fresh.claim);
    found.same("measured.verdict", verdict, &fresh.verdict);
    found.same("measured.dual_source", dual_source, &fresh.dual_source);
    found.same("measured.own_verdict", own_verdict, &fresh.own_verdict);
    found.same(
        "measured.solver_version",
        solver_version,
        &fresh.solver_version,
    );
    found.same("measured.exhibit", exhibit, &Exhibit::default());
    let missing = fresh
        .metrics
        .names()
        .filter(|name| metrics.get(name).is_none());
    for name in metrics.names().chain(missing) {
        let expected = fresh.metrics.get(name);
        found.near(
            &format!("metrics.{name}"),
            metrics.get(name),
            expected,
            of_metric(name, expected, slack),
        );
    }
}

fn of_metric(name: &str, value: Option<f64>, slack: &Slack) -> f64 {
    match name {
        "peak_mb" | "added_mb" | "cpu_seconds" | "load" | "own_seconds" | "measured_seconds"
        | "process_seconds" => f64::INFINITY,
        "gap" | "own_gap" | "allowance" | "stationarity" | "slackness" | "support_share" => {
            of_share(value, slack)
        }
        "primal" | "dual" => of_dual(value, slack.objective, slack),
        "primal_lambda" | "dual_lambda" => of_dual(value, slack.lambda_objective, slack),
        "bias" | "found_epsilon" => slack.value.max(of_share(value, slack)),
        "margin" => slack.margin,
        "implied_C" => of_implied_cost(value, slack),
        "radius" => of_root(value.unwrap_or(0.0), slack.train.value),
        "resolved_gamma" => SECOND_REPAIR * value.unwrap_or(0.0),
        "train_error" | "train_outliers" => slack.train.labels,
        "test_error" | "test_outliers" => slack.test.labels,
        "train_rmse" => slack.train.value.max(of_share(value, slack)),
        "test_rmse" => slack.test.value.max(of_share(value, slack)),
        "margin_error_share" => slack.margin_errors + slack.share,
        // Counts, and the copies of what the solution's file says of the run.
        _ => 0.0,
    }
}
