//! Threaded passes over many blocks. Their tiles are fixed, so the thread count changes no digit.

use rayon::prelude::*;

use super::panel::PANEL_COLUMNS;
use super::panel_products::{self, Total};
use super::{Gram, VectorGram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Ball, TINY, WideBall, roundings};
use crate::stop::Stop;

const ROWS_PER_TASK: usize = 96;

/// K(rows, columns), row by row.
pub fn submatrix(gram: &dyn Gram, rows: &[usize], columns: &[usize]) -> Result<Vec<f64>> {
    let stop = Stop::current();
    let len = rows.len().saturating_mul(columns.len());
    let mut matrix = memory::filled(0.0, len, "the kernel matrix")?;
    let bands = matrix
        .par_chunks_mut((ROWS_PER_TASK * columns.len()).max(1))
        .zip(rows.par_chunks(ROWS_PER_TASK));
    bands.try_for_each(|(out, rows)| stop.check().map(|()| gram.block(rows, columns, out)))?;
    Ok(matrix)
}

/// The whole matrix, row by row.
pub fn whole(gram: &dyn Gram) -> Result<Vec<f64>> {
    let n = gram.len();
    let all: Vec<usize> = (0..n).collect();
    let mut matrix = submatrix(gram, &all, &all)?;
    // Two bands may round one value differently. Any other matrix is left as it is, for its symmetry to be checked.
    if gram.as_vector_gram().is_some() {
        for first in (0..n).step_by(ROWS_PER_TASK) {
            let end = n.min(first + ROWS_PER_TASK);
            for j in 0..end {
                for i in first.max(j + 1)..end {
                    matrix[i * n + j] = matrix[j * n + i];
                }
            }
        }
    }
    Ok(matrix)
}

/// [`whole`], for a caller that has reckoned its memory and must have it.
pub fn full(gram: &dyn Gram) -> Vec<f64> {
    let stop = crate::stop::CURRENT.take();
    let matrix = whole(gram);
    crate::stop::CURRENT.set(stop);
    matrix.expect("its memory was reckoned")
}

/// K(rows, columns) times `coefficients`, which has one entry for each of `columns`.
pub fn apply_until(
    stop: &Stop,
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    coefficients: &[f64],
) -> Result<Vec<f64>> {
    let totals = panel_products::plain(stop, gram, rows, columns, &[coefficients])?;
    Ok(totals.iter().map(|total| total.value.value()).collect())
}

/// [`apply_until`], for a product that must be finished.
pub fn apply(gram: &dyn Gram, rows: &[usize], columns: &[usize], coefficients: &[f64]) -> Vec<f64> {
    apply_until(&Stop::new(), gram, rows, columns, coefficients)
        .expect("nobody else holds the token")
}

/// A product K c.
#[derive(Default)]
pub struct Product {
    pub values: Vec<f64>,
    /// Each value is within this of the product with the kernel's true values. It may be infinite.
    pub errors: Vec<f64>,
    /// sum_j |K_ij c_j|
    pub magnitudes: Vec<f64>,
}

impl Product {
    pub(super) fn with_capacity(rows: usize) -> Self {
        let [values, errors, magnitudes] = [(); 3].map(|()| Vec::with_capacity(rows));
        Self {
            values,
            errors,
            magnitudes,
        }
    }
}

/// K(rows, columns) times each of `vectors`, in one pass and without storing K.
pub fn products_until(
    stop: &Stop,
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    if let Some(tracked) = gram.as_tracked() {
        let product = |vector: &&[f64]| tracked.product(stop, rows, columns, vector);
        return vectors.iter().map(product).collect();
    }
    if let Some(table) = gram.as_table() {
        return table.products(stop, rows, columns, vectors);
    }
    if let Some(stored) = gram.as_copy()
        && rows.iter().copied().eq(0..gram.len())
    {
        stop.check()?;
        return Ok(vectors.iter().map(|c| stored.product(columns, c)).collect());
    }
    let totals = match gram.as_vector_gram() {
        Some(tuned) => panel_products::with_errors(stop, tuned, rows, columns, vectors)?,
        None => through_balls(stop, gram, rows, columns, vectors)?,
    };
    // A product, and a compensated sum of up to 10^7 terms (Ogita, Rump and Oishi 2005, proposition 4.5).
    let of_sum = roundings(3 + columns.len() / 10_000_000 * 1000);
    Ok(collected(&totals, vectors, |total| {
        let error = 1.01 * (total.error + of_sum * total.magnitude) + TINY;
        (Ball::new(total.value.value(), error), total.magnitude)
    }))
}

/// [`products_until`] at every row, which is in double-double at the rows among `columns`.
pub(crate) fn products_closely_on_support(
    stop: &Stop,
    gram: &dyn Gram,
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    let rows: Vec<usize> = (0..gram.len()).collect();
    let mut found = products_until(stop, gram, &rows, columns, vectors)?;
    let close = match gram.as_vector_gram() {
        Some(symmetric) => square_products_closely(stop, symmetric, columns, vectors)?,
        None => products_closely_until(stop, gram, columns, columns, vectors)?,
    };
    for (all, close) in found.iter_mut().zip(close) {
        for (k, &i) in columns.iter().enumerate() {
            all.values[i] = close.values[k];
            all.errors[i] = close.errors[k];
        }
    }
    Ok(found)
}

