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
mod repair;
mod separation;
mod signs;
#[cfg(test)]
mod tests;

pub use agreement::{Agreement, Finding, agreement};
pub use bias::optimal_biases;
pub use certificate::{Certificate, Verdict};
pub use evaluate::values_at;
pub use kkt::{Standing, standings};
pub use repair::repair;

use crate::gram::Definiteness;
use crate::numeric::sum;
use crate::problem::{Candidate, Function, Problem};
use bounds::Bound;
use evaluate::Evaluated;

/// Judges a candidate against the relative gap asked for.
///
/// A malformed candidate is no error, but gets [`Verdict::Failed`] with the reason.
pub fn certify(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Certificate {
    if let Err(reason) = check_shape(problem, candidate) {
        return Certificate::failed(reason);
    }
    // Coefficients are a dual point too, if not always a good one; weights alone leave D = 0.
    let zeros = vec![0.0; if candidate.beta.is_some() { 0 } else { problem.len() }];
    let raw = match (&candidate.beta, &candidate.function) {
        (Some(beta), _) | (None, Some(Function::Coefficients(beta))) => beta,
        _ => &zeros,
    };
    let mut function = candidate.function.clone().unwrap_or_else(|| Function::Coefficients(raw.clone()));
    let repair::Repair { mut beta, box_violation, equality_violation, residual } = repair(problem, raw);
    let (mut evaluated, mut of_beta) = evaluate::evaluate_pair(&**problem.gram(), &function, &beta);
    if !(evaluated.is_finite() && of_beta.is_finite()) {
        return Certificate::failed("the answer's values overflow");
    }

    let [least, greatest] = optimal_biases(problem, &evaluated.values);
    let mut bias = candidate.bias.unwrap_or(least.midpoint(greatest));
    let (upper, primal_violation) = upper_bound(problem, &mut function, &mut evaluated, &mut bias);
    let ceiling = problem.is_hard_margin().then(|| separation::margin_ceiling(problem, &beta, &of_beta, residual));
    let is_witness = upper.value.is_infinite() && ceiling.as_ref().is_some_and(|ceiling| ceiling.is_witness);
    let raw_mass = sum(beta.iter().map(|beta| beta.abs()));
    let lower = bounds::dual(problem, &mut beta, &mut of_beta);
    let mass = sum(beta.iter().map(|beta| beta.abs()));

    let off_plane = if residual == 0.0 { 0.0 } else { bounds::off_plane(problem, residual * (mass / raw_mass), bias) };
    let indefiniteness = bounds::indefiniteness(problem, &function, &beta, upper.value, lower.value);
    let error = upper.error + lower.error + off_plane + indefiniteness;
    let (gap, allowance) = relative_gap(upper.value, lower.value, error);
    let (verdict, note) = match ceiling.as_ref().filter(|_| is_witness) {
        _ if problem.gram().definiteness() == Definiteness::Unproven => {
            (Verdict::NotPsd, Some("K is not known to be positive semi-definite, so the dual is no bound".into()))
        }
        Some(ceiling) => {
            let note = format!("the classes' hulls meet: no margin is above {:.1e}", ceiling.epsilon);
            (Verdict::NotSeparable, Some(note))
        }
        None => judge_gap(upper.value, gap, allowance, asked_gap),
    };

    let values: Vec<f64> = evaluated.values.iter().map(|value| value + bias).collect();
    let scale = if upper.value.is_normal() { upper.value } else { 1.0 };
    let stationarity = evaluated.squared_distance(&of_beta).0 / 2.0 / scale;
    let (complementary_slackness, worst_points) = kkt::complementarity(problem, &beta, &values, scale);
    if verdict == Verdict::NotSeparable && mass > 0.0 {
        let hulls = if problem.has_bias() { 2.0 } else { 1.0 };
        beta.iter_mut().for_each(|beta| *beta *= hulls / mass);
    }
    Certificate {
        verdict,
        primal: upper.value,
        dual: lower.value,
        gap,
        allowance,
        bias_interval: optimal_biases(problem, &evaluated.values),
        kkt: kkt::Kkt {
            stationarity,
            complementary_slackness,
            primal_violation,
            box_violation,
            equality_violation,
            worst_points,
        },
        margin: 1.0 / evaluated.squared_norm.max(0.0).sqrt(),
        margin_ceiling: ceiling.map(|ceiling| ceiling.epsilon),
        support: kkt::support(problem, &beta),
        note,
        beta,
        function,
        bias,
        values,
        evaluated,
    }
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

/// P, and the primal violation. A hard margin's function is first divided by its least margin, to be feasible.
fn upper_bound(problem: &Problem, function: &mut Function, evaluated: &mut Evaluated, bias: &mut f64) -> (Bound, f64) {
    if !problem.is_hard_margin() {
        return (bounds::primal(problem, evaluated, *bias), 0.0);
    }
    let (least, surely) = bounds::least_margin(problem, evaluated, *bias);
    let violation = (1.0 - least).max(0.0);
    // A function so small that its norm underflows has no digits left to scale up.
    if surely <= 0.0 || evaluated.squared_norm < f64::MIN_POSITIVE / f64::EPSILON {
        return (Bound { value: f64::INFINITY, error: 0.0 }, violation);
    }
    let (Function::Coefficients(coordinates) | Function::Weights(coordinates)) = function;
    coordinates.iter_mut().chain([bias]).for_each(|coordinate| *coordinate /= least);
    evaluated.scale(1.0 / least);
    (bounds::hard_primal(evaluated, surely / least), violation)
}

/// The gap and its allowance, both over P.
fn relative_gap(primal: f64, dual: f64, error: f64) -> (f64, f64) {
    match primal {
        // No objective is below zero, so an exact zero is the optimum.
        0.0 if error == 0.0 && dual == 0.0 => (0.0, 0.0),
        f64::INFINITY => (1.0, 0.0),
        // Underflow takes digits that the estimates of rounding do not count.
        _ if primal >= f64::MIN_POSITIVE / f64::EPSILON => ((primal - dual) / primal, error / primal),
        _ => (1.0, f64::INFINITY),
    }
}

fn judge_gap(primal: f64, gap: f64, allowance: f64, asked: f64) -> (Verdict, Option<String>) {
    let note = if primal.is_infinite() {
        Some("the function is infeasible or its objective overflows, so there is no upper bound".into())
    } else if -allowance <= gap && gap + allowance <= asked {
        return (Verdict::Certified, None);
    } else if gap < -allowance {
        Some("D exceeds P by more than rounding explains: K is not positive semi-definite".into())
    } else if allowance > asked {
        Some(format!("below resolution: rounding alone allows {allowance:.1e}, and {asked:.1e} was asked"))
    } else {
        None
    };
    (Verdict::Uncertified, note)
}
