//! External solvers: their versions, and their own clocks beside ours.

use crate::record::NO_TRACE;
use crate::record::exhibit::{Cell, Table};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run, group};
use crate::report::statistics::median;
use crate::report::words::{self, ABSENT, cell, count, list};

/// Two clocks differ much past this factor and these seconds, which a busy machine explains.
const LARGE_FACTOR: f64 = 1.5;
const LARGE_SECONDS: f64 = 0.05;

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("External solvers").saying(
        "A solver's time runs from samples in memory to its answer. It is measured between the marks that the solver \
         prints. Without marks its own word is taken, and without that the time of its whole process. These are medians.",
    );
    let mut rows = Vec::new();
    for (solver, runs) in group(
        grid.runs()
            .filter(|run| run.metric("process_seconds").is_some()),
        |run| run.solver,
    ) {
        let records = runs.iter().flat_map(|run| &run.records);
        let versions = group(
            records
                .clone()
                .filter_map(|record| record.measured.solver_version.as_deref()),
            |&text| text,
        );
        if versions.len() > 1 {
            section.findings.push(format!(
                "The results of {solver} come from {} versions of it.",
                versions.len()
            ));
        }
        section.findings.extend(about_clock(solver, &runs));
        let fault = records
            .flat_map(|record| &record.measured.notes)
            .find(|note| note.starts_with(NO_TRACE));
        section
            .findings
            .extend(fault.map(|fault| format!("For a run of {solver} {fault}.")));
        let version = if versions.is_empty() {
            ABSENT.into()
        } else {
            list(versions.into_iter().map(|(text, _)| text))
        };
        let times = [
            "seconds",
            "own_seconds",
            "measured_seconds",
            "process_seconds",
        ]
        .map(|name| {
            cell(
                median(runs.iter().filter_map(|run| run.metric(name))),
                words::digits(3),
            )
        });
        rows.push(
            [Cell::text(solver), Cell::text(version)]
                .into_iter()
                .chain(times)
                .collect(),
        );
    }
    if !rows.is_empty() {
        let columns = [
            "solver",
            "version",
            super::charts::SECONDS_LABEL,
            "its own (s)",
            "measured (s)",
            "process (s)",
        ];
        section.tables.push(Table::new(
            "externals",
            "Versions and clocks of the external solvers",
            &columns,
            rows,
        ));
    }
    section
}

fn about_clock(solver: &str, runs: &[&Run]) -> Option<String> {
    let unmarked = runs
        .iter()
        .filter(|run| run.metric("measured_seconds").is_none());
    let rest = median(
        unmarked.filter_map(|run| Some(run.metric("process_seconds")? - run.metric("seconds")?)),
    );
    let pairs = runs.iter().filter_map(|run| {
        Some((
            run.metric("own_seconds")?,
            run.metric("measured_seconds")
                .or(run.metric("process_seconds"))?,
        ))
    });
    let apart =
        |&(own, ours): &(f64, f64)| own.max(ours) > LARGE_FACTOR * own.min(ours) + LARGE_SECONDS;
    let large: Vec<(f64, f64)> = pairs.filter(apart).collect();
    let worst = large
        .iter()
        .max_by(|a, b| (a.0 - a.1).abs().total_cmp(&(b.0 - b.1).abs()));
    let difference = worst.map(|&(own, ours)| {
        let runs = count(large.len(), "run");
let own = words::duration(own);
let ours = words::duration(ours);
        format!("its own time differs much from the measured one in {runs}, at worst {own} against {ours}")
    });
    let remark = match (rest, difference) {
        (Some(0.0), None) => "it neither marks nor reports its time, so its start-up counts".into(),
        (Some(_), Some(difference)) => {
            format!("it is timed by its own clock, and {difference}, start-up included")
        }
        (Some(rest), None) => {
            format!(
                "it is timed by its own clock, and its process took {} more",
                words::duration(rest)
            )
        }
        (None, difference) => difference?,
    };
    Some(format!("Read the times of {solver} with care: {remark}."))
}
