//! From data and a [`Spec`] to the one problem that backends solve.

use std::sync::Arc;
use std::time::Instant;

use super::Spec;
use super::advice::advice;
use super::origin::Source;
use super::targets::Targets;
use crate::certify::Certificate;
use crate::data::{Dataset, HeldOut, Samples, Scaling, split};
use crate::error::{Error, Result, refuse};
use crate::gram::Gram;
use crate::kernel;
use crate::model::{Assessment, Predictions, Sides, Transform, in_libsvm_terms};
use crate::problem::{Candidate, Expansion, Form, Problem, values_of};
use crate::remedy::{Advice, OptionName};
use crate::solver::{self, Backend, Limits, Outcome, Referee};

/// A problem, with what it takes to read its answer in the data's own terms.
#[derive(Clone)]
pub struct Posed {
    pub(crate) problem: Problem,
    /// Absent in regression.
    pub(crate) positive_label: Option<String>,
    pub(crate) negative_label: Option<String>,
    /// What the PSD check found and any repair did, in sentences.
    pub(crate) notes: Vec<String>,
    pub(crate) transform: Transform,
    /// The training samples as the kernel sees them: scaled.
    pub(crate) samples: Samples,
    /// The time from scaled samples to a Gram matrix that can be read, which is part of every solve's.
    pub(crate) seconds: f64,
    pub(super) source: Arc<Source>,
}

/// Training rows with all that is learned from them, and their checked Gram matrix.
pub(super) struct Prepared {
    pub transform: Transform,
    pub samples: Samples,
    pub gram: Arc<dyn Gram>,
    pub notes: Vec<String>,
    pub seconds: f64,
    pub source: Arc<Source>,
}

impl Spec {
    /// The problem for two classes or for regression. Its rows are the data's, in their order.
    pub fn pose(&self, data: &Dataset) -> Result<Posed> {
        let targets = Targets::of(self, data)?;
        let (sides, negative_label, positive_label) = match &targets.classes[..] {
            [] => (Sides::Response, None, None),
            [negative, positive] => (
                Sides::TWO_CLASSES,
                Some(negative.clone()),
                Some(positive.clone()),
            ),
            many => {
                let labels = data.labelled()?;
                let mut error = Error::new(format_args!(
                    "one problem has two classes, but there are {} ({}); training takes any number",
                    many.len(),
                    labels.classes()?.rarest(4)
                ));
                if labels.is_numeric() {
                    error =
                        error.with_remedy(OptionName::Loss.set("squared").saying("for regression"));
                }
                return Err(error.at(&data.name));
            }
        };
        if let Form::LeastSquares { .. } = self.form()? {
            refuse!(
                "lambda = 0 with the squared loss is no QP, but a direct solve, which only training does"
            );
        }
        let Prepared {
            transform,
            samples,
            gram,
            notes,
            seconds,
            source,
        } = self.bind(data, &targets)?;
        let problem = targets.problem(self, sides, &(0..data.len()).collect::<Vec<_>>(), gram)?;
        Ok(Posed {
            problem,
            positive_label,
            negative_label,
            notes,
            transform,
            samples,
            seconds,
            source,
        })
    }

    /// The training rows, and a seeded share of held-out ones. Each class keeps its share of both.
    pub fn hold_out(
        &self,
        mut data: Dataset,
        fraction: f64,
        seed: u64,
    ) -> Result<(Dataset, Dataset)> {
        data.provenance.held_out = Some(HeldOut { fraction, seed });
        let split = split::hold_out(&data, fraction, self.has_classes(&data), seed)?;
        Ok(Dataset {
            samples: self.kernel.splittable(&data.samples),
            ..data
        }
        .divide(&split))
    }

    /// Refuses now what [`Model::save_libsvm`](crate::Model::save_libsvm) would refuse after the training.
    pub fn check_libsvm(&self, data: &Dataset) -> Result<()> {
        let kernel = self
            .kernel
            .fit(&data.samples)
            .map_err(|error| Transform::in_data(error, data))?;
        in_libsvm_terms(
            &kernel,
            self.scale,
            self.multiclass,
            &Targets::of(self, data)?.classes,
            self.kind(),
        )
        .map(drop)
    }

    /// Refuses labels and weights that do not fit the options, such as an impossible nu. It reads no sample.
    pub fn check_labels(&self, data: &Dataset) -> Result<()> {
        Targets::of(self, data).map(drop)
    }

