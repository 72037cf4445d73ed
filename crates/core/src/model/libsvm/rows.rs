//! Finds the rows of the data that a LIBSVM model's support vectors stand for.
//!
//! The file holds only their features, to eight digits. Rows that are alike to those digits share one
//! value of f, so optimality orders their coefficients as their targets: the positive coefficients go to
//! the greatest targets, and the negative ones to the least.

use rustc_hash::FxHashMap;

use super::read::{LibsvmModel, SupportVector};
use crate::error::{Error, Result};
use crate::problem::{Candidate, Problem};
use crate::vectors::Vectors;

/// Rows with the same features, and the support vectors that have those features.
#[derive(Default)]
struct Duplicates<'a> {
    rows: Vec<usize>,
    support: Vec<&'a SupportVector>,
}

/// Nonzero entries as LIBSVM prints them.
fn printed(entries: impl Iterator<Item = (usize, f64)>) -> Vec<(usize, u64)> {
    let rounded = |value: f64| format!("{value:.7e}").parse().unwrap_or(value).to_bits();
    entries.filter(|&(_, value)| value != 0.0).map(|(index, value)| (index, rounded(value))).collect()
}

impl LibsvmModel {
    /// The model as an answer to `problem`, whose samples are `vectors` with indices from `first_index`.
    /// `positive_label` is the problem's, where it is a number.
    pub fn candidate(
        &self,
        problem: &Problem,
        vectors: &Vectors,
        first_index: usize,
        positive_label: Option<f64>,
    ) -> Result<Candidate> {
        let groups = self.groups(vectors, first_index)?;
        let targets = problem.targets();
        let sign = match (self.labels, positive_label) {
            (None, _) => 1.0,
            (Some([first, _]), Some(positive)) if first == positive => 1.0,
            (Some([_, second]), Some(positive)) if second == positive => -1.0,
            // The classes were renamed for LIBSVM, so the support vectors tell which is which.
            _ => groups.iter().map(|group| group.agreement(targets)).sum::<f64>().signum(),
        };
        let mut beta = vec![0.0; problem.len()];
        for Duplicates { mut rows, mut support } in groups {
            if let Some(extra) = support.get(rows.len()) {
                return Err(self.unmatched(extra, "this support vector occurs more often than its row in the data"));
            }
            let weighted = |i: usize| targets[i].signum() * problem.weight(i);
            rows.sort_by(|&a, &b| targets[b].total_cmp(&targets[a]).then(weighted(b).total_cmp(&weighted(a))));
            support.sort_by(|a, b| (sign * b.coefficient).total_cmp(&(sign * a.coefficient)));
            let unused = rows.len() - support.len();
            for (k, vector) in support.iter().enumerate() {
                let coefficient = sign * vector.coefficient;
                beta[rows[if coefficient > 0.0 { k } else { k + unused }]] = coefficient;
            }
        }
        Ok(Candidate::new().with_beta(beta.clone()).with_coefficients(beta).with_bias(sign * self.bias))
    }

    fn groups(&self, vectors: &Vectors, first_index: usize) -> Result<Vec<Duplicates<'_>>> {
        let (mut places, mut groups) = (FxHashMap::default(), Vec::<Duplicates>::new());
        for vector in &self.support {
            let place = *places.entry(printed(vector.entries.iter().copied())).or_insert(groups.len());
            groups.resize_with(places.len(), Duplicates::default);
            groups[place].support.push(vector);
        }
        for (i, row) in vectors.rows().enumerate() {
            let key = match self.kernel.as_str() {
                "precomputed" => printed([(0, (i + 1) as f64)].into_iter()),
                _ => printed(row.entries().map(|(j, value)| (j + first_index, value))),
            };
            if let Some(&place) = places.get(&key) {
                groups[place].rows.push(i);
            }
        }
        match groups.iter().find(|group| group.rows.is_empty()) {
            Some(lost) => Err(self.unmatched(lost.support[0], "this support vector is no row of the data")),
            None => Ok(groups),
        }
    }

    fn unmatched(&self, vector: &SupportVector, cause: &str) -> Error {
        let advice = "give the very file that the model was trained on, scaled as it was then";
        Error::at_line(&self.path, vector.line, format_args!("{cause}; {advice}"))
    }
}

impl Duplicates<'_> {
    /// Positive where the coefficients have the signs of the rows' labels.
    fn agreement(&self, targets: &[f64]) -> f64 {
        let signs: f64 = self.support.iter().map(|vector| vector.coefficient.signum()).sum();
        signs * self.rows.iter().map(|&i| targets[i]).sum::<f64>()
    }
}
