//! exp(-gamma |x - z|_1). It is a product over the coordinates of exp(-gamma |t|), whose Fourier transform is
//! positive, so it is positive definite by Bochner's theorem.

use std::sync::Arc;

use crate::data::memory;
use crate::gram::{Definiteness, Gram};
use crate::kernel::combined::decay;
use crate::numeric::{Ball, BallSum, WideBall, compounded, roundings};
use crate::vectors::{Row, Vectors};

/// Above the absolute error of the vector exp, which is 2^-898.
const EXP_FLOOR: f64 = 1e-269;
/// Those that turn into a factor for the base 2 without overflow or underflow.
const TAME_GAMMAS: std::ops::Range<f64> = 1e-300..1e300;

pub struct Laplacian {
    vectors: Arc<Vectors>,
    gamma: f64,
}

impl Laplacian {
    pub fn new(vectors: Arc<Vectors>, gamma: f64) -> Self {
        // A merge of sparse rows costs some ten times as much for each entry as a dense pass.
        let entries = vectors.len().saturating_mul(vectors.width());
        let is_crowded = vectors.is_sparse() && entries <= 10 * vectors.values().len();
        let vectors = if is_crowded && memory::has_room(8.0 * entries as f64) {
            Arc::new(vectors.to_dense())
        } else {
            vectors
        };
        Self { vectors, gamma }
    }

    fn distances(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            let x = self.vectors.row(i);
            for (entry, &j) in out.iter_mut().zip(columns) {
                *entry = distance(x, self.vectors.row(j));
            }
        }
    }

    /// The most roundings in a term of the distance between these rows. No term is negative.
    fn depth(&self, i: usize, j: usize) -> usize {
        if self.vectors.is_sparse() {
            self.vectors.row(i).values.len() + self.vectors.row(j).values.len() + 1
        } else {
            self.vectors.width() / 8 + 17
        }
    }
}

fn distance(x: Row, z: Row) -> f64 {
    let (Some(x_columns), Some(z_columns)) = (x.columns, z.columns) else {
        return dense_distance(x.values, z.values);
    };
    let mut a = 0;
    let mut b = 0;
    let mut sum = 0.0;
    while a < x_columns.len() || b < z_columns.len() {
        let column =
            |columns: &[u32], k: usize| columns.get(k).map_or(u64::MAX, |&column| column.into());
        let in_x = column(x_columns, a) <= column(z_columns, b);
        let in_z = column(z_columns, b) <= column(x_columns, a);
        sum += (if in_x { x.values[a] } else { 0.0 } - if in_z { z.values[b] } else { 0.0 }).abs();
        (a, b) = (a + usize::from(in_x), b + usize::from(in_z));
    }
    sum
}

fn dense_distance(x: &[f64], z: &[f64]) -> f64 {
    let (x, x_rest) = x.as_chunks::<8>();
    let (z, z_rest) = z.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (x, z) in x.iter().zip(z) {
        for lane in 0..8 {
            sums[lane] += (x[lane] - z[lane]).abs();
        }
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
        self.distances(rows, columns, out);
        decay(self.gamma, out);
    }

    /// The exponent has the distance's roundings and three more, and `numeric::Gaussian` states the error of exp.
    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        let mut distances = vec![0.0; columns.len()];
        let mut values = distances.clone();
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            self.distances(&[i], columns, &mut distances);
            values.copy_from_slice(&distances);
            decay(self.gamma, &mut values);
            for (k, &j) in columns.iter().enumerate() {
                // Beyond this exponent, the true value and the computed one are both below the floor.
                let exponent = (self.gamma * distances[k]).min(750.0);
                let relative = exponent * roundings(self.depth(i, j) + 3) + roundings(8);
                let is_bounded = distances[k].is_finite() && TAME_GAMMAS.contains(&self.gamma);
                out[k] = if distances[k] == 0.0 {
                    Ball::exact(1.0)
                } else if is_bounded {
                    let radius = compounded(relative) * values[k] + EXP_FLOOR;
                    Ball::new(values[k], radius)
                } else {
                    self.enclose_closely(i, j).narrow()
                };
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_enclosures_hold_the_close_ones() {
        let all: Vec<usize> = (0..30).collect();
        for (width, scale) in [(1, 1.0), (3, 1e-160), (11, 1e-3), (40, 1.0), (9, 1e307)] {
            let values = (0..30 * width)
                .map(|k| scale * ((k * k) as f64).sin())
                .collect();
            let vectors = Arc::new(Vectors::dense(30, width, values));
            for gamma in [1e-310, 1e-9, 0.7, 25.0, 700.0, 1e160, f64::MAX] {
                let gram = Laplacian::new(vectors.clone(), gamma);
                let mut fast = vec![Ball::default(); 900];
                gram.enclose(&all, &all, &mut fast);
                for (k, fast) in fast.into_iter().enumerate() {
                    let close = gram.enclose_closely(k / 30, k % 30);
                    let miss = (close - fast.mid).narrow().mid.abs();
                    assert!(miss <= fast.radius + close.radius, "{fast:?} {close:?}");
                    assert!(
                        fast.radius < 1e-13 || scale > 1e300 || gamma > 1e300,
                        "{fast:?}"
                    );
                }
            }
        }
    }
}
