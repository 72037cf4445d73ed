//! Samples with their labels and weights.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::doubts::Doubts;
use super::{Grouping, Labels, Note, Provenance, Samples, Schema};
use crate::error::{Error, Result, refuse};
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
    pub(crate) provenance: Provenance,
    pub(crate) notes: Vec<Note>,
    /// The (row, feature) of each imputed number, in that order.
    pub(crate) imputed: Vec<(usize, usize)>,
    pub(crate) grouping: Option<Grouping>,
    pub(crate) doubts: Doubts,
    /// For a model without labels, the label that its training rows usually had.
    pub(crate) inlier_label: Option<String>,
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
    pub(crate) fn new(name: impl Into<String>, samples: Samples, labels: Option<Labels>) -> Self {
        let schema = Schema::plain(&samples);
        Self {
            name: name.into(),
            samples,
            labels,
            weights: None,
            schema,
            provenance: Provenance::default(),
            notes: Vec::new(),
            imputed: Vec::new(),
            grouping: None,
            doubts: Doubts::default(),
            inlier_label: None,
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
    pub(crate) fn labelled(&self) -> Result<&Labels> {
        let cause = "there are no labels; a table needs a column of them beside its samples";
        self.labels
            .as_ref()
            .ok_or_else(|| Error::new(cause).at(&self.name))
    }

    /// Notes what speaks against a training file's labels as classes. `guessed` names a column that is the label only
    /// by its place.
    #[cfg(feature = "files")]
    pub(crate) fn weigh_labels(&mut self, guessed: Option<&str>) {
        if let Some(labels) = &self.labels {
            self.doubts = Doubts::of(labels, guessed);
        }
        if let Some(Labels::Classes(classes)) = &self.labels
            && !classes.words().is_empty()
            && let Some(pair) = super::spelling::lookalikes(&classes.names)
        {
            let note = super::Warning::Spelling.note(format_args!("the labels {pair}"));
            self.notes.push(note);
        }
    }

    /// These rows, in this order, counted from 0. Imputed numbers stay the means of all rows.
    ///
    /// # Panics
    /// If there is no such row.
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
            provenance: self.provenance.clone(),
            notes: self.notes.clone(),
            imputed: rows.iter().enumerate().flat_map(imputed_in).collect(),
            grouping: self.grouping.as_ref().map(|grouping| grouping.select(rows)),
            doubts: self.doubts.clone(),
            inlier_label: self.inlier_label.clone(),
        }
    }

    /// The same samples with a group each, such as a patient. Cross-validation keeps a group in one fold.
    ///
    /// It takes the place of any earlier groups or folds.
    pub fn with_groups(self, groups: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        Ok(Self {
            grouping: Some(Grouping::groups(&self.one_for_each_row("groups", groups)?)),
            ..self
        })
    }

    /// The same samples with the fold that tests each. Every different name is a fold.
    ///
    /// It takes the place of any earlier groups or folds.
    pub fn with_folds(self, folds: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        Ok(Self {
            grouping: Some(Grouping::folds(&self.one_for_each_row("folds", folds)?)?),
            ..self
        })
    }

    fn one_for_each_row(
        &self,
        what: &str,
        names: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Vec<String>> {
        let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
        if names.len() != self.len() {
            refuse!(
                "there are {} names of {what} for {} rows",
                names.len(),
                self.len()
            );
        }
        Ok(names)
    }

    pub(super) fn means_of_known_values(&self) -> Vec<f64> {
        let Samples::Vectors(vectors) = &self.samples else {
            return Vec::new();
        };
        let mut known = vec![self.len(); vectors.width()];
        for &(_, j) in &self.imputed {
            known[j] -= 1;
        }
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
        let mut filled = Vectors::sparse(vectors.width());
        let mut gaps = self.imputed.iter().peekable();
        for (i, row) in vectors.rows().enumerate() {
            let mut entries: BTreeMap<usize, f64> = row.nonzeros().collect();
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
