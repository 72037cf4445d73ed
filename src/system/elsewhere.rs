//! The processes and the machine, on macOS and Windows.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sysinfo::{CpuRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// How often the processes can be looked at without taking time from them. Each look lists all of the machine's.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The table is kept, since a process costs most when it is first seen.
fn refreshed(which: ProcessesToUpdate, what: ProcessRefreshKind) -> MutexGuard<'static, System> {
    static TABLE: LazyLock<Mutex<System>> = LazyLock::new(|| Mutex::new(System::new()));
    let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
    table.refresh_processes_specifics(which, true, what);
    table
}

/// Parents come before their children.
#[cfg(unix)]
pub(super) fn descendants(ancestor: u32) -> Vec<u32> {
    let table = refreshed(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    let mut family = vec![ancestor];
    let mut next = 0;
    while let Some(&member) = family.get(next) {
        for (id, process) in table.processes() {
            if process.parent() == Some(Pid::from_u32(member)) && !family.contains(&id.as_u32()) {
                family.push(id.as_u32());
            }
        }
        next += 1;
    }
    family.split_off(1)
}

fn each_mb(processes: &[u32]) -> Vec<f64> {
    let ids = Vec::from_iter(processes.iter().copied().map(Pid::from_u32));
    let memory = ProcessRefreshKind::nothing().with_memory();
    let table = refreshed(ProcessesToUpdate::Some(&ids), memory);
    ids.iter()
        .filter_map(|&id| table.process(id))
        .map(|process| process.memory() as f64 / (1024.0 * 1024.0))
        .collect()
}

/// Of all these together.
pub(crate) fn resident_mb(processes: &[u32]) -> f64 {
    each_mb(processes).iter().sum()
}

/// The table has no peaks.
#[cfg(unix)]
pub(super) fn peak_mb(_: u32) -> Option<f64> {
    None
}

/// A peak cannot be started afresh here, so it includes the reading of the data.
pub(crate) fn reset_peak() {}

/// The most that one of these has now, which its peak is no less than.
pub(crate) fn largest_peak_mb(processes: &[u32]) -> f64 {
    each_mb(processes).into_iter().fold(0.0, f64::max)
}

/// Only Linux says how many threads want a core just now.
pub(crate) fn load() -> Option<f64> {
    None
}

pub(crate) fn host_name() -> Option<String> {
    System::host_name()
}

pub(crate) fn cpu_name() -> Option<String> {
    let mut machine = System::new();
    machine.refresh_cpu_list(CpuRefreshKind::nothing());
    let name = machine.cpus().first()?.brand().trim();
    (!name.is_empty()).then(|| name.into())
}
