//! The losses, by their textbook formulas.

use serde::{Deserialize, Serialize};

/// What a sample with target y pays for the value f, before the factor C.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// (1 - y f)+
    #[default]
    Hinge,
    /// (1 - y f)+ squared
    SquaredHinge,
    /// (y - f)^2: LS-SVM, and kernel ridge regression
    Squared,
    /// (|y - f| - epsilon)+, with this epsilon
    EpsilonInsensitive(f64),
}

impl Loss {
    #[cfg(test)]
    pub(crate) fn value(self, y: f64, f: f64) -> f64 {
        match self {
            Self::Hinge => (1.0 - y * f).max(0.0),
            Self::SquaredHinge => (1.0 - y * f).max(0.0).powi(2),
            Self::Squared => (y - f).powi(2),
            Self::EpsilonInsensitive(epsilon) => ((y - f).abs() - epsilon).max(0.0),
        }
    }

    /// Whether the loss is a function of the margin y f, so that targets are -1 or +1 and alpha = y beta >= 0.
    pub fn is_of_margin(self) -> bool {
        matches!(self, Self::Hinge | Self::SquaredHinge)
    }

    /// Its name in options and files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hinge => "hinge",
            Self::SquaredHinge => "squared-hinge",
            Self::Squared => "squared",
            Self::EpsilonInsensitive(_) => "epsilon-insensitive",
        }
    }
}
