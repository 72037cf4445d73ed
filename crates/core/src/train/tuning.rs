//! What cross-validation found, and its two choices.

use serde_json::{Value, json};

use super::tune::FoldResult;
use super::{Grid, Spec};
use crate::certify::Verdict;
use crate::data::Note;
use crate::error::{Result, refuse};
use crate::model::worst_verdict;

/// One kernel with one C, scored on every fold.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    #[doc(hidden)]
    pub spec: Spec,
    #[doc(hidden)]
    pub fold_scores: Vec<f64>,
    #[doc(hidden)]
    pub verdict: Verdict,
    #[doc(hidden)]
    pub solves: usize,
    #[doc(hidden)]
    pub certified: usize,
    #[doc(hidden)]
    pub largest_gap: f64,
}

/// The scores of a whole [`Grid`].
#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// Kernel by kernel, each along the rising `costs`.
    #[doc(hidden)]
    pub trials: Vec<Trial>,
    #[doc(hidden)]
    pub costs: Vec<f64>,
    #[doc(hidden)]
    pub is_regression: bool,
    #[doc(hidden)]
    pub best: usize,
    #[doc(hidden)]
    pub simplest: usize,
    #[doc(hidden)]
    pub notes: Vec<Note>,
    /// The fold that tests each row, from 1, or 0 for a row of no weight.
    pub(super) fold_of_row: Vec<usize>,
    seed: u64,
}

impl Trial {
    pub(super) fn new<'a>(spec: Spec, folds: impl Iterator<Item = &'a FoldResult> + Clone) -> Self {
        let proofs = || folds.clone().flat_map(|fold| &fold.proofs);
        Self {
            spec,
            fold_scores: folds.clone().map(|fold| fold.score).collect(),
            verdict: worst_verdict(proofs().map(|proof| proof.verdict)),
            solves: proofs().count(),
            certified: proofs().filter(|proof| proof.verdict == Verdict::Certified).count(),
            largest_gap: proofs().filter_map(|proof| proof.shortfall()).fold(f64::NAN, f64::max),
        }
    }

    /// The spec with this trial's kernel and C, ready to train on all rows.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The mean over the folds of the accuracy, or of a regression's root mean square error.
    /// It is NaN if some fold has no model.
    pub fn score(&self) -> f64 {
        self.fold_scores.iter().sum::<f64>() / self.fold_scores.len() as f64
    }

    /// The sample deviation of the folds' scores, over the root of their number.
    pub fn standard_error(&self) -> f64 {
        let (mean, folds) = (self.score(), self.fold_scores.len() as f64);
        (self.fold_scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / (folds - 1.0) / folds).sqrt()
    }

    /// [`Verdict::Certified`] if every solve on every fold is.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    fn to_json(&self) -> Value {
        let cost = self.spec.cost;
        json!({
            "kernel": self.spec.kernel.to_string(),
            "C": if cost.is_finite() { json!(cost) } else { json!("inf") },
            "lambda": 1.0 / cost,
            "score": self.score(),
            "standard_error": self.standard_error(),
            "fold_scores": self.fold_scores,
            "verdict": self.verdict,
            "largest_gap": self.largest_gap,
        })
    }
}

impl Tuning {
    /// Warnings about the folds.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub(super) fn new(trials: Vec<Trial>, grid: &Grid, is_regression: bool, notes: Vec<Note>) -> Result<Self> {
        let loss = |t: usize| if is_regression { trials[t].score() } else { -trials[t].score() };
        let scored = || (0..trials.len()).filter(|&t| loss(t).is_finite());
        let Some(least) = scored().map(loss).reduce(f64::min) else {
            refuse!("no point of the grid has a model on every fold; the first ended as {}", trials[0].verdict);
        };
        // Equal accuracies can differ in the last bits of their means.
        let within = |room: f64| scored().filter(move |&t| loss(t) <= least + room + 1e-12 * least.abs());
        let by_cost = |&a: &usize, &b: &usize| trials[a].spec.cost.total_cmp(&trials[b].spec.cost);
        let best = within(0.0).min_by(by_cost).unwrap_or(0);
        let near = within(trials[best].standard_error());
        let simplest = near.min_by(|a, b| by_cost(a, b).then(loss(*a).total_cmp(&loss(*b)))).unwrap_or(best);
        Ok(Self {
            trials,
            costs: grid.costs.clone(),
            is_regression,
            best,
            simplest,
            notes,
            fold_of_row: Vec::new(),
            seed: grid.seed,
        })
    }

    /// Every trial, kernel by kernel, each in rising order of C.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The trial with the best score. Of equals it is the one with the least C, and then the first.
    pub fn best(&self) -> &Trial {
        &self.trials[self.best]
    }

    /// Of the trials within one standard error of the best, the one with the least C, and then the best score.
    pub fn one_standard_error(&self) -> &Trial {
        &self.trials[self.simplest]
    }

    /// [`Verdict::Certified`] if every solve of every trial is.
    pub fn verdict(&self) -> Verdict {
        worst_verdict(self.trials.iter().map(Trial::verdict))
    }

    #[doc(hidden)]
    pub fn metric(&self) -> &'static str {
        if self.is_regression { "rmse" } else { "accuracy" }
    }

    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        json!({
            "schema": 1,
            "metric": self.metric(),
            "folds": self.best().fold_scores.len(),
            "seed": self.seed,
            "verdict": self.verdict(),
            "best": self.best().to_json(),
            "one_standard_error": self.one_standard_error().to_json(),
            "grid": self.trials.iter().map(Trial::to_json).collect::<Vec<_>>(),
            "fold_of_row": self.fold_of_row,
        })
    }
}
