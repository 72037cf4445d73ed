//! Work that leaves the interpreter free, and ends at Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use dualgap_core::{Error, ErrorKind, Result, Spelling, Stop, Threads};
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyTimeoutError, PyValueError,
};
use pyo3::prelude::*;

use crate::options::of_problem;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Work that takes longer to stop, such as a library's factorisation, is left to end by itself.
const TIME_TO_STOP: Duration = Duration::from_millis(300);

pyo3::create_exception!(
    dualgap._native,
    Declined,
    PyValueError,
    "This backend does not take the problem."
);

pub fn exception(error: Error) -> PyErr {
    exception_in(&of_problem, &error)
}

fn exception_in(spelling: Spelling, error: &Error) -> PyErr {
    let message = error.worded(spelling);
    match error.kind() {
        ErrorKind::Io(kind) => io::Error::new(kind, message).into(),
        ErrorKind::Declined => Declined::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        ErrorKind::TimeLimit => PyTimeoutError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// [`run_for`] a caller with the arguments of a `Problem`.
pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    run_for(py, &of_problem, work)
}

/// Runs `work` on threads that end with it, so that there is no pool for a `fork` to break.
///
/// The calling thread only waits and looks for signals, since Python shows them to no other.
pub fn run_for<T: Send + 'static>(
    py: Python,
    spelling: Spelling,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let count = py
        .import("dualgap._threads")?
        .call_method0("share_of_cores")?
        .extract()?;
    let (stop, (sender, mut receiver)) = (Stop::new(), mpsc::channel());
    let threads = Threads::new(count, &stop)
        .map_err(|cause| PyMemoryError::new_err(format!("cannot start the threads: {cause}")))?;
    thread::Builder::new()
        .spawn(move || sender.send(threads.run(work)).is_ok())
        .map_err(|cause| PyMemoryError::new_err(format!("cannot start a thread: {cause}")))?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(LOOK_EVERY) {
            Ok(result) => return result.map_err(|error| exception_in(spelling, &error)),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err(
                    "dualgap has a fault, which it has described on stderr",
                ));
            }
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| {
                stop.request();
                drop(wait(TIME_TO_STOP));
            })?,
        }
    }
}
