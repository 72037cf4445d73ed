//! What is known of one point of the grid, fold by fold.

use super::figures::{Figure, Merit, Tested};
use super::solve::{Effort, Solved, Starts};
use crate::certify::Verdict;
use crate::model::worst_verdict;
use crate::train::Spec;
use crate::train::scoring::{Scoring, fold_scores};
use crate::train::splits::Splits;
use crate::train::tuning::Trial;

pub(super) struct Cell {
    pub spec: Spec,
    pub folds: Vec<Option<Scored>>,
    pub merit: Merit,
    /// The answer on all rows, from which each fold of leave-one-out starts.
    pub on_all_rows: Option<Starts>,
    /// Whether every fold that was solved has a model.
    has_models: bool,
    has_open_bias: bool,
    /// The verdict and the gap of each first solve.
    solves: Vec<(Verdict, Option<f64>)>,
}

/// One fold of a cell.
pub(super) struct Scored {
    figures: Vec<Figure>,
    /// The class of each row that got its label.
    found: Vec<usize>,
    /// The greatest that has been spent on it, or `Closest` where more would not help.
    effort: Effort,
    pub starts: Option<Starts>,
}

impl Scored {
    fn new(tested: &Tested, effort: Effort) -> Self {
        Self {
            figures: tested.figures(),
            found: tested.found().collect(),
            effort,
            starts: None,
        }
    }

    fn is_exact(&self) -> bool {
        self.figures.iter().all(Figure::is_exact)
    }
}

impl Cell {
    pub fn new(spec: Spec, scoring: &Scoring, folds: usize) -> Self {
        Self {
            spec,
            folds: (0..folds).map(|_| None).collect(),
            merit: Merit::of(scoring, [].iter()),
            on_all_rows: None,
            has_models: true,
            has_open_bias: false,
            solves: Vec::new(),
        }
    }

    /// The folds that have yet to be solved. A cell that lacks a model has no score, and needs none.
    pub fn unsolved(&self) -> Vec<usize> {
        let folds = 0..if self.has_models { self.folds.len() } else { 0 };
        folds.filter(|&fold| self.folds[fold].is_none()).collect()
    }

    /// The folds whose bounds this effort may narrow.
    pub fn open(&self, effort: Effort) -> Vec<usize> {
        let is_open =
            |scored: &Scored| self.has_models && scored.effort < effort && !scored.is_exact();
        let folds = 0..self.folds.len();
        folds
            .filter(|&fold| self.folds[fold].as_ref().is_some_and(is_open))
            .collect()
    }

    pub fn is_complete(&self) -> bool {
        self.has_models && self.folds.iter().all(Option::is_some)
    }

    /// Takes in a solve of the fold that tests `rows`.
    pub fn add(
        &mut self,
        scoring: &Scoring,
        fold: usize,
        rows: &[usize],
        solved: Solved,
        effort: Effort,
    ) {
        if effort == Effort::First {
            self.solves.extend(solved.solves);
            self.has_open_bias |= solved.has_open_bias;
            self.has_models &= solved.tally.is_some();
        }
        let Some(tally) = &solved.tally else {
            return;
        };
        let tested = Tested {
            scoring,
            tally,
            first: 0,
            rows,
        };
        let mut scored = Scored::new(
            &tested,
            if solved.can_be_closer {
                effort
            } else {
                Effort::Closest
            },
        );
        if let Some(earlier) = &self.folds[fold] {
            for (figure, earlier) in scored.figures.iter_mut().zip(&earlier.figures) {
                figure.narrow_to(earlier, scoring.metric);
            }
        }
        // With a fold for each row, the answers would take memory in the square of their number.
        if fold == 0 || rows.len() > 1 || !scored.is_exact() && scoring.metric.counts_labels() {
            scored.starts = Some(solved.starts);
        }
        self.folds[fold] = Some(scored);
    }

    /// Takes in a solve on all rows, and so scores each fold of leave-one-out that it decides.
    pub fn add_all_rows(&mut self, scoring: &Scoring, solved: Solved) {
        let Some(tally) = &solved.tally else {
            return;
        };
        for (row, fold) in self.folds.iter_mut().enumerate() {
            let tested = Tested {
                scoring,
                tally,
                first: row,
                rows: &[row],
            };
            let scored = Scored::new(&tested, Effort::Closest);
            let is_decided = match scoring.classes {
                [] => tally.value(row).optimal.iter().all(|end| end.is_finite()),
                _ => scored.is_exact(),
            };
            if is_decided {
                *fold = Some(scored);
            }
        }
        self.solves.extend(solved.solves);
        self.on_all_rows = Some(solved.starts);
    }

    pub fn forget_starts(&mut self) {
        for scored in self.folds.iter_mut().flatten() {
            scored.starts = None;
        }
    }

    pub fn rescore(&mut self, scoring: &Scoring, splits: &Splits) {
        let scored = self.folds.iter().flatten().filter(|_| self.has_models);
        self.merit = Merit::of(scoring, scored.flat_map(|scored| &scored.figures));
        // The rows that one solve decides are no fair sample. Of the others, about half are errors.
        let middle = self.merit.worst.midpoint(self.merit.best);
        if splits.is_each_row() && !self.is_complete() && (middle + self.merit.found).is_finite() {
            self.merit.found = middle;
        }
    }

    pub fn trial(&self, scoring: &Scoring) -> Trial {
        let width = scoring.folds_with_figure().len();
        let mut figures = vec![vec![f64::NAN; width]; self.folds.len()];
        let mut found = vec![0; scoring.classes.len()];
        for (figures, scored) in figures.iter_mut().zip(&self.folds) {
            let Some(scored) = scored else {
                figures.clear();
                continue;
            };
            for figure in &scored.figures {
                figures[figure.class] = figure.found();
            }
            for &class in &scored.found {
                found[class] += 1;
            }
        }
        let metric = scoring.metric;
        // Adding zero turns -0 into 0.
        let [score, worst, best] = [self.merit.found, self.merit.worst, self.merit.best]
            .map(|merit| metric.sign() * merit + 0.0);
        let verdicts = || self.solves.iter().map(|solve| solve.0);
        Trial {
            spec: self.spec.clone(),
            score,
            bounds: self
                .has_models
                .then_some([worst.min(best), worst.max(best)]),
            fold_scores: fold_scores(&Vec::from_iter(figures.iter().map(Vec::as_slice))),
            has_open_bias: self.has_open_bias,
            stopped_early: self.has_models && !self.is_complete(),
            verdict: if self.solves.is_empty() {
                Verdict::Uncertified
            } else {
                worst_verdict(verdicts())
            },
            solves: self.solves.len(),
            certified: verdicts()
                .filter(|&verdict| verdict == Verdict::Certified)
                .count(),
            largest_gap: self
                .solves
                .iter()
                .filter_map(|solve| solve.1)
                .fold(f64::NAN, f64::max),
            found,
        }
    }
}
