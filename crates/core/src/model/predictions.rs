//! What a model says of each row.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::vote::winner;
use super::{Assessment, Assessor, Metric, Sides};
use crate::data::Dataset;
use crate::error::{Result, refuse};

/// Rows whose scores stay in the processor's cache while every part votes.
const VOTING_ROWS: usize = 32;

/// A model's labels or numbers for some rows, with the decision values behind them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Predictions {
    /// The labels that the model can predict.
    pub classes: Vec<String>,
    /// For each part, its value at each row. A batch may have none.
    pub values: Vec<Vec<f64>>,
    /// Row after row, with an entry for each class.
    pub scores: Vec<f64>,
    /// Likewise.
    pub probabilities: Option<Vec<f64>>,
    /// The class of each row. There are none in regression.
    pub winners: Vec<usize>,
}

impl Predictions {
    pub(crate) fn new(
        classes: &[String],
        sides: Vec<Sides>,
        values: Vec<Vec<f64>>,
    ) -> Result<Self> {
        Self::of_values(classes, 0, &sides, values)
    }

    /// For the data's rows from `first` on.
    pub(crate) fn of_values(
        classes: &[String],
        first: usize,
        sides: &[Sides],
        values: Vec<Vec<f64>>,
    ) -> Result<Self> {
        check_finite(
            values
                .iter()
                .filter_map(|values| values.iter().position(|x| !x.is_finite()))
                .min(),
            first,
        )?;
        let (count, mut scores) = (
            classes.len().max(1),
            vec![0.0; values[0].len() * classes.len()],
        );
        scores
            .par_chunks_mut(VOTING_ROWS * count)
            .enumerate()
            .for_each(|(chunk, scores)| {
                for (sides, values) in sides.iter().zip(&values) {
                    let rows = scores
                        .chunks_exact_mut(count)
                        .zip(&values[chunk * VOTING_ROWS..]);
                    rows.for_each(|(scores, &value)| sides.vote(value, scores));
                }
            });
        Ok(Self {
            values,
            ..Self::of_votes(classes, first, scores)?
        })
    }

    pub(super) fn of_votes(classes: &[String], first: usize, scores: Vec<f64>) -> Result<Self> {
        let rows = || scores.chunks_exact(classes.len().max(1));
        check_finite(
            rows().position(|row| row.iter().any(|score| score.is_nan())),
            first,
        )?;
        let winners = rows().map(winner).collect();
        Ok(Self {
            classes: classes.to_vec(),
            values: Vec::new(),
            scores,
            probabilities: None,
            winners,
        })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values.first().map_or(self.winners.len(), Vec::len)
    }

    /// Each row's label, as the training data spelt it. A regression has none.
    pub fn labels(&self) -> Vec<&str> {
        self.winners
            .iter()
            .map(|&class| self.classes[class].as_str())
            .collect()
    }

    /// Each row's label, as its place in [`Model::classes`](super::Model::classes).
    pub fn class_indices(&self) -> &[usize] {
        &self.winners
    }

    /// f(x), with a row for each sample.
    ///
    /// A regression has one column, its predictions. So have two classes, of which the later is positive. More classes
    /// have a column each against the rest, or one for each pair, (0, 1), (0, 2), ..., (1, 2), ..., the later positive.
    pub fn values(&self) -> DMatrix<f64> {
        DMatrix::from_iterator(
            self.len(),
            self.values.len(),
            self.values.iter().flatten().copied(),
        )
    }

    /// A row for each sample and a column for each class: its votes, or its decision value against the rest.
    pub fn scores(&self) -> DMatrix<f64> {
        DMatrix::from_row_slice(self.len(), self.classes.len(), &self.scores)
    }

    /// A row for each sample and a column for each class, if the model was trained
    /// [`with_probabilities`](crate::Spec::with_probabilities). They are estimates, which no certificate covers.
    pub fn probabilities(&self) -> Option<DMatrix<f64>> {
        self.probabilities
            .as_ref()
            .map(|rows| DMatrix::from_row_slice(self.len(), self.classes.len(), rows))
    }

    /// Against the labels of the data that were predicted: the accuracy from 0 to 1, or a regression's root mean square error.
    pub fn score(&self, data: &Dataset) -> Result<f64> {
        Assessment::new(self, data).map(|assessment| assessment.score())
    }

    /// Any metric but the pinball loss, against the labels of the data that were predicted. It is NaN where those labels leave it undefined.
    pub fn metric(&self, metric: Metric, data: &Dataset) -> Result<f64> {
        metric.check(self.classes.is_empty(), None)?;
        Ok(metric.of(
            &Assessor::for_metric(metric, &self.classes, data)?.all_at_once(self)?,
            None,
        ))
    }
}

fn check_finite(first_fault: Option<usize>, first_row: usize) -> Result<()> {
    first_fault.map_or(Ok(()), |i| {
        refuse!("row {}: its decision value overflows", first_row + i + 1)
    })
}
