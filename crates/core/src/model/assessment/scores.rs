//! The figures of an assessment.

use serde_json::{Value, json};

use super::confusion::Confusion;
use super::ranking::Ranking;
use super::reliability::Reliability;
use crate::model::vote::winner;

/// Counts are of rows. Every other figure weighs each row by its own weight, where the data have weights.
#[derive(Debug, Clone, PartialEq)]
pub enum Assessment {
    Classes {
        accuracy: f64,
        confusion: Confusion,
        by_class: ByClass,
        reliability: Option<Box<Reliability>>,
    },
    Regression {
        total: usize,
        rmse: f64,
        mae: f64,
        r_squared: f64,
    },
}

/// How each of a [`Confusion`]'s labels fared against all others.
#[derive(Debug, Clone, PartialEq)]
pub struct ByClass {
    pub labels: Vec<ClassScores>,
    /// The later of two classes. More have none.
    pub(super) positive: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ClassScores {
    pub rows: usize,
    /// The weight of its rows, of the rows that were given its label, and of those that are both.
    pub mass: f64,
    pub(super) named: f64,
    pub(super) found: f64,
    pub ranking: Option<Ranking>,
}

/// Each is NaN where it is not defined.
impl ClassScores {
    /// A class that has rows, but is never named, has 0.
    pub fn precision(&self) -> f64 {
        if self.named == 0.0 && self.mass > 0.0 {
            0.0
        } else {
            self.found / self.named
        }
    }

    pub fn recall(&self) -> f64 {
        self.found / self.mass
    }

    pub fn f1(&self) -> f64 {
        2.0 * self.found / (self.mass + self.named)
    }

    pub fn auc(&self) -> f64 {
        self.ranking.as_ref().map_or(f64::NAN, Ranking::auc)
    }

    pub fn average_precision(&self) -> f64 {
        self.ranking
            .as_ref()
            .map_or(f64::NAN, Ranking::average_precision)
    }
}

/// A figure of one class.
pub type Measure = fn(&ClassScores) -> f64;

impl ByClass {
    /// By their names in JSON.
    pub const MEASURES: [(&str, Measure); 5] = [
        ("precision", ClassScores::precision),
        ("recall", ClassScores::recall),
        ("f1", ClassScores::f1),
        ("auc", ClassScores::auc),
        ("average_precision", ClassScores::average_precision),
    ];

    /// The positive class's figure, or with more than two classes the mean.
    pub fn overall(&self, measure: Measure) -> f64 {
        self.positive
            .map_or_else(|| self.mean(measure), |class| measure(&self.labels[class]))
    }

    /// Over the labels that have the figure.
    fn mean(&self, measure: Measure) -> f64 {
        let defined = || {
            self.labels
                .iter()
                .map(measure)
                .filter(|figure| !figure.is_nan())
        };
        defined().sum::<f64>() / defined().count() as f64
    }

    /// The mean recall of the labels that have rows. With one it is NaN, since a constant rule would get 1.
    pub fn balanced_accuracy(&self) -> f64 {
        match self.labels.iter().filter(|class| class.mass > 0.0).count() {
            0 | 1 => f64::NAN,
            _ => self.mean(ClassScores::recall),
        }
    }

    /// The label with the most weight, and the accuracy of always naming it.
    pub fn largest(&self) -> (usize, f64) {
        let masses = Vec::from_iter(self.labels.iter().map(|class| class.mass));
        let largest = winner(&masses);
        (largest, masses[largest] / masses.iter().sum::<f64>())
    }
}

impl Assessment {
    /// The share of wrong labels, or the root mean square error.
    pub fn error(&self) -> f64 {
        self.confusion().map_or(self.score(), Confusion::error)
    }

    /// The accuracy, or the root mean square error.
    pub fn score(&self) -> f64 {
        match *self {
            Self::Classes { accuracy, .. } => accuracy,
            Self::Regression { rmse, .. } => rmse,
        }
    }

    pub fn confusion(&self) -> Option<&Confusion> {
        if let Self::Classes { confusion, .. } = self {
            Some(confusion)
        } else {
            None
        }
    }

    pub fn by_class(&self) -> Option<&ByClass> {
        if let Self::Classes { by_class, .. } = self {
            Some(by_class)
        } else {
            None
        }
    }

    pub fn reliability(&self) -> Option<&Reliability> {
        if let Self::Classes { reliability, .. } = self {
            reliability.as_deref()
        } else {
            None
        }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Classes {
                accuracy,
                confusion,
                by_class,
                reliability,
            } => {
                let of_class = |(label, class): (&String, &ClassScores)| {
                    let mut json = json!({"label": label, "rows": class.rows});
                    for (name, measure) in ByClass::MEASURES {
                        json[name] = measure(class).into();
                    }
                    json
                };
                let mut json = json!({
                    "correct": confusion.correct(),
                    "total": confusion.total(),
                    "accuracy": accuracy,
                    "largest_class_accuracy": by_class.largest().1,
                    "balanced_accuracy": by_class.balanced_accuracy(),
                });
                for (name, measure) in ByClass::MEASURES {
                    json[name] = by_class.overall(measure).into();
                }
                json["by_class"] = confusion
                    .labels
                    .iter()
                    .zip(&by_class.labels)
                    .map(of_class)
                    .collect();
                json["probabilities"] = reliability.as_ref().map(|found| found.to_json()).into();
                json["confusion"] =
                    json!({"labels": confusion.labels, "counts": confusion.counts()});
                json
            }
            Self::Regression {
                total,
                rmse,
                mae,
                r_squared,
            } => {
                json!({"total": total, "rmse": rmse, "mae": mae, "r_squared": r_squared})
            }
        }
    }
}
