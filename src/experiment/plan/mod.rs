//! A config expanded into its jobs. All that can be wrong with a config is found here, before any job runs.

mod axis;
mod data;
mod grid;

mod presentation;
mod problems;

mod scripts;
mod solvers;

use std::collections::{BTreeMap, HashSet};

use dualgap_core::{Dataset, Spec};
use serde::{Deserialize, Serialize};

use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::train::Posed;

use super::config::{Config, SlurmEntry, Source};
use super::inputs::Inputs;
use super::job::{Job, Solver};
use crate::record::{Case, Key, Manifest, Review, SCHEMA, SOLVE, Slot, VERSION};
use axis::{Points, check_size};

const LIBRARIES: &str = if cfg!(feature = "osqp") {
    "Clarabel 0.11, OSQP 0.6"
} else {
    "Clarabel 0.11"
};
/// A year.
const MOST_SECONDS: f64 = 31_536_000.0;
const MOST_THREADS: usize = 1024;

#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    pub manifest: Manifest,
    pub(super) jobs: BTreeMap<Key, Job>,
    pub(super) inputs: Inputs,
    pub(super) slurm: SlurmEntry,
    #[serde(default)]
    pub(super) wants_proofs: bool,
}

/// A job with its names.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub key: &'a Key,
    pub case: &'a Case,
    pub solver: &'a str,
    pub(super) job: &'a Job,
}

impl Plan {
    /// `threads` takes the place of the config's `limits.threads`.
    pub fn of(source: &Source, threads: Option<usize>) -> Result<Self> {
        Self::with_inputs(source, threads, Inputs::new(&source.folder))
    }

    /// The plan as far as the config's text gives it. No file is opened, so its jobs have other keys.
    pub(super) fn outline(source: &Source) -> Result<Self> {
        Self::with_inputs(source, None, Inputs::unread())
    }

    fn with_inputs(source: &Source, threads: Option<usize>, mut inputs: Inputs) -> Result<Self> {
        let mut config = source.parse()?;
        config.limits.threads = threads.unwrap_or(config.limits.threads);
        let task = config.task.as_deref().unwrap_or(SOLVE);
        check_limits(&config, source)?;
        if config.proof && task != SOLVE {
            return Err(Error::in_file(
                &source.name,
                format_args!("proof: the task `{task}` stores no answer to prove"),
            ));
        }

        let solvers = solvers::solvers(&config, task, source, &mut inputs)?;
        let repeats = config.repeats.unwrap_or(1);
        let points = grid::points(&config, task, &solvers[0].1, source, &mut inputs)?;
        check_size(&[points.len(), solvers.len(), repeats])
            .map_err(|cause| Error::in_file(&source.name, cause))?;
        let (jobs, cases) = cases(points, &solvers, repeats, config.report.details);
        let solvers: Vec<String> = solvers.into_iter().map(|(name, _)| name).collect();
        let file_name = source
            .name
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let manifest = Manifest {
            schema: SCHEMA,
            versions: format!("dualgap {VERSION}, {LIBRARIES}"),
            name: config.name.clone().unwrap_or_else(|| file_name.into()),
            question: config
                .question
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
            task: task.into(),
            configs: vec![source.text.clone()],
            presentation: presentation::presentation(&config, &cases, &solvers, source)?,
            solvers,
            cases,
        };
        Ok(Self {
            manifest,
            jobs,
            inputs,
            slurm: config.slurm,
            wants_proofs: config.proof,
        })
    }

    /// The case's training rows, and what is to be learned from them.
    pub fn training_of(&self, case: &Case) -> Result<(Dataset, Spec)> {
        let job = &self.jobs[&case.slots[0].repeats[0]];
        let rows = job.data.load(&self.inputs, &job.problem, job.seed)?;
        Ok((rows.train, job.problem.clone()))
    }

    /// The case's problem, as each of its jobs poses it.
    pub fn pose(&self, case: &Case) -> Result<Posed> {
        let (train, spec) = self.training_of(case)?;
        spec.pose(&train)
    }

