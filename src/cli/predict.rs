//! `dualgap predict`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use dualgap_core::atomic_file;
use dualgap_core::certify::Verdict;
use dualgap_core::error::Result;
use dualgap_core::model::{Assessment, Model, Predictions};
use serde_json::{Value, json};

use super::data_args::{FileArgs, check_labels};
use super::files::Files;
use super::training::confusion_text;
use super::{ExitCode, Global, output, progress};
use crate::exhibits;
use crate::report::{inert, plot};

const EXAMPLES: &str = "\
Examples:
  dualgap predict iris.json new-flowers.csv > predictions.csv
  dualgap predict iris.json builtin:iris --to predictions.csv --plot confusion.svg

Where DATA has labels, the accuracy or the error is printed too: on standard error, unless --to is given.";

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
}

impl PredictCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let model = Model::load(&self.model)?;
        let files = Files::default().reading([&self.model, &self.data]).reading(model.kernel().files());
        files.writing("--to", &self.to).plotting(&self.plot)?.check()?;
        if model.verdict() != Verdict::Certified {
            output::remark(format_args!(
                "warning: {}: the model's verdict is {}",
                self.model.display(),
                model.verdict()
            ));
        }
        let data = self.file.read_like(&self.data, &model.contents.columns)?;
        let (spinner, began) = (progress::spinner("predicting"), std::time::Instant::now());
        let predictions = model.predict(&data)?;
        let seconds = began.elapsed().as_secs_f64();
        drop(spinner);
        // Placeholders where the labels would be must not cost the user the predictions.
        let assessment = data.labels.as_ref().and_then(|_| {
            check_labels(&data, model.classes())
                .and_then(|()| Assessment::new(&predictions, &data))
                .map_err(|error| output::remark(format_args!("warning: no score: {error}")))
                .ok()
        });

        if let Some(path) = &self.to {
            atomic_file::write_with(path, |file| self.write_csv(&predictions, file))?;
        }
        match (&self.plot, assessment.as_ref().and_then(Assessment::confusion)) {
            (Some(path), Some(confusion)) => plot::save(&exhibits::assessment::confusion_figure(confusion, ""), path)?,
            (Some(_), None) => output::remark("warning: --plot: nothing is drawn without classes and their labels"),
            (None, _) => {}
        }
        let summary = assessment
            .as_ref()
            .map(|found| format!("{}\n{}", exhibits::assessment::summary(found), confusion_text(found)));
        if global.json || self.to.is_some() {
            let json = || {
                let mut json = self.to_json(&predictions);
                json["test"] = assessment.as_ref().map(Assessment::to_json).into();
                json["seconds"] = json!({"predict": seconds});
                json
            };
            global.print(json, || summary.unwrap_or_else(|| format!("{} rows predicted", predictions.len())))?;
        } else {
            output::to_stdout(|out| self.write_csv(&predictions, out))?;
            summary.into_iter().for_each(|summary| output::remark(summary.trim_end()));
        }
        Ok(ExitCode::SUCCESS)
    }

    fn to_json(&self, predictions: &Predictions) -> Value {
        let Predictions { classes, values, .. } = predictions;
        let mut json = match classes.len() {
            0 => return json!({"predictions": values[0]}),
            2 => json!({"predictions": predictions.labels(), "decision": values[0], "positive_label": classes[1]}),
            _ => {
                let scores: Vec<_> = (0..predictions.len()).map(|i| predictions.scores(i)).collect();
                json!({"predictions": predictions.labels(), "scores": scores})
            }
        };
        json["classes"] = json!(classes);
        if self.parts {
            let part = |(name, values)| json!({"name": name, "decision": values});
            json["parts"] = predictions.part_names().zip(values).map(part).collect();
        }
        json
    }

    fn write_csv(&self, predictions: &Predictions, out: &mut dyn Write) -> io::Result<()> {
        let Predictions { classes, values, winners, .. } = predictions;
        let (is_many, mut header) = (classes.len() > 2, vec!["prediction".to_owned()]);
        header.extend((classes.len() == 2).then(|| "decision".into()));
        header.extend(classes.iter().filter(|_| is_many).map(|class| format!("score {class}")));
        header
            .extend(predictions.part_names().filter(|_| is_many && self.parts).map(|name| format!("decision {name}")));
        let mut table = csv::Writer::from_writer(out);
        table.write_record(&header).map_err(io_error)?;
        for i in 0..predictions.len() {
            let scores = if is_many { predictions.scores(i) } else { Vec::new() };
            let decisions = values.iter().filter(|_| !is_many || self.parts).map(|values| values[i]);
            let label = winners.get(i).map(|&class| inert(&classes[class]));
            let numbers = scores.into_iter().chain(decisions).map(|number| number.to_string());
            table.write_record(label.into_iter().chain(numbers)).map_err(io_error)?;
        }
        table.flush()
    }
}

/// Keeps the kind of the error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
