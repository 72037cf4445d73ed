//! The task `train`: a model for any number of classes, and its errors.

use dualgap_core::certify::Verdict;
use dualgap_core::data::Dataset;
use dualgap_core::error::{Result, refuse};
use dualgap_core::model::{Assessment, Model};
use dualgap_core::train::{Solving, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::truth::Truth;
use super::{JobContext, JobTask};
use crate::exhibits;
use crate::record::Measured;

/// Trains a model, and measures it on the training and the held-out rows.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TrainTask {
    /// Takes, of these values of C, the one that does best on the held-out rows. That flatters the test error, and is
    /// for repeating tables that were made so.
    #[serde(rename = "best_C_on_test", default)]
    costs: Vec<f64>,
    /// A table that gives the true distribution of two classes, for the exact test error: points in the data's
    /// columns, the positive class's probability in `prob`, and the density in `marginal`.
    truth: Option<String>,
}

impl JobTask for TrainTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        let truth = self.truth.as_ref().map(|name| Truth::read(&job.file(name)?, job.train)).transpose()?;
        let mut measured = Measured::default();
        if self.costs.is_empty() {
            return fit_and_measure(job.spec, job, truth.as_ref(), &mut measured).map(|()| measured);
        }
        if job.test.is_none() {
            refuse!("`best_C_on_test` needs held-out rows");
        }
        let mut trials = Vec::new();
        for &cost in &self.costs {
            let mut trial = Measured::default();
            trial.metrics.set("best_C", cost);
            fit_and_measure(&job.spec.clone().with_cost(cost), job, truth.as_ref(), &mut trial)?;
            trials.push(trial);
        }
        let error = |trial: &Measured| {
            trial.metrics.get("test_error").or(trial.metrics.get("test_rmse")).unwrap_or(f64::INFINITY)
        };
        let shortfall = trials.iter().filter_map(|trial| trial.verdict).find(|verdict| *verdict != Verdict::Certified);
        let best = trials.into_iter().min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(measured);
        Ok(Measured { verdict: shortfall.or(best.verdict), ..best })
    }
}

/// Adds the model's verdict, numbers, findings and figures to `measured`.
pub(super) fn fit_and_measure(
    spec: &Spec,
    job: &JobContext,
    truth: Option<&Truth>,
    measured: &mut Measured,
) -> Result<()> {
    let began = std::time::Instant::now();
    let trained = spec.fit(job.train, Solving::silent(job.backend, &job.limits))?;
    measured.metrics.set("seconds", began.elapsed().as_secs_f64());
    measured.verdict = Some(trained.model.verdict());
    measured.notes.extend_from_slice(&trained.notes);
    measured.exhibit.findings.extend(trained.summary());
    if trained.model.check_usable().is_err() {
        return Ok(());
    }
    measured.metrics.set("gap", trained.largest_gap());
    measured.metrics.set("support_vectors", trained.support_vectors.len() as f64);
    assess(&trained.model, "train", job.train, measured)?;
    if let Some(test) = job.test {
        let assessment = assess(&trained.model, "test", test, measured)?;
        measured
            .exhibit
            .findings
            .push(format!("On the held-out rows: {}.", exhibits::assessment::summary(&assessment)));
        if let Some(confusion) = assessment.confusion() {
            let is_many = trained.model.classes().len() > 2;
            measured.exhibit.figures.extend(is_many.then(|| {
                exhibits::assessment::confusion_figure(confusion, "Held-out rows by true and predicted label")
            }));
            measured.exhibit.tables.push(exhibits::assessment::confusion_table(confusion));
        }
    }
    if let Some(truth) = truth {
        let (error, least) = (truth.error_of(&trained.model)?, truth.bayes_error());
        measured.metrics.set("exact_error", error);
        measured.metrics.set("bayes_error", least);
        measured
            .exhibit
            .findings
            .push(format!("The exact test error is {error:.3}, where the least possible is {least:.3}."));
    }
    let reference = truth.and_then(Truth::field).map(|field| ("Bayes boundary".into(), field));
    measured.exhibit.figures.extend(exhibits::boundary::of_model(&trained, spec, job.train, reference));
    Ok(())
}

fn assess(model: &Model, part: &str, data: &Dataset, measured: &mut Measured) -> Result<Assessment> {
    let assessment = Assessment::new(&model.predict(data)?, data)?;
    match assessment {
        Assessment::Classes { accuracy, .. } => {
            measured.metrics.set(&format!("{part}_error"), 1.0 - accuracy);
            measured.metrics.set(&format!("{part}_accuracy"), accuracy);
        }
        Assessment::Regression { rmse, .. } => measured.metrics.set(&format!("{part}_rmse"), rmse),
    }
    Ok(assessment)
}
