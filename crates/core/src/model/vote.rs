//! How many classes become problems of two, and how their answers become one label.

use serde::{Deserialize, Serialize};

use crate::problem::class_of;

/// How more than two classes become problems of two. Of classes that tie, the first in the labels' order wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Multiclass {
    /// A problem for each pair of classes; the class with the most votes wins
    #[default]
    OneVsOne,
    /// A problem for each class against all others; the greatest decision value wins
    OneVsRest,
}

/// What one part of a model tells apart. Classes are counted from 0 in the labels' order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sides {
    /// Nothing: it is a regression.
    Response,
    Pair {
        negative: usize,
        positive: usize,
    },
    AgainstRest(usize),
}

impl Multiclass {
    /// The parts of a model of this many classes, where none means regression.
    pub(crate) fn parts(self, classes: usize) -> Vec<Sides> {
        let pairs_of = |negative| {
            (negative + 1..classes).map(move |positive| Sides::Pair { negative, positive })
        };
        match self {
            _ if classes == 0 => vec![Sides::Response],
            Self::OneVsRest if classes > 2 => (0..classes).map(Sides::AgainstRest).collect(),
            _ => (0..classes).flat_map(pairs_of).collect(),
        }
    }
}

impl Sides {
    pub const TWO_CLASSES: Self = Self::Pair {
        negative: 0,
        positive: 1,
    };

    pub fn describe(self, classes: &[String]) -> String {
        match self {
            Self::Response => "regression".into(),
            Self::Pair { negative, positive } => {
                format!("{} against {}", classes[positive], classes[negative])
            }
            Self::AgainstRest(class) => format!("{} against the rest", classes[class]),
        }
    }

    /// What the targets -1 and 1 stand for.
    pub fn labels(self, classes: &[String]) -> Option<[&str; 2]> {
        match self {
            Self::Response => None,
            Self::Pair { negative, positive } => Some([&classes[negative], &classes[positive]]),
            Self::AgainstRest(class) => Some(["the rest", &classes[class]]),
        }
    }

    /// Adds this part's say at one sample to that sample's score for each class.
    pub fn vote(self, value: f64, scores: &mut [f64]) {
        match self {
            Self::Response => scores[0] = value,
            Self::Pair { negative, positive } => {
                scores[if class_of(value) > 0.0 {
                    positive
                } else {
                    negative
                }] += 1.0
            }
            Self::AgainstRest(class) => scores[class] = value,
        }
    }
}

/// Each class's votes, row after row, from the values of all pairs of `classes`, row after row.
pub fn votes_of_pairs(classes: usize, values: &[f64]) -> Vec<f64> {
    let pairs = Multiclass::OneVsOne.parts(classes);
    let mut votes = vec![0.0; values.len() / pairs.len() * classes];
    for (votes, values) in votes.chunks_mut(classes).zip(values.chunks(pairs.len())) {
        for (pair, &value) in pairs.iter().zip(values) {
            pair.vote(value, votes);
        }
    }
    votes
}

/// The first class with the greatest score.
pub fn winner(scores: &[f64]) -> usize {
    (0..scores.len())
        .reduce(|best, class| {
            if scores[class] > scores[best] {
                class
            } else {
                best
            }
        })
        .unwrap_or(0)
}
