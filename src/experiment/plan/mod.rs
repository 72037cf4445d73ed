//! A config expanded into its jobs. All that can be wrong with a config is found here, before any job runs.

mod axis;
mod data;
mod grid;
mod one;
mod presentation;
mod problems;
mod shard;
mod solvers;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use dualgap_core::internal::error::{Error, Result};
pub(crate) use one::OneProblem;
pub(crate) use shard::Shard;

use super::config::{Config, ReportEntry, SlurmEntry, Source};
use super::inputs::Inputs;
use super::job::{Job, Solver};
use crate::record::{Case, Key, Manifest, Presentation, SCHEMA, SOLVE, Slot, VERSION};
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
        let mut inputs = Inputs::new(&source.folder);
        let solvers = solvers::solvers(&config, task, source, &mut inputs)?;
        let repeats = config.repeats.unwrap_or(1);
        let points = grid::points(&config, task, &solvers[0].1, source, &mut inputs)?;
        check_size(&[points.len(), solvers.len(), repeats])
            .map_err(|cause| Error::in_file(&source.name, cause))?;
        let mut plan = Self::of_points(points, solvers, repeats, config.report.details, inputs);
        let manifest = &mut plan.manifest;
        manifest.presentation =
            presentation::presentation(&config, &manifest.cases, &manifest.solvers, source)?;
        manifest.name = config.name.unwrap_or_else(|| {
            source
                .name
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
        manifest.question = config
            .question
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        manifest.configs.push(source.text.clone());
        Ok(Self {
            slurm: config.slurm,
            wants_proofs: config.proof,
            ..plan
        })
    }

    /// Each solver on each point, as yet without a name. `details` of the points get figures of their own.
    fn of_points(
        points: Points<Job>,
        solvers: Vec<(String, Solver)>,
        repeats: usize,
        details: usize,
        inputs: Inputs,
    ) -> Self {
        let (mut jobs, mut cases, task) = (BTreeMap::new(), Vec::new(), points[0].1.task.clone());
        let detailed = spread_over(&points, details);
        for (index, (place, job)) in points.into_iter().enumerate() {
            let slot = |(name, solver): &(String, Solver)| {
                let repeats = (0..repeats).map(|repeat| {
                    let trace = job.trace && repeat == 0 && !solver.is_external();
                    let job = Job {
                        solver: solver.clone(),
                        repeat,
                        trace,
                        ..job.clone()
                    };
                    let key = job.key();
                    jobs.insert(key.clone(), job);
                    key
                });
                Slot {
                    solver: name.clone(),
                    repeats: repeats.collect(),
                }
            };
            let (slots, detailed): (Vec<Slot>, _) = (
                solvers.iter().map(slot).collect(),
                detailed.contains(&index),
            );
            let mut case = Case {
                place,
                asked_gap: job.gap,
                time_limit: job.limits.seconds,
                detailed,
                slots,
                review: None,
            };
            if task == SOLVE && (detailed || solvers.len() > 1) {
                case.review = Some(Key::of(
                    &json!({"review": case.reviewed(), "pictures": detailed}),
                ));
            }
            cases.push(case);
        }
        let manifest = Manifest {
            schema: jobs.values().map(Job::schema).max().unwrap_or(SCHEMA),
            versions: format!("dualgap {VERSION}, {LIBRARIES}"),
            name: String::new(),
            question: String::new(),
            task,
            configs: Vec::new(),
            presentation: Presentation {
                shift: ReportEntry::default().shift,
                ..Presentation::default()
            },
            solvers: solvers.into_iter().map(|(name, _)| name).collect(),
            cases,
        };
        Self {
            manifest,
            jobs,
            inputs,
            slurm: SlurmEntry::default(),
            wants_proofs: false,
        }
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
