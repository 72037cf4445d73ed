//! The file that an external solver leaves.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::PROTOCOL;
use crate::error::{Error, Result, refuse};
use crate::problem::{Candidate, Problem};
use crate::solver::{Answer, Status};

const FILE: &str = "answer.json";
const KEYS: [&str; 9] =
    ["alpha", "weights", "coefficients", "bias", "status", "seconds", "iterations", "message", "protocol"];

/// `kernel_seconds` went into computing K for the solver, and count as its own.
pub(super) fn read(folder: &Path, problem: &Problem, kernel_seconds: f64) -> Result<Answer> {
    let path = folder.join(FILE);
    let Some(found) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else {
        refuse!("the command left no {FILE}")
    };
    let numbers = 2 * problem.len() + problem.gram().features().map_or(0, |features| features.vectors.width());
    if found.len() > 100 * numbers as u64 + (1 << 20) {
        refuse!("{FILE} has {} bytes, far more than an answer takes", found.len());
    }
    let json = fs::read(&path).map_err(Error::new).and_then(|bytes| serde_json::from_slice(&bytes).map_err(Error::new));
    json.and_then(|json| parse(&json, problem, kernel_seconds)).map_err(|error| error.at(FILE))
}

fn parse(json: &Value, problem: &Problem, kernel_seconds: f64) -> Result<Answer> {
    if let Some(newer) = field::<u64>(json, "protocol")?.filter(|&version| version > PROTOCOL) {
        refuse!("it is in protocol {newer}, and this version of dualgap reads protocol {PROTOCOL}");
    }
    // A misspelt `bias` would otherwise be replaced by the best one, without a word.
    if let Some(key) = json.as_object().and_then(|fields| fields.keys().find(|key| !KEYS.contains(&key.as_str()))) {
        return Err(Error::unknown("key", key, &KEYS));
    }
    let (status, message) = (field(json, "status")?.unwrap_or(Status::Unknown), field::<String>(json, "message")?);
    let has_point = KEYS[..3].iter().any(|&key| !json[key].is_null());
    let gives_up = !matches!(status, Status::Converged | Status::Unknown) && !has_point;
    let candidate = if gives_up { Candidate::new() } else { Candidate::from_json(problem, json)? };
    let seconds = field::<f64>(json, "seconds")?;
    if seconds.is_some_and(|seconds| seconds < 0.0) {
        refuse!("`seconds` is negative");
    }
    Ok(Answer {
        detail: message.map(|message| message.chars().take(400).collect()),
        own_seconds: seconds.map(|seconds| seconds + kernel_seconds),
        ..Answer::new(status, candidate, field(json, "iterations")?.unwrap_or(0))
    })
}

fn field<'a, T: Deserialize<'a>>(json: &'a Value, key: &str) -> Result<Option<T>> {
    Option::deserialize(&json[key]).map_err(|cause| Error::new(format_args!("`{key}`: {:.200}", cause.to_string())))
}
