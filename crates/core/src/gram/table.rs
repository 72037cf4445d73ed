//! A Gaussian kernel that reads stored distances, for the many solves on subsets of the same wide rows.
//!
//! Its values in f32 are stored too. Those in f64 cost an exp each, which takes no longer than the fetch.
//! A distance that is off by E, with the exponent's own roundings, gives a value a relative error of about gamma E.

use std::sync::Arc;

use rayon::prelude::*;

use super::distances::{Distances, greatest_distance};
use super::sweep::Product;
use super::{Definiteness, Gram, PANEL_COLUMNS, Shape, VectorGram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{
    Aligned, Ball, BallSum, Combine, FAR_FROM_UNDERFLOW, Gaussian, Isa, Real, Sum, TINY, WideBall,
    compounded, padded, roundings,
};
use crate::stop::Stop;

/// From this many features in a row, a value costs more to compute than to fetch.
const COSTLY_FEATURES: usize = 40;
/// Rows that lie further from the origin than this, in the kernel's exponent, would lose digits that the proofs need.
const FURTHEST: f64 = 256.0;
/// This many terms are summed plainly before they join a compensated sum.
const PLAIN_TERMS: usize = 18;
/// Above the floor of `Gaussian`.
const FLOOR: f64 = 1e-270;

/// A principal submatrix of the stored one.
pub struct Table {
    entries: Arc<Entries>,
    members: Vec<usize>,
}

struct Entries {
    source: Arc<dyn Gram>,
    distances: Arc<Distances>,
    gamma: f64,
    /// A value v in f64 is within this times v, plus `FLOOR`, of the truth.
    relative: f64,
    /// Row after row, each filled up to whole registers.
    singles: Vec<f32>,
}

impl Table {
    /// Of an entry, with its distance.
    pub const ENTRY_BYTES: f64 = 12.0;

    /// The kernel itself, if it is a Gaussian one on rows so wide that a table saves time.
    pub fn suited(gram: &dyn Gram) -> Option<&VectorGram> {
        let source = gram.as_vector_gram()?;
        let (vectors, Shape::Gaussian { gamma }) = source.parts() else {
            return None;
        };
        let nonzeros = vectors.values().iter().filter(|&&x| x != 0.0).count();
        let is_near = gamma >= FAR_FROM_UNDERFLOW && gamma * greatest_distance(source) <= FURTHEST;
        (is_near && nonzeros >= COSTLY_FEATURES * gram.len()).then_some(source)
    }

    /// `source` is [`suited`](Self::suited), and the distances are of its rows.
    pub fn of(source: &Arc<dyn Gram>, distances: Arc<Distances>) -> Result<Self> {
        let kernel = source.as_vector_gram().expect("it is suited");
        let Shape::Gaussian { gamma } = kernel.shape else {
            unreachable!("it is suited");
        };
        let len = source.len();
        let mut singles = memory::filled(0.0_f32, len * padded(len), "the kernel matrix")?;
        let isa = Isa::current();
        let rows = singles.par_chunks_mut(padded(len)).enumerate();
        rows.for_each(|(i, values)| {
            for (value, distance) in values.iter_mut().zip(distances.row(i)) {
                *value = (gamma * distance) as f32;
            }
            isa.run(Gaussian { gamma: 1.0, values });
        });
        let of_exponent =
            distances.error + (roundings(3) + kernel.parameter_error) * distances.greatest;
        let entries = Entries {
            source: source.clone(),
            relative: compounded(gamma * of_exponent + roundings(8)),
            distances,
            gamma,
            singles,
        };
        Ok(Self {
            entries: Arc::new(entries),
            members: (0..len).collect(),
        })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            entries: self.entries.clone(),
            members: self.in_whole(rows),
        }
    }

    pub(super) fn in_whole(&self, indices: &[usize]) -> Vec<usize> {
        indices.iter().map(|&i| self.members[i]).collect()
    }

    /// K(rows, columns), with the columns [`in_whole`](Self::in_whole). Each row of `out` is filled up to whole registers.
    pub(super) fn fill<T: Real>(&self, rows: &[usize], columns: &[usize], out: &mut [T]) {
        let entries = &*self.entries;
        let is_single = T::EPSILON > f64::EPSILON;
        let stored = padded(entries.distances.len());
        let stride = out.len() / rows.len();
        for (&i, out) in rows.iter().zip(out.chunks_mut(stride)) {
            let (out, padding) = out.split_at_mut(columns.len());
            if is_single {
                gather(
                    &entries.singles[self.members[i] * stored..][..stored],
                    columns,
                    out,
                );
                padding.fill(T::ZERO);
            } else {
                gather(entries.distances.row(self.members[i]), columns, out);
                padding.fill(T::of(f64::INFINITY));
            }
        }
        if !is_single {
            Isa::current().run(Gaussian {
                gamma: entries.gamma,
                values: out,
            });
        }
    }

    /// K(rows, columns) times each of `vectors`. K is symmetric, so that is a combination of the columns' stored rows.
    pub(super) fn products(
        &self,
        stop: &Stop,
        rows: &[usize],
        columns: &[usize],
        vectors: &[&[f64]],
    ) -> Result<Vec<Product>> {
        let of_stripe = |rows: &[usize]| {
            stop.check()?;
            Ok(self.combine(&self.in_whole(rows), columns, vectors))
        };
        let stripes = rows.par_chunks(2 * PANEL_COLUMNS).map(of_stripe);
        let stripes = stripes.collect::<Result<Vec<_>>>()?;
        // A rounding in each product, the plain sums', and the compensated sum's.
        let relative = self.entries.relative + roundings(PLAIN_TERMS + 4);
        let mut products = Vec::new();
        for (v, vector) in vectors.iter().enumerate() {
            let mass = BallSum::of(vector.iter().map(|c| c.abs().into())).upper();
            let absolute = if mass > 0.0 { FLOOR * mass + TINY } else { 0.0 };
            let mut product = Product::default();
            for &(sum, magnitude) in stripes.iter().flat_map(|stripe| &stripe[v]) {
                let error = 1.01 * (relative * magnitude + absolute);
                product.values.push(sum.value());
                product.errors.push(error.min(f64::INFINITY));
                product.magnitudes.push(magnitude);
            }
            products.push(product);
        }
        Ok(products)
    }

    /// For each vector c, sum_j c_j K_ji and sum_j |c_j| K_ji at these rows i of the whole.
    fn combine(
        &self,
        rows: &[usize],
        columns: &[usize],
        vectors: &[&[f64]],
    ) -> Vec<Vec<(Sum, f64)>> {
        let isa = Isa::current();
        let stride = padded(rows.len());
        let mut totals = vec![vec![(Sum::default(), 0.0); rows.len()]; vectors.len()];
        let mut block = Aligned::<f64>::zeros(PLAIN_TERMS * stride);
        let mut sums = Aligned::<f64>::zeros(2 * stride);
        for (group, columns) in columns.chunks(PLAIN_TERMS).enumerate() {
            let block = &mut block[..columns.len() * stride];
            self.fill(columns, rows, block);
            let lines = Vec::from_iter(block.chunks(stride));
            for (totals, vector) in totals.iter_mut().zip(vectors) {
                let signed = &vector[group * PLAIN_TERMS..][..columns.len()];
                let sizes = Vec::from_iter(signed.iter().map(|c| c.abs()));
                sums.fill(0.0);
                for (factors, sums) in [signed, &sizes].into_iter().zip(sums.chunks_mut(stride)) {
                    isa.run(Combine {
                        rows: &lines,
                        factors,
                        sums,
                    });
                }
                for (k, (sum, magnitude)) in totals.iter_mut().enumerate() {
                    sum.add(sums[k]);
                    *magnitude += sums[stride + k];
                }
            }
        }
        totals
    }
}

