//! Signals and process groups.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Child, Command, ExitStatus};

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::time::TimeValLike;
use nix::unistd::Pid;
use signal_hook::consts::SIGINT;
use signal_hook::iterator::Signals;

use super::table;

pub(crate) use shlex::split as split_words;

/// The usual name of the interpreter.
pub(crate) const PYTHON: &str = "python3";

/// Takes Ctrl-C, which from now on no longer ends the process.
pub(crate) struct Interrupts(Signals);

impl Interrupts {
    pub fn catch() -> io::Result<Self> {
        Signals::new([SIGINT]).map(Self)
    }

    pub fn wait(&mut self) {
        self.0.forever().next();
    }

    pub fn forget_pending(&mut self) {
        self.0.pending().for_each(drop);
    }

    /// Ends the process as Ctrl-C would have.
    pub fn give_way(self) {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
}

/// This process's descendants, which all end with this value. On Linux, orphans among them stay its own.
pub(crate) struct Descendants;

impl Descendants {
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self
    }

    pub fn list() -> Vec<u32> {
        table::descendants(process::id())
    }

    /// Ends them, cleans up, and ends the family that this process leads.
    pub fn end_with_leader(self, clean_up: impl FnOnce()) {
        drop(self);
        clean_up();
        end_group(process::id());
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        end_descendants(process::id());
    }
}

/// A child with its descendants, which the terminal's Ctrl-C does not reach.
pub(crate) struct Family {
    pub leader: Child,
    last_seen: Vec<u32>,
}

impl Family {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self {
            leader: command.process_group(0).spawn()?,
            last_seen: Vec::new(),
        })
    }

    pub fn members(&mut self) -> io::Result<Vec<u32>> {
        self.last_seen = table::descendants(self.leader.id());
        Ok([&self.last_seen[..], &[self.leader.id()]].concat())
    }

    /// Ends them all, and gives the leader's status.
    pub fn end(mut self, has_leader_vanished: bool) -> io::Result<ExitStatus> {
        if has_leader_vanished {
            // They are no longer the leader's, so only the last look at them can find them.
            self.last_seen.iter().copied().for_each(end);
        }
        end_descendants(self.leader.id());
        end_group(self.leader.id());
        self.leader.wait()
    }
}

/// Ends every descendant, also those that left the process group.
fn end_descendants(ancestor: u32) {
    // A member may start another while it is being ended, so this goes on until a round finds nobody new.
    let mut ended = Vec::new();
    loop {
        let found: Vec<u32> = table::descendants(ancestor)
            .into_iter()
            .filter(|member| !ended.contains(member))
            .collect();
        if found.is_empty() {
            return;
        }
        for &member in &found {
            end(member);
        }
        ended.extend(found);
    }
}

fn end(process: u32) {
    // The only failure is that it has ended already.
    let _ = kill(Pid::from_raw(process as i32), Signal::SIGKILL);
}

fn end_group(leader: u32) {
    let _ = killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
}

/// How a process ended, in words. There are none if a shutdown or a scheduler asked it to, which says nothing about it.
pub(crate) fn ending_of(status: ExitStatus) -> Option<String> {
    match status.signal().map(Signal::try_from) {
        Some(Ok(Signal::SIGTERM | Signal::SIGINT | Signal::SIGHUP)) => None,
        Some(Ok(signal)) => Some(format!("signal {signal}")),
        _ => Some(status.to_string()),
    }
}

/// Starts the very program that is running, even if its file has been replaced since. Only Linux can.
pub(crate) fn running_image() -> Option<Command> {
    let image = Path::new("/proc/self/exe");
    let mut command = Command::new(image);
    command.arg0("dualgap");
    image.exists().then_some(command)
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

pub(crate) fn own_peak_mb() -> f64 {
    table::peak_mb(process::id()).unwrap_or_else(|| usage_mb(UsageWho::RUSAGE_SELF))
}

/// The greatest peak among the children that have ended, where that is known to be a child's own.
pub(crate) fn peak_of_ended_children_mb() -> Option<f64> {
    /// The kernel's counts of resident memory are only this exact.
    const UNCERTAIN_MB: f64 = 2.0;
    let children = usage_mb(UsageWho::RUSAGE_CHILDREN);
    // Linux starts a child's count at its parent's peak.
    table::peak_mb(process::id())
        .is_none_or(|own| children > own + UNCERTAIN_MB)
        .then_some(children)
}

fn usage_mb(who: UsageWho) -> f64 {
    let unit = if cfg!(target_os = "macos") {
        1024.0 * 1024.0
    } else {
        1024.0
    };
    getrusage(who).map_or(0.0, |usage| usage.max_rss() as f64 / unit)
}

/// The inverse of [`OsString::into_encoded_bytes`].
pub(crate) fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
