//! A Gaussian kernel that is stored whole, for the many solves on subsets of the same wide rows.
//!
//! Its values come from stored distances. One that is off by E, with the exponent's own roundings, gives a value a relative
//! error of about gamma E. A value is kept as the sum of two numbers of f32, of which a solver reads only the first.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::distances::{Distances, greatest_distance};
use super::sweep::Product;
use super::{Definiteness, Gram, Shape, VectorGram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{
    Ball, BallSum, Combine, FAR_FROM_UNDERFLOW, Gaussian, Isa, Lanes, Real, Routine, Sum, TINY,
    WIDEST, WideBall, compounded, padded, prefetch_all, roundings,
};
use crate::stop::Stop;

/// From this many features in a row, a value costs more to compute than to fetch.
const COSTLY_FEATURES: usize = 40;
/// Rows that lie further from the origin than this, in the kernel's exponent, would lose digits that the proofs need.
const FURTHEST: f64 = 256.0;
/// This many terms are summed plainly before they join a compensated sum.
const PLAIN_TERMS: usize = 18;
/// A value below this is kept as 0, so that neither of its parts is subnormal.
const FLOOR: f64 = 1e-21;
/// What two numbers of f32 lose of a value, 2^-48, in roundings of f64.
const LOST_IN_PARTS: usize = 33;
/// The columns of one task. Shorter pieces of a row end before the memory has reached its speed.
const STRIPE: usize = 2560;

/// A principal submatrix of the stored one.
pub struct Table {
    entries: Arc<Entries>,
    members: Vec<usize>,
}

struct Entries {
    source: Arc<dyn Gram>,
    /// A value v is within this times v, plus twice `FLOOR`, of the truth.
    relative: f64,
    /// The values rounded to f32, and what that left. Each row is filled up to whole registers.
    parts: [Vec<f32>; 2],
    stride: usize,
}

impl Entries {
    fn row(&self, part: usize, i: usize) -> &[f32] {
        &self.parts[part][i * self.stride..][..self.stride]
    }
}

/// The whole registers that hold these columns, if they lie so close that most cache lines among those are read anyway.
fn span_of(columns: &[usize]) -> Option<Range<usize>> {
    let span = columns.iter().min()? / WIDEST * WIDEST..padded(columns.iter().max()? + 1);
    (span.len() <= 12 * columns.len()).then_some(span)
}

impl Table {
    /// Of an entry, with its distance.
    pub const ENTRY_BYTES: f64 = 16.0;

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
    pub fn of(source: &Arc<dyn Gram>, distances: &Distances) -> Result<Self> {
        let kernel = source.as_vector_gram().expect("it is suited");
        let Shape::Gaussian { gamma } = kernel.shape else {
            unreachable!("it is suited");
        };
        let (len, stride) = (source.len(), padded(source.len()));
        let part = || memory::zeros::<f32>(len * stride, "the kernel matrix");
        let (mut high, mut low) = (part()?, part()?);
        let isa = Isa::current();
        let rows = high.par_chunks_mut(stride).zip(low.par_chunks_mut(stride));
        let buffer = || vec![0.0; stride];
        rows.enumerate()
            .for_each_init(buffer, |values, (i, (high, low))| {
                values[..len].copy_from_slice(distances.row(i));
                isa.run(Gaussian { gamma, values });
                for ((high, low), &value) in high.iter_mut().zip(low).zip(&values[..len]) {
                    let value = if value < FLOOR { 0.0 } else { value };
                    *high = value as f32;
                    *low = (value - f64::from(*high)) as f32;
                }
            });
        let of_exponent =
            distances.error + (roundings(3) + kernel.parameter_error) * distances.greatest;
        let entries = Entries {
            source: source.clone(),
            relative: compounded(gamma * of_exponent + roundings(8 + LOST_IN_PARTS)),
            parts: [high, low],
            stride,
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

    /// K(rows, columns), with the columns [`in_whole`](Self::in_whole). Each row of `out` is filled up with zeros.
    pub(super) fn fill<T: Real>(&self, rows: &[usize], columns: &[usize], out: &mut [T]) {
        let parts = if T::EPSILON > f64::EPSILON { 1 } else { 2 };
        let span = span_of(columns).unwrap_or_default();
        for (k, out) in out.chunks_mut(out.len() / rows.len()).enumerate() {
            if let Some(&next) = rows.get(k + 1) {
                (0..parts).for_each(|part| {
                    prefetch_all(&self.entries.row(part, self.members[next])[span.clone()])
                });
            }
            let [high, low] = [0, 1].map(|part| self.entries.row(part, self.members[rows[k]]));
            let (out, padding) = out.split_at_mut(columns.len());
            for (out, &j) in out.iter_mut().zip(columns) {
                *out = match parts {
                    1 => T::of(high[j].into()),
                    _ => T::of(f64::from(high[j]) + f64::from(low[j])),
                };
            }
            padding.fill(T::ZERO);
        }
    }

    /// sums -= K(rows, columns) `factors` in f32, unless the rows lie so far apart that it would be slow. Says if it did.
    pub(crate) fn subtract_roughly(
        &self,
        rows: &[usize],
        columns: &[usize],
        factors: &[f32],
        sums: &mut [f64],
    ) -> bool {
        /// Sums move to f64 after this many terms, to keep their rounding near that of one value.
        const TERMS: usize = 240;
        let rows = self.in_whole(rows);
        let Some(spans) = rows.chunks(STRIPE).map(span_of).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let stripes = rows.par_chunks(STRIPE).zip(sums.par_chunks_mut(STRIPE));
        stripes.zip(spans).for_each(|((rows, sums), span)| {
            let mut found = vec![0.0; span.len()];
            for (columns, factors) in columns.chunks(TERMS).zip(factors.chunks(TERMS)) {
                let line = |&j: &usize| &self.entries.row(0, self.members[j])[span.clone()];
                found.fill(0.0);
                Isa::current().run(Combine {
                    rows: &Vec::from_iter(columns.iter().map(line)),
                    factors,
                    sums: &mut found,
                });
                for (sum, i) in sums.iter_mut().zip(rows) {
                    *sum -= f64::from(found[i - span.start]);
                }
            }
        });
        true
    }

    /// K(rows, columns) times each of `vectors`. K is symmetric, so that is a combination of the columns' stored rows.
    pub(super) fn products(
        &self,
        stop: &Stop,
        rows: &[usize],
        columns: &[usize],
        vectors: &[&[f64]],
    ) -> Result<Vec<Product>> {
        let (rows, columns) = (self.in_whole(rows), self.in_whole(columns));
        // A rounding in adding a value's parts and in each product, the plain sums', and the compensated sum's.
        let relative = self.entries.relative + roundings(PLAIN_TERMS + 5);
        let mut products = Vec::new();
        for vector in vectors {
            let of_stripe =
                |rows: &[usize]| stop.check().map(|()| self.combine(rows, &columns, vector));
            let stripes = rows.par_chunks(STRIPE).map(of_stripe);
            let mass = BallSum::of(vector.iter().map(|c| c.abs().into())).upper();
            let absolute = if mass > 0.0 {
                2.0 * FLOOR * mass + TINY
            } else {
                0.0
            };
            let mut product = Product::with_capacity(rows.len());
            for (sum, magnitude) in stripes.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                let error = 1.01 * (relative * magnitude + absolute);
                product.values.push(sum.value());
                product.errors.push(error.min(f64::INFINITY));
                product.magnitudes.push(magnitude);
            }
            products.push(product);
        }
        Ok(products)
    }

    /// sum_j c_j K_ji and sum_j |c_j| K_ji at these rows i. Both they and the columns are the whole's.
    fn combine(&self, rows: &[usize], columns: &[usize], vector: &[f64]) -> Vec<(Sum, f64)> {
        let span = span_of(rows);
        let places = match &span {
            Some(span) => Vec::from_iter(rows.iter().map(|i| i - span.start)),
            None => Vec::from_iter(0..rows.len()),
        };
        let len = span.as_ref().map_or(rows.len(), Range::len);
        let (mut sums, mut magnitudes) = (vec![0.0; len], vec![0.0; len]);
        let mut totals = vec![Sum::default(); rows.len()];
        let mut picked = Vec::new();
        for (columns, factors) in columns.chunks(PLAIN_TERMS).zip(vector.chunks(PLAIN_TERMS)) {
            let stored = columns
                .iter()
                .flat_map(|&j| [0, 1].map(|part| self.entries.row(part, j)));
            let lines: Vec<&[f32]> = match &span {
                Some(span) => stored.map(|line| &line[span.clone()]).collect(),
                None => {
                    picked.clear();
                    stored.for_each(|line| picked.extend(rows.iter().map(|&i| line[i])));
                    picked.chunks(len).collect()
                }
            };
            sums.fill(0.0);
            Isa::current().run(AddRows {
                rows: lines.as_chunks().0,
                factors,
                sums: &mut sums,
                magnitudes: &mut magnitudes,
            });
            for (total, &place) in totals.iter_mut().zip(&places) {
                total.add(sums[place]);
            }
        }
        totals
            .into_iter()
            .zip(places.iter().map(|&place| magnitudes[place]))
            .collect()
    }
}

/// Plain loops, which the compiler widens for each instruction set.
struct AddRows<'a> {
    /// Each in its two parts.
    rows: &'a [[&'a [f32]; 2]],
    factors: &'a [f64],
    sums: &'a mut [f64],
    magnitudes: &'a mut [f64],
}

