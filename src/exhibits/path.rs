//! A path as sentences and figures.

use dualgap_core::internal::certify::{BoundStatus, bound_statuses};
use dualgap_core::internal::path::{ExactPath, PathSample, least_held_out_error};
use dualgap_core::internal::train::Posed;

use crate::record::exhibit::{Axis, Chart, Exhibit, Figure, Mark, Plot, Series, significant};

pub(crate) const FIGURES: [&str; 3] = ["path-coefficients", "path-elbow", "path-error"];
const MAX_LINES: usize = 200;
const MAX_STEPS: usize = 2000;
const MAX_MOVES: usize = 4;

pub(crate) fn exhibit(path: &ExactPath, posed: &Posed, samples: &[PathSample]) -> Exhibit {
    let labels = [posed.negative_label(), posed.positive_label()].map(Option::unwrap_or_default);
    let figures = [
        coefficient_figure(path, samples, labels),
        elbow_figure(path),
        error_figure(samples),
    ];
    let figures = if path.breakpoints().is_empty() {
        Vec::new()
    } else {
        figures.into()
    };
    Exhibit {
        findings: findings(path, samples),
        figures,
        ..Exhibit::default()
    }
}

/// The rows whose alpha is at another bound, or at none, after breakpoint `k` than before it. They count from 1.
pub(crate) fn moves(path: &ExactPath, k: usize) -> String {
    let here = path.knots()[k].cost();
    let statuses = |cost: f64| {
        let problem = path.problem().with_cost(cost).ok()?;
        Some(bound_statuses(&problem, path.candidate(cost).beta()?))
    };
    let before = k.checked_sub(1).map_or(0.0, |k| path.knots()[k].cost());
    // Nothing is known beyond the last breakpoint of a path that was cut short.
    let after = path
        .knots()
        .get(k + 1)
        .map(|next| next.cost().min(3.0 * here));
    let Some((before, after)) =
        statuses(here.midpoint(before)).zip(after.and_then(|after| statuses(here.midpoint(after))))
    else {
        return String::new();
    };
    let word = |status: BoundStatus| match status {
        BoundStatus::Zero => "0",
        BoundStatus::Free => "free",
        BoundStatus::Bounded => "C",
    };
    let moved: Vec<usize> = (0..before.len())
        .filter(|&i| before[i] != after[i])
        .collect();
    let mut phrases: Vec<String> = moved
        .iter()
        .take(MAX_MOVES)
        .map(|&i| format!("row {}: {} to {}", i + 1, word(before[i]), word(after[i])))
        .collect();
    if moved.len() > MAX_MOVES {
        phrases.push(format!("{} more", moved.len() - MAX_MOVES));
    }
    phrases.join("; ")
}

fn findings(path: &ExactPath, samples: &[PathSample]) -> Vec<String> {
    let points = path.breakpoints();
    let mut findings = vec![match (points.first(), points.last()) {
        (Some(first), Some(last)) => format!(
            "Certified breakpoints: {}, from C = {} to C = {}, with no gap above {:.1e}.",
            points.len(),
            significant(first.cost(), 4),
            significant(last.cost(), 4),
            path.worst_gap()
        ),
        _ if path.is_certified() => "There is no breakpoint.".into(),
        _ => "Not even the first breakpoint could be certified.".into(),
    }];
    findings.push(format!("{}.", path.end()).replacen('t', "T", 1));
    if path.resolves() > 0 {
        findings.push(format!(
            "Solves from scratch, where rounding had built up: {}.",
            path.resolves()
        ));
    }
    if let Some((cost, error)) = least_held_out_error(samples) {
        let percent = significant(100.0 * error, 3);
        let cost = significant(cost, 3);
        findings.push(format!(
            "The held-out error is least, {percent}%, at C = {cost}."
        ));
    }
    findings
}

fn coefficient_figure(path: &ExactPath, samples: &[PathSample], labels: [&str; 2]) -> Figure {
    let n = path.problem().len();
    let line = |i: usize| {
        let share = |sample: &PathSample| (1e4 * sample.beta[i].abs() / sample.cost).round() / 1e4;
        let points: Vec<[f64; 2]> = samples
            .iter()
            .map(|sample| [sample.cost, share(sample)])
            .collect();
        let runs = points.chunk_by(|a, b| a[1] == b[1]);
        let corners = runs.flat_map(|run| [run[0], run[run.len() - 1]].into_iter().take(run.len()));
        Series::new(
            format!(
                "class {}",
                labels[usize::from(path.problem().targets()[i] > 0.0)]
            ),
            Mark::Hairline,
            corners,
        )
    };
    let shown = n.min(MAX_LINES);
    let lines = (0..shown).map(|k| line(k * n / shown)).collect();
    Figure::new(
        FIGURES[0],
        "Coefficients along the path",
        Plot::Chart(Chart::new(Axis::log("C"), Axis::linear("α / C"), lines)),
    )
    .with_caption(format!(
        "One line for each of {shown} of the {n} rows. A row between its bounds lies on the margin."
    ))
}

fn elbow_figure(path: &ExactPath) -> Figure {
    let points = path
        .breakpoints()
        .iter()
        .step_by(path.knots().len().div_ceil(MAX_STEPS).max(1));
    let series = Series::new(
        "",
        Mark::Steps,
        points.map(|point| [point.cost(), point.elbow() as f64]),
    )
    .in_colour_of("elbow");
    let chart = Chart::new(
        Axis::log("C"),
        Axis::linear("points on the margin"),
        vec![series],
    );
    Figure::new(FIGURES[1], "The elbow's size", Plot::Chart(chart)).with_caption(
        "A point that depends on the others on the margin, such as a repeated row, is not counted.",
    )
}

fn error_figure(samples: &[PathSample]) -> Figure {
    let curve = |name: &str, error: fn(&PathSample) -> Option<f64>| {
        Series::new(
            name,
            Mark::Line,
            samples
                .iter()
                .filter_map(|sample| Some([sample.cost, 100.0 * error(sample)?])),
        )
    };
    let mut curves = vec![
        curve("training", |sample| Some(sample.training_error)),
        curve("held out", |sample| sample.held_out_error),
    ];
    curves.retain(|curve| !curve.points.is_empty());
    Figure::new(
        FIGURES[2],
        "Error along the path",
        Plot::Chart(Chart::new(
            Axis::log("C"),
            Axis::linear("error (%)"),
            curves,
        )),
    )
    .with_caption(format!(
        "The share of wrong labels, at {} values of C.",
        samples.len()
    ))
}
