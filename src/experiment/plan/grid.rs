//! The product of data, problems, options, gaps and seeds.

use std::collections::{BTreeSet, HashMap};

use dualgap_core::internal::error::{Error, Result};
use serde_json::{Map, Value};

use super::axis::{Points, check_size, cross, level_of};
use super::{data, problems};
use crate::experiment::config::{Config, Source, key_named_in, reworded};
use crate::experiment::inputs::Inputs;
use crate::experiment::job::{Job, Solver};
use crate::experiment::task;
use crate::record::{Level, Place, SOLVE};

/// A job for each problem of the grid, with any one solver.
pub(super) fn points(
    config: &Config,
    task: &str,
    solver: &Solver,
    source: &Source,
    inputs: &mut Inputs,
) -> Result<Points<Job>> {
    let too_many = |cause: Error| Error::in_file(&source.name, cause);
    let mut points = Vec::new();
    for (index, entry) in config.data.0.iter().enumerate() {
        let path = format!("data.{index}");
        let data = data::points(entry, &path, source, inputs)?;
        for (table, grid) in problems::tables(&config.problem).iter().enumerate() {
            let layers = [
                (format!("{path}.problem"), &entry.problem),
                (format!("problem.{table}"), grid),
            ];
            let problems = problems::Layers { source, layers }.points()?;
            check_size(&[points.len() + data.len().saturating_mul(problems.len())])
                .map_err(too_many)?;
            let columns: BTreeSet<&String> = problems
                .iter()
                .filter_map(|(_, point)| point.weights.as_ref())
                .collect();
            for ((place, data), (levels, point)) in data
                .iter()
                .flat_map(|data| problems.iter().map(move |problem| (data, problem)))
            {
                let mut data = data.clone();
                data.n = point.n;
                data.reading.wants_text = point.spec.kernel().wants_text();
                let clusters_a_file = task == "cluster"
                    && data.files().next().is_some()
                    && !point.spec.kernel().is_precomputed();
                data.reading.optional_label |=
                    point.spec.kind().is_unsupervised() || clusters_a_file;
                if levels.level("weights").is_some() {
                    // A column that is another problem's weights is no feature of this one.
                    data.reading.ignore.extend(
                        columns
                            .iter()
                            .filter(|&&other| Some(other) != point.weights.as_ref())
                            .copied()
                            .cloned(),
                    );
                    data.reading.weights.clone_from(&point.weights);
                }
                let mut job = Job::new(task, data, &point.spec, solver, &config.limits);
                job.trace &= config.trace != Some(false);
                points.push((
                    levels.levels().fold(place.clone(), |place, (axis, level)| {
                        place.with(axis, level.clone())
                    }),
                    job,
                ));
            }
        }
    }
    let seeds = if config.seed.0.is_empty() {
        &[0][..]
    } else {
        &config.seed.0
    };
    check_size(&[
        points.len(),
        config.options.0.len().max(1),
        config.gap.0.len().max(1),
        seeds.len(),
    ])
    .map_err(too_many)?;
    let mut points = with_options(distinct(points, source)?, config, task, source)?;
    for (_, job) in &mut points {
        job.register_files(inputs)?;
    }
    points = cross(points, "gap", &config.gap.0, |job, index, &gap| {
        job.gap = gap;
        job.solve_limits()
            .check()
            .map_err(|cause| source.error(&format!("gap.{index}"), cause))?;
        Ok(Some(Level::of_number(gap)))
    })?;
    points = cross(points, "seed", seeds, |job, _, &seed| {
        job.seed = seed;
        Ok(Some(Level(seed.to_string())))
    })?;
    distinct(points, source)
}

/// Drops a problem that the config gives twice, and refuses two that the report could not tell apart.
fn distinct(points: Points<Job>, source: &Source) -> Result<Points<Job>> {
    let (mut kept, mut places) = (Points::<Job>::new(), HashMap::<Place, usize>::new());
    for (place, job) in points {
        match places.get(&place) {
            Some(&earlier) if kept[earlier].1.key() == job.key() => {}
            Some(_) => {
                let name = place.on(&["data"]).describe();
                return Err(source.error(
                    "data",
                    format_args!("two data sets are called `{name}`; give each its own `name`"),
                ));
            }
            None => {
                places.insert(place.clone(), kept.len());
                kept.push((place, job));
            }
        }
    }
    Ok(kept)
}

/// Each point with each `[[options]]` table. The keys on which those differ become axes.
fn with_options(
    points: Points<Job>,
    config: &Config,
    task: &str,
    source: &Source,
) -> Result<Points<Job>> {
    let none = [Map::new()];
    let tables = if config.options.0.is_empty() {
        &none[..]
    } else {
        &config.options.0
    };
    if task == SOLVE {
        return if tables == none {
            Ok(points)
        } else {
            Err(source.error(
                "options",
                "the task `solve` has no options; is `task` missing?",
            ))
        };
    }
    let entry = task::find(task).map_err(|cause| source.error("task", cause))?;
    for (index, options) in tables.iter().enumerate() {
        (entry.check)(options).map_err(|cause| {
            let message = cause.to_string();
            source.error(
                &format!("options.{index}.{}", key_named_in(&message)),
                reworded(&message).at("options"),
            )
        })?;
    }
    let with = |(place, job): &(Place, Job), options: &Map<String, Value>| {
        let varied = options
            .iter()
            .filter(|(key, value)| tables.iter().any(|other| other.get(*key) != Some(value)));
        let place = varied.fold(place.clone(), |place, (key, value)| {
            place.with(key, level_of(value))
        });
        (
            place,
            Job {
                options: options.clone(),
                ..job.clone()
            },
        )
    };
    Ok(points
        .iter()
        .flat_map(|point| tables.iter().map(move |options| with(point, options)))
        .collect())
}
