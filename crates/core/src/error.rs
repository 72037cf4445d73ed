//! Bad input. How a backend stopped is a `Status`, and what the certificate found is a `Verdict`.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use crate::remedy::{OptionName, Remedy, Spelling, with_remedies};

/// Bad input or usage, with its place and its cause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    remedies: Vec<Remedy>,
}

/// What a caller can do about an [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data, an option or a file's content is wrong.
    Input,
    /// The system would not open, read or write a file.
    Io(io::ErrorKind),
    /// The work is past a stated limit of size.
    TooLarge,
    /// The system would not give the memory that the work needs.
    OutOfMemory,
    /// This backend does not take the problem. Another may.
    Declined,
    /// A [`Stop`](crate::Stop) was requested before there was any answer.
    Interrupted,
    /// The time ran out before there was any answer.
    TimeLimit,
}

/// The result of anything that can meet bad input.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// An error with this cause.
    pub fn new(cause: impl Display) -> Self {
        Self {
            kind: ErrorKind::Input,
            message: cause.to_string(),
            remedies: Vec::new(),
        }
    }

    /// The kind of cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The place and the cause, without the remedies.
    pub fn cause(&self) -> &str {
        &self.message
    }

    /// The changes of an option that would get past it. Any one will do.
    pub fn remedies(&self) -> &[Remedy] {
        &self.remedies
    }

    /// The message, with its remedies in a front end's own spelling.
    pub fn worded(&self, spelling: Spelling) -> String {
        with_remedies(&self.message, &self.remedies, spelling)
    }

    /// The same error, with one more remedy.
    pub fn with_remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }

    /// The same error, of another kind.
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The system's refusal of an `action` on a file, such as "read".
    pub fn io(path: &Path, action: &str, cause: io::Error) -> Self {
        Self::in_file(path, format_args!("cannot {action}: {cause}"))
            .of_kind(ErrorKind::Io(cause.kind()))
    }

    /// The same error with a place in front: a file, a line, an option.
    pub fn at(self, place: impl Display) -> Self {
        Self {
            message: format!("{place}: {}", self.message),
            ..self
        }
    }

    /// A cause that lies in a file.
    pub fn in_file(path: &Path, cause: impl Display) -> Self {
        Self::new(cause).at(path.display())
    }

    /// A cause that lies in a line of a file, counted from 1.
    pub fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::new(cause).at(format_args!("{}, line {line}", path.display()))
    }

    /// A name that is none of the `known` ones, with the nearest of them.
    pub fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> Self {
        let shown: String = name.chars().take(60).collect();
        let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
        let likeness =
            |other: &str| strsim::jaro_winkler(&shown.to_lowercase(), &other.to_lowercase());
        match known
            .iter()
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        {
            Some(nearest) if likeness(nearest) > 0.8 => Self::new(format_args!(
                "unknown {what} `{shown}`; did you mean `{nearest}`?"
            )),
            Some(_) => {
                let more = if known.len() > 30 { ", ..." } else { "" };
                let listed = known[..known.len().min(30)].join(", ");
                Self::new(format_args!(
                    "unknown {what} `{shown}`; expected one of {listed}{more}"
                ))
            }
            None => Self::new(format_args!("unknown {what} `{shown}`; there are none")),
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.worded(&OptionName::as_key))
    }
}

impl std::error::Error for Error {}

/// Returns an [`Error`] with a formatted cause. A kind may stand before it, or remedies, or both:
/// `refuse!(TooLarge: [OptionName::Ignore.give()] "...")`.
#[doc(hidden)]
#[macro_export]
macro_rules! refuse {
    ($kind:ident: $([$($remedy:expr),+ $(,)?])? $cause:literal $($values:tt)*) => {
        return Err($crate::Error::new(format_args!($cause $($values)*))
            .of_kind($crate::ErrorKind::$kind)
            $($(.with_remedy($remedy))+)?)
    };
    ($($rest:tt)*) => {
        $crate::refuse!(Input: $($rest)*)
    };
}
pub use refuse;
