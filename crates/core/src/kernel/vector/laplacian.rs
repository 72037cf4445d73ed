//! exp(-gamma |x - z|_1). It is a product over the coordinates of exp(-gamma |t|), whose Fourier transform is
//! positive, so it is positive definite by Bochner's theorem.

use std::sync::Arc;

use crate::gram::{Definiteness, Gram};
use crate::kernel::combined::decay;
use crate::numeric::{Ball, BallSum, WideBall, roundings};
use crate::vectors::{Row, Vectors};

pub struct Laplacian {
    vectors: Arc<Vectors>,
    gamma: f64,
}

impl Laplacian {
    pub fn new(vectors: Arc<Vectors>, gamma: f64) -> Self {
        // A merge of sparse rows costs some ten times as much for each entry as a dense pass.
        let is_crowded =
            vectors.len().saturating_mul(vectors.width()) <= 10 * vectors.values().len();
        Self {
            vectors: if vectors.is_sparse() && is_crowded {
                Arc::new(vectors.to_dense())
            } else {
                vectors
            },
            gamma,
        }
    }
}

fn distance(x: Row, z: Row) -> f64 {
    let (Some(x_columns), Some(z_columns)) = (x.columns, z.columns) else {
        return dense_distance(x.values, z.values);
    };
    let (mut a, mut b, mut sum) = (0, 0, 0.0);
    while a < x_columns.len() || b < z_columns.len() {
        let column =
            |columns: &[u32], k: usize| columns.get(k).map_or(u64::MAX, |&column| column.into());
        let (in_x, in_z) = (
            column(x_columns, a) <= column(z_columns, b),
            column(z_columns, b) <= column(x_columns, a),
        );
        sum += (if in_x { x.values[a] } else { 0.0 } - if in_z { z.values[b] } else { 0.0 }).abs();
        (a, b) = (a + usize::from(in_x), b + usize::from(in_z));
    }
    sum
}

fn dense_distance(x: &[f64], z: &[f64]) -> f64 {
    let ((x, x_rest), (z, z_rest)) = (x.as_chunks::<8>(), z.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (x, z) in x.iter().zip(z) {
        (0..8).for_each(|lane| sums[lane] += (x[lane] - z[lane]).abs());
    }
    sums.iter().sum::<f64>()
        + x_rest
            .iter()
            .zip(z_rest)
            .map(|(x, z)| (x - z).abs())
            .sum::<f64>()
}

impl Gram for Laplacian {
    fn len(&self) -> usize {
        self.vectors.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            for (entry, &j) in out.iter_mut().zip(columns) {
                *entry = distance(self.vectors.row(i), self.vectors.row(j));
            }
        }
        decay(self.gamma, out);
    }

    /// A distance is a sum of terms that are not negative, each with one rounding.
    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            for (entry, &j) in out.iter_mut().zip(columns) {
                let (x, z) = (self.vectors.row(i), self.vectors.row(j));
                let terms = if x.columns.is_some() {
                    x.values.len() + z.values.len()
                } else {
                    x.values.len() / 8 + 16
                };
                *entry =
                    (Ball::new(1.0, roundings(terms + 1)) * distance(x, z) * -self.gamma).exp();
            }
        }
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let mut distance = BallSum::default();
        self.vectors
            .row(i)
            .for_each_pair(self.vectors.row(j), |x, z| {
                distance.add(x.max(z).into());
                distance.add((-x.min(z)).into());
            });
        (distance.wide() * -self.gamma).exp()
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }
}
