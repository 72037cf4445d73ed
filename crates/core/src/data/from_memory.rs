//! Data that a Rust caller already holds.

use std::fmt::Display;

use nalgebra::DMatrix;

use super::{Dataset, Graph, Labels, Texts, limits};
use crate::error::{Result, refuse};
use crate::vectors::Vectors;

/// What messages call data that came from no file.
const NAME: &str = "data";

impl Dataset {
    /// Unlabelled samples, one in each row of the matrix.
    pub fn from_rows(matrix: &DMatrix<f64>) -> Result<Self> {
        Self::finite(Vectors::dense(
            matrix.nrows(),
            matrix.ncols(),
            matrix.transpose().data.into(),
        ))
    }

    /// Unlabelled samples of `width` values each, one after another. The values are kept, not copied.
    pub fn from_row_major(width: usize, values: Vec<f64>) -> Result<Self> {
        if width == 0 || !values.len().is_multiple_of(width) {
            refuse!("{} values do not make whole rows of {width}", values.len());
        }
        Self::finite(Vectors::dense(values.len() / width, width, values))
    }

    /// Unlabelled samples as compressed sparse rows. The arrays are kept, not copied.
    ///
    /// Row i has the entries `starts[i]..starts[i + 1]`, whose columns count from 0 and rise. These are
    /// SciPy's `indptr`, `indices` and `data`, after `sum_duplicates()`. Messages count from 1.
    pub fn from_csr(
        width: usize,
        starts: Vec<usize>,
        columns: Vec<u32>,
        values: Vec<f64>,
    ) -> Result<Self> {
        if !(1..=limits::INDEX + 1).contains(&width) {
            refuse!(
                "there must be from 1 to {} columns, but there are {width}",
                limits::INDEX + 1
            );
        }
        if columns.len() != values.len() {
            refuse!(
                "there are {} columns for {} values",
                columns.len(),
                values.len()
            );
        }
        if starts.first() != Some(&0) || starts.last() != Some(&values.len()) || !starts.is_sorted()
        {
            refuse!(
                "the rows' starts must run from 0 to the number of values, {}, and never fall",
                values.len()
            );
        }
        for (i, row) in (1..).zip(starts.windows(2).map(|span| &columns[span[0]..span[1]])) {
            if !row.is_sorted_by(|a, b| a < b) {
                refuse!("row {i}: its columns are repeated or out of order");
            }
            if let Some(&last) = row.last().filter(|&&last| last as usize >= width) {
                refuse!(
                    "row {i}: there is a column {}, but the rows have {width}",
                    u64::from(last) + 1
                );
            }
        }
        Self::finite(Vectors::compressed(width, starts, columns, values))
    }

    fn finite(vectors: Vectors) -> Result<Self> {
        // A test that does not end early runs in vector instructions.
        let is_finite = |values: &[f64]| {
            values
                .iter()
                .fold(true, |all, value| all & value.is_finite())
        };
        for (i, row) in (1..)
            .zip(vectors.rows())
            .filter(|(_, row)| !is_finite(row.values))
        {
            if let Some((j, value)) = row.entries().find(|(_, value)| !value.is_finite()) {
                refuse!("row {i}, column {}: {value} is not a finite number", j + 1);
            }
        }
        Ok(Self::new(NAME, vectors.into(), None))
    }

    /// Unlabelled graphs, each as its nodes' labels and its undirected edges, whose ends count the nodes from 0.
    pub fn from_graphs(
        graphs: impl IntoIterator<Item = (Vec<i64>, Vec<(u32, u32)>)>,
    ) -> Result<Self> {
        let mut checked = Vec::new();
        for (k, (labels, edges)) in (1..).zip(graphs) {
            if let Some(edge) = edges
                .iter()
                .find(|&&(a, b)| a.max(b) as usize >= labels.len())
            {
                refuse!(
                    "graph {k}: the edge {edge:?} has an end past its {} nodes",
                    labels.len()
                );
            }
            checked.push(Graph::new(labels, &edges));
        }
        Ok(Self::new(NAME, checked.into(), None))
    }

    /// Unlabelled documents, strings or bracketed trees.
    pub fn from_texts(texts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(NAME, Texts::new(texts).into(), None)
    }

    /// The same samples with a label each: names of classes, or numbers, which also serve for regression.
    pub fn with_labels(self, labels: impl IntoIterator<Item = impl Display>) -> Result<Self> {
        let spellings: Vec<String> = labels.into_iter().map(|label| label.to_string()).collect();
        if spellings.len() != self.len() {
            refuse!(
                "there are {} labels for {} rows",
                spellings.len(),
                self.len()
            );
        }
        if let Some(i) = spellings
            .iter()
            .position(|label| ["NaN", "inf", "-inf"].contains(&label.as_str()))
        {
            refuse!("row {}: the label is {}", i + 1, spellings[i]);
        }
        Ok(Self {
            labels: Some(Labels::from_spellings(spellings)?),
            doubts: Default::default(),
            ..self
        })
    }

    /// The same samples with a factor on C each. A weight of 0 removes its row, and one of 2 repeats it.
    pub fn with_weights(self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        let weights: Vec<f64> = weights.into_iter().collect();
        if weights.len() != self.len() {
            refuse!(
                "there are {} weights for {} rows",
                weights.len(),
                self.len()
            );
        }
        if let Some(i) = weights
            .iter()
            .position(|weight| !(weight.is_finite() && *weight >= 0.0))
        {
            refuse!(
                "row {}: a weight must be a finite number, 0 or above, but is {}",
                i + 1,
                weights[i]
            );
        }
        Ok(Self {
            weights: Some(weights),
            ..self
        })
    }
}
