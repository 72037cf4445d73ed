//! Work that leaves the interpreter free, and ends at Ctrl-C.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use dualgap_core::{Error, ErrorKind, Result, Spelling, Stop, Threads};
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyTimeoutError, PyValueError,
};
use pyo3::prelude::*;

use crate::options::of_problem;

const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Work that takes longer to stop, such as a library's factorisation, is left to end by itself.
const TIME_TO_STOP: Duration = Duration::from_millis(300);
/// Up to this many multiplications, to wake another thread costs more than it gains.
pub const LITTLE: usize = 1 << 20;
/// Each leaves a few kilobytes behind, and a server may start a thread for every request.
const MOST_CALLERS_AS_POOLS: usize = 256;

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

/// [`run`] for work whose multiplications are known. If they are few, the calling thread does them itself.
pub fn run_counted<T: Send + 'static>(
    py: Python,
    multiplications: usize,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    static CALLERS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static CALLER: Option<Threads> = (CALLERS.fetch_add(1, Ordering::Relaxed) < MOST_CALLERS_AS_POOLS)
            .then(Threads::of_the_caller)
            .and_then(Result::ok);
    }
    if multiplications > LITTLE || CALLER.with(Option::is_none) {
        return run(py, work);
    }
    // This thread is its own pool by now, and so all that the work shares out stays on it.
    py.detach(|| catch_unwind(AssertUnwindSafe(work)))
        .map_err(|_| fault())?
        .map_err(exception)
}

fn fault() -> PyErr {
    PyRuntimeError::new_err("dualgap has a fault, which it has described on stderr")
}

/// The threads that the user's settings allow one call.
pub fn share_of_cores(py: Python) -> PyResult<usize> {
    py.import("dualgap._threads")?
        .call_method0("share_of_cores")?
        .extract()
}

/// [`run_on`] the call's share of the cores.
pub fn run_for<T: Send + 'static>(
    py: Python,
    spelling: Spelling,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    run_on(py, share_of_cores(py)?, spelling, &|| Ok(()), work)
}

/// Runs `work` on `count` threads that end with it, so that there is no pool for a `fork` to break.
///
/// The calling thread only waits and looks for signals, since Python shows them to no other. At each look, and at the
/// end, it calls `meanwhile`.
pub fn run_on<T: Send + 'static>(
    py: Python,
    count: usize,
    spelling: Spelling,
    meanwhile: &dyn Fn() -> PyResult<()>,
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let stop = Stop::new();
    let (sender, mut receiver) = mpsc::channel();
    let threads = Threads::new(count, &stop)
        .map_err(|cause| PyMemoryError::new_err(format!("cannot start the threads: {cause}")))?;
    threads.spawn(move || drop(sender.send(work())));
    let mut wait = |time| {
        let receiver = &mut receiver;
        py.detach(move || receiver.recv_timeout(time))
    };
    loop {
        match wait(LOOK_EVERY) {
            Ok(result) => {
                meanwhile()?;
                return result.map_err(|error| exception_in(spelling, &error));
            }
            Err(RecvTimeoutError::Disconnected) => return Err(fault()),
            Err(RecvTimeoutError::Timeout) => {
                if let Err(error) = py.check_signals().and_then(|()| meanwhile()) {
                    stop.request();
                    drop(wait(TIME_TO_STOP));
                    return Err(error);
                }
            }
        }
    }
}
