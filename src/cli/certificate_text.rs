//! One judged answer in words and figures.

use dualgap_core::internal::certify::{Certificate, DualSource, Verdict};
use dualgap_core::internal::problem::{DecisionRule, Kind, Problem};
use dualgap_core::internal::solver::{Exchange, Outcome, Status};
use dualgap_core::internal::train::Posed;

use super::output::{fields, table};
use crate::record::exhibit::significant;

/// A residual or a gap.
pub(super) fn small(value: f64) -> String {
    match value {
        0.0 => "0".into(),
        _ if value.is_nan() => "-".into(),
        _ => format!("{value:.1e}"),
    }
}

pub(super) fn objective(value: f64) -> String {
    if value.is_nan() {
        "-".into()
    } else {
        significant(value, 10)
    }
}

pub(super) fn text(posed: &Posed, outcome: &Outcome) -> String {
    let found = outcome.certificate();
    let problem = posed.problem();
    let was_run = outcome.status() != Status::Unknown || outcome.seconds() > 0.0;
    let mut verdict = found.verdict().to_string();
    if let Some(note) = found.note() {
        verdict += &format!(": {note}");
    }
    let mut text = fields(&[
        (
            if was_run { "solver" } else { "answer" },
            outcome.solver().to_owned(),
        ),
        (
            "its claim",
            if was_run {
                claim(outcome)
            } else {
                String::new()
            },
        ),
        (
            "its run",
            outcome.exchange().map(external_run).unwrap_or_default(),
        ),
        ("verdict", verdict),
        ("caveat", found.caveats().join("\n")),
        ("dual point", aid(found).unwrap_or_default()),
        (
            "advice",
            super::flags::worded(&posed.advice(outcome)).join("\n"),
        ),
    ]);
    match found.verdict() {
        Verdict::Failed => {}
        Verdict::NotSeparable => text += &fields(&[("witness", witness(problem, found))]),
        _ => {
            text += &format!(
                "\n{}\n{}",
                bounds(posed, outcome),
                conditions(problem, found)
            )
        }
    }
    text
}

fn claim(outcome: &Outcome) -> String {
    let mut claim = outcome.status().to_string();
    if let Some(detail) = outcome.detail()
        && Some(detail) != outcome.certificate().note()
    {
        claim += &format!(" ({detail})");
    }
    format!(
        "{claim}, after {} iterations and {} s; the certificate took {} s more",
        outcome.iterations(),
        significant(outcome.seconds(), 3),
        significant(outcome.certify_seconds(), 3)
    )
}

/// That the lower bound is the referee's, if it is.
pub(super) fn aid(found: &Certificate) -> Option<String> {
    (found.dual_source() == DualSource::Referee).then(|| {
        format!(
            "the referee's, as are the support vectors and the KKT terms; by itself the answer proves a gap of {}",
            small(found.own_gap())
        )
    })
}

