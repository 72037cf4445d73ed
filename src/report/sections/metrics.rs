//! The jobs' named numbers over the grid.

use dualgap_core::Verdict;

use crate::record::exhibit::{Cell, Table, significant};
use crate::record::{Conclusion, Ending, Level, Place, SOLVE};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run, group, level_cell};
use crate::report::statistics::mean_and_error;
use crate::report::words::{self, ABSENT, count, list, spoken};

const MOST_QUOTED_FINDINGS: usize = 8;
/// A longer table is shown on demand.
const MOST_OPEN_ROWS: usize = 60;

/// A run's place, with its solver as one more axis.
pub(super) fn place_of(run: &Run) -> Place {
    run.case
        .place
        .clone()
        .with("solver", Level(run.solver.into()))
}

/// The axes that tell runs apart, seeds aside.
pub(super) fn axes<'a>(grid: &ResultGrid<'a>) -> Vec<&'a str> {
    let solver = (grid.manifest.solvers.len() > 1).then_some("solver");
    grid.axes
        .iter()
        .copied()
        .filter(|&axis| axis != "seed")
        .chain(solver)
        .collect()
}

/// Every metric that some run has, in the order of first use.
pub(super) fn names<'a>(grid: &ResultGrid<'a>) -> Vec<&'a str> {
    let names = grid
        .runs()
        .flat_map(|run| &run.records)
        .flat_map(|record| record.measured.metrics.names());
    group(names, |&name| name)
        .into_iter()
        .map(|(name, _)| name)
        .collect()
}

/// A metric in words. A time says whether the certificate is in it.
pub(super) fn label(grid: &ResultGrid, metric: &str) -> String {
    match (metric, grid.manifest.task.as_str()) {
        ("seconds", "gram" | "cluster" | "baseline") => spoken(metric),
        ("seconds", SOLVE)
        | (
            "own_seconds"
            | "measured_seconds"
            | "process_seconds"
            | "map_seconds"
            | "kernel_seconds"
            | "map_over_kernel_seconds",
            _,
        ) => {
            format!("{} without certificate", spoken(metric))
        }
        ("seconds", _) => "seconds with certificate".into(),
        _ => spoken(metric),
    }
}

pub(super) fn mean(runs: &[&Run], metric: &str) -> Option<(f64, Option<f64>)> {
    mean_and_error(
        &runs
            .iter()
            .filter_map(|run| run.metric(metric))
            .collect::<Vec<_>>(),
    )
}

fn mean_cell(mean: Option<(f64, Option<f64>)>) -> Cell {
    match mean {
        Some((mean, Some(error))) if error > 1e-12 * mean.abs() => Cell::shown(
            mean,
            format!("{} ± {}", significant(mean, 4), significant(error, 2)),
        ),
        Some((mean, _)) if mean.fract() == 0.0 => Cell::shown(mean, significant(mean, 12)),
        Some((mean, _)) => Cell::number(mean),
        None => Cell::text(ABSENT),
    }
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Results");
    if grid.manifest.task != SOLVE && grid.runs().next().is_some() {
        section.findings = findings(grid);
        if grid.axes.contains(&"seed") {
            section.paragraphs.push(format!(
                "Values are means over {}, with their standard errors.",
                count(grid.levels("seed").len(), "seed")
            ));
        }
        match table(grid) {
            long if long.rows.len() > MOST_OPEN_ROWS => section.folds.push(Section {
                tables: vec![long],
                ..Section::new("All values")
            }),
            short => section.tables.push(short),
        }
    }

    section
}

fn findings(grid: &ResultGrid) -> Vec<String> {
    let quoted = grid.runs().flat_map(|run| {
        run.worst()
            .measured
            .exhibit
            .findings
            .first()
            .map(|finding| (run, finding))
    });
    let quoted: Vec<_> = quoted.collect();
    let mut findings = Vec::new();
    if grid.rows.len() == 1 && quoted.len() == 1 {
        findings.clone_from(&quoted[0].0.worst().measured.exhibit.findings);
    } else if quoted.len() <= MOST_QUOTED_FINDINGS
        && grid.manifest.presentation.published.is_empty()
    {
        let axes: Vec<&str> = axes(grid)
            .into_iter()
            .chain(grid.axes.contains(&"seed").then_some("seed"))
            .collect();
        findings.extend(
            quoted
                .iter()
                .map(|(run, finding)| format!("{}: {finding}", place_of(run).on(&axes).describe())),
        );
    }
    let outcomes = group(grid.runs(), |run| run.worst().conclusion());
    findings.push(match &outcomes[..] {
        [(Conclusion::Judged(Verdict::Certified), runs)] => {
            format!(
                "Every solve was certified, in {}.",
                count(runs.len(), "job")
            )
        }
        [(Conclusion::Ended(Ending::Finished), runs)] => {
            format!("{} ran to the end.", count(runs.len(), "job"))
        }
        _ => format!(
            "Outcomes of the jobs: {}.",
            list(outcomes.iter().map(|(outcome, runs)| format!(
                "{} {}",
                words::grouped(runs.len()),
                spoken(outcome)
            )))
        ),
    });
    findings
}

fn table(grid: &ResultGrid) -> Table {
    let axes = axes(grid);
    let mut metrics = names(grid);
    metrics.retain(|name| !name.ends_with("_mb"));
    let row = |(place, runs): (Place, Vec<&Run>)| {
        let outcome = runs
            .iter()
            .find(|run| !run.is_settled())
            .unwrap_or(&runs[0])
            .worst()
            .conclusion();
        let levels = axes.iter().map(|axis| level_cell(place.level(axis)));
        levels
            .chain([Cell::text(spoken(outcome))])
            .chain(metrics.iter().map(|metric| mean_cell(mean(&runs, metric))))
            .collect()
    };
    let columns: Vec<String> = axes
        .iter()
        .chain(&["outcome"])
        .map(spoken)
        .chain(metrics.iter().map(|metric| label(grid, metric)))
        .collect();
    Table::new(
        "metrics",
        "Results over the grid",
        &columns,
        group(grid.runs(), |run| place_of(run).on(&axes))
            .into_iter()
            .map(row)
            .collect(),
    )
}