/// [`products_until`] in double-double, which takes some hundred times as long.
pub fn products_closely(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    products_closely_until(&Stop::current(), gram, rows, columns, vectors)
}

/// [`products_closely`] under another token than the thread's.
pub(crate) fn products_closely_until(
    stop: &Stop,
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    let mut totals = vec![WideBall::default(); rows.len() * vectors.len()];
    let tasks = totals.par_chunks_mut(vectors.len()).zip(rows);
    tasks.try_for_each(|(totals, &i)| {
        for (k, &j) in columns.iter().enumerate() {
            add_closely(totals, gram.enclose_closely(i, j), vectors, k);
        }
        stop.check()
    })?;
    Ok(narrowed(&totals, vectors))
}

/// Adds `entry` times each vector's `k`th coefficient to that vector's total.
fn add_closely(totals: &mut [WideBall], entry: WideBall, vectors: &[&[f64]], k: usize) {
    for (total, vector) in totals.iter_mut().zip(vectors) {
        *total = *total + entry * vector[k];
    }
}

/// [`products_closely`] where the rows are the columns. Each entry above the diagonal serves for its mirror image too.
fn square_products_closely(
    stop: &Stop,
    gram: &VectorGram,
    members: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    const SIDE: usize = 64;
    let count = vectors.len();
    let mut totals = vec![WideBall::default(); members.len() * count];
    for first in (0..members.len()).step_by(SIDE) {
        let band = first..members.len().min(first + SIDE);
        let tile = |(t, of_columns): (usize, &mut [WideBall])| {
            let mut of_band = vec![WideBall::default(); band.len() * count];
            for (b, of_column) in (first + t * SIDE..).zip(of_columns.chunks_mut(count)) {
                for (a, of_row) in (first..=b).zip(of_band.chunks_mut(count)) {
                    let entry = gram.enclose_closely(members[a], members[b]);
                    add_closely(of_column, entry, vectors, a);
                    if a < b {
                        add_closely(of_row, entry, vectors, b);
                    }
                }
            }
            stop.check().map(|()| of_band)
        };
        let totals = &mut totals[first * count..];
        let tiles = totals.par_chunks_mut(SIDE * count).enumerate().map(tile);
        for of_band in tiles.collect::<Result<Vec<_>>>()? {
            for (total, part) in totals.iter_mut().zip(of_band) {
                *total = *total + part;
            }
        }
    }
    Ok(narrowed(&totals, vectors))
}

fn narrowed(totals: &[WideBall], vectors: &[&[f64]]) -> Vec<Product> {
    collected(totals, vectors, |total| (total.narrow(), f64::NAN))
}

/// `totals` has each row's entries side by side.
fn collected<T>(
    totals: &[T],
    vectors: &[&[f64]],
    finish: impl Fn(&T) -> (Ball, f64),
) -> Vec<Product> {
    let mut products = Vec::new();
    for (v, vector) in vectors.iter().enumerate() {
        let mut product = Product::with_capacity(totals.len() / vectors.len());
        let is_zero = vector.iter().all(|&c| c == 0.0);
        for (ball, magnitude) in totals.iter().skip(v).step_by(vectors.len()).map(&finish) {
            let ball = if is_zero { Ball::default() } else { ball };
            product.values.push(ball.mid);
            product.errors.push(ball.radius.min(f64::INFINITY));
            product.magnitudes.push(magnitude);
        }
        products.push(product);
    }
    products
}

fn through_balls(
    stop: &Stop,
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Total>> {
    let mut totals = vec![Total::default(); rows.len() * vectors.len()];
    let tasks = totals
        .par_chunks_mut(ROWS_PER_TASK * vectors.len())
        .zip(rows.par_chunks(ROWS_PER_TASK));
    tasks.try_for_each_init(Vec::new, |block, (totals, rows)| -> Result<()> {
        for (k, part) in columns.chunks(PANEL_COLUMNS).enumerate() {
            stop.check()?;
            block.resize(rows.len() * part.len(), Ball::default());
            gram.enclose(rows, part, block);
            let of_rows = totals.chunks_mut(vectors.len());
            for (totals, entries) in of_rows.zip(block.chunks(part.len())) {
                for (total, vector) in totals.iter_mut().zip(vectors) {
                    *total = total.plus_products(entries, &vector[k * PANEL_COLUMNS..]);
                }
            }
        }
        Ok(())
    })?;
    Ok(totals)
}

impl Total {
    fn plus_products(mut self, entries: &[Ball], coefficients: &[f64]) -> Self {
        for (entry, c) in entries.iter().zip(coefficients) {
            self.value.add(entry.mid * c);
            self.magnitude += (entry.mid * c).abs();
            self.error += entry.radius * c.abs();
        }
        self
    }
}
