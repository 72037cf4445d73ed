//! Equal rows with equal targets act as one row with the sum of their costs. Rows without weight drop out.

use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHasher};

use crate::problem::{Problem, Term};
use crate::vectors::Vectors;

/// Rows that are worth a thread.
const ROWS_PER_THREAD: usize = 1024;

pub(super) struct Repeats {
    /// The first row of each group.
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// Each row's group.
    groups: Vec<Option<u32>>,
}

impl Repeats {
    pub fn new(problem: &Problem, merge: bool) -> Self {
        let twins = match problem.gram().as_vector_gram() {
            Some(gram) if merge => later_twins(problem, gram.parts().0),
            _ => Vec::new(),
        };
        let mut later = twins.into_iter().peekable();
        let mut rows = Vec::with_capacity(problem.len());
        let mut weights = Vec::with_capacity(problem.len());
        let mut groups: Vec<Option<u32>> = Vec::with_capacity(problem.len());
        for i in 0..problem.len() {
            let group = match later.next_if(|&(row, _)| row == i) {
                Some((_, first)) => groups[first],
                None => (problem.cost_of(i) > 0.0).then(|| {
                    rows.push(i);
                    weights.push(0.0);
                    rows.len() as u32 - 1
                }),
            };
            group.inspect(|&group| weights[group as usize] += problem.weight(i));
            groups.push(group);
        }
        Self {
            rows,
            weights,
            groups,
        }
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
        for (group, beta) in self.groups.iter().zip(beta) {
            for &g in group.iter() {
                merged[g as usize] += beta;
            }
        }
        // An entry that rounding has left just inside its bound would cost a step, and with it a row of K.
        let within = |(&beta, term): (&f64, &Term)| {
            let outwards = beta * (1.0 + 6.0 * f64::EPSILON);
            if term.lo < outwards && outwards < term.hi {
                beta
            } else {
                outwards.clamp(term.lo, term.hi)
            }
        };
        merged.iter().zip(terms).map(within).collect()
    }

    /// Shares each group's coefficient among its rows, by weight.
    pub fn split(&self, problem: &Problem, merged: &[f64]) -> Vec<f64> {
        let part_of = |i: usize, group: usize| {
            let beta = merged[group];
            let weight = self.weights[group];
            // A group on its bound puts each of its rows exactly on theirs.
            if beta.abs() == problem.cost() * weight {
                problem.cost_of(i).copysign(beta)
            } else {
                beta * (problem.weight(i) / weight)
            }
        };
        self.groups
            .iter()
            .enumerate()
            .map(|(i, group)| group.map_or(0.0, |group| part_of(i, group as usize)))
            .collect()
    }
}

/// Each row that repeats an earlier one, rising, with the first of its kind. Rows without a cost take no part.
fn later_twins(problem: &Problem, x: &Vectors) -> Vec<(usize, usize)> {
    let fingerprint = |i: usize| {
        let mut hasher = FxHasher::default();
        (x.row(i).columns, problem.targets()[i].to_bits()).hash(&mut hasher);
        // One chain of products would wait for each of them.
        let (groups, rest) = x.row(i).values.as_chunks::<8>();
        let mut lanes = [0_u64; 8];
        for group in groups {
            for (lane, value) in lanes.iter_mut().zip(group) {
                *lane =
                    (lane.rotate_left(23) ^ value.to_bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
        }
        // The rotation brings the bits that differ between round numbers to where the product spreads them.
        for bits in lanes
            .into_iter()
            .chain(rest.iter().map(|value| value.to_bits()))
        {
            hasher.write_u64(bits ^ bits.rotate_left(29));
        }
        hasher.finish()
    };
    let fingerprints: Vec<u64> = (0..problem.len())
        .into_par_iter()
        .with_min_len(ROWS_PER_THREAD)
        .map(fingerprint)
        .collect();
    let are_twins = |i: usize, j: usize| {
        let a = x.row(i);
        let b = x.row(j);
        a.values == b.values
            && a.columns == b.columns
            && problem.targets()[i] == problem.targets()[j]
    };
    // Equal fingerprints fall into one shard, so the number of shards changes nothing.
    let shards = rayon::current_num_threads()
        .min(problem.len().div_ceil(ROWS_PER_THREAD))
        .max(1)
        .next_power_of_two();
    let in_shard = |shard: usize| {
        let mut firsts =
            FxHashMap::with_capacity_and_hasher(problem.len() / shards, Default::default());
        let is_own = |&i: &usize| {
            (fingerprints[i] >> 32) as usize & (shards - 1) == shard && problem.cost_of(i) > 0.0
        };
        let own = (0..problem.len())
            .filter(is_own)
            .map(|i| (i, *firsts.entry(fingerprints[i]).or_insert(i)));
        own.filter(|&(i, first)| first < i && are_twins(i, first))
            .collect::<Vec<_>>()
    };
    let mut twins: Vec<(usize, usize)> = (0..shards)
        .into_par_iter()
        .flat_map_iter(in_shard)
        .collect();
    twins.par_sort();
    twins
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::gram::{Shape, VectorGram};
    use crate::problem::Loss;

    #[test]
    fn a_row_joins_the_first_equal_one_that_has_weight_on_any_number_of_threads() {
        let len = 5000;
        let value = |i: usize| i * i % 997;
        let target = |i: usize| i.is_multiple_of(3);
        let weight = |i: usize| i % 7;
        let x = Vectors::dense(len, 1, (0..len).map(|i| value(i) as f64).collect());
        let targets = (0..len)
            .map(|i| if target(i) { 1.0 } else { -1.0 })
            .collect();
        let problem = Problem::new(
            Arc::new(VectorGram::new(Arc::new(x), Shape::Linear)),
            targets,
            Loss::Hinge,
            1.0,
        );
        let problem = problem
            .unwrap()
            .with_weights((0..len).map(|i| weight(i) as f64).collect())
            .unwrap();
        let first = |i: usize| {
            (0..len).find(|&j| {
                weight(i) * weight(j) > 0 && (value(i), target(i)) == (value(j), target(j))
            })
        };
        let expected: Vec<Option<usize>> = (0..len).map(first).collect();
        for threads in [1, 3, 8] {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let found = pool.install(|| Repeats::new(&problem, true));
            assert!(
                found
                    .groups
                    .iter()
                    .map(|group| group.map(|g| found.rows[g as usize]))
                    .eq(expected.iter().copied())
            );
            assert_eq!(
                found.weights.iter().sum::<f64>(),
                (0..len).map(weight).sum::<usize>() as f64
            );
        }
    }
}
