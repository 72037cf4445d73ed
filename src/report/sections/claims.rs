//! What the solvers said of themselves, beside what the certificate found.

use super::charts::{GAP_FLOOR, GAP_LABEL, asked_gap};
use crate::record::exhibit::{Axis, Cell, Chart, Figure, Mark, Plot, Series, Table, significant};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run};
use crate::report::statistics::{Spread, cumulative};
use crate::report::words::{self, cell, count, list, percent};

/// A gap that nobody would call solved.
const FAR: f64 = 1e-3;

/// The runs in which one solver said that it had converged.
struct Claims<'a> {
    solver: &'a str,
    made: usize,
    unproven: usize,
    gaps: Vec<f64>,
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let of = |solver| {
        let runs: Vec<&Run> = grid
            .runs()
            .filter(|run| run.solver == solver && run.worst().claims_solved())
            .collect();
        let gaps = runs.iter().filter_map(|run| run.metric("gap")).collect();
        Claims {
            solver,
            made: runs.len(),
            unproven: runs.iter().filter(|run| run.claims_falsely()).count(),
            gaps,
        }
    };
    let claims: Vec<Claims> = grid
        .solvers()
        .map(of)
        .filter(|claims| claims.made > 0)
        .collect();
    let (made, unproven) = claims.iter().fold((0, 0), |(a, b), claims| {
        (a + claims.made, b + claims.unproven)
    });
    let mut section = Section::new("“Solved” against solved").saying(
        "Each solver reports how it stopped. Here are the runs that it called converged, with the gap that the \
         certificate found in them.",
    );
    if unproven == 0 {
        section.findings.extend((made > 1).then(|| {
            format!(
                "Each of the {} claims of convergence held up.",
                words::grouped(made)
            )
        }));
        return section;
    }
    let culprits = claims.iter().filter(|claims| claims.unproven > 0);
    let culprits = list(
        culprits
            .map(|claims| format!("{} ({} of {})", claims.solver, claims.unproven, claims.made)),
    );
    let worst = claims
        .iter()
        .flat_map(|claims| claims.gaps.iter().map(|&gap| (gap, claims.solver)));
    let far = worst.clone().filter(|(gap, _)| *gap > FAR).count();
    let worst = worst.max_by(|a, b| a.0.total_cmp(&b.0));
    section.findings.push(format!(
        "“Solved” was not certified in {unproven} of {} ({}): {culprits}.{}",
        count(made, "claim"),
        percent(unproven as f64 / made as f64),
        worst.map_or_else(String::new, |(gap, solver)| format!(
            " The true gap was above 1e-3 in {far} of them, and at worst {} ({solver}).",
            significant(gap, 2)
        ))
    ));
    section.tables.push(table(&claims));
    section
        .figures
        .extend((grid.rows.len() > 1).then(|| figure(grid, &claims)));
    section
}

fn table(claims: &[Claims]) -> Table {
    let row = |claims: &Claims| {
        let gaps = Spread::of(claims.gaps.iter().copied());
        vec![
            Cell::text(claims.solver),
            Cell::count(claims.made),
            Cell::count(claims.unproven),
            cell(Some(claims.unproven as f64 / claims.made as f64), percent),
            Cell::count(claims.gaps.iter().filter(|&&gap| gap > FAR).count()),
            cell(gaps.map(|gaps| gaps.median), words::gap),
            cell(gaps.map(|gaps| gaps.most), words::gap),
        ]
    };
    let columns = [
        "solver",
        "claimed solved",
        "not certified",
        "rate",
        "gap above 1e-3",
        "median gap",
        "worst gap",
    ];
    Table::new(
        "claims",
        "Claimed solved, but not certified",
        &columns,
        claims.iter().map(row).collect(),
    )
}

fn figure(grid: &ResultGrid, claims: &[Claims]) -> Figure {
    let end = 3.0
        * claims
            .iter()
            .flat_map(|claims| &claims.gaps)
            .copied()
            .fold(GAP_FLOOR, f64::max);
    let series = claims
        .iter()
        .filter(|claims| !claims.gaps.is_empty())
        .map(|claims| {
            let mut corners = cumulative(
                claims.gaps.iter().map(|gap| gap.max(GAP_FLOOR)),
                claims.gaps.len(),
            );
            corners.insert(0, [corners[0][0], 0.0]);
            corners.push([end, 1.0]);
            Series::new(claims.solver, Mark::Steps, corners)
        });
    let y = Axis::linear("share of “solved” runs within this gap").between(-0.02, 1.02);
    let mut chart = Chart::new(Axis::log(GAP_LABEL), y, series.collect());
    if let Some(gap) = asked_gap(grid) {
        chart = chart.with_vertical_rule("asked gap", gap);
    }
    Figure::new(
        "claimed-gaps",
        "The true gap behind “solved”",
        Plot::Chart(chart),
    )
    .with_caption("A solver whose word can be taken reaches the top before the asked gap.")
}
