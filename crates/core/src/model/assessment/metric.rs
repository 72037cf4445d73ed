//! The figures by which models are chosen.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::scores::{Assessment, ClassScores, Measure};
use crate::error::{Result, refuse};

/// A figure of predictions against their true labels, with each row at its own weight.
///
/// AUC, average precision and F1 are those of the later of two classes. With more, they are the mean over the classes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Metric {
    /// The share of rows that get their label
    Accuracy,
    /// The mean over the classes of their recall
    BalancedAccuracy,
    /// The area under the ROC curve
    Auc,
    /// The area under the precision-recall curve
    AveragePrecision,
    /// The harmonic mean of precision and recall
    F1,
    /// A regression's root mean square error
    Rmse,
    /// A regression's mean absolute error
    Mae,
    /// A regression's mean square error
    Mse,
    /// The share of the responses' variance that a regression explains
    R2,
    /// The mean quantile loss, in a search under that loss
    Pinball,
}

impl Display for Metric {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Accuracy => "accuracy",
            Self::BalancedAccuracy => "balanced-accuracy",
            Self::Auc => "auc",
            Self::AveragePrecision => "average-precision",
            Self::F1 => "f1",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::Mse => "mse",
            Self::R2 => "r2",
            Self::Pinball => "pinball",
        })
    }
}

impl Metric {
    /// Whether it is a regression's error, of which less is better.
    pub fn is_error(self) -> bool {
        matches!(self, Self::Rmse | Self::Mae | Self::Mse | Self::Pinball)
    }

    /// The factor that makes more of it better.
    pub(crate) fn sign(self) -> f64 {
        if self.is_error() { -1.0 } else { 1.0 }
    }

    /// Whether it depends on the predicted labels alone.
    pub(crate) fn counts_labels(self) -> bool {
        matches!(self, Self::Accuracy | Self::BalancedAccuracy | Self::F1)
    }

    pub(crate) fn ranks(self) -> bool {
        matches!(self, Self::Auc | Self::AveragePrecision)
    }

    /// Where each class has a figure of its own.
    pub(crate) fn of_a_class(self) -> Option<Measure> {
        match self {
            Self::Auc => Some(ClassScores::auc),
            Self::AveragePrecision => Some(ClassScores::average_precision),
            Self::F1 => Some(ClassScores::f1),
            _ => None,
        }
    }

    /// `quantile` is that of the loss, where one is known.
    pub(crate) fn check(self, is_regression: bool, quantile: Option<f64>) -> Result<()> {
        if self == Self::Pinball && quantile.is_none() {
            refuse!(
                "the metric {self} is for tuning under the quantile loss, whose quantile it takes"
            );
        }
        match (self.is_error() || self == Self::R2, is_regression) {
            (true, false) => {
                refuse!("the metric {self} is for regression, but the labels are taken as classes")
            }
            (false, true) => {
                refuse!(
                    "the metric {self} is for classes, but this is a regression, which takes rmse, mae, mse or r2"
                )
            }
            _ => Ok(()),
        }
    }

    /// For a metric that passed its check. `positive` is a class whose own figure is wanted.
    pub(crate) fn of(self, assessment: &Assessment, positive: Option<usize>) -> f64 {
        match (assessment, self.of_a_class()) {
            (Assessment::Classes { by_class, .. }, Some(measure)) => positive.map_or_else(
                || by_class.overall(measure),
                |class| measure(&by_class.labels[class]),
            ),
            (Assessment::Classes { by_class, .. }, None) if self == Self::BalancedAccuracy => {
                by_class.balanced_accuracy()
            }
            (Assessment::Regression { mae, .. }, _) if self == Self::Mae => *mae,
            (Assessment::Regression { rmse, .. }, _) if self == Self::Mse => rmse * rmse,
            (Assessment::Regression { r_squared, .. }, _) if self == Self::R2 => *r_squared,
            _ => assessment.score(),
        }
    }
}
