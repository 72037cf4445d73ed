//! Handing the jobs that are due to Slurm, as an array and a job that follows it with the report.
//!
//! The script is a constant, and everything else reaches sbatch as an argument, so no name is ever read by a shell.
//! The plan is frozen in the submission's folder, so editing the config does not change what is queued.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use dualgap_core::atomic_file;
use dualgap_core::error::{Error, Result, refuse};
use serde::{Deserialize, Serialize};

use super::plan::{Entry, Plan, Shard};
use super::run::{JobState, Progress, Runner};
use crate::record::{Key, SCHEMA, Store, VERSION, read_versioned, slug};

const SCRIPT: &str = "#!/bin/sh\nexec \"$@\"\n";
const SCRIPT_NAME: &str = "task.sh";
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
}

/// Submits `due`, which is not empty. With `wait`, returns when the report has been built.
pub(crate) fn submit(run: &Runner, due: &[&JobState], wait: bool) -> Result<Submitted> {
    let (plan, slurm) = (run.plan, &run.plan.slurm);
    run.check_data(due)?;
    run.store.put_manifest(&plan.manifest)?;
    let tasks = due.len().min(slurm.tasks.unwrap_or(MOST_TASKS));
    let folder = new_folder(run.store)?;
    let keys =
        due.iter().map(|state| (state.entry.key.clone(), state.stored.as_ref().map(|record| record.stamp.started)));
    let frozen = Frozen { schema: SCHEMA, version: VERSION.into(), plan, due: keys.collect(), tasks };
    atomic_file::write_with(&folder.join(FROZEN_NAME), |file| Ok(serde_json::to_writer(file, &frozen)?))?;
    atomic_file::write(&folder.join(SCRIPT_NAME), SCRIPT)?;

    let job = due[0].entry.job;
    let entries: Vec<Entry> = due.iter().map(|state| state.entry).collect();
    let longest = (1..=tasks).map(|index| Shard { index, count: tasks }.of(&entries).len()).max().unwrap_or(1);
    let minutes = |steps: usize| (10.0 + steps as f64 * 3.0 * job.seconds_on_the_clock() / 60.0).ceil().to_string();
    let name = slug(&plan.manifest.name);
    let mut common = vec![
        format!("--cpus-per-task={}", job.limits.threads),
        format!("--mem={}M", slurm.memory_mb.unwrap_or(job.limits.memory_mb.saturating_add(SPARE_MB))),
        format!("--time={}", slurm.time.clone().unwrap_or_else(|| minutes(longest))),
    ];
    common.extend(slurm.partition.iter().map(|partition| format!("--partition={partition}")));
    common.extend(slurm.account.iter().map(|account| format!("--account={account}")));
    common.extend_from_slice(&slurm.options);

    let at_once = slurm.at_once.map_or_else(String::new, |most| format!("%{most}"));
    let mut own =
        vec![format!("--array=1-{tasks}{at_once}"), format!("--job-name={name}"), "--output=task-%a.log".into()];
    own.extend(slurm.exclusive.then(|| "--exclusive".into()));
    let array = sbatch(&folder, &common, &own, "slurm-task")?;
    // After any ending: a task that Slurm itself ended leaves jobs missing, and the report says so.
    let mut own = vec![
        format!("--dependency=afterany:{array}"),
        format!("--job-name={name}-report"),
        "--output=report.log".into(),
    ];
    own.extend(wait.then(|| "--wait".into()));
    let report = sbatch(&folder, &common, &own, "slurm-report")
        .map_err(|cause| cause.at(format_args!("the array is job {array}, but the report's job failed")))?;
    Ok(Submitted { array, report, tasks, logs: folder })
}

fn new_folder(store: &Store) -> Result<PathBuf> {
    let parent = store.folder().join("slurm");
    let make = || {
        fs::create_dir_all(&parent)?;
        let is_free = |folder: &PathBuf| {
            !fs::create_dir(folder).is_err_and(|cause| cause.kind() == std::io::ErrorKind::AlreadyExists)
        };
        fs::canonicalize((1..).map(|number: u64| parent.join(number.to_string())).find(is_free).unwrap_or_default())
    };
    make().map_err(|cause| Error::in_file(&parent, format_args!("cannot write: {cause}")))
}

/// Gives the new job's id. The job starts in `folder`.
fn sbatch(folder: &Path, common: &[String], own: &[String], command: &str) -> Result<String> {
    let program: OsString = env::current_exe().map_err(Error::new)?.into();
    let mut sbatch = Command::new("sbatch");
    sbatch
        .arg("--parsable")
        .args(common)
        .args(own)
        .arg(SCRIPT_NAME)
        .arg(program)
        .args(["internal", command])
        .arg(folder);
    let output = sbatch.current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|cause| {
        Error::new(format_args!("cannot run sbatch: {cause}; --slurm is for a machine that can submit to Slurm"))
    })?;
    let id: String = String::from_utf8_lossy(&output.stdout).chars().take_while(char::is_ascii_digit).collect();
    match (id.is_empty(), output.status.success()) {
        (false, true) => Ok(id),
        (false, false) => refuse!("Slurm's job {id} ended with {}; its log is in {}", output.status, folder.display()),
        (true, _) => refuse!(
            "sbatch refused the job: {}",
            String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ")
        ),
    }
}

/// A submission as a node of the cluster finds it.
pub(crate) struct Submission {
    frozen: Frozen<Plan>,
    pub store: Store,
}

impl Submission {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(FROZEN_NAME);
        let frozen = read_versioned::<Frozen<Plan>>(&path)?.unwrap_or_else(|| Err("there is no such file".into()));
        let frozen = frozen.map_err(|cause| Error::in_file(&path, cause))?;
        if frozen.version != VERSION {
            refuse!("dualgap {} submitted these jobs, and this is {VERSION}; submit them again", frozen.version);
        }
        Ok(Self { frozen, store: Store::at(folder.join("../..")) })
    }

    pub fn run<'a>(&'a self, progress: &'a dyn Progress) -> Runner<'a> {
        Runner { plan: &self.frozen.plan, store: &self.store, width: 1, progress }
    }

    /// Does the share of the array's task that this process is.
    pub fn do_task(&self, progress: &dyn Progress) -> Result<usize> {
        let Frozen { plan, due, tasks, .. } = &self.frozen;
        let shard: Shard = format!("{}/{tasks}", env::var("SLURM_ARRAY_TASK_ID").unwrap_or_default()).parse()?;
        let keys: HashSet<&Key> = due.iter().map(|(key, _)| key).collect();
        let entries: Vec<Entry> = plan.entries().into_iter().filter(|entry| keys.contains(entry.key)).collect();
        let mut states = Vec::new();
        for entry in shard.of(&entries) {
            let stored = self.store.whole_record(entry.key)?;
            let is_due =
                stored.as_ref().is_none_or(|record| due.contains(&(record.key.clone(), Some(record.stamp.started))));
            states.push(JobState { entry, stored, is_due });
        }
        self.run(progress)
            .run_jobs(&states.iter().filter(|state| state.is_due).collect::<Vec<_>>(), !plan.slurm.exclusive)
    }
}
