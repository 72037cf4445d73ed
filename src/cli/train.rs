//! `dualgap train`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::InsideModel;
use dualgap_core::internal::model::Assessment;
use dualgap_core::internal::train::Spec;

use super::data_args::DataArgs;
use super::finished::{Finished, data_line};
use super::problem_args::ProblemArgs;
use super::training::TrainingArgs;
use super::{ExitCode, Global, interrupt, output, success_if};
use crate::exhibits::assessment::confusion_figure;
use crate::exhibits::boundary::{self, Rule};
use crate::record::exhibit::Figure;
use crate::report::plot;

const EXAMPLES: &str = "\
Examples:
  dualgap train builtin:iris --scale standard --kernel 'rbf(gamma=0.25)' -C 10 --model iris.json
  dualgap train builtin:diabetes --loss squared --lambda 0 --model diabetes.json
  dualgap train builtin:wdbc --scale standard --probabilities --test builtin:wdbc --roc roc.svg

The limits hold for each solve. A model that is not certified is still saved, with its verdict, and the exit status is 1.
After Ctrl-C it replaces no file, and is saved as NAME.interrupted.json if it would.";

/// Fit and save a model, for any number of classes or for regression
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TrainCommand {
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    /// Draw the rule over the training rows, or the confusion matrix of --test, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    training: TrainingArgs,
}

impl TrainCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let spec = self.training.completing(self.problem.spec()?);
        let files = self
            .training
            .files(&self.data, &spec)?
            .plotting(&self.plot)?;
        files.check()?;
        let (train, test) = self.training.read(&self.data, &spec)?;
        self.training
            .check_export(&spec, std::slice::from_ref(spec.kernel()), &train)?;
        interrupt::catch()?;
        let finished = self.training.finish(&spec, &train, test.as_ref(), &files)?;
        if let Some(path) = &self.plot {
            match picture(&finished, &spec, &train) {
                Some(figure) => plot::save(&figure, &finished.places.of(path))?,
                None => output::remark(
                    "warning: --plot: nothing is drawn, since there is no decision rule",
                ),
            }
        }
        match global.json {
            true => output::print_json(&finished.to_json())?,
            false => output::print_text(&(data_line(&train) + &finished.to_text()))?,
        }
        Ok(success_if(finished.trained.verdict() == Verdict::Certified))
    }
}

/// With `--test`, classes get their confusion matrix, unless they are two in the plane.
fn picture(
    Finished { trained, test, .. }: &Finished,
    spec: &Spec,
    train: &Dataset,
) -> Option<Figure> {
    let confusion = |rows: &Assessment, title| Some(confusion_figure(rows.confusion()?, title));
    let is_wanted = test.is_none() || trained.model.classes().len() <= 2;
    (is_wanted
        .then(|| boundary::of_model(trained, spec, train, None))
        .flatten())
    .or_else(|| confusion(test.as_ref()?, ""))
    .or_else(|| {
        Some(boundary::titled(
            Rule::of_model(trained, spec, train).profile()?,
            spec,
        ))
    })
    .or_else(|| confusion(&trained.model.assess(train).ok()?, "The training rows"))
}
