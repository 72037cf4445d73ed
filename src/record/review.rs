//! What is found by setting the solvers' answers to one problem side by side.

use std::collections::BTreeSet;

use dualgap_core::internal::certify::{Finding, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::exhibit::Figure;
use super::{Key, Record};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Review {
    pub schema: u32,
    pub key: Key,
    /// When each of the reviewed jobs started. A job that has run again since makes the review stale.
    pub of: Vec<(Key, u64)>,
    /// Why there is nothing in the review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub members: Vec<Member>,
    pub pairs: Vec<ReviewedPair>,
    /// Such as that b or alpha is not unique.
    pub notes: Vec<String>,
}

/// One stored solution, certified again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Member {
    pub key: Key,
    pub verdict: Verdict,
    /// The margin y f(x) and alpha / C of the samples, thinned where they lie on top of each other.
    pub kkt: Vec<[f64; 2]>,
    /// For a regression, and for classes in the plane.
    pub boundary: Option<Figure>,
}

/// Two decision rules. Shares are from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ReviewedPair {
    pub first: Key,
    pub second: Key,
    pub finding: Finding,
    pub distance: Option<f64>,
    pub bound: Option<f64>,
    pub same_training_labels: Option<f64>,
    pub same_held_out_labels: Option<f64>,
    pub certified_signs: Option<f64>,
}

impl Review {
    /// The key of the review of these jobs' answers.
    pub fn key_of(jobs: &BTreeSet<&Key>, pictures: bool) -> Key {
        Key::of(&json!({"review": jobs, "pictures": pictures}))
    }

    /// Whether these are the very runs that were reviewed.
    pub fn is_of<'a>(&self, record: impl Fn(&Key) -> Option<&'a Record>) -> bool {
        self.of.iter().all(|(key, started)| {
            record(key).is_some_and(|record| record.stamp.started == *started)
        })
    }

    pub fn has_contradiction(&self) -> bool {
        self.finding() == Some(Finding::Contradiction)
    }

    /// The worst finding of any pair.
    pub fn finding(&self) -> Option<Finding> {
        self.pairs.iter().map(|pair| pair.finding).max()
    }
}
