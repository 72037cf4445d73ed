//! How the outcome changes along each axis of the grid.

use std::collections::HashSet;

use super::charts::{GAP_FLOOR, GAP_LABEL, SECONDS_LABEL, asked_gap, axis_for, titled};
use super::scoreboard::scores;
use crate::record::exhibit::{Axis, Cell, Chart, Figure, Mark, Plot, Series, Table, significant};
use crate::record::{Level, Place};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, Run, along, group, level_cell};
use crate::report::statistics::Spread;
use crate::report::words::{ABSENT, count, list, percent, spoken};

const MOST_PANELS: usize = 8;
/// Of more panels than this, only the first is shown at once.
const MOST_OPEN_PANELS: usize = 2;

pub(super) fn sections(grid: &ResultGrid) -> Vec<Section> {
    let numeric = grid.numeric_axes();
    let mut sections = Vec::new();
    let mut breakdown = Section::new("Certified runs along each axis");
    for &axis in grid.axes.iter().filter(|&&axis| axis != "seed") {
        let levels = group(grid.comparable(), |row| row.case.place.level(axis));
        if levels.len() < 2 {
            continue;
        }
        breakdown
            .findings
            .extend(finding(axis, &levels).filter(|_| is_crossed(grid, axis, &levels)));
        let tables = vec![table(grid, axis, &levels)];
        breakdown.folds.push(Section {
            tables,
            ..Section::new(format!("By {axis}"))
        });
        // Growth with n has a section of its own.
        if numeric.contains(&axis) && axis != "n" {
            sections.push(curves(grid, axis));
        }
    }
    sections.push(breakdown);
    sections
}

