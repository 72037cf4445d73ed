//! What cross-validation found, and its two choices.

use serde_json::{Value, json};

use super::scoring::{Best, Scoring};
use super::{Grid, Spec};
use crate::certify::Verdict;
use crate::data::Note;
use crate::error::{Result, refuse};
use crate::model::{Metric, worst_verdict};
use crate::problem::Kind;

/// One kernel with one C and one nu, scored on the folds.
#[derive(Debug, Clone)]
pub struct Trial {
    pub(crate) spec: Spec,
    pub(super) score: f64,
    pub(super) bounds: Option<[f64; 2]>,
    pub(crate) fold_scores: Vec<f64>,
    pub(super) stopped_early: bool,
    pub(super) has_open_bias: bool,
    pub(crate) verdict: Verdict,
    pub(crate) solves: usize,
    pub(crate) certified: usize,
    pub(crate) largest_gap: f64,
    /// Of each class, the rows that got its label when they were held out.
    pub(super) found: Vec<usize>,
}

/// A fold that was not solved has the score NaN, and is equal to another such.
impl PartialEq for Trial {
    fn eq(&self, other: &Self) -> bool {
        self.spec == other.spec && self.to_json() == other.to_json()
    }
}

/// The scores of a whole [`Grid`].
#[derive(Debug, Clone, PartialEq)]
pub struct Tuning {
    /// Kernel by kernel, then along the rising nu, and then along the rising `costs`.
    pub(crate) trials: Vec<Trial>,
    pub(crate) costs: Vec<f64>,
    /// Empty unless the grid has its own.
    pub(crate) nus: Vec<f64>,
    metric: Metric,
    /// The class whose figure is the score, where it is one class's.
    pub(crate) positive: Option<String>,
    largest_class_accuracy: Option<f64>,
    pub(crate) best: usize,
    pub(crate) simplest: usize,
    pub(crate) notes: Vec<Note>,
    pub(super) fold_of_row: Vec<usize>,
    pub(super) diagonal_shift: f64,
    seed: u64,
}

impl Trial {
    /// How many solves it took.
    pub fn solves(&self) -> usize {
        self.solves
    }

    /// How many of its solves are certified.
    pub fn certified(&self) -> usize {
        self.certified
    }

    /// The score of each fold, which is NaN where it was not solved.
    pub fn fold_scores(&self) -> &[f64] {
        &self.fold_scores
    }

    /// The largest gap of any solve on any fold.
    pub fn largest_gap(&self) -> f64 {
        self.largest_gap
    }

    /// How many of its folds have a score.
    pub fn scored_folds(&self) -> usize {
        self.known_scores().count()
    }

    fn known_scores(&self) -> impl Iterator<Item = f64> {
        self.fold_scores
            .iter()
            .copied()
            .filter(|score| !score.is_nan())
    }

    /// Whether some folds were left unsolved, since it was proved worse than another trial, or after a stop.
    pub fn stopped_early(&self) -> bool {
        self.stopped_early
    }

    /// Whether a function that was found on some fold has a wide interval of optimal biases, as at a small C on classes
    /// of equal weight. The score is that of the middle one. The bounds hold for all, and so may never meet.
    pub fn has_open_bias(&self) -> bool {
        self.has_open_bias
    }

    /// A lower and an upper bound on the mean score of the exactly optimal models, whichever optimal bias they have.
    ///
    /// They prove the arithmetic of the score, and not how a model will do on new data. For a metric that counts labels
    /// they hold that score rounded to the nearest f64, and so are equal once it is known. There are none if some fold
    /// has no model.
    pub fn proved(&self) -> Option<[f64; 2]> {
        self.bounds
    }

    /// The spec with this trial's kernel, C and nu, ready to train on all rows.
    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// The mean over the folds of the [`Tuning::metric`]. It is NaN if some fold has no model.
    ///
    /// It lies within the [`proved`](Self::proved) bounds. If the trial stopped early, it is an estimate.
    pub fn score(&self) -> f64 {
        self.score
    }

    /// The sample deviation of the folds' scores, over the root of their number.
    pub fn standard_error(&self) -> f64 {
        let folds = self.scored_folds() as f64;
        let mean = self.known_scores().sum::<f64>() / folds;
        let squares: f64 = self
            .known_scores()
            .map(|score| (score - mean).powi(2))
            .sum();
        if self.score.is_nan() {
            f64::NAN
        } else {
            (squares / (folds - 1.0) / folds).sqrt()
        }
    }

    /// [`Verdict::Certified`] if every solve on every fold is.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    fn to_json(&self) -> Value {
        let (cost, has_cost) = (self.spec.cost, self.spec.kind().takes_cost());
        json!({
            "kernel": self.spec.kernel.to_string(),
            "nu": self.spec.nu(),
            "C": has_cost.then(|| if cost.is_finite() { json!(cost) } else { json!("inf") }),
            "lambda": has_cost.then(|| 1.0 / cost),
            "score": self.score(),
            "proved": self.bounds.map(|[lower, upper]| json!({"lower": lower, "upper": upper})),
            "stopped_early": self.stopped_early,
            "open_bias": self.has_open_bias,
            "standard_error": self.standard_error(),
            "fold_scores": self.fold_scores,
            "verdict": self.verdict,
            "largest_gap": self.largest_gap,
        })
    }
}

impl Tuning {
    /// The grid's values of C, rising.
    pub fn costs(&self) -> &[f64] {
        &self.costs
    }

    /// The grid's values of nu, rising. There are none unless it has its own.
    pub fn nus(&self) -> &[f64] {
        &self.nus
    }

    /// The class whose figure is the score, where it is one class's.
    pub fn positive(&self) -> Option<&str> {
        self.positive.as_deref()
    }

