//! `dualgap predict`

use std::io;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use dualgap_core::internal::atomic_file;
use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::model::{Assessment, Assessor, Batches, Model, Predictions};
use serde_json::{Value, json};

use super::assessment_text::{tables_text, warn_of_accuracy};
use super::curve_args::CurveArgs;
use super::data_args::{FileArgs, check_labels};
use super::files::Files;
use super::flags::as_flag;
use super::prediction_output::{RowFields, write_csv};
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

/// The batches, each of which goes to the scores and to the JSON on its way to the CSV.
struct Pass<'a> {
    batches: Batches<'a>,
    assessor: Option<Assessor<'a>>,
    fields: Option<RowFields>,
    outliers: Option<Outliers>,
    seconds: f64,
}

impl Pass<'_> {
    fn take_in(&mut self, batch: Predictions) -> Result<Predictions> {
        if let Some(assessor) = &mut self.assessor {
            assessor.add(&batch);
        }
        if let Some(outliers) = &mut self.outliers {
            outliers.add(&batch);
        }
        if let Some(fields) = &mut self.fields {
            let unwritable =
                |cause| Error::io(&std::env::temp_dir(), "write a temporary file", cause);
            fields.add(&batch).map_err(unwritable)?;
        }
        Ok(batch)
    }
}

impl Iterator for Pass<'_> {
    type Item = Result<Predictions>;

    fn next(&mut self) -> Option<Self::Item> {
        let began = Instant::now();
        let batch = self.batches.next()?;
        self.seconds += began.elapsed().as_secs_f64();
        Some(batch.and_then(|batch| self.take_in(batch)))
    }
}

/// Placeholders where the labels would be must not cost the user the predictions, so they are only warned of.
fn assessor<'a>(model: &Model, data: &'a Dataset) -> Option<Assessor<'a>> {
    if data.labels().is_none() || !is_scored(model.kind(), data) {
        return None;
    }
    check_labels(data, model.classes())
        .and_then(|()| Assessor::new(model.classes(), data))
        .inspect_err(|error| {
            output::remark(format_args!(
                "warning: no score: {}",
                error.worded(&as_flag)
            ))
        })
        .ok()
}

impl PredictCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let model = self.load()?;
        let data = self.file.read_for(&self.data, &model)?;
        let assessor = assessor(&model, &data);
        let lack = format!("{} has no labels of the model's classes", data.name());
        let lack = assessor.is_none().then_some(&*lack);
        self.curves
            .check(!model.classes().is_empty(), model.has_probabilities(), lack)?;

        let prints_csv = !global.json && self.to.is_none();
        let spinner = (!prints_csv).then(|| progress::spinner("predicting"));
        let began = Instant::now();
        let mut batches = model.predict_batches(&data)?;
        if self.parts && (prints_csv || self.to.is_some()) {
            batches = batches.with_values();
        }
        let mut pass = Pass {
            batches,
            assessor,
            fields: global.json.then(RowFields::default),
            outliers: model.kind().is_unsupervised().then(Outliers::default),
            seconds: began.elapsed().as_secs_f64(),
        };
        let rows = pass.by_ref().map(|batch| batch.map_err(io::Error::other));
        if let Some(path) = &self.to {
            atomic_file::write_with(path, |file| write_csv(&model, self.parts, rows, file))?;
        } else if prints_csv {
            output::to_stdout(|out| write_csv(&model, self.parts, rows, out))?;
        }
        // The rest, where there is no CSV or its reader has had enough.
        for batch in &mut pass {
            batch?;
        }
        drop(spinner);

        let assessment = pass.assessor.take().map(Assessor::finish).transpose()?;
        self.draw(assessment.as_ref())?;
        if let Some(assessment) = &assessment {
            warn_of_accuracy(assessment);
        }
        if let Some(fields) = pass.fields.take() {
            let others = summary_json(&model, &data, &pass, assessment.as_ref());
            let parts = (self.parts && !model.classes().is_empty()).then_some(&pass.batches);
            output::to_stdout(|out| fields.print(&model, &others, parts, out))?;
            return Ok(ExitCode::SUCCESS);
        }
        let summary = summary_text(pass.outliers, assessment.as_ref());
        match (prints_csv, summary.is_empty()) {
            (true, true) => {}
            (true, false) => output::remark(summary.trim_end()),
            (false, true) => output::print_text(&format!("{} rows predicted", data.len()))?,
            (false, false) => output::print_text(&summary)?,
        }
        if model.has_probabilities() {
            output::remark(format_args!("note: {UNCOVERED}"));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn load(&self) -> Result<Model> {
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
            let path = self.model.display();
            output::remark(format_args!(
                "warning: {path}: the model's verdict is {}",
                model.verdict()
            ));
        }
        Ok(model)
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

fn summary_json(
    model: &Model,
    data: &Dataset,
    pass: &Pass,
    assessment: Option<&Assessment>,
) -> Value {
    let mut json = json!({});
    if let [_, positive] = model.classes() {
        json["positive_label"] = json!(positive);
    }
    if !model.classes().is_empty() {
        json["classes"] = json!(model.classes());
    }
    let decided = data.notes().iter().map(ToString::to_string);
    json["notes"] = decided
        .chain(model.has_probabilities().then(|| UNCOVERED.into()))
        .collect();
    json["test"] = assessment.map(Assessment::to_json).into();
    if let Some(outliers) = pass.outliers {
        json["outliers"] = json!(outliers);
    }
    json["seconds"] = json!({"predict": pass.seconds});
    json
}

fn summary_text(outliers: Option<Outliers>, assessment: Option<&Assessment>) -> String {
    let mut text = outliers.map_or(String::new(), |outliers| format!("{outliers}\n"));
    if let Some(found) = assessment {
        text += &format!(
            "{}\n{}",
            exhibits::assessment::lines(found),
            tables_text(found)
        );
    }
    text
}
