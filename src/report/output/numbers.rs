//! Every job's numbers, for other programs.

use serde_json::{Value, json};

use crate::record::exhibit::{Cell, Table};
use crate::record::{Case, Measured, Record, Results, SOLVE};

use crate::report::grid::{FOUND, group, level_cell};

/// Each stored job with its case, its solver's name and its repeat, counted from 1.
fn jobs(results: &Results) -> impl Iterator<Item = (&Case, &str, usize, &Record)> {
    let slots = results
        .manifest
        .cases
        .iter()
        .flat_map(|case| case.slots.iter().map(move |slot| (case, slot)));
    slots.flat_map(move |(case, slot)| {
        let repeats = slot.repeats.iter().zip(1..);
        repeats.filter_map(move |(key, repeat)| {
            Some((
                case,
                slot.solver.as_str(),
                repeat,
                results.records.get(key)?,
            ))
        })
    })
}

pub(super) fn table(results: &Results) -> Table {
    let axes = results.manifest.axes();
    let metrics = group(
        jobs(results).flat_map(|(.., record)| record.measured.metrics.names()),
        |&name| name,
    );
    let row = |(case, solver, repeat, record): (&Case, &str, usize, &Record)| {
        let mut row: Vec<Cell> = axes
            .iter()
            .map(|axis| level_cell(case.place.level(axis)))
            .collect();
        row.extend([Cell::text(solver), Cell::count(repeat)]);
        row.extend(
            [
                record
                    .measured
                    .claim
                    .map(|claim| claim.to_string())
                    .unwrap_or_default(),
                record.conclusion().to_string(),
            ]
            .map(Cell::text),
        );
        row.extend(metrics.iter().map(|(name, _)| Cell {
            value: record.metric(name),
            ..Cell::text("")
        }));
        let Measured {
            dual_source,
            own_verdict,
            solver_version,
            ..
        } = &record.measured;
        let words = [
            json!(dual_source),
            json!(own_verdict),
            json!(solver_version),
        ];
        row.extend(words.map(|word| Cell::text(word.as_str().unwrap_or_default())));
        let notes: Vec<&str> = record
            .cause
            .iter()
            .chain(&record.measured.notes)
            .map(String::as_str)
            .collect();
        row.extend([
            Cell::text(notes.join("; ")),
            Cell::text(record.key.to_string()),
        ]);
        row
    };
    let metric_columns = metrics.iter().map(|(name, _)| {
        if axes.contains(name) {
            format!("{name}{FOUND}")
        } else {
            (*name).into()
        }
    });
    let leading = axes
        .iter()
        .chain(&["solver", "repeat", "claim", "verdict"])
        .map(|&name| name.to_owned());
    let columns: Vec<String> = leading
        .chain(metric_columns)
        .chain(
            [
                "dual_source",
                "own_verdict",
                "solver_version",
                "notes",
                "key",
            ]
            .map(Into::into),
        )
        .collect();
    Table::new("results", "", &columns, jobs(results).map(row).collect())
}

pub(super) fn json(results: &Results, findings: &[String]) -> Value {
    let job = |(case, solver, repeat, record): (&Case, &str, usize, &Record)| {
        json!({
            "problem": case.place.to_json(), "solver": solver, "repeat": repeat, "key": record.key,
            "claim": record.measured.claim, "verdict": record.conclusion().to_string(), "cause": record.cause,
            "estimated_bounds": record.has_estimated_bounds(), "dual_source": record.measured.dual_source,
            "own_verdict": record.measured.own_verdict, "solver_version": record.measured.solver_version,
            "notes": record.measured.notes, "metrics": record.measured.metrics, "trace": record.measured.trace,
        })
    };
    let agreement = results.manifest.cases.iter().filter_map(|case| {
        let review = results.review(case)?;
        Some(json!({"problem": case.place.to_json(), "finding": review.finding()?, "pairs": review.pairs, "notes": review.notes}))
    });
    let manifest = &results.manifest;
    json!({
        "schema": 1, "name": manifest.name, "task": manifest.task, "versions": manifest.versions,
        "seconds_include_certificate": manifest.task != SOLVE, "findings": findings,
        "jobs": jobs(results).map(job).collect::<Value>(), "agreement": agreement.collect::<Value>(),
    })
}
