//! The problem that every backend is posed, in the C form:
//!
//! ```text
//! minimise  |w|^2 / 2 + sum C_i loss(y_i, <w, phi(x_i)> + b),   with b not penalised
//! ```
//!
//! or as one of the four kinds in `nu`.

mod candidate;
mod design;
mod expansion;
mod formulation;
mod json;
mod loss;
mod nu;
mod reading;

use std::sync::Arc;

use nalgebra::DMatrix;

pub use candidate::Candidate;
pub use candidate::{Function, class_of};
pub(crate) use design::Span;
pub use expansion::{Expansion, values_of};
pub(crate) use formulation::{Equalities, Formulation, Term};
pub(crate) use json::solution_json;
pub use loss::Loss;
pub(crate) use nu::check_nu_of_classes;
pub use nu::{Kind, check_nu};
pub use reading::Reading;

use crate::error::{Result, refuse};
use crate::gram::Gram;

/// One SVM problem: a Gram matrix, targets, a loss and its cost C.
#[derive(Clone)]
pub struct Problem {
    gram: Arc<dyn Gram>,
    targets: Arc<[f64]>,
    loss: Loss,
    cost: f64,
    weights: Option<Arc<[f64]>>,
    has_bias: bool,
    span: Option<Arc<Span>>,
    nu: Option<nu::Nu>,
}

impl Problem {
    /// A problem with a bias and equal weights. For the two hinges the targets are -1 and +1.
    pub(crate) fn new(
        gram: Arc<dyn Gram>,
        targets: Vec<f64>,
        loss: Loss,
        cost: f64,
    ) -> Result<Self> {
        assert_eq!(gram.len(), targets.len());
        Self {
            gram,
            targets: targets.into(),
            loss,
            cost,
            weights: None,
            has_bias: true,
            span: None,
            nu: None,
        }
        .checked()
    }

    /// The same problem at another C.
    pub fn with_cost(&self, cost: f64) -> Result<Self> {
        if !self.kind().takes_cost() {
            refuse!("{} has no C to set; nu takes its place", self.kind());
        }
        let problem = Self {
            cost,
            ..self.clone()
        }
        .checked()?;
        if problem.is_least_squares() {
            refuse!("C = inf is the hard margin, which the squared loss does not have");
        }
        Ok(problem)
    }

    /// The same problem with C_i = C weight_i.
    pub(crate) fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        assert!(weights.len() == self.len() && self.nu.is_none());
        Self {
            weights: Some(weights.into()),
            ..self
        }
        .checked()
    }

    /// The same problem with the same K held in another way.
    pub(crate) fn with_gram(&self, gram: Arc<dyn Gram>) -> Self {
        assert_eq!(gram.len(), self.len());
        Self {
            gram,
            ..self.clone()
        }
    }

    pub(crate) fn with_bias(self, has_bias: bool) -> Self {
        Self { has_bias, ..self }
    }

    fn checked(self) -> Result<Self> {
        if self.cost.is_nan() || self.cost <= 0.0 {
            refuse!("C must be above 0, but is {}", self.cost);
        }
        if self.cost.is_infinite() && !self.is_hard_margin() && !self.is_least_squares() {
            refuse!(
                "C = inf is the hard margin, which the {} loss does not have",
                self.loss.name()
            );
        }
        if matches!(self.loss, Loss::EpsilonInsensitive(epsilon) if !(epsilon.is_finite() && epsilon >= 0.0))
        {
            refuse!("epsilon must be a finite number, 0 or above");
        }
        if let Some(i) =
            (0..self.len()).find(|&i| !(self.weight(i).is_finite() && self.weight(i) >= 0.0))
        {
            refuse!(
                "row {}: a weight must be a finite number, 0 or above, but is {}",
                i + 1,
                self.weight(i)
            );
        }
        if let Some(i) =
            (0..self.len()).find(|&i| self.cost.is_finite() && self.cost_of(i).is_infinite())
        {
            refuse!("row {}: C times the weight overflows", i + 1);
        }
        let allowed = |y: f64| {
            if self.loss.is_of_margin() {
                y.abs() == 1.0
            } else {
                y.is_finite()
            }
        };
        if let Some(i) = self.targets.iter().position(|&y| !allowed(y)) {
            refuse!(
                "row {}: {} is not a target for the {} loss",
                i + 1,
                self.targets[i],
                self.loss.name()
            );
        }
        let counted = || {
            (0..self.len())
                .filter(|&i| self.cost_of(i) > 0.0)
                .map(|i| self.targets[i])
        };
        if counted().next().is_none() {
            refuse!("there is no row with a weight above 0");
        }
        let has_classes = self.loss.is_of_margin() && !self.kind().is_unsupervised();
        if has_classes && !(counted().any(|y| y > 0.0) && counted().any(|y| y < 0.0)) {
            refuse!("only one class has rows with a weight above 0, and two are needed");
        }
        Ok(self)
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// -1 or +1 for two classes, the response for regression, and 1 where there are no labels.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// The loss.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    /// C, which is infinite for the hard margin. It is 1 for nu-SVC and the one-class SVM, and 1 / (nu l) for SVDD.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    /// C_i: C times sample `i`'s weight.
    #[inline]
    pub fn cost_of(&self, i: usize) -> f64 {
        match self.weight(i) {
            0.0 => 0.0,
            weight => self.cost * weight,
        }
    }

    /// Whether the function has a free bias, so that the dual has its equality.
    pub fn has_bias(&self) -> bool {
        self.has_bias
    }

    /// The block K(rows, columns) of the Gram matrix.
    ///
    /// # Panics
    /// If an index is not below [`len`](Self::len).
    pub fn kernel_block(&self, rows: &[usize], columns: &[usize]) -> DMatrix<f64> {
        let mut block = DMatrix::zeros(rows.len(), columns.len());
        // K is symmetric, and nalgebra stores by column.
        self.gram.block(columns, rows, block.as_mut_slice());
        block
    }

    #[inline]
    pub(crate) fn weight(&self, i: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[i])
    }

    #[doc(hidden)]
    pub fn is_hard_margin(&self) -> bool {
        self.cost.is_infinite() && self.loss.is_of_margin()
    }

    /// Whether lambda = 0 with the squared loss. That has no dual, and only training poses it.
    pub(crate) fn is_least_squares(&self) -> bool {
        self.cost.is_infinite() && self.loss == Loss::Squared
    }

    #[doc(hidden)]
    pub fn gram(&self) -> &Arc<dyn Gram> {
        &self.gram
    }

    /// Turns alpha into beta, and beta into alpha. They differ by the label's sign for the two hinges only.
    #[doc(hidden)]
    pub fn flip_by_label(&self, point: &[f64]) -> Vec<f64> {
        let sign = |i: usize| {
            if self.loss.is_of_margin() {
                self.targets.get(i).copied().unwrap_or(1.0)
            } else {
                1.0
            }
        };
        // Adding zero turns -0 into 0.
        point
            .iter()
            .enumerate()
            .map(|(i, value)| value * sign(i) + 0.0)
            .collect()
    }
}
