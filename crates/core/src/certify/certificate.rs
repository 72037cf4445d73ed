//! What the certificate found.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::evaluate::Evaluated;
use super::hard_margin::Scaling;
use super::kkt::{Kkt, Support};
use super::normal_equations::normal_equations;
use super::repair::Repair;
use super::verdict::{Verdict, is_within};
use crate::gram::Definiteness;
use crate::numeric::Ball;
use crate::problem::{Candidate, DecisionRule, Function, Problem, solution_json};

/// `lower` <= the optimum <= the function's objective <= `upper`, exactly, for the kernel's true values on the data as read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proved {
    /// It is absent where none could be proved.
    pub lower: Option<f64>,
    /// Likewise.
    pub upper: Option<f64>,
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
    pub dual: f64,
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
    pub(crate) margin: f64,
    pub(crate) margin_ceiling: Option<f64>,
    feasibility_factor: Option<f64>,
    diagonal_shift: f64,
    pub(crate) support: Support,
    pub(crate) note: Option<String>,
    /// A witness of inseparability is scaled to sum to 1 in each class.
    pub(crate) beta: Vec<f64>,
    /// The function that was judged, after any feasibility factor.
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

    /// For a hard margin: what the given function was multiplied by, so that it meets the margin. It is never below 1.
    ///
    /// The bounds and the solution are those of that multiple. The verdict is about the function as given, which is
    /// certified only if the factor too is within the asked gap of 1.
    pub fn feasibility_factor(&self) -> Option<f64> {
        self.feasibility_factor
    }

    /// The bounds are for the matrix K + shift Diag(K). The shift is 0 unless a check could not prove K itself PSD.
    pub fn diagonal_shift(&self) -> f64 {
        self.diagonal_shift
    }

    /// Sentences on what the bounds are about, where that is not quite the function or the matrix as given.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = Vec::new();
        if let Some(factor) = self.feasibility_factor.filter(|&factor| factor > 1.0) {
            caveats.push(format!(
                "the bounds and the solution are for the given function times {factor}, which makes up for its least margin"
            ));
        }
        if self.diagonal_shift > 0.0 {
            caveats.push(format!(
                "the bounds are for K + {:.1e} Diag(K), since K itself is not proved positive semi-definite",
                self.diagonal_shift
            ));
        }
        caveats
    }

    pub(super) fn new(
        bounds: Bounds,
        repaired: &Repair,
        scaling: Option<Scaling>,
        asked_gap: f64,
    ) -> Self {
        let objective = bounds.objective;
        let Bounds { primal, dual, .. } = &bounds;
        let (verdict, note) = bounds.verdict(asked_gap);
        let (gap, allowance) = bounds.gap_and_allowance();
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        let squared_norm = primal.evaluated.squared_norm.mid;
        let rule = objective.rule(primal.bias, primal.width, squared_norm);
        let mut values: Vec<f64> = primal
            .evaluated
            .values
            .iter()
            .map(|f| f + primal.bias)
            .collect();
        rule.apply(&mut values, objective.gram(), 0..);
        let rho = match rule {
            DecisionRule::NuSvc { rho } => rho,
            DecisionRule::OneClass => -primal.bias,
            _ => 1.0,
        };
        let has_ceiling = objective.is_hard_margin() || bounds.may_have_no_margin();
        let found = Self {
            verdict,
            note,
            proved: Proved {
                lower: if verdict == Verdict::NotPsd {
                    None
                } else {
                    finite(bounds.lower())
                },
                upper: finite(primal.value.upper()),
            },
            asked_gap,
            primal: primal.value.mid,
            dual: dual.value.mid,
            gap,
            allowance,
            bias_interval: objective.optimal_biases(&primal.evaluated.values),
            kkt: Kkt::of(&bounds, repaired, scaling, &values),
            margin: rho / squared_norm.max(0.0).sqrt(),
            margin_ceiling: has_ceiling.then(|| bounds.margin_ceiling()),
            feasibility_factor: scaling.map(|_| 1.0),
            diagonal_shift: match objective.gram().definiteness() {
                Definiteness::Checked { shift, .. } => shift,
                _ => 0.0,
            },
            support: Support::of(objective, &dual.point.beta),
            normal_equations: if objective.has_norm {
                None
            } else {
                normal_equations(objective.problem, &values)
            },
            bias: primal.bias,
            rule,
            values,
            unaided: None,
            beta: bounds.dual.point.beta,
            function: bounds.primal.function,
            evaluated: bounds.primal.evaluated,
        };
        found.after_scaling(scaling.map(|scaling| scaling.factor))
    }

    /// The certificate of the function that `factor` made into this one. It is never the better for it.
    pub(crate) fn after_scaling(mut self, factor: Option<f64>) -> Self {
        let (Some(earlier), Some(factor)) = (self.feasibility_factor, factor.filter(|&f| f > 1.0))
        else {
            return self;
        };
        let factor = (Ball::exact(earlier) * factor).upper();
        self.feasibility_factor = Some(factor);
        let is_near = is_within(1.0, factor, self.asked_gap, 1.0);
        if !is_near && self.verdict == Verdict::Certified {
            self.note = Some(format!(
                "as given, the function misses the margin: it must be multiplied by {factor}, which is not within the asked gap of 1"
            ));
        }
        let own = self
            .unaided
            .as_mut()
            .map(|own| (&mut own.verdict, &mut own.gap));
        for (verdict, gap) in own.into_iter().chain([(&mut self.verdict, &mut self.gap)]) {
            *gap = gap.max((factor - 1.0).min(1.0));
            if !is_near && *verdict == Verdict::Certified {
                *verdict = Verdict::Uncertified;
            }
        }
        self
    }

    /// The certificate of a solve that left no answer, for this reason.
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
            feasibility_factor: None,
            diagonal_shift: 0.0,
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

    /// The repaired dual point that the answer itself came with, signed.
    pub fn own_beta(&self) -> &[f64] {
        self.unaided.as_ref().map_or(&self.beta, |own| &own.beta)
    }

    /// This certificate, of `own`'s function with somebody else's dual point, in the place of `own`.
    pub(crate) fn in_aid_of(mut self, own: &Self) -> Self {
        self.kkt.primal_violation = own.kkt.primal_violation;
        self.kkt.box_violation = own.kkt.box_violation;
        self.kkt.equality_violation = own.kkt.equality_violation;
        Self {
            unaided: Some(Unaided {
                verdict: own.verdict,
                gap: own.gap,
                dual: own.dual,
                beta: own.beta.clone(),
            }),
            ..self.after_scaling(own.feasibility_factor)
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
    /// For a hard margin it is at least the [`feasibility_factor`](Self::feasibility_factor)'s excess over 1, up to 1.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// A bound on how far rounding, or condensing a long dual point, has moved the gap.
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
    pub(crate) fn solution(&self, problem: &Problem) -> serde_json::Value {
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
    pub fn is_settled(&self) -> bool {
        matches!(self.verdict, Verdict::Certified | Verdict::NotSeparable)
    }
}
