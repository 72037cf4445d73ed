//! `compare --out`: the command line as a config, run as an experiment, with its answers read back.

use std::fs;
use std::path::Path;

use dualgap_core::data::ReadOptions;
use dualgap_core::error::{Error, Result, refuse};
use dualgap_core::problem::{Candidate, Loss, Problem};
use dualgap_core::solver::{Answer, Limits, Outcome, Settings, Status};
use dualgap_core::train::Spec;
use serde::Deserialize;
use serde_json::{Value, json};

use super::report::Written;
use super::run::Bar;
use crate::experiment::{Plan, Run, Source};
use crate::record::{Ending, Record, Store};

/// Stands in for no time limit, since a job must have one.
const A_DAY: f64 = 86_400.0;
/// The backends refuse what is too large for them, so this only stops a runaway.
const MEMORY_MB: u64 = 64_000;

/// What `compare` was asked.
pub(super) struct Request<'a> {
    pub data: &'a Path,
    pub reading: ReadOptions,
    pub test: Option<&'a Path>,
    pub test_fraction: Option<f64>,
    pub seed: u64,
    pub spec: &'a Spec,
    pub limits: Limits,
    pub solvers: Vec<(&'a str, Settings)>,
}

/// A solver's name with its judged answer, or with its reason to decline.
pub(super) type Attempt = (String, std::result::Result<Outcome, String>);

impl Request<'_> {
    pub fn run(&self, problem: &Problem, out: &Path) -> Result<(Vec<Attempt>, Written)> {
        let plan = Plan::of(&Source::from_text("the config for --out", self.config()?)?, None)?;
        let (store, bar) = (Store::at(out), Bar::default());
        let run = Run { plan: &plan, store: &store, width: 1, progress: &bar };
        run.complete(&run.survey(None, None)?)?;
        drop(bar);
        let written = Written::of(&store, plan.manifest, None)?;
        let attempts = written.results.manifest.cases[0].slots.iter().map(|slot| {
            let record = written.results.records.get(&slot.repeats[0]);
            let record = record.ok_or_else(|| Error::in_file(out, "a record vanished during the run"))?;
            let attempt = match (record.ending, &record.cause) {
                (Ending::Declined, Some(reason)) => Err(reason.clone()),
                _ => Ok(self.outcome(problem, &slot.solver, record, &store)?),
            };
            Ok((slot.solver.clone(), attempt))
        });
        Ok((attempts.collect::<Result<_>>()?, written))
    }

    fn outcome(&self, problem: &Problem, solver: &str, record: &Record, store: &Store) -> Result<Outcome> {
        let answer = if record.has_solution() {
            let path = store.solution_path(&record.key);
            let stored = fs::read(&path).map_err(|cause| Error::in_file(&path, cause))?;
            let stored: Value = serde_json::from_slice(&stored).map_err(|cause| Error::in_file(&path, cause))?;
            let status = Status::deserialize(&stored["status"]).unwrap_or(Status::Unknown);
            let answer = Answer::new(
                status,
                Candidate::from_json(problem, &stored)?,
                stored["iterations"].as_u64().unwrap_or(0),
            );
            Answer {
                kernel_evaluations: stored["kernel_evaluations"].as_u64(),
                detail: stored["detail"].as_str().map(Into::into),
                ..answer
            }
        } else {
            Answer::failed(record.cause.as_ref().or(record.measured.notes.last()).map_or("no answer", String::as_str))
        };
        Ok(Outcome::judge(problem, solver, answer, self.limits.gap, record.metric("seconds").unwrap_or(f64::NAN)))
    }

    fn config(&self) -> Result<String> {
        let (Some(name), Some(test)) =
            (self.data.to_str(), self.test.map_or(Some(None), |test| test.to_str().map(Some)))
        else {
            refuse!("--out records the data's path in a config, so the path must be UTF-8");
        };
        if name == "-" || test == Some("-") {
            refuse!("--out runs each solver in its own process, which cannot read standard input again; give a file");
        }
        let mut data = json!(ReadOptions { wants_text: false, ..self.reading.clone() });
        match name.split_once(':') {
            Some((kind @ ("builtin" | "generator"), rest)) => data[kind] = rest.into(),
            _ => data["path"] = name.into(),
        }
        // On the command line the seed picks only the held-out rows, and a generator's own is 0 unless it is given.
        if name.starts_with("generator:") && self.seed != 0 && !name.contains("seed") {
            data["parameters"] = json!({"seed": 0});
        }
        data["test"] = test.into();
        data["test_fraction"] = self.test_fraction.into();
        if let Some(fields) = data.as_object_mut() {
            fields.retain(|key, value| key == "header" || *value != false);
        }
        let mut problem = json!(self.spec);
        problem["multiclass"] = Value::Null;
        if let Loss::EpsilonInsensitive(epsilon) = self.spec.loss {
            (problem["loss"], problem["epsilon"]) = (self.spec.loss.name().into(), epsilon.into());
        }
        let Limits { gap, time_limit, max_iterations, cache_mb, .. } = self.limits;
        let with_settings = self.solvers.iter().filter(|(_, settings)| !settings.is_empty());
        let mut config = json!({
            "name": format!("The solvers on {}", name.trim_end_matches('/').rsplit('/').next().unwrap_or(name)),
            "solvers": self.solvers.iter().map(|(name, _)| *name).collect::<Value>(),
            "gap": gap,
            "seed": self.seed,
            "data": [data],
            "problem": problem,
            "limits": {
                "seconds": time_limit.map_or(A_DAY, |seconds| seconds.min(A_DAY)),
                "memory_mb": MEMORY_MB,
                "iterations": max_iterations,
                "threads": rayon::current_num_threads(),
                "cache_mb": cache_mb.max(1),
            },
            "solver": with_settings.map(|(name, settings)| json!({"name": name, "settings": settings})).collect::<Value>(),
        });
        drop_absent(&mut config);
        toml::to_string(&config).map_err(|cause| Error::new(cause).at("the config for --out"))
    }
}

/// TOML has no null, and a config has no empty list.
fn drop_absent(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && *field != json!([]));
            fields.values_mut().for_each(drop_absent);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_absent),
        _ => {}
    }
}
