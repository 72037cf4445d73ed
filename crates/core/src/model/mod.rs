//! A trained model: what was learned from the training rows, its decision rule, and its file.

mod assessment;
mod file;
#[cfg(feature = "files")]
mod libsvm;
mod libsvm_export;
mod predict;
mod predictions;
mod probability;
mod summary;
mod tiles;
mod transform;
mod vote;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

pub use assessment::{Assessment, Assessor, ByClass, ClassScores, Confusion, Metric, Ranking};
#[cfg(feature = "files")]
pub use libsvm::{LiblinearModel, LibsvmModel, TrainingRows, match_classes};
pub(crate) use libsvm_export::in_libsvm_terms;
pub use predict::Batches;
pub use predictions::Predictions;
pub use probability::Calibration;
pub(crate) use probability::{HeldOut, Sigmoid};
pub use summary::{CertificateSummary, has_function, overall, worst_verdict};
pub use transform::Transform;
pub use vote::{Multiclass, Sides, votes_of_pairs};

use crate::certify::Verdict;
#[cfg(feature = "files")]
use crate::data::Dataset;
use crate::data::{Samples, Schema};
use crate::error::{Result, refuse};
use crate::gram::{Gram, check_dense_size};
use crate::kernel::Kernel;
use crate::problem::{DecisionRule, Expansion, Kind, values_of};

/// A self-contained classifier or regression, with the certificate of each problem that was solved for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub(crate) contents: Contents,
}

/// What a model's file holds. It is a type apart so that a [`Model`] is only ever read with its checks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    /// How it was trained, for the record. Prediction reads none of it.
    pub training: serde_json::Value,
    /// In the labels' order. There are none in regression.
    pub classes: Vec<String>,
    pub multiclass: Multiclass,
    pub columns: Schema,
    /// Without labels, the one that the training rows usually had. In a later file it marks the inliers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inlier_label: Option<String>,
    pub transform: Transform,
    /// In the order of [`Multiclass::parts`].
    pub parts: Vec<Part>,
    /// The scaled training samples that any part has a coefficient on.
    pub support: Samples,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub support_rows: Option<Vec<usize>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probabilities: Option<Calibration>,
}

/// One solved problem of a [`Model`]: a pair of classes, a class against the rest, or a regression.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub(crate) sides: Sides,
    pub(crate) certificate: CertificateSummary,
    pub(crate) bias: f64,
    pub(crate) function: Expansion,
    /// The bias and the function are the very numbers that were certified, and this gives their scale.
    #[serde(
        rename = "reading",
        default,
        skip_serializing_if = "DecisionRule::is_plain"
    )]
    pub(crate) rule: DecisionRule,
}

impl Part {
    /// How the function's values become decision values.
    pub fn rule(&self) -> DecisionRule {
        self.rule
    }

    /// How its function was judged.
    pub fn certificate(&self) -> &CertificateSummary {
        &self.certificate
    }

    /// b. Like the coefficients and the weights, it is on the scale of the decision values.
    pub fn bias(&self) -> f64 {
        self.bias / self.rule.divisor()
    }

    /// What it tells apart, in a model of these classes.
    pub fn name(&self, classes: &[String]) -> String {
        let kind = self.rule.kind();
        if kind.is_unsupervised() {
            kind.to_string()
        } else {
            self.sides.describe(classes)
        }
    }

    /// The margin that nu-SVC found, by which its function is divided. It is the C form's function at C = 1 / rho.
    pub fn rho(&self) -> Option<f64> {
        self.rule.rho()
    }

    /// The half-width of the tube that nu-SVR found.
    pub fn epsilon(&self) -> Option<f64> {
        self.rule.epsilon()
    }

    /// R^2 of SVDD's ball. Its decision value is the function less k(x, x).
    pub fn squared_radius(&self) -> Option<f64> {
        self.rule.squared_radius()
    }

    /// Each part's decision values at `rows` of `joint`, in one pass over the kernel.
    pub(crate) fn decision_values(
        parts: &[&Self],
        joint: &dyn Gram,
        rows: &[usize],
    ) -> Result<Vec<Vec<f64>>> {
        let functions: Vec<_> = parts
            .iter()
            .map(|part| (&part.function, part.bias))
            .collect();
        let mut values = values_of(&functions, joint, rows)?;
        for (part, values) in parts.iter().zip(&mut values) {
            part.rule.apply_to_new(values, joint, rows)?;
        }
        Ok(values)
    }

