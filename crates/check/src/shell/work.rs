//! The limits on work and memory, the threads, and progress. No bound depends on anything here.

use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::extensions::supervisor::{Cost, Supervisor};
use crate::trusted::interval::End;
use crate::trusted::vectors::Workers;

/// Of the pass in f64.
const MAX_STEPS: f64 = 1e14;
const MAX_BYTES: f64 = (1u64 << 32) as f64;
/// Fewer rows are not worth a thread.
const LEAST_SHARE: usize = 64;

/// How far one pass over the rows has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress {
    /// What the pass is for.
    pub task: &'static str,
    /// The precision of its intervals.
    pub bits: u64,
    /// The rows that are done.
    pub done: usize,
    /// The rows that there are.
    pub total: usize,
}

/// It is called at each row, from any thread. The check ends with an error once it returns false.
pub type Watch<'a> = &'a (dyn Fn(Progress) -> bool + Sync);

/// A callback that prints progress on stderr: each second on a terminal, and else every five.
pub fn progress_on_stderr() -> impl Fn(Progress) + Sync {
    let seconds = if std::io::stderr().is_terminal() {
        1
    } else {
        5
    };
    let last = Mutex::new(Instant::now());
    move |at: Progress| {
        if let Ok(mut last) = last.try_lock()
            && last.elapsed() >= Duration::from_secs(seconds)
        {
            *last = Instant::now();
            let Progress {
                task,
                bits,
                done,
                total,
            } = at;
            // A closed stderr is no reason to stop.
            let _ = writeln!(
                std::io::stderr(),
                "checking {task} at {bits} bits: {done} of {total} rows"
            );
        }
    }
}

/// About how many times as long as with f64 an operation takes.
fn price<T: End>() -> f64 {
    match T::BITS {
        53 => 1.0,
        bits => (50 + bits * bits / 8192) as f64,
    }
}

/// The supervisor of all that is done at one precision.
pub struct Work<'a> {
    steps_left: Mutex<f64>,
    progress: Mutex<Progress>,
    watch: Watch<'a>,
    is_stopped: AtomicBool,
}

impl<'a> Work<'a> {
    /// What fits the limit in f64 also fits it at 256 bits, so a sound file is never refused for its rounding.
    /// The last precision is thousands of times as slow, and gets only what the file's size justifies.
    pub fn new<T: End>(bytes: usize, watch: Watch<'a>) -> Self {
        let steps = match T::BITS {
            // A fuzzer takes a long check for a hang.
            _ if cfg!(fuzzing) => 1e7,
            ..=256 => MAX_STEPS * price::<T>() * T::BITS as f64 / 53.0,
            _ => (1e9 + 1e6 * bytes as f64).min(1e12),
        };
        Self {
            steps_left: steps.into(),
            progress: Mutex::new(Progress {
                task: "",
                bits: T::BITS,
                done: 0,
                total: 0,
            }),
            watch,
            is_stopped: false.into(),
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }
}

impl Supervisor for Work<'_> {
    fn spend<T: End>(&self, cost: Cost) -> Result<(), String> {
        let bits = T::BITS;
        let bytes = cost.intervals * 2.0 * (size_of::<T>() as u64 + bits / 64 * 8) as f64;
        if bytes > MAX_BYTES {
            return Err(format!(
                "{bytes:.1e} bytes at {bits} bits are over the limit of 4 GiB"
            ));
        }
        let steps = cost.steps * price::<T>();
        let mut left = self.steps_left.lock().expect("no thread panics");
        if steps > *left {
            return Err(format!(
                "{steps:.1e} steps at {bits} bits are over the limit, which leaves {:.1e}",
                *left
            ));
        }
        *left -= steps;
        Ok(())
    }

    fn begin(&self, task: &'static str, total: usize) {
        let mut progress = self.progress.lock().expect("no thread panics");
        *progress = Progress {
            task,
            done: 0,
            total,
            ..*progress
        };
    }

    fn advance(&self) -> bool {
        let mut progress = self.progress.lock().expect("no thread panics");
        progress.done += 1;
        if !(self.watch)(*progress) {
            self.is_stopped.store(true, Ordering::Relaxed);
        }
        !self.is_stopped()
    }
}

impl Workers for Work<'_> {
    fn map<R: Send>(&self, count: usize, at: impl Fn(usize) -> R + Sync) -> Vec<R> {
        static THREADS: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let share = count.div_ceil(*THREADS).max(LEAST_SHARE);
        let run = |from: usize| {
            let rows = (from..count.min(from + share)).take_while(|_| self.advance());
            rows.map(&at).collect::<Vec<R>>()
        };
        std::thread::scope(|scope| {
            let starts = (share..count).step_by(share);
            let others = Vec::from_iter(starts.map(|from| scope.spawn(move || run(from))));
            let mut results = run(0);
            for thread in others {
                results.extend(thread.join().expect("no thread panics"));
            }
            results
        })
    }
}
