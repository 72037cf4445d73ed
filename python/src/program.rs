//! The two programs, inside the interpreter's process. The wheel so holds the compiled code once.

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};

use dualgap_core::internal::WatchedAllocator;
use pyo3::prelude::*;

static IS_THE_PROGRAM: AtomicBool = AtomicBool::new(false);

#[global_allocator]
static ALLOCATOR: WatchedAllocator = WatchedAllocator(|bytes| {
    // As a guest it must not end the process, since a refused copy of the input becomes a MemoryError.
    if IS_THE_PROGRAM.load(Ordering::Relaxed) {
        dualgap::hosted::out_of_memory(bytes);
    }
});

/// Gives the exit status. `launcher` is the command by which the program starts its jobs.
#[pyfunction]
pub fn run_program(py: Python, launcher: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    IS_THE_PROGRAM.store(true, Ordering::Relaxed);
    let status = py.detach(|| dualgap::hosted::run_hosted(launcher, arguments));
    let _ = io::stdout().flush();
    (0..=u8::MAX)
        .find(|&number| ExitCode::from(number) == status)
        .unwrap_or(u8::MAX)
}

/// Gives the exit status of `dualgap-check`.
#[pyfunction]
pub fn run_checker(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| dualgap_check::run_program(arguments))
}
