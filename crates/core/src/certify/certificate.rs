//! What the certificate found.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::bounds::{Bounds, Primal};
use super::evaluate::Evaluated;
use super::kkt::{self, Kkt, Support, Violations};
use super::optimal_biases;
use crate::problem::{Candidate, DecisionRule, Function, Problem, solution_json};

/// The certificate's finding, which owes nothing to the backend's claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It is proved that the function's objective is within the gap asked for of the optimum.
    Certified,
    /// The bounds are valid, but too far apart.
    Uncertified,
    /// The dual point is a witness that there is no margin: no hard one, or none at so small a nu.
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

/// `lower` <= the optimum <= the function's objective <= `upper`, exactly, for the kernel's true values on the data as read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proved {
    /// It is absent where none could be proved.
    pub lower: Option<f64>,
    /// Likewise.
    pub upper: Option<f64>,
}

impl Proved {
    pub(super) fn new(lower: f64, upper: f64) -> Self {
        Self {
            lower: lower.is_finite().then_some(lower),
            upper: upper.is_finite().then_some(upper),
        }
    }
}

/// Whose dual point a certificate's lower bound came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DualSource {
    /// The answer's own.
    Answer,
    /// One that a [`Referee`](crate::Referee) found.
    Referee,
}

/// What an answer proved with its own dual point, where the certificate has another.
#[derive(Debug, Clone)]
pub(crate) struct Unaided {
    pub verdict: Verdict,
    pub gap: f64,
    pub beta: Vec<f64>,
}

/// Bounds on a problem's optimum, recomputed from a candidate alone, and the verdict that they give.
///
/// Objectives are in the C form, or those of the problem's [`Kind`](crate::Kind). After [`Verdict::Failed`] the numbers are NaN and the vectors empty.
#[derive(Debug, Clone)]
pub struct Certificate {
    pub(crate) proved: Proved,
    pub(crate) asked_gap: f64,
    pub(crate) verdict: Verdict,
    pub(crate) primal: f64,
    pub(crate) dual: f64,
    pub(crate) gap: f64,
    pub(crate) allowance: f64,
    pub(crate) bias_interval: [f64; 2],
    pub(crate) kkt: Kkt,
    /// 1 / |w|, or rho / |w|, which is half the width of the band.
    pub(crate) margin: f64,
    /// For a hard margin, or a nu that may leave none: the dual point proves that no margin is above this.
    pub(crate) margin_ceiling: Option<f64>,
    pub(crate) support: Support,
    /// Why the verdict is not "certified", where the gap alone does not say.
    pub(crate) note: Option<String>,
    /// The repaired dual point. A witness of inseparability is scaled to sum to 1 in each class.
    pub(crate) beta: Vec<f64>,
    /// The function that was judged. A hard margin's is divided by its least margin.
    pub(crate) function: Function,
    pub(crate) bias: f64,
    pub(crate) rule: DecisionRule,
    /// The decision values at the training rows.
    pub(crate) values: Vec<f64>,
    pub(crate) evaluated: Evaluated,
    /// At lambda = 0: the residual's greatest length along a column of K or X, over the length of y.
    pub(crate) normal_equations: Option<f64>,
    pub(crate) unaided: Option<Unaided>,
}

impl Certificate {
    /// The gap's parts, and the violations of feasibility.
    pub fn kkt(&self) -> &Kkt {
        &self.kkt
    }

    /// The counts of support vectors.
    pub fn support(&self) -> Support {
        self.support
    }

    /// 1 / |w|, or rho / |w|, which is half the width of the band.
    pub fn margin(&self) -> f64 {
        self.margin
    }

    /// For a hard margin, or a nu that may leave none: the dual point proves that no margin is above this.
    pub fn margin_ceiling(&self) -> Option<f64> {
        self.margin_ceiling
    }

    /// How the function's values become decision values.
    pub fn rule(&self) -> DecisionRule {
        self.rule
    }

