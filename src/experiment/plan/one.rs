//! The plan for one problem that a command line poses. Its jobs have the keys that a config would give them.

use std::path::Path;

use dualgap_core::internal::data::Generator;
use dualgap_core::internal::error::{Error, Result, refuse};

use dualgap_core::internal::read::ReadOptions;
use dualgap_core::internal::solver::{Limits, Settings};
use dualgap_core::internal::train::{Options, Spec};
use serde_json::json;

use super::Plan;
use super::axis::level_of;
use super::solvers::files_of;
use crate::experiment::config::LimitsEntry;
use crate::experiment::inputs::{Inputs, stem};
use crate::experiment::job::{Job, Solver};
use crate::experiment::samples::{Data, Origin, Test};
use crate::record::{Place, SOLVE};

/// Stands in for no time limit, since a job must have one.
const A_DAY: f64 = 86_400.0;
/// The backends refuse what is too large for them, so this only stops a runaway.
const MEMORY_MB: u64 = 64_000;

pub(crate) struct OneProblem<'a> {
    pub data: &'a Path,
    pub reading: ReadOptions,
    pub test: Option<&'a Path>,
    pub test_fraction: Option<f64>,
    pub seed: u64,
    pub spec: &'a Spec,
    pub limits: Limits,
    pub solvers: Vec<(&'a str, Settings)>,
    /// Each with its command.
    pub externals: Vec<(&'a str, &'a [String], Settings)>,
}

impl Plan {
    pub fn of_one(
        OneProblem {
            data,
            reading,
            test,
            test_fraction,
            seed,
            spec,
            limits,
            solvers,
            externals,
        }: OneProblem,
    ) -> Result<Self> {
        let mut inputs = Inputs::new(&std::env::current_dir().map_err(Error::new)?);
        let mut register = |path: &Path| match path.to_str() {
            None => refuse!("--out records the data's path, so the path must be UTF-8"),
            Some("-") => refuse!(
                "--out runs each solver in its own process, which cannot read standard input again; give a file"
            ),
            Some(name) => inputs.register(&inputs.find(name)?),
        };
        let path = data.to_string_lossy();
        let file = path
            .trim_end_matches('/')
            .rsplit('/')
            .next()
            .unwrap_or_default();
        // Here the seed picks only the held-out rows, and a generator's own is 0 unless it is given.
        let generator_seed =
            (path.starts_with("generator:") && seed != 0 && !path.contains("seed")).then_some(0);
        let (name, origin) = match path.split_once(':') {
            Some(("builtin", name)) => (name, Origin::Builtin(name.into())),
            Some(("generator", text)) if generator_seed.is_some() => (
                text,
                Origin::Generator(text.parse::<Generator>()?.with("seed", 0.0)?),
            ),
            Some(("generator", text)) => (text, Origin::Generator(text.parse()?)),
            _ => (stem(file), Origin::File(register(data)?)),
        };
        let test = test
            .map(register)
            .transpose()?
            .map(Test::File)
            .or(test_fraction
                .filter(|&share| share != 0.0)
                .map(Test::Fraction));
        let data = Data {
            origin,
            reading,
            classes: Vec::new(),
            positive: Vec::new(),
            test,
            n: None,
        };
        let solver = |(name, settings): (&str, _)| {
            (
                name.to_owned(),
                Solver::Builtin {
                    backend: name.into(),
                    settings,
                },
            )
        };
        let mut solvers: Vec<_> = solvers.into_iter().map(solver).collect();
        for (name, command, settings) in externals {
            let files = files_of(command, &[], &mut inputs)?;
            solvers.push((
                name.into(),
                Solver::External {
                    command: command.into(),
                    settings,
                    files,
                },
            ));
        }
        let Limits {
            gap,
            time_limit,
            max_iterations: iterations,
            cache_mb,
            referee_limit: referee_seconds,
            ..
        } = limits;
        let (seconds, threads) = (
            time_limit.unwrap_or(A_DAY).min(A_DAY),
            rayon::current_num_threads(),
        );
        let limits = LimitsEntry {
            seconds,
            memory_mb: MEMORY_MB,
            iterations,
            threads,
            cache_mb: Some(cache_mb.max(1)),
            referee_seconds,
        };
        let mut job = Job {
            gap,
            seed,
            ..Job::new(SOLVE, data, spec, &solvers[0].1, &limits)
        };
        job.register_files(&mut inputs)?;

        let mut levels = json!({"data": name, "generator_seed": generator_seed});
        for (key, value) in json!(Options::from(spec)).as_object().into_iter().flatten() {
            levels[key] = value.clone();
        }
        levels["gap"] = json!(gap);
        levels["seed"] = json!(seed);
        let levels = levels
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, level)| !level.is_null());
        let place = levels.fold(Place::default(), |place, (axis, level)| {
            place.with(axis, level_of(level))
        });
        let mut plan = Self::of_points(vec![(place, job)], solvers, 1, 1, inputs);
        let words: Vec<String> = std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into())
            .collect();
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        (plan.manifest.name, plan.manifest.configs) = (
            format!("The solvers on {file}"),
            vec![format!("# dualgap {command}\n")],
        );
        Ok(plan)
    }
}