fn gather<S: Real, T: Real>(row: &[S], columns: &[usize], out: &mut [T]) {
    for (out, &j) in out.iter_mut().zip(columns) {
        *out = T::of(row[j].get());
    }
}

impl Gram for Table {
    fn len(&self) -> usize {
        self.members.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let columns = self.in_whole(columns);
        let mut row = vec![0.0; padded(columns.len().max(1))];
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            self.fill(&[i], &columns, &mut row);
            out.copy_from_slice(&row[..out.len()]);
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        vec![1.0; self.len()]
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        let source = &self.entries.source;
        source.enclose(&self.in_whole(rows), &self.in_whole(columns), out);
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let source = &self.entries.source;
        source.enclose_closely(self.members[i], self.members[j])
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }

    fn as_table(&self) -> Option<&Table> {
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gram::{Subset, products_closely, products_until};
    use crate::vectors::Vectors;

    #[test]
    fn its_products_hold_those_in_double_double() {
        const ROWS: usize = 600;
        const WIDTH: usize = 41;
        for (gamma, far) in [(0.003, 1.0), (1.5, 1.0), (0.002, 100.0)] {
            let entry = |k: usize| {
                (k as f64 * 0.7).powi(2).sin() * if k % 9001 == 9000 { far } else { 1.0 }
            };
            let vectors = Vectors::dense(ROWS, WIDTH, (0..ROWS * WIDTH).map(entry).collect());
            let shape = Shape::Gaussian { gamma };
            let source: Arc<dyn Gram> = Arc::new(VectorGram::new(Arc::new(vectors), shape));
            let distances = Distances::of(Table::suited(&*source).unwrap()).unwrap();
            let table: Arc<dyn Gram> = Arc::new(Table::of(&source, distances.into()).unwrap());
            let members: Vec<usize> = (0..ROWS).rev().filter(|i| i % 5 > 0).collect();
            let rows: Vec<usize> = (0..members.len()).step_by(7).collect();
            let columns: Vec<usize> = (0..members.len()).step_by(4).collect();
            let c = Vec::from_iter(columns.iter().map(|&j| 1e3 * (j as f64).cos()));
            let table = Subset::of(&table, &members);
            let found = &products_until(&Stop::new(), &*table, &rows, &columns, &[&c]).unwrap()[0];
            let source = Subset::of(&source, &members);
            let close = &products_closely(&*source, &rows, &columns, &[&c]).unwrap()[0];
            for k in 0..rows.len() {
                let miss = (found.values[k] - close.values[k]).abs();
                assert!(miss + close.errors[k] <= found.errors[k], "{gamma} {k}");
                assert!(found.errors[k] < 1e-7, "{gamma} {}", found.errors[k]);
            }
        }
    }
}