    pub(super) fn new(
        problem: &Problem,
        bounds: Bounds,
        violations: Violations,
        asked_gap: f64,
    ) -> Self {
        let ((verdict, note), (gap, allowance)) = (
            bounds.verdict(problem, asked_gap),
            bounds.gap_and_allowance(),
        );
        let Primal { bias, rule, .. } = bounds.primal;
        let mut values: Vec<f64> = bounds
            .primal
            .evaluated
            .values
            .iter()
            .map(|value| value + bias)
            .collect();
        rule.apply(&mut values, &**problem.gram(), 0..);
        let rho = if rule == DecisionRule::OneClass {
            -bias
        } else {
            rule.rho().unwrap_or(1.0)
        };
        let has_ceiling = problem.is_hard_margin() || bounds.may_have_no_margin(problem);
        Self {
            verdict,
            proved: Proved::new(
                if verdict == Verdict::NotPsd {
                    f64::NAN
                } else {
                    bounds.lower()
                },
                bounds.primal.upper,
            ),
            asked_gap,
            primal: bounds.primal.objective,
            dual: bounds.dual.objective,
            gap,
            allowance,
            bias_interval: optimal_biases(problem, &bounds.primal.evaluated.values),
            kkt: Kkt::of(problem, &bounds, violations, &values),
            margin: rho / bounds.primal.evaluated.squared_norm.mid.max(0.0).sqrt(),
            margin_ceiling: has_ceiling.then(|| bounds.margin_ceiling(problem)),
            support: kkt::support(problem, &bounds.dual.point.beta),
            note,
            beta: bounds.dual.point.beta,
            function: bounds.primal.function,
            bias,
            rule,
            values,
            evaluated: bounds.primal.evaluated,
            unaided: None,
            normal_equations: None,
        }
    }

    #[doc(hidden)]
    pub fn failed(reason: impl Display) -> Self {
        Self {
            verdict: Verdict::Failed,
            proved: Proved::default(),
            asked_gap: f64::NAN,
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
            rule: DecisionRule::C,
            values: Vec::new(),
            evaluated: Evaluated::default(),
            unaided: None,
            normal_equations: None,
        }
    }

    /// The finding.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Whose dual point the lower bound came from.
    pub fn dual_source(&self) -> DualSource {
        if self.unaided.is_some() {
            DualSource::Referee
        } else {
            DualSource::Answer
        }
    }

    /// The finding with the answer's own dual point.
    pub fn own_verdict(&self) -> Verdict {
        self.unaided
            .as_ref()
            .map_or(self.verdict, |own| own.verdict)
    }

    /// The gap with the answer's own dual point.
    pub fn own_gap(&self) -> f64 {
        self.unaided.as_ref().map_or(self.gap, |own| own.gap)
    }

    /// This certificate, of `own`'s function with somebody else's dual point, in the place of `own`.
    #[doc(hidden)]
    pub fn in_aid_of(self, own: &Self) -> Self {
        let Kkt {
            primal_violation,
            box_violation,
            equality_violation,
            ..
        } = own.kkt;
        Self {
            unaided: Some(Unaided {
                verdict: own.verdict,
                gap: own.gap,
                beta: own.beta.clone(),
            }),
            kkt: Kkt {
                primal_violation,
                box_violation,
                equality_violation,
                ..self.kkt
            },
            ..self
        }
    }

    /// The bounds that the verdict rests on.
    pub fn proved(&self) -> Proved {
        self.proved
    }

    /// P of the function, as computed. It is infinite where a function does not meet a hard margin.
    pub fn primal(&self) -> f64 {
        self.primal
    }

    /// D of the repaired dual point, as computed.
    pub fn dual(&self) -> f64 {
        self.dual
    }

    /// (P - D) / P, or (P - D) / |D| for nu-SVC and the one-class SVM, whose optimum is negative.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// A bound on how far rounding has moved the gap.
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

    /// The margin of nu-SVC. Its decision value is f / rho, which is the C form's at C = 1 / rho.
    pub fn rho(&self) -> Option<f64> {
        self.rule.rho()
    }

    /// The half-width of nu-SVR's tube.
    pub fn epsilon(&self) -> Option<f64> {
        self.rule.epsilon()
    }

    /// R^2 of SVDD's ball.
    pub fn squared_radius(&self) -> Option<f64> {
        self.rule.squared_radius()
    }

    /// The `solution` object.
    #[doc(hidden)]
    pub fn solution(&self, problem: &Problem) -> serde_json::Value {
        solution_json(problem, &self.beta, &self.function, self.bias, self.rule)
    }

    /// The repaired dual point, signed: beta_i = y_i alpha_i.
    pub fn beta(&self) -> &[f64] {
        &self.beta
    }

    /// The function and the dual point that were judged, from which a nearby solve can start.
    pub fn candidate(&self) -> Candidate {
        Candidate {
            beta: Some(self.beta.clone()),
            function: Some(self.function.clone()),
            bias: Some(self.bias),
        }
    }

    /// f(x_i) at the training rows. For nu-SVC it is divided by rho, and for SVDD it is R^2 less the squared distance.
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
}
