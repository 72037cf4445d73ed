//! The steps from a candidate to its certificate.
//!
//! Without one pass over the function's own rows there would be no answer at all, so that pass is always finished.
//! Any other long work ends at a stop, and leaves bounds that are true but further apart.

use super::bounds::Bounds;
use super::certificate::Certificate;
use super::evaluate::Precision;
use super::few_terms;
use super::hard_margin::Scaling;
use super::least_loss::least_loss;
use super::objective::Objective;
use super::verdict::Verdict;
use crate::data::memory;
use crate::error::{Error, ErrorKind, Result};
use crate::numeric::Ball;
use crate::problem::{Candidate, Function, Problem};
use crate::stop::Stop;

/// About what the vectors of two sets of bounds take, for each row and for each explicit feature.
const BYTES_PER_ENTRY: f64 = 160.0;

/// Judges a candidate against the relative gap asked for.
///
/// A malformed candidate is no error, but gets [`Verdict::Failed`] with the reason.
pub fn certify(problem: &Problem, candidate: &Candidate, asked_gap: f64) -> Certificate {
    judge(problem, candidate, asked_gap).unwrap_or_else(Certificate::failed)
}

fn judge(problem: &Problem, candidate: &Candidate, asked: f64) -> Result<Certificate> {
    check_shape(problem, candidate).map_err(Error::new)?;
    let width = problem
        .gram()
        .features()
        .map_or(0, |features| features.vectors.width());
    memory::require(
        BYTES_PER_ENTRY * (problem.len() + width) as f64,
        "the certificate",
    )?;

    let objective = Objective::of(problem);
    // Coefficients are a dual point too, if not always a good one; weights alone leave D = 0.
    let zeros = vec![0.0; problem.len()];
    let raw = candidate
        .beta()
        .or(candidate.coefficients())
        .unwrap_or(&zeros);
    let function = candidate
        .function
        .clone()
        .unwrap_or_else(|| Function::Coefficients(raw.to_vec()));
    let repaired = objective.repair(if objective.has_norm { raw } else { &zeros });
    let prove = |beta: &[f64], precision: Precision, stop: &Stop| {
        if precision == Precision::Double && few_terms::applies(&objective, &function, beta) {
            let function = function.clone();
            let bounds = few_terms::bounds(&objective, function, candidate.bias, beta, asked, stop);
            return Ok((bounds?, None));
        }
        let beta = beta.to_vec();
        let mut bounds = Bounds::at(
            &objective,
            function.clone(),
            candidate.bias,
            beta,
            precision,
            stop,
        )?;
        let scaling = sharpen(&mut bounds, asked, stop);
        Ok::<_, Error>((bounds, scaling))
    };

    let stop = Stop::current();
    let own_rows = on_rows_of(&function, &repaired.beta);
    let mut was_stopped = false;
    let mut unless_stopped = |proved: Result<_>| {
        let kind = proved.as_ref().err().map(Error::kind);
        was_stopped |= matches!(kind, Some(ErrorKind::Interrupted | ErrorKind::TimeLimit));
        proved.ok()
    };
    let mut proved = None;
    if own_rows != repaired.beta {
        proved = unless_stopped(prove(&repaired.beta, Precision::Double, &stop));
    }
    let (mut bounds, mut scaling) = match proved {
        Some(proved) => proved,
        None => prove(&own_rows, Precision::Double, &Stop::new())?,
    };
    if bounds.needs_more_precision(scaling, asked)
        && let Some(closer) = unless_stopped(prove(&repaired.beta, Precision::DoubleDouble, &stop))
    {
        (bounds, scaling) = closer;
    }

    let mut found = Certificate::new(bounds, &repaired, scaling, asked);
    if was_stopped && found.verdict == Verdict::Uncertified {
        found.note = Some("the certificate was stopped before it had its closest bounds".into());
    }
    Ok(found)
}

/// `beta`, but zero at the rows that would lengthen a pass over the function's own.
fn on_rows_of(function: &Function, beta: &[f64]) -> Vec<f64> {
    let Function::Coefficients(coefficients) = function else {
        return beta.to_vec();
    };
    let kept = |(&c, &beta): (&f64, &f64)| if c == 0.0 && beta != 0.0 { 0.0 } else { beta };
    coefficients.iter().zip(beta).map(kept).collect()
}

/// Brings the bounds nearer without a solver's help.
fn sharpen(bounds: &mut Bounds, asked: f64, stop: &Stop) -> Option<Scaling> {
    let objective = bounds.objective;
    if objective.is_hard_margin() {
        // There is no upper bound without it, so it has the token of the pass before it.
        return Some(bounds.meet_the_margin(stop));
    }
    if !objective.has_norm {
        if !bounds.is_certified(asked) {
            let residual = |i: usize| bounds.primal.residual(objective, i);
            let residuals: Vec<Ball> = (0..objective.len()).map(residual).collect();
            bounds.dual.value = least_loss(objective, &residuals).into();
        }
        return None;
    }
    let multiple = bounds.best_dual_multiple();
    if multiple != 1.0
        && let Ok(scaled) = bounds.at_multiples(1.0, multiple, &Stop::current())
    {
        *bounds = scaled;
    }
    None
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
