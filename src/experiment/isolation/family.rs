//! A process and its descendants, as /proc lists them. Without /proc, the process group stands in.

use std::fs;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

/// While this lives, orphans among this process's descendants stay its own. They all end with it.
pub(crate) struct Descendants;

impl Descendants {
    pub fn adopt() -> Self {
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        Self
    }
}

impl Drop for Descendants {
    fn drop(&mut self) {
        end_descendants(std::process::id());
    }
}

/// Parents come before their children.
pub(super) fn descendants(ancestor: u32) -> Vec<u32> {
    let mut family = children(ancestor);
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        family.extend(children(member));
        next += 1;
    }
    family
}

fn children(parent: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{parent}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists: Vec<_> = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    if lists.is_empty() {
        return children_by_search(parent);
    }
    lists
        .iter()
        .flat_map(|list| list.split_whitespace())
        .filter_map(|id| id.parse().ok())
        .collect()
}

/// For kernels that keep no lists of children.
fn children_by_search(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    processes
        .filter(|&process| status_field(process, "PPid:") == Some(parent.into()))
        .collect()
}

fn status_field(process: u32, field: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .lines()
        .find_map(|line| line.strip_prefix(field))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

pub(super) fn resident_mb(process: u32) -> Option<f64> {
    Some(status_field(process, "VmRSS:")? / 1024.0)
}

pub(super) fn peak_mb(process: u32) -> Option<f64> {
    Some(status_field(process, "VmHWM:")? / 1024.0)
}

/// The greatest peak among this process's descendants. One that has not yet started its own program has our memory.
pub(super) fn peak_of_descendants_mb() -> f64 {
    let words = |process: u32| fs::read(format!("/proc/{process}/cmdline")).ok();
    let own = std::process::id();
    descendants(own)
        .into_iter()
        .filter(|&member| words(member) != words(own))
        .filter_map(peak_mb)
        .fold(0.0, f64::max)
}

/// Ends every descendant, also those that left the process group.
pub(super) fn end_descendants(ancestor: u32) {
    // A member may start another while it is being ended, so this goes on until a round finds nobody new.
    let mut ended = Vec::new();
    loop {
        let found: Vec<u32> = descendants(ancestor)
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

pub(super) fn end(process: u32) {
    // The only failure is that it has ended already.
    let _ = kill(Pid::from_raw(process as i32), Signal::SIGKILL);
}

pub(super) fn end_group(leader: u32) {
    let _ = nix::sys::signal::killpg(Pid::from_raw(leader as i32), Signal::SIGKILL);
}