    /// Every file and folder that the jobs read.
    pub fn input_paths(&self) -> Vec<std::path::PathBuf> {
        self.inputs.paths().cloned().collect()
    }

    /// Each job once, problem by problem. Repeats go round the solvers, so that a drift of the machine meets all alike.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let mut seen = HashSet::new();
        let mut entries = Vec::new();
        for case in &self.manifest.cases {
            for repeat in 0..case.slots[0].repeats.len() {
                let keys = case
                    .slots
                    .iter()
                    .map(|slot| (slot.solver.as_str(), &slot.repeats[repeat]));
                entries.extend(
                    keys.filter(|(_, key)| seen.insert(*key))
                        .map(|(solver, key)| Entry {
                            key,
                            case,
                            solver,
                            job: &self.jobs[key],
                        }),
                );
            }
        }
        entries
    }
}

/// Each solver on each point. `details` of the points get figures of their own.
fn cases(
    points: Points<Job>,
    solvers: &[(String, Solver)],
    repeats: usize,
    details: usize,
) -> (BTreeMap<Key, Job>, Vec<Case>) {
    let detailed = spread_over(&points, details);
    let mut jobs = BTreeMap::new();
    let mut cases = Vec::new();
    for (index, (place, point)) in points.into_iter().enumerate() {
        let mut case = Case {
            place,
            asked_gap: point.gap,
            time_limit: point.limits.seconds,
            detailed: detailed.contains(&index),
            slots: Vec::new(),
            review: None,
        };
        for (name, solver) in solvers {
            let mut keys = Vec::new();
            for repeat in 0..repeats {
                let trace = point.trace && repeat == 0 && !solver.is_external();
                let job = Job {
                    solver: solver.clone(),
                    repeat,
                    trace,
                    ..point.clone()
                };
                let key = job.key();
                jobs.insert(key.clone(), job);
                keys.push(key);
            }
            case.slots.push(Slot {
                solver: name.clone(),
                repeats: keys,
            });
        }
        if point.task == SOLVE && (case.detailed || solvers.len() > 1) {
            case.review = Some(Review::key_of(&case.reviewed(), case.detailed));
        }
        cases.push(case);
    }
    (jobs, cases)
}

fn check_limits(config: &Config, source: &Source) -> Result<()> {
    let limits = &config.limits;
    let rules = [
        (
            "limits.seconds",
            limits.seconds > 0.0 && limits.seconds <= MOST_SECONDS,
            "above 0, and a year at most",
        ),
        (
            "limits.referee_seconds",
            limits
                .referee_seconds
                .is_none_or(|seconds| (0.0..=MOST_SECONDS).contains(&seconds)),
            "from 0 to a year",
        ),
        ("limits.memory_mb", limits.memory_mb > 0, "above 0"),
        (
            "limits.threads",
            (1..=MOST_THREADS).contains(&limits.threads),
            "from 1 to 1024",
        ),
        (
            "limits.cache_mb",
            limits.cache_mb.is_none_or(|mb| (1..1 << 30).contains(&mb)),
            "above 0 and below 2^30",
        ),
        ("repeats", config.repeats != Some(0), "1 or more"),
        ("slurm.tasks", config.slurm.tasks != Some(0), "1 or more"),
        (
            "slurm.at_once",
            config.slurm.at_once != Some(0),
            "1 or more",
        ),
    ];
    match rules.iter().find(|(_, holds, _)| !holds) {
        Some((key, _, rule)) => Err(source.error(key, format_args!("{key} must be {rule}"))),
        None => Ok(()),
    }
}

/// The indices of `count` problems of the first seed, from the middles of equal stretches of the grid.
fn spread_over(points: &Points<Job>, count: usize) -> HashSet<usize> {
    let first: Vec<usize> = (0..points.len())
        .filter(|&index| points[index].1.seed == points[0].1.seed)
        .collect();
    let pool: Vec<usize> = if count >= points.len() {
        (0..points.len()).collect()
    } else {
        first
    };
    let count = count.min(pool.len());
    (0..count)
        .map(|k| pool[(2 * k + 1) * pool.len() / (2 * count)])
        .collect()
}
