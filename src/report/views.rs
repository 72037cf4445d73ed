//! A folder's numbers and figures for a program that shows them in its own way, as the Python package does.

use dualgap_core::internal::error::{Error, Result};
use serde_json::{Value, json};

use super::grid::{CaseRow, ResultGrid, Run, stem_of};
use super::sections;
use crate::record::Results;
use crate::record::exhibit::Figure;

/// Each solver on each problem, with its repeats as the report takes them together.
pub(crate) fn runs_of(results: &Results) -> Value {
    let grid = ResultGrid::of(results);
    let of_row = |row: &CaseRow| -> Vec<Value> {
        let problem = grid.short_name(row);
        row.runs.iter().map(|run| entry(&problem, run)).collect()
    };
    grid.rows.iter().flat_map(of_row).collect()
}

fn entry(problem: &str, run: &Run) -> Value {
    let (solver, settings) = run.variant();
    let record = run.worst();
    let failure = record.measured.notes.last().filter(|_| record.has_failed());
    let seconds = run.seconds();
    json!({
        "names": {"problem": problem, "solver": solver},
        "settings": settings.to_json(),
        "findings": {
            "verdict": run.outcome(),
            "gap": run.metric("gap"),
            "seconds": seconds.map(|seconds| seconds.median),
            "least_seconds": seconds.map(|seconds| seconds.least),
            "most_seconds": seconds.map(|seconds| seconds.most),
            "cpu_seconds": run.metric("cpu_seconds"),
            "certificate_seconds": run.metric("certify_seconds"),
            "claim": record.measured.claim,
            "iterations": run.metric("iterations"),
            "primal": run.metric("primal"),
            "dual": run.metric("dual"),
            "dual_source": record.measured.dual_source,
            "peak_mb": run.metric("peak_mb"),
            "load": run.metric("load"),
            "version": record.measured.solver_version,
            "cause": record.cause.as_ref().or(failure),
        },
        "trace": run.records[0].measured.trace,
    })
}

/// Leaves out all other solvers and problems, unless none is named. A solver's own name stands for all its settings.
/// A lone problem gets its own figures.
pub(crate) fn keep_only(
    results: &mut Results,
    solvers: &[String],
    problems: &[String],
) -> Result<()> {
    let grid = ResultGrid::of(results);
    let names: Vec<String> = grid.rows.iter().map(|row| grid.short_name(row)).collect();
    let mut is_chosen = vec![problems.is_empty(); names.len()];
    for problem in problems {
        let by_file = || names.iter().position(|name| stem_of(name) == *problem);
        match names
            .iter()
            .position(|name| name == problem)
            .or_else(by_file)
        {
            Some(place) => is_chosen[place] = true,
            None => {
                let stems: Vec<String> = names.iter().map(|name| stem_of(name)).collect();
                return Err(Error::unknown("problem", problem, &stems));
            }
        }
    }
    let mut kept: Vec<String> = Vec::new();
    for solver in solvers {
        let named = grid
            .runs()
            .filter(|run| run.solver == solver || run.variant().0 == solver);
        let before = kept.len();
        kept.extend(named.map(|run| run.solver.to_owned()));
        if kept.len() == before {
            return Err(Error::unknown("solver", solver, &results.manifest.solvers));
        }
    }
    let is_kept = |solver: &String| solvers.is_empty() || kept.contains(solver);
    let manifest = &mut results.manifest;
    let mut is_chosen = is_chosen.into_iter();
    manifest.cases.retain(|_| is_chosen.next() == Some(true));
    if let [only] = &mut manifest.cases[..] {
        only.detailed = true;
    }
    manifest.solvers.retain(is_kept);
    for case in &mut manifest.cases {
        case.slots.retain(|slot| is_kept(&slot.solver));
    }
    Ok(())
}

/// The report's figures.
pub(crate) fn figures_of(results: &Results) -> Vec<Figure> {
    let document = sections::of(&ResultGrid::of(results));
    document
        .parts()
        .flat_map(|section| section.figures.clone())
        .collect()
}
