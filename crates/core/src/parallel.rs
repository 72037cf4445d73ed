//! The threads that do the work, and the one queue from which they take it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::stop::{CURRENT, Stop};

/// A number of threads, with the token that stops them. Work that is given to none runs on rayon's global pool.
///
/// No result depends on the number.
pub struct Threads(rayon::ThreadPool);

impl Threads {
    /// Starts `count` threads, or one for each core if that is 0.
    pub fn new(count: usize, stop: &Stop) -> Result<Self> {
        let stop = stop.clone();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(8 << 20);
        pool.start_handler(move |_| CURRENT.set(stop.clone())).build().map(Self).map_err(Error::new)
    }

    /// Runs `work`, and all that it asks of this library, on these threads alone.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }
}

/// Calls `work` on each item, with buffers that a thread makes once.
///
/// One task for each thread takes the items one at a time. Fixed shares would leave threads waiting. And were each item
/// a task, a thread that waits inside one solve would start others, with their caches and on the first one's clock.
/// Items go from both ends, so that threads meet those that are still in their caches from the last pass.
pub(crate) fn share_out<I: Send, B>(items: Vec<I>, buffers: impl Fn() -> B + Sync, work: impl Fn(&mut B, I) + Sync) {
    let workers = rayon::current_num_threads().min(items.len());
    let queue = Mutex::new(items.into_iter());
    (0..workers).into_par_iter().with_max_len(1).for_each(|worker| {
        let take =
            || queue.lock().map_or(None, |mut left| if worker % 2 == 0 { left.next() } else { left.next_back() });
        let mut own = None;
        std::iter::from_fn(take).for_each(|item| work(own.get_or_insert_with(&buffers), item));
    });
}

/// `work` on each job, in the jobs' order, or the error of the first that fails.
pub fn try_each<J: Sync, R: Send>(jobs: &[J], work: impl Fn(&J) -> Result<R> + Sync) -> Result<Vec<R>> {
    let mut results: Vec<Option<Result<R>>> = jobs.iter().map(|_| None).collect();
    let first_failure = AtomicUsize::new(usize::MAX);
    let attempt = |(): &mut (), (place, result): (usize, &mut Option<Result<R>>)| {
        if place < first_failure.load(Ordering::Relaxed) && result.insert(work(&jobs[place])).is_err() {
            first_failure.fetch_min(place, Ordering::Relaxed);
        }
    };
    share_out(results.iter_mut().enumerate().collect(), || (), attempt);
    results.into_iter().flatten().collect()
}
