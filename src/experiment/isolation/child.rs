//! The child's side of the pipe.

use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, process, thread};

use dualgap_core::internal::error::{Error, Result};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::family;
use super::message::{Message, PREFIX, Phase, SCRATCH};
use crate::record::Ending;

/// Reads the order and hands it to `work`. The process then waits to be ended, so that it still holds its descendants.
pub(crate) fn receive_order<Order: DeserializeOwned>(work: impl FnOnce(Order)) -> Result<()> {
    let not_for_users = |_| Error::new("this command is for `dualgap run` to start");
    let scratch = env::var_os(SCRATCH).ok_or(()).map_err(not_for_users)?;
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(Error::new)?;
    let order =
        serde_json::from_str(&line).map_err(|cause| Error::new(cause).at("the job's order"))?;
    let descendants = family::Descendants::adopt();
    let watchdog = thread::spawn(move || {
        // The pipe closes when the supervisor ends, even by `kill -9`.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        drop(descendants);
        let _ = fs::remove_dir_all(scratch);
        family::end_group(process::id());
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

/// The processor's time so far, of this process and of its children that have ended.
pub(crate) fn cpu_seconds() -> f64 {
    let of = |who| {
        getrusage(who).map_or(0, |usage| {
            (usage.user_time() + usage.system_time()).num_microseconds()
        })
    };
    (of(UsageWho::RUSAGE_SELF) + of(UsageWho::RUSAGE_CHILDREN)) as f64 / 1e6
}

/// How many threads of the whole machine want a core just now, beside this one. Only Linux says.
pub(crate) fn load() -> Option<f64> {
    let line = fs::read_to_string("/proc/loadavg").ok()?;
    let (runnable, _) = line.split(' ').nth(3)?.split_once('/')?;
    Some(runnable.parse::<f64>().ok()? - 1.0)
}

/// The greatest peak that has been seen in an external solver's processes, in kB.
static SEEN_KB: AtomicU64 = AtomicU64::new(0);
/// The kernel's counts of resident memory are only this exact.
const UNCERTAIN_MB: f64 = 2.0;

/// Resident memory over a stretch of this process's work.
pub(crate) struct MemoryGauge {
    before_mb: f64,
    is_external: bool,
}

impl MemoryGauge {
    pub fn start(is_external: bool) -> Self {
        // This resets the kernel's high-water mark, which reading the data has raised.
        let _ = fs::write("/proc/self/clear_refs", "5");
        if is_external {
            let began = Instant::now();
            thread::spawn(move || {
                loop {
                    SEEN_KB.fetch_max(
                        (1024.0 * family::peak_of_descendants_mb()) as u64,
                        Ordering::Relaxed,
                    );
                    thread::sleep(
                        (began.elapsed() / 20)
                            .clamp(Duration::from_millis(1), Duration::from_millis(25)),
                    );
                }
            });
        }
        Self {
            before_mb: family::resident_mb(process::id()).unwrap_or(0.0),
            is_external,
        }
    }

    /// The peak, and how far it is above the start. For an external solver both are its own largest process's peak.
    pub fn read(&self) -> (f64, f64) {
        let unit = if cfg!(target_os = "macos") {
            1024.0 * 1024.0
        } else {
            1024.0
        };
        let usage_mb = |who| getrusage(who).map_or(0.0, |usage| usage.max_rss() as f64 / unit);
        let children = usage_mb(UsageWho::RUSAGE_CHILDREN);
        let own = family::peak_mb(process::id());
        if self.is_external {
            // Linux starts a child's count at its parent's peak. Below that, only what was seen is the child's own.
            let is_exact = own.is_none_or(|own| children > own + UNCERTAIN_MB);
            let seen = SEEN_KB.load(Ordering::Relaxed) as f64 / 1024.0;
            let peak = if is_exact {
                children
            } else if seen > 0.0 {
                seen
            } else {
                f64::NAN
            };
            return (peak, peak);
        }
        let own = own.unwrap_or_else(|| usage_mb(UsageWho::RUSAGE_SELF));
        (own, (own - self.before_mb).max(0.0))
    }
}
