//! The config for one problem that a command line poses.

use std::path::Path;

use dualgap_core::internal::data::Generator;
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::read::ReadOptions;
use dualgap_core::internal::solver::{Limits, Settings};
use dualgap_core::internal::train::{Options, Spec};
use serde_json::{Map, Value, json};

use super::config::{LimitsEntry, Source};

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
    /// Each with its command, which a built-in one lacks.
    pub solvers: Vec<(&'a str, Option<&'a [String]>, Settings)>,
}

impl OneProblem<'_> {
    /// Its first line is this process's command line, as a comment.
    pub fn source(&self) -> Result<Source> {
        let mut built_in = Vec::new();
        let mut external = Vec::new();
        for (name, command, settings) in &self.solvers {
            // In a config a list is an axis, so each value becomes a list of one.
            let settings: Map<String, Value> = settings
                .iter()
                .map(|(key, value)| (key.clone(), json!([value])))
                .collect();
            match command {
                Some(command) => {
                    external.push(json!({"name": name, "command": command, "settings": settings}))
                }
                None => built_in.push(json!({"name": name, "settings": settings})),
            }
        }
        let path = name_of(self.data)?.trim_end_matches('/');
        let mut config = json!({
            "name": format!("The solvers on {}", path.rsplit('/').next().unwrap_or(path)),
            "gap": self.limits.gap,
            "seed": self.seed,
            "data": self.data_table()?,
            "problem": Options::from(self.spec),
            "limits": self.limits_table(),
            "solver": built_in,
            "external": external,
        });
        drop_what_is_unset(&mut config);
        let config = toml::to_string(&config)
            .map_err(|cause| Error::new(cause).at("--out cannot write a config"))?;
        let words: Vec<String> = std::env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into())
            .collect();
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        let command = command.replace(char::is_control, " ");
        Source::from_text(
            "the config of --out",
            format!("# dualgap {command}\n{config}"),
        )
    }

    fn data_table(&self) -> Result<Value> {
        let mut table = json!(self.reading);
        let defaults = json!(ReadOptions::default());
        if let Some(options) = table.as_object_mut() {
            options.retain(|key, value| defaults[key] != *value);
        }
        let path = name_of(self.data)?;
        match path.split_once(':') {
            Some(("builtin", name)) => table["builtin"] = json!(name),
            Some(("generator", text)) => {
                table = json!({"name": text, "generator": text});
                // Here the seed picks only the held-out rows, and a generator's own is 0 unless it is given.
                if self.seed != 0 && !text.contains("seed") {
                    table["generator"] = json!(text.parse::<Generator>()?.with("seed", 0.0)?);
                }
            }
            _ => table["path"] = json!(path),
        }
        table["test"] = json!(self.test.map(name_of).transpose()?);
        table["test_fraction"] = json!(self.test_fraction);
        Ok(table)
    }

    fn limits_table(&self) -> LimitsEntry {
        LimitsEntry {
            seconds: self.limits.time_limit.unwrap_or(A_DAY).min(A_DAY),
            memory_mb: MEMORY_MB,
            iterations: self.limits.max_iterations,
            threads: rayon::current_num_threads(),
            cache_mb: Some(self.limits.cache_mb.max(1)),
            referee_seconds: self.limits.referee_limit,
        }
    }
}

fn name_of(path: &Path) -> Result<&str> {
    match path.to_str() {
        None => refuse!("--out records the data's path, so the path must be UTF-8"),
        Some("-") => refuse!(
            "--out runs each solver in its own process, which cannot read standard input again; give a file"
        ),
        Some(name) => Ok(name),
    }
}

/// TOML has no null, and a config no empty list.
fn drop_what_is_unset(config: &mut Value) {
    if let Value::Object(table) = config {
        table.retain(|_, value| !value.is_null() && *value != json!([]));
        for value in table.values_mut() {
            drop_what_is_unset(value);
        }
    }
}
