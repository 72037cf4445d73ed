//! The certificate. It takes a problem and a candidate, and proves bounds on the optimum. docs/proofs.md has the argument.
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
mod hard_margin;
mod kkt;
mod least_loss;
mod least_squares;
mod nu;
mod repair;
mod signs;
#[cfg(test)]
mod tests;
mod verdict;

pub use agreement::{Agreement, Finding, agreement};
pub use bias::optimal_biases;
pub use certificate::{Certificate, DualSource, Proved, Verdict};
pub use kkt::{Kkt, Standing, Support, standings};
pub use repair::repair;

use crate::error::{Error, Result};
use crate::problem::{Candidate, Function, Problem};
use bounds::Bounds;
use evaluate::Precision;
use kkt::Violations;

/// Judges a candidate against the relative gap asked for.
///
/// A malformed candidate is no error, but gets [`Verdict::Failed`] with the reason.
pub fn certify(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Certificate {
    judge(problem, candidate, asked_gap).unwrap_or_else(Certificate::failed)
}

fn judge(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Result<Certificate> {
    check_shape(problem, candidate).map_err(Error::new)?;
    let (function, raw) = function_and_dual_point(problem, candidate);
    if problem.is_least_squares() {
        return least_squares::judge(problem, function, candidate.bias, asked_gap);
    }
    let repaired = repair(problem, &raw);
    let prove = |precision| {
        let as_given = Bounds::at(
            problem,
            function.clone(),
            candidate.bias,
            repaired.beta.clone(),
            precision,
        )?;
        let violations = Violations::of(problem, &as_given.primal, &repaired);
        Ok::<_, Error>((at_best_multiples(problem, as_given), violations))
    };
    let mut proved = prove(Precision::Double)?;
    if proved.0.needs_more_precision(problem, asked_gap) {
        proved = prove(Precision::DoubleDouble).unwrap_or(proved);
    }
    Ok(Certificate::new(problem, proved.0, proved.1, asked_gap))
}

/// The dual point goes to the best place on its ray, and a hard margin's function to the nearest feasible one on its own.
/// A nu fixes the point's sum, and so leaves it no ray.
fn at_best_multiples(problem: &Problem, bounds: Bounds) -> Bounds {
    if problem.is_hard_margin() {
        return bounds.meeting_the_margin(problem);
    }
    match if problem.nu().is_some() {
        1.0
    } else {
        bounds.best_dual_multiple(problem)
    } {
        1.0 => bounds,
        multiple => bounds
            .at_multiples(problem, 1.0, multiple)
            .unwrap_or(bounds),
    }
}

/// Coefficients are a dual point too, if not always a good one; weights alone leave D = 0.
fn function_and_dual_point(problem: &Problem, candidate: &Candidate) -> (Function, Vec<f64>) {
    let beta = match (&candidate.beta, &candidate.function) {
        (Some(beta), _) | (None, Some(Function::Coefficients(beta))) => beta.clone(),
        _ => vec![0.0; problem.len()],
    };
    (
        candidate
            .function
            .clone()
            .unwrap_or_else(|| Function::Coefficients(beta.clone())),
        beta,
    )
}

/// Lengths and finiteness come first, since `f64::max` would drop a NaN without a trace.
pub(crate) fn check_shape(
    problem: &Problem,
    candidate: &Candidate,
) -> std::result::Result<(), String> {
    let check = |name: &str, vector: &[f64], expected: usize| {
        if vector.len() != expected {
            return Err(format!(
                "{name} has {} entries, but the problem needs {expected}",
                vector.len()
            ));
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
        (Some(Function::Coefficients(coefficients)), _) => {
            check("coefficients", coefficients, problem.len())?
        }
        (Some(Function::Weights(weights)), Some(features)) => {
            check("weights", weights, features.vectors.width())?
        }
        (Some(Function::Weights(_)), None) => {
            return Err("weights were given, but the kernel is not linear".into());
        }
        (None, _) if candidate.beta.is_none() => {
            return Err("the answer has no alpha, coefficients or weights".into());
        }
        (None, _) => {}
    }
    match candidate.bias {
        Some(bias) if !bias.is_finite() => Err(format!("the bias is {bias}")),
        Some(bias) if bias != 0.0 && !problem.has_bias() => {
            Err("a bias was given, but the problem has none".into())
        }
        _ => Ok(()),
    }
}
