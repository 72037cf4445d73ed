//! How a solved problem's f(x) is read as a decision value.

use serde::{Deserialize, Serialize};

use super::Kind;
use crate::error::{Result, refuse};
use crate::gram::Gram;

/// A problem's kind, with what solving it found beside w and b.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum DecisionRule {
    #[default]
    C,
    /// f / rho, so that the margin is at 1 as in the C form.
    NuSvc {
        rho: f64,
    },
    NuSvr {
        epsilon: f64,
    },
    OneClass,
    /// 2 f - k(x, x), which is R^2 less the squared distance to the centre.
    Svdd {
        squared_radius: f64,
    },
}

impl DecisionRule {
    pub fn kind(self) -> Kind {
        match self {
            Self::C => Kind::C,
            Self::NuSvc { .. } => Kind::NuSvc,
            Self::NuSvr { .. } => Kind::NuSvr,
            Self::OneClass => Kind::OneClass,
            Self::Svdd { .. } => Kind::Svdd,
        }
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::C
    }

    pub fn rho(self) -> Option<f64> {
        if let Self::NuSvc { rho } = self {
            Some(rho)
        } else {
            None
        }
    }

    pub fn epsilon(self) -> Option<f64> {
        if let Self::NuSvr { epsilon } = self {
            Some(epsilon)
        } else {
            None
        }
    }

    pub fn squared_radius(self) -> Option<f64> {
        if let Self::Svdd { squared_radius } = self {
            Some(squared_radius)
        } else {
            None
        }
    }

    /// What f is divided by. An answer so poor that it has no margin keeps its own scale, and so its signs.
    pub fn divisor(self) -> f64 {
        match self {
            Self::NuSvc { rho } if rho >= f64::MIN_POSITIVE => rho,
            Self::Svdd { .. } => 0.5,
            _ => 1.0,
        }
    }

    /// [`apply`](Self::apply) for new rows, whose k(x, x) a precomputed kernel does not give.
    pub fn apply_to_new(self, values: &mut [f64], joint: &dyn Gram, rows: &[usize]) -> Result<()> {
        let were_numbers =
            self.kind() == Kind::Svdd && values.iter().all(|value| value.is_finite());
        self.apply(values, joint, rows.iter().copied());
        if were_numbers && values.iter().any(|value| value.is_nan()) {
            refuse!(
                "SVDD needs each new row's k(x, x), which a precomputed kernel does not give; use the one-class SVM"
            );
        }
        Ok(())
    }

    /// Turns f at these `rows` of `gram` into decision values.
    pub fn apply(self, values: &mut [f64], gram: &dyn Gram, rows: impl IntoIterator<Item = usize>) {
        let divisor = self.divisor();
        if divisor != 1.0 {
            values.iter_mut().for_each(|value| *value /= divisor);
        }
        if self.kind() == Kind::Svdd {
            let diagonal = gram.diagonal();
            values
                .iter_mut()
                .zip(rows)
                .for_each(|(value, i)| *value -= diagonal[i]);
        }
    }
}
