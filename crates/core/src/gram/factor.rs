//! Pivoted Cholesky: K = L L' to rounding, with as many columns as K's numerical rank.
//!
//! Row i of L is an explicit feature vector for sample i. Each step takes the sample that is furthest from
//! the span of those before it, and reads one column of K (Fine and Scheinberg, JMLR 2, 2001).

use rayon::prelude::*;

use super::Gram;
use crate::vectors::{Vectors, add_scaled, dot};

const ROWS_PER_TASK: usize = 512;

pub struct Factor {
    /// The samples, with the pivots first and in their order.
    order: Vec<usize>,
    /// The columns of L, with their entries in `order`, so that the top of L is lower triangular.
    columns: Vec<Vec<f64>>,
}

impl Factor {
    /// Takes `len * rank` numbers of memory, for which the caller answers. An indefinite part of K is left out.
    pub fn of(gram: &dyn Gram) -> Self {
        let diagonal = gram.diagonal();
        let mut unexplained = diagonal.clone();
        let mut factor = Self { order: (0..gram.len()).collect(), columns: Vec::new() };
        loop {
            let rank = factor.rank();
            // Relative to each sample's own norm, so that a long sample does not hide a short one.
            let noise = 4.0 * f64::EPSILON * (rank as f64 + 4.0).sqrt();
            let left = |place: usize| unexplained[factor.order[place]];
            let open = (rank..gram.len()).filter(|&place| left(place) > noise * diagonal[factor.order[place]].abs());
            let Some(place) = open.min_by(|&a, &b| left(b).total_cmp(&left(a))) else { return factor };
            let pivot = left(place).sqrt();
            factor.order.swap(rank, place);
            factor.columns.iter_mut().for_each(|column| column.swap(rank, place));
            let column = factor.next_column(gram, pivot);
            factor.order.iter().zip(&column).for_each(|(&i, entry)| unexplained[i] -= entry * entry);
            factor.columns.push(column);
        }
    }

    fn next_column(&self, gram: &dyn Gram, pivot: f64) -> Vec<f64> {
        let rank = self.rank();
        let mut column = vec![0.0; self.order.len()];
        column[rank] = pivot;
        column[rank + 1..].par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, out)| {
            let first = rank + 1 + task * ROWS_PER_TASK;
            gram.block(&self.order[first..][..out.len()], &self.order[rank..=rank], out);
            self.columns.iter().for_each(|earlier| add_scaled(out, -earlier[rank], &earlier[first..]));
            out.iter_mut().for_each(|entry| *entry /= pivot);
        });
        column
    }

    pub fn rank(&self) -> usize {
        self.columns.len()
    }

    /// The rows of L, in the samples' order.
    pub fn features(&self) -> Vectors {
        let rank = self.rank();
        let mut values = vec![0.0; self.order.len() * rank];
        for (j, column) in self.columns.iter().enumerate() {
            self.order.iter().zip(column).for_each(|(&i, &entry)| values[i * rank + j] = entry);
        }
        Vectors::dense(self.order.len(), rank, values)
    }

    /// The coefficients c, zero off the pivots, with K c = L `weights` and c'K c = |`weights`|^2.
    pub fn coefficients(&self, weights: &[f64]) -> Vec<f64> {
        let mut solved = weights.to_vec();
        for (j, column) in self.columns.iter().enumerate().rev() {
            solved[j] = (solved[j] - dot(&column[j + 1..], &solved[j + 1..])) / column[j];
        }
        let mut coefficients = vec![0.0; self.order.len()];
        self.order.iter().zip(solved).for_each(|(&i, c)| coefficients[i] = c);
        coefficients
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::gram::{Shape, VectorGram, apply, full};

    fn plane(len: usize, shape: Shape) -> VectorGram {
        let values = (0..2 * len).map(|k| ((k * k) as f64).sin()).collect();
        VectorGram::new(Arc::new(Vectors::dense(len, 2, values)), shape)
    }

    #[test]
    fn the_rank_is_the_dimension_of_the_feature_space() {
        assert_eq!(Factor::of(&plane(40, Shape::Linear)).rank(), 2);
        assert_eq!(Factor::of(&plane(600, Shape::Polynomial { degree: 2, gamma: 1.0, coef0: 1.0 })).rank(), 6);
        assert_eq!(Factor::of(&VectorGram::new(Arc::new(Vectors::dense(3, 1, vec![0.0; 3])), Shape::Linear)).rank(), 0);
    }

    #[test]
    fn features_reproduce_the_matrix_and_weights_map_back() {
        let gram = plane(30, Shape::Gaussian { gamma: 3.0 });
        let (factor, all): (_, Vec<usize>) = (Factor::of(&gram), (0..30).collect());
        let features = factor.features();
        for (k, entry) in full(&gram).into_iter().enumerate() {
            assert!((features.row(k / 30).dot(features.row(k % 30).values) - entry).abs() < 1e-13);
        }
        let weights = features.row(7).values;
        for (row, value) in features.rows().zip(apply(&gram, &all, &all, &factor.coefficients(weights))) {
            assert!((row.dot(weights) - value).abs() < 1e-12);
        }
    }
}
