//! The jobs' named numbers over the grid: a table, and the figures that the config asks for.

use dualgap_core::Verdict;

use super::{axis_for, titled};
use crate::record::exhibit::{Axis, Bar, Bars, Cell, Chart, Colour, Figure, Mark, Plot, Series, Table, significant};
use crate::record::{Conclusion, Ending, Level, MetricPlot, Place, SOLVE};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run, along, group, level_cell};
use crate::report::statistics::mean_and_error;
use crate::report::words::{self, ABSENT, count, list, spoken};

const MOST_PANELS: usize = 12;
const MOST_QUOTED_FINDINGS: usize = 8;
/// A longer table is shown on demand.
const MOST_OPEN_ROWS: usize = 60;

/// A run's place, with its solver as one more axis.
pub(super) fn place_of(run: &Run) -> Place {
    run.case.place.clone().with("solver", Level(run.solver.into()))
}

/// The axes that tell runs apart, seeds aside.
fn axes<'a>(grid: &ResultGrid<'a>) -> Vec<&'a str> {
    let solver = (grid.manifest.solvers.len() > 1).then_some("solver");
    grid.axes.iter().copied().filter(|&axis| axis != "seed").chain(solver).collect()
}

/// Every metric that some run has, in the order of first use.
pub(super) fn names<'a>(grid: &ResultGrid<'a>) -> Vec<&'a str> {
    let names = grid.runs().flat_map(|run| &run.records).flat_map(|record| record.measured.metrics.names());
    group(names, |&name| name).into_iter().map(|(name, _)| name).collect()
}

pub(super) fn mean(runs: &[&Run], metric: &str) -> Option<(f64, Option<f64>)> {
    mean_and_error(&runs.iter().filter_map(|run| run.metric(metric)).collect::<Vec<_>>())
}

fn mean_cell(mean: Option<(f64, Option<f64>)>) -> Cell {
    match mean {
        Some((mean, Some(error))) if error > 1e-12 * mean.abs() => {
            Cell::shown(mean, format!("{} ± {}", significant(mean, 4), significant(error, 2)))
        }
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
            long if long.rows.len() > MOST_OPEN_ROWS => {
                section.folds.push(Section { tables: vec![long], ..Section::new("All values") })
            }
            short => section.tables.push(short),
        }
    }
    let known = names(grid);
    for plot in &grid.manifest.presentation.plots {
        let is_axis = |name: &str| name == "solver" || grid.manifest.axes().contains(&name);
        match [&plot.y]
            .into_iter()
            .chain((!is_axis(&plot.x)).then_some(&plot.x))
            .find(|name| !known.contains(&name.as_str()))
        {
            Some(name) if !known.is_empty() => {
                section.findings.push(format!("A plot is missing: {}", crate::Error::unknown("metric", name, &known)))
            }
            Some(_) => {}
            None => {
                let panels = group(grid.runs(), |run| place_of(run).on(plot.per.as_slice()));
                section
                    .figures
                    .extend(panels.iter().take(MOST_PANELS).map(|(panel, runs)| figure(grid, plot, panel, runs)));
                section
                    .findings
                    .extend(panels.iter().take(2).filter_map(|(panel, runs)| extremes(grid, plot, panel, runs)));
            }
        }
    }
    section
}

fn findings(grid: &ResultGrid) -> Vec<String> {
    let quoted =
        grid.runs().flat_map(|run| run.worst().measured.exhibit.findings.first().map(|finding| (run, finding)));
    let quoted: Vec<_> = quoted.collect();
    let mut findings = Vec::new();
    if grid.rows.len() == 1 && quoted.len() == 1 {
        findings.clone_from(&quoted[0].0.worst().measured.exhibit.findings);
    } else if quoted.len() <= MOST_QUOTED_FINDINGS && grid.manifest.presentation.published.is_empty() {
        let axes: Vec<&str> = axes(grid).into_iter().chain(grid.axes.contains(&"seed").then_some("seed")).collect();
        findings
            .extend(quoted.iter().map(|(run, finding)| format!("{}: {finding}", place_of(run).on(&axes).describe())));
    }
    let outcomes = group(grid.runs(), |run| run.worst().conclusion());
    findings.push(match &outcomes[..] {
        [(Conclusion::Judged(Verdict::Certified), runs)] => {
            format!("Every solve was certified, in {}.", count(runs.len(), "job"))
        }
        [(Conclusion::Ended(Ending::Finished), runs)] => format!("{} ran to the end.", count(runs.len(), "job")),
        _ => format!(
            "Outcomes of the jobs: {}.",
            list(outcomes.iter().map(|(outcome, runs)| format!("{} {}", words::grouped(runs.len()), spoken(outcome))))
        ),
    });
    findings
}

