//! Where a job ran.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::digest;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Machine {
    pub cpu: String,
    pub cores: usize,
    pub system: String,
    /// A digest of the host's name: it tells machines apart, and keeps their names out of a published report.
    pub id: String,
}

impl Machine {
    pub fn this() -> Self {
        static THIS: LazyLock<Machine> = LazyLock::new(|| {
            let host = fs::read_to_string("/proc/sys/kernel/hostname")
                .ok()
                .or_else(|| output_of("hostname", &[]));
            Machine {
                cpu: cpu().unwrap_or_else(|| "unknown CPU".into()),
                cores: std::thread::available_parallelism().map_or(1, usize::from),
                system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
                id: digest(host.unwrap_or_default().trim().as_bytes())[..8].into(),
            }
        });
        THIS.clone()
    }
}

fn cpu() -> Option<String> {
    let Ok(listing) = fs::read_to_string("/proc/cpuinfo") else {
        return output_of("sysctl", &["-n", "machdep.cpu.brand_string"]);
    };
    let (_, name) = listing
        .lines()
        .find(|line| line.starts_with("model name"))?
        .split_once(':')?;
    Some(name.trim().into())
}

fn output_of(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program)
        .args(arguments)
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
