//! Pivoted Cholesky: K = L L' to rounding, with as many columns as K's numerical rank.
//!
//! Row i of L is an explicit feature vector for sample i. Each step takes the sample that is furthest from
//! the span of those before it, and reads one column of K (Fine and Scheinberg, JMLR 2, 2001).

use rayon::prelude::*;

use super::Gram;
use crate::data::memory;
use crate::error::Result;
use crate::numeric::Cholesky;
use crate::stop::Stop;
use crate::vectors::Vectors;

const ROWS_PER_TASK: usize = 512;

pub struct Factor {
    /// The samples, with the pivots first and in their order.
    order: Vec<usize>,
    /// Of K among the pivots.
    triangle: Cholesky,
    /// The rows of L for the other samples.
    others: Vec<Vec<f64>>,
}

impl Factor {
    /// An indefinite part of K is left out.
    pub fn of(gram: &dyn Gram) -> Result<Self> {
        let stop = Stop::current();
        let diagonal = gram.diagonal();
        let mut unexplained = diagonal.clone();
        let mut order: Vec<usize> = (0..gram.len()).collect();
        let mut others = vec![Vec::new(); gram.len()];
        let mut triangle = Cholesky::default();
        let require_columns = |count: usize| {
            memory::require(
                8.0 * count as f64 * gram.len() as f64,
                "the kernel's factor",
            )
        };
        loop {
            stop.check()?;
            let rank = triangle.len();
            // Relative to each sample's own norm, so that a long sample does not hide a short one.
            let noise = 4.0 * f64::EPSILON * (rank as f64 + 4.0).sqrt();
            let left = |place: usize| unexplained[order[place]];
            let open = (rank..gram.len())
                .filter(|&place| left(place) > noise * diagonal[order[place]].abs());
            let Some(place) = open.min_by(|&a, &b| left(b).total_cmp(&left(a))) else {
                // For the copy that `features` makes.
                require_columns(rank)?;
                return Ok(Self {
                    order,
                    triangle,
                    others,
                });
            };
            if rank.is_power_of_two() {
                // Each row now moves to a block of twice its length.
                require_columns(2 * rank)?;
            }
            others.swap(0, place - rank);
            triangle.push(others.remove(0), left(place).sqrt());
            order.swap(rank, place);
            let (pivot, rest) = order[rank..].split_at(1);
            let tasks = others
                .par_chunks_mut(ROWS_PER_TASK)
                .zip(rest.par_chunks(ROWS_PER_TASK));
            tasks.for_each(|(rows, samples)| {
                let mut column = vec![0.0; samples.len()];
                gram.block(samples, pivot, &mut column);
                for (row, entry) in rows.iter_mut().zip(column) {
                    row.push(entry);
                }
                triangle.substitute(rows, rank);
            });
            for (&i, row) in rest.iter().zip(&others) {
                unexplained[i] -= row[rank] * row[rank];
            }
        }
    }

    pub fn rank(&self) -> usize {
        self.triangle.len()
    }

    /// The samples that span the rest.
    pub fn pivots(&self) -> &[usize] {
        &self.order[..self.rank()]
    }

    /// The weights of the function that has these values at the pivots.
    pub fn weights(&self, values: Vec<f64>) -> Vec<f64> {
        self.triangle.forward(values)
    }

    /// The rows of L, in the samples' order.
    pub fn features(&self) -> Vectors {
        let rank = self.rank();
        let mut values = vec![0.0; self.order.len() * rank];
        for (place, &i) in self.order.iter().enumerate() {
            match place.checked_sub(rank) {
                Some(other) => values[i * rank..][..rank].copy_from_slice(&self.others[other]),
                None => {
                    for (out, l) in values[i * rank..].iter_mut().zip(self.triangle.row(place)) {
                        *out = l;
                    }
                }
            }
        }
        Vectors::dense(self.order.len(), rank, values)
    }

    /// The coefficients c, zero off the pivots, with K c = L `weights` and c'K c = |`weights`|^2.
    pub fn coefficients(&self, weights: &[f64]) -> Vec<f64> {
        let mut coefficients = vec![0.0; self.order.len()];
        for (&i, c) in self
            .order
            .iter()
            .zip(self.triangle.backward(weights.to_vec()))
        {
            coefficients[i] = c;
        }
        coefficients
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::gram::{Shape, VectorGram, apply, whole};

    fn plane(len: usize, shape: Shape) -> VectorGram {
        let values = (0..2 * len).map(|k| ((k * k) as f64).sin()).collect();
        VectorGram::new(Arc::new(Vectors::dense(len, 2, values)), shape)
    }

    #[test]
    fn the_rank_is_the_dimension_of_the_feature_space() {
        assert_eq!(Factor::of(&plane(40, Shape::Linear)).unwrap().rank(), 2);
        assert_eq!(
            Factor::of(&plane(
                600,
                Shape::Polynomial {
                    degree: 2,
                    gamma: 1.0,
                    coef0: 1.0
                }
            ))
            .unwrap()
            .rank(),
            6
        );
        assert_eq!(
            Factor::of(&VectorGram::new(
                Arc::new(Vectors::dense(3, 1, vec![0.0; 3])),
                Shape::Linear
            ))
            .unwrap()
            .rank(),
            0
        );
    }

    #[test]
    fn features_reproduce_the_matrix_and_weights_map_back() {
        let gram = plane(30, Shape::Gaussian { gamma: 3.0 });
        let factor = Factor::of(&gram).unwrap();
        let all: Vec<usize> = (0..30).collect();
        let features = factor.features();
        for (k, entry) in whole(&gram).unwrap().into_iter().enumerate() {
            assert!((features.row(k / 30).dot(features.row(k % 30).values) - entry).abs() < 1e-13);
        }
        let weights = features.row(7).values;
        for (row, value) in
            features
                .rows()
                .zip(apply(&gram, &all, &all, &factor.coefficients(weights)))
        {
            assert!((row.dot(weights) - value).abs() < 1e-12);
        }
    }
}