    /// Each coefficient with its row of [`Model::support_vectors`]. There are none where the function has weights.
    pub fn coefficients(&self) -> Vec<(usize, f64)> {
        let Expansion::Support { rows, coefficients } = &self.function else {
            return Vec::new();
        };
        rows.iter()
            .copied()
            .zip(coefficients.iter().map(|c| c / self.rule.divisor()))
            .collect()
    }

    /// Each weight that is not zero with its explicit feature, from 0. There are none where the function has coefficients.
    pub fn weights(&self) -> Vec<(usize, f64)> {
        let Expansion::Features { columns, weights } = &self.function else {
            return Vec::new();
        };
        columns
            .iter()
            .copied()
            .zip(weights.iter().map(|w| w / self.rule.divisor()))
            .collect()
    }
}

impl Model {
    /// [`Verdict::Certified`] if every part is, and else the gravest of the parts' verdicts.
    pub fn verdict(&self) -> Verdict {
        worst_verdict(
            self.contents
                .parts
                .iter()
                .map(|part| part.certificate.verdict),
        )
    }

    /// Which problem its parts solve.
    pub fn kind(&self) -> Kind {
        self.contents.parts[0].rule.kind()
    }

    /// The labels that it can predict, in rising order. A regression has none. Without labels, they are -1 for an outlier and 1.
    pub fn classes(&self) -> &[String] {
        &self.contents.classes
    }

    /// The solved problems, in the order of the columns of [`Predictions::values`].
    pub fn parts(&self) -> &[Part] {
        &self.contents.parts
    }

    /// The scaled training rows that any part has a coefficient on, where the samples are vectors.
    pub fn support_vectors(&self) -> Result<DMatrix<f64>> {
        let Some(rows) = self.contents.support.as_vectors() else {
            refuse!("the samples are {}", self.contents.support.kind())
        };
        check_dense_size(
            rows.len() as f64 * rows.width() as f64,
            "the dense support vectors",
            "use `support_rows`",
        )?;
        Ok(DMatrix::from_row_slice(
            rows.len(),
            rows.width(),
            rows.to_dense().values(),
        ))
    }

    /// The place of each support vector in the training data. A model that release 1 saved does not know them.
    pub fn support_rows(&self) -> Option<&[usize]> {
        self.contents.support_rows.as_deref()
    }

    /// Whether its [`Predictions`] have probabilities.
    pub fn has_probabilities(&self) -> bool {
        self.contents.probabilities.is_some()
    }

    /// A and B of each part's P(positive) = 1 / (1 + exp(A f + B)). There are none without probabilities.
    pub fn sigmoids(&self) -> Vec<[f64; 2]> {
        self.contents
            .probabilities
            .iter()
            .flat_map(|fitted| &fitted.sigmoids)
            .map(|own| [own.slope, own.offset])
            .collect()
    }

    /// The kernel.
    pub fn kernel(&self) -> &Kernel {
        self.contents.transform.kernel.kernel()
    }

    /// Reads a file as the training file was read, matching a table's columns by name. Labels may be absent.
    #[cfg(feature = "files")]
    pub fn read(&self, path: impl AsRef<std::path::Path>) -> Result<Dataset> {
        self.read_with(path, &Default::default())
    }

    /// [`read`](Self::read), with options for that file's own dialect and missing values.
    #[cfg(feature = "files")]
    pub fn read_with(
        &self,
        path: impl AsRef<std::path::Path>,
        options: &crate::ReadOptions,
    ) -> Result<Dataset> {
        let mut data = crate::read::read_like(path.as_ref(), &self.contents.columns, options)?;
        data.inlier_label.clone_from(&self.contents.inlier_label);
        Ok(data)
    }

    /// Refuses a model with a part that has no function at all.
    pub fn check_usable(&self) -> Result<()> {
        let Some(part) = self
            .contents
            .parts
            .iter()
            .find(|part| !has_function(part.certificate.verdict, part.rule.kind()))
        else {
            return Ok(());
        };
        let CertificateSummary { verdict, note, .. } = &part.certificate;
        let note = note
            .as_ref()
            .map(|note| format!(" ({note})"))
            .unwrap_or_default();
        refuse!(
            "there is no model: {} ended as {verdict}{note}",
            part.name(self.classes())
        )
    }
}
