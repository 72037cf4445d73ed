//! How a data set came from its file. A proof keeps it, so that the file can be read in the same way again.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provenance {
    /// The reader's options, unless the rows came from no file.
    pub options: Option<serde_json::Value>,
    /// Whether it was read into the features of an earlier file.
    pub is_read_alike: bool,
    pub held_out: Option<HeldOut>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeldOut {
    pub fraction: f64,
    pub seed: u64,
}
