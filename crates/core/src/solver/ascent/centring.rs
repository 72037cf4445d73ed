//! With a free bias, moving every sample by one vector changes only b. About their mean, the
//! products of linear features are as small as they can be, and so is their rounding.

use rayon::prelude::*;

use crate::data::memory;
use crate::error::Result;
use crate::problem::Problem;
use crate::vectors::{Row, Vectors, add_scaled, sum_of};

const BAND_VALUES: usize = 1 << 15;

/// The problem's features about their mean, and that mean, where centring is possible and keeps them compact.
pub(super) fn centred_features(problem: &Problem) -> Result<Option<(Vectors, Vec<f64>)>> {
    let Some(x) = problem.gram().features().map(|features| features.vectors) else {
        return Ok(None);
    };
    let is_compact = x.len().saturating_mul(x.width()) <= 2 * x.values().len();
    if problem.equalities().sum != Some(0.0) || !is_compact || x.width() == 0 {
        return Ok(None);
    }
    memory::require(8.0 * (x.len() * x.width()) as f64, "the centred features")?;
    let rows = BAND_VALUES.div_ceil(x.width());
    let width = x.width();
    let mut values = vec![0.0; x.len() * width];
    let copy = |(band, out): (usize, &mut [f64])| {
        let mut sum = vec![0.0; width];
        for (i, out) in (band * rows..).zip(out.chunks_mut(width)) {
            match x.row(i) {
                Row { values, .. } if values.len() == width => out.copy_from_slice(values),
                row => row.add_to(1.0, out),
            }
            add_scaled(&mut sum, 1.0 / x.len() as f64, out);
        }
        sum
    };
    let sums: Vec<Vec<f64>> = values
        .par_chunks_mut(rows * width)
        .enumerate()
        .map(copy)
        .collect();
    let mean = sum_of(sums.iter().map(Vec::as_slice));
    values
        .par_chunks_mut(width)
        .with_min_len(rows)
        .for_each(|out| add_scaled(out, -1.0, &mean));
    Ok(Some((Vectors::dense(x.len(), x.width(), values), mean)))
}
