//! Samples with their labels and weights.

use std::sync::Arc;

use super::{Grouping, Labels, Note, Samples, Schema};
use crate::error::{Error, Result};
use crate::vectors::Vectors;

/// Samples with their labels, as read from a file or generated.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// The file as the user named it, for messages.
    pub(crate) name: String,
    pub(crate) samples: Samples,
    pub(crate) labels: Option<Labels>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) schema: Schema,
    pub(crate) notes: Vec<Note>,
    /// The (row, feature) of each imputed number, in that order.
    pub(crate) imputed: Vec<(usize, usize)>,
    pub(crate) grouping: Option<Grouping>,
}

impl Dataset {
    /// What messages call the data: the file as the user named it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The rows' weights, unless all are 1.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Data that came from no file.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, samples: Samples, labels: Option<Labels>) -> Self {
        let schema = Schema::plain(&samples);
        Self {
            name: name.into(),
            samples,
            labels,
            weights: None,
            schema,
            notes: Vec::new(),
            imputed: Vec::new(),
            grouping: None,
        }
    }

    /// The same data, under another name in messages.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..self
        }
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.samples.len()
    }

    /// Whether there are no samples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// What the reader decided, and its warnings.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// The labels, for work that cannot do without them.
    #[doc(hidden)]
    pub fn labelled(&self) -> Result<&Labels> {
        let cause = "there are no labels; a table needs a column of them beside its samples";
        self.labels
            .as_ref()
            .ok_or_else(|| Error::new(cause).at(&self.name))
    }

    /// Whether there are labels that say which rows are outliers: -1 for those, and 1 for the others.
    #[doc(hidden)]
    pub fn marks_outliers(&self) -> bool {
        self.labels
            .as_ref()
            .and_then(|labels| labels.numbers().ok())
            .is_some_and(|all| all.iter().all(|y| y.abs() == 1.0))
    }

    /// These rows, in this order. For a training and a test part, use [`divide`](Self::divide).
    #[doc(hidden)]
    pub fn select(&self, rows: &[usize]) -> Self {
        let imputed_in = |(new, &old): (usize, &usize)| {
            let from = self.imputed.partition_point(|&(row, _)| row < old);
            self.imputed[from..]
                .iter()
                .take_while(move |gap| gap.0 == old)
                .map(move |gap| (new, gap.1))
        };
        Self {
            name: self.name.clone(),
            samples: self.samples.select(rows),
            labels: self.labels.as_ref().map(|labels| labels.select(rows)),
            weights: self
                .weights
                .as_ref()
                .map(|weights| rows.iter().map(|&i| weights[i]).collect()),
            schema: self.schema.clone(),
            notes: self.notes.clone(),
            imputed: rows.iter().enumerate().flat_map(imputed_in).collect(),
            grouping: self.grouping.as_ref().map(|grouping| grouping.select(rows)),
        }
    }

    pub(super) fn means_of_known_values(&self) -> Vec<f64> {
        let Samples::Vectors(vectors) = &self.samples else {
            return Vec::new();
        };
        let mut known = vec![self.len(); vectors.width()];
        self.imputed.iter().for_each(|&(_, j)| known[j] -= 1);
        let mut means = vec![0.0; vectors.width()];
        for (i, row) in vectors.rows().enumerate() {
            for (j, value) in row
                .nonzeros()
                .filter(|&(j, _)| self.imputed.binary_search(&(i, j)).is_err())
            {
                means[j] += value / known[j] as f64;
            }
        }
        means
    }

    pub(super) fn impute(&mut self, means: &[f64]) {
        let Samples::Vectors(vectors) = &self.samples else {
            return;
        };
        let (mut filled, mut gaps) = (
            Vectors::sparse(vectors.width()),
            self.imputed.iter().peekable(),
        );
        for (i, row) in vectors.rows().enumerate() {
            let mut entries: std::collections::BTreeMap<usize, f64> = row.nonzeros().collect();
            while let Some(&(_, j)) = gaps.next_if(|gap| gap.0 == i) {
                entries.insert(j, means[j]);
            }
            filled.push(entries);
        }
        self.samples = Samples::Vectors(Arc::new(if vectors.is_sparse() {
            filled
        } else {
            filled.to_dense()
        }));
        self.schema.set_imputed_values(means);
    }
}
