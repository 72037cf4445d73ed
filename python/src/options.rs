//! Python's arguments: how they reach the core, and how the core's remedies name them.

use dualgap_core::internal::train::Options;
use dualgap_core::{Error, Limits, OptionName, Result, Spec};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::{Map, Value};

/// The core's [`Options`], as the JSON of a dict.
pub struct Given(pub Options);

impl FromPyObject<'_, '_> for Given {
    type Error = PyErr;

    fn extract(json: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let refusal = |cause: serde_json::Error| PyValueError::new_err(cause.to_string());
        let all: Map<String, Value> =
            serde_json::from_str(&json.extract::<String>()?).map_err(refusal)?;
        // One at a time first, so that a message names its argument.
        for (key, value) in &all {
            let one = Map::from_iter([(key.clone(), value.clone())]);
            if let Err(cause) = serde_json::from_value::<Options>(one.into()) {
                return Err(PyValueError::new_err(format!("{key}: {cause}")));
            }
        }
        serde_json::from_value(all.into())
            .map(Self)
            .map_err(refusal)
    }
}

impl Given {
    pub fn spec(&self) -> Result<Spec> {
        Spec::try_from(&self.0)
    }
}

/// Python's `Limits`.
#[derive(FromPyObject)]
pub struct Asked {
    gap: f64,
    time_limit: Option<f64>,
    max_iterations: Option<u64>,
    cache_mb: usize,
    referee_limit: Option<f64>,
}

impl Asked {
    pub fn limits(&self) -> PyResult<Limits> {
        let limits = Limits::default()
            .with_gap(self.gap)
            .with_time_limit(self.time_limit)
            .with_max_iterations(self.max_iterations)
            .with_cache_mb(self.cache_mb)
            .with_referee_limit(self.referee_limit);
        limits
            .check()
            .map_err(|error: Error| PyValueError::new_err(error.worded(&of_problem)))?;
        Ok(limits)
    }
}

fn keyword(name: &str, value: Option<&str>) -> String {
    match value {
        None => name.to_owned(),
        Some(number) if number.parse::<f64>().is_ok() => format!("{name}={number}"),
        Some(text) => format!("{name}={text:?}"),
    }
}

/// The `Spelling` of `Problem` and its methods.
pub fn of_problem(option: OptionName, value: Option<&str>) -> Option<String> {
    use OptionName::*;
    match option {
        Kernel | C | Nu | Loss | Task | Scale | Repair | Solver | Gap | TimeLimit => {
            Some(keyword(&option.key(), value))
        }
        MaxIterations => Some(keyword("max_iter", value)),
        _ => None,
    }
}

/// The `Spelling` of the estimators.
pub fn of_estimator(option: OptionName, value: Option<&str>) -> Option<String> {
    use OptionName::*;
    match option {
        // The smaller of the two counts.
        Gap => Some(format!(
            "{} and {}",
            keyword("gap", value),
            keyword("tol", value)
        )),
        Scale => Some("X through a StandardScaler".into()),
        CacheMb => Some(keyword("cache_size", value)),
        Loss | Task | Repair => None,
        _ => of_problem(option, value),
    }
}
