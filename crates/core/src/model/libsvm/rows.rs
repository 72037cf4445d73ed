//! Finds the rows of the data that a LIBSVM model's support vectors stand for. The file holds only their features, to
//! six or eight digits.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::read::Term;
use crate::vectors::Vectors;

/// How far a printed value may be from the row's, relatively: with LIBSVM's eight digits, after single precision,
/// and with the six digits of `%g`. The least that finds every support vector is taken.
const TOLERANCES: [f64; 3] = [5.1e-8, 2e-7, 5.2e-6];

type Entries = [(usize, f64)];

/// The rows that a model is said to be trained on.
#[derive(Clone, Copy)]
pub struct TrainingRows<'a> {
    pub vectors: &'a Vectors,
    /// Those of the `vectors` that count.
    pub members: &'a [usize],
    /// The index that the model has for the first feature.
    pub first_index: usize,
}

/// Support vectors with the same features, and the places of the members that have those features.
pub(super) struct Duplicates<'a> {
    pub terms: Vec<Term<'a>>,
    pub rows: Vec<usize>,
    fingerprint: f64,
}

/// A sum in which each relative change of a value counts once at most, and which tells different rows apart.
fn fingerprint(entries: &Entries) -> f64 {
    let weight = |index: usize| (FxBuildHasher.hash_one(index) >> 11) as f64 / (1_u64 << 53) as f64;
    let term = |&(index, value): &(usize, f64)| {
        weight(index) * (value.abs().ln() + 0.618 * value.signum())
    };
    entries.iter().map(term).sum()
}

/// The greatest relative difference of two rows' values.
fn difference(a: &Entries, b: &Entries) -> f64 {
    if !a
        .iter()
        .map(|entry| entry.0)
        .eq(b.iter().map(|entry| entry.0))
    {
        return f64::INFINITY;
    }
    let differences = a.iter().zip(b).map(|(a, b)| ((a.1 - b.1) / a.1).abs());
    differences.fold(0.0, f64::max)
}

impl TrainingRows<'_> {
    fn entries(self, i: usize, is_precomputed: bool) -> Vec<(usize, f64)> {
        let entries = self.vectors.row(i).nonzeros();
        if !is_precomputed {
            entries
                .map(|(j, value)| (j + self.first_index, value))
                .collect()
        } else if self.vectors.width() > self.vectors.len() {
            // A row of LIBSVM's precomputed format opens with its serial number. A bare square matrix has none.
            entries.take(1).collect()
        } else {
            vec![(0, (i + 1) as f64)]
        }
    }

    pub(super) fn find<'a>(self, terms: &[Term<'a>], is_precomputed: bool) -> Vec<Duplicates<'a>> {
        let mut terms = terms.to_vec();
        terms.sort_by(|a, b| {
            a.0.entries
                .partial_cmp(&b.0.entries)
                .unwrap_or(Ordering::Equal)
        });
        let mut groups = Vec::new();
        for same in terms.chunk_by(|a, b| a.0.entries == b.0.entries) {
            groups.push(Duplicates {
                terms: same.to_vec(),
                rows: Vec::new(),
                fingerprint: fingerprint(&same[0].0.entries),
            });
        }
        groups.sort_by(|a, b| a.fingerprint.total_cmp(&b.fingerprint));
        for &tolerance in &TOLERANCES[..if is_precomputed { 1 } else { TOLERANCES.len() }] {
            for group in &mut groups {
                group.rows.clear();
            }
            for (place, &i) in self.members.iter().enumerate() {
                if let Some(k) = nearest(&groups, &self.entries(i, is_precomputed), tolerance) {
                    groups[k].rows.push(place);
                }
            }
            if groups
                .iter()
                .all(|group| group.rows.len() >= group.terms.len())
            {
                break;
            }
        }
        groups
    }
}

/// The group that is nearest to a row, if any is within the tolerance.
fn nearest(groups: &[Duplicates], row: &Entries, tolerance: f64) -> Option<usize> {
    let own = fingerprint(row);
    let reach = 1.1 * tolerance * row.len() as f64;
    let from = groups.partition_point(|group| group.fingerprint < own - reach);
    let to = groups.partition_point(|group| group.fingerprint <= own + reach);
    let distance = |k: usize| difference(row, &groups[k].terms[0].0.entries);
    let nearest = (from..to).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
    nearest.filter(|&k| distance(k) <= tolerance)
}
