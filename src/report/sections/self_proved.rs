//! Close to the optimum is one thing, and able to prove it another.

use crate::record::exhibit::{Cell, Table};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run};
use crate::report::statistics::median;
use crate::report::words::{self, cell, list};

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Close to the optimum, and proved by itself").saying(
        "Where an answer has no dual point, or a poor one, the referee finds its own, off the clock. The gap is then the \
         function's distance from the optimum, and the function can be certified, though its solver could not have known.",
    );
    let is_aided = |run: &Run| run.records.iter().any(|record| record.is_aided());
    if !grid.runs().any(is_aided) {
        return section;
    }
    let mut rows = Vec::new();
    let mut helped = Vec::new();
    for solver in grid.solvers() {
        let runs: Vec<&Run> = grid.runs().filter(|run| run.solver == solver).collect();
        let certified = runs.iter().filter(|run| run.is_settled()).count();
        let alone = runs
            .iter()
            .filter(|run| run.is_settled() && !is_aided(run))
            .count();
        let gap = |name: &str| {
            cell(
                median(
                    runs.iter()
                        .filter_map(|run| run.metric(name).or(run.metric("gap"))),
                ),
                words::gap,
            )
        };
        let counts = [runs.len(), certified, alone].map(Cell::count);
        rows.push(
            [Cell::text(solver)]
                .into_iter()
                .chain(counts)
                .chain([gap("gap"), gap("own_gap")])
                .collect(),
        );
        helped.extend(
            (alone < certified)
                .then(|| format!("{solver} ({} of its {certified})", certified - alone)),
        );
    }
    if !helped.is_empty() {
        section.findings.push(format!(
            "Some certified answers needed the referee's dual point: {}.",
            list(helped)
        ));
    }
    let columns = [
        "solver",
        "problems",
        "certified",
        "by itself",
        "median gap",
        "median own gap",
    ];
    section.tables.push(Table::new(
        "self-proved",
        "Certified, with and without the referee",
        &columns,
        rows,
    ));
    section
}
