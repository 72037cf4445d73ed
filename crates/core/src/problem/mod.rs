//! The problem that every backend is posed: a Gram matrix, targets, row weights and a [`Form`].

mod candidate;
mod decision_rule;
mod design;
mod expansion;
mod form;
mod formulation;
mod json;
mod loss;

use std::sync::Arc;

use nalgebra::DMatrix;

pub use candidate::{Candidate, Function, class_of};
pub use decision_rule::DecisionRule;
pub(crate) use design::Span;
pub use expansion::{Expansion, values_of};
pub use form::{Form, Kind, check_cost, check_nu};
pub(crate) use form::{check_nu_of_classes, greatest_nu};
pub(crate) use formulation::{Equalities, Formulation, Term};
pub(crate) use json::solution_json;
pub use loss::Loss;

use crate::error::{Result, refuse};
use crate::gram::Gram;
use crate::numeric::{Ball, BallSum, sum};

/// One SVM problem: a Gram matrix, targets, and what is minimised.
#[derive(Clone)]
pub struct Problem {
    pub(crate) gram: Arc<dyn Gram>,
    targets: Arc<[f64]>,
    weights: Option<Arc<[f64]>>,
    form: Form,
    /// nu times the total weight, which is 0 without a nu.
    nu_l: Ball,
    span: Option<Arc<Span>>,
    /// Whether a certificate's value at a row that is proved to have no loss may be as rough as f32 leaves it.
    pub(crate) allows_rough_values: bool,
}

impl Problem {
    /// For the two hinges the targets are -1 and +1. Without labels they are all 1.
    pub(crate) fn of(
        form: Form,
        gram: Arc<dyn Gram>,
        targets: Arc<[f64]>,
        weights: Option<Arc<[f64]>>,
    ) -> Result<Self> {
        assert_eq!(gram.len(), targets.len());
        assert!(weights.iter().all(|weights| weights.len() == targets.len()));
        let mut problem = Self {
            gram,
            targets,
            weights,
            form,
            nu_l: Ball::default(),
            span: None,
            allows_rough_values: false,
        };
        problem.check_rows()?;
        if let Some(nu) = form.nu() {
            problem.nu_l = problem.times_total_weight(nu)?;
        }
        let overflows = |&i: &usize| problem.cost().is_finite() && problem.cost_of(i).is_infinite();
        if let Some(i) = (0..problem.len()).find(overflows) {
            refuse!("row {}: C times the weight overflows", i + 1);
        }
        Ok(problem)
    }

    /// A problem of the C form, with a bias and equal weights.
    #[cfg(test)]
    pub(crate) fn new(
        gram: Arc<dyn Gram>,
        targets: Vec<f64>,
        loss: Loss,
        cost: f64,
    ) -> Result<Self> {
        Self::of(Form::at_cost(loss, cost, true)?, gram, targets.into(), None)
    }

    /// The same problem at another C.
    pub fn with_cost(&self, cost: f64) -> Result<Self> {
        let form = match self.form {
            Form::NuSvr { nu, .. } => Form::nu_svr(nu, cost)?,
            form if form.nu().is_some() => {
                refuse!("{} has no C to set; nu takes its place", self.kind())
            }
            form => Form::at_cost(form.loss(), cost, form.has_bias())?,
        };
        if let Form::LeastSquares { .. } = form {
            refuse!("C = inf is the hard margin, which the squared loss does not have");
        }
        self.with_form(form)
    }

    /// The same rows in another form.
    pub(crate) fn with_form(&self, form: Form) -> Result<Self> {
        Self::of(
            form,
            self.gram.clone(),
            self.targets.clone(),
            self.weights.clone(),
        )
    }

    /// The same problem with other targets.
    pub(crate) fn with_targets(&self, targets: Arc<[f64]>) -> Result<Self> {
        Self::of(self.form, self.gram.clone(), targets, self.weights.clone())
    }