type Levels<'r, 'a> = [(Option<&'a Level>, Vec<&'r CaseRow<'a>>)];

/// Whether every level meets the same problems otherwise. If not, a difference may be another axis's doing.
fn is_crossed(grid: &ResultGrid, axis: &str, levels: &Levels) -> bool {
    let others: Vec<&str> = grid
        .axes
        .iter()
        .copied()
        .filter(|&other| other != axis)
        .collect();
    are_alike_on(&others, levels)
}

/// Whether all groups of problems take the same places on `axes`.
fn are_alike_on<Key>(axes: &[&str], groups: &[(Key, Vec<&CaseRow>)]) -> bool {
    groups
        .windows(2)
        .all(|two| places_on(axes, &two[0].1) == places_on(axes, &two[1].1))
}

fn places_on(axes: &[&str], rows: &[&CaseRow]) -> HashSet<Place> {
    rows.iter().map(|row| row.place.on(axes)).collect()
}

/// The easiest level beside the hardest, where they differ much.
fn finding(axis: &str, levels: &Levels) -> Option<String> {
    let shares = levels.iter().filter_map(|(level, rows)| {
        let runs: Vec<&Run> = rows.iter().flat_map(|row| &row.runs).collect();
        let share = runs.iter().filter(|run| run.is_settled()).count() as f64 / runs.len() as f64;
        Some((
            share,
            runs.len(),
            Place::default().with(axis, (*level)?.clone()).describe(),
        ))
    });
    let mut shares: Vec<_> = shares.collect();
    shares.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = shares.first()?;
    let worst = shares.last()?;
    let at = |(share, runs, level): &(f64, usize, String)| {
        format!("{} of {} ({level})", percent(*share), count(*runs, "run"))
    };
    let subject = if axis.len() == 1 {
        axis.into()
    } else {
        format!("The choice of {}", spoken(axis))
    };
    (best.0 - worst.0 >= 0.15).then(|| {
        format!(
            "{subject} matters: the share certified falls from {} to {}.",
            at(best),
            at(worst)
        )
    })
}

fn table(grid: &ResultGrid, axis: &str, levels: &Levels) -> Table {
    let row = |(level, rows): &(Option<&Level>, Vec<&CaseRow>)| {
        let scores = scores(grid, rows);
        let certified = grid
            .solvers()
            .filter_map(|solver| scores.iter().find(|score| score.solver == solver));
        let fastest = scores
            .first()
            .filter(|best| best.certified > 0)
            .map_or(ABSENT, |best| best.solver);
        let leading = [level_cell(*level), Cell::count(rows.len())];
        leading
            .into_iter()
            .chain(certified.map(|score| Cell::count(score.certified)))
            .chain([Cell::text(fastest)])
            .collect()
    };
    let columns: Vec<&str> = [axis, "problems"]
        .into_iter()
        .chain(grid.solvers())
        .chain(["fastest without certificate"])
        .collect();
    Table::new(
        &format!("by-{axis}"),
        format!("Problems certified, by {axis}"),
        &columns,
        levels.iter().map(row).collect(),
    )
}

fn curves(grid: &ResultGrid, axis: &str) -> Section {
    let mut section = Section::new(format!("Gap and time against {axis}"));
    let panels = grid.panels(&[axis], MOST_PANELS);
    let is_folded = panels.len() > MOST_OPEN_PANELS;
    for (panel, rows) in panels {
        let steps = along(rows, |row| row.number(axis));
        if steps.len() < 2 {
            continue;
        }
        if axis == "C" && !is_folded {
            section.findings.extend(reach(grid, axis, &panel, &steps));
        }
        let x = axis_for(axis, steps.iter().map(|(x, _)| *x));
        let gaps = lines(grid, &steps, |run| Some(run.metric("gap")?.max(GAP_FLOOR)));
        let mut gaps = Chart::new(x.clone(), Axis::log(GAP_LABEL), gaps);
        if let Some(gap) = asked_gap(grid) {
            gaps = gaps.with_horizontal_rule("asked gap", gap);
        }
        let times = Chart::new(
            x,
            Axis::log(SECONDS_LABEL),
            lines(grid, &steps, |run| run.metric("seconds")),
        );
        let figures = [("Gap", gaps), ("Time", times)].map(|(what, chart)| {
            let title = titled(&format!("{what} against {axis}"), &panel);
            Figure::new(&title, &title, Plot::Chart(chart))
                .with_caption(caption(grid, axis, &steps))
        });
        if is_folded && !section.figures.is_empty() {
            section.folds.push(Section {
                figures: figures.into(),
                is_appendix: true,
                ..Section::new(panel.describe())
            });
        } else {
            section.figures.extend(figures);
        }
    }
    section
}

/// How far along a rising axis each solver gets before its first failure, if any has one.
pub(super) fn reach(grid: &ResultGrid, axis: &str, panel: &Place, steps: &Steps) -> Option<String> {
    let is_certified = |rows: &[&CaseRow], solver| {
        rows.iter()
            .all(|row| row.run(solver).is_some_and(Run::is_settled))
    };
    let mut by_reach = group(grid.solvers(), |solver| {
        steps
            .iter()
            .take_while(|(_, rows)| is_certified(rows, solver))
            .count()
    });
    by_reach.sort_by_key(|(reach, _)| std::cmp::Reverse(*reach));
    let clauses = by_reach.iter().map(|(reach, solvers)| {
        let solvers = list(solvers.iter().copied());
        let at = |step: usize| significant(steps[step].0, 6);
        match *reach {
            0 => format!("{solvers} not even at {axis} = {}", at(0)),
            reach => format!("{solvers} up to {axis} = {}", at(reach - 1)),
        }
    });
    let on = if panel.levels().next().is_some() {
        format!(" ({})", panel.describe())
    } else {
        String::new()
    };
    (by_reach.last()?.0 < steps.len()).then(|| {
        format!(
            "Certified without a miss{on}: {}.",
            clauses.collect::<Vec<_>>().join("; ")
        )
    })
}

pub(super) type Steps<'r, 'a> = [(f64, Vec<&'r CaseRow<'a>>)];

/// For each solver the median at each step, with its quartiles. Steps at which most runs are not certified are ringed.
pub(super) fn lines(
    grid: &ResultGrid,
    steps: &Steps,
    value: impl Fn(&Run) -> Option<f64>,
) -> Vec<Series> {
    let mut series = Vec::new();
    let mut unproven = Vec::new();
    for solver in grid.solvers() {
        let mut points = Vec::new();
        let mut spreads = Vec::new();
        for (x, rows) in steps {
            let runs: Vec<&Run> = rows.iter().filter_map(|row| row.run(solver)).collect();
            let Some(spread) = Spread::of(runs.iter().filter_map(|run| value(run))) else {
                continue;
            };
            points.push([*x, spread.median]);
            spreads.push([spread.lower, spread.upper]);
            if 2 * runs.iter().filter(|run| run.is_settled()).count() < runs.len() {
                unproven.push([*x, spread.median]);
            }
        }
        spreads.retain(|_| steps.iter().any(|(_, rows)| rows.len() > 1));
        series.extend(
            (!points.is_empty())
                .then(|| Series::new(solver, Mark::LineAndPoints, points).with_band(spreads)),
        );
    }
    series.extend(
        (!unproven.is_empty()).then(|| Series::new("not certified", Mark::Rings, unproven)),
    );
    series
}

/// Says what a point stands for, where that is more than one run, and what else changes along `axis`.
pub(super) fn caption(grid: &ResultGrid, axis: &str, steps: &Steps) -> String {
    let others = || grid.axes.iter().copied().filter(|&other| other != axis);
    let fullest = steps
        .iter()
        .map(|(_, rows)| rows)
        .max_by_key(|rows| rows.len())
        .filter(|rows| rows.len() > 1);
    let pooled = fullest.map(|rows| {
        format!(
            "A point is the median of up to {} that differ in {}, and a band spans their quartiles.",
            count(rows.len(), "problem"),
            list(others().filter(|other| places_on(&[other], rows).len() > 1)),
        )
    });
    let changing: Vec<&str> = others()
        .filter(|other| !are_alike_on(&[other], steps))
        .collect();
    let confounded = (!changing.is_empty()).then(|| {
        format!(
            "Along a line the problems differ in {} too, so its slope is not that of {axis} alone.",
            list(changing)
        )
    });
    pooled
        .into_iter()
        .chain(confounded)
        .collect::<Vec<_>>()
        .join(" ")
}
