//! A least squares problem as a matrix: the values of f are its columns' combinations, plus the bias.

use super::Problem;
use crate::data::{Samples, memory};
use crate::error::Result;
use crate::gram::whole;
use crate::numeric::sum;
use crate::vectors::Vectors;

/// What is known of the functions that a least squares problem can choose among, beyond K.
pub struct Span {
    /// Scaled. A function has one value on equal ones.
    pub samples: Samples,
    /// Where every function is a polynomial: bit d is set if it may have terms of degree d.
    pub degrees: Option<u64>,
}

impl Problem {
    pub(crate) fn with_span(self, span: Span) -> Self {
        Self {
            span: Some(span.into()),
            ..self
        }
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        self.span.as_deref()
    }

    /// The explicit features, where they are fewer than the columns of K.
    pub(crate) fn narrow_features(&self) -> Option<&Vectors> {
        self.gram
            .features()
            .map(|features| features.vectors)
            .filter(|x| x.width() <= self.len())
    }

    /// The narrow features or else K, column after column.
    pub(crate) fn design(&self) -> Result<Vec<f64>> {
        let Some(x) = self.narrow_features() else {
            return whole(&*self.gram);
        };
        let mut columns = memory::filled(0.0, x.len() * x.width(), "the design matrix")?;
        for (i, row) in x.rows().enumerate() {
            for (j, value) in row.entries() {
                columns[j * x.len() + i] = value;
            }
        }
        Ok(columns)
    }

    /// The part of a column that the bias can take: its weighted mean, or nothing.
    pub(crate) fn mean(&self, column: &[f64]) -> f64 {
        // Measured from the first entry, the mean of a constant is exact.
        let offsets = column
            .iter()
            .enumerate()
            .map(|(i, value)| self.weight(i) * (value - column[0]));
        if self.has_bias() {
            column[0] + sum(offsets) / sum((0..self.len()).map(|i| self.weight(i)))
        } else {
            0.0
        }
    }

    /// A column less its [`mean`](Self::mean), times the roots of the weights.
    pub(crate) fn whitened(&self, column: &[f64]) -> Vec<f64> {
        let mean = self.mean(column);
        column
            .iter()
            .enumerate()
            .map(|(i, value)| self.weight(i).sqrt() * (value - mean))
            .collect()
    }
}
