//! A model that `train` or `tune` has finished, as text and as JSON.

use std::path::PathBuf;

use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::inside::InsideModel;
use dualgap_core::internal::model::{Assessment, CertificateSummary};
use dualgap_core::internal::problem::DecisionRule;
use dualgap_core::internal::train::Trained;
use serde::Serialize;
use serde_json::{Value, json};

use super::assessment_text::tables_text;
use super::files::Places;
use super::instance::gamma_text;
use super::output;
use crate::exhibits;
use crate::exhibits::outliers::Outliers;

pub(super) struct Finished {
    pub trained: Trained,
    pub test: Option<Assessment>,
    /// Among the test rows.
    pub outliers: Option<Outliers>,
    pub places: Places,
    pub saved: Vec<PathBuf>,
    /// What the reader decided of the training file and of the test file.
    pub reading: Vec<String>,
    pub seconds: f64,
}

/// A tree of JSON values for each of many parts would take as long as their solves.
#[derive(Serialize)]
pub(super) struct FinishedJson<'a> {
    #[serde(flatten)]
    fields: Value,
    parts: Vec<PartJson<'a>>,
}

#[derive(Serialize)]
struct PartJson<'a> {
    name: String,
    bias: f64,
    /// What a nu leaves to be found.
    #[serde(flatten, skip_serializing_if = "Option::is_none")]
    reading: Option<DecisionRule>,
    certificate: &'a CertificateSummary,
}

impl Finished {
    pub fn to_json(&self) -> FinishedJson<'_> {
        let model = &self.trained.model;
        let probabilities = model.contents().probabilities.as_ref().map(|fitted| {
            json!({"covered_by_certificate": false, "folds": fitted.folds, "seed": fitted.seed, "verdict_of_folds": fitted.verdict})
        });
        let fields = json!({
            "schema": 1,
            "verdict": model.verdict(),
            "gap": self.trained.largest_gap(),
            "kind": model.kind(),
            "classes": model.classes(),
            "resolved_gammas": model.contents().transform.kernel.resolved_gammas(),
            "support_vectors": self.trained.support_vectors.len(),
            "probabilities": probabilities,
            "saved": self.saved.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
            "test": self.test.as_ref().map(Assessment::to_json),
            "outliers": self.outliers,
            "notes": Vec::from_iter(self.reading.iter().chain(&self.trained.notes)),
            "seconds": {"train": self.seconds},
        });
        let parts = model.parts().iter().map(|part| PartJson {
            name: part.name(model.classes()),
            bias: part.bias(),
            reading: Some(part.rule()).filter(|reading| !reading.is_plain()),
            certificate: part.certificate(),
        });
        FinishedJson {
            fields,
            parts: parts.collect(),
        }
    }

    pub fn to_text(&self) -> String {
        let saved: Vec<_> = self
            .saved
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        let is_usable = self.trained.model.check_usable().is_ok();
        let fields = output::fields(&[
            ("kernel", self.trained.notes.join("\n")),
            (
                "gamma",
                gamma_text(&self.trained.model.contents().transform.kernel),
            ),
            ("model", self.trained.summary().join("\n")),
            (
                "advice",
                super::flags::worded(&self.trained.advice).join("\n"),
            ),
            (
                "seconds",
                format!("{:.3}, with the certificate", self.seconds),
            ),
            (
                "saved",
                if is_usable {
                    saved.join("\n")
                } else {
                    "nothing, since there is no decision rule".into()
                },
            ),
            (
                "test",
                self.outliers
                    .map(|outliers| outliers.to_string())
                    .unwrap_or_default(),
            ),
            (
                "test",
                self.test
                    .as_ref()
                    .map(exhibits::assessment::lines)
                    .unwrap_or_default(),
            ),
        ]);
        fields + &self.test.as_ref().map(tables_text).unwrap_or_default()
    }
}

pub(super) fn data_line(data: &Dataset) -> String {
    let described = format!(
        "{}, {} rows\n{}",
        data.name(),
        data.len(),
        output::notes(data.notes())
    );
    output::fields(&[("data", described.trim_end().into())])
}
