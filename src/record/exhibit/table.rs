//! Tables, and numbers as a reader sees them.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Table {
    /// A stem for file names, such as `confusion`.
    pub name: String,
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(
        name: &str,
        title: impl Into<String>,
        columns: &[impl AsRef<str>],
        rows: Vec<Vec<Cell>>,
    ) -> Self {
        let columns = columns
            .iter()
            .map(|column| column.as_ref().to_owned())
            .collect();
        Self {
            name: name.into(),
            title: title.into(),
            columns,
            rows,
        }
    }
}

/// What a reader sees, and for a number its full value, which CSV and JSON get.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cell {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// Set in bold, as the best of its row.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_best: bool,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            value: None,
            is_best: false,
        }
    }

    /// A number that is shown as `text`.
    pub fn shown(value: f64, text: impl Into<String>) -> Self {
        Self {
            value: value.is_finite().then_some(value),
            ..Self::text(text)
        }
    }

    /// A number that is shown to four significant digits.
    pub fn number(value: f64) -> Self {
        Self::shown(value, significant(value, 4))
    }

    pub fn count(count: usize) -> Self {
        Self::shown(count as f64, count.to_string())
    }
}

/// `value` to this many significant digits, without trailing zeros, and with an exponent only if it is far from 1.
pub(crate) fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits.saturating_sub(1))
        .parse()
        .unwrap_or(value);
    let plain = rounded == 0.0 || !rounded.is_finite() || (1e-3..1e6).contains(&rounded.abs());
    if plain {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}
