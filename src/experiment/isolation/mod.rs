//! Work in a child process, under limits of time and memory.
//!
//! Only a process can be stopped inside a library's factorisation, and only a process can crash alone.
//! The supervisor sends one line, the order, and keeps the pipe open. The child answers in lines of [`Message`].
//! Whichever of the two outlives the other ends the child's descendants.

mod child;
mod family;
mod launcher;
mod supervisor;

use serde::{Deserialize, Serialize};

pub(crate) use child::{MemoryGauge, announce, deliver, receive_order};
pub(crate) use family::Descendants;
pub(crate) use launcher::{launch_by, launch_words};
pub(crate) use supervisor::{Cut, OnPause, Supervised, supervise};

/// Sets the child's messages apart from whatever a library prints.
const PREFIX: &str = "@dualgap ";
/// Names the child's own folder for temporary files, which does not outlive it.
const SCRATCH: &str = "DUALGAP_JOB_SCRATCH";

#[derive(Serialize, Deserialize)]
enum Message<T> {
    /// What the child does from now on, and for how long it may.
    Phase {
        doing: String,
        seconds: f64,
    },
    /// A result to keep, whatever becomes of the child afterwards.
    Delivery(T),
    Done,
}
