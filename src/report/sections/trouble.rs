//! Jobs that gave no answer, with their causes.

use crate::record::exhibit::{Cell, Table};
use crate::record::{Conclusion::Ended, Ending};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, group};
use crate::report::words::{self, count, list, spoken};

const MOST_ROWS: usize = 40;

pub(super) fn missing(grid: &ResultGrid) -> Option<String> {
    let planned = grid.manifest.keys().count();
    let stored = grid.runs().map(|run| run.records.len()).sum::<usize>();
    (stored < planned).then(|| {
        format!(
            "This report is incomplete: {} of {} have no result yet. Solvers are compared on the {} that all have tried.",
            words::grouped(planned - stored),
            count(planned, "job"),
            count(grid.comparable().len(), "problem")
        )
    })
}

pub(super) fn off_the_clock(grid: &ResultGrid) -> Option<String> {
    let ended = grid.runs().filter(|run| run.was_ended_off_the_clock());
    let solvers = list(
        group(ended, |run| run.solver)
            .iter()
            .map(|(solver, runs)| format!("{solver} in {}", count(runs.len(), "run"))),
    );
    (!solvers.is_empty()).then(|| {
        format!(
            "Ended before its clock had started, or while it stood: {solvers}. Such a run is not certified, but it does \
             not show that the solver is slow at solving. Raise its `startup_limit`, and have it print `dualgap: start`."
        )
    })
}

pub(super) fn estimated(grid: &ResultGrid) -> Option<String> {
    let jobs = grid
        .runs()
        .flat_map(|run| &run.records)
        .filter(|record| record.has_estimated_bounds())
        .count();
    (jobs > 0).then(|| {
        format!(
            "The bounds of {} are estimates, not proofs: dualgap's first release judged them, with an estimate of \
             rounding. Run the config again to replace them.",
            count(jobs, "job")
        )
    })
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Runs without an answer");
    let runs = grid
        .rows
        .iter()
        .flat_map(|row| row.runs.iter().map(move |run| (row, run, run.worst())));
    let troubled: Vec<_> = runs
        .filter(|(_, _, record)| record.has_failed() || record.ending == Ending::Declined)
        .collect();
    if troubled.is_empty() {
        return section;
    }
    let kinds = group(&troubled, |(_, _, record)| record.conclusion())
        .into_iter()
        .map(|(outcome, runs)| {
            let solvers = list(
                group(&runs, |(_, run, _)| run.solver)
                    .into_iter()
                    .map(|(solver, _)| solver),
            );
            let what = match outcome {
                Ended(Ending::TimeLimit) => "ended at the time limit".into(),
                Ended(Ending::StartupLimit) => "ended before or off their clock".into(),
                Ended(Ending::MemoryLimit) => "over the memory limit".into(),
                Ended(Ending::Invalid) => {
                    return format!("{} on a problem that could not be posed", runs.len());
                }
                other => other.to_string(),
            };
            format!("{} {what} ({solvers})", runs.len())
        });
    section.findings.push(format!(
        "{} gave no answer: {}.",
        count(troubled.len(), "run"),
        kinds.collect::<Vec<_>>().join("; ")
    ));
    let causes = group(&troubled, |(_, run, record)| {
        let cause = record.cause.as_ref().or(record.measured.notes.last());
        (
            run.solver,
            record.conclusion(),
            cause.map_or("", String::as_str),
        )
    });
    if causes.len() > MOST_ROWS {
        section.paragraphs.push(format!(
            "These are the first {MOST_ROWS} of {} causes; results.csv has every job's.",
            causes.len()
        ));
    }
    let rows = causes
        .iter()
        .take(MOST_ROWS)
        .map(|((solver, outcome, cause), runs)| {
            let first = Cell::text(runs[0].0.place.describe());
            vec![
                Cell::text(*solver),
                Cell::text(spoken(outcome)),
                Cell::count(runs.len()),
                first,
                Cell::text(*cause),
            ]
        });
    section.tables.push(Table::new(
        "causes",
        "Causes",
        &["solver", "outcome", "runs", "first problem", "cause"],
        rows.collect(),
    ));
    section
}
