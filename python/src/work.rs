//! Work that leaves the interpreter free, and ends at Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use dualgap_core::{Error, ErrorKind, Limits, Result, Spec, Stop, Threads};
use pyo3::exceptions::{PyKeyboardInterrupt, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;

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
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Io(kind) => io::Error::new(kind, message).into(),
        ErrorKind::Declined => Declined::new_err(message),
        ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
        ErrorKind::TimeLimit => PyTimeoutError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// Runs `work` on threads that end with it, so that there is no pool for a `fork` to break.
///
/// The calling thread only waits and looks for signals, since Python shows them to no other.
pub fn run<T: Send + 'static>(
    py: Python,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let count = py
        .import("dualgap._threads")?
        .call_method0("share_of_cores")?
        .extract()?;
    let (stop, (sender, mut receiver)) = (Stop::new(), mpsc::channel());
    let threads = Threads::new(count, &stop).map_err(exception)?;
    thread::Builder::new().spawn(move || sender.send(threads.run(work)).is_ok())?;
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(LOOK_EVERY) {
            Ok(result) => return result.map_err(exception),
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

/// A [`Spec`] from its JSON.
pub fn spec(json: &str) -> PyResult<Spec> {
    let refusal = |cause| exception(Error::new(cause));
    // By way of a value, so that a message names no line and column of a text that the user never saw.
    serde_json::from_value(serde_json::from_str(json).map_err(refusal)?).map_err(refusal)
}

/// Python's `Limits`.
#[derive(FromPyObject)]
pub struct Asked {
    gap: f64,
    time_limit: Option<f64>,
    max_iterations: Option<u64>,
    cache_mb: usize,
    referee_limit: Option<f64>,
}

impl Asked {
    pub fn limits(&self) -> PyResult<Limits> {
        let limits = Limits::default()
            .with_gap(self.gap)
            .with_time_limit(self.time_limit);
        let limits = limits
            .with_max_iterations(self.max_iterations)
            .with_cache_mb(self.cache_mb);
        let limits = limits.with_referee_limit(self.referee_limit);
        limits.check().map(|()| limits).map_err(exception)
    }
}
