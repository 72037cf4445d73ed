//! Doing what a plan has and its store lacks.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::ValueEnum;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::parallel::try_each;
use dualgap_core::{Stop, Threads};
use rayon::prelude::*;

use super::execute;
use super::job::Job;
use super::plan::{Entry, Plan};
use super::progress::Progress;
use super::samples::{Data, Origin};
use super::shard::Shard;
use crate::record::{Key, Record, SOLVE, Store};

/// Which stored jobs are to run again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Rerun {
    /// Those that crashed, failed or passed a limit without an answer
    Failed,
    /// Every one
    All,
}

#[derive(Debug, Clone, Copy, Default, serde::Serialize)]
pub(crate) struct Tally {
    /// In the whole grid, whatever the shard.
    pub total: usize,
    pub ran: usize,
    pub reused: usize,
}

pub(crate) struct Runner<'a> {
    pub plan: &'a Plan,
    pub store: &'a Store,
    /// How many processes run side by side.
    pub width: usize,
    pub progress: &'a dyn Progress,
}

/// A job of this shard, with its stored record if it has one.
pub(crate) struct JobState<'a> {
    pub entry: Entry<'a>,
    pub stored: Option<Record>,
    pub is_due: bool,
}

impl<'a> Runner<'a> {
    pub fn survey(&self, shard: Option<Shard>, rerun: Option<Rerun>) -> Result<Vec<JobState<'a>>> {
        let entries = self.plan.entries();
        let state = |entry: Entry<'a>| {
            let stored = self.store.whole_record(entry.key)?;
            let is_due = stored.as_ref().is_none_or(|record| {
                rerun == Some(Rerun::All) || (rerun.is_some() && record.has_failed())
            });
            Ok(JobState {
                entry,
                stored,
                is_due,
            })
        };
        shard
            .map_or_else(|| entries.clone(), |shard| shard.of(&entries))
            .into_par_iter()
            .map(state)
            .collect()
    }

    /// Reads each file that these jobs need, so that bad data is one error now and not a row for each job later.
    pub fn check_data(&self, due: &[&JobState]) -> Result<()> {
        let mut seen = HashSet::new();
        for job in due
            .iter()
            .map(|state| state.entry.job)
            .filter(|job| !matches!(job.data.origin, Origin::Generator(_)))
        {
            if seen.insert(
                serde_json::json!(Data {
                    n: None,
                    ..job.data.clone()
                })
                .to_string(),
            ) {
                job.data.read(&self.plan.inputs, job.seed)?;
            }
        }
        Ok(())
    }

    /// Makes the store this plan's, once its data is known to be sound.
    pub(super) fn begin(&self, due: &[&JobState]) -> Result<()> {
        self.check_data(due)?;
        self.store.put_manifest(&self.plan.manifest)?;
        let jobs = || self.plan.jobs.values();
        let sources = jobs().flat_map(|job| job.solver.sources());
        let contents = jobs()
            .flat_map(Job::contents)
            .chain(sources.map(|(_, content)| content));
        let paths: HashSet<_> = contents
            .flat_map(|content| self.plan.inputs.path(content))
            .collect();
        self.store
            .put_input_paths(paths.into_iter().map(Into::into))
    }

    /// Runs the jobs that are due, and then the reviews and proofs that they make possible.
    pub fn complete(&self, survey: &[JobState]) -> Result<Tally> {
        let due: Vec<&JobState> = survey.iter().filter(|state| state.is_due).collect();
        self.begin(&due)?;
        let ran = self.run_jobs(&due, false)?;
        self.review()?;
        self.prove()?;
        Ok(Tally {
            total: self.plan.jobs.len(),
            ran,
            reused: survey.len() - ran,
        })
    }

    /// How many it ran. A job that another process is at is put off, and then waited for.
    pub(super) fn run_jobs(&self, due: &[&JobState], among_strangers: bool) -> Result<usize> {
        let ran = AtomicUsize::new(0);
        let attempt = |JobState { entry, stored, .. }: &JobState, wait: bool| -> Result<bool> {
            let Some(_claim) = self.store.claim(&entry.key.to_string(), wait)? else {
                return Ok(false);
            };
            let current = self.store.whole_record(entry.key)?;
            if current.is_none() || current == *stored {
                self.progress.starting(&format!(
                    "{} on {}",
                    entry.solver,
                    entry
                        .case
                        .place
                        .on(&["data", "kernel", "n", "C"])
                        .describe()
                ));
                let (record, solution) = execute::job(
                    entry.key,
                    entry.job,
                    &self.plan.inputs,
                    self.store,
                    among_strangers,
                )?;
                self.store
                    .put_record(&record, solution.as_ref().map(String::as_bytes))?;
                ran.fetch_add(1, Ordering::Relaxed);
            }
            self.progress.stepped();
            Ok(true)
        };
        self.progress.stage("running", due.len());
        let is_done = self.side_by_side(due, |state| attempt(state, false))?;
        let put_off: Vec<_> = due
            .iter()
            .zip(is_done)
            .filter(|(_, is_done)| !is_done)
            .collect();
        self.side_by_side(&put_off, |(state, _)| attempt(state, true))?;
        Ok(ran.into_inner())
    }

    /// Compares the answers to each problem that has all its jobs and no current review.
    pub fn review(&self) -> Result<()> {
        let due = self.plan.manifest.cases.par_iter().map(|case| {
            let Some(key) = &case.review else {
                return Ok(None);
            };
            let records = self.records(case.reviewed())?;
            let answers = records
                .iter()
                .filter(|record| record.has_solution())
                .count();
            let is_ready =
                records.len() == case.reviewed().len() && answers > usize::from(!case.detailed);
            let is_current = self.store.review(key)?.is_some_and(|review| {
                review.is_of(|key| records.iter().find(|record| record.key == *key))
            });
            Ok((is_ready && !is_current).then_some((key, case, records)))
        });
        let due: Vec<_> = due.filter_map(Result::transpose).collect::<Result<_>>()?;
        self.progress.stage("comparing", due.len());
        self.side_by_side(&due, |(key, case, records)| {
            let job = &self.plan.jobs[&records[0].key];
            let review = execute::review(
                key,
                job,
                records,
                case.detailed,
                &self.plan.inputs,
                self.store,
            )?;
            self.store.put_review(&review)?;
            self.progress.stepped();
            Ok(())
        })?;
        Ok(())
    }

    /// Gives each stored answer its proof file, if the config asks for them. Repeats share the first one's.
    pub fn prove(&self) -> Result<()> {
        if !self.plan.wants_proofs {
            return Ok(());
        }
        let cases = &self.plan.manifest.cases;
        self.progress.stage("writing proofs", cases.len());
        self.side_by_side(cases, |case| {
            let is_due =
                |key: &&Key| self.store.has_solution(key) && !self.store.has_whole_proof(key);
            let due: Vec<Key> = case
                .reviewed()
                .into_iter()
                .filter(is_due)
                .cloned()
                .collect();
            if let Some(first) = due.first() {
                execute::prove(&self.plan.jobs[first], due, &self.plan.inputs, self.store)
                    .map_err(|cause| cause.at(case.place.describe()))?;
            }
            self.progress.stepped();
            Ok(())
        })?;
        Ok(())
    }

    /// Why each job would be refused, if it would. This poses the problems, and solves nothing.
    pub fn refusals(&self, survey: &[JobState]) -> Result<Vec<Option<String>>> {
        self.check_data(&survey.iter().collect::<Vec<_>>())?;
        // As in a job's own process, a file that a kernel names is found from the config's folder.
        std::env::set_current_dir(&self.plan.inputs.folder)
            .map_err(|cause| Error::in_file(&self.plan.inputs.folder, cause))?;
        let mut refusals = Vec::new();
        for jobs in survey.chunk_by(|a, b| std::ptr::eq(a.entry.case, b.entry.case)) {
            let job = jobs[0].entry.job;
            let posed = job
                .data
                .load(&self.plan.inputs, &job.problem, job.seed)
                .and_then(|rows| {
                    (job.task == SOLVE)
                        .then(|| job.problem.pose(&rows.train))
                        .transpose()
                });
            for state in jobs {
                refusals.push(match &posed {
                    Ok(Some(posed)) => state
                        .entry
                        .job
                        .backend(&self.plan.inputs)?
                        .decline(posed.problem()),
                    Ok(None) => None,
                    Err(cause) => Some(cause.to_string()),
                });
            }
        }
        Ok(refusals)
    }

    fn records<'k>(&self, keys: impl IntoIterator<Item = &'k Key>) -> Result<Vec<Record>> {
        keys.into_iter()
            .filter_map(|key| self.store.record(key).transpose())
            .collect()
    }

    /// Works through the items, `width` at a time.
    fn side_by_side<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Send + Sync,
    ) -> Result<Vec<R>> {
        Threads::new(self.width, &Stop::new())?.run(|| try_each(items, work))
    }
}
