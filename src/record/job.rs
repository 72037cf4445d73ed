//! What is kept of one job.

use std::fmt::{self, Display};

use dualgap_core::internal::solver::TracePoint;
use dualgap_core::{DualSource, Status, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::exhibit::Exhibit;
use super::{Key, Machine, SCHEMA, VERSION};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Record {
    pub schema: u32,
    pub key: Key,
    /// Everything that affects the result. The key is its digest.
    pub job: Value,
    pub ending: Ending,
    /// Why the job did not finish.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub measured: Measured,
    pub stamp: Stamp,
    /// Whether a verdict rests on proved bounds. Version 0.1 estimated its rounding, and has no such field.
    #[serde(default)]
    pub proved: bool,
}

/// How a job's process ended. Whether a finished job's answer is any good is for its verdict to say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Finished,
    /// The solver does not take this kind or size of problem.
    Declined,
    /// The problem could not be posed, whatever the solver.
    Invalid,
    TimeLimit,
    /// An external solver was ended off its clock, which says nothing of how fast it solves.
    StartupLimit,
    MemoryLimit,
    Crashed,
}

/// A job in one word: its verdict if it has one, and otherwise how it ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Conclusion {
    Judged(Verdict),
    Ended(Ending),
}

impl Display for Conclusion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Judged(verdict) => verdict.fmt(formatter),
            Self::Ended(Ending::Finished) => formatter.write_str("done"),
            Self::Ended(ending) => ending.serialize(formatter),
        }
    }
}

/// What a task found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Measured {
    /// The backend's own word on how it stopped.
    pub claim: Option<Status>,
    /// The certificate's verdict; of several solves, the worst.
    pub verdict: Option<Verdict>,
    /// Whose dual point the verdict rests on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dual_source: Option<DualSource>,
    /// The verdict with the answer's own dual point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub own_verdict: Option<Verdict>,
    /// An external solver's, as it gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub solver_version: Option<String>,
    pub notes: Vec<String>,
    /// What the data's reader decided or noticed.
    pub data_notes: Vec<String>,
    pub metrics: Metrics,
    /// From a second run off the clock, or from an external solver's iterates or reruns.
    pub trace: Vec<TracePoint>,
    pub exhibit: Exhibit,
}

/// Named finite numbers, in the order in which they were set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Metrics(Map<String, Value>);

/// When and where a job ran.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    /// Microseconds since 1970.
    pub started: u64,
    pub ended: u64,
    pub machine: Machine,
    /// Whether a scheduler may have put strangers' jobs on the same machine.
    pub among_strangers: bool,
}

impl Metrics {
    /// A value that is not finite is left out.
    pub fn set(&mut self, name: &str, value: impl Into<Option<f64>>) {
        if let Some(value) = value.into().filter(|value| value.is_finite()) {
            self.0.insert(name.into(), value.into());
        }
    }

    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name)?.as_f64()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Record {
    pub fn metric(&self, name: &str) -> Option<f64> {
        self.measured.metrics.get(name)
    }

    pub fn conclusion(&self) -> Conclusion {
        self.measured
            .verdict
            .filter(|_| self.ending == Ending::Finished)
            .map_or(Conclusion::Ended(self.ending), Conclusion::Judged)
    }

    /// Whether the problem got a proven answer. A witness that no hard margin exists is one.
    pub fn is_settled(&self) -> bool {
        self.ending == Ending::Finished
            && matches!(
                self.measured.verdict,
                None | Some(Verdict::Certified | Verdict::NotSeparable)
            )
    }

    /// Whether a solver handed in an answer, which the store then keeps.
    pub fn has_solution(&self) -> bool {
        self.ending == Ending::Finished && self.job["task"] == super::SOLVE && !self.has_failed()
    }

    pub fn has_estimated_bounds(&self) -> bool {
        !self.proved
            && self
                .measured
                .verdict
                .is_some_and(|verdict| verdict != Verdict::Failed)
    }

    pub fn is_of_this_version(&self) -> bool {
        self.schema == SCHEMA && self.job["version"] == VERSION
    }

    /// Whether the lower bound is the referee's.
    pub fn is_aided(&self) -> bool {
        self.measured.dual_source == Some(DualSource::Referee)
    }

    pub fn claims_solved(&self) -> bool {
        self.measured.claim == Some(Status::Converged)
    }

    /// Whether the job gave no answer at all, so that another try might go differently.
    pub fn has_failed(&self) -> bool {
        !matches!(self.ending, Ending::Finished | Ending::Declined)
            || self.measured.verdict == Some(Verdict::Failed)
    }
}
