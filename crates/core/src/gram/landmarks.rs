//! Nystrom's features, which are computed as they are needed and never held (Williams and Seeger, NIPS 2000).
//!
//! With the landmarks Z and K(Z, Z) = T T', row i has the features T^-1 K(Z, i): its coordinates in their span. A pass
//! over the rows reads K(i, Z) alone, and applies T to the one vector that goes in or comes out.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::{Gram, PANEL_COLUMNS, Panel, Pivot, Scratch};
use crate::numeric::{Aligned, Cholesky, Combine, Isa, Lanes, Routine};

/// Rows whose features one task solves for.
const ROWS_PER_TASK: usize = 64;

pub struct Landmarks<'a> {
    gram: &'a dyn Gram,
    rows: Vec<usize>,
    triangle: Cholesky,
    panels: Vec<Panel<'a, f64>>,
    least_distance: f64,
    evaluations: AtomicU64,
}

impl<'a> Landmarks<'a> {
    /// None yet.
    pub fn new(gram: &'a dyn Gram) -> Self {
        Self {
            gram,
            rows: Vec::new(),
            triangle: Cholesky::default(),
            panels: Vec::new(),
            least_distance: f64::INFINITY,
            evaluations: AtomicU64::new(0),
        }
    }

    /// Adds landmarks. The features that the rows have so far stay as they are.
    pub fn extend(&mut self, pivots: Vec<Pivot>) {
        for pivot in pivots {
            self.rows.push(pivot.row);
            self.least_distance = self.least_distance.min(pivot.distance);
            self.triangle.push(pivot.features, pivot.distance);
        }
        let parts = self.rows.chunks(PANEL_COLUMNS);
        self.panels = parts.map(|part| Panel::new(self.gram, part)).collect();
    }

    pub fn rank(&self) -> usize {
        self.rows.len()
    }

    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The least diagonal entry of T.
    pub fn least_distance(&self) -> f64 {
        self.least_distance
    }

    /// The entries of K that the passes have computed.
    pub fn evaluations(&self) -> u64 {
        self.evaluations.load(Ordering::Relaxed)
    }

    /// The coefficients on the landmarks of the function with these weights on the features.
    pub fn coefficients(&self, weights: &[f64]) -> Vec<f64> {
        self.triangle.backward(weights.to_vec())
    }

    /// Turns each vector of products with the landmarks into features.
    pub fn to_features(&self, products: &mut [Vec<f64>]) {
        (products.par_chunks_mut(ROWS_PER_TASK)).for_each(|part| self.triangle.substitute(part, 0));
    }

    pub fn features(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let mut products = self.products(rows);
        self.to_features(&mut products);
        products
    }

    /// K(i, Z) for each of these rows.
    pub fn products(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let mut products = vec![Vec::new(); rows.len()];
        self.sweep(rows, |start, first, block, stride| {
            for (row, values) in products[first..].iter_mut().zip(block.chunks(stride)) {
                row.extend(&values[..stride.min(self.rank() - start)]);
            }
        });
        products
    }

    /// K(rows, Z) `coefficients`, on the calling thread.
    pub fn values(&self, rows: &[usize], coefficients: &[f64]) -> Vec<f64> {
        let isa = Isa::current();
        let mut padded = self.zeros();
        padded[..self.rank()].copy_from_slice(coefficients);
        let mut values = vec![0.0; rows.len()];
        self.sweep(rows, |start, first, block, stride| {
            isa.run(AddDots {
                block,
                vector: &padded[start..][..stride],
                sums: &mut values[first..],
            });
        });
        values
    }

    /// `sum` += K(Z, rows) `factors`, on the calling thread.
    pub fn add_rows(&self, rows: &[usize], factors: &[f64], sum: &mut [f64]) {
        let isa = Isa::current();
        let mut padded = self.zeros();
        self.sweep(rows, |start, first, block, stride| {
            let rows: Vec<&[f64]> = block.chunks(stride).collect();
            isa.run(Combine {
                rows: &rows,
                factors: &factors[first..][..rows.len()],
                sums: &mut padded[start..][..stride],
            });
        });
        for (sum, part) in sum.iter_mut().zip(&padded[..self.rank()]) {
            *sum += part;
        }
    }

    fn zeros(&self) -> Aligned<f64> {
        Aligned::zeros(self.panels.len() * PANEL_COLUMNS)
    }

    /// `visit` gets the places of a block's first landmark and first row, its values, and the length of its rows.
    fn sweep(&self, rows: &[usize], mut visit: impl FnMut(usize, usize, &[f64], usize)) {
        let count = rows.len() * self.rank();
        self.evaluations.fetch_add(count as u64, Ordering::Relaxed);
        let mut scratch = Scratch::default();
        for (start, panel) in (0..).step_by(PANEL_COLUMNS).zip(&self.panels) {
            panel.sweep(rows, &mut scratch, |first, block| {
                visit(start, first, block, panel.stride())
            });
        }
    }
}

/// Adds each row's product with the vector to that row's sum. A row fills pairs of registers.
struct AddDots<'a> {
    block: &'a [f64],
    vector: &'a [f64],
    sums: &'a mut [f64],
}

impl Routine<f64> for AddDots<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        for (row, sum) in self.block.chunks_exact(self.vector.len()).zip(self.sums) {
            let (mut even, mut odd) = (V::splat(0.0), V::splat(0.0));
            let pairs = self.vector.chunks_exact(2 * V::COUNT);
            for (k, c) in row.chunks_exact(2 * V::COUNT).zip(pairs) {
                even = V::load(k).mul_add(V::load(c), even);
                odd = V::load(&k[V::COUNT..]).mul_add(V::load(&c[V::COUNT..]), odd);
            }
            *sum += even.add(odd).total();
        }
    }
}
