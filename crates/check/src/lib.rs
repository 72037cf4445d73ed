//! An independent checker of dualgap's proof files, whose format is in `docs/proof-files.md`.
//!
//! A file claims lower <= optimum <= P(its function) <= upper for a support vector machine. The checker proves that in
//! interval arithmetic, from the definitions. Its source has three layers:
//!
//! - `trusted` is all that a true "holds" depends on, for kernels of vectors. A referee reads this.
//! - `extensions` add explicit feature maps, given matrices, PSD proofs and least squares. A report names those it used.
//! - `shell` reads the file, chooses the precision, keeps the limits, runs the threads and words the report.
//!
//! ```
//! let file = br#"{
//!     "format": "dualgap-proof", "version": 1,
//!     "samples": {"width": 1, "dense": [[1], [3]]}, "kernel": "linear",
//!     "problem": {"loss": "hinge", "C": 10, "bias": true, "targets": [-1, 1]},
//!     "solution": {"bias": -2, "alpha": [0.5, 0.5], "weights": [1]},
//!     "lower": 0.5, "upper": 0.5, "verdict": "certified", "gap": 1e-6
//! }"#;
//! assert!(dualgap_check::check_bytes(file, &|_| {})?.passes());
//! # Ok::<(), dualgap_check::Error>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod error;
mod extensions;
mod finding;
mod shell;
#[cfg(test)]
mod tests;
mod trusted;

use std::path::Path;

pub use error::Error;
pub use shell::file::read;
pub use shell::judge::check;
pub use shell::program::run_program;
pub use shell::report::{Demand, Report};
pub use shell::work::{Progress, Watch, progress_on_stderr};

/// [`check`], asking that every part be certified. `progress` is called after each row, from any thread.
///
/// # Errors
/// If the file is malformed or past a limit.
pub fn check_bytes(bytes: &[u8], progress: &(dyn Fn(Progress) + Sync)) -> Result<Report, Error> {
    let watch = |at: Progress| {
        progress(at);
        true
    };
    check(bytes, Demand::Certified, &watch)
}

/// Checks a proof file, as [`check_bytes`] does.
///
/// # Errors
/// If the file is unreadable, malformed or past a limit. The message names it.
pub fn check_path(path: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report, Error> {
    check_bytes(&read(path)?, progress).map_err(|error| error.in_file(path))
}
