//! What a model keeps of a part's certificate.

use serde::{Deserialize, Serialize};

use crate::certify::{DualSource, Proved, Verdict};
use crate::solver::{Outcome, Status};

/// What a model keeps of a part's certificate. A number that is not finite, or that the way of judging does not have, is absent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CertificateSummary {
    /// The finding.
    pub verdict: Verdict,
    /// The backend's name.
    pub solver: String,
    /// The solver's own claim.
    pub status: Status,
    /// The relative gap that was asked for.
    pub asked_gap: f64,
    /// The bounds that the verdict rests on. A model of release 1 has none: its verdict rests on an estimate of rounding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proved: Option<Proved>,
    /// Whose dual point the lower bound came from. Release 1 does not say, and always took the answer's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dual_source: Option<DualSource>,
    /// The gap with the answer's own dual point, where the referee's was taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_gap: Option<f64>,
    /// P of the function.
    pub primal: Option<f64>,
    /// D of the dual point.
    pub dual: Option<f64>,
    /// (P - D) / P
    pub gap: Option<f64>,
    /// How far rounding may have moved the gap.
    pub allowance: Option<f64>,
    /// At lambda = 0, how well the normal equations hold. Release 1 judged this in place of the gap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub normal_equations: Option<f64>,
    /// The rows with a dual variable above the certificate's threshold.
    pub support_vectors: Option<usize>,
    /// Why the verdict is not "certified".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl CertificateSummary {
    #[doc(hidden)]
    pub fn of(outcome: &Outcome) -> Self {
        let (found, finite) = (&outcome.certificate, |x: f64| x.is_finite().then_some(x));
        Self {
            verdict: found.verdict,
            solver: outcome.solver.clone(),
            status: outcome.status,
            asked_gap: outcome.asked_gap,
            proved: Some(found.proved),
            dual_source: Some(found.dual_source()),
            own_gap: found.unaided.as_ref().and_then(|own| finite(own.gap)),
            primal: finite(found.primal),
            dual: finite(found.dual),
            gap: finite(found.gap),
            allowance: finite(found.allowance),
            normal_equations: found.normal_equations,
            support_vectors: found
                .normal_equations
                .is_none()
                .then_some(found.support.free + found.support.bounded),
            note: found.note.clone(),
        }
    }

    /// Whether there is a function to predict with, however inexact.
    pub(crate) fn has_rule(&self) -> bool {
        !matches!(self.verdict, Verdict::Failed | Verdict::NotSeparable)
    }

    /// What was held against the asked gap.
    pub(crate) fn shortfall(&self) -> Option<f64> {
        self.gap.or(self.normal_equations)
    }
}

/// Certified only if all are.
pub fn worst_verdict(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    let gravity = |verdict: &Verdict| match verdict {
        Verdict::Certified => 0,
        Verdict::Uncertified => 1,
        Verdict::NotPsd => 2,
        Verdict::NotSeparable => 3,
        Verdict::Failed => 4,
    };
    verdicts.max_by_key(gravity).unwrap_or(Verdict::Failed)
}