impl AddRows<'_> {
    /// Several rows at once keep more reads from memory under way.
    #[inline(always)]
    fn add<const N: usize>(
        rows: &[[&[f32]; 2]; N],
        factors: &[f64; N],
        sums: &mut [f64],
        magnitudes: &mut [f64],
    ) {
        let len = sums.len();
        let magnitudes = &mut magnitudes[..len];
        let mut rows = *rows;
        for parts in &mut rows {
            *parts = [&parts[0][..len], &parts[1][..len]];
        }
        for i in 0..len {
            let (mut sum, mut magnitude) = (sums[i], magnitudes[i]);
            for r in 0..N {
                let term = factors[r] * (f64::from(rows[r][0][i]) + f64::from(rows[r][1][i]));
                sum += term;
                magnitude += term.abs();
            }
            (sums[i], magnitudes[i]) = (sum, magnitude);
        }
    }
}

impl Routine<f64> for AddRows<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (rows, last_rows) = self.rows.as_chunks::<3>();
        let (factors, last_factors) = self.factors.as_chunks::<3>();
        for (rows, factors) in rows.iter().zip(factors) {
            Self::add(rows, factors, self.sums, self.magnitudes);
        }
        for (&row, &factor) in last_rows.iter().zip(last_factors) {
            Self::add(&[row], &[factor], self.sums, self.magnitudes);
        }
    }
}

