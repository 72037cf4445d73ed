//! Equal rows with equal targets act as one row with the sum of their costs. Rows without weight drop out.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use crate::problem::{Problem, Term};

pub(super) struct Repeats {
    /// The first row of each group.
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// Each row's group.
    groups: Vec<Option<u32>>,
}

impl Repeats {
    pub fn new(problem: &Problem, merge: bool) -> Self {
        let vectors = problem.gram().as_vector_gram().map(|gram| gram.parts().0).filter(|_| merge);
        let fingerprints: Vec<u64> = vectors.map_or(Vec::new(), |x| {
            let fingerprint = |i: usize| {
                let mut hasher = FxHasher::default();
                (x.row(i).columns, problem.targets()[i].to_bits()).hash(&mut hasher);
                // The rotation brings the bits that differ between round numbers to where the product spreads them.
                x.row(i)
                    .values
                    .iter()
                    .for_each(|value| hasher.write_u64(value.to_bits() ^ value.to_bits().rotate_left(29)));
                hasher.finish()
            };
            (0..problem.len()).into_par_iter().with_min_len(1024).map(fingerprint).collect()
        });
        let mut seen: FxHashMap<u64, u32> = FxHashMap::with_capacity_and_hasher(fingerprints.len(), Default::default());
        let (mut rows, mut weights) = (Vec::<usize>::new(), Vec::new());
        let mut place = |i: usize| {
            let twin = vectors.and_then(|x| {
                let group = *seen.entry(fingerprints[i]).or_insert(rows.len() as u32);
                let first = *rows.get(group as usize)?;
                let (a, b) = (x.row(i), x.row(first));
                (a.values == b.values && a.columns == b.columns && problem.targets()[i] == problem.targets()[first])
                    .then_some(group)
            });
            let group = twin.unwrap_or_else(|| {
                rows.push(i);
                weights.push(0.0);
                rows.len() as u32 - 1
            });
            weights[group as usize] += problem.weight(i);
            group
        };
        let groups = (0..problem.len()).map(|i| (problem.cost_of(i) > 0.0).then(|| place(i))).collect();
        Self { rows, weights, groups }
    }

    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub fn terms(&self, problem: &Problem) -> Vec<Term> {
        self.rows
            .iter()
            .zip(&self.weights)
            .map(|(&row, weight)| problem.term_at_cost(row, problem.cost() * weight))
            .collect()
    }

    /// A feasible point of the rows as one of the groups.
    pub fn merge(&self, beta: &[f64], terms: &[Term]) -> Vec<f64> {
        let mut merged = vec![0.0; self.rows.len()];
        self.groups.iter().zip(beta).for_each(|(group, beta)| group.iter().for_each(|&g| merged[g as usize] += beta));
        merged.iter().zip(terms).map(|(beta, term)| beta.clamp(term.lo, term.hi)).collect()
    }

    /// Shares each group's coefficient among its rows, by weight.
    pub fn split(&self, problem: &Problem, merged: &[f64]) -> Vec<f64> {
        let share = |i: usize, group: usize| {
            let (beta, weight) = (merged[group], self.weights[group]);
            // A group on its bound puts each of its rows exactly on theirs.
            if beta.abs() == problem.cost() * weight {
                problem.cost_of(i).copysign(beta)
            } else {
                beta * (problem.weight(i) / weight)
            }
        };
        self.groups.iter().enumerate().map(|(i, group)| group.map_or(0.0, |group| share(i, group as usize))).collect()
    }
}
