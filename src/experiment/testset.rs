//! The standard test set: a shipped experiment whose problems have names and proved optima.

use dualgap_core::internal::error::{Error, Result};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::Source;
use crate::record::{Case, Results};

const CONFIG: &str = include_str!("../../experiments/testset.toml");
const OPTIMA: &str = include_str!("../../experiments/testset-optima.csv");

/// `lower` <= the problem's optimum, in the C form, <= `upper`.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Optimum {
    pub name: String,
    pub rows: usize,
    pub lower: f64,
    pub upper: f64,
}

pub(crate) fn optima() -> Vec<Optimum> {
    csv::Reader::from_reader(OPTIMA.as_bytes())
        .deserialize()
        .map(|row| row.expect("a test reads them all"))
        .collect()
}

pub(crate) fn name_of(case: &Case) -> &str {
    case.place.level("data").map_or("", |name| &name.0)
}

/// The config, with the problems whose names hold one of `only` if there are any, and with these keys in place of its own.
pub(crate) fn source(only: &[String], changes: Table) -> Result<Source> {
    let mut config: Table = CONFIG.parse().map_err(Error::new)?;
    let name = |entry: &Value| entry["name"].as_str().unwrap_or_default().to_owned();
    if let (Some(Value::Array(entries)), false) = (config.get_mut("data"), only.is_empty()) {
        let names: Vec<String> = entries.iter().map(name).collect();
        if let Some(part) = only
            .iter()
            .find(|part| !names.iter().any(|name| name.contains(*part)))
        {
            return Err(Error::unknown("problem", part, &names).at("--only"));
        }
        entries.retain(|entry| only.iter().any(|part| name(entry).contains(part)));
    }
    config.extend(changes);
    Source::from_text("the test set", config.to_string())
}

/// Each answer whose objectives lie on the wrong side of the shipped optimum, which would mean that it had other data.
pub(crate) fn departures(results: &Results) -> Vec<String> {
    let optima = optima();
    let mut found = Vec::new();
    for case in &results.manifest.cases {
        let Some(Optimum {
            name, lower, upper, ..
        }) = optima.iter().find(|known| known.name == name_of(case))
        else {
            continue;
        };
        for (slot, record) in case
            .slots
            .iter()
            .filter_map(|slot| Some((slot, results.records.get(&slot.repeats[0])?)))
        {
            let [primal, dual, allowance] =
                ["primal", "dual", "allowance"].map(|name| record.metric(name).unwrap_or(f64::NAN));
            if primal * (1.0 + allowance) < *lower || dual - allowance * primal > *upper {
                found.push(format!(
                    "{name}: {} has P = {primal} and D = {dual}, but the optimum is from {lower} to {upper}",
                    slot.solver
                ));
            }
        }
    }
    found
}