    /// The same problem with C_i = C weight_i.
    #[cfg(test)]
    pub(crate) fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        Self::of(self.form, self.gram, self.targets, Some(weights.into()))
    }

    /// The same problem with the same K held in another way.
    pub(crate) fn with_gram(&self, gram: Arc<dyn Gram>) -> Self {
        assert_eq!(gram.len(), self.len());
        Self {
            gram,
            ..self.clone()
        }
    }

    /// The same problem of the C form, with or without its free bias.
    #[cfg(test)]
    pub(crate) fn with_bias(mut self, is_free: bool) -> Self {
        match &mut self.form {
            Form::SoftMargin { has_bias, .. }
            | Form::HardMargin { has_bias }
            | Form::LeastSquares { has_bias } => *has_bias = is_free,
            _ => assert!(is_free, "a nu needs the bias"),
        }
        self
    }

    fn check_rows(&self) -> Result<()> {
        let loss = self.loss();
        let (mut has_negative, mut has_positive, mut has_weight) = (false, false, false);
        for (i, &target) in self.targets.iter().enumerate() {
            let weight = self.weight(i);
            if !(weight.is_finite() && weight >= 0.0) {
                refuse!(
                    "row {}: a weight must be a finite number, 0 or above, but is {weight}",
                    i + 1
                );
            }
            if !target.is_finite() || (loss.is_of_margin() && target.abs() != 1.0) {
                refuse!(
                    "row {}: {target} is not a target for the {} loss",
                    i + 1,
                    loss.name()
                );
            }
            if weight > 0.0 {
                has_weight = true;
                has_negative |= target < 0.0;
                has_positive |= target > 0.0;
            }
        }
        if !has_weight {
            refuse!("there is no row with a weight above 0");
        }
        let has_classes = loss.is_of_margin() && !self.kind().is_unsupervised();
        if has_classes && !(has_negative && has_positive) {
            refuse!("only one class has rows with a weight above 0, and two are needed");
        }
        Ok(())
    }

    fn times_total_weight(&self, nu: f64) -> Result<Ball> {
        check_nu(nu)?;
        let weight_of = |counts: &dyn Fn(f64) -> bool| {
            let rows = (0..self.len()).filter(|&i| counts(self.targets[i]));
            BallSum::of(rows.map(|i| self.weight(i).into()))
        };
        let mut nu_l = weight_of(&|_| true) * nu;
        if !(1e-100..=1e100).contains(&nu_l.mid) {
            refuse!(
                "nu times the total weight must be from 1e-100 to 1e100, but is {:e}",
                nu_l.mid
            );
        }
        if self.kind() == Kind::NuSvc {
            let classes = [-1.0, 1.0].map(|class| weight_of(&|y| y == class));
            check_nu_of_classes(nu, classes.map(|class| class.mid))?;
            // A nu that rounding put just above the greatest stands for the greatest.
            for class in classes {
                nu_l = nu_l.min(class * 2.0);
            }
        }
        Ok(nu_l)
    }

    /// The number of samples.
    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// -1 or +1 for two classes, the response for regression, and 1 where there are no labels.
    pub fn targets(&self) -> &[f64] {
        &self.targets
    }

    /// What is minimised.
    #[inline]
    pub(crate) fn form(&self) -> Form {
        self.form
    }

    /// Which problem it is.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.form.kind()
    }

    /// The loss.
    #[inline]
    pub fn loss(&self) -> Loss {
        self.form.loss()
    }

    /// nu, which the C form does not have.
    pub fn nu(&self) -> Option<f64> {
        self.form.nu()
    }

    /// The greatest nu that these rows allow.
    pub(crate) fn greatest_nu(&self) -> f64 {
        if self.kind() != Kind::NuSvc {
            return 1.0;
        }
        let mut classes = [0.0; 2];
        for (i, &target) in self.targets.iter().enumerate() {
            classes[usize::from(target > 0.0)] += self.weight(i);
        }
        greatest_nu(classes)
    }

    /// nu times the total weight l, exactly. For nu-SVC it is at most twice the weight of either class.
    pub(crate) fn nu_l(&self) -> Ball {
        self.nu_l
    }

    /// The factor on the losses: C, which is infinite for the hard margin; 1 for nu-SVC and the one-class SVM; and
    /// 1 / (nu l) for SVDD.
    #[inline]
    pub fn cost(&self) -> f64 {
        match self.form {
            Form::SoftMargin { cost, .. } | Form::NuSvr { cost, .. } => cost,
            Form::HardMargin { .. } | Form::LeastSquares { .. } => f64::INFINITY,
            Form::NuSvc { .. } | Form::OneClass { .. } => 1.0,
            Form::Svdd { .. } => 1.0 / self.nu_l.mid,
        }
    }

    /// C_i: C times sample `i`'s weight.
    #[inline]
    pub fn cost_of(&self, i: usize) -> f64 {
        match self.weight(i) {
            0.0 => 0.0,
            weight => self.cost() * weight,
        }
    }

    /// Whether the function has a free bias, so that the dual has its equality.
    pub fn has_bias(&self) -> bool {
        self.form.has_bias()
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

    /// Whether every margin must be at least 1.
    pub fn is_hard_margin(&self) -> bool {
        matches!(self.form, Form::HardMargin { .. })
    }

    pub(crate) fn is_least_squares(&self) -> bool {
        matches!(self.form, Form::LeastSquares { .. })
    }

    pub(crate) fn gram(&self) -> &Arc<dyn Gram> {
        &self.gram
    }

    /// Turns alpha into beta, and beta into alpha. They differ by the label's sign for the two hinges only.
    pub fn flip_by_label(&self, point: &[f64]) -> Vec<f64> {
        let mut flipped = point.to_vec();
        if self.loss().is_of_margin() {
            for (value, label) in flipped.iter_mut().zip(&*self.targets) {
                *value *= label;
            }
        }
        // Adding zero turns -0 into 0.
        flipped.iter().map(|value| value + 0.0).collect()
    }

    /// An answer with LIBSVM's coefficients and bias, as an answer to this problem.
    ///
    /// LIBSVM divides those of nu-SVC by the margin rho. That is undone here, since the alphas must sum to nu l.
    /// For every other kind the two scales are one.
    pub fn from_libsvm_scale(&self, answer: Candidate) -> Candidate {
        let beta = answer.beta().or(answer.coefficients()).unwrap_or_default();
        let rho = self.nu_l.mid / sum(beta.iter().map(|beta| beta.abs()));
        if self.kind() == Kind::NuSvc && rho.is_normal() {
            return answer.times(rho);
        }
        answer
    }
}
