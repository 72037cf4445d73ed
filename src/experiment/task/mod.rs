//! What a job does, beyond the default of one certified solve.
//!
//! To add a task, write a file here with a struct for its `[options]` table that implements [`JobTask`], and list it in
//! [`TASKS`]. It runs in the job's own process, in the config's folder, and all of it is under the time limit.

mod lift;
mod map;
mod matrix;
mod path;
mod train;
mod truth;
mod tune;

use std::path::PathBuf;

use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::solver::{Backend, Limits};
use dualgap_core::internal::train::Spec;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::inputs::Inputs;
use crate::record::{Measured, SOLVE};

const TASKS: &[TaskEntry] = &[
    entry::<train::TrainTask>("train"),
    entry::<tune::TuneTask>("tune"),
    entry::<path::PathTask>("path"),
    entry::<matrix::GramTask>("gram"),
    entry::<matrix::ClusterTask>("cluster"),
    entry::<matrix::BaselineTask>("baseline"),
    entry::<map::MapTask>("map"),
    entry::<lift::LiftTask>("lift"),
];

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
pub(super) struct JobContext<'a> {
    pub train: &'a Dataset,
    /// From `test`, `test_fraction` or `test_rows`.
    pub test: Option<&'a Dataset>,
    pub spec: &'a Spec,
    pub backend: &'a dyn Backend,
    pub limits: Limits,
    pub seed: u64,
    pub(super) inputs: &'a Inputs,
}

impl JobContext<'_> {
    /// A file that an option names, found as data is. Its content is already part of the job's key.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.inputs.find(name)
    }
}

type Options = Map<String, Value>;

pub(super) struct TaskEntry {
    name: &'static str,
    pub check: fn(&Options) -> Result<()>,
    pub run: fn(&Options, &JobContext) -> Result<Measured>,
    schema: fn(&mut SchemaGenerator) -> Value,
}

const fn entry<T: JobTask>(name: &'static str) -> TaskEntry {
    fn parsed<T: JobTask>(options: &Options) -> Result<T> {
        T::deserialize(options).map_err(Error::new)
    }
    TaskEntry {
        name,
        check: |options| parsed::<T>(options)?.check(),
        run: |options, job| parsed::<T>(options)?.run(job),
        schema: |generator| generator.subschema_for::<T>().to_value(),
    }
}

pub(super) fn names() -> Vec<&'static str> {
    std::iter::once(SOLVE)
        .chain(TASKS.iter().map(|task| task.name))
        .collect()
}

pub(super) fn find(name: &str) -> Result<&'static TaskEntry> {
    TASKS
        .iter()
        .find(|task| task.name == name)
        .ok_or_else(|| Error::unknown("task", name, &names()))
}

pub(super) fn option_schemas(generator: &mut SchemaGenerator) -> Vec<(&'static str, Value)> {
    TASKS
        .iter()
        .map(|task| (task.name, (task.schema)(generator)))
        .collect()
}
