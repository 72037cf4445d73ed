//! The threads that do the work, and the queues from which they take it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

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
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(8 << 20);
        pool.start_handler(move |_| CURRENT.set(stop.clone()))
            .build()
            .map(Self)
            .map_err(Error::new)
    }

    /// Makes the calling thread a pool of one for the rest of its life, which costs a few kilobytes that are never freed.
    ///
    /// Work that is run on it wakes no other thread, and has no token that could stop it.
    pub fn of_the_caller() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1);
        pool.use_current_thread()
            .build()
            .map(Self)
            .map_err(Error::new)
    }

    /// Runs `work`, and all that it asks of this library, on these threads alone.
    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Starts `work` as [`run`](Self::run) would, and returns at once. The threads end after it, and a panic only ends it.
    pub fn spawn(self, work: impl FnOnce() + Send + 'static) {
        self.0.spawn(|| drop(catch_unwind(AssertUnwindSafe(work))));
    }
}

/// Calls `work` on each item, with buffers that a thread makes once.
///
/// One task for each thread takes the items one at a time. Fixed shares would leave threads waiting. And were each item
/// a task, a thread that waits inside one solve would start others, with their caches and on the first one's clock.
/// Items go from both ends, so that threads meet those that are still in their caches from the last pass.
pub(crate) fn share_out<I: Send, B>(
    items: Vec<I>,
    buffers: impl Fn() -> B + Sync,
    work: impl Fn(&mut B, I) + Sync,
) {
    let workers = rayon::current_num_threads().min(items.len());
    let queue = Mutex::new(items.into_iter());
    (0..workers)
        .into_par_iter()
        .with_max_len(1)
        .for_each(|worker| {
            let take = || {
                queue.lock().map_or(None, |mut left| {
                    if worker % 2 == 0 {
                        left.next()
                    } else {
                        left.next_back()
                    }
                })
            };
            let mut own = None;
            for item in std::iter::from_fn(take) {
                work(own.get_or_insert_with(&buffers), item);
            }
        });
}

/// [`share_out`], which begins no more items once one has failed.
pub(crate) fn try_share_out<I: Send, B>(
    items: Vec<I>,
    buffers: impl Fn() -> B + Sync,
    work: impl Fn(&mut B, I) -> Result<()> + Sync,
) -> Result<()> {
    let failure = OnceLock::new();
    share_out(items, buffers, |own, item| {
        if failure.get().is_none()
            && let Err(error) = work(own, item)
        {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// `work` on each job, in the jobs' order, or the error of the first that fails.
pub fn try_each<J: Sync, R: Send>(
    jobs: &[J],
    work: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    try_each_at_most(usize::MAX, jobs, work)
}

/// [`try_each`], with no more than `at_once` jobs under way. The threads that are left over help inside those.
pub(crate) fn try_each_at_most<J: Sync, R: Send>(
    at_once: usize,
    jobs: &[J],
    work: impl Fn(&J) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let next = AtomicUsize::new(0);
    let workers = rayon::current_num_threads()
        .min(jobs.len())
        .min(at_once.max(1));
    let worker = |_| {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        // Jobs are taken in order, so all before one that fails have been taken.
        let attempt = |place: usize| {
            (
                place,
                work(&jobs[place]).inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed)),
            )
        };
        places
            .take_while(|&place| place < jobs.len())
            .map(attempt)
            .collect::<Vec<_>>()
    };
    let mut done: Vec<_> = (0..workers)
        .into_par_iter()
        .with_max_len(1)
        .flat_map_iter(worker)
        .collect();
    done.sort_by_key(|(place, _)| *place);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_keep_their_order_and_their_limit_and_the_first_failure_counts() {
        let jobs: Vec<usize> = (0..500).collect();
        let busy = AtomicUsize::new(0);
        let run = |at_once: usize, fails_from: usize| {
            Threads::new(7, &Stop::new()).unwrap().run(|| {
                try_each_at_most(at_once, &jobs, |&job| {
                    assert!(busy.fetch_add(1, Ordering::SeqCst) < at_once);
                    std::thread::yield_now();
                    busy.fetch_sub(1, Ordering::SeqCst);
                    if job < fails_from {
                        Ok(job)
                    } else {
                        Err(Error::new(job))
                    }
                })
            })
        };
        for at_once in [1, 3, 100] {
            assert_eq!(run(at_once, 500).as_ref(), Ok(&jobs));
            assert_eq!(run(at_once, 123), Err(Error::new(123)));
        }
    }
}
