//! The file that an external solver leaves.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::exchange::{Exchange, Times};
use super::question::PROTOCOL;
use crate::error::{Error, ErrorKind, Result, refuse};
use crate::problem::{Candidate, Problem};
use crate::solver::{Answer, Status};

const FILE: &str = "answer.json";
const KEYS: [&str; 13] = [
    "alpha",
    "weights",
    "coefficients",
    "bias",
    "status",
    "seconds",
    "cpu_seconds",
    "iterations",
    "message",
    "protocol",
    "version",
    "tolerance",
    "declined",
];

/// Far more than an answer takes.
pub(super) fn most_bytes(problem: &Problem) -> u64 {
    let numbers = 2 * problem.len()
        + problem
            .gram()
            .features()
            .map_or(0, |features| features.vectors.width());
    100 * numbers as u64 + (1 << 20)
}

/// The error is of the kind `Declined` where the solver says that it does not take the problem.
pub(super) fn read(folder: &Path, problem: &Problem) -> Result<Answer> {
    let path = folder.join(FILE);
    let Some(found) = fs::metadata(&path).ok().filter(fs::Metadata::is_file) else {
        refuse!("the command left no {FILE}")
    };
    if found.len() > most_bytes(problem) {
        refuse!(
            "{FILE} has {} bytes, far more than an answer takes",
            found.len()
        );
    }
    let json = fs::read(&path)
        .map_err(Error::new)
        .and_then(|bytes| serde_json::from_slice(&bytes).map_err(Error::new));
    let json: Value = json.map_err(|error| error.at(FILE))?;
    match words(&json, "declined").map_err(|error| error.at(FILE))? {
        Some(reason) => Err(Error::new(reason).of_kind(ErrorKind::Declined)),
        None => parse(&json, problem).map_err(|error| error.at(FILE)),
    }
}

pub(super) fn parse(json: &Value, problem: &Problem) -> Result<Answer> {
    if let Some(newer) = field::<u64>(json, "protocol")?.filter(|&version| version > PROTOCOL) {
        refuse!("it is in protocol {newer}, and this version of dualgap reads protocol {PROTOCOL}");
    }
    // A misspelt `bias` would otherwise be replaced by the best one, without a word.
    if let Some(key) = json
        .as_object()
        .and_then(|fields| fields.keys().find(|key| !KEYS.contains(&key.as_str())))
    {
        return Err(Error::unknown("key", key, &KEYS));
    }
    let status = field(json, "status")?.unwrap_or(Status::Unknown);
    let message = words(json, "message")?;
    let has_point = KEYS[..3].iter().any(|&key| !json[key].is_null());
    let gives_up = !matches!(status, Status::Converged | Status::Unknown) && !has_point;
    let candidate = if gives_up {
        Candidate::new()
    } else {
        Candidate::from_json(problem, json)?
    };
    let seconds = field::<f64>(json, "seconds")?;
    if seconds.is_some_and(|seconds| seconds < 0.0) {
        refuse!("`seconds` is negative");
    }
    let tolerance = field::<f64>(json, "tolerance")?;
    if tolerance.is_some_and(|tolerance| tolerance <= 0.0) {
        refuse!("`tolerance` must be above 0");
    }
    let times = Times {
        own: seconds,
        cpu: field::<f64>(json, "cpu_seconds")?.filter(|&seconds| seconds >= 0.0),
        ..Times::default()
    };
    Ok(Answer {
        detail: message,
        exchange: Some(Exchange {
            times,
            tolerance,
            version: words(json, "version")?,
            ..Exchange::default()
        }),
        ..Answer::new(status, candidate, field(json, "iterations")?.unwrap_or(0))
    })
}

/// A text that is fit to print.
fn words(json: &Value, key: &str) -> Result<Option<String>> {
    Ok(field::<String>(json, key)?.map(|text| {
        text.replace(char::is_control, " ")
            .chars()
            .take(400)
            .collect()
    }))
}

fn field<'a, T: Deserialize<'a>>(json: &'a Value, key: &str) -> Result<Option<T>> {
    Option::deserialize(&json[key])
        .map_err(|cause| Error::new(format_args!("`{key}`: {:.200}", cause.to_string())))
}
