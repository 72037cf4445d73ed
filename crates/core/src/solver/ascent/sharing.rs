//! Shares one short pass among the threads.

use std::sync::Mutex;

use rayon::prelude::*;

/// Calls `work` on each item, with buffers that a thread makes once.
///
/// A pass takes about a millisecond, so a thread that is left with a fixed share would keep the others waiting for
/// much of it. Items are therefore taken one at a time: from both ends, so that two threads each meet the items that
/// are still in their caches from the last pass.
pub(super) fn share_out<I: Send, B>(items: Vec<I>, buffers: impl Fn() -> B + Sync, work: impl Fn(&mut B, I) + Sync) {
    let workers = rayon::current_num_threads().min(items.len());
    let queue = Mutex::new(items.into_iter());
    (0..workers).into_par_iter().with_max_len(1).for_each(|worker| {
        let take =
            || queue.lock().map_or(None, |mut left| if worker % 2 == 0 { left.next() } else { left.next_back() });
        let mut own = None;
        std::iter::from_fn(take).for_each(|item| work(own.get_or_insert_with(&buffers), item));
    });
}
