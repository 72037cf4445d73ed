//! Gram matrices whose entries are too costly to compute twice.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use crate::error::Result;
use crate::gram::{Definiteness, Gram, fits_dense};
use crate::numeric::{Ball, WideBall};
use crate::stop::Stop;

/// A kernel that is positive semi-definite by construction, and is computed pair by pair.
pub(super) trait Pairwise: Send + Sync + 'static {
    fn len(&self) -> usize;

    /// Fills `out` with K(i, columns).
    fn row(&self, i: usize, columns: &[usize], out: &mut [f64]);

    /// A bound on the error of `value`, which [`row`](Self::row) gave for K_ij.
    fn error(&self, i: usize, j: usize, value: f64) -> f64;

    /// [`row`](Self::row), unless it is stopped.
    fn row_until(&self, stop: &Stop, i: usize, columns: &[usize], out: &mut [f64]) -> Result<()> {
        stop.check().map(|()| self.row(i, columns, out))
    }
}

/// The first `trained` samples are the training rows. Of any after them, mostly the values against those are read.
pub(super) fn gram(kernel: impl Pairwise, trained: usize) -> Result<Arc<dyn Gram>> {
    let len = kernel.len();
    let fits = fits_dense(len as f64 * trained as f64);
    let kept = match fits && trained == len {
        true => all_rows(&kernel)?.into_iter().map(OnceLock::from).collect(),
        false => (0..if fits { len } else { 0 })
            .map(|_| OnceLock::new())
            .collect(),
    };
    Ok(Arc::new(KeptRows {
        kernel,
        training_rows: (0..trained).collect(),
        kept,
    }))
}

/// The whole matrix, with each pair computed once.
fn all_rows(kernel: &impl Pairwise) -> Result<Vec<Vec<f64>>> {
    const TILE: usize = 32;
    let len = kernel.len();
    let stop = Stop::current();
    let all: Vec<usize> = (0..len).collect();
    let mut rows: Vec<Vec<f64>> = all.iter().map(|_| vec![0.0; len]).collect();
    let tasks = rows.par_iter_mut().enumerate().with_max_len(TILE);
    tasks.try_for_each(|(i, row)| kernel.row_until(&stop, i, &all[..=i], &mut row[..=i]))?;
    for tile in all.chunks(TILE) {
        let pairs =
            (tile[0]..len).flat_map(|j| tile.iter().filter(move |&&i| i < j).map(move |&i| (i, j)));
        pairs.for_each(|(i, j)| rows[i][j] = rows[j][i]);
    }
    Ok(rows)
}

struct KeptRows<P> {
    kernel: P,
    training_rows: Vec<usize>,
    /// Each sample's values against the training rows, once asked for. Empty where they would not fit.
    kept: Vec<OnceLock<Vec<f64>>>,
}

impl<P: Pairwise> KeptRows<P> {
    fn against_training(&self, i: usize) -> &[f64] {
        self.kept[i].get_or_init(|| {
            let mut row = vec![0.0; self.training_rows.len()];
            self.kernel.row(i, &self.training_rows, &mut row);
            row
        })
    }
}

impl<P: Pairwise> Gram for KeptRows<P> {
    fn len(&self) -> usize {
        self.kernel.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let is_kept =
            !self.kept.is_empty() && columns.iter().all(|&j| j < self.training_rows.len());
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            if is_kept {
                let row = self.against_training(i);
                for (entry, &j) in out.iter_mut().zip(columns) {
                    *entry = row[j];
                }
            } else {
                self.kernel.row(i, columns, out);
            }
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        let mut diagonal = vec![0.0; self.len()];
        diagonal
            .par_chunks_mut(1)
            .enumerate()
            .for_each(|(i, entry)| entry[0] = self.enclose_closely(i, i).narrow().mid);
        diagonal
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        let mut values = vec![0.0; out.len()];
        self.block(rows, columns, &mut values);
        let places = rows
            .iter()
            .flat_map(|&i| columns.iter().map(move |&j| (i, j)));
        for ((entry, value), (i, j)) in out.iter_mut().zip(values).zip(places) {
            *entry = Ball::new(value, self.kernel.error(i, j, value));
        }
    }

    /// One value is not worth a whole row.
    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let mut value = [0.0];
        match self.kept.get(i).and_then(|row| row.get()?.get(j)) {
            Some(&kept) => value[0] = kept,
            None => self.kernel.row(i, &[j], &mut value),
        }
        Ball::new(value[0], self.kernel.error(i, j, value[0])).cast()
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }
}
