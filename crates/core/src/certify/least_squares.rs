//! Least squares at lambda = 0 has no dual. Its objective is the weighted loss, and `least_loss` bounds that from below.
//!
//! The least loss is often 0, so the gap is relative to the loss of the best constant, or of 0 without a bias.

use super::conjugate::greatest_loss;
use super::evaluate::{Precision, evaluate_pair};
use super::least_loss::{least_loss, scatter};
use super::repair::FeasiblePoint;
use super::verdict::{NOT_PSD, is_within};
use super::{Certificate, Proved, Verdict, optimal_biases};
use crate::error::Result;
use crate::gram::Definiteness;
use crate::numeric::{Ball, BallSum, sum};
use crate::problem::{Function, Problem};

pub(super) fn judge(
    problem: &Problem,
    function: Function,
    bias: Option<f64>,
    asked: f64,
) -> Result<Certificate> {
    let first = in_precision(problem, &function, bias, asked, Precision::Double)?;
    let may_gain = first.verdict == Verdict::Uncertified && first.allowance > 0.1 * asked;
    let second = may_gain
        .then(|| in_precision(problem, &function, bias, asked, Precision::DoubleDouble).ok());
    Ok(second.flatten().unwrap_or(first))
}

fn in_precision(
    problem: &Problem,
    function: &Function,
    bias: Option<f64>,
    asked: f64,
    precision: Precision,
) -> Result<Certificate> {
    let (point, rows) = (
        FeasiblePoint::near(problem, vec![0.0; problem.len()]),
        0..problem.len(),
    );
    let evaluated = evaluate_pair(&**problem.gram(), function, &point, precision)?.0;
    let bias = bias.unwrap_or(optimal_biases(problem, &evaluated.values)[0]);
    let values: Vec<Ball> = rows.clone().map(|i| evaluated.value(i) + bias).collect();
    let residuals: Vec<Ball> = values
        .iter()
        .zip(problem.targets())
        .map(|(&f, &y)| -f + y)
        .collect();
    let loss = sum(rows
        .clone()
        .map(|i| problem.weight(i) * residuals[i].mid.powi(2)));
    let upper = BallSum::of(
        rows.clone()
            .map(|i| greatest_loss(problem, i, values[i]) * problem.weight(i)),
    )
    .upper();
    let null_loss = scatter(problem, &rows.collect::<Vec<_>>(), problem.has_bias())
        .lower()
        .max(0.0);
    let lower = if is_within(0.0, upper, asked, null_loss) {
        0.0
    } else {
        least_loss(problem, &residuals)
    };
    let (verdict, note) = match problem.gram().definiteness() {
        Definiteness::Unproven => (Verdict::NotPsd, Some(NOT_PSD.into())),
        _ if is_within(lower, upper, asked, null_loss) => (Verdict::Certified, None),
        _ => (
            Verdict::Uncertified,
            Some("K is too near to singular for lambda = 0; use a lambda above 0".into()),
        ),
    };
    let relative = |excess: f64| {
        if excess <= 0.0 {
            0.0
        } else {
            excess / null_loss
        }
    };
    let values: Vec<f64> = values.iter().map(|value| value.mid).collect();
    Ok(Certificate {
        verdict,
        proved: Proved::new(
            if verdict == Verdict::NotPsd {
                f64::NAN
            } else {
                lower
            },
            upper,
        ),
        asked_gap: asked,
        primal: loss,
        dual: lower,
        gap: relative(loss - lower),
        allowance: relative(upper - loss),
        note,
        beta: point.beta,
        function: function.clone(),
        bias,
        normal_equations: Some(normal_equations(problem, &values).min(f64::MAX)),
        values,
        evaluated,
        ..Certificate::failed("")
    })
}

/// The residual's greatest length along a column, over the length of y. It is no part of the verdict.
fn normal_equations(problem: &Problem, values: &[f64]) -> f64 {
    let residual = |i: usize| problem.weight(i).sqrt() * (problem.targets()[i] - values[i]);
    let length = |column: &[f64]| faer::ColRef::from_slice(column).norm_l2();
    let along = |column: Vec<f64>| match length(&column) {
        0.0 => 0.0,
        length => sum(column
            .iter()
            .enumerate()
            .map(|(i, x)| x / length * residual(i)))
        .abs(),
    };
    let constant = (0..problem.len())
        .map(|i| f64::from(problem.has_bias()) * problem.weight(i).sqrt())
        .collect();
    let design = problem.design();
    let columns = design
        .chunks(problem.len())
        .map(|column| problem.whitened(column));
    let lengths = columns.chain([constant]).map(along).map(|length| {
        if length.is_nan() {
            f64::INFINITY
        } else {
            length
        }
    });
    match lengths.fold(0.0, f64::max) {
        0.0 => 0.0,
        worst => worst / length(&problem.whitened(problem.targets())),
    }
}
