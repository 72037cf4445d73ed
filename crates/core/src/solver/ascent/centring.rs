//! With a free bias, moving every sample by one vector changes only b. About their mean, the
//! products of linear features are as small as they can be, and so is their rounding.

use crate::problem::Problem;
use crate::vectors::{Vectors, add_scaled};

/// The problem's features about their mean, and that mean, where centring is possible and keeps them compact.
pub(super) fn centred_features(problem: &Problem) -> Option<(Vectors, Vec<f64>)> {
    let x = problem.gram().features().filter(|_| problem.equalities().sum == Some(0.0))?.vectors;
    if x.len().saturating_mul(x.width()) > 2 * x.values().len() || x.width() == 0 {
        return None;
    }
    let mut mean = vec![0.0; x.width()];
    x.rows().for_each(|row| row.add_to(1.0 / x.len() as f64, &mut mean));
    let mut values = vec![0.0; x.len() * x.width()];
    for (row, out) in x.rows().zip(values.chunks_mut(x.width())) {
        row.add_to(1.0, out);
        add_scaled(out, -1.0, &mean);
    }
    Some((Vectors::dense(x.len(), x.width(), values), mean))
}
