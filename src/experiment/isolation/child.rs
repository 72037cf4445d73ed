//! The child's side of the pipe.

use std::io::{self, Write};
use std::{env, fs, process, thread};

use dualgap_core::error::{Error, Result};
use nix::sys::resource::{UsageWho, getrusage};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Message, PREFIX, SCRATCH, family};

/// Reads the order and hands it to `work`. The process then waits to be ended, so that it still holds its descendants.
pub(crate) fn receive_order<Order: DeserializeOwned>(work: impl FnOnce(Order)) -> Result<()> {
    let not_for_users = |_| Error::new("this command is for `dualgap run` to start");
    let scratch = env::var_os(SCRATCH).ok_or(()).map_err(not_for_users)?;
    let mut line = String::new();
    io::stdin().read_line(&mut line).map_err(Error::new)?;
    let order = serde_json::from_str(&line).map_err(|cause| Error::new(cause).at("the job's order"))?;
    // Orphans then become this process's children, and can be found.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
    let watchdog = thread::spawn(move || {
        // The pipe closes when the supervisor ends, even by `kill -9`.
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        family::end_descendants(process::id());
        let _ = fs::remove_dir_all(scratch);
        family::end_group(process::id());
    });
    work(order);
    send(&Message::<()>::Done);
    watchdog.join().map_err(|_| Error::new("the job's watchdog failed"))
}

/// Tells the supervisor what comes next, such as "solving", and how many seconds that may take.
pub(crate) fn announce(doing: &str, seconds: f64) {
    send(&Message::<()>::Phase { doing: doing.into(), seconds });
}

pub(crate) fn deliver(result: &impl Serialize) {
    send(&Message::Delivery(result));
}

fn send(message: &impl Serialize) {
    let line = format!("\n{PREFIX}{}\n", serde_json::to_string(message).expect("messages are plain data"));
    // Without a reader the watchdog is about to end this process.
    let _ = io::stdout().write_all(line.as_bytes());
}

/// Resident memory over a stretch of this process's work.
pub(crate) struct MemoryGauge {
    before_mb: f64,
}

impl MemoryGauge {
    pub fn start() -> Self {
        // This resets the kernel's high-water mark, which reading the data has raised.
        let _ = fs::write("/proc/self/clear_refs", "5");
        Self { before_mb: family::resident_mb(process::id()).unwrap_or(0.0) }
    }

    /// The peak, and how far it is above the start. For an external solver both are its own process's peak.
    pub fn read(&self) -> (f64, f64) {
        let unit = if cfg!(target_os = "macos") { 1024.0 * 1024.0 } else { 1024.0 };
        let usage_mb = |who| getrusage(who).map_or(0.0, |usage| usage.max_rss() as f64 / unit);
        let (external, own) = (usage_mb(UsageWho::RUSAGE_CHILDREN), family::peak_mb(process::id()));
        let own = own.unwrap_or_else(|| usage_mb(UsageWho::RUSAGE_SELF));
        if external > 0.0 { (external, external) } else { (own, (own - self.before_mb).max(0.0)) }
    }
}
