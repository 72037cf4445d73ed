//! Threaded passes over many blocks. Their tiles are fixed, so the thread count changes no digit.

use rayon::prelude::*;

use super::{Gram, PANEL_COLUMNS, Panel, Scratch, VectorGram};
use crate::error::Result;
use crate::numeric::{Aligned, Ball, BallSum, Isa, RowDots, Sum, TINY, WideBall, roundings};
use crate::stop::Stop;

const ROWS_PER_TASK: usize = 96;

/// The whole matrix, row by row.
pub fn full(gram: &dyn Gram) -> Vec<f64> {
    let n = gram.len();
    let all: Vec<usize> = (0..n).collect();
    let mut matrix = vec![0.0; n * n];
    let bands = matrix
        .par_chunks_mut((ROWS_PER_TASK * n).max(1))
        .zip(all.par_chunks(ROWS_PER_TASK));
    bands.for_each(|(out, rows)| gram.block(rows, &all, out));
    // Two bands may round one value differently. Any other matrix is left as it is, for its symmetry to be checked.
    if gram.as_vector_gram().is_some() {
        for band in all.chunks(ROWS_PER_TASK) {
            (0..n).for_each(|j| {
                band.iter()
                    .filter(|&&i| i > j)
                    .for_each(|&i| matrix[i * n + j] = matrix[j * n + i])
            });
        }
    }
    matrix
}

