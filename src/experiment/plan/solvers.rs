//! The solvers of a config, each under its name in the report.

use std::collections::BTreeMap;

use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::solver::{self, Settings};
use dualgap_core::{builtin_backend, builtin_backend_names};
use serde_json::Value;

use super::axis::{cross, level_of};
use super::scripts::files_of;
use crate::experiment::config::{Config, Many, Source};
use crate::experiment::inputs::Inputs;
use crate::experiment::job::Solver;
use crate::experiment::peers;
use crate::record::{Place, SOLVE};

type Named = (String, Solver);

pub(super) fn solvers(
    config: &Config,
    task: &str,
    source: &Source,
    inputs: &mut Inputs,
) -> Result<Vec<Named>> {
    let mut declared: Vec<(&str, String, Vec<Named>)> = Vec::new();
    for (index, entry) in config.solver.0.iter().enumerate() {
        let backend = entry.backend.as_ref().unwrap_or(&entry.name);
        let path = format!("solver.{index}");
        let solver = by_name(backend, config, inputs).map_err(|cause| match entry.backend {
            Some(_) => source.error(&format!("{path}.backend"), cause),
            None => source.error(
                &path,
                format_args!("{cause}; name the built-in solver with `backend`"),
            ),
        })?;
        let variants = variants(&entry.name, &entry.settings, solver);
        declared.push((
            &entry.name,
            path.clone(),
            variants.map_err(|cause| source.error(&path, cause))?,
        ));
    }
    for (index, entry) in config.external.0.iter().enumerate() {
        let path = format!("external.{index}");
        let files = files_of(&entry.command, &entry.depends.0, inputs)
            .map_err(|cause| source.error(&format!("{path}.depends"), cause))?;
        let variants = variants(&entry.name, &entry.settings, |mut settings| {
            settings.extend(
                entry
                    .input
                    .iter()
                    .map(|input| ("input".into(), input.as_str().into())),
            );
            let curve = if config.trace == Some(false) {
                Some("none")
            } else {
                entry.curve.as_deref()
            };
            settings.extend(curve.map(|curve| ("curve".into(), curve.into())));
            settings.extend(
                entry
                    .startup_limit
                    .map(|seconds| ("startup_limit".into(), seconds.into())),
            );
            Solver::External {
                command: entry.command.clone(),
                settings,
                files: files.clone(),
            }
        });
        declared.push((
            &entry.name,
            path.clone(),
            variants.map_err(|cause| source.error(&path, cause))?,
        ));
    }
    for (index, (name, path, variants)) in declared.iter().enumerate() {
        if name.trim().is_empty()
            || declared[..index]
                .iter()
                .any(|(earlier, ..)| earlier == name)
        {
            return Err(source.error(
                &format!("{path}.name"),
                format_args!("each solver needs a name of its own, and `{name}` is none"),
            ));
        }
        for (_, solver) in variants {
            solver
                .backend(inputs, 0, false)
                .map_err(|cause| source.error(&format!("{path}.settings"), cause))?;
        }
    }

    let listed: Vec<&str> = match &config.solvers.0[..] {
        [] if !declared.is_empty() => Vec::new(),
        [] if task == SOLVE => solver::routes(),
        [] => vec!["auto"],
        names => names.iter().map(String::as_str).collect(),
    };
    let unlisted = declared
        .iter()
        .map(|(name, ..)| *name)
        .filter(|name| !listed.contains(name));
    let mut solvers: Vec<Named> = Vec::new();
    for (index, name) in listed.iter().copied().chain(unlisted).enumerate() {
        let failed = |cause: Error| source.error(&format!("solvers.{index}"), cause);
        let variants = match declared.iter().find(|(known, ..)| *known == name) {
            Some((.., variants)) => variants.clone(),
            None if is_known(name) => {
                let solver = by_name(name, config, inputs).map_err(failed)?;
                vec![(name.into(), solver(Settings::new()))]
            }
            None => {
                let known: Vec<&str> = builtin_backend_names()
                    .into_iter()
                    .chain(peers::NAMES)
                    .chain(declared.iter().map(|(name, ..)| *name))
                    .collect();
                return Err(failed(Error::unknown("solver", name, &known)));
            }
        };
        solvers.extend(variants);
    }
    let mut seen = std::collections::HashSet::new();
    match solvers.iter().find(|(name, _)| !seen.insert(name)) {
        Some((name, _)) => Err(source.error(
            "solvers",
            format_args!("`{name}` is there twice; give one a name of its own in [[solver]]"),
        )),
        None => Ok(solvers),
    }
}

fn is_known(name: &str) -> bool {
    builtin_backend_names().contains(&name) || name.starts_with("osqp-") || peers::is_peer(name)
}

/// What gives the built-in solver or the peer of this name its settings.
fn by_name<'a>(
    name: &'a str,
    config: &'a Config,
    inputs: &Inputs,
) -> Result<impl Fn(Settings) -> Solver + use<'a>> {
    let version = match peers::is_peer(name) {
        true if inputs.is_unread => Some(String::new()),
        true => Some(peers::version(name)?),
        false => builtin_backend(name).map(|_| None)?,
    };
    Ok(move |mut settings: Settings| match version.clone() {
        None => Solver::Builtin {
            backend: name.into(),
            settings,
        },
        Some(version) => {
            if config.trace == Some(false) {
                settings.insert("curve".into(), "none".into());
            }
            Solver::Peer {
                name: name.into(),
                settings,
                version,
            }
        }
    })
}

/// A solver for each combination of the settings' values, named by those that vary.
fn variants(
    name: &str,
    settings: &BTreeMap<String, Many<Value>>,
    build: impl Fn(Settings) -> Solver,
) -> Result<Vec<Named>> {
    let mut points = vec![(Place::default(), Settings::new())];
    for (key, Many(values)) in settings {
        points = cross(points, key, values, |settings, _, value| {
            settings.insert(key.clone(), value.clone());
            Ok((values.len() > 1).then(|| level_of(value)))
        })?;
    }
    let named = |(place, settings): (Place, Settings)| {
        let varied: Vec<String> = place
            .levels()
            .map(|(key, level)| format!("{key}={}", level.0))
            .collect();
        (
            if varied.is_empty() {
                name.into()
            } else {
                format!("{name} ({})", varied.join(", "))
            },
            build(settings),
        )
    };
    Ok(points.into_iter().map(named).collect())
}