impl Gram for Table {
    fn len(&self) -> usize {
        self.members.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let columns = self.in_whole(columns);
        if !(rows.is_empty() || columns.is_empty()) {
            self.fill(rows, &columns, &mut out[..rows.len() * columns.len()]);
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
        for (gamma, far, step) in [
            (0.003, 1.0, 7),
            (0.003, 1.0, 31),
            (1.5, 1.0, 7),
            (0.002, 100.0, 7),
        ] {
            let entry = |k: usize| {
                (k as f64 * 0.7).powi(2).sin() * if k % 9001 == 9000 { far } else { 1.0 }
            };
            let vectors = Vectors::dense(ROWS, WIDTH, (0..ROWS * WIDTH).map(entry).collect());
            let shape = Shape::Gaussian { gamma };
            let source: Arc<dyn Gram> = Arc::new(VectorGram::new(Arc::new(vectors), shape));
            let distances = Distances::of(Table::suited(&*source).unwrap()).unwrap();
            let table: Arc<dyn Gram> = Arc::new(Table::of(&source, &distances).unwrap());
            let members: Vec<usize> = (0..ROWS).rev().filter(|i| i % 5 > 0).collect();
            let rows: Vec<usize> = (0..members.len()).step_by(step).collect();
            let columns: Vec<usize> = (0..members.len()).step_by(4).collect();
            let c = Vec::from_iter(columns.iter().map(|&j| 1e3 * (j as f64).cos()));
            let table = Subset::of(&table, &members);
            let found = &products_until(&Stop::new(), &*table, &rows, &columns, &[&c]).unwrap()[0];
            let mut rough = vec![0.0; rows.len()];
            let factors = Vec::from_iter(c.iter().map(|&c| c as f32));
            let is_done = table
                .as_table()
                .unwrap()
                .subtract_roughly(&rows, &columns, &factors, &mut rough);
            assert_eq!(is_done, step < 12);
            let source = Subset::of(&source, &members);
            let close = &products_closely(&*source, &rows, &columns, &[&c]).unwrap()[0];
            for (k, rough) in rough.into_iter().enumerate() {
                let miss = (found.values[k] - close.values[k]).abs();
                assert!(miss + close.errors[k] <= found.errors[k], "{gamma} {k}");
                assert!(
                    !is_done
                        || (rough + close.values[k]).abs() <= 1e-6 * found.magnitudes[k] + 1e-15
                );
                assert!(found.errors[k] < 1e-7, "{gamma} {}", found.errors[k]);
            }
        }
    }
}
