//! From data and a [`Spec`] to the one problem that backends solve.

use std::sync::Arc;
use std::time::Instant;

use super::Spec;
use super::goal::Goal;
use crate::certify::{Certificate, Verdict, values_at};
use crate::data::{Dataset, Labels, Samples, same_label};
use crate::error::{Result, refuse};
use crate::gram::Gram;
use crate::kernel;
use crate::model::{Sides, Transform};
use crate::problem::Problem;
use crate::solver::{self, Backend, Limits, Outcome};

/// A problem, with what it takes to read its answer in the data's own terms.
#[derive(Clone)]
pub struct Posed {
    #[doc(hidden)]
    pub problem: Problem,
    /// Absent in regression.
    #[doc(hidden)]
    pub positive_label: Option<String>,
    #[doc(hidden)]
    pub negative_label: Option<String>,
    /// What the PSD check found and any repair did, in sentences.
    #[doc(hidden)]
    pub notes: Vec<String>,
    #[doc(hidden)]
    pub transform: Transform,
    /// The training samples as the kernel sees them: scaled.
    #[doc(hidden)]
    pub samples: Samples,
    /// The time from scaled samples to a Gram matrix that can be read, which is part of every solve's.
    #[doc(hidden)]
    pub seconds: f64,
}

/// Training rows with all that is learned from them, and their checked Gram matrix.
pub(super) struct Bound {
    pub transform: Transform,
    pub samples: Samples,
    pub gram: Arc<dyn Gram>,
    pub notes: Vec<String>,
    pub seconds: f64,
}

impl Spec {
    /// The problem for two classes or for regression. Its rows are the data's, in their order.
    pub fn pose(&self, data: &Dataset) -> Result<Posed> {
        let goal = Goal::of(self, data)?;
        let (sides, negative_label, positive_label) = match &goal.classes[..] {
            [] => (Sides::Response, None, None),
            [negative, positive] => (Sides::TWO_CLASSES, Some(negative.clone()), Some(positive.clone())),
            many => {
                let numbers = if data.labelled()?.is_numeric() { ", or --loss squared for regression" } else { "" };
                refuse!(
                    "{}: one problem has two classes, but there are {} ({}); mend the labels, or use `train`{numbers}",
                    data.name,
                    many.len(),
                    data.labelled()?.classes()?.rarest(4)
                )
            }
        };
        if self.is_least_squares() {
            refuse!("lambda = 0 with the squared loss is no QP, but a direct solve; use `train`");
        }
        let Bound { transform, samples, gram, notes, seconds } = self.bind(data, &goal)?;
        let problem = goal.problem(self, sides, &(0..data.len()).collect::<Vec<_>>(), gram)?;
        Ok(Posed { problem, positive_label, negative_label, notes, transform, samples, seconds })
    }

    pub(super) fn bind(&self, data: &Dataset, goal: &Goal) -> Result<Bound> {
        let bind = || {
            let (transform, samples, fitting) = Transform::fit(&self.kernel, self.scale, data, &goal.counted())?;
            let began = Instant::now();
            let gram = transform.kernel.gram(&samples)?;
            let seconds = fitting + began.elapsed().as_secs_f64();
            let (gram, notes) = kernel::checked(gram, self.repair)?;
            Ok(Bound { transform, samples, gram, notes, seconds })
        };
        bind().map_err(|error| Transform::in_data(error, data))
    }
}

impl Posed {
    /// The problem, for [`certify`](crate::certify()) or for a solver of your own.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The label whose target is +1. Regression has none.
    pub fn positive_label(&self) -> Option<&str> {
        self.positive_label.as_deref()
    }

    /// Runs a backend and certifies its answer. It is an error if the backend declines the problem.
    pub fn solve(&self, backend: &dyn Backend, limits: &Limits) -> Result<Outcome> {
        let mut outcome = solver::solve(&self.problem, backend, limits)?;
        outcome.solve_seconds += self.seconds;
        Ok(outcome)
    }

    /// The Gram matrix over the training rows and then `held_out`'s.
    #[doc(hidden)]
    pub fn with_held_out(&self, held_out: &Dataset) -> Result<Arc<dyn Gram>> {
        self.transform.joint(&self.samples, held_out)
    }

    /// The judged function, with its bias, at each held-out row of a matrix from [`with_held_out`](Self::with_held_out).
    #[doc(hidden)]
    pub fn held_out_values(&self, certificate: &Certificate, joint: &dyn Gram) -> Vec<f64> {
        let rows: Vec<usize> = (self.problem.len()..joint.len()).collect();
        if certificate.verdict == Verdict::Failed {
            return vec![f64::NAN; rows.len()];
        }
        let values = values_at(&**self.problem.gram(), &certificate.function, joint, &rows);
        values.into_iter().map(|value| value + certificate.bias).collect()
    }

    /// Other rows' labels as this problem's targets. A label of neither class becomes NaN.
    #[doc(hidden)]
    pub fn targets_of(&self, data: &Dataset) -> Result<Vec<f64>> {
        let (Some(negative), Some(positive)) = (&self.negative_label, &self.positive_label) else {
            return data.labelled()?.numbers().map_err(|error| error.at(&data.name));
        };
        let Labels::Classes(classes) = data.labelled()? else { refuse!("{}: the labels are not classes", data.name) };
        let target = |name: &String| match () {
            () if name == negative => -1.0,
            () if same_label(name, positive) => 1.0,
            () if same_label(name, negative) => -1.0,
            () => f64::NAN,
        };
        let targets: Vec<f64> = classes.names.iter().map(target).collect();
        Ok(classes.of_row.iter().map(|&class| targets[class as usize]).collect())
    }
}
