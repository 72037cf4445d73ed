//! Explicit features made from others.
//!
//! A feature's column never depends on the rows at hand, so weights found on the training rows apply to new ones.

use std::sync::Arc;

use crate::kernel::algebra::greatest_magnitude;
use crate::vectors::{Row, Vectors};

/// Builds vectors from `fill`, which appends one row's entries in column order. They are dense if `vectors` are.
fn mapped(vectors: &Vectors, width: usize, fill: impl Fn(Row, &mut Vec<(usize, f64)>)) -> Vectors {
    let (mut sparse, mut dense, mut entries) = (Vectors::sparse(width), Vec::new(), Vec::new());
    for row in vectors.rows() {
        fill(row, &mut entries);
        if vectors.is_sparse() {
            sparse.push(entries.drain(..));
        } else {
            let start = dense.len();
            dense.resize(start + width, 0.0);
            entries.drain(..).for_each(|(j, value)| dense[start + j] = value);
        }
    }
    if vectors.is_sparse() { sparse } else { Vectors::dense(vectors.len(), width, dense) }
}

/// Features whose product is scale x.z + offset. The constant one comes first.
pub fn affine(vectors: Arc<Vectors>, scale: f64, offset: f64) -> Arc<Vectors> {
    if scale == 1.0 && offset == 0.0 {
        return vectors;
    }
    let (shift, factor) = (usize::from(offset > 0.0), scale.sqrt());
    Arc::new(mapped(&vectors, vectors.width() + shift, |row, entries| {
        entries.extend((offset > 0.0).then(|| (0, offset.sqrt())));
        entries.extend(row.entries().map(|(j, value)| (j + shift, factor * value)));
    }))
}

/// x / |x|, and 0 for x = 0.
pub fn unit(vectors: &Vectors) -> Vectors {
    mapped(vectors, vectors.width(), |row, entries| {
        // Dividing by the greatest entry first keeps the squares from overflow and underflow.
        let greatest = greatest_magnitude(row.values.iter().copied());
        let norm = row.values.iter().map(|value| (value / greatest).powi(2)).sum::<f64>().sqrt();
        entries.extend(row.nonzeros().map(|(j, value)| (j, value / greatest / norm)));
    })
}

/// x with |x|^2 put in at `column`: (a, b, a^2 + b^2) in the plane.
pub fn circle(vectors: &Vectors, column: usize) -> Vectors {
    mapped(vectors, vectors.width().max(column) + 1, |row, entries| {
        entries.extend(row.entries().filter(|&(j, _)| j < column));
        entries.push((column, row.squared_norm()));
        entries.extend(row.entries().filter(|&(j, _)| j >= column).map(|(j, value)| (j + 1, value)));
    })
}

/// The features of all parts, each times its factor, in turns; unless their columns cannot be numbered.
pub fn interleave(parts: &[(&Vectors, f64)]) -> Option<Vectors> {
    let width = parts.len() * parts.iter().map(|part| part.0.width()).max()?;
    let mut joined = (width < u32::MAX as usize / 2).then(|| Vectors::sparse(width))?;
    let mut entries = Vec::new();
    for i in 0..parts[0].0.len() {
        for (turn, (vectors, factor)) in parts.iter().enumerate() {
            entries.extend(vectors.row(i).nonzeros().map(|(j, value)| (j * parts.len() + turn, factor * value)));
        }
        entries.sort_by_key(|entry| entry.0);
        joined.push(entries.drain(..));
    }
    Some(dense_if_smaller(joined))
}

pub(super) fn dense_if_smaller(vectors: Vectors) -> Vectors {
    let is_smaller = 2 * vectors.len().saturating_mul(vectors.width()) <= 3 * vectors.values().len();
    if is_smaller { vectors.to_dense() } else { vectors }
}
