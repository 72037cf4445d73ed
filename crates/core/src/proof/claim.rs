//! One problem with its answer and its bounds, as a proof file states them.

use serde_json::{Value, json};

use crate::certify::{Certificate, Proved, Verdict};
use crate::problem::Problem;

/// `labels` are those of the targets -1 and 1.
pub fn claim(problem: &Problem, found: &Certificate, labels: Option<[&str; 2]>) -> Value {
    let Proved { lower, upper } = match found.verdict {
        // There is no optimum to bound.
        Verdict::NotPsd => Proved::default(),
        _ => found.widened(problem),
    };
    let mut claim = json!({
        "verdict": found.verdict,
        "gap": found.asked_gap.max(0.0),
        "lower": lower,
        "upper": upper,
        "labels": labels.map(|[negative, positive]| json!({"-1": negative, "1": positive})),
        "problem": statement(problem),
        "solution": (found.verdict != Verdict::Failed).then(|| found.solution(problem)),
    });
    if problem.is_least_squares() && found.verdict != Verdict::Failed {
        claim["solution"]["alpha"] = Value::Null;
    }
    if let Some(factor) = found.feasibility_factor() {
        claim["feasibility_factor"] = json!(factor.min(f64::MAX));
    }
    claim
}

fn statement(problem: &Problem) -> Value {
    let weights: Vec<f64> = (0..problem.len()).map(|i| problem.weight(i)).collect();
    let mut stated = json!({
        "loss": problem.loss().name(),
        "C": match problem.cost() {
            _ if !problem.kind().takes_cost() => json!(1.0),
            f64::INFINITY => json!("inf"),
            cost => json!(cost),
        },
        "bias": problem.has_bias(),
        "targets": problem.targets(),
        "weights": weights.iter().any(|&weight| weight != 1.0).then_some(&weights),
    });
    if let Some(nu) = problem.nu() {
        stated["kind"] = json!(problem.kind());
        stated["nu"] = json!(nu);
    } else if let Some((name, value)) = problem.loss().parameter() {
        stated[name] = json!(value);
    }
    stated
}
