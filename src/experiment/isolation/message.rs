//! What passes between a supervisor and its child.

use serde::{Deserialize, Serialize};

use crate::record::Ending;

/// Sets the child's messages apart from whatever a library prints.
pub(super) const PREFIX: &str = "@dualgap ";
/// Names the child's own folder for temporary files, which does not outlive it.
pub(super) const SCRATCH: &str = "DUALGAP_JOB_SCRATCH";

#[derive(Serialize, Deserialize)]
pub(super) enum Message<T> {
    Phase(Phase),
    /// A result to keep, whatever becomes of the child afterwards.
    Delivery(T),
    Done,
}

/// What the child does from now on, and for how long it may.
#[derive(Serialize, Deserialize)]
pub(super) struct Phase {
    pub doing: String,
    pub seconds: f64,
    pub if_late: Ending,
}
