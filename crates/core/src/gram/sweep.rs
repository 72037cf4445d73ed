//! Threaded passes over many blocks. Their tiles are fixed, so the thread count changes no digit.

use rayon::prelude::*;

use super::{Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::numeric::{Aligned, Isa, RowDots, Sum};

const ROWS_PER_TASK: usize = 96;

/// The whole matrix, row by row.
pub fn full(gram: &dyn Gram) -> Vec<f64> {
    let n = gram.len();
    let all: Vec<usize> = (0..n).collect();
    let mut matrix = vec![0.0; n * n];
    let bands = matrix.par_chunks_mut((ROWS_PER_TASK * n).max(1)).zip(all.par_chunks(ROWS_PER_TASK));
    bands.for_each(|(out, rows)| gram.block(rows, &all, out));
    // Two bands may round one value differently. Any other matrix is left as it is, for its symmetry to be checked.
    if gram.as_vector_gram().is_some() {
        for band in all.chunks(ROWS_PER_TASK) {
            (0..n).for_each(|j| band.iter().filter(|&&i| i > j).for_each(|&i| matrix[i * n + j] = matrix[j * n + i]));
        }
    }
    matrix
}

/// K(rows, columns) times `coefficients`, which has one entry for each of `columns`.
pub fn apply(gram: &dyn Gram, rows: &[usize], columns: &[usize], coefficients: &[f64]) -> Vec<f64> {
    products(gram, rows, columns, &[coefficients]).remove(0).values
}

/// A product K c, with an estimate of each entry's rounding error.
pub struct Product {
    pub values: Vec<f64>,
    pub errors: Vec<f64>,
}

/// K(rows, columns) times each of `vectors`, in one pass and without storing K.
pub fn products(gram: &dyn Gram, rows: &[usize], columns: &[usize], vectors: &[&[f64]]) -> Vec<Product> {
    let count = vectors.len();
    let mut totals = vec![(Sum::default(), 0.0); rows.len() * count];
    // Two panels at a time, so that two threads share their packing too.
    for pair in (0..columns.len()).step_by(PANEL_COLUMNS).collect::<Vec<_>>().chunks(2) {
        let prepare = |&start: &usize| {
            let part = start..columns.len().min(start + PANEL_COLUMNS);
            let panel = Panel::<f64>::new(gram, &columns[part.clone()]);
            let pad = |vector: &&[f64]| {
                let mut padded = Aligned::zeros(panel.stride());
                padded[..part.len()].copy_from_slice(&vector[part.clone()]);
                padded
            };
            let padded: Vec<Aligned<f64>> = vectors.iter().map(pad).collect();
            (panel, padded)
        };
        for (panel, vectors) in pair.par_iter().map(prepare).collect::<Vec<_>>() {
            let tasks = totals.par_chunks_mut(ROWS_PER_TASK * count).zip(rows.par_chunks(ROWS_PER_TASK));
            tasks.for_each_init(Scratch::default, |scratch, (totals, rows)| {
                add_panel(&panel, &vectors, rows, scratch, totals)
            });
        }
    }
    let product = |v: usize| {
        let (values, errors) = totals.iter().skip(v).step_by(count).map(|(sum, error)| (sum.value(), *error)).unzip();
        Product { values, errors }
    };
    (0..count).map(product).collect()
}

fn add_panel(
    panel: &Panel<f64>,
    vectors: &[Aligned<f64>],
    rows: &[usize],
    scratch: &mut Scratch<f64>,
    totals: &mut [(Sum, f64)],
) {
    // Each term carries its kernel value's error, and that of its product and its share of the sum.
    let relative_error = panel.entry_error() + f64::EPSILON;
    let mut dots = [[0.0; 2]; ROWS_PER_TASK];
    panel.sweep(rows, scratch, |first, block| {
        let out = &mut dots[..block.len() / panel.stride()];
        for (v, vector) in vectors.iter().enumerate() {
            Isa::current().run(RowDots { block, vector, out });
            for (row, [value, magnitude]) in (first..).zip(&*out) {
                let (sum, error) = &mut totals[row * vectors.len() + v];
                sum.add(*value);
                *error += relative_error * magnitude;
            }
        }
    });
}