fn table(grid: &ResultGrid) -> Table {
    let axes = axes(grid);
    let mut metrics = names(grid);
    metrics.retain(|name| !name.ends_with("_mb"));
    let row = |(place, runs): (Place, Vec<&Run>)| {
        let outcome = runs.iter().find(|run| !run.is_settled()).unwrap_or(&runs[0]).worst().conclusion();
        let levels = axes.iter().map(|axis| level_cell(place.level(axis)));
        levels
            .chain([Cell::text(spoken(outcome))])
            .chain(metrics.iter().map(|metric| mean_cell(mean(&runs, metric))))
            .collect()
    };
    let columns: Vec<String> = axes.iter().chain(&["outcome"]).chain(&metrics).map(spoken).collect();
    Table::new(
        "metrics",
        "Results over the grid",
        &columns,
        group(grid.runs(), |run| place_of(run).on(&axes)).into_iter().map(row).collect(),
    )
}

/// Where the plotted metric is least and greatest.
fn extremes(grid: &ResultGrid, plot: &MetricPlot, panel: &Place, runs: &[&Run]) -> Option<String> {
    let mut axes = axes(grid);
    axes.retain(|axis| panel.level(axis).is_none());
    let groups = group(runs.iter().copied(), |run| place_of(run).on(&axes));
    let mut means: Vec<_> = groups.iter().filter_map(|(place, runs)| Some((mean(runs, &plot.y)?.0, place))).collect();
    means.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [least, .., most] = &means[..] else { return None };
    let at = |(mean, place): &(f64, &Place)| format!("{} ({})", significant(*mean, 3), place.describe());
    let on = if plot.per.is_some() { format!("For {}, the", panel.describe()) } else { "The".into() };
    (least.0 < most.0).then(|| format!("{on} range of {} is from {} to {}.", spoken(&plot.y), at(least), at(most)))
}

fn figure(grid: &ResultGrid, plot: &MetricPlot, panel: &Place, runs: &[&Run]) -> Figure {
    let is_axis = runs.iter().any(|run| place_of(run).level(&plot.x).is_some());
    let x_of = |run: &&Run| if is_axis { place_of(run).level(&plot.x)?.number() } else { run.metric(&plot.x) };
    let scaled = |name: &str, log: Option<bool>, values: Vec<f64>| {
        let axis = axis_for(&spoken(name), values);
        Axis { log: log.unwrap_or(axis.log), ..axis }
    };
    let y = scaled(&plot.y, plot.log_y, runs.iter().filter_map(|run| run.metric(&plot.y)).collect());
    let mut axes = axes(grid);
    axes.retain(|axis| panel.level(axis).is_none());
    let interval = |(mean, error): (f64, Option<f64>)| error.map(|error| [mean - error, mean + error]);
    let drawn = if runs.iter().any(|run| x_of(run).is_some()) {
        // Against a metric, the line runs along the numeric axes.
        let along_line = if is_axis { vec![plot.x.as_str()] } else { grid.numeric_axes() };
        let by: Vec<&str> = axes.iter().copied().filter(|axis| !along_line.contains(axis)).collect();
        let line = |(place, runs): (Place, Vec<&Run>)| {
            let steps = group(runs, |run| place_of(run).on(&axes));
            let steps = steps.iter().filter_map(|(_, runs)| {
                Some((mean_and_error(&runs.iter().filter_map(x_of).collect::<Vec<_>>())?.0, mean(runs, &plot.y)?))
            });
            let steps: Vec<_> = along(steps, |step| Some(step.0)).into_iter().flat_map(|(_, steps)| steps).collect();
            let spread: Option<Vec<_>> = steps.iter().map(|(_, mean)| interval(*mean)).collect();
            Series::new(place.describe(), Mark::LineAndPoints, steps.iter().map(|(x, (y, _))| [*x, *y]))
                .with_error_bars(spread.unwrap_or_default())
        };
        let series = group(runs.iter().copied(), |run| place_of(run).on(&by)).into_iter().map(line).collect();
        Plot::Chart(Chart::new(
            scaled(&plot.x, plot.log_x, runs.iter().filter_map(x_of).filter(|x| x.is_finite()).collect()),
            y,
            series,
        ))
    } else {
        let bar = |(place, runs): (Place, Vec<&Run>)| {
            let colour = Colour::Of(place.level(&plot.x).map_or_else(String::new, |level| level.0.clone()));
            let mean = mean(&runs, &plot.y)?;
            Some(Bar { name: place.describe(), colour, cell: Cell::number(mean.0), spread: interval(mean) })
        };
        Plot::Bars(Bars {
            axis: y,
            bars: group(runs.iter().copied(), |run| place_of(run).on(&axes)).into_iter().filter_map(bar).collect(),
        })
    };
    let title = titled(
        &plot.title.clone().unwrap_or_else(|| format!("{} against {}", spoken(&plot.y), spoken(&plot.x))),
        panel,
    );
    let caption =
        if grid.axes.contains(&"seed") { "Means over the seeds; a bar is one standard error each way." } else { "" };
    Figure::new(&title, &title, drawn).with_caption(caption)
}
