//! What the certificate found.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::bounds::{Dual, Primal};
use super::evaluate::Evaluated;
use super::kkt::{self, Kkt, Support};
use super::optimal_biases;
use super::verdict::Gap;
use crate::numeric::sum;
use crate::problem::{Candidate, Function, Problem};

/// The certificate's finding, which owes nothing to the backend's claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// The gap, with its rounding allowance, is within the gap asked for.
    Certified,
    /// The bounds are valid, but too far apart.
    Uncertified,
    /// A hard margin was asked for, and the dual point is a witness that there is none.
    NotSeparable,
    /// K is not known to be positive semi-definite, so D is no bound.
    NotPsd,
    /// There is no answer to judge.
    Failed,
}

impl Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Certified => "certified",
            Self::Uncertified => "uncertified",
            Self::NotSeparable => "not_separable",
            Self::NotPsd => "not_psd",
            Self::Failed => "failed",
        })
    }
}

/// Bounds on a problem's optimum, recomputed from a candidate alone, and the verdict that they give.
///
/// Objectives are in the C form. After [`Verdict::Failed`] the numbers are NaN and the vectors empty.
#[derive(Debug, Clone)]
pub struct Certificate {
    #[doc(hidden)]
    pub verdict: Verdict,
    #[doc(hidden)]
    pub primal: f64,
    #[doc(hidden)]
    pub dual: f64,
    #[doc(hidden)]
    pub gap: f64,
    #[doc(hidden)]
    pub allowance: f64,
    #[doc(hidden)]
    pub bias_interval: [f64; 2],
    #[doc(hidden)]
    pub kkt: Kkt,
    /// 1 / |w|, which is half the width of the band.
    #[doc(hidden)]
    pub margin: f64,
    /// For a hard margin: the dual point proves that no margin is above this.
    #[doc(hidden)]
    pub margin_ceiling: Option<f64>,
    #[doc(hidden)]
    pub support: Support,
    /// Why the verdict is not "certified", where the gap alone does not say.
    #[doc(hidden)]
    pub note: Option<String>,
    /// The repaired dual point. A witness of inseparability is scaled to sum to 1 in each class.
    #[doc(hidden)]
    pub beta: Vec<f64>,
    /// The function that was judged. A hard margin's is divided by its least margin.
    pub(crate) function: Function,
    #[doc(hidden)]
    pub bias: f64,
    /// f(x_i) at the training rows, with the bias.
    #[doc(hidden)]
    pub values: Vec<f64>,
    pub(crate) evaluated: Evaluated,
    /// At lambda = 0: the residual's greatest length along a column of K or X, over the length of y.
    pub(crate) normal_equations: Option<f64>,
}

impl Certificate {
    pub(super) fn new(
        problem: &Problem,
        primal: Primal,
        dual: Dual,
        gap: Gap,
        finding: (Verdict, Option<String>),
    ) -> Self {
        let values: Vec<f64> = primal.evaluated.values.iter().map(|value| value + primal.bias).collect();
        let (kkt, (verdict, note), mut beta) = (Kkt::of(problem, &primal, &dual, &values), finding, dual.point.beta);
        let mass = sum(beta.iter().map(|beta| beta.abs()));
        if verdict == Verdict::NotSeparable && mass > 0.0 {
            let hulls = if problem.has_bias() { 2.0 } else { 1.0 };
            beta.iter_mut().for_each(|beta| *beta *= hulls / mass);
        }
        Self {
            verdict,
            primal: primal.objective.value,
            dual: dual.objective.value,
            gap: gap.value,
            allowance: gap.allowance,
            bias_interval: optimal_biases(problem, &primal.evaluated.values),
            kkt,
            margin: 1.0 / primal.evaluated.squared_norm.max(0.0).sqrt(),
            margin_ceiling: dual.ceiling.map(|ceiling| ceiling.epsilon),
            support: kkt::support(problem, &beta),
            note,
            beta,
            function: primal.function,
            bias: primal.bias,
            values,
            evaluated: primal.evaluated,
            normal_equations: None,
        }
    }

    #[doc(hidden)]
    pub fn failed(reason: impl Display) -> Self {
        Self {
            verdict: Verdict::Failed,
            primal: f64::NAN,
            dual: f64::NAN,
            gap: f64::NAN,
            allowance: f64::NAN,
            bias_interval: [f64::NAN; 2],
            kkt: Kkt::default(),
            margin: f64::NAN,
            margin_ceiling: None,
            support: Support::default(),
            note: Some(reason.to_string()),
            beta: Vec::new(),
            function: Function::Coefficients(Vec::new()),
            bias: f64::NAN,
            values: Vec::new(),
            evaluated: Evaluated::default(),
            normal_equations: None,
        }
    }

    /// The finding.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// P: an upper bound on the optimum. It is infinite where a function does not meet a hard margin.
    pub fn primal(&self) -> f64 {
        self.primal
    }

    /// D of the repaired dual point: a lower bound on the optimum.
    pub fn dual(&self) -> f64 {
        self.dual
    }

    /// (P - D) / P
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// An estimate of how far rounding may have moved the gap.
    pub fn allowance(&self) -> f64 {
        self.allowance
    }

    /// The least and the greatest bias that is optimal for the function.
    pub fn bias_interval(&self) -> [f64; 2] {
        self.bias_interval
    }

    /// The function's bias.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// The repaired dual point, signed: beta_i = y_i alpha_i.
    pub fn beta(&self) -> &[f64] {
        &self.beta
    }

    /// The function and the dual point that were judged, from which a nearby solve can start.
    pub fn candidate(&self) -> Candidate {
        Candidate { beta: Some(self.beta.clone()), function: Some(self.function.clone()), bias: Some(self.bias) }
    }

    /// f(x_i) at the training rows.
    pub fn decision_values(&self) -> &[f64] {
        &self.values
    }

    /// Why the verdict is not "certified", where the gap alone does not say.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    /// Whether more work is pointless: the answer is certified, or there is none to find.
    #[doc(hidden)]
    pub fn is_settled(&self) -> bool {
        matches!(self.verdict, Verdict::Certified | Verdict::NotSeparable)
    }

    /// The rounding allowance in the objective's own units.
    pub(crate) fn absolute_allowance(&self) -> f64 {
        self.allowance * self.primal.abs()
    }
}
