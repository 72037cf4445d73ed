//! A backend's claim beside the certificate's verdict.

use std::time::Instant;

use super::backend::Answer;
use super::capabilities::Method;
use super::external::Exchange;
use super::status::Status;
use crate::certify::{Certificate, Verdict, certify};
use crate::problem::{Candidate, Problem};

/// One judged solve.
#[derive(Debug, Clone)]
pub struct Outcome {
    pub(crate) method: Method,
    pub(crate) solver: String,
    pub(crate) status: Status,
    pub(crate) detail: Option<String>,
    pub(crate) iterations: u64,
    pub(crate) kernel_evaluations: Option<u64>,
    pub(crate) asked_gap: f64,
    pub(crate) certificate: Certificate,
    pub(crate) solve_seconds: f64,
    pub(crate) exchange: Option<Exchange>,
    pub(crate) certify_seconds: f64,
}

impl Outcome {
    /// The backend's name.
    pub fn solver(&self) -> &str {
        &self.solver
    }

    /// The family of the backend's method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The backend's own words.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }

    /// The entries of K that the backend computed, where it counts them.
    pub fn kernel_evaluations(&self) -> Option<u64> {
        self.kernel_evaluations
    }

    /// The relative gap that was asked for.
    pub fn asked_gap(&self) -> f64 {
        self.asked_gap
    }

    /// The certificate's time.
    pub fn certify_seconds(&self) -> f64 {
        self.certify_seconds
    }

    /// What an external solver's run left beside its answer.
    pub fn exchange(&self) -> Option<&Exchange> {
        self.exchange.as_ref()
    }

    /// Certifies an answer that the solver of this name found elsewhere, in `solve_seconds`.
    pub fn judge(
        problem: &Problem,
        solver: &str,
        answer: Answer,
        asked_gap: f64,
        solve_seconds: f64,
    ) -> Self {
        let began = Instant::now();
        let mut certificate = certify(problem, &answer.candidate, asked_gap);
        // Why there is no answer says more than that there is none.
        let is_explained = answer.status == Status::Failed || answer.candidate == Candidate::new();
        if is_explained && certificate.verdict == Verdict::Failed && answer.detail.is_some() {
            certificate.note.clone_from(&answer.detail);
        }
        let Answer {
            status,
            detail,
            iterations,
            kernel_evaluations,
            exchange,
            ..
        } = answer;
        Self {
            method: Method::Other,
            solver: solver.into(),
            status,
            detail,
            iterations,
            kernel_evaluations,
            asked_gap,
            certificate,
            solve_seconds: exchange
                .as_ref()
                .map_or(solve_seconds, |exchange| exchange.times.charged()),
            exchange,
            certify_seconds: began.elapsed().as_secs_f64(),
        }
    }

    /// The backend's own claim.
    pub fn status(&self) -> Status {
        self.status
    }

    /// What the certificate found.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// The certificate alone.
    pub fn into_certificate(self) -> Certificate {
        self.certificate
    }

    /// The backend's own iterations.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// The backend's time, kernel evaluation included and the certificate not.
    pub fn seconds(&self) -> f64 {
        self.solve_seconds
    }
}
