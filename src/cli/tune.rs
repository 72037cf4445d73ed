//! `dualgap tune`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::kernel::Kernel;
use dualgap_core::internal::model::Metric;
use dualgap_core::internal::train;
use dualgap_core::internal::train::{FoldCount, Grid, kernels_of};

use super::data_args::DataArgs;
use super::finished::{Finished, data_line};
use super::output::table_text;
use super::problem_args::ProblemArgs;
use super::training::TrainingArgs;
use super::{ExitCode, Global, interrupt, output, success_if};
use crate::exhibits;
use crate::report::plot;

const EXAMPLES: &str = "\
Examples:
  dualgap tune builtin:wdbc --scale standard -C 0.01,0.1,1,10
  dualgap tune builtin:wine --scale standard --kernel 'rbf(gamma={0.01,0.1,1})' -C 0.1,1,10 --plot grid.svg --model wine.json
  dualgap tune builtin:wdbc --scale standard -C 0.01,1,100 --metric average-precision
  dualgap tune builtin:iris --kernel 'rbf(gamma=0.5)' --nu 0.1,0.3,0.5
  dualgap tune builtin:ionosphere --kernel 'rbf(gamma=0.1)' -C 1,10 --folds loo

--kernel may be repeated, and each {a,b} in it stands for a and for b. With --model, --test or --export-libsvm,
the choice is then trained on all rows.

Each score has proved bounds on that of the exactly optimal models. They prove the arithmetic of the score, and not
how a model will do on new data. A point of the grid stops early once it is proved worse than another.";

/// Choose C or nu, and the kernel, by cross-validation
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TuneCommand {
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    /// The number of folds, or loo to leave out each row in turn [default: 5, or those of --fold-column]
    #[arg(long, value_name = "K", help_heading = "Cross-validation")]
    folds: Option<FoldCount>,
    /// Solve every point of the grid to the end, also those that are proved worse than another
    #[arg(long, help_heading = "Cross-validation")]
    in_full: bool,
    /// What to choose by [default: accuracy, for a regression rmse, and under the quantile loss pinball]
    #[arg(long, value_name = "NAME", help_heading = "Cross-validation")]
    metric: Option<Metric>,
    /// The class whose auc, average-precision or f1 counts [default: the later of two, or the mean over more]
    #[arg(
        long,
        value_name = "LABEL",
        allow_hyphen_values = true,
        help_heading = "Cross-validation"
    )]
    positive: Option<String>,
    /// Draw the curve along C, or the heat map over kernels and C, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE", help_heading = "Cross-validation")]
    plot: Option<PathBuf>,
    /// Which choice becomes the model
    #[arg(
        long,
        value_name = "RULE",
        default_value = "best",
        help_heading = "Cross-validation"
    )]
    choose: Choice,
    #[command(flatten)]
    training: TrainingArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Choice {
    /// The best score
    Best,
    /// The least C, or the simplest nu, within one standard error of the best score
    OneStandardError,
}

impl TuneCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let patterns = self.problem.kernel_patterns();
        let kernels = patterns
            .iter()
            .map(|pattern| kernels_of(pattern).map_err(|error| error.at("--kernel")));
        let kernels = kernels.collect::<Result<Vec<_>>>()?.concat();
        let wants_text = kernels[0].wants_text();
        if let Some(other) = kernels
            .iter()
            .find(|kernel| kernel.wants_text() != wants_text)
        {
            refuse!(
                "--kernel: `{}` and `{other}` take different kinds of data",
                kernels[0]
            );
        }
        let spec = self
            .training
            .completing(self.problem.base()?.with_kernel(kernels[0].clone()));
        if spec.wants_probabilities() && !self.training.wants_model() {
            refuse!(
                "--probabilities is for the chosen model; pass --model, --test or --export-libsvm"
            );
        }
        let grid = Grid::new(self.problem.costs()?)
            .with_kernels(kernels.clone())
            .with_seed(self.training.solve.seed);
        let grid = grid.with_nus(self.problem.nus.iter().copied());
        let grid = grid.in_full(self.in_full);
        let grid = self
            .folds
            .iter()
            .fold(grid, |grid, folds| folds.set_in(grid));
        let grid = self.metric.into_iter().fold(grid, Grid::with_metric);
        let grid = self.positive.iter().fold(grid, Grid::with_positive);
        let files = self
            .training
            .files(&self.data, &spec)?
            .reading(kernels.iter().flat_map(Kernel::files));
        let files = files.plotting(&self.plot)?;
        files.check()?;
        let (train, test) = self.training.read(&self.data, &spec)?;
        self.training.check_export(&spec, &kernels, &train)?;

        interrupt::catch()?;
        let began = std::time::Instant::now();
        let tuning = self.training.solving("cross-validating", |solving| {
            train::cross_validate(&spec, &train, &grid, solving)
        })?;
        let seconds = began.elapsed().as_secs_f64();
        let exhibit = exhibits::tuning::exhibit(&tuning);
        let is_cut_short = interrupt::STOP.is_requested();
        for note in tuning.notes() {
            output::remark(format_args!(
                "warning: {}",
                note.worded(&super::flags::as_flag)
            ));
        }
        if let Some(path) = &self.plot {
            plot::save(&exhibit.figures[0], &files.places(!is_cut_short).of(path))?;
        }
        let chosen = match self.choose {
            Choice::Best => tuning.best(),
            Choice::OneStandardError => tuning.one_standard_error(),
        };
        let finish = || {
            self.training
                .finish(chosen.spec(), &train, test.as_ref(), &files)
        };

        if is_cut_short {
            let trials = tuning.trials();
            let finished = trials.iter().filter(|trial| !trial.stopped_early()).count();
            output::remark(format_args!(
                "warning: interrupted with {finished} of {} points of the grid scored on every fold; the bounds so far hold, and no model is trained",
                trials.len()
            ));
        }
        let finished = (self.training.wants_model() && !is_cut_short)
            .then(finish)
            .transpose()?;

        let json = || {
            let mut json = tuning.to_json();
            json["seconds"] = serde_json::json!({"tune": seconds});
            json["notes"] = serde_json::json!([train.notes(), tuning.notes()].concat());
            json["interrupted"] = is_cut_short.into();
            json["model"] = serde_json::json!(finished.as_ref().map(Finished::to_json));
            json
        };
        let text = || {
            let model = finished.as_ref().map(Finished::to_text).unwrap_or_default();
            format!(
                "{}\n{}\n{}\n\n{model}",
                data_line(&train),
                table_text(&exhibit.tables[0]),
                exhibit.findings.join("\n")
            )
        };
        global.print(json, text)?;
        let refitted = finished.map_or(Verdict::Certified, |finished| finished.trained.verdict());
        Ok(success_if(
            !is_cut_short
                && tuning.verdict() == Verdict::Certified
                && refitted == Verdict::Certified,
        ))
    }
}
