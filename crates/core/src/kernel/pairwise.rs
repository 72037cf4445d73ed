//! Gram matrices whose entries are too costly to compute twice.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::error::Result;
use crate::gram::{Definiteness, Gram, StoredGram, fits_dense};
use crate::stop::Stop;

/// A kernel that is positive semi-definite by construction, and is computed pair by pair.
pub(super) trait Pairwise: Send + Sync + 'static {
    fn len(&self) -> usize;

    /// Fills `out` with K(i, columns).
    fn row(&self, i: usize, columns: &[usize], out: &mut [f64]);

    /// [`row`](Self::row), unless it is stopped.
    fn row_until(&self, stop: &Stop, i: usize, columns: &[usize], out: &mut [f64]) -> Result<()> {
        stop.check().map(|()| self.row(i, columns, out))
    }
}

/// The first `trained` samples are the training rows. Of any after them, mostly the values against those are read.
pub(super) fn gram(kernel: impl Pairwise, trained: usize) -> Result<Arc<dyn Gram>> {
    let len = kernel.len();
    let fits = fits_dense(len as f64 * trained as f64);
    if fits && trained == len {
        return Ok(Arc::new(stored(&kernel)?));
    }
    let kept = (0..if fits { len } else { 0 }).map(|_| OnceLock::new()).collect();
    Ok(Arc::new(OnDemand { kernel, training_rows: (0..trained).collect(), kept }))
}

fn stored(kernel: &impl Pairwise) -> Result<StoredGram> {
    const TILE: usize = 32;
    let len = kernel.len();
    let all: Vec<usize> = (0..len).collect();
    let mut values = vec![0.0; len * len];
    let rows = values.par_chunks_mut(len.max(1)).enumerate().with_max_len(TILE);
    let stop = Stop::current();
    rows.try_for_each(|(i, row)| kernel.row_until(&stop, i, &all[..=i], &mut row[..=i]))?;
    for tile in all.chunks(TILE) {
        for j in tile[0]..len {
            tile.iter().filter(|&&i| i < j).for_each(|&i| values[i * len + j] = values[j * len + i]);
        }
    }
    Ok(StoredGram::new(len, values, Definiteness::ByConstruction))
}

struct OnDemand<P> {
    kernel: P,
    training_rows: Vec<usize>,
    /// Each sample's values against the training rows, once asked for. Empty where they would not fit.
    kept: Vec<OnceLock<Vec<f64>>>,
}

impl<P: Pairwise> OnDemand<P> {
    fn against_training(&self, i: usize) -> &[f64] {
        self.kept[i].get_or_init(|| {
            let mut row = vec![0.0; self.training_rows.len()];
            self.kernel.row(i, &self.training_rows, &mut row);
            row
        })
    }
}

impl<P: Pairwise> Gram for OnDemand<P> {
    fn len(&self) -> usize {
        self.kernel.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let is_kept = !self.kept.is_empty() && columns.iter().all(|&j| j < self.training_rows.len());
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            if is_kept {
                let row = self.against_training(i);
                out.iter_mut().zip(columns).for_each(|(entry, &j)| *entry = row[j]);
            } else {
                self.kernel.row(i, columns, out);
            }
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.len()];
        diagonal.par_chunks_mut(1).enumerate().for_each(|(i, entry)| self.kernel.row(i, &[i], entry));
        diagonal
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }
}
