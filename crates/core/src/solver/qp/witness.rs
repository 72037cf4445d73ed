//! Polishes a rough proof that two classes cannot be separated.
//!
//! The proof is alpha >= 0 with sum alpha_i y_i (x_i, 1) = 0. A library's ray has that only to its own
//! tolerance. Fit the labels by least squares with weights alpha: the normal equations say that
//! alpha_i (1 - y_i f_i) has it exactly. Where that is negative, drop the point and fit again.

use super::lowering::{spread, used_columns};
use crate::gram::{Factor, Subset};
use crate::problem::Problem;
use crate::vectors::{Vectors, add_scaled, dot};

const ROUNDS: usize = 8;

/// A better witness than `beta`, where there is one nearby. The certificate judges it.
pub(super) fn polished(problem: &Problem, beta: &[f64]) -> Option<Vec<f64>> {
    let alpha = problem.flip_by_label(beta);
    let largest = alpha.iter().copied().fold(0.0, f64::max);
    let support: Vec<usize> = (0..alpha.len()).filter(|&i| alpha[i] > 1e-12 * largest).collect();
    let columns = feature_columns(problem, &support)?;
    let labels: Vec<f64> = support.iter().map(|&i| problem.targets()[i]).collect();
    let mut weights: Vec<f64> = support.iter().map(|&i| alpha[i] / largest).collect();
    for _ in 0..ROUNDS {
        let roots: Vec<f64> = weights.iter().zip(&labels).map(|(weight, y)| weight.sqrt() * y).collect();
        let residual = unexplained(roots.iter().map(|root| root.abs()).collect(), &columns, &roots);
        weights = roots.iter().zip(residual).map(|(root, residual)| root.abs() * residual).collect();
        let (least, most) = weights.iter().fold((0.0_f64, 0.0_f64), |(least, most), &w| (least.min(w), most.max(w)));
        if most < 1e-10 {
            return None;
        }
        weights.iter_mut().for_each(|weight| *weight = weight.max(0.0) / most);
        if least > -f64::EPSILON * most && most > 0.1 {
            break;
        }
    }
    Some(problem.flip_by_label(&spread(alpha.len(), &support, weights)))
}

/// Features of these rows, column by column, and a column of ones for the bias.
fn feature_columns(problem: &Problem, rows: &[usize]) -> Option<Vec<Vec<f64>>> {
    let explicit = problem.gram().features().map(|features| features.vectors);
    let features: Vectors = match explicit.filter(|vectors| used_columns(vectors, rows).len() <= rows.len()) {
        Some(vectors) => vectors.select(rows),
        None => Factor::of(&*Subset::of(problem.gram(), rows)).ok()?.features(),
    };
    let used = used_columns(&features, &(0..rows.len()).collect::<Vec<_>>());
    let mut columns = vec![vec![0.0; rows.len()]; used.len()];
    for (i, row) in features.rows().enumerate() {
        row.nonzeros().for_each(|(j, value)| columns[used.partition_point(|&k| k < j)][i] = value);
    }
    Some(problem.equalities().sum.map(|_| vec![1.0; rows.len()]).into_iter().chain(columns).collect())
}

/// The part of `target` that is orthogonal to all `columns`, once their rows are multiplied by `scales`.
fn unexplained(mut target: Vec<f64>, columns: &[Vec<f64>], scales: &[f64]) -> Vec<f64> {
    let mut basis: Vec<Vec<f64>> = Vec::new();
    for column in columns {
        let mut column: Vec<f64> = column.iter().zip(scales).map(|(x, scale)| x * scale).collect();
        let before = dot(&column, &column).sqrt();
        orthogonalise(&mut column, &basis);
        let after = dot(&column, &column).sqrt();
        if after > 1e-12 * before {
            basis.push(column.into_iter().map(|x| x / after).collect());
        }
    }
    orthogonalise(&mut target, &basis);
    target
}

/// Gram-Schmidt twice over, which is orthogonal to rounding.
fn orthogonalise(vector: &mut [f64], basis: &[Vec<f64>]) {
    for unit in basis.iter().chain(basis) {
        let share = dot(vector, unit);
        add_scaled(vector, -share, unit);
    }
}
