//! Finds the rows of the data that a LIBSVM model's support vectors stand for.
//!
//! The file holds only their features, to six or eight digits. Rows that are alike to those digits share one
//! value of f, so optimality orders their coefficients as their targets: the positive coefficients go to
//! the greatest targets, and the negative ones to the least.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::read::{LibsvmModel, SupportVector};
use crate::error::{Error, Result};
use crate::problem::{Candidate, Problem};
use crate::vectors::Vectors;

/// Rows with the same features, and the support vectors that have those features.
struct Duplicates<'a> {
    rows: Vec<usize>,
    support: Vec<&'a SupportVector>,
}

/// How far a printed value may be from the row's, relatively: with LIBSVM's eight digits, after single precision,
/// and with the six digits of `%g`. The least that finds every support vector is taken.
const TOLERANCES: [f64; 3] = [5.1e-8, 2e-7, 5.2e-6];

type Entries = Vec<(usize, f64)>;

/// A sum in which each relative change of a value counts once at most, and which tells different rows apart.
fn fingerprint(entries: &Entries) -> f64 {
    let weight = |index: usize| (FxBuildHasher.hash_one(index) >> 11) as f64 / (1_u64 << 53) as f64;
    entries
        .iter()
        .map(|&(index, value)| weight(index) * (value.abs().ln() + 0.618 * value.signum()))
        .sum()
}

/// The greatest relative difference of two rows' values, if all are within the tolerance.
fn difference(a: &Entries, b: &Entries, tolerance: f64) -> Option<f64> {
    let of_entry = |(&(i, x), &(j, y)): (&(usize, f64), &(usize, f64))| {
        Some(((x - y) / x).abs()).filter(|&d| i == j && d <= tolerance)
    };
    a.iter()
        .zip(b)
        .map(of_entry)
        .try_fold(0.0_f64, |most, d| Some(most.max(d?)))
        .filter(|_| a.len() == b.len())
}

impl LibsvmModel {
    /// The model as an answer to `problem`, whose samples are the `members` of `vectors`, with indices from `first_index`.
    /// `positive_label` is the problem's, where it is a number.
    pub fn candidate(
        &self,
        problem: &Problem,
        vectors: &Vectors,
        members: &[usize],
        first_index: usize,
        positive_label: Option<f64>,
    ) -> Result<Candidate> {
        let groups = self.groups(vectors, members, first_index)?;
        let targets = problem.targets();
        let sign = match (self.labels, positive_label) {
            (None, _) => 1.0,
            (Some([first, _]), Some(positive)) if first == positive => 1.0,
            (Some([_, second]), Some(positive)) if second == positive => -1.0,
            // The classes were renamed for LIBSVM, so the support vectors tell which is which.
            _ => groups
                .iter()
                .map(|group| group.agreement(targets))
                .sum::<f64>()
                .signum(),
        };
        let mut beta = vec![0.0; problem.len()];
        for Duplicates {
            mut rows,
            mut support,
        } in groups
        {
            if let Some(extra) = support.get(rows.len()) {
                return Err(self.unmatched(
                    extra,
                    "this support vector occurs more often than its row in the data",
                ));
            }
            let weighted = |i: usize| targets[i].signum() * problem.weight(i);
            rows.sort_by(|&a, &b| {
                targets[b]
                    .total_cmp(&targets[a])
                    .then(weighted(b).total_cmp(&weighted(a)))
            });
            support.sort_by(|a, b| (sign * b.coefficient).total_cmp(&(sign * a.coefficient)));
            let unused = rows.len() - support.len();
            for (k, vector) in support.iter().enumerate() {
                let coefficient = sign * vector.coefficient;
                beta[rows[if coefficient > 0.0 { k } else { k + unused }]] = coefficient;
            }
        }
        let answer = Candidate::new()
            .with_beta(beta.clone())
            .with_coefficients(beta)
            .with_bias(sign * self.bias);
        Ok(problem.from_libsvm_scale(answer))
    }

    fn groups(
        &self,
        vectors: &Vectors,
        members: &[usize],
        first_index: usize,
    ) -> Result<Vec<Duplicates<'_>>> {
        let is_precomputed = self.kernel == "precomputed";
        let entries_of = |i: usize| match vectors.row(i) {
            row if !is_precomputed => row
                .nonzeros()
                .map(|(j, value)| (j + first_index, value))
                .collect(),
            // A row of LIBSVM's precomputed format opens with its serial number. A bare square matrix has none.
            row if vectors.width() > vectors.len() => row.nonzeros().take(1).collect(),
            _ => vec![(0, (i + 1) as f64)],
        };
        let mut sorted = Vec::from_iter(
            self.support
                .iter()
                .map(|vector| (fingerprint(&vector.entries), vector)),
        );
        sorted.sort_by(|a, b| {
            a.0.total_cmp(&b.0).then(
                a.1.entries
                    .partial_cmp(&b.1.entries)
                    .unwrap_or(Ordering::Equal),
            )
        });
        let distinct: Vec<_> = sorted.chunk_by(|a, b| a.1.entries == b.1.entries).collect();
        let mut groups = Vec::new();
        for &tolerance in &TOLERANCES[..if is_precomputed { 1 } else { TOLERANCES.len() }] {
            let without_rows = |same: &&[(f64, _)]| Duplicates {
                rows: Vec::new(),
                support: same.iter().map(|v| v.1).collect(),
            };
            groups = distinct.iter().map(without_rows).collect();
            for (i, entries) in members.iter().copied().map(entries_of).enumerate() {
                let (own, reach) = (
                    fingerprint(&entries),
                    1.1 * tolerance * entries.len() as f64,
                );
                let near = distinct.partition_point(|v| v[0].0 < own - reach)
                    ..distinct.partition_point(|v| v[0].0 <= own + reach);
                let near = near.filter_map(|k| {
                    Some((
                        k,
                        difference(&entries, &distinct[k][0].1.entries, tolerance)?,
                    ))
                });
                near.min_by(|a, b| a.1.total_cmp(&b.1))
                    .into_iter()
                    .for_each(|(k, _)| groups[k].rows.push(i));
            }
            if groups
                .iter()
                .all(|group| group.rows.len() >= group.support.len())
            {
                break;
            }
        }
        match groups
            .iter()
            .filter(|group| group.rows.is_empty())
            .map(|lost| lost.support[0])
            .min_by_key(|lost| lost.line)
        {
            Some(lost) => Err(self.unmatched(lost, "this support vector is no row of the data")),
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
        let signs: f64 = self
            .support
            .iter()
            .map(|vector| vector.coefficient.signum())
            .sum();
        signs * self.rows.iter().map(|&i| targets[i]).sum::<f64>()
    }
}
