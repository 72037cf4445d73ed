//! Result folders and the standard test set, as the program sees them.

use std::path::PathBuf;

use dualgap::hosted;
use dualgap_core::internal::train::Options;
use pyo3::prelude::*;
use serde_json::json;

use crate::data::Data;
use crate::work;

#[pyfunction]
pub fn testset_names() -> Vec<String> {
    hosted::testset_names()
}

/// Its data, and the JSON of its options.
#[pyfunction]
pub fn testset_problem(py: Python, name: String) -> PyResult<(Data, String)> {
    work::run(py, move || {
        let (data, spec) = hosted::testset_problem(&name)?;
        Ok((Data(data), json!(Options::from(&spec)).to_string()))
    })
}

/// The JSON of a row for each solver on each problem.
#[pyfunction]
pub fn runs(py: Python, folder: PathBuf) -> PyResult<String> {
    work::run(py, move || Ok(hosted::runs(&folder)?.to_string()))
}

/// The JSON of the report's figures for some solvers and problems.
#[pyfunction]
pub fn figures(
    py: Python,
    folder: PathBuf,
    solvers: Vec<String>,
    problems: Vec<String>,
) -> PyResult<String> {
    work::run(py, move || {
        Ok(hosted::figures(&folder, &solvers, &problems)?.to_string())
    })
}
