//! `dualgap train`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::certify::Verdict;
use dualgap_core::error::Result;

use super::data_args::DataArgs;
use super::problem_args::ProblemArgs;
use super::training::{TrainingArgs, data_line};
use super::{ExitCode, Global, output, success_if};
use crate::exhibits;
use crate::report::plot;

const EXAMPLES: &str = "\
Examples:
  dualgap train builtin:iris --scale standard --kernel 'rbf(gamma=0.25)' -C 10 --model iris.json
  dualgap train builtin:diabetes --loss squared --lambda 0 --model diabetes.json

The limits hold for each solve. A model that is not certified is still saved, with its verdict, and the exit status is 1.";

/// Fit and save a model, for any number of classes or for regression
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TrainCommand {
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    training: TrainingArgs,
    /// Draw the boundary of two classes in the plane, or else the confusion matrix of --test, as .svg or .png
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    plot: Option<PathBuf>,
}

impl TrainCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let spec = self.problem.spec()?.with_multiclass(self.training.multiclass);
        self.plot.as_deref().map(plot::check_file_name).transpose()?;
        let (train, test) = self.training.read(&self.data, &spec)?;
        let finished = self.training.finish(&spec, &train, test.as_ref())?;
        if let Some(path) = &self.plot {
            let confusion = || Some(exhibits::assessment::confusion_figure(finished.test.as_ref()?.confusion()?, ""));
            match exhibits::boundary::of_model(&finished.trained, &spec, &train, None).or_else(confusion) {
                Some(figure) => plot::save(&figure, path)?,
                None => output::remark(
                    "warning: --plot: nothing is drawn without two classes in the plane, or classes and --test",
                ),
            }
        }
        global.print(|| finished.to_json(), || data_line(&train) + &finished.to_text())?;
        Ok(success_if(finished.trained.model.verdict() == Verdict::Certified))
    }
}
