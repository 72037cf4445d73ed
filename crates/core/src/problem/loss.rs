//! The losses, by their textbook formulas.

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};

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
    /// (|y - f| - epsilon)+ squared, with this epsilon
    SquaredEpsilonInsensitive(f64),
    /// r^2 for a residual r = y - f of size up to this delta, and 2 delta |r| - delta^2 beyond (Huber 1964)
    Huber(f64),
    /// max(q r, (q - 1) r) for the residual r = y - f, with this q (Koenker and Bassett 1978)
    Quantile(f64),
}

impl Loss {
    #[cfg(test)]
    pub(crate) fn value(self, y: f64, f: f64) -> f64 {
        match self {
            Self::Hinge => (1.0 - y * f).max(0.0),
            Self::SquaredHinge => (1.0 - y * f).max(0.0).powi(2),
            Self::Squared => (y - f).powi(2),
            Self::EpsilonInsensitive(epsilon) => ((y - f).abs() - epsilon).max(0.0),
            Self::SquaredEpsilonInsensitive(epsilon) => ((y - f).abs() - epsilon).max(0.0).powi(2),
            Self::Huber(delta) if (y - f).abs() <= delta => (y - f).powi(2),
            Self::Huber(delta) => 2.0 * delta * (y - f).abs() - delta * delta,
            Self::Quantile(q) => (q * (y - f)).max((q - 1.0) * (y - f)),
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
            Self::SquaredEpsilonInsensitive(_) => "squared-epsilon-insensitive",
            Self::Huber(_) => "huber",
            Self::Quantile(_) => "quantile",
        }
    }

    /// The number that it has beside its name, after that number's name in options and files.
    pub fn parameter(self) -> Option<(&'static str, f64)> {
        match self {
            Self::Hinge | Self::SquaredHinge | Self::Squared => None,
            Self::EpsilonInsensitive(epsilon) | Self::SquaredEpsilonInsensitive(epsilon) => {
                Some(("epsilon", epsilon))
            }
            Self::Huber(delta) => Some(("delta", delta)),
            Self::Quantile(q) => Some(("quantile", q)),
        }
    }

    /// The half-width of the tube in which a residual costs nothing. It is 0 for a loss without one.
    pub fn epsilon(self) -> f64 {
        match self {
            Self::EpsilonInsensitive(epsilon) | Self::SquaredEpsilonInsensitive(epsilon) => epsilon,
            _ => 0.0,
        }
    }

    /// Refuses a parameter that is out of its range.
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Huber(delta) if !(delta.is_finite() && delta > 0.0) => {
                refuse!("delta must be a finite number above 0, but is {delta}")
            }
            Self::Quantile(q) if !(q > 0.0 && q < 1.0) => {
                refuse!("the quantile must be above 0 and below 1, but is {q}")
            }
            _ if !(self.epsilon().is_finite() && self.epsilon() >= 0.0) => refuse!(
                "epsilon must be a finite number, 0 or above, but is {}",
                self.epsilon()
            ),
            _ => Ok(()),
        }
    }
}
