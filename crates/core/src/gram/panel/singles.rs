//! Dense rows about their common mean, rounded to f32 once for all panels.
//!
//! A panel with a centre of its own must convert each row again, which with few features takes as long as the products.

use rayon::prelude::*;

use super::common::SPARSE_BELOW;
use crate::data::memory;
use crate::gram::Shape;
use crate::vectors::{Vectors, dot};

/// The copy takes at most 64 MB, since no cache's budget counts it.
const MOST_VALUES: usize = 1 << 24;

pub(in crate::gram) struct Singles {
    pub(super) width: usize,
    pub(super) values: Vec<f32>,
    /// The rounded rows' squared norms for distances, and zeros for products, which are not centred.
    pub(super) offsets: Vec<f32>,
}

impl Singles {
    /// If the vectors are dense enough, and not too many.
    pub fn of(vectors: &Vectors, shape: Shape) -> Option<Self> {
        let len = vectors.len();
        let width = vectors.width();
        let is_gaussian = matches!(shape, Shape::Gaussian { .. });
        let size = len
            .checked_mul(width)
            .filter(|size| (1..=MOST_VALUES).contains(size))?;
        let nonzeros = match vectors.is_sparse() {
            true => vectors.values().len(),
            false => vectors
                .values()
                .par_iter()
                .with_min_len(1 << 16)
                .filter(|&&value| value != 0.0)
                .count(),
        };
        if (nonzeros as f64) < SPARSE_BELOW * size as f64 {
            return None;
        }
        let mut shares = Vec::new();
        if is_gaussian {
            shares.extend((0..len).map(|i| (i, -1.0 / len as f64)));
        }
        let minus_mean = vectors.combination(&shares);
        let mut values = memory::zeros(size, "the rows in f32").ok()?;
        let mut offsets = vec![0.0; len];
        let rows = values
            .par_chunks_mut(width)
            .zip(&mut offsets)
            .enumerate()
            .with_min_len((1 << 14) / width + 1);
        rows.for_each_init(Vec::new, |centred, (i, (out, offset))| {
            centred.clone_from(&minus_mean);
            vectors.row(i).add_to(1.0, centred);
            for (out, x) in out.iter_mut().zip(centred.iter_mut()) {
                *out = *x as f32;
                *x = f64::from(*out);
            }
            *offset = if is_gaussian {
                dot(centred, centred) as f32
            } else {
                0.0
            };
        });
        Some(Self {
            width,
            values,
            offsets,
        })
    }
}
