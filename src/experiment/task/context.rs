//! What a task is, and what it is given.

use std::path::PathBuf;

use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::solver::{Backend, Limits};
use dualgap_core::internal::train::Spec;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::experiment::inputs::Inputs;
use crate::record::Measured;

/// A task's options. Derive them with `#[serde(deny_unknown_fields)]`; their comments go into the JSON Schema.
pub(super) trait JobTask: DeserializeOwned + JsonSchema {
    /// Sets `verdict` where there are solves, `metrics` such as `test_error`, and an `exhibit`, whose first finding
    /// may open the report. `seconds` is added unless it is set. An error makes the job an `invalid` row.
    fn run(&self, job: &JobContext) -> Result<Measured>;

    /// Refuses bad options before any job runs.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// One point of the grid, with one solver.
pub(in crate::experiment) struct JobContext<'a> {
    pub train: &'a Dataset,
    /// From `test`, `test_fraction` or `test_rows`.
    pub test: Option<&'a Dataset>,
    pub spec: &'a Spec,
    pub backend: &'a dyn Backend,
    pub limits: Limits,
    pub seed: u64,
    pub inputs: &'a Inputs,
}

impl JobContext<'_> {
    /// A file that an option names, found as data is. Its content is already part of the job's key.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.inputs.find(name)
    }
}
