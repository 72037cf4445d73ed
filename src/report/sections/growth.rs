//! Time and memory against the number of samples, with fitted exponents.

use super::axes::{Steps, caption, lines, reach};
use super::charts::{SECONDS_LABEL, titled};
use crate::record::exhibit::{Axis, Cell, Chart, Figure, Mark, Plot, Series, Table};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run, along};
use crate::report::statistics::{PowerLaw, median};
use crate::report::words::{self, cell, list};

const MOST_PANELS: usize = 4;
/// Small problems show fixed costs, so only this many of the largest sizes are fitted.
const FITTED_SIZES: usize = 4;
/// Resident memory moves in pages and with the allocator's moods; growth below this says nothing.
const LEAST_MB: f64 = 0.5;

/// A law, and the sizes between which it was fitted.
type Fit = (PowerLaw, [f64; 2]);

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Growth with the number of samples").saying(format!(
        "An exponent is the least-squares slope on logarithmic axes, through the medians of the certified runs at the \
         {FITTED_SIZES} largest sizes that a solver certified; it needs three. Memory is the peak resident size during \
         the solve, less that at its start; for an external solver it is its process's whole peak."
    ));
    if !grid.numeric_axes().contains(&"n") {
        return section;
    }
    let seconds = |run: &Run| run.metric("seconds");
    let memory = |run: &Run| run.metric("added_mb").filter(|&mb| mb >= LEAST_MB);
    let mut rows = Vec::new();
    let panels = grid.panels(&["n"], MOST_PANELS);
    for (panel, problems) in &panels {
        let steps = along(problems.iter().copied(), |row| row.number("n"));
        let fits: Vec<_> = grid
            .solvers()
            .map(|solver| {
                (
                    solver,
                    fit(&steps, solver, seconds),
                    fit(&steps, solver, memory),
                )
            })
            .collect();
        let figure =
            |what: &str, label: &str, mut series: Vec<Series>, fits: Vec<(&str, Option<Fit>)>| {
                series.extend(
                    fits.into_iter()
                        .filter_map(|(solver, fit)| Some(fitted_line(solver, fit?))),
                );
                let title = titled(&format!("{what} against n"), panel);
                let chart = Chart::new(Axis::log("n"), Axis::log(label), series);
                Figure::new(&title, &title, Plot::Chart(chart)).with_caption(format!(
                    "Thin lines without markers are the fits. {}",
                    caption(grid, "n", &steps)
                ))
            };
        section.figures.extend([
            figure(
                "Time",
                SECONDS_LABEL,
                lines(grid, &steps, seconds),
                fits.iter().map(|fit| (fit.0, fit.1)).collect(),
            ),
            figure(
                "Memory",
                "peak memory added (MB)",
                lines(grid, &steps, memory),
                fits.iter().map(|fit| (fit.0, fit.2)).collect(),
            ),
        ]);
        if panels.len() <= 2 {
            let of_time = powers(
                fits.iter()
                    .filter_map(|(solver, time, _)| Some((*solver, time.as_ref()?.0.exponent))),
            );
            let of_memory =
                powers(fits.iter().filter_map(|(solver, _, memory)| {
                    Some((*solver, memory.as_ref()?.0.exponent))
                }));
            let on = if panels.len() > 1 {
                format!(" ({})", panel.describe())
            } else {
                String::new()
            };
            section.findings.extend(of_time.map(|powers| {
                format!("Time without the certificate grows as n to the power {powers}{on}.")
            }));
            section
                .findings
                .extend(of_memory.map(|powers| format!("For memory the power is {powers}.")));
            section.findings.extend(reach(grid, "n", panel, &steps));
        }
        for (solver, time, memory) in fits {
            let is_certified =
                |(_, rows): &&(f64, Vec<_>)| certified(rows, solver).next().is_some();
            let mut row: Vec<Cell> = (panels.len() > 1)
                .then(|| Cell::text(panel.describe()))
                .into_iter()
                .collect();
            row.extend([
                Cell::text(solver),
                cell(
                    steps.iter().rfind(is_certified).map(|(n, _)| *n),
                    words::digits(7),
                ),
            ]);
            for law in [time, memory].map(|fit| fit.map(|(law, _)| law)) {
                row.extend(
                    [
                        law.map(|law| law.exponent),
                        law.map(|law| law.standard_error),
                    ]
                    .map(|x| cell(x, |x| format!("{x:.2}"))),
                );
            }
            rows.push(row);
        }
    }
    let columns = [
        "problems",
        "solver",
        "largest n certified",
        "time exponent",
        "its error",
        "memory exponent",
        "its error",
    ];
    let columns = &columns[usize::from(panels.len() <= 1)..];
    section.tables.extend((!rows.is_empty()).then(|| {
        Table::new(
            "growth",
            "Fitted exponents, with standard errors; time is without the certificate",
            columns,
            rows,
        )
    }));
    section
}

fn certified<'r, 'a>(
    rows: &'r [&'r crate::report::grid::CaseRow<'a>],
    solver: &'r str,
) -> impl Iterator<Item = &'r Run<'a>> {
    rows.iter()
        .filter_map(move |row| row.run(solver))
        .filter(|run| run.is_settled())
}

fn fit(steps: &Steps, solver: &str, value: impl Fn(&Run) -> Option<f64>) -> Option<Fit> {
    let point =
        |(n, rows): &(f64, Vec<_>)| Some([*n, median(certified(rows, solver).filter_map(&value))?]);
    let points: Vec<[f64; 2]> = steps
        .iter()
        .rev()
        .filter_map(point)
        .take(FITTED_SIZES)
        .collect();
    Some((PowerLaw::fit(&points)?, [points.last()?[0], points[0][0]]))
}

fn fitted_line(solver: &str, (law, sizes): Fit) -> Series {
    Series::new(
        "",
        Mark::Dashed,
        sizes.map(|n| [n, law.factor * n.powf(law.exponent)]),
    )
    .in_colour_of(solver)
}

/// Each solver's exponent in words, if any has one.
fn powers<'a>(exponents: impl Iterator<Item = (&'a str, f64)>) -> Option<String> {
    let listed = list(exponents.map(|(solver, exponent)| format!("{exponent:.1} for {solver}")));
    (!listed.is_empty()).then_some(listed)
}
