//! Exact zeros for the dual point of a library, which leaves every row a tiny coefficient.
//!
//! At the optimum a row has a coefficient or lies clear of the margin, never both. Near it, the one that should be zero is
//! the smaller of the two, each measured against its like.

use crate::certify::{Certificate, Verdict, certify};
use crate::problem::{Candidate, Problem};

/// No coefficient above this fraction of the largest is taken for zero.
const LARGEST_ZERO: f64 = 1e-3;

/// How far each row's value could move before it had a loss. It is negative where it has one.
fn clearances(problem: &Problem, found: &Certificate) -> Vec<f64> {
    let clearance = |(&target, &value): (&f64, &f64)| match problem.loss() {
        _ if problem.kind().is_unsupervised() => value,
        loss if loss.is_of_margin() => target * value - 1.0,
        loss => found.epsilon().unwrap_or(loss.epsilon()) - (target - value).abs(),
    };
    problem
        .targets()
        .iter()
        .zip(found.decision_values())
        .map(clearance)
        .collect()
}

/// The same function with a sparse dual point, if that is certified too.
pub(super) fn with_sparse_dual(problem: &Problem, answer: Candidate, gap: f64) -> Candidate {
    let found = certify(problem, &answer, gap);
    let clearances = clearances(problem, &found);
    let widest = clearances.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let largest = found
        .beta()
        .iter()
        .map(|beta| beta.abs())
        .fold(0.0, f64::max);
    let mut beta = found.beta().to_vec();
    for (beta, clearance) in beta.iter_mut().zip(clearances) {
        if beta.abs() < largest * (clearance / widest).min(LARGEST_ZERO) {
            *beta = 0.0;
        }
    }
    let sparse = Candidate {
        bias: None,
        ..found.candidate().with_beta(beta)
    };
    match certify(problem, &sparse, gap).verdict() {
        Verdict::Certified => sparse,
        _ => answer,
    }
}
