//! The squared distances between all rows, which serve a Gaussian kernel at every gamma.
//!
//! They are |x|^2 + |z|^2 - 2 x.z, from the enclosures of the linear kernel.

use rayon::prelude::*;

use super::{Gram, PANEL_COLUMNS, Shape, VectorGram, norm_bound};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Ball, TINY, roundings};
use crate::stop::Stop;

const BAND: usize = 256;

pub struct Distances {
    products: VectorGram,
    values: Vec<f64>,
    /// Every value is within this of the truth.
    pub(super) error: f64,
    /// No value is above this.
    pub(super) greatest: f64,
}

impl Distances {
    pub fn of(source: &VectorGram) -> Result<Self> {
        let products =
            VectorGram::new(source.vectors.clone(), Shape::Linear).with_errors(source.error, 0.0);
        let len = products.len();
        let stop = Stop::current();
        let all: Vec<usize> = (0..len).collect();
        let norms = Vec::from_iter(all.iter().map(|&i| products.enclose_closely(i, i).narrow()));
        let mut values = memory::filled(0.0, len * len, "the matrix of distances")?;
        // Each band computes what lies left of the diagonal's end, and returns the greatest error of a product.
        let of_band = |(values, rows): (&mut [f64], &[usize])| {
            let mut tile = Vec::new();
            let mut error = 0.0;
            for columns in all[..rows[0] + rows.len()].chunks(PANEL_COLUMNS) {
                stop.check()?;
                tile.resize(rows.len() * columns.len(), Ball::default());
                products.enclose(rows, columns, &mut tile);
                for (k, balls) in tile.chunks(columns.len()).enumerate() {
                    let own = norms[rows[k]].mid;
                    let row = &mut values[k * len + columns[0]..];
                    for ((value, ball), other) in
                        row.iter_mut().zip(balls).zip(&norms[columns[0]..])
                    {
                        *value = (own + other.mid - 2.0 * ball.mid).max(0.0);
                        error = worse(error, ball.radius);
                    }
                }
            }
            Ok(error)
        };
        let bands = values.par_chunks_mut(BAND * len).zip(all.par_chunks(BAND));
        let errors = bands.map(of_band).collect::<Result<Vec<f64>>>()?;
        mirror(&mut values, len);

        let of_product = errors.into_iter().fold(0.0, worse);
        let of_norm = norms.iter().map(|norm| norm.radius).fold(0.0, worse);
        let greatest = greatest_distance(source) + 2.1 * (of_product + of_norm);
        Ok(Self {
            error: 2.02 * (of_product + of_norm) + roundings(2) * greatest + TINY,
            greatest,
            products,
            values,
        })
    }

    /// Whether they are those of this kernel's rows.
    pub fn are_of(&self, source: &VectorGram) -> bool {
        self.products.error == source.error && self.products.vectors == source.vectors
    }

    fn len(&self) -> usize {
        self.products.len()
    }

    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.values[i * self.len()..][..self.len()]
    }
}

/// At least (|x| + |z|)^2 for any two true rows. It is infinite after an overflow.
pub(super) fn greatest_distance(source: &VectorGram) -> f64 {
    let length = |row| norm_bound(row) + source.error.of_row(row);
    4.04 * source.vectors.rows().map(length).fold(0.0, worse).powi(2)
}

/// The greater of two errors, where NaN counts as infinite.
fn worse(a: f64, b: f64) -> f64 {
    a.max(b.min(f64::INFINITY))
}

/// Copies the lower triangle to the upper one, and clears the diagonal.
fn mirror(values: &mut [f64], len: usize) {
    const SIDE: usize = 32;
    for first in (0..len).step_by(SIDE) {
        for j in first..len {
            for i in first..j.min(first + SIDE) {
                values[i * len + j] = values[j * len + i];
            }
        }
    }
    for i in 0..len {
        values[i * len + i] = 0.0;
    }
}
