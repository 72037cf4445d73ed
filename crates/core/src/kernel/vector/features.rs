//! Explicit features made from others.
//!
//! A feature's column never depends on the rows at hand, so weights found on the training rows apply to new ones.

use std::sync::Arc;

use crate::data::memory;
use crate::error::Result;
use crate::gram::VectorError;
use crate::kernel::blocks::greatest_magnitude;
use crate::numeric::{Ball, UNIT, roundings, sum};
use crate::vectors::{Row, Vectors};

const WHAT: &str = "the kernel's features";
/// An entry and its column, in blocks that double as they grow.
pub(super) const SPARSE_ENTRY_BYTES: f64 = 24.0;

/// Features as they were computed, and how far the true ones may be.
#[derive(Clone)]
pub struct Mapped {
    pub vectors: Arc<Vectors>,
    pub error: VectorError,
}

impl Mapped {
    pub fn exact(vectors: impl Into<Arc<Vectors>>) -> Self {
        Self {
            vectors: vectors.into(),
            error: VectorError::default(),
        }
    }

    /// The error of these features times `factor`, which is computed with its midpoint.
    fn error_times(&self, factor: Ball) -> VectorError {
        let error = VectorError {
            absolute: (factor * self.error.absolute).upper(),
            ..self.error
        };
        match factor.mid {
            1.0 => error.then(factor.relative_radius(), 1.0),
            mid => error.then(
                factor.relative_radius() + UNIT,
                mid * VectorError::least_entry(&self.vectors),
            ),
        }
    }
}

/// Builds vectors from `fill`, which appends one row's entries in column order. They are dense if `vectors` are.
fn mapped(
    vectors: &Vectors,
    width: usize,
    fill: impl Fn(Row, &mut Vec<(usize, f64)>),
) -> Result<Vectors> {
    let mut entries = Vec::new();
    if vectors.is_sparse() {
        let stored = vectors.values().len() + vectors.len();
        memory::require(SPARSE_ENTRY_BYTES * stored as f64, WHAT)?;
        let mut sparse = Vectors::sparse(width);
        for row in vectors.rows() {
            fill(row, &mut entries);
            sparse.push(entries.drain(..));
        }
        return Ok(sparse);
    }
    let mut dense = memory::filled(0.0, vectors.len() * width, WHAT)?;
    for (i, row) in vectors.rows().enumerate() {
        fill(row, &mut entries);
        for (j, value) in entries.drain(..) {
            dense[i * width + j] = value;
        }
    }
    Ok(Vectors::dense(vectors.len(), width, dense))
}

/// Features whose product is scale x.z + offset. The constant one comes first.
pub fn affine(features: Mapped, scale: Ball, offset: Ball) -> Result<Mapped> {
    let shift = usize::from(offset.mid > 0.0);
    let factor = scale.sqrt();
    let constant = offset.sqrt();
    let mut error = features.error_times(factor);
    match shift {
        0 => error.absolute = (constant + error.absolute).upper(),
        _ => error.relative = error.relative.max(constant.relative_radius()),
    }
    if factor.mid == 1.0 && shift == 0 {
        return Ok(Mapped { error, ..features });
    }
    let vectors = mapped(
        &features.vectors,
        features.vectors.width() + shift,
        |row, entries| {
            entries.extend((shift > 0).then_some((0, constant.mid)));
            entries.extend(
                row.entries()
                    .map(|(j, value)| (j + shift, factor.mid * value)),
            );
        },
    )?;
    Ok(Mapped {
        vectors: vectors.into(),
        error,
    })
}

/// x / |x|, and 0 for x = 0.
pub fn unit(features: &Mapped) -> Result<Mapped> {
    let x = &*features.vectors;
    let VectorError { relative, absolute } = features.error;
    let greatest = |row: Row| greatest_magnitude(row.values.iter().copied());
    let vectors = mapped(x, x.width(), |row, entries| {
        // Dividing by the greatest entry first keeps the squares from overflow and underflow.
        let greatest = greatest(row);
        let norm = sum(row.values.iter().map(|value| (value / greatest).powi(2))).sqrt();
        entries.extend(
            row.nonzeros()
                .map(|(j, value)| (j, value / greatest / norm)),
        );
    })?;
    // Moving x by e moves its direction by at most 2 |e| / |x|.
    let turned = if absolute == 0.0 {
        0.0
    } else {
        x.rows()
            .map(|row| 2.1 * absolute / greatest(row))
            .fold(0.0, f64::max)
    };
    let least = VectorError::least_entry(x) / greatest_magnitude(x.values().iter().copied()) * 1e-5;
    let error = VectorError {
        relative: 2.0 * relative,
        absolute: turned,
    }
    .then(roundings(7), least);
    Ok(Mapped {
        vectors: vectors.into(),
        error,
    })
}

/// x with |x|^2 put in at `column`: (a, b, a^2 + b^2) in the plane.
pub fn circle(x: &Vectors, column: usize) -> Result<Mapped> {
    let vectors = mapped(x, x.width().max(column) + 1, |row, entries| {
        entries.extend(row.entries().filter(|&(j, _)| j < column));
        entries.push((column, sum(row.values.iter().map(|value| value * value))));
        entries.extend(
            row.entries()
                .filter(|&(j, _)| j >= column)
                .map(|(j, value)| (j + 1, value)),
        );
    })?;
    Ok(Mapped {
        vectors: vectors.into(),
        error: VectorError::default().then(roundings(3), VectorError::least_entry(x).powi(2)),
    })
}

/// The features of all parts, each times its factor, in turns; unless their columns cannot be numbered, or memory is short.
pub fn interleave(parts: &[(&Mapped, Ball)]) -> Option<Mapped> {
    let width = parts.len() * parts.iter().map(|part| part.0.vectors.width()).max()?;
    let stored: usize = parts.iter().map(|part| part.0.vectors.values().len()).sum();
    if width >= u32::MAX as usize / 2 || !memory::has_room(SPARSE_ENTRY_BYTES * stored as f64) {
        return None;
    }
    let mut joined = Vectors::sparse(width);
    let mut entries = Vec::new();
    for i in 0..parts[0].0.vectors.len() {
        for (turn, (Mapped { vectors, .. }, factor)) in parts.iter().enumerate() {
            entries.extend(
                vectors
                    .row(i)
                    .nonzeros()
                    .map(|(j, value)| (j * parts.len() + turn, factor.mid * value)),
            );
        }
        entries.sort_by_key(|entry| entry.0);
        joined.push(entries.drain(..));
    }
    let errors = parts
        .iter()
        .map(|(features, factor)| features.error_times(*factor));
    let join = |a: VectorError, b: VectorError| VectorError {
        relative: a.relative.max(b.relative),
        absolute: (Ball::exact(a.absolute) + b.absolute).upper(),
    };
    Some(Mapped {
        vectors: dense_if_smaller(joined).into(),
        error: errors.reduce(join)?,
    })
}

pub(super) fn dense_if_smaller(vectors: Vectors) -> Vectors {
    let entries = vectors.len().saturating_mul(vectors.width());
    let is_smaller = entries <= 3 * vectors.values().len() / 2;
    if is_smaller && memory::has_room(8.0 * entries as f64) {
        vectors.to_dense()
    } else {
        vectors
    }
}