fn external_run(
    Exchange {
        times,
        version,
        tolerance,
        ..
    }: &Exchange,
) -> String {
    let time = |seconds: Option<f64>, whose: &str| {
        seconds.map(|seconds| format!("{} s {whose}", significant(seconds, 3)))
    };
    let parts = [
        version.clone(),
        tolerance.map(|tolerance| format!("tolerance {tolerance:.0e}")),
        time(times.own, "by its own clock"),
        time(times.marked, "between its marks"),
        time(Some(times.process), "as a process"),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

/// In full, since a rounded bound would be no bound.
fn proved(found: &Certificate) -> String {
    let side = |bound: Option<f64>| bound.map_or("?".into(), |bound| format!("{bound:?}"));
    let objective = match found.feasibility_factor() {
        Some(factor) if factor > 1.0 => "the scaled function's objective",
        _ => "this function's objective",
    };
    format!(
        "{} <= the optimum <= {objective} <= {}",
        side(found.proved().lower),
        side(found.proved().upper)
    )
}

fn witness(problem: &Problem, found: &Certificate) -> String {
    let mut rows: Vec<usize> = (0..found.beta().len())
        .filter(|&i| found.beta()[i] != 0.0)
        .collect();
    rows.sort_by(|&a, &b| found.beta()[b].abs().total_cmp(&found.beta()[a].abs()));
    let heaviest: Vec<String> = rows
        .iter()
        .take(6)
        .map(|&i| format!("{} ({})", i + 1, significant(found.beta()[i].abs(), 3)))
        .collect();
    let what = if problem.kind() == Kind::OneClass {
        "mean is the origin"
    } else {
        "means in the two classes coincide"
    };
    format!(
        "weights on {} rows whose {what}; --json has them all, as alpha\nthe heaviest rows: {}",
        rows.len(),
        heaviest.join(", ")
    )
}

fn bounds(posed: &Posed, outcome: &Outcome) -> String {
    let problem = posed.problem();
    let found = outcome.certificate();
    let cost = problem.cost();
    let both_forms = |value: f64| match cost {
        1.0 | f64::INFINITY => objective(value),
        _ if !problem.kind().takes_cost() => objective(value),
        _ => format!(
            "{:<14} in the lambda form {}",
            objective(value),
            objective(value / cost)
        ),
    };
    let [least, greatest] = found.bias_interval().map(|bias| significant(bias, 6));
    let bias = match significant(found.bias(), 6) {
        _ if !problem.has_bias() => match posed.intercept(found) {
            0.0 => "none".into(),
            penalised => format!("{}, which is penalised", significant(penalised, 6)),
        },
        bias if least == greatest => format!("{bias}; the best for this w is {least}"),
        bias => format!("{bias}; for this w, any from {least} to {greatest} is best"),
    };
    let ceiling = found
        .margin_ceiling()
        .map(|most| format!("; none is above {}", significant(most, 6)))
        .unwrap_or_default();
    let margin = significant(found.margin(), 6);
    let shown = |value: f64| significant(value, 6);
    let width = match found.rule() {
        DecisionRule::C if !problem.loss().is_of_margin() => ("", String::new()),
        DecisionRule::C => (
            "margin",
            format!("{margin} to each side, which is 1/|w|{ceiling}"),
        ),
        DecisionRule::NuSvc { rho } if rho > 0.0 && found.margin_ceiling().is_none() => {
            let rule = format!(
                "rho is {}, so the rule f/rho is that of C = {}",
                shown(rho),
                shown(1.0 / rho)
            );
            (
                "margin",
                format!("{margin} to each side, which is rho/|w|; {rule}"),
            )
        }
        DecisionRule::OneClass if found.margin_ceiling().is_none() => (
            "margin",
            format!("{margin} from the origin, which is -b/|w|"),
        ),
        DecisionRule::NuSvc { .. } | DecisionRule::OneClass => {
            ("margin", "this answer proves none".into())
        }
        DecisionRule::NuSvr { epsilon } => ("tube", format!("epsilon is {}", shown(epsilon))),
        DecisionRule::Svdd { squared_radius } => (
            "ball",
            format!("its radius is {}", shown(squared_radius.max(0.0).sqrt())),
        ),
    };
    let free = found.support().free;
    let bounded = found.support().bounded;
    let threshold = small(found.support().threshold);
    fields(&[
        ("proved", proved(found)),
        ("primal", both_forms(found.primal())),
        ("dual", both_forms(found.dual())),
        (
            "gap",
            format!(
                "{}{}, give or take at most {} of rounding; asked {}",
                small(found.gap()),
                if problem.kind().is_homogeneous() {
                    " of |dual|"
                } else {
                    ""
                },
                small(found.allowance()),
                small(outcome.asked_gap())
            ),
        ),
        ("bias", bias),
        width,
        (
            "support",
            format!(
                "{} vectors: {free} free, {bounded} at their bound (relative threshold {threshold})",
                free + bounded
            ),
        ),
    ])
}

fn conditions(problem: &Problem, found: &Certificate) -> String {
    let kkt = found.kkt();
    let row = |name: &str, residual: f64, measure: &str| {
        vec![name.into(), small(residual), measure.into()]
    };
    let slack = if problem.is_hard_margin() {
        "1 - the least margin, as returned"
    } else {
        "slack is recomputed"
    };
    let scale = if problem.kind().is_homogeneous() {
        "|dual|"
    } else {
        "the primal"
    };
    let equality = if problem.nu().is_some() {
        "the worst sum's miss, before repair"
    } else {
        "|sum alpha y|, before repair"
    };
    let mut rows = vec![
        row(
            "stationarity",
            kkt.stationarity,
            &format!("|w - w(alpha)|^2 / 2, over {scale}"),
        ),
        row(
            "complementary slackness",
            kkt.complementary_slackness,
            &format!("summed over the rows, over {scale}"),
        ),
        row("primal feasibility", kkt.primal_violation, slack),
        row(
            "dual feasibility: box",
            kkt.box_violation,
            "the furthest alpha outside it, before repair",
        ),
    ];
    rows.extend(problem.has_bias().then(|| {
        row(
            "dual feasibility: equality",
            kkt.equality_violation,
            equality,
        )
    }));
    let mut text = table(&["KKT condition", "residual", "measure"], &rows);
    let worst: Vec<Vec<String>> = (kkt.worst_points.iter())
        .map(|p| {
            vec![
                p.row.to_string(),
                significant(p.alpha, 6),
                significant(p.margin, 8),
                small(p.slackness),
            ]
        })
        .collect();
    if !worst.is_empty() {
        let margin = match problem.kind() {
            Kind::NuSvc => "y f(x)/rho",
            Kind::OneClass | Kind::Svdd => "decision",
            _ if problem.loss().is_of_margin() => "y f(x)",
            _ => "y - f(x)",
        };
        text += &format!(
            "\n{}",
            table(&["worst row", "alpha", margin, "slackness"], &worst)
        );
    }
    text
}
