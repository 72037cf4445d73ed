//! Least squares at lambda = 0 has no dual, so it is judged by its normal equations: the residual must be
//! orthogonal, in the rows' weights, to the constant and to every column of K, or of X.

use super::evaluate::evaluate_pair;
use super::{Certificate, Verdict, optimal_biases};
use crate::gram::Definiteness;
use crate::numeric::sum;
use crate::problem::{Function, Problem};

pub(super) fn judge(
    problem: &Problem,
    function: Function,
    bias: Option<f64>,
    asked: f64,
) -> Result<Certificate, String> {
    let beta = vec![0.0; problem.len()];
    let evaluated = evaluate_pair(&**problem.gram(), &function, &beta)?.0;
    let bias = bias.unwrap_or(optimal_biases(problem, &evaluated.values)[0]);
    let values: Vec<f64> = evaluated.values.iter().map(|value| value + bias).collect();
    let relative = normal_equations(problem, &values);
    let (verdict, note) = match problem.gram().definiteness() {
        _ if !relative.is_finite() => return Err("the answer's values overflow".into()),
        Definiteness::Unproven => (Verdict::NotPsd, Some("K is not known to be positive semi-definite".into())),
        _ if relative <= asked => (Verdict::Certified, None),
        _ => (Verdict::Uncertified, Some("K is too near to singular for lambda = 0; use a lambda above 0".into())),
    };
    let normal_equations = Some(relative);
    Ok(Certificate {
        verdict,
        note,
        beta,
        function,
        bias,
        values,
        evaluated,
        normal_equations,
        ..Certificate::failed("")
    })
}

/// The residual's greatest length along a column, over the length of y. No column's own size enters.
fn normal_equations(problem: &Problem, values: &[f64]) -> f64 {
    let residual = |i: usize| problem.weight(i).sqrt() * (problem.targets()[i] - values[i]);
    let length = |column: &[f64]| faer::ColRef::from_slice(column).norm_l2();
    let along = |column: Vec<f64>| match length(&column) {
        0.0 => 0.0,
        length => sum(column.iter().enumerate().map(|(i, x)| x / length * residual(i))).abs(),
    };
    let constant = (0..problem.len()).map(|i| f64::from(problem.has_bias()) * problem.weight(i).sqrt()).collect();
    let design = problem.design();
    let columns = design.chunks(problem.len()).map(|column| problem.whitened(column));
    let lengths =
        columns.chain([constant]).map(along).map(|length| if length.is_nan() { f64::INFINITY } else { length });
    match lengths.fold(0.0, f64::max) {
        0.0 => 0.0,
        worst => worst / length(&problem.whitened(problem.targets())),
    }
}
