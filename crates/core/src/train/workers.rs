//! Independent solves side by side.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::error::Result;

/// `work` on each job, in the jobs' order, or the first job's error.
///
/// One task for each thread takes jobs from a queue. Were each job a task, a thread that waits inside one solve would
/// start others, with their caches and on the first one's clock. A thread with no job left helps with those that run.
pub(super) fn side_by_side<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> Result<R> + Sync) -> Result<Vec<R>> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take = || {
        let place = (!has_failed.load(Ordering::Relaxed)).then(|| next.fetch_add(1, Ordering::Relaxed))?;
        let result = work(jobs.get(place)?);
        has_failed.fetch_or(result.is_err(), Ordering::Relaxed);
        Some((place, result))
    };
    let workers = (0..rayon::current_num_threads().min(jobs.len())).into_par_iter().with_max_len(1);
    let mut results: Vec<_> = workers.flat_map_iter(|_| std::iter::from_fn(&take)).collect();
    results.sort_unstable_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}
