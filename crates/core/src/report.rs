//! The one report of a judged solve. `solve --json` prints it and a folder of results stores it. A job's record, a
//! model's summary of a part and Python's `Solution` are views of it.
//!
//! A number that is not finite is absent, and is null in JSON.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::certify::{Certificate, DualSource, Proved, Verdict};
use crate::problem::{Kind, Problem};
use crate::solver::{Outcome, Status};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SolveReport {
    pub schema: u32,
    #[serde(flatten)]
    pub run: Run,
    #[serde(flatten)]
    pub findings: Findings,
    pub asked_gap: f64,
    pub kind: Kind,
    pub nu: Option<f64>,
    pub lambda_form: Option<LambdaForm>,
    /// The answer's own dual point, where `solution` has the referee's.
    pub own_solution: Option<Value>,
    /// The function and the dual point that were judged, as `Candidate::from_json` reads them.
    pub solution: Option<Value>,
    pub positive_label: Option<String>,
    pub negative_label: Option<String>,
}

/// What the solver said and what the clocks showed. No answer can bear this out.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub solver: String,
    pub status: Status,
    pub detail: Option<String>,
    pub iterations: u64,
    pub kernel_evaluations: Option<u64>,
    pub solver_version: Option<String>,
    /// The one that an external solver stopped by.
    pub tolerance: Option<f64>,
    pub seconds: Seconds,
}

/// Only `certify` has the certificate in it. The last three are an external solver's clocks.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Seconds {
    pub solve: Option<f64>,
    pub certify: Option<f64>,
    pub own: Option<f64>,
    pub measured: Option<f64>,
    pub process: Option<f64>,
}

/// What the certificate found, under the names of [`Certificate`]'s methods.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Findings {
    pub verdict: Verdict,
    pub note: Option<String>,
    pub proved: Proved,
    pub dual_source: DualSource,
    pub own_verdict: Verdict,
    pub own_gap: Option<f64>,
    pub primal: Option<f64>,
    pub dual: Option<f64>,
    pub gap: Option<f64>,
    pub allowance: Option<f64>,
    /// The C whose rule is nu-SVC's.
    #[serde(rename = "implied_C")]
    pub implied_cost: Option<f64>,
    pub squared_radius: Option<f64>,
    pub bias_interval: [Option<f64>; 2],
    pub margin: Option<f64>,
    pub margin_ceiling: Option<f64>,
    /// For a hard margin: `solution` and the bounds are those of the given function times this.
    pub feasibility_factor: Option<f64>,
    /// Where the bounds are for K + shift Diag(K).
    pub diagonal_shift: Option<f64>,
    pub kkt: Option<Residuals>,
    pub support: Option<SupportCounts>,
}

/// The objectives divided by C.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LambdaForm {
    pub lambda: Option<f64>,
    pub primal: Option<f64>,
    pub dual: Option<f64>,
}

/// A [`Kkt`](crate::Kkt) that can be read back.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Residuals {
    pub stationarity: Option<f64>,
    pub complementary_slackness: Option<f64>,
    pub primal_violation: Option<f64>,
    pub box_violation: Option<f64>,
    pub equality_violation: Option<f64>,
    pub worst_points: Vec<WorstRow>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct WorstRow {
    /// Counted from 1.
    pub row: usize,
    pub alpha: Option<f64>,
    pub margin: Option<f64>,
    pub slackness: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct SupportCounts {
    pub free: usize,
    pub bounded: usize,
    pub threshold: f64,
}

pub fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

impl SolveReport {
    pub fn of(problem: &Problem, outcome: &Outcome) -> Self {
        let found = outcome.certificate();
        let cost = problem.cost();
        let lambda_form = LambdaForm {
            lambda: finite(1.0 / cost),
            primal: finite(found.primal() / cost),
            dual: finite(found.dual() / cost),
        };
        let own_alpha = found
            .unaided
            .as_ref()
            .map(|own| problem.flip_by_label(&own.beta));
        Self {
            schema: 1,
            run: Run::of(outcome),
            findings: Findings::of(found),
            asked_gap: outcome.asked_gap(),
            kind: problem.kind(),
            nu: problem.nu(),
            lambda_form: (cost.is_finite() && problem.kind().takes_cost()).then_some(lambda_form),
            own_solution: own_alpha.map(|alpha| serde_json::json!({ "alpha": alpha })),
            solution: (found.verdict() != Verdict::Failed).then(|| found.solution(problem)),
            positive_label: None,
            negative_label: None,
        }
    }

    /// With the labels of the targets 1 and -1.
    pub fn with_labels(self, positive: Option<&str>, negative: Option<&str>) -> Self {
        Self {
            positive_label: positive.map(Into::into),
            negative_label: negative.map(Into::into),
            ..self
        }
    }
}

impl Run {
    pub fn of(outcome: &Outcome) -> Self {
        let exchange = outcome.exchange();
        let times = exchange.map(|exchange| exchange.times);
        Self {
            solver: outcome.solver().into(),
            status: outcome.status(),
            detail: outcome.detail().map(Into::into),
            iterations: outcome.iterations(),
            kernel_evaluations: outcome.kernel_evaluations(),
            solver_version: exchange.and_then(|exchange| exchange.version.clone()),
            tolerance: exchange.and_then(|exchange| exchange.tolerance),
            seconds: Seconds {
                solve: finite(outcome.seconds()),
                certify: finite(outcome.certify_seconds()),
                own: times.and_then(|times| times.own),
                measured: times.and_then(|times| times.marked),
                process: times.map(|times| times.process),
            },
        }
    }
}

impl Findings {
    pub fn of(found: &Certificate) -> Self {
        let has_answer = found.verdict() != Verdict::Failed;
        let support = SupportCounts {
            free: found.support().free,
            bounded: found.support().bounded,
            threshold: found.support().threshold,
        };
        Self {
            verdict: found.verdict(),
            note: found.note().map(Into::into),
            proved: found.proved(),
            dual_source: found.dual_source(),
            own_verdict: found.own_verdict(),
            own_gap: finite(found.own_gap()),
            primal: finite(found.primal()),
            dual: finite(found.dual()),
            gap: finite(found.gap()),
            allowance: finite(found.allowance()),
            implied_cost: found
                .rho()
                .filter(|&rho| rho > 0.0)
                .and_then(|rho| finite(1.0 / rho)),
            squared_radius: found.squared_radius().and_then(finite),
            bias_interval: found.bias_interval().map(finite),
            margin: finite(found.margin()),
            margin_ceiling: found.margin_ceiling().and_then(finite),
            feasibility_factor: found.feasibility_factor().and_then(finite),
            diagonal_shift: Some(found.diagonal_shift()).filter(|&shift| shift > 0.0),
            kkt: has_answer.then(|| Residuals::of(found)),
            support: has_answer.then_some(support),
        }
    }

    pub fn support_vectors(&self) -> Option<usize> {
        self.support.map(|support| support.free + support.bounded)
    }
}

impl Residuals {
    fn of(found: &Certificate) -> Self {
        let kkt = found.kkt();
        let worst_points = kkt.worst_points.iter().map(|point| WorstRow {
            row: point.row,
            alpha: finite(point.alpha),
            margin: finite(point.margin),
            slackness: finite(point.slackness),
        });
        Self {
            stationarity: finite(kkt.stationarity),
            complementary_slackness: finite(kkt.complementary_slackness),
            primal_violation: finite(kkt.primal_violation),
            box_violation: finite(kkt.box_violation),
            equality_violation: finite(kkt.equality_violation),
            worst_points: worst_points.collect(),
        }
    }
}
