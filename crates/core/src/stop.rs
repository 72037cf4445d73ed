//! The one way to end work early: a token that every long loop looks at.
//!
//! A thread carries the token of the work that it does. A loop takes it once, by [`Stop::current`], and hands it to its tasks.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::error::{Error, Result, refuse};
use crate::remedy::OptionName;

thread_local! {
    pub(crate) static CURRENT: RefCell<Stop> = RefCell::default();
}

/// Asks the work on some [`Threads`](crate::Threads) to end. Its clones are the same token.
///
/// A solve then hands in its best answer, which is certified as usual, with [`Status::Interrupted`](crate::Status).
/// Work that has no answer yet ends with an error of the kind [`Interrupted`](crate::ErrorKind).
#[derive(Debug, Clone, Default)]
pub struct Stop {
    is_requested: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    /// A token that nobody has used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the work to end. Any thread may call it.
    pub fn request(&self) {
        self.is_requested.store(true, Ordering::Relaxed);
    }

    /// Whether somebody has asked.
    pub fn is_requested(&self) -> bool {
        self.is_requested.load(Ordering::Relaxed)
    }

    pub(crate) fn current() -> Self {
        CURRENT.with_borrow(Self::clone)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_requested() {
            refuse!(Interrupted: "interrupted before there was an answer");
        }
        if self
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
        {
            refuse!(TimeLimit: [OptionName::TimeLimit.raise()] "the time ran out before there was an answer");
        }
        Ok(())
    }

    /// Runs `work` with this as the thread's token.
    pub(crate) fn carried<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(self);
        let result = work();
        CURRENT.set(outer);
        result
    }

    /// For a library's routine that cannot be stopped. It runs on threads of its own, and is left to them at a stop.
    pub(crate) fn wait_for<T: Send + 'static>(
        &self,
        routine: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        self.check()?;
        let threads = rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
        let pool = threads.build().map_err(Error::new)?;
        let (sender, receiver) = mpsc::channel();
        pool.spawn(move || drop(sender.send(routine())));
        loop {
            match receiver.recv_timeout(Duration::from_millis(20)) {
                Ok(result) => return Ok(result),
                Err(_) => self.check()?,
            }
        }
    }
}

/// The token that this thread carries.
pub fn current() -> Stop {
    Stop::current()
}

/// Runs `work` with a deadline on this thread's token.
pub fn within<T>(seconds: Option<f64>, work: impl FnOnce() -> T) -> T {
    let deadline = |seconds: f64| {
        Instant::now().checked_add(Duration::try_from_secs_f64(seconds.max(0.0)).ok()?)
    };
    let stop = Stop {
        deadline: seconds.and_then(deadline),
        ..Stop::current()
    };
    stop.carried(work)
}
