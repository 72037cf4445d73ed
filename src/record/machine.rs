//! Where a job ran.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::digest;
use crate::system;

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
            let host = system::host_name();
            Machine {
                cpu: system::cpu_name().unwrap_or_else(|| "unknown CPU".into()),
                cores: std::thread::available_parallelism().map_or(1, usize::from),
                system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
                id: digest(host.unwrap_or_default().trim().as_bytes())[..8].into(),
            }
        });
        THIS.clone()
    }
}
