//! How a solver's work depends on a setting that the config varies.

use super::charts::{GAP_FLOOR, GAP_LABEL, SECONDS_LABEL, axis_for};
use crate::record::exhibit::{Axis, Chart, Figure, Mark, Plot, Series};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run, group};

/// With more lines than this a figure shows nothing.
const MOST_LINES: usize = 12;

/// One solver on one problem, at several values of a setting, which rise.
struct Sweep<'a> {
    name: String,
    runs: Vec<(f64, &'a Run<'a>)>,
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Sensitivity to settings");
    let mut keys: Vec<String> = Vec::new();
    for run in grid.runs() {
        for (key, _) in run.variant().1.levels() {
            if !keys.iter().any(|known| known == key) {
                keys.push(key.into());
            }
        }
    }
    for key in keys {
        let sweeps = sweeps(grid, &key);
        let quantities = [
            ("Time", "seconds", SECONDS_LABEL),
            ("Iterations", "iterations", "iterations"),
            ("Gap", "gap", GAP_LABEL),
        ];
        section.figures.extend(
            quantities
                .iter()
                .filter_map(|&quantity| figure(&sweeps, &key, quantity)),
        );
    }
    section
}

fn sweeps<'a>(grid: &'a ResultGrid<'a>, key: &str) -> Vec<Sweep<'a>> {
    let mut sweeps = Vec::new();
    for row in &grid.rows {
        let varied = row.runs.iter().filter_map(|run| {
            let (solver, settings) = run.variant();
            let value = settings.level(key)?.number()?;
            let others = settings.levels().filter(|(other, _)| *other != key);
            let others: String = others
                .map(|(other, level)| format!(", {other} = {}", level.0))
                .collect();
            Some((format!("{solver}{others}"), value, run))
        });
        for (solver, members) in group(varied, |(solver, ..)| solver.clone()) {
            let mut runs: Vec<_> = members
                .into_iter()
                .map(|(_, value, run)| (value, run))
                .collect();
            runs.sort_by(|a, b| a.0.total_cmp(&b.0));
            sweeps.push(Sweep {
                name: format!("{solver} on {}", grid.short_name(row)),
                runs,
            });
        }
    }
    sweeps
}

fn figure(
    sweeps: &[Sweep],
    key: &str,
    (name, metric, label): (&str, &str, &str),
) -> Option<Figure> {
    let mut series = Vec::new();
    let mut short = Vec::new();
    for sweep in sweeps.iter().take(MOST_LINES) {
        let mut points = Vec::new();
        let mut spread = Vec::new();
        for &(value, run) in &sweep.runs {
            let Some(found) = run
                .metric(metric)
                .filter(|&found| found > 0.0 || metric == "gap")
            else {
                continue;
            };
            let point = [value, found.max(GAP_FLOOR)];
            points.push(point);
            let seconds = run.seconds().filter(|_| metric == "seconds");
            spread.extend(seconds.map(|seconds| [seconds.least, seconds.most]));
            if !run.is_settled() {
                short.push(point);
            }
        }
        if !points.is_empty() {
            series.push(
                Series::new(&sweep.name, Mark::LineAndPoints, points).with_error_bars(spread),
            );
        }
    }
    series.first()?;
    let x = axis_for(
        key,
        series
            .iter()
            .flat_map(|series| &series.points)
            .map(|point| point[0]),
    );
    if !short.is_empty() {
        series.push(Series::new("not certified", Mark::Rings, short));
    }
    let mut caption =
        "A point is the median of the repeats. The bar of a time spans them.".to_owned();
    if sweeps.len() > MOST_LINES {
        caption += &format!(
            " These are the first {MOST_LINES} of {} lines.",
            sweeps.len()
        );
    }
    let chart = Chart::new(x, Axis::log(label), series);
    let figure = Figure::new(
        format!("{name} against setting {key}"),
        format!("{name} against the setting {key}"),
        Plot::Chart(chart),
    );
    Some(figure.with_caption(caption))
}
