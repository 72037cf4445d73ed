//! How much memory is left, and large blocks that fail with an error.
//!
//! A refused allocation aborts the process, and one that a control group cannot back gets it killed. In Python that
//! process is the user's interpreter. So a large need is first reckoned against what is left, and then asked for fallibly.
//! Sizes in bytes are floats, since those that matter here overflow an integer.

use std::fs;
use std::path::Path;

use crate::error::{Result, refuse};

/// A need below this is not worth the reading of several files.
const SMALL_BYTES: f64 = 4e6;
/// Left over for the small allocations that nobody reckons.
const HEADROOM_BYTES: f64 = 24e6;

/// Whether this many more bytes can be had.
pub fn has_room(bytes: f64) -> bool {
    bytes < SMALL_BYTES || bytes <= available()
}

/// Refuses `what` unless this many more bytes can be had.
pub fn require(bytes: f64, what: &str) -> Result<()> {
    if !has_room(bytes) {
        refuse!(
            OutOfMemory: "there is not enough memory for {what}: it needs {:.0} MB more, and {:.0} MB are left",
            bytes / 1e6,
            available() / 1e6
        );
    }
    Ok(())
}

/// The bytes that a cache may take: those that it wants, but at most half of what is left.
pub fn affordable(wanted: usize) -> usize {
    if (wanted as f64) < SMALL_BYTES {
        return wanted;
    }
    wanted.min((available() / 2.0) as usize)
}

/// An empty vector with room for `len` items.
pub fn with_capacity<T>(len: usize, what: &str) -> Result<Vec<T>> {
    let bytes = len as f64 * size_of::<T>() as f64;
    require(bytes, what)?;
    let mut items = Vec::new();
    if items.try_reserve_exact(len).is_err() {
        refuse!(OutOfMemory: "there is not enough memory for {what}: the system refused {:.0} MB", bytes / 1e6);
    }
    Ok(items)
}

/// `len` copies of `value`.
pub fn filled<T: Clone>(value: T, len: usize, what: &str) -> Result<Vec<T>> {
    let mut items = with_capacity(len, what)?;
    items.resize(len, value);
    Ok(items)
}

/// `len` zeros. The system supplies their memory as it is first written, and so on the threads that write it.
pub fn zeros<T: Clone + bytemuck::Zeroable>(len: usize, what: &str) -> Result<Vec<T>> {
    drop(with_capacity::<T>(len, what)?);
    Ok(vec![T::zeroed(); len])
}

fn available() -> f64 {
    (left_under(Path::new("/")) - HEADROOM_BYTES).max(0.0)
}

/// The least that any limit leaves, by Linux's files under `root`. It is infinite on a system without them.
fn left_under(root: &Path) -> f64 {
    let read = |name: &str| fs::read_to_string(root.join(name)).unwrap_or_default();
    let machine = read("proc/meminfo");
    let mut left = match field(&machine, "MemAvailable:") {
        Some(free) => 1024.0 * (free + field(&machine, "SwapFree:").unwrap_or(0.0)),
        None => f64::INFINITY,
    };
    let limits = read("proc/self/limits");
    for (limit, usage) in [
        ("Max address space", "VmSize:"),
        ("Max data size", "VmData:"),
    ] {
        if let Some(limit) = field(&limits, limit) {
            let used = field(&read("proc/self/status"), usage).unwrap_or(0.0);
            left = left.min(limit - 1024.0 * used);
        }
    }
    for line in read("proc/self/cgroup").lines() {
        let (files, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => (&GROUPS_2, group),
            [_, "memory", group] => (&GROUPS_1, group),
            _ => continue,
        };
        // The limit of every group above this one holds too.
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let folder = root.join(files.mount).join(group);
            left = left.min(files.left_in(&folder).unwrap_or(f64::INFINITY));
        }
    }
    left
}

/// The names in one version of control groups.
struct GroupFiles {
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// Cached files count as used, but the system gives them up.
    cached: [&'static str; 2],
}

const GROUPS_1: GroupFiles = GroupFiles {
    mount: "sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cached: ["total_active_file", "total_inactive_file"],
};
const GROUPS_2: GroupFiles = GroupFiles {
    mount: "sys/fs/cgroup",
    limit: "memory.max",
    usage: "memory.current",
    cached: ["active_file", "inactive_file"],
};

impl GroupFiles {
    fn left_in(&self, folder: &Path) -> Option<f64> {
        let read = |name: &str| fs::read_to_string(folder.join(name)).ok();
        let unused = field(&read(self.limit)?, "")? - field(&read(self.usage)?, "")?;
        let statistics = read("memory.stat").unwrap_or_default();
        let cached = self.cached.iter().flat_map(|key| field(&statistics, key));
        Some(unused + cached.sum::<f64>())
    }
}

/// The number after `key`, on the line that opens with it. "max" and "unlimited" are none.
fn field(text: &str, key: &str) -> Option<f64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    fn the_tightest_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        let left_after = |files: &[(&str, &str)]| {
            for (name, text) in files {
                let path = root.path().join(name);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
            }
            left_under(root.path())
        };
        assert_eq!(left_after(&[]), f64::INFINITY);
        let machine = "MemFree: 1 kB\nMemAvailable:  900 kB\nSwapFree: 100 kB\n";
        assert_eq!(left_after(&[("proc/meminfo", machine)]), 1_024_000.0);
        let limits = "Max data size  unlimited  unlimited  bytes\nMax address space  500000  unlimited  bytes\n";
        let process = [
            ("proc/self/limits", limits),
            ("proc/self/status", "VmSize:\t100 kB\nVmData:\t50 kB\n"),
        ];
        assert_eq!(left_after(&process), 397_600.0);
        let statistics = "anon 7\ninactive_file 200\nactive_file 30\n";
        let limited_parent = [
            ("proc/self/cgroup", "4:memory:/old\n0::/job/step\n"),
            ("sys/fs/cgroup/job/step/memory.max", "max\n"),
            ("sys/fs/cgroup/job/step/memory.current", "10\n"),
            ("sys/fs/cgroup/job/memory.max", "9000\n"),
            ("sys/fs/cgroup/job/memory.current", "5000\n"),
            ("sys/fs/cgroup/job/memory.stat", statistics),
        ];
        assert_eq!(left_after(&limited_parent), 4230.0);
        let container = [
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"),
            ("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n"),
        ];
        assert_eq!(left_after(&container), 2000.0);
    }

    #[test]
    fn a_block_that_no_machine_has_is_an_error() {
        let error = filled(0.0, usize::MAX / 16, "the test").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert!(error.to_string().contains("the test"), "{error}");
    }
}
