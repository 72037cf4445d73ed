//! What a model says of each row.

use nalgebra::DMatrix;

use super::vote::winner;
use super::{Assessment, Sides};
use crate::data::Dataset;
use crate::error::{Result, refuse};

/// A model's labels or numbers for some rows, with the decision values behind them.
#[derive(Debug, Clone, PartialEq)]
pub struct Predictions {
    #[doc(hidden)]
    pub classes: Vec<String>,
    pub(crate) sides: Vec<Sides>,
    /// For each part, its value at each row.
    #[doc(hidden)]
    pub values: Vec<Vec<f64>>,
    /// The class of each row. There are none in regression.
    #[doc(hidden)]
    pub winners: Vec<usize>,
}

impl Predictions {
    pub(crate) fn new(classes: &[String], sides: Vec<Sides>, values: Vec<Vec<f64>>) -> Result<Self> {
        if let Some(i) = values.iter().filter_map(|values| values.iter().position(|value| !value.is_finite())).min() {
            refuse!("row {}: its decision value overflows", i + 1);
        }
        let mut predictions = Self { classes: classes.to_vec(), sides, values, winners: Vec::new() };
        if !classes.is_empty() {
            predictions.winners = (0..predictions.len()).map(|i| winner(&predictions.scores(i))).collect();
        }
        Ok(predictions)
    }

    #[doc(hidden)]
    pub fn len(&self) -> usize {
        self.values[0].len()
    }

    #[doc(hidden)]
    pub fn part_names(&self) -> impl Iterator<Item = String> {
        self.sides.iter().map(|sides| sides.describe(&self.classes))
    }

    /// Each class's votes at row `i`, or its decision value against the rest.
    #[doc(hidden)]
    pub fn scores(&self, i: usize) -> Vec<f64> {
        let mut scores = vec![0.0; self.classes.len()];
        self.sides.iter().zip(&self.values).for_each(|(sides, values)| sides.vote(values[i], &mut scores));
        scores
    }

    /// Each row's label, as the training data spelt it. A regression has none.
    pub fn labels(&self) -> Vec<&str> {
        self.winners.iter().map(|&class| self.classes[class].as_str()).collect()
    }

    /// f(x), with a row for each sample.
    ///
    /// A regression has one column, its predictions. So have two classes, of which the later is positive. More classes
    /// have a column each against the rest, or one for each pair, (0, 1), (0, 2), ..., (1, 2), ..., the later positive.
    pub fn values(&self) -> DMatrix<f64> {
        DMatrix::from_iterator(self.len(), self.values.len(), self.values.iter().flatten().copied())
    }

    /// Against the labels of the data that were predicted: the accuracy from 0 to 1, or a regression's root mean square error.
    pub fn score(&self, data: &Dataset) -> Result<f64> {
        Assessment::new(self, data).map(|assessment| assessment.score())
    }
}
