//! What a job does, beyond the default of one certified solve.
//!
//! To add a task, write a file here with a struct for its `[options]` table that implements [`JobTask`], and list it in
//! [`TASKS`]. It runs in the job's own process, in the config's folder, and all of it is under the time limit.

mod context;
mod lift;
mod map;
mod matrix;
mod path;
mod train;
mod truth;
mod tune;

use dualgap_core::internal::error::{Error, Result};
use schemars::SchemaGenerator;
use serde_json::{Map, Value};

use crate::record::{Measured, SOLVE};
pub(super) use context::JobContext;
use context::JobTask;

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
