//! How a backend says that it stopped.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind};

/// A backend's own claim about how it stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It says that it solved the problem.
    Converged,
    /// It says that the problem has no solution: a hard margin on inseparable data.
    Infeasible,
    /// It made no more progress.
    Stalled,
    /// It ran out of time.
    TimeLimit,
    /// An external solver was ended for the time that it took off its clock, as in starting up.
    StartupLimit,
    /// It ran out of iterations.
    IterationLimit,
    /// It was asked to [`Stop`](crate::Stop).
    Interrupted,
    /// It broke down.
    Failed,
    /// It made no claim.
    Unknown,
}

impl Status {
    /// The limit that ended some work with this error, if one did.
    pub(crate) fn of_stop(error: &Error) -> Option<Self> {
        match error.kind() {
            ErrorKind::Interrupted => Some(Self::Interrupted),
            ErrorKind::TimeLimit => Some(Self::TimeLimit),
            _ => None,
        }
    }
}

impl Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Converged => "converged",
            Self::Infeasible => "infeasible",
            Self::Stalled => "stalled",
            Self::TimeLimit => "time_limit",
            Self::StartupLimit => "startup_limit",
            Self::IterationLimit => "iteration_limit",
            Self::Interrupted => "interrupted",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        })
    }
}
