//! The axes under `[problem]`: the product over the keys of the core's options, and two keys that choose rows.

use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::train::{Options, Spec};
use serde::Deserialize;
use toml::{Table, Value};

use super::axis::{Points, check_size, cross, level_of_toml};
use crate::experiment::config::{Many, Numbers, ProblemGrid, Source, reworded};
use crate::record::{Level, Place};

/// Every place has a level on these axes, where they apply.
const ALWAYS_SHOWN: [&str; 4] = ["kernel", "scale", "loss", "C"];

/// What a point of `[problem]` says.
#[derive(Clone)]
pub(super) struct ProblemPoint {
    pub spec: Spec,
    pub n: Option<usize>,
    pub weights: Option<String>,
}

/// A `[problem]` table under a data set's own, each with its path in the config.
pub(super) struct Layers<'a> {
    pub source: &'a Source,
    pub layers: [(String, &'a ProblemGrid); 2],
}

/// A point while its keys are being set.
#[derive(Clone, Default)]
struct Draft {
    options: Table,
    n: Option<usize>,
    weights: Option<String>,
}

impl Draft {
    fn options(&self) -> Result<Options> {
        Options::deserialize(self.options.clone()).map_err(|cause| reworded(cause.message()))
    }

    /// Gives the value's level.
    fn set(&mut self, key: &str, value: &Value) -> Result<Level> {
        let is_none = value.as_str() == Some("none");
        match (key, value) {
            ("n", &Value::Float(n)) => {
                if !(2.0..=1e12).contains(&n.round()) {
                    refuse!("expected a number of rows, 2 or more, but found {n}");
                }
                self.n = Some(n.round() as usize);
                return Ok(Level::of_number(n.round()));
            }
            ("weights", Value::String(column)) => self.weights = (!is_none).then(|| column.clone()),
            ("weights", _) => refuse!("expected the name of a column, but found {value}"),
            ("repair", _) if is_none => {}
            _ => {
                self.options.insert(key.into(), value.clone());
                Spec::try_from(&self.options()?)?;
            }
        }
        Ok(level_of_toml(value))
    }
}

impl Layers<'_> {
    /// The upper layer that sets a key, by its index. One that sets C or lambda hides both of the other's.
    fn layer_of(&self, key: &str) -> Option<usize> {
        let rivals = if ["C", "lambda"].contains(&key) {
            ["C", "lambda"]
        } else {
            [key; 2]
        };
        let sets = |grid: &ProblemGrid| rivals.iter().any(|key| grid.0.contains_key(*key));
        let layer = self.layers.iter().position(|(_, grid)| sets(grid))?;
        self.layers[layer].1.0.contains_key(key).then_some(layer)
    }

    pub fn points(&self) -> Result<Points<ProblemPoint>> {
        let keys = ProblemGrid::keys();
        let names: Vec<&str> = keys.iter().map(|key| key.name.as_str()).collect();
        for (path, grid) in &self.layers {
            if let Some(key) = grid.0.keys().find(|key| !names.contains(&key.as_str())) {
                return Err(self
                    .source
                    .error(&format!("{path}.{key}"), Error::unknown("key", key, &names)));
            }
        }
        let defaults = Table::try_from(Options::from(&Spec::default())).map_err(Error::new)?;
        let mut points = vec![(Place::default(), Draft::default())];
        for key in keys {
            let name = key.name.as_str();
            if let Some(layer) = self.layer_of(name) {
                points = self.along(points, name, key.is_number, layer)?;
            } else if ALWAYS_SHOWN.contains(&name)
                && (name != "C" || self.layer_of("lambda").is_none())
            {
                points = cross(points, name, &[&defaults[name]], |draft, _, value| {
                    Ok(draft.options()?.takes(name).then(|| level_of_toml(value)))
                })?;
            }
        }
        let finished = |(place, draft): (Place, Draft)| {
            let spec = Spec::try_from(&draft.options()?)?;
            let Draft { n, weights, .. } = draft;
            Ok((place, ProblemPoint { spec, n, weights }))
        };
        points.into_iter().map(finished).collect()
    }

    /// Each point with each value of a key, where the key applies.
    fn along(
        &self,
        points: Points<Draft>,
        key: &str,
        is_number: bool,
        layer: usize,
    ) -> Result<Points<Draft>> {
        let (path, grid) = &self.layers[layer];
        let path = format!("{path}.{key}");
        let written = grid.0[key].clone();
        let values: std::result::Result<Vec<Value>, _> = if is_number {
            Numbers::deserialize(written)
                .map(|numbers| numbers.0.into_iter().map(Value::Float).collect())
        } else {
            Many::deserialize(written).map(|values| values.0)
        };
        let values =
            values.map_err(|cause| self.source.error(&path, reworded(cause.message()).at(key)))?;
        check_size(&[points.len(), values.len()])
            .map_err(|cause| self.source.error(&path, cause))?;

        let takes = |draft: &Draft| draft.options().is_ok_and(|options| options.takes(key));
        // A data set's own value may be meant for another [[problem]] table. Otherwise setting it gives the error.
        let is_stray = layer == 1 && !points.iter().any(|(_, draft)| takes(draft));
        cross(points, key, &values, |draft, index, value| {
            let level = (is_stray || takes(draft)).then(|| draft.set(key, value));
            level
                .transpose()
                .map_err(|cause| self.source.error(&format!("{path}.{index}"), cause.at(key)))
        })
    }
}

/// Each `[problem]` table, or the defaults if there is none.
pub(super) fn tables(grids: &Many<ProblemGrid>) -> Vec<ProblemGrid> {
    if grids.0.is_empty() {
        vec![ProblemGrid::default()]
    } else {
        grids.0.clone()
    }
}
