//! What every solver is: a route from a problem to a candidate, with a claim about it.

use std::fmt::Display;

use super::capabilities::Capabilities;
use super::control::Control;
use super::external::Exchange;
use super::status::Status;
use crate::error::Result;
use crate::problem::{Candidate, Problem};

/// A solver. Its answer is judged by the certificate, whatever it claims.
pub trait Backend: Send + Sync {
    /// The name in tables and figures.
    fn name(&self) -> &str;

    /// The kinds of problem that it takes.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// Why this backend will not take the problem, if it will not. It must be quick, and allocate little.
    fn decline(&self, problem: &Problem) -> Option<String> {
        self.capabilities().refusal(problem)
    }

    /// Works until the gap or a limit of `control`, and returns its best answer either way.
    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer>;
}

/// What a backend returns.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer {
    /// The backend's own claim.
    pub status: Status,
    /// What is to be judged.
    pub candidate: Candidate,
    /// The backend's own iterations.
    pub iterations: u64,
    /// Where the backend counts them.
    pub kernel_evaluations: Option<u64>,
    /// The backend's own words: its library's status, the cause of a failure, the route that `auto` took.
    pub detail: Option<String>,
    /// What an external solver's run left beside its answer.
    pub exchange: Option<Exchange>,
}

impl Answer {
    /// A candidate with a claim about it, after this many of the backend's own iterations.
    pub fn new(status: Status, candidate: Candidate, iterations: u64) -> Self {
        Self {
            status,
            candidate,
            iterations,
            kernel_evaluations: None,
            detail: None,
            exchange: None,
        }
    }

    /// Adds the backend's own words.
    pub fn with_detail(self, detail: impl Display) -> Self {
        Self {
            detail: Some(detail.to_string()),
            ..self
        }
    }

    /// No candidate at all, and why.
    pub fn failed(cause: impl Display) -> Self {
        Self::new(Status::Failed, Candidate::new(), 0).with_detail(cause)
    }
}
