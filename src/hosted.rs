//! What the Python package needs of the program, beside running it. It changes freely.

use std::path::Path;

use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::{Certificate, Dataset, ExactPath, Posed, Spec};
use serde_json::{Value, json};

pub use crate::cli::{out_of_memory, run_hosted};
use crate::exhibits;
use crate::experiment::{Plan, testset};
use crate::record::{Results, Store};
use crate::report;

/// The names of the standard test set's problems.
pub fn testset_names() -> Vec<String> {
    testset::optima()
        .into_iter()
        .map(|optimum| optimum.name)
        .collect()
}

/// The standard test set's problem of this name.
pub fn testset_problem(name: &str) -> Result<(Dataset, Spec)> {
    let plan = Plan::of(&testset::source(&[name.into()], Default::default())?, None)?;
    match plan
        .manifest
        .cases
        .iter()
        .find(|case| testset::name_of(case) == name)
    {
        Some(case) => plan.training_of(case),
        None => Err(Error::unknown("problem", name, &testset_names())),
    }
}

fn results_in(folder: &Path) -> Result<Results> {
    let store = Store::at(folder);
    Results::load(&store, store.manifest()?)
}

/// A row for each solver on each problem of a result folder, with its trace.
pub fn runs(folder: &Path) -> Result<Value> {
    Ok(report::runs_of(&results_in(folder)?))
}

/// The figures that the report would have if the folder held only these solvers and these data sets, or all where
/// none is named.
pub fn figures(folder: &Path, solvers: &[String], problems: &[String]) -> Result<Value> {
    let mut results = results_in(folder)?;
    let all_solvers = results.manifest.solvers.clone();
    report::keep_only(&mut results, solvers, problems)?;
    Ok(json!({"solvers": all_solvers, "figures": report::figures_of(&results)}))
}

/// The picture of an answer, with its support vectors.
pub fn boundary(posed: &Posed, found: &Certificate, train: &Dataset) -> Result<Value> {
    let rule = exhibits::boundary::Rule::of_answer(posed, found, train);
    match rule.and_then(|rule| rule.picture().or_else(|| rule.profile())) {
        Some(figure) => Ok(json!(figure)),
        None => refuse!("there is no picture of this answer"),
    }
}

/// The figures of a path.
pub fn path_figures(path: &ExactPath, posed: &Posed, train: &Dataset) -> Result<Value> {
    let samples = path.samples(posed, train, None)?;
    Ok(json!(
        exhibits::path::exhibit(path, posed, &samples).figures
    ))
}