    pub(super) fn bind(&self, data: &Dataset, targets: &Targets) -> Result<Prepared> {
        let bind = || {
            let counted = targets.counted();
            let (mut transform, mut samples, fitting) =
                Transform::fit(&self.posed_kernel(), self.scale, data, &counted)?;
            // R^2 = 2 b + |w|^2, so no bias could hold the radius of a ball that is far from the origin.
            let is_centred = matches!(self.form()?, Form::Svdd { .. })
                && transform.centre_far_features(&mut samples, &counted)?;
            let began = Instant::now();
            let gram = transform.kernel.gram(&samples)?;
            let seconds = fitting + began.elapsed().as_secs_f64();
            let (gram, mut notes) = kernel::checked(gram, self.repair)?;
            if is_centred {
                notes.push("features that lie far from 0 are measured from their middle, which moves the ball's centre and not its radius".into());
            }
            Ok(Prepared {
                transform,
                samples,
                gram,
                notes,
                seconds,
                source: Source::of(self, data).into(),
            })
        };
        bind().map_err(|error| Transform::in_data(error, data))
    }
}

impl Posed {
    /// The label whose target is -1. Regression has none.
    pub fn negative_label(&self) -> Option<&str> {
        self.negative_label.as_deref()
    }

    /// What the PSD check found and any repair did, in sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The time from scaled samples to a Gram matrix that can be read, which is part of every solve's.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The problem, for [`certify`](crate::certify()) or for a solver of your own.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The same, at another C.
    pub fn with_cost(&self, cost: f64) -> Result<Self> {
        let problem = self.problem.with_cost(cost)?;
        Ok(Self {
            problem,
            ..self.clone()
        })
    }

    /// The label whose target is +1. Regression has none.
    pub fn positive_label(&self) -> Option<&str> {
        self.positive_label.as_deref()
    }

    /// Runs a backend and certifies its answer. It is an error if the backend declines the problem.
    pub fn solve(&self, backend: &dyn Backend, limits: &Limits) -> Result<Outcome> {
        self.solve_from(backend, limits, None)
    }

    /// [`solve`](Self::solve), from a nearby problem's answer, such as a [`Certificate::candidate`].
    pub fn solve_from(
        &self,
        backend: &dyn Backend,
        limits: &Limits,
        start: Option<Candidate>,
    ) -> Result<Outcome> {
        let mut outcome = solver::solve_from(&self.problem, backend, limits, start)?;
        outcome.solve_seconds += self.seconds;
        Ok(outcome)
    }

    /// A referee for this problem, which judges an answer also where that has no dual point, or a poor one.
    pub fn referee(&self, limits: &Limits) -> Referee {
        let mut referee = Referee::new(&self.problem, limits);
        referee.posing_seconds = self.seconds;
        referee
    }

    /// Why an answer to this problem is not certified, the likeliest cause first.
    pub fn advice(&self, outcome: &Outcome) -> Vec<Advice> {
        let is_unscaled = self.transform.scaler.method() == Scaling::None
            && !self.transform.kernel.kernel().is_precomputed();
        let unscaled = if is_unscaled {
            self.samples.as_vectors()
        } else {
            None
        };
        advice(&self.problem, outcome, unscaled.map(|vectors| &**vectors))
    }

    /// The judged function's b, whether that is free or the part of a constant feature.
    pub fn intercept(&self, certificate: &Certificate) -> f64 {
        let function = Expansion::on(&certificate.function, &**self.problem.gram());
        let constant = self.transform.kernel.apart_from_constant().1;
        let share = match (&function, self.problem.gram().features()) {
            // A constant of the kernel's own has the same feature.
            (Expansion::Features { .. }, Some(features)) if constant > 0.0 => {
                constant.sqrt() / features.vectors.row(0).values[0]
            }
            _ => 1.0,
        };
        certificate.bias + share * function.apart_from_constant(constant).1
    }

    /// The judged function's decision values at other rows.
    pub fn decision_values(&self, certificate: &Certificate, rows: &Dataset) -> Result<Vec<f64>> {
        let (function, joint) = (
            Expansion::on(&certificate.function, &**self.problem.gram()),
            with_held_out(self, rows)?,
        );
        let rows: Vec<usize> = (self.problem.len()..joint.len()).collect();
        let mut values = values_of(&[(&function, certificate.bias)], &*joint, &rows)?.remove(0);
        certificate.rule.apply_to_new(&mut values, &*joint, &rows)?;
        Ok(values)
    }
}

/// The Gram matrix over the training rows and then `held_out`'s.
pub fn with_held_out(posed: &Posed, held_out: &Dataset) -> Result<Arc<dyn Gram>> {
    posed.transform.joint(&posed.samples, held_out)
}

/// Decision values at the rows of `data` against their labels. Each row counts once, whatever its weight.
pub fn assess(posed: &Posed, values: &[f64], data: &Dataset) -> Result<Assessment> {
    let classes: Vec<String> = posed
        .negative_label
        .iter()
        .chain(&posed.positive_label)
        .cloned()
        .collect();
    let sides = if classes.is_empty() {
        Sides::Response
    } else {
        Sides::TWO_CLASSES
    };
    Assessment::weighted(
        &Predictions::new(&classes, vec![sides], vec![values.to_vec()])?,
        data,
        None,
    )
}
