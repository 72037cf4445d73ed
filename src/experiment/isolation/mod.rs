//! Work in a child process, under limits of time and memory.
//!
//! Only a process can be stopped inside a library's factorisation, and only a process can crash alone.
//! The supervisor sends one line, the order, and keeps the pipe open. The child answers in lines of messages.
//! Whichever of the two outlives the other ends the child's descendants.

mod child;
mod launcher;
mod message;
mod supervisor;

pub(crate) use child::{MemoryGauge, announce, announce_timed, deliver, receive_order};
pub(crate) use launcher::{host, launch_by, launch_words};
pub(crate) use supervisor::{Cut, OnPause, Supervised, supervise};
