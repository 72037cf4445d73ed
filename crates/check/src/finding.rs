//! What became of a claim.

use std::fmt;

use serde::Serialize;

/// All but the first come with a reason.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "finding", content = "reason", rename_all = "snake_case")]
pub enum Finding {
    Holds,
    False(String),
    NotProved(String),
    /// Not proved, though more bits might do it.
    #[serde(rename = "not_proved")]
    Open(String),
}

impl Finding {
    pub fn holds(&self) -> bool {
        *self == Self::Holds
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Holds => write!(out, "holds"),
            Self::False(reason) => write!(out, "FALSE: {reason}"),
            Self::NotProved(reason) | Self::Open(reason) => write!(out, "NOT PROVED: {reason}"),
        }
    }
}
