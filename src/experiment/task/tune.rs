//! The task `tune`: cross-validation on the training rows, and then the best choice's model.

use std::time::Instant;

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::model::Metric;
use dualgap_core::internal::train;
use dualgap_core::internal::train::{FoldCount, Grid, Solving, kernels_of};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use super::train::{Extras, fit_and_measure};
use crate::exhibits;
use crate::record::Measured;

/// Chooses C and the kernel by cross-validation, and measures the best choice on the held-out rows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TuneTask {
    /// The values of C to try. By default the problem's own.
    #[serde(rename = "C", default)]
    costs: Vec<f64>,
    /// Values of 1 / C, in its place.
    #[serde(default)]
    lambda: Vec<f64>,
    /// The values of nu to try. By default the problem's own, if it has one.
    #[serde(default)]
    nu: Vec<f64>,
    /// The kernels to try, where "rbf(gamma={0.1, 1})" stands for two. By default the problem's own.
    #[serde(default)]
    kernels: Vec<String>,
    /// The number of folds: 5 by default, or those of the data's `fold_column`. "loo" leaves out each row in turn.
    folds: Option<FoldCount>,
    /// Whether every point of the grid is solved to the end, also those that are proved worse than another.
    #[serde(default)]
    in_full: bool,
    /// What to choose by: "accuracy" by default, for a regression "rmse", and under the quantile loss "pinball".
    metric: Option<Metric>,
    /// The class whose "auc", "average-precision" or "f1" counts. By default the later of two, or the mean over more.
    positive: Option<String>,
    /// Whether the chosen model gives probabilities, for a log loss, a Brier score and a reliability plot on the held-out rows.
    #[serde(default)]
    probabilities: bool,
    /// Whether the held-out rows get precision, recall, F1 and AUC, with the ROC and the precision-recall curve.
    #[serde(default)]
    curves: bool,
}

impl TuneTask {
    fn grid(&self, own_cost: f64) -> Result<Grid> {
        let costs: Vec<f64> = match (&self.costs[..], &self.lambda[..]) {
            ([], []) => vec![own_cost],
            (costs, []) => costs.to_vec(),
            ([], lambdas) => lambdas.iter().map(|lambda| 1.0 / lambda).collect(),
            _ => refuse!("give `C` or `lambda`, not both"),
        };
        let kernels = self
            .kernels
            .iter()
            .map(|pattern| kernels_of(pattern))
            .collect::<Result<Vec<_>>>()?
            .concat();
        // A job's key would not cover the file, so its result could go stale unnoticed.
        if let Some(kernel) = kernels.iter().find(|kernel| !kernel.files().is_empty()) {
            refuse!("the kernel `{kernel}` reads a file, so it belongs under [problem]");
        }
        let grid = Grid::new(costs)
            .with_nus(self.nu.iter().copied())
            .with_kernels(kernels)
            .in_full(self.in_full);
        let grid = self.metric.into_iter().fold(grid, Grid::with_metric);
        let grid = self.positive.iter().fold(grid, Grid::with_positive);
        Ok(self
            .folds
            .iter()
            .fold(grid, |grid, folds| folds.set_in(grid)))
    }
}

impl JobTask for TuneTask {
    fn check(&self) -> Result<()> {
        self.grid(1.0)?.check()
    }

    fn run(&self, job: &JobContext) -> Result<Measured> {
        let began = Instant::now();
        let spec = job.spec;
        let extras = Extras {
            truth: None,
            probabilities: self.probabilities,
            curves: self.curves,
        };
        extras.check(job)?;
        let grid = self.grid(spec.cost())?.with_seed(job.seed);
        let tuning = train::cross_validate(
            spec,
            job.train,
            &grid,
            Solving::silent(job.backend, &job.limits),
        )?;
        let best = tuning.best();
        let metric = tuning.metric().to_string().replace('-', "_");
        let mut measured = Measured {
            notes: tuning.notes().iter().map(ToString::to_string).collect(),
            exhibit: exhibits::tuning::exhibit(&tuning),
            ..Measured::default()
        };
        measured.metrics.set(&format!("cv_{metric}"), best.score());
        measured
            .metrics
            .set("cv_standard_error", best.standard_error());
        for (end, bound) in ["lower", "upper"]
            .iter()
            .zip(best.proved().iter().flatten())
        {
            measured.metrics.set(&format!("cv_{metric}_{end}"), *bound);
        }
        for (name, choice) in [
            ("best", best.spec()),
            ("one_standard_error", tuning.one_standard_error().spec()),
        ] {
            measured.metrics.set(
                &format!("{name}_C"),
                if choice.kind().takes_cost() {
                    choice.cost()
                } else {
                    f64::NAN
                },
            );
            measured
                .metrics
                .set(&format!("{name}_nu"), choice.nu().unwrap_or(f64::NAN));
        }
        fit_and_measure(best.spec(), job, extras, &mut measured)?;
        measured
            .metrics
            .set("seconds", began.elapsed().as_secs_f64());
        if tuning.verdict() != Verdict::Certified {
            measured.verdict = Some(tuning.verdict());
        }
        Ok(measured)
    }
}
