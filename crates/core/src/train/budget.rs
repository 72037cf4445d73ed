//! How the parts of a model, and the folds of a cross-validation, share one cache.
//!
//! A solve's last digits depend on its cache, and must not depend on the thread count. So the cache is not divided among
//! the threads. Each solve may use all of it, and only as many run side by side as cannot fill it together.

use std::sync::Arc;

use crate::data::memory;
use crate::error::Result;
use crate::gram::{Definiteness, Distances, Gram, StoredGram, Table};
use crate::solver::Limits;

/// A value in f64, and the bound on its error.
const STORED_ENTRY_BYTES: f64 = 10.0;
/// A value in f64, and the copies of it that shrinking and working sets make.
const CACHED_ENTRY_BYTES: f64 = 16.0;

fn megabytes(rows: usize, entry_bytes: f64) -> f64 {
    entry_bytes * (rows as f64).powi(2) / f64::from(1 << 20)
}

/// The matrix held whole, where that saves work for the solves that share it and fits; and the limits that it leaves them.
/// A vector kernel is computed about as fast as it is read from memory.
pub(super) fn shared(gram: Arc<dyn Gram>, limits: &Limits) -> Result<(Arc<dyn Gram>, Limits)> {
    let taken = megabytes(gram.len(), STORED_ENTRY_BYTES);
    let is_worth_it = gram.as_vector_gram().is_none() && gram.features().is_none();
    if !is_worth_it
        || taken > 0.9 * limits.cache_mb as f64
        || gram.definiteness() != Definiteness::ByConstruction
    {
        return Ok((gram, *limits));
    }
    Ok((
        Arc::new(StoredGram::of(&gram)?),
        limits.with_cache_mb(limits.cache_mb - taken as usize),
    ))
}

/// Likewise for a Gaussian kernel on wide rows, where very many solves share it. It may take half of the cache.
/// `kept` has the distances of the last such kernel, which mostly serve again.
pub(super) fn tabled(
    gram: Arc<dyn Gram>,
    limits: &Limits,
    kept: &mut Option<Arc<Distances>>,
) -> Result<(Arc<dyn Gram>, Limits)> {
    let taken = megabytes(gram.len(), Table::ENTRY_BYTES);
    let source = Table::suited(&*gram).filter(|_| 2.0 * taken <= limits.cache_mb as f64);
    kept.take_if(|kept| !source.is_some_and(|source| kept.are_of(source)));
    let distances = match (kept.clone(), source) {
        (Some(distances), _) => distances,
        (None, Some(source)) if memory::has_room(2e6 * taken) => Arc::new(Distances::of(source)?),
        _ => return Ok((gram, *limits)),
    };
    *kept = Some(distances.clone());
    let left = limits.with_cache_mb(limits.cache_mb - taken as usize);
    Ok((Arc::new(Table::of(&gram, &distances)?), left))
}

/// How many solves on this many of the matrix's rows fit the cache together. With explicit features none keeps a row of K.
pub(super) fn solves_at_once(gram: &dyn Gram, rows: usize, limits: &Limits) -> usize {
    match gram.features() {
        Some(_) => usize::MAX,
        None => cached_solves(Some(gram), rows, limits),
    }
}

/// How many solves that keep rows of K fit the cache together. One on a table keeps none until it has shrunk by half.
pub(super) fn cached_solves(gram: Option<&dyn Gram>, rows: usize, limits: &Limits) -> usize {
    let share = if gram.is_some_and(|gram| gram.as_table().is_some()) {
        0.5
    } else {
        1.0
    };
    ((limits.cache_mb as f64 / megabytes(rows, share * CACHED_ENTRY_BYTES)) as usize).max(1)
}
