//! A point of an experiment's grid.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A level on each axis of the grid.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Place(Vec<(String, Level)>);

/// A value on an axis, as text. Equal numbers are spelled alike, and read back exactly.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Level(pub String);

impl Level {
    pub fn of_number(value: f64) -> Self {
        let plain = value == 0.0 || !value.is_finite() || (1e-3..1e7).contains(&value.abs());
        Self(if plain {
            format!("{value}")
        } else {
            format!("{value:e}")
        })
    }

    pub fn number(&self) -> Option<f64> {
        self.0.parse().ok()
    }
}

impl Place {
    pub fn with(mut self, axis: &str, level: Level) -> Self {
        self.0.retain(|(name, _)| name != axis);
        self.0.push((axis.into(), level));
        self
    }

    pub fn level(&self, axis: &str) -> Option<&Level> {
        self.levels()
            .find(|(name, _)| *name == axis)
            .map(|(_, level)| level)
    }

    pub fn levels(&self) -> impl Iterator<Item = (&str, &Level)> {
        self.0.iter().map(|(axis, level)| (axis.as_str(), level))
    }

    /// The levels on these axes alone.
    pub fn on(&self, axes: &[impl AsRef<str>]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, _)| axes.iter().any(|axis| axis.as_ref() == name))
                .cloned()
                .collect(),
        )
    }

    /// An object in which finite numbers are numbers.
    pub fn to_json(&self) -> Value {
        let value = |level: &Level| {
            level
                .number()
                .filter(|number| number.is_finite())
                .map_or_else(|| level.0.as_str().into(), Value::from)
        };
        Value::Object(
            self.levels()
                .map(|(axis, level)| (axis.into(), value(level)))
                .collect(),
        )
    }

    /// The same levels in the order of their axes' names.
    pub fn sorted(&self) -> Self {
        let mut levels = self.0.clone();
        levels.sort_by(|a, b| a.0.cmp(&b.0));
        Self(levels)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other
            .levels()
            .all(|(axis, level)| self.level(axis) == Some(level))
    }

    /// Such as `wdbc, rbf(gamma=0.1), C = 10`.
    pub fn describe(&self) -> String {
        let described = self.levels().map(|(axis, level)| {
            let text = &level.0;
            match (axis, level.number()) {
                ("data" | "kernel" | "solver", _) => text.clone(),
                ("loss", _) => format!("{text} loss"),
                ("scale", _) if text == "none" => "unscaled".into(),
                ("scale", _) => format!("{text} scaling"),
                (_, Some(number)) if text.len() > 8 => {
                    format!("{axis} = {}", super::exhibit::significant(number, 3))
                }
                _ => format!("{axis} = {text}"),
            }
        });
        described.collect::<Vec<_>>().join(", ")
    }
}
