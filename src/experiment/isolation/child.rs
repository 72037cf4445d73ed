//! The child's side of the pipe.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;
use std::{env, fs, process, thread};

use dualgap_core::internal::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Message, PREFIX, Phase, SCRATCH};
use crate::record::Ending;
use crate::system::{self, Descendants, LOOK_EVERY};

/// Reads the order and hands it to `work`. The process then waits to be ended, so that it still holds its descendants.
pub(crate) fn receive_order<Order: DeserializeOwned>(work: impl FnOnce(Order)) -> Result<()> {
    let not_for_users = |_| Error::new("this command is for `dualgap run` to start");
    let scratch = env::var_os(SCRATCH).ok_or(()).map_err(not_for_users)?;
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(Error::new)?;
    let order =
        serde_json::from_str(&line).map_err(|cause| Error::new(cause).at("the job's order"))?;
    let descendants = Descendants::adopt();
    let watchdog = thread::spawn(move || {
        // The pipe closes when the supervisor ends, even by `kill -9`.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        descendants.end_with_leader(|| drop(fs::remove_dir_all(scratch)));
    });
    work(order);
    send(&Message::<()>::Done);
    watchdog
        .join()
        .map_err(|_| Error::new("the job's watchdog failed"))
}

/// Tells the supervisor what comes next, such as "solving", and after how many seconds it has met its time limit.
pub(crate) fn announce_timed(doing: &str, seconds: f64) {
    announce_phase(doing, seconds, Ending::TimeLimit);
}

/// The same for work off the solver's clock, such as "certifying", which after these seconds has hung.
pub(crate) fn announce(doing: &str, seconds: f64) {
    announce_phase(doing, seconds, Ending::Crashed);
}

fn announce_phase(doing: &str, seconds: f64, if_late: Ending) {
    send(&Message::<()>::Phase(Phase {
        doing: doing.into(),
        seconds,
        if_late,
    }));
}

pub(crate) fn deliver(result: &impl Serialize) {
    send(&Message::Delivery(result));
}

fn send(message: &impl Serialize) {
    let line = format!(
        "\n{PREFIX}{}\n",
        serde_json::to_string(message).expect("messages are plain data")
    );
    // Without a reader the watchdog is about to end this process.
    let _ = io::stdout().write_all(line.as_bytes());
}

/// The greatest peak that has been seen in an external solver's processes, in kB.
static SEEN_KB: AtomicU64 = AtomicU64::new(0);

/// Resident memory over a stretch of this process's work.
pub(crate) struct MemoryGauge {
    before_mb: f64,
    is_external: bool,
}

impl MemoryGauge {
    pub fn start(is_external: bool) -> Self {
        // Reading the data has raised it.
        system::reset_peak();
        if is_external {
            let began = Instant::now();
            thread::spawn(move || {
                loop {
                    SEEN_KB.fetch_max(
                        (1024.0 * system::largest_peak_mb(&Descendants::list())) as u64,
                        Ordering::Relaxed,
                    );
                    thread::sleep((began.elapsed() / 20).clamp(LOOK_EVERY / 25, LOOK_EVERY));
                }
            });
        }
        Self {
            before_mb: system::resident_mb(&[process::id()]),
            is_external,
        }
    }

    /// The peak, and how far it is above the start. For an external solver both are its own largest process's peak.
    pub fn read(&self) -> (f64, f64) {
        if self.is_external {
            let seen = SEEN_KB.load(Ordering::Relaxed) as f64 / 1024.0;
            let peak = system::peak_of_ended_children_mb().unwrap_or(if seen > 0.0 {
                seen
            } else {
                f64::NAN
            });
            return (peak, peak);
        }
        let own = system::own_peak_mb();
        (own, (own - self.before_mb).max(0.0))
    }
}
