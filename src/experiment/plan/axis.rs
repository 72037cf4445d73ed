//! Products of axes, which stop at the limit on an experiment's size before they take its memory.

use dualgap_core::internal::error::{Result, refuse};
use serde_json::Value;

use crate::experiment::config::MOST_JOBS;
use crate::record::{Level, Place};

/// Something that is being built up axis by axis, with its place so far.
pub(super) type Points<T> = Vec<(Place, T)>;

pub(super) fn check_size(factors: &[usize]) -> Result<()> {
    if factors.iter().map(|&factor| factor as f64).product::<f64>() > MOST_JOBS as f64 {
        refuse!(
            "the grid has more than {MOST_JOBS} jobs, which is the limit; split it into several experiments"
        );
    }
    Ok(())
}

/// Each point with each of `values` set by `apply`, which may give the value's level. No values leave the points as they are.
pub(super) fn cross<T: Clone, V>(
    points: Points<T>,
    axis: &str,
    values: &[V],
    mut apply: impl FnMut(&mut T, usize, &V) -> Result<Option<Level>>,
) -> Result<Points<T>> {
    check_size(&[points.len(), values.len()])?;
    if values.is_empty() {
        return Ok(points);
    }
    let mut crossed = Vec::new();
    for (place, point) in points {
        for (index, value) in values.iter().enumerate() {
            let mut point = point.clone();
            match apply(&mut point, index, value)? {
                Some(level) => crossed.push((place.clone().with(axis, level), point)),
                // The axis means nothing here, as epsilon does to the hinge.
                None => {
                    crossed.push((place.clone(), point));
                    break;
                }
            }
        }
    }
    Ok(crossed)
}

pub(super) fn level_of(value: &Value) -> Level {
    let joined = |parts: Vec<String>| Level(parts.join(","));
    match value {
        Value::String(text) => Level(text.clone()),
        Value::Number(number) if number.is_f64() => {
            Level::of_number(number.as_f64().unwrap_or_default())
        }
        Value::Array(values) => joined(values.iter().map(|value| level_of(value).0).collect()),
        Value::Object(table) => joined(
            table
                .iter()
                .map(|(key, value)| format!("{key}={}", level_of(value).0))
                .collect(),
        ),
        other => Level(other.to_string()),
    }
}

/// As [`level_of`], for values among which `inf` may be.
pub(super) fn level_of_toml(value: &toml::Value) -> Level {
    value
        .as_float()
        .map_or_else(|| level_of(&serde_json::json!(value)), Level::of_number)
}
