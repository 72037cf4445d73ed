//! Why a file was refused.

use std::fmt;
use std::path::Path;

/// Why a file was refused: it is unreadable, malformed or past a limit.
#[derive(Debug, Clone)]
pub struct Error(String);

impl Error {
    /// A cause may quote the file, so it loses its control characters, and its middle if it is long.
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        let text = cause.to_string().replace(char::is_control, " ");
        if text.len() <= 800 {
            return Self(text);
        }
        let boundary = |from: usize| {
            (from..)
                .find(|&at| text.is_char_boundary(at))
                .unwrap_or(from)
        };
        let head = &text[..boundary(300)];
        Self(format!(
            "{head} ... {}",
            &text[boundary(text.len() - 400)..]
        ))
    }

    /// The same, with the file's name in front.
    pub fn in_file(self, path: &Path) -> Self {
        Self(format!("{}: {self}", path.display()))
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
            return Err($crate::error::Error::new(format_args!($($message)*)));
        }
    };
}
pub(crate) use require;
