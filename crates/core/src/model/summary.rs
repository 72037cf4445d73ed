//! What a model keeps of a part's certificate.

use serde::{Deserialize, Serialize};

use crate::certify::{DualSource, Proved, Verdict};
use crate::numeric::{Ball, BallSum};
use crate::problem::Kind;
use crate::report::Findings;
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
    /// What the bounds are about, where that is not quite the function or the matrix as given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caveats: Vec<String>,
    /// Why the verdict is not "certified".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl CertificateSummary {
    /// What a model would keep of this outcome.
    pub fn of(outcome: &Outcome) -> Self {
        let found = Findings::of(outcome.certificate());
        let normal_equations = outcome.certificate().normal_equations;
        Self {
            verdict: found.verdict,
            solver: outcome.solver().into(),
            status: outcome.status(),
            asked_gap: outcome.asked_gap(),
            proved: Some(found.proved),
            dual_source: Some(found.dual_source),
            own_gap: found
                .own_gap
                .filter(|_| found.dual_source == DualSource::Referee),
            primal: found.primal,
            dual: found.dual,
            gap: found.gap,
            allowance: found.allowance,
            normal_equations,
            support_vectors: normal_equations
                .is_none()
                .then(|| found.support_vectors().unwrap_or(0)),
            caveats: outcome.certificate().caveats(),
            note: found.note,
        }
    }

    /// Whether the function says anything of the rows, however inexact it is.
    pub(crate) fn has_rule(&self) -> bool {
        !matches!(self.verdict, Verdict::Failed | Verdict::NotSeparable)
    }

    /// What was held against the asked gap.
    pub(crate) fn shortfall(&self) -> Option<f64> {
        self.gap.or(self.normal_equations)
    }
}

/// Whether an answer is a function to predict with. Under a nu without a margin it is one, as in LIBSVM, though it is
/// 0 but for rounding. A hard margin's witness is none.
pub fn has_function(verdict: Verdict, kind: Kind) -> bool {
    match verdict {
        Verdict::Failed => false,
        Verdict::NotSeparable => kind.is_homogeneous(),
        _ => true,
    }
}

fn gravity(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Certified => 0,
        Verdict::Uncertified => 1,
        Verdict::NotPsd => 2,
        Verdict::NotSeparable => 3,
        Verdict::Failed => 4,
    }
}

/// Certified only if all are.
pub fn worst_verdict(verdicts: impl Iterator<Item = Verdict>) -> Verdict {
    verdicts
        .max_by_key(|&verdict| gravity(verdict))
        .unwrap_or(Verdict::Failed)
}

/// The certificate of a whole model, of at least one part: that of the part with the gravest verdict and then the
/// largest gap, but with the largest gap of all, and with bounds on the sum of the parts' objectives.
pub fn overall(parts: &[&CertificateSummary]) -> CertificateSummary {
    if let [only] = parts {
        return (*only).clone();
    }
    let gap = |part: &CertificateSummary| part.gap.unwrap_or(f64::INFINITY);
    let worst = parts
        .iter()
        .max_by(|a, b| {
            gravity(a.verdict)
                .cmp(&gravity(b.verdict))
                .then(gap(a).total_cmp(&gap(b)))
        })
        .expect("a model has a part");
    let total = |side: fn(Proved) -> Option<f64>| {
        let bounds: Option<Vec<f64>> = parts.iter().map(|part| side(part.proved?)).collect();
        Some(BallSum::of(bounds?.into_iter().map(Ball::exact)))
    };
    let finite = |number: f64| number.is_finite().then_some(number);
    let is_aided = parts
        .iter()
        .any(|part| part.dual_source == Some(DualSource::Referee));
    let mut caveats: Vec<String> = parts.iter().flat_map(|part| part.caveats.clone()).collect();
    caveats.sort();
    caveats.dedup();
    CertificateSummary {
        caveats,
        proved: Some(Proved {
            lower: total(|proved| proved.lower).and_then(|sum| finite(sum.lower())),
            upper: total(|proved| proved.upper).and_then(|sum| finite(sum.upper())),
        }),
        dual_source: Some(if is_aided {
            DualSource::Referee
        } else {
            DualSource::Answer
        }),
        gap: finite(
            parts
                .iter()
                .map(|part| gap(part))
                .fold(f64::NEG_INFINITY, f64::max),
        ),
        own_gap: None,
        primal: None,
        dual: None,
        allowance: None,
        support_vectors: None,
        ..(*worst).clone()
    }
}
