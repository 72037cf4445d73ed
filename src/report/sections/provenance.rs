//! Every run, and what it takes to repeat them.

use dualgap_core::internal::data::Note;

use super::metrics::names;
use crate::record::exhibit::{Cell, Table};
use crate::record::{Record, SOLVE};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, group};

use crate::report::words::{self, ABSENT, cell, count, list, spoken};

/// A browser lays out this many rows at once without a pause.
const MOST_LISTED: usize = 3000;

pub(super) fn section(grid: &ResultGrid) -> Section {
    let manifest = grid.manifest;
    let records = group(
        grid.runs().flat_map(|run| &run.records).copied(),
        |record| &record.key,
    );
    let records: Vec<&Record> = records.into_iter().map(|(_, same)| same[0]).collect();
    let mut section = Section::new("How this was run");
    let machines = group(&records, |record| &record.stamp.machine.id);
    let beside = side_by_side(&records);
    let among_strangers = records
        .iter()
        .filter(|record| record.stamp.among_strangers)
        .count();
    let mut caveats = Vec::new();
    caveats.extend((beside > 0).then(|| {
        format!(
            "{beside} of {} shared a machine with another of them",
            count(records.len(), "job")
        )
    }));
    caveats.extend((among_strangers > 0).then(|| {
        format!(
            "{} ran on cluster nodes that others could use too",
            count(among_strangers, "job")
        )
    }));
    caveats.extend(
        (machines.len() > 1).then(|| format!("they come from {} machines", machines.len())),
    );
    let timing = if caveats.is_empty() {
        "each job ran in its own process, one at a time".into()
    } else {
        caveats.join("; ")
    };
    section.findings.extend(
        (!caveats.is_empty() && manifest.task == SOLVE)
            .then(|| format!("Read the times with care: {timing}.")),
    );

    let distinct = |texts: Vec<String>| {
        list(
            group(texts, String::clone)
                .into_iter()
                .map(|(text, _)| text),
        )
    };
    let of_jobs = |pointer: &str| {
        distinct(
            records
                .iter()
                .filter_map(|record| Some(record.job.pointer(pointer)?.as_f64()?.to_string()))
                .collect(),
        )
    };
    let hardware = records.iter().map(|record| &record.stamp.machine);
    let facts = [
        ("versions", manifest.versions.clone()),
        (
            "CPU",
            distinct(
                hardware
                    .map(|machine| {
                        format!(
                            "{} ({}, {})",
                            machine.cpu,
                            count(machine.cores, "core"),
                            machine.system
                        )
                    })
                    .collect(),
            ),
        ),
        (
            "seed",
            list(grid.levels("seed").iter().map(|level| level.0.as_str())),
        ),
        (
            "limits of a job",
            format!(
                "{} s, {} MB, threads: {}",
                of_jobs("/limits/seconds"),
                of_jobs("/limits/memory_mb"),
                of_jobs("/limits/threads")
            ),
        ),
        (
            "repeats",
            grid.runs()
                .map(|run| run.records.len())
                .max()
                .unwrap_or(0)
                .to_string(),
        ),
        ("timing", timing),
        ("times", what_is_timed(&manifest.task).into()),
        ("data", manifest.presentation.credit.clone()),
    ];
    let rows = facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| vec![Cell::text(name), Cell::text(value)]);
    let notes = grid.runs().flat_map(|run| {
        run.worst()
            .measured
            .data_notes
            .iter()
            .map(|note| (run.case.place.on(&["data"]), note))
    });
    let notes: Vec<_> = group(notes, Clone::clone)
        .into_iter()
        .map(|((data, note), _)| (data.describe(), note))
        .collect();
    let warnings = notes.iter().filter_map(|(data, note)| {
        Some(format!(
            "Look at {data} again: {}.",
            Note::stored_warning(note)?
        ))
    });
    section.findings.extend(warnings);
    let rows = rows.chain(
        notes
            .iter()
            .map(|(data, note)| vec![Cell::text(data), Cell::text(*note)]),
    );
    section.tables.push(Table::new(
        "setting",
        "The setting",
        &["item", "value"],
        rows.collect(),
    ));
    if grid.rows.len() > 1 && !names(grid).is_empty() {
        let runs = grid.runs().count();
        let title = if runs > MOST_LISTED {
            format!("The first {MOST_LISTED} runs; results.csv has all")
        } else {
            format!("All {}", count(runs, "run"))
        };
        section.folds.push(Section {
            tables: vec![every_run(grid)],
            is_appendix: true,
            ..Section::new(title)
        });
    }
    section
}

fn what_is_timed(task: &str) -> &'static str {
    if task == SOLVE {
        "from samples in memory to the answer, without the certificate unless they say so"
    } else {
        "of the whole task, with any certificates, unless they say otherwise"
    }
}

/// How many jobs overlapped another in time on one machine, whichever runs or shards they belonged to.
fn side_by_side(records: &[&Record]) -> usize {
    let mut stamps: Vec<_> = records.iter().map(|record| &record.stamp).collect();
    stamps.sort_by_key(|stamp| (&stamp.machine.id, stamp.started));
    let on_one_machine = stamps
        .chunk_by(|a, b| a.machine.id == b.machine.id)
        .map(|stamps| {
            let mut busy_until = 0;
            let overlaps = stamps.iter().enumerate().filter(|(k, stamp)| {
                let overlaps = stamp.started < busy_until
                    || stamps
                        .get(k + 1)
                        .is_some_and(|next| next.started < stamp.ended);
                busy_until = busy_until.max(stamp.ended);
                overlaps
            });
            overlaps.count()
        });
    on_one_machine.sum()
}

fn every_run(grid: &ResultGrid) -> Table {
    let rows = grid.runs().take(MOST_LISTED).map(|run| {
        let claim = run.worst().measured.claim.map_or(ABSENT.into(), spoken);
        let words = [run.solver.into(), claim, spoken(run.outcome())].map(Cell::text);
        let numbers = [
            cell(run.metric("gap"), words::gap),
            cell(run.metric("seconds"), words::digits(3)),
            cell(run.metric("peak_mb"), words::digits(3)),
        ];
        grid.cells(&run.case.place)
            .into_iter()
            .chain(words)
            .chain(numbers)
            .collect()
    });
    let columns: Vec<&str> = grid
        .axes
        .iter()
        .copied()
        .chain([
            "solver",
            "claim",
            "verdict",
            "gap",
            super::charts::SECONDS_LABEL,
            "peak memory (MB)",
        ])
        .collect();
    Table::new(
        "runs",
        "Claim, verdict, gap and time of each run",
        &columns,
        rows.collect(),
    )
}
