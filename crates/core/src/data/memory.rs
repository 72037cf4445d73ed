//! Data that a Rust caller already holds.

use std::fmt::Display;

use nalgebra::DMatrix;

use super::{Dataset, Labels, Texts};
use crate::error::{Result, refuse};
use crate::vectors::Vectors;

/// What messages call data that came from no file.
const NAME: &str = "data";

impl Dataset {
    /// Unlabelled samples, one in each row of the matrix.
    pub fn from_rows(matrix: &DMatrix<f64>) -> Result<Self> {
        let (len, width) = matrix.shape();
        let values: Vec<f64> = matrix.transpose().data.into();
        if let Some(k) = values.iter().position(|value| !value.is_finite()) {
            refuse!("row {}, column {}: {} is not a finite number", k / width + 1, k % width + 1, values[k]);
        }
        Ok(Self::new(NAME, Vectors::dense(len, width, values).into(), None))
    }

    /// Unlabelled documents, strings or bracketed trees.
    pub fn from_texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(NAME, Texts::new(texts).into(), None)
    }

    /// The same samples with a label each: names of classes, or numbers, which also serve for regression.
    pub fn with_labels(self, labels: impl IntoIterator<Item = impl Display>) -> Result<Self> {
        let spellings: Vec<String> = labels.into_iter().map(|label| label.to_string()).collect();
        if spellings.len() != self.len() {
            refuse!("there are {} labels for {} rows", spellings.len(), self.len());
        }
        if let Some(i) = spellings.iter().position(|label| ["NaN", "inf", "-inf"].contains(&label.as_str())) {
            refuse!("row {}: the label is {}", i + 1, spellings[i]);
        }
        Ok(Self { labels: Some(Labels::from_spellings(spellings)?), ..self })
    }

    /// The same samples with a factor on C each. A weight of 0 removes its row, and one of 2 repeats it.
    pub fn with_weights(self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        let weights: Vec<f64> = weights.into_iter().collect();
        if weights.len() != self.len() {
            refuse!("there are {} weights for {} rows", weights.len(), self.len());
        }
        if let Some(i) = weights.iter().position(|weight| !(weight.is_finite() && *weight >= 0.0)) {
            refuse!("row {}: a weight must be a finite number, 0 or above, but is {}", i + 1, weights[i]);
        }
        Ok(Self { weights: Some(weights), ..self })
    }
}
