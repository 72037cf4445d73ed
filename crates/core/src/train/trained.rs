//! A model with what its training found, and the sentences that say so.

use crate::certify::Verdict;
use crate::model::{CertificateSummary, Contents, Model, Multiclass, Part, worst_verdict};
use crate::problem::DecisionRule;
use crate::proof::Proof;
use crate::remedy::Advice;

const MOST_NAMED: usize = 5;

/// A model, and what it does not keep of its training.
pub struct Trained {
    pub model: Model,
    pub proof: Option<Proof>,
    /// The rows that are support vectors of any part, in rising order.
    pub support_vectors: Vec<usize>,
    /// Those of them that are at their bound in any part.
    pub bounded: Vec<usize>,
    pub notes: Vec<String>,
    /// For each part, the rows of its dual point with their beta, on the problem's own scale.
    pub dual_points: Vec<(Vec<usize>, Vec<f64>)>,
    /// For each part.
    pub iterations: Vec<u64>,
    /// Why the first part that fell short did so.
    pub advice: Vec<Advice>,
    /// Each part's [`midpoint`](super::parts::Solved::midpoint).
    pub(super) midpoints: Vec<f64>,
    /// Whether a stop came before they were fitted.
    pub(super) lacks_probabilities: bool,
}

impl Trained {
    /// The gravest verdict of all solves, with those that the probabilities took.
    pub fn verdict(&self) -> Verdict {
        let of_folds = self
            .model
            .contents
            .probabilities
            .as_ref()
            .map(|fitted| fitted.verdict);
        let unfinished = self.lacks_probabilities.then_some(Verdict::Uncertified);
        worst_verdict(
            [self.model.verdict()]
                .into_iter()
                .chain(of_folds)
                .chain(unfinished),
        )
    }

    /// The largest gap of any part.
    pub fn largest_gap(&self) -> f64 {
        self.model
            .contents
            .parts
            .iter()
            .filter_map(|part| part.certificate.shortfall())
            .fold(f64::NAN, f64::max)
    }

    /// What the model is and how it was judged, and then each of the first parts that fell short.
    pub fn summary(&self) -> Vec<String> {
        let Contents {
            parts,
            classes,
            multiclass,
            ..
        } = &self.model.contents;
        let what = match (&classes[..], multiclass) {
            _ if self.model.kind().is_unsupervised() => {
                format!("Outliers by {}", self.model.kind())
            }
            ([], _) => "A regression".into(),
            ([_, _], _) => format!("Two classes, {}", parts[0].sides.describe(classes)),
            (_, Multiclass::OneVsOne) => format!(
                "{} classes, one against one in {} parts",
                classes.len(),
                parts.len()
            ),
            (_, Multiclass::OneVsRest) => {
                format!("{} classes, each against the rest", classes.len())
            }
        };
        let measure = if parts.len() > 1 {
            "the largest gap is"
        } else {
            "the gap is"
        };
        let verdict = self.model.verdict();
        let support = self.support_vectors.len();
        let gap = self.largest_gap();
        let mut summary = vec![match self.model.check_usable() {
            Ok(()) => {
                format!("{what}, with {support} support vectors: {verdict}; {measure} {gap:.1e}.")
            }
            Err(_) => format!("{what}: {verdict}."),
        }];
        let kept = self.model.contents.support.len();
        if 0 < kept && 2 * kept < support {
            summary.push(format!(
                "The model keeps only {kept} rows, on which its function is written."
            ));
        }
        let short: Vec<&Part> = parts
            .iter()
            .filter(|part| part.certificate.verdict != Verdict::Certified)
            .collect();
        summary.extend(match parts[0].rule {
            _ if parts.len() > 1 || !parts[0].certificate.has_rule() => None,
            DecisionRule::NuSvc { rho } if rho > 0.0 => {
                Some(format!("Its nu implies C = {:.5e}.", 1.0 / rho))
            }
            DecisionRule::NuSvr { epsilon } => {
                Some(format!("Its nu implies epsilon = {epsilon:.5e}."))
            }
            DecisionRule::Svdd { squared_radius } => Some(format!(
                "The ball's radius is {:.5e}.",
                squared_radius.max(0.0).sqrt()
            )),
            _ => None,
        });
        for part in short.iter().take(MOST_NAMED) {
            let CertificateSummary {
                verdict,
                solver,
                status,
                note,
                ..
            } = &part.certificate;
            let name = part.name(classes);
            let note = note
                .as_ref()
                .map(|note| format!(": {note}"))
                .unwrap_or_default();
            summary.push(format!(
                "The part `{name}` is {verdict}, with {solver} claiming {status}{note}."
            ));
        }
        if short.len() > MOST_NAMED {
            summary.push(format!(
                "{} more parts fell short.",
                short.len() - MOST_NAMED
            ));
        }
        if let Some(fitted) = &self.model.contents.probabilities {
            let short = if fitted.verdict == Verdict::Certified {
                ""
            } else {
                ", not all certified"
            };
            summary.push(format!(
                "Probabilities are fitted on {} folds{short}. The certificate does not cover them.",
                fitted.folds
            ));
        }
        if self.lacks_probabilities {
            summary.push("It was interrupted before it had probabilities.".into());
        }
        summary
    }
}
