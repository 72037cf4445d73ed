//! The limits on work and memory, the threads, and progress. No bound depends on anything here.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use crate::file::Proof;
use crate::kernel::entry_steps;
use crate::number::End;
use crate::{Error, require};

/// A fuzzer takes a long check for a hang.
const MAX_STEPS: f64 = if cfg!(fuzzing) { 1e7 } else { 1e12 };
const MAX_MEMORY: f64 = (1u64 << 31) as f64;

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

/// A callback that prints progress on stderr: each second on a terminal, and else every five.
pub fn progress_on_stderr() -> impl Fn(Progress) + Sync {
    let pause = Duration::from_secs(if std::io::stderr().is_terminal() {
        1
    } else {
        5
    });
    let last = Mutex::new(Instant::now());
    move |Progress {
              task,
              bits,
              done,
              total,
          }| {
        if let Ok(mut last) = last.try_lock()
            && last.elapsed() >= pause
        {
            *last = Instant::now();
            // A closed stderr is no reason to stop.
            let _ = writeln!(
                std::io::stderr(),
                "checking {task} at {bits} bits: {done} of {total} rows"
            );
        }
    }
}

/// Operations on intervals, and the intervals that are held at once.
#[derive(Default, Clone, Copy)]
pub struct Cost {
    pub steps: f64,
    pub intervals: f64,
}

impl Cost {
    pub fn of_diagonals<T: End>(proof: &Proof) -> Self {
        let steps = 2.0 * (0..proof.len).map(entry_steps::<T>(proof)).sum::<f64>();
        Self {
            steps,
            intervals: 2.0 * proof.len as f64 * proof.kernel.nodes().len() as f64,
        }
    }
}

pub struct Work<'a> {
    steps_left: Cell<f64>,
    progress: &'a (dyn Fn(Progress) + Sync),
}

impl<'a> Work<'a> {
    pub fn for_file(bytes: usize, progress: &'a (dyn Fn(Progress) + Sync)) -> Self {
        Self {
            steps_left: Cell::new((1e9 + 1e6 * bytes as f64).min(MAX_STEPS)),
            progress,
        }
    }

    pub fn spend<T: End>(&self, cost: Cost) -> Result<(), Error> {
        let (steps, left) = (cost.steps * T::COST, self.steps_left.get());
        let bytes = cost.intervals * 2.0 * (size_of::<T>() as u64 + T::BITS / 64 * 8) as f64;
        require!(
            bytes <= MAX_MEMORY,
            "{bytes:.1e} bytes at {} bits are over the limit of 2 GiB",
            T::BITS
        );
        require!(
            steps <= left,
            "{steps:.1e} steps at {} bits are over the limit, which leaves {left:.1e}",
            T::BITS
        );
        self.steps_left.set(left - steps);
        Ok(())
    }

    pub fn meter<T: End>(&self, task: &'static str, total: usize) -> Meter<'a> {
        Meter {
            start: Progress {
                task,
                bits: T::BITS,
                done: 0,
                total,
            },
            done: 0.into(),
            progress: self.progress,
        }
    }
}

pub struct Meter<'a> {
    start: Progress,
    done: AtomicUsize,
    progress: &'a (dyn Fn(Progress) + Sync),
}

impl Meter<'_> {
    pub fn threads() -> usize {
        static THREADS: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        THREADS.min(16)
    }

    pub fn advance(&self) {
        (self.progress)(Progress {
            done: self.done.fetch_add(1, Ordering::Relaxed) + 1,
            ..self.start
        });
    }

    /// The function at each row, in order.
    pub fn map<R: Send>(&self, rows: &[usize], function: impl Fn(usize) -> R + Sync) -> Vec<R> {
        let run = |rows: &[usize]| {
            rows.iter()
                .map(|&i| function(i))
                .inspect(|_| self.advance())
                .collect::<Vec<R>>()
        };
        let mut shares = rows.chunks(rows.len().div_ceil(Self::threads()).max(64));
        let own = shares.next().unwrap_or_default();
        std::thread::scope(|scope| {
            let others: Vec<_> = shares.map(|share| scope.spawn(|| run(share))).collect();
            let joined = others
                .into_iter()
                .flat_map(|thread| thread.join().expect("no thread panics"));
            run(own).into_iter().chain(joined).collect()
        })
    }
}
