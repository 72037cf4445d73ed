//! The processes and the machine, as Linux's /proc lists them.

use std::fs;
use std::time::Duration;

/// How often the processes can be looked at without taking time from them.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(25);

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

/// Of all these together.
pub(crate) fn resident_mb(processes: &[u32]) -> f64 {
    let kilobytes = processes
        .iter()
        .filter_map(|&process| status_field(process, "VmRSS:"));
    kilobytes.sum::<f64>() / 1024.0
}

pub(super) fn peak_mb(process: u32) -> Option<f64> {
    Some(status_field(process, "VmHWM:")? / 1024.0)
}

/// Starts this process's peak afresh.
pub(crate) fn reset_peak() {
    let _ = fs::write("/proc/self/clear_refs", "5");
}

/// The greatest peak among these descendants of ours. One that has not yet started its own program has our memory.
pub(crate) fn largest_peak_mb(processes: &[u32]) -> f64 {
    let words = |process: u32| fs::read(format!("/proc/{process}/cmdline")).ok();
    processes
        .iter()
        .filter(|&&process| words(process) != words(std::process::id()))
        .filter_map(|&process| peak_mb(process))
        .fold(0.0, f64::max)
}

/// How many threads of the whole machine want a core just now, beside this one.
pub(crate) fn load() -> Option<f64> {
    let line = fs::read_to_string("/proc/loadavg").ok()?;
    let (runnable, _) = line.split(' ').nth(3)?.split_once('/')?;
    Some(runnable.parse::<f64>().ok()? - 1.0)
}

pub(crate) fn host_name() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/hostname").ok()
}

pub(crate) fn cpu_name() -> Option<String> {
    let listing = fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = listing
        .lines()
        .find(|line| line.starts_with("model name"))?
        .split_once(':')?;
    Some(name.trim().into())
}
