//! Handing the jobs that are due to Slurm, as an array and a job that follows it with the report.
//!
//! The script is a constant, and everything else reaches sbatch as an argument, so no name is ever read by a shell.
//! The plan is frozen in the submission's folder, so editing the config does not change what is queued.

mod sbatch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result, refuse};
use serde::{Deserialize, Serialize};

use super::plan::{Entry, Plan};
use super::progress::Progress;
use super::run::{JobState, Runner};
use super::shard::Shard;
use crate::record::{Key, SCHEMA, Store, VERSION, read_versioned, slug};
use sbatch::{SCRIPT_NAME, Sbatch};

const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";

const FROZEN_NAME: &str = "plan.json";
/// Slurm's default MaxArraySize allows indices up to this.
const MOST_TASKS: usize = 1000;
/// For the process that supervises a job.
const SPARE_MB: u64 = 500;

#[derive(Serialize, Deserialize)]
struct Frozen<P> {
    schema: u32,
    version: String,
    plan: P,
    /// Each job that is due, with the start of the record that it is to replace.
    due: Vec<(Key, Option<u64>)>,
    tasks: usize,
}

/// Slurm's ids, and where the logs go.
#[derive(Serialize)]
pub(crate) struct Submitted {
    pub array: String,
    pub report: String,
    pub tasks: usize,
    pub logs: PathBuf,
    /// Where the cluster would not give what the jobs' limits ask.
    pub notes: Vec<String>,
}

/// Submits `due`, which is not empty. With `wait`, returns when the report has been built.
pub(crate) fn submit(run: &Runner, due: &[&JobState], wait: bool) -> Result<Submitted> {
    let plan = run.plan;
    let slurm = &run.plan.slurm;
    run.begin(due)?;
    let entries: Vec<Entry> = due.iter().map(|state| state.entry).collect();
    // With no more tasks than problems, the solvers of one problem are timed on one node.
    let tasks = entries
        .chunk_by(|a, b| std::ptr::eq(a.case, b.case))
        .count()
        .min(slurm.tasks.unwrap_or(MOST_TASKS));
    let folder = new_folder(run.store)?;
    let keys = due.iter().map(|state| {
        (
            state.entry.key.clone(),
            state.stored.as_ref().map(|record| record.stamp.started),
        )
    });
    let frozen = Frozen {
        schema: SCHEMA,
        version: VERSION.into(),
        plan,
        due: keys.collect(),
        tasks,
    };
    atomic_file::write_with(&folder.join(FROZEN_NAME), |file| {
        Ok(serde_json::to_writer(file, &frozen)?)
    })?;
    atomic_file::write(&folder.join(SCRIPT_NAME), SCRIPT)?;

    let job = due[0].entry.job;
    let longest = (1..=tasks)
        .map(|index| {
            Shard {
                index,
                count: tasks,
            }
            .of(&entries)
            .len()
        })
        .max()
        .unwrap_or(1);
    let minutes = (10.0 + longest as f64 * 3.0 * job.seconds_on_the_clock() / 60.0).ceil() as u64;
    let mut sbatch = Sbatch::new(
        &folder,
        slurm,
        job.limits.threads,
        job.limits.memory_mb.saturating_add(SPARE_MB),
        minutes,
    );
    let name = slug(&plan.manifest.name);
    let at_once = slurm
        .at_once
        .map_or_else(String::new, |most| format!("%{most}"));
    let mut own = vec![
        format!("--array=1-{tasks}{at_once}"),
        format!("--job-name={name}"),
    ];
    own.extend(slurm.exclusive.then(|| "--exclusive".into()));
    let array = sbatch.submit(&own, "task-%a.log", "slurm-task")?;
    // After any ending: a task that Slurm itself ended leaves jobs missing, and the report says so.
    let mut own = vec![
        format!("--dependency=afterany:{array}"),
        format!("--job-name={name}-report"),
    ];
    own.extend(wait.then(|| "--wait".into()));
    let report = sbatch
        .submit(&own, "report.log", "slurm-report")
        .map_err(|cause| {
            cause.at(format_args!(
                "the array is job {array}, but the report's job failed"
            ))
        })?;
    Ok(Submitted {
        array,
        report,
        tasks,
        notes: sbatch.notes,
        logs: folder,
    })
}

fn new_folder(store: &Store) -> Result<PathBuf> {
    let parent = store.folder().join("slurm");
    let make = || {
        fs::create_dir_all(&parent)?;
        let is_free = |folder: &PathBuf| {
            !fs::create_dir(folder)
                .is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists)
        };
        fs::canonicalize(
            (1..)
                .map(|number: u64| parent.join(number.to_string()))
                .find(is_free)
                .unwrap_or_default(),
        )
    };
    make().map_err(|cause| Error::in_file(&parent, format_args!("cannot write: {cause}")))
}

/// A submission as a node of the cluster finds it.
pub(crate) struct Submission {
    frozen: Frozen<Plan>,
    pub store: Store,
}

impl Submission {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FROZEN_NAME);
        let frozen = read_versioned::<Frozen<Plan>>(&path)?
            .unwrap_or_else(|| Err("there is no such file".into()));
        let frozen = frozen.map_err(|cause| Error::in_file(&path, cause))?;
        if frozen.version != VERSION {
            refuse!(
                "dualgap {} submitted these jobs, and this is {VERSION}; submit them again",
                frozen.version
            );
        }
        Ok(Self {
            frozen,
            store: Store::at(folder.join("../..")),
        })
    }

    pub fn run<'a>(&'a self, progress: &'a dyn Progress) -> Runner<'a> {
        Runner {
            plan: &self.frozen.plan,
            store: &self.store,
            width: 1,
            progress,
        }
    }

    /// Does the share of the array's task that this process is.
    pub fn do_task(&self, progress: &dyn Progress) -> Result<usize> {
        let Frozen {
            plan, due, tasks, ..
        } = &self.frozen;
        let shard: Shard = format!(
            "{}/{tasks}",
            env::var("SLURM_ARRAY_TASK_ID").unwrap_or_default()
        )
        .parse()?;
        let keys: HashSet<&Key> = due.iter().map(|(key, _)| key).collect();
        let entries: Vec<Entry> = plan
            .entries()
            .into_iter()
            .filter(|entry| keys.contains(entry.key))
            .collect();
        let mut states = Vec::new();
        for entry in shard.of(&entries) {
            let stored = self.store.whole_record(entry.key)?;
            let is_due = stored.as_ref().is_none_or(|record| {
                due.contains(&(record.key.clone(), Some(record.stamp.started)))
            });
            states.push(JobState {
                entry,
                stored,
                is_due,
            });
        }
        self.run(progress).run_jobs(
            &states
                .iter()
                .filter(|state| state.is_due)
                .collect::<Vec<_>>(),
            !plan.slurm.exclusive,
        )
    }
}
