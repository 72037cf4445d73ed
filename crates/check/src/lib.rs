//! An independent checker of dualgap's proof files, whose format is in `docs/proof-files.md`.
//!
//! A file claims lower <= optimum <= P(its function) <= upper for a support vector machine. The checker proves that in
//! interval arithmetic, from the definitions. To read it, start with `number`, then `kernel`, `features` and `space`,
//! then `problem`, `nu`, `least_squares` and `psd`, and end with `judge`.
//!
//! ```
//! let file = br#"{
//!     "format": "dualgap-proof", "version": 1,
//!     "samples": {"width": 1, "dense": [[1], [3]]}, "kernel": "linear",
//!     "problem": {"loss": "hinge", "C": 10, "bias": true, "targets": [-1, 1]},
//!     "solution": {"bias": -2, "alpha": [0.5, 0.5], "weights": [1]},
//!     "lower": 0.5, "upper": 0.5
//! }"#;
//! assert!(dualgap_check::check_bytes(file, &|_| {})?.holds());
//! # Ok::<(), dualgap_check::Error>(())
//! ```
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod features;
mod file;
mod judge;
mod kernel;
mod least_squares;
mod nu;
mod number;
mod problem;
mod psd;
mod report;
mod space;
mod sparse;
#[cfg(test)]
mod tests;
mod work;

use std::fmt;
use std::io::Read;
use std::path::Path;

pub use report::Report;
pub use work::{Progress, progress_on_stderr};

/// Why a file was refused: it is unreadable, malformed or past a limit.
#[derive(Debug, Clone)]
pub struct Error(String);

impl Error {
    /// A cause may quote the file, so it loses its control characters, and its middle if it is long.
    fn new(cause: impl fmt::Display) -> Self {
        let mut text = cause.to_string().replace(char::is_control, " ");
        if text.len() > 800 {
            let boundary = |from: usize| {
                (from..)
                    .find(|&at| text.is_char_boundary(at))
                    .unwrap_or(from)
            };
            text = format!(
                "{} ... {}",
                &text[..boundary(300)],
                &text[boundary(text.len() - 400)..]
            );
        }
        Self(text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let is_met: bool = $condition;
        if !is_met {
            return Err($crate::Error::new(format_args!($($message)*)));
        }
    };
}
use require;

/// Checks the contents of a proof file. `progress` is called after each row, from any thread.
///
/// # Errors
/// If the file is malformed or past a limit. A claim that does not hold is no error: see [`Report::holds`].
pub fn check_bytes(bytes: &[u8], progress: &(dyn Fn(Progress) + Sync)) -> Result<Report, Error> {
    judge::judge(
        &file::Proof::parse(bytes)?,
        &work::Work::for_file(bytes.len(), progress),
    )
}

/// Checks a proof file, as [`check_bytes`] does.
///
/// # Errors
/// If the file is unreadable, malformed or past a limit. The message names it.
pub fn check_path(path: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Result<Report, Error> {
    let check = || {
        let (file, mut bytes) = (std::fs::File::open(path).map_err(Error::new)?, Vec::new());
        require!(
            file.metadata().map_err(Error::new)?.len() <= file::MAX_BYTES,
            "the file is over the limit of 1 GiB"
        );
        file.take(file::MAX_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(Error::new)?;
        check_bytes(&bytes, progress)
    };
    check().map_err(|error| Error(format!("{}: {error}", path.display())))
}
