//! A product K c in f32, at twice the speed of f64 and with a proved radius of some millionths of its terms.

use rayon::prelude::*;

use super::panel::{PANEL_COLUMNS, Rough, RoughPanel, SINGLE_UNIT, Scratch};
use super::{Product, VectorGram};
use crate::error::Result;
use crate::numeric::{Aligned, Isa, RowDots, roundings};
use crate::parallel::try_share_out;
use crate::stop::Stop;

const ROWS_PER_TASK: usize = 96;

/// As [`products_until`](super::products_until) for one vector, at the rows where it can be had. Elsewhere the error is
/// infinite. There is none for a matrix that is as quick in f64, or has no such bound.
pub(crate) fn rough_product(
    stop: &Stop,
    gram: &VectorGram,
    rows: &[usize],
    columns: &[usize],
    coefficients: &[f64],
) -> Result<Option<Product>> {
    let Some(matrix) = (!gram.is_counted_exactly())
        .then(|| Rough::of(gram))
        .flatten()
    else {
        return Ok(None);
    };
    // A panel's bound follows its outermost column, so those of a like reach go together.
    let mut terms: Vec<(usize, f64)> = columns
        .iter()
        .copied()
        .zip(coefficients.iter().copied())
        .collect();
    terms.sort_by(|a, b| matrix.reach(b.0).total_cmp(&matrix.reach(a.0)));
    let isa = Isa::current();
    let prepare = |terms: &&[(usize, f64)]| {
        let columns: Vec<usize> = terms.iter().map(|term| term.0).collect();
        let panel = matrix.panel(&columns, isa)?;
        let mut vector = [(); 2].map(|()| Aligned::zeros(panel.stride()));
        for (k, &(_, c)) in terms.iter().enumerate() {
            (vector[0][k], vector[1][k]) = (c as f32, c.abs() as f32);
        }
        Some((panel, vector, terms.iter().map(|term| term.1.abs()).sum()))
    };
    let mut totals = vec![Total::default(); rows.len()];
    let parts: Vec<_> = terms.chunks(PANEL_COLUMNS).collect();
    for parts in parts.chunks(rayon::current_num_threads()) {
        let Some(panels) = parts.par_iter().map(prepare).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let tasks = totals
            .chunks_mut(ROWS_PER_TASK)
            .zip(rows.chunks(ROWS_PER_TASK));
        try_share_out(
            tasks.collect(),
            Scratch::default,
            |scratch, (totals, rows)| {
                for panel in &panels {
                    add_panel(panel, rows, scratch, totals);
                }
                stop.check()
            },
        )?;
    }
    let mut product = Product::default();
    for Total {
        value,
        magnitude,
        error,
    } in totals
    {
        // An underflow in f32 loses under 1e-45, in a coefficient or in a term.
        let error =
            1.01 * (error + roundings(parts.len()) * magnitude) + 1e-40 * columns.len() as f64;
        let is_known = value.is_finite() && error.is_finite();
        product.values.push(if is_known { value } else { 0.0 });
        product
            .errors
            .push(if is_known { error } else { f64::INFINITY });
        product.magnitudes.push(magnitude);
    }
    Ok(Some(product))
}

#[derive(Clone, Copy, Default)]
struct Total {
    value: f64,
    magnitude: f64,
    error: f64,
}

/// The panel comes with its coefficients, their magnitudes, and the sum of those.
fn add_panel(
    (panel, vector, mass): &(RoughPanel, [Aligned<f32>; 2], f64),
    rows: &[usize],
    scratch: &mut Scratch<f32>,
    totals: &mut [Total],
) {
    let isa = Isa::current();
    // One more for rounding the coefficient.
    let of_sum = (RowDots::<f32>::rounding_count(isa, panel.stride()) + 1) as f64 * SINGLE_UNIT;
    let mut dots = [[0.0; 2]; ROWS_PER_TASK];
    panel.sweep(rows, scratch, |first, block| {
        let out = &mut dots[..block.len() / panel.stride()];
        let vector = [&*vector[0], &*vector[1]];
        isa.run(RowDots {
            block,
            is_signed: false,
            vector,
            out,
        });
        for (row, dots) in (first..).zip(out) {
            let [value, magnitude] = dots.map(f64::from);
            let error = panel.row_error(rows[row]);
            totals[row].value += value;
            totals[row].magnitude += magnitude;
            totals[row].error += (error.relative + of_sum) * magnitude + error.absolute * mass;
        }
    });
}
