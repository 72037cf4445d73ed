//! `dualgap predict`

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use dualgap_core::internal::atomic_file;
use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::inside::InsideModel;
use dualgap_core::internal::model::{Assessment, Assessor, Batches, Model, Predictions};
use serde_json::json;

use super::curve_args::CurveArgs;
use super::data_args::{FileArgs, check_labels};
use super::files::Files;
use super::prediction_output::{RowFields, write_csv};
use super::training::{tables_text, warn_of_accuracy};
use super::{ExitCode, Global, output, progress};
use crate::exhibits;
use crate::exhibits::outliers::{Outliers, is_scored};
use crate::report::plot;

const UNCOVERED: &str = "the probabilities are estimates, which the certificate does not cover";

const EXAMPLES: &str = "\
Examples:
  dualgap predict iris.json new-flowers.csv > predictions.csv
  dualgap predict iris.json builtin:iris --to predictions.csv --plot confusion.svg --roc roc.svg

Where DATA has labels, the scores against them are printed too: on standard error, unless --to is given.";

/// Apply a saved model
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct PredictCommand {
    /// A model that `train` or `tune` saved
    #[arg(value_name = "MODEL")]
    model: PathBuf,
    /// The rows to predict. A table's columns are matched by name, and its labels may be absent
    #[arg(value_name = "DATA")]
    data: PathBuf,
    /// Write the predictions to this CSV file [default: standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// For more than two classes, give every part's decision value too
    #[arg(long)]
    parts: bool,
    /// Draw the confusion matrix, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    file: FileArgs,
    #[command(flatten)]
    curves: CurveArgs,
}

/// The batches, each of which goes to the assessment and to the JSON on its way to the CSV.
struct Pass<'a> {
    batches: Batches<'a>,
    assessor: Option<Assessor<'a>>,
    fields: Option<RowFields>,
    outliers: Option<Outliers>,
    seconds: f64,
}

impl Iterator for Pass<'_> {
    type Item = Result<Predictions>;

    fn next(&mut self) -> Option<Self::Item> {
        let (began, batch) = (Instant::now(), self.batches.next()?);
        self.seconds += began.elapsed().as_secs_f64();
        Some(batch.and_then(|batch| {
            self.assessor
                .iter_mut()
                .for_each(|assessor| assessor.add(&batch));
            self.outliers
                .iter_mut()
                .for_each(|outliers| outliers.add(&batch));
            let kept = self
                .fields
                .iter_mut()
                .try_for_each(|fields| fields.add(&batch));
            kept.map(|()| batch)
                .map_err(|cause| Error::io(&std::env::temp_dir(), "write a temporary file", cause))
        }))
    }
}

impl PredictCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let model = Model::load(&self.model)?;
        let files = Files::default()
            .reading([&self.model, &self.data])
            .reading(model.kernel().files());
        self.curves
            .among(files)?
            .writing("--to", &self.to)
            .plotting(&self.plot)?
            .check()?;
        if model.verdict() != Verdict::Certified {
            output::remark(format_args!(
                "warning: {}: the model's verdict is {}",
                self.model.display(),
                model.verdict()
            ));
        }
        let data = self.file.read_like(&self.data, &model.contents().columns)?;
        // Placeholders where the labels would be must not cost the user the predictions.
        let assessor = data
            .labels()
            .as_ref()
            .filter(|_| is_scored(model.kind(), &data))
            .and_then(|_| {
                check_labels(&data, model.classes())
                    .and_then(|()| Assessor::new(model.classes(), &data))
                    .map_err(|error| output::remark(format_args!("warning: no score: {error}")))
                    .ok()
            });
        let lack = assessor
            .is_none()
            .then(|| format!("{} has no labels of the model's classes", data.name()));
        self.curves.check(
            !model.classes().is_empty(),
            model.has_probabilities(),
            lack.as_deref(),
        )?;

        let (prints_csv, began) = (!global.json && self.to.is_none(), Instant::now());
        let spinner = (!prints_csv).then(|| progress::spinner("predicting"));
        let batches = model.predict_batches(&data)?;
        let batches = if self.parts && (prints_csv || self.to.is_some()) {
            batches.with_values()
        } else {
            batches
        };
        let (fields, seconds) = (
            global.json.then(RowFields::default),
            began.elapsed().as_secs_f64(),
        );
        let outliers = model.kind().is_unsupervised().then(Outliers::default);
        let mut pass = Pass {
            batches,
            assessor,
            fields,
            outliers,
            seconds,
        };
        let rows = pass.by_ref().map(|batch| batch.map_err(io::Error::other));
        match &self.to {
            Some(path) => {
                atomic_file::write_with(path, |file| write_csv(&model, self.parts, rows, file))?
            }
            None if prints_csv => {
                output::to_stdout(|out| write_csv(&model, self.parts, rows, out))?
            }
            None => {}
        }
        // The rest, where there is no CSV or its reader has had enough.
        pass.try_for_each(|batch| batch.map(drop))?;
        drop(spinner);

        let assessment = pass.assessor.map(Assessor::finish).transpose()?;
        self.draw(assessment.as_ref())?;
        assessment.iter().for_each(warn_of_accuracy);
        let uncovered = model.has_probabilities().then_some(UNCOVERED);
        if let Some(fields) = pass.fields {
            let (classes, mut others) = (model.classes(), json!({}));
            if let [_, positive] = classes {
                others["positive_label"] = json!(positive);
            }
            if !classes.is_empty() {
                others["classes"] = json!(classes);
            }
            others["notes"] = uncovered.into_iter().collect();
            others["test"] = assessment.as_ref().map(Assessment::to_json).into();
            pass.outliers
                .iter()
                .for_each(|outliers| others["outliers"] = json!(outliers));
            others["seconds"] = json!({"predict": pass.seconds});
            let parts = (self.parts && !classes.is_empty()).then_some(&pass.batches);
            return output::to_stdout(|out| fields.print(&model, &others, parts, out))
                .map(|()| ExitCode::SUCCESS);
        }
        let summary = assessment.map(|found| {
            format!(
                "{}\n{}",
                exhibits::assessment::lines(&found),
                tables_text(&found)
            )
        });
        let summary = pass
            .outliers
            .map(|outliers| format!("{outliers}\n{}", summary.as_deref().unwrap_or_default()))
            .or(summary);
        match prints_csv {
            true => summary
                .into_iter()
                .for_each(|summary| output::remark(summary.trim_end())),
            false => output::print_text(
                &summary.unwrap_or_else(|| format!("{} rows predicted", data.len())),
            )?,
        }
        uncovered
            .into_iter()
            .for_each(|note| output::remark(format_args!("note: {note}")));
        Ok(ExitCode::SUCCESS)
    }

    fn draw(&self, assessment: Option<&Assessment>) -> Result<()> {
        match (&self.plot, assessment.and_then(Assessment::confusion)) {
            (Some(path), Some(confusion)) => {
                plot::save(&exhibits::assessment::confusion_figure(confusion, ""), path)?
            }
            (Some(_), None) => {
                output::remark("warning: --plot: nothing is drawn without classes and their labels")
            }
            (None, _) => {}
        }
        assessment.map_or(Ok(()), |assessment| self.curves.draw(assessment))
    }
}