    /// The place of the best trial.
    pub fn best_index(&self) -> usize {
        self.best
    }

    /// The place of the simplest trial within one standard error of the best.
    pub fn simplest_index(&self) -> usize {
        self.simplest
    }

    /// Warnings about the folds, and about a score that may mislead.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    pub(super) fn new(trials: Vec<Trial>, grid: &Grid, scoring: &Scoring) -> Result<Self> {
        let loss = |t: usize| -scoring.metric.sign() * trials[t].score();
        // Only after a stop may no trial have all of its folds.
        let has_score = |&t: &usize| loss(t).is_finite();
        let with_score = || (0..trials.len()).filter(has_score);
        let most_folds = with_score().map(|t| trials[t].scored_folds()).max();
        let scored = || with_score().filter(|&t| Some(trials[t].scored_folds()) == most_folds);
        let Some(least) = scored().map(loss).reduce(f64::min) else {
            let (verdict, kind) = (trials[0].verdict, trials[0].spec.kind());
            let has_no_margin = verdict == Verdict::NotSeparable && kind.is_homogeneous();
            let cause = if has_no_margin {
                ", since nu is so small that the margin is 0"
            } else {
                ""
            };
            refuse!(
                "no point of the grid has a model on every fold; the first ended as {verdict}{cause}"
            );
        };
        // Equal accuracies can differ in the last bits of their means.
        let within =
            |room: f64| scored().filter(move |&t| loss(t) <= least + room + 1e-12 * least.abs());
        // A greater nu widens nu-SVC's margin, as a smaller C does. Elsewhere it only adds support vectors.
        let side = if trials[0].spec.kind() == Kind::NuSvc {
            -1.0
        } else {
            1.0
        };
        let by_nu = |t: usize| side * trials[t].spec.nu.unwrap_or(0.0);
        let by_cost = |&a: &usize, &b: &usize| {
            trials[a]
                .spec
                .cost
                .total_cmp(&trials[b].spec.cost)
                .then(by_nu(a).total_cmp(&by_nu(b)))
        };
        let best = within(0.0).min_by(by_cost).unwrap_or(0);
        let near = within(trials[best].standard_error());
        let simplest = near
            .min_by(|a, b| by_cost(a, b).then(loss(*a).total_cmp(&loss(*b))))
            .unwrap_or(best);
        Ok(Self {
            notes: scoring.warnings(&Best {
                score: trials[best].score(),
                standard_error: trials[best].standard_error(),
                folds: trials[best].scored_folds(),
                found: &trials[best].found,
            }),
            trials,
            costs: grid.costs.clone(),
            nus: grid.nus.clone(),
            metric: scoring.metric,
            positive: scoring.positive_label(),
            largest_class_accuracy: scoring.largest_class().map(|(_, accuracy)| accuracy),
            best,
            simplest,
            fold_of_row: Vec::new(),
            diagonal_shift: 0.0,
            seed: grid.seed,
        })
    }

    /// Every trial, kernel by kernel, each in rising order of nu and then of C.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The trial with the best score. Of equals it is the one with the least C, and then the first.
    ///
    /// At one C, the greatest nu counts as the least for nu-SVC, and the least nu for the other kinds.
    pub fn best(&self) -> &Trial {
        &self.trials[self.best]
    }

    /// Of the trials within one standard error of the best, the one with the least C, and then the best score.
    pub fn one_standard_error(&self) -> &Trial {
        &self.trials[self.simplest]
    }

    /// [`Verdict::Certified`] if every solve of every trial is.
    pub fn verdict(&self) -> Verdict {
        let solved = self.trials.iter().filter(|trial| trial.solves > 0);
        worst_verdict(solved.map(Trial::verdict))
    }

    /// The places of the other trials whose exactly optimal models could score better than the best trial's.
    ///
    /// If it is empty, the choice is proved.
    pub fn rivals(&self) -> Vec<usize> {
        let anywhere = [f64::NEG_INFINITY, f64::INFINITY];
        let [lower, upper] = self.best().bounds.unwrap_or(anywhere);
        let could_be_better = |trial: &Trial| match trial.bounds {
            None => trial.verdict != Verdict::NotSeparable,
            Some([own, _]) if self.metric.is_error() => own < upper,
            Some([_, own]) => own > lower,
        };
        let others = (0..self.trials.len()).filter(|&t| t != self.best);
        others
            .filter(|&t| could_be_better(&self.trials[t]))
            .collect()
    }

    /// The bounds are for the matrix K + shift Diag(K). The shift is 0 unless a check could not prove K itself PSD.
    pub fn diagonal_shift(&self) -> f64 {
        self.diagonal_shift
    }

    /// What the trials were scored by.
    pub fn metric(&self) -> Metric {
        self.metric
    }

    /// The fold that tested each row, from 1, or 0 for a row of no weight.
    pub fn fold_of_row(&self) -> &[usize] {
        &self.fold_of_row
    }

    pub fn to_json(&self) -> Value {
        json!({
            "schema": 1,
            "metric": self.metric,
            "positive_label": self.positive,
            "largest_class_accuracy": self.largest_class_accuracy,
            "notes": self.notes,
            "folds": self.best().fold_scores.len(),
            "seed": self.seed,
            "verdict": self.verdict(),
            "best": self.best().to_json(),
            "best_index": self.best,
            "rivals": self.rivals(),
            "diagonal_shift": self.diagonal_shift,
            "one_standard_error": self.one_standard_error().to_json(),
            "grid": self.trials.iter().map(Trial::to_json).collect::<Vec<_>>(),
            "fold_of_row": self.fold_of_row,
        })
    }
}