/// K(rows, columns) times `coefficients`, which has one entry for each of `columns`.
pub fn apply(gram: &dyn Gram, rows: &[usize], columns: &[usize], coefficients: &[f64]) -> Vec<f64> {
    through_panels(gram, None, rows, columns, &[coefficients])
        .iter()
        .map(|total| total.value.value())
        .collect()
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

/// One entry of a product on its way.
#[derive(Clone, Copy, Default)]
struct Total {
    value: Sum,
    magnitude: f64,
    error: f64,
}

/// K(rows, columns) times each of `vectors`, in one pass and without storing K.
pub fn products(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Vec<Product> {
    let totals = match gram.as_vector_gram() {
        Some(tuned) => through_panels(gram, Some(tuned), rows, columns, vectors),
        None => through_balls(gram, rows, columns, vectors),
    };
    collected(&totals, vectors, |total| {
        // A product, and a compensated sum of up to 10^7 terms (Ogita, Rump and Oishi 2005, proposition 4.5).
        let error = 1.01
            * (total.error + roundings(3 + columns.len() / 10_000_000 * 1000) * total.magnitude)
            + TINY;
        (Ball::new(total.value.value(), error), total.magnitude)
    })
}

/// [`products`] at every row, which is in double-double at the rows among `columns`.
pub fn products_closely_on_support(
    gram: &dyn Gram,
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    let mut found = products(gram, &(0..gram.len()).collect::<Vec<_>>(), columns, vectors);
    let close = match gram.as_vector_gram() {
        Some(symmetric) => square_products_closely(symmetric, columns, vectors)?,
        None => products_closely(gram, columns, columns, vectors)?,
    };
    for (all, close) in found.iter_mut().zip(close) {
        for (k, &i) in columns.iter().enumerate() {
            (all.values[i], all.errors[i]) = (close.values[k], close.errors[k]);
        }
    }
    Ok(found)
}

/// [`products`] in double-double, which takes some hundred times as long.
pub fn products_closely(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    let (mut totals, stop) = (
        vec![WideBall::default(); rows.len() * vectors.len()],
        Stop::current(),
    );
    totals
        .par_chunks_mut(vectors.len())
        .zip(rows)
        .try_for_each(|(totals, &i)| {
            for (k, &j) in columns.iter().enumerate() {
                let entry = gram.enclose_closely(i, j);
                totals
                    .iter_mut()
                    .zip(vectors)
                    .for_each(|(total, vector)| *total = *total + entry * vector[k]);
            }
            stop.check()
        })?;
    Ok(collected(&totals, vectors, |total| {
        (total.narrow(), f64::NAN)
    }))
}

/// [`products_closely`] where the rows are the columns. Each entry above the diagonal serves for its mirror image too.
fn square_products_closely(
    gram: &VectorGram,
    members: &[usize],
    vectors: &[&[f64]],
) -> Result<Vec<Product>> {
    const SIDE: usize = 64;
    let (count, stop) = (vectors.len(), Stop::current());
    let mut totals = vec![WideBall::default(); members.len() * count];
    let add = |totals: &mut [WideBall], entry: WideBall, k: usize| {
        totals
            .iter_mut()
            .zip(vectors)
            .for_each(|(total, vector)| *total = *total + entry * vector[k]);
    };
    for first in (0..members.len()).step_by(SIDE) {
        let band = first..members.len().min(first + SIDE);
        let tile = |(t, of_columns): (usize, &mut [WideBall])| {
            let mut of_band = vec![WideBall::default(); band.len() * count];
            for (b, of_column) in (first + t * SIDE..).zip(of_columns.chunks_mut(count)) {
                for (a, of_row) in band
                    .clone()
                    .zip(of_band.chunks_mut(count))
                    .filter(|&(a, _)| a <= b)
                {
                    let entry = gram.enclose_closely(members[a], members[b]);
                    add(of_column, entry, a);
                    if a < b {
                        add(of_row, entry, b);
                    }
                }
            }
            stop.check().map(|()| of_band)
        };
        let totals = &mut totals[first * count..];
        for of_band in totals
            .par_chunks_mut(SIDE * count)
            .enumerate()
            .map(tile)
            .collect::<Result<Vec<_>>>()?
        {
            totals
                .iter_mut()
                .zip(of_band)
                .for_each(|(total, part)| *total = *total + part);
        }
    }
    Ok(collected(&totals, vectors, |total| {
        (total.narrow(), f64::NAN)
    }))
}

/// `totals` has each row's entries side by side.
fn collected<T>(
    totals: &[T],
    vectors: &[&[f64]],
    finish: impl Fn(&T) -> (Ball, f64),
) -> Vec<Product> {
    let product = |(v, vector): (usize, &&[f64])| {
        let (mut product, is_zero) = (Product::default(), vector.iter().all(|&c| c == 0.0));
        for (ball, magnitude) in totals.iter().skip(v).step_by(vectors.len()).map(&finish) {
            product.values.push(if is_zero { 0.0 } else { ball.mid });
            product.errors.push(if is_zero {
                0.0
            } else {
                ball.radius.min(f64::INFINITY)
            });
            product.magnitudes.push(magnitude);
        }
        product
    };
    vectors.iter().enumerate().map(product).collect()
}

/// The errors are those of `tuned`, which is `gram` itself, and are left out without it.
fn through_panels(
    gram: &dyn Gram,
    tuned: Option<&VectorGram>,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Vec<Total> {
    let (count, sizes) = (vectors.len(), tuned.map(VectorGram::sizes));
    let mut totals = vec![Total::default(); rows.len() * count];
    // A panel for each thread at a time, so that they share the packing too.
    for starts in (0..columns.len())
        .step_by(PANEL_COLUMNS)
        .collect::<Vec<_>>()
        .chunks(rayon::current_num_threads())
    {
        let prepare = |&start: &usize| {
            let part = start..columns.len().min(start + PANEL_COLUMNS);
            let panel = Panel::<f64>::new(gram, &columns[part.clone()]);
            let pad = |vector: &&[f64]| {
                let mut padded = Aligned::zeros(panel.stride());
                padded[..part.len()].copy_from_slice(&vector[part.clone()]);
                let terms = part.clone().map(|k| {
                    Ball::exact(sizes.map_or(0.0, |sizes| sizes[columns[k]])) * vector[k].abs()
                });
                (padded, BallSum::of(terms).upper())
            };
            let padded: Vec<_> = vectors.iter().map(pad).collect();
            (panel, padded)
        };
        for (panel, vectors) in starts.par_iter().map(prepare).collect::<Vec<_>>() {
            let tasks = totals
                .par_chunks_mut(ROWS_PER_TASK * count)
                .zip(rows.par_chunks(ROWS_PER_TASK));
            tasks.for_each_init(Scratch::default, |scratch, (totals, rows)| {
                add_panel(&panel, tuned, &vectors, rows, scratch, totals)
            });
        }
    }
    totals
}

/// Each vector comes with its sum_j s_j |c_j|.
fn add_panel(
    panel: &Panel<f64>,
    tuned: Option<&VectorGram>,
    vectors: &[(Aligned<f64>, f64)],
    rows: &[usize],
    scratch: &mut Scratch<f64>,
    totals: &mut [Total],
) {
    let isa = Isa::current();
    // Each lane of two registers sums its own terms, and then the lanes are added in pairs.
    let of_sum = roundings(panel.stride() / (2 * isa.lanes::<f64>()) + 5);
    let mut dots = [[0.0; 2]; ROWS_PER_TASK];
    let mut add = |first: usize, block: &[f64], errors: &[super::panel::RowError]| {
        let out = &mut dots[..block.len() / panel.stride()];
        for (v, (vector, size)) in vectors.iter().enumerate() {
            isa.run(RowDots { block, vector, out });
            for (row, &[value, magnitude]) in out.iter().enumerate() {
                let total = &mut totals[(first + row) * vectors.len() + v];
                total.value.add(value);
                total.magnitude += magnitude;
                total.error += errors.get(row).map_or(0.0, |error| {
                    (error.relative + of_sum) * magnitude + error.absolute * size
                });
            }
        }
    };
    match tuned {
        Some(gram) => panel.sweep_with_errors(gram, rows, scratch, add),
        None => panel.sweep(rows, scratch, |first, block| add(first, block, &[])),
    }
}

fn through_balls(
    gram: &dyn Gram,
    rows: &[usize],
    columns: &[usize],
    vectors: &[&[f64]],
) -> Vec<Total> {
    let mut totals = vec![Total::default(); rows.len() * vectors.len()];
    let tasks = totals
        .par_chunks_mut(ROWS_PER_TASK * vectors.len())
        .zip(rows.par_chunks(ROWS_PER_TASK));
    tasks.for_each_init(Vec::new, |block, (totals, rows)| {
        for (start, part) in (0..)
            .step_by(PANEL_COLUMNS)
            .zip(columns.chunks(PANEL_COLUMNS))
        {
            block.resize(rows.len() * part.len(), Ball::default());
            gram.enclose(rows, part, block);
            for (totals, entries) in totals
                .chunks_mut(vectors.len())
                .zip(block.chunks(part.len()))
            {
                for (total, vector) in totals.iter_mut().zip(vectors) {
                    *total = entries.iter().zip(&vector[start..]).fold(
                        *total,
                        |mut total, (entry, c)| {
                            total.value.add(entry.mid * c);
                            total.magnitude += (entry.mid * c).abs();
                            total.error += entry.radius * c.abs();
                            total
                        },
                    );
                }
            }
        }
    });
    totals
}
