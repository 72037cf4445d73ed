//! The task `train`: a model for any number of classes, and its errors.

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::inside::InsideModel;
use dualgap_core::internal::model::{Assessment, ByClass, Model};
use dualgap_core::internal::train;
use dualgap_core::internal::train::{Solving, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use super::truth::Truth;
use crate::exhibits;
use crate::exhibits::outliers::{Outliers, is_scored};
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
    /// Whether the model gives probabilities, for a log loss, a Brier score and a reliability plot on the held-out rows.
    #[serde(default)]
    probabilities: bool,
    /// Whether the held-out rows get precision, recall, F1 and AUC, with the ROC and the precision-recall curve.
    #[serde(default)]
    curves: bool,
}

/// What is asked of a model beyond its error.
#[derive(Clone, Copy)]
pub(super) struct Extras<'a> {
    pub truth: Option<&'a Truth>,
    pub probabilities: bool,
    pub curves: bool,
}

impl Extras<'_> {
    pub fn check(self, job: &JobContext) -> Result<()> {
        match [
            ("probabilities", self.probabilities),
            ("curves", self.curves),
        ]
        .into_iter()
        .find(|(_, is_on)| *is_on)
        {
            Some((key, _)) if job.test.is_none() => refuse!("`{key}` needs held-out rows"),
            Some((key, _)) if job.spec.is_regression(job.train) => {
                refuse!("`{key}` is for classes, but this is a regression")
            }
            _ => Ok(()),
        }
    }
}

impl JobTask for TrainTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        let truth = self
            .truth
            .as_ref()
            .map(|name| Truth::read(&job.file(name)?, job.train))
            .transpose()?;
        let extras = Extras {
            truth: truth.as_ref(),
            probabilities: self.probabilities,
            curves: self.curves,
        };
        extras.check(job)?;
        let mut measured = Measured::default();
        if self.costs.is_empty() {
            return fit_and_measure(job.spec, job, extras, &mut measured).map(|()| measured);
        }
        if job.test.is_none() {
            refuse!("`best_C_on_test` needs held-out rows");
        }
        let mut trials = Vec::new();
        for &cost in &self.costs {
            let mut trial = Measured::default();
            trial.metrics.set("best_C", cost);
            fit_and_measure(&job.spec.clone().with_cost(cost), job, extras, &mut trial)?;
            trials.push(trial);
        }
        let error = |trial: &Measured| {
            trial
                .metrics
                .get("test_error")
                .or(trial.metrics.get("test_rmse"))
                .unwrap_or(f64::INFINITY)
        };
        let shortfall = trials
            .iter()
            .filter_map(|trial| trial.verdict)
            .find(|verdict| *verdict != Verdict::Certified);
        let best = trials
            .into_iter()
            .min_by(|a, b| error(a).total_cmp(&error(b)))
            .unwrap_or(measured);
        Ok(Measured {
            verdict: shortfall.or(best.verdict),
            ..best
        })
    }
}

/// Adds the model's verdict, numbers, findings and figures to `measured`.
pub(super) fn fit_and_measure(
    spec: &Spec,
    job: &JobContext,
    Extras {
        truth,
        probabilities,
        curves,
    }: Extras,
    measured: &mut Measured,
) -> Result<()> {
    let spec = &if probabilities {
        spec.clone().with_probabilities(job.seed)
    } else {
        spec.clone()
    };
    let began = std::time::Instant::now();
    let trained = train::fit(spec, job.train, Solving::silent(job.backend, &job.limits))?;
    measured
        .metrics
        .set("seconds", began.elapsed().as_secs_f64());
    measured.verdict = Some(trained.verdict());
    measured.notes.extend_from_slice(&trained.notes);
    measured.exhibit.findings.extend(trained.summary());
    if trained.model.check_usable().is_err() {
        return Ok(());
    }
    measured.metrics.set("gap", trained.largest_gap());
    measured
        .metrics
        .set("support_vectors", trained.support_vectors.len() as f64);
    for (part, data) in [("train", job.train)]
        .into_iter()
        .chain(job.test.map(|test| ("test", test)))
    {
        let outliers = Outliers::of(&trained.model, data)?;
        measured.metrics.set(
            &format!("{part}_outliers"),
            outliers.map_or(f64::NAN, Outliers::share),
        );
    }
    if is_scored(spec.kind(), job.train) {
        assess(&trained.model, "train", job.train, measured)?;
    }
    if let Some(test) = job.test.filter(|test| is_scored(spec.kind(), test)) {
        let assessment = assess(&trained.model, "test", test, measured)?;
        measured.exhibit.findings.push(format!(
            "On the held-out rows: {}.",
            exhibits::assessment::summary(&assessment)
        ));
        if let Some(confusion) = assessment.confusion() {
            let is_many = trained.model.classes().len() > 2;
            measured.exhibit.figures.extend(is_many.then(|| {
                exhibits::assessment::confusion_figure(
                    confusion,
                    "Held-out rows by true and predicted label",
                )
            }));
            measured
                .exhibit
                .tables
                .push(exhibits::assessment::confusion_table(confusion));
        }
        measured.exhibit.findings.extend(
            exhibits::assessment::warning(&assessment).map(|text| format!("There {text}.")),
        );
        add_extras(&assessment, curves, measured);
    }
    if let Some(truth) = truth {
        let error = truth.error_of(&trained.model)?;
        let least = truth.bayes_error();
        measured.metrics.set("exact_error", error);
        measured.metrics.set("bayes_error", least);
        measured.exhibit.findings.push(format!(
            "The exact test error is {error:.3}, where the least possible is {least:.3}."
        ));
    }
    let reference = truth
        .and_then(Truth::field)
        .map(|field| ("Bayes boundary".into(), field));
    measured
        .exhibit
        .figures
        .extend(exhibits::boundary::of_model(
            &trained, spec, job.train, reference,
        ));
    Ok(())
}

fn add_extras(
    assessment: &Assessment,
    curves: bool,
    Measured {
        metrics, exhibit, ..
    }: &mut Measured,
) {
    let Assessment::Classes {
        confusion,
        by_class,
        reliability,
        ..
    } = assessment
    else {
        return;
    };
    if curves {
        metrics.set("test_balanced_accuracy", by_class.balanced_accuracy());
        for (name, measure) in ByClass::MEASURES {
            metrics.set(&format!("test_{name}"), by_class.overall(measure));
        }
        exhibit
            .tables
            .push(exhibits::assessment::class_table(confusion, by_class));
        exhibit.figures.extend(exhibits::curves::roc(assessment));
        exhibit
            .figures
            .extend(exhibits::curves::precision_recall(assessment));
    }
    if let Some(found) = reliability {
        metrics.set("test_log_loss", found.log_loss());
        metrics.set("test_brier", found.brier());
        exhibit
            .figures
            .extend(exhibits::curves::reliability(assessment));
    }
}

fn assess(
    model: &Model,
    part: &str,
    data: &Dataset,
    measured: &mut Measured,
) -> Result<Assessment> {
    let assessment = model.assess(data)?;
    match assessment {
        Assessment::Classes { accuracy, .. } => {
            measured
                .metrics
                .set(&format!("{part}_error"), 1.0 - accuracy);
            measured.metrics.set(&format!("{part}_accuracy"), accuracy);
        }
        Assessment::Regression { rmse, .. } => measured.metrics.set(&format!("{part}_rmse"), rmse),
    }
    Ok(assessment)
}
