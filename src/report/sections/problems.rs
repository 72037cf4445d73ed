//! Problems by solvers: the table that a paper prints.

use crate::record::exhibit::{Cell, Table};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, Run};
use crate::report::words::{self, ABSENT, cell, count, spoken};

/// A longer table is shown on demand.
const MOST_OPEN_ROWS: usize = 40;
const MOST_ROWS: usize = 3000;

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Problems by solvers").saying(
        "A time is the median of the repeats, and the least on each problem is bold unless another solver had a faster repeat than its slowest. A run that is not certified has its \
         outcome in the time's place.",
    );
    if grid.rows.len() < 2 || grid.runs().next().is_none() {
        return section;
    }
    if grid.rows.len() > MOST_ROWS {
        section.paragraphs.push(format!(
            "These are the first {}; results.csv has all.",
            count(MOST_ROWS, "problem")
        ));
    }
    let times = table(
        grid,
        "time-by-problem",
        "Seconds to a certified gap, without the certificate",
        |row, run| time_cell(row, run, |run| run.seconds_to_certified()),
    );
    let whole_times = table(
        grid,
        "time-with-certificate-by-problem",
        "Seconds to a certified gap, with the certificate",
        |row, run| time_cell(row, run, |run| run.seconds_with_certificate()),
    );
    let gaps = table(
        grid,
        "gap-by-problem",
        "The relative gap reached",
        |_, run| cell(run.metric("gap"), words::gap),
    );
    let folded = |title, table| Section {
        tables: vec![table],
        is_appendix: true,
        ..Section::new(title)
    };
    match grid.rows.len() > MOST_OPEN_ROWS {
        true => section.folds.push(folded("Times", times)),
        false => section.tables.push(times),
    }
    section
        .folds
        .push(folded("Times with the certificate", whole_times));
    section.folds.push(folded("Gaps", gaps));
    section
}

fn time_cell(row: &CaseRow, run: &Run, time: fn(&Run) -> Option<f64>) -> Cell {
    let Some(seconds) = time(run) else {
        return Cell::text(spoken(run.outcome()));
    };
    let is_least = row
        .runs
        .iter()
        .filter_map(time)
        .all(|other| seconds <= other);
    let [_, most] = run.charged_range();
    let mut rivals = row
        .runs
        .iter()
        .filter(|other| other.solver != run.solver && other.is_settled());
    let is_clear = rivals.all(|other| most <= other.charged_range()[0]);
    Cell {
        is_best: row.runs.len() > 1 && is_least && is_clear,
        ..cell(Some(seconds), three_digits)
    }
}

/// Without an exponent, so that a column is read at a glance.
fn three_digits(seconds: f64) -> String {
    format!(
        "{seconds:.*}",
        (2.0 - seconds.log10().floor()).clamp(0.0, 5.0) as usize
    )
}

fn table(
    grid: &ResultGrid,
    name: &str,
    title: &str,
    cell: impl Fn(&CaseRow, &Run) -> Cell,
) -> Table {
    let line = |row: &CaseRow| {
        let cells = grid.solvers().map(|solver| {
            row.run(solver)
                .map_or(Cell::text(ABSENT), |run| cell(row, run))
        });
        grid.cells(&row.case.place)
            .into_iter()
            .chain(cells)
            .collect()
    };
    let columns: Vec<&str> = grid.axes.iter().copied().chain(grid.solvers()).collect();
    Table::new(
        name,
        title,
        &columns,
        grid.rows.iter().take(MOST_ROWS).map(line).collect(),
    )
}
