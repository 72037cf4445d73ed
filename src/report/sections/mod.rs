//! The parts of a report. Each turns the grid of records into findings, tables and figures.

mod accuracy;
mod agreement;
mod axes;
mod charts;
mod claims;
mod convergence;
mod details;
mod difference;
mod externals;
mod growth;
mod metrics;
mod nu_property;
mod plots;
mod problems;
mod provenance;
mod published;
mod scoreboard;
mod self_proved;
mod sensitivity;
mod trouble;
mod versus;

pub(super) use difference::between;

use super::document::Document;
use super::grid::ResultGrid;
use super::words::count;
use crate::record::SOLVE;

pub(super) fn of(grid: &ResultGrid) -> Document {
    let manifest = grid.manifest;
    let mut document = Document {
        title: manifest.name.clone(),
        question: manifest.question.clone(),
        facts: vec![
            count(grid.rows.len(), "problem"),
            count(manifest.solvers.len(), "solver"),
            count(manifest.keys().count(), "job"),
        ],
        findings: Vec::new(),
        sections: Vec::new(),
        solvers: manifest.solvers.clone(),
        configs: manifest.configs.clone(),
    };
    document.findings.extend(
        agreement::contradiction(grid)
            .into_iter()
            .chain(trouble::missing(grid))
            .chain(trouble::off_the_clock(grid))
            .chain(trouble::estimated(grid)),
    );
    document.add(published::section(grid));
    if manifest.task == SOLVE {
        document.add(nu_property::section(grid));
        document.add(scoreboard::section(grid));
        document.add(problems::section(grid));
        document.add(self_proved::section(grid));
        document.add(claims::section(grid));
        document.add(externals::section(grid));
        document.add(versus::section(grid));
        document.add(sensitivity::section(grid));
        document.add(growth::section(grid));
        document.add(agreement::section(grid));
        document.add(accuracy::section(grid));
        for section in axes::sections(grid) {
            document.add(section);
        }
    }
    let mut results = metrics::section(grid);
    plots::add_to(&mut results, grid);
    document.add(results);
    document.add(details::section(grid));
    document.add(trouble::section(grid));
    document.add(provenance::section(grid));
    document.settled()
}
