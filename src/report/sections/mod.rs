//! The parts of a report. Each turns the grid of records into findings, tables and figures.

mod accuracy;
mod agreement;
mod axes;
mod claims;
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
mod trouble;
mod versus;

pub(super) use difference::between;

use super::document::Document;
use super::grid::ResultGrid;
use super::words::count;
use crate::record::SOLVE;
use crate::record::exhibit::Axis;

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
        document.add(growth::section(grid));
        document.add(agreement::section(grid));
        document.add(accuracy::section(grid));
        axes::sections(grid)
            .into_iter()
            .for_each(|section| document.add(section));
    }
    document.add(metrics::section(grid));
    document.add(details::section(grid));
    document.add(trouble::section(grid));
    document.add(provenance::section(grid));
    document.settled()
}

/// A gap at rounding level may be zero or below, which a logarithmic axis cannot show.
const GAP_FLOOR: f64 = 1e-16;
const GAP_LABEL: &str = "relative duality gap";
const SECONDS_LABEL: &str = "time without certificate (s)";

/// An axis that is logarithmic where the values are positive and far apart.
fn axis_for(label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
    let (least, most) = values
        .into_iter()
        .fold((f64::INFINITY, 0.0_f64), |(a, b), value| {
            (a.min(value), b.max(value))
        });
    if least > 0.0 && most > 30.0 * least {
        Axis::log(label)
    } else {
        Axis::linear(label)
    }
}

/// The gap that was asked for, if it is the same everywhere.
fn asked_gap(grid: &ResultGrid) -> Option<f64> {
    let first = grid.rows.first()?.case.asked_gap;
    grid.rows
        .iter()
        .all(|row| row.case.asked_gap == first)
        .then_some(first)
}

/// `text`, and after it the panel's name if it has one.
fn titled(text: &str, panel: &crate::record::Place) -> String {
    if panel.levels().next().is_none() {
        text.into()
    } else {
        format!("{text}: {}", panel.describe())
    }
}
