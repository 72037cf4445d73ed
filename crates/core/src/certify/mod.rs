//! The referee. It takes a problem and a candidate, and recomputes everything in f64.
//!
//! For any function (w, b) and any feasible dual point beta, weak duality gives
//! D(beta) <= optimum <= P(w, b). So the gap (P - D) / P bounds the function's relative error,
//! whoever produced it. Nothing here knows of a solver, its state, or the lowering to a QP.

mod agreement;
mod bias;
mod bounds;
mod certificate;
mod conjugate;
mod evaluate;
mod kkt;
mod least_squares;
mod repair;
mod separation;
mod signs;
#[cfg(test)]
mod tests;
mod verdict;

pub use agreement::{Agreement, Finding, agreement};
pub use bias::optimal_biases;
pub use certificate::{Certificate, Verdict};
pub use kkt::{Standing, standings};
pub use repair::repair;

use crate::problem::{Candidate, Function, Problem};
use bounds::{Dual, Primal};
use verdict::{Gap, verdict};

/// Judges a candidate against the relative gap asked for.
///
/// A malformed candidate is no error, but gets [`Verdict::Failed`] with the reason.
pub fn certify(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Certificate {
    judge(problem, candidate, asked_gap).unwrap_or_else(Certificate::failed)
}

fn judge(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Result<Certificate, String> {
    check_shape(problem, candidate)?;
    let (function, raw) = function_and_dual_point(problem, candidate);
    if problem.is_least_squares() {
        return least_squares::judge(problem, function, candidate.bias, asked_gap);
    }
    let repaired = repair(problem, &raw);
    let (of_function, of_beta) = evaluate::evaluate_pair(&**problem.gram(), &function, &repaired.beta)?;
    let primal = Primal::of(problem, function, of_function, candidate.bias);
    let dual = Dual::of(problem, repaired, of_beta, &primal);
    let gap = Gap::between(&primal, &dual);
    let finding = verdict(problem, &primal, &dual, gap, asked_gap);
    Ok(Certificate::new(problem, primal, dual, gap, finding))
}

/// Coefficients are a dual point too, if not always a good one; weights alone leave D = 0.
fn function_and_dual_point(problem: &Problem, candidate: &Candidate) -> (Function, Vec<f64>) {
    let beta = match (&candidate.beta, &candidate.function) {
        (Some(beta), _) | (None, Some(Function::Coefficients(beta))) => beta.clone(),
        _ => vec![0.0; problem.len()],
    };
    (candidate.function.clone().unwrap_or_else(|| Function::Coefficients(beta.clone())), beta)
}

/// Lengths and finiteness come first, since `f64::max` would drop a NaN without a trace.
fn check_shape(problem: &Problem, candidate: &Candidate) -> Result<(), String> {
    let check = |name: &str, vector: &[f64], expected: usize| {
        if vector.len() != expected {
            return Err(format!("{name} has {} entries, but the problem needs {expected}", vector.len()));
        }
        match vector.iter().position(|entry| !entry.is_finite()) {
            Some(i) => Err(format!("entry {} of {name} is {}", i + 1, vector[i])),
            None => Ok(()),
        }
    };
    if let Some(beta) = &candidate.beta {
        check("alpha", beta, problem.len())?;
    }
    match (&candidate.function, problem.gram().features()) {
        (Some(Function::Coefficients(coefficients)), _) => check("coefficients", coefficients, problem.len())?,
        (Some(Function::Weights(weights)), Some(features)) => check("weights", weights, features.vectors.width())?,
        (Some(Function::Weights(_)), None) => return Err("weights were given, but the kernel is not linear".into()),
        (None, _) if candidate.beta.is_none() => return Err("the answer has no alpha, coefficients or weights".into()),
        (None, _) => {}
    }
    match candidate.bias {
        Some(bias) if !bias.is_finite() => Err(format!("the bias is {bias}")),
        Some(bias) if bias != 0.0 && !problem.has_bias() => Err("a bias was given, but the problem has none".into()),
        _ => Ok(()),
    }
}
