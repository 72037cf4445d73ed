//! The bounds for a kernel with explicit features, a given matrix or a shift. K must be known to be PSD.

use super::features::{Factors, FeatureMap};
use crate::trusted::check::Bounds;
use crate::trusted::interval::{End, point, sum};
use crate::trusted::problem::{Function, Part, Setting};
use crate::trusted::vectors::{Vectors, Workers};

/// A kernel with explicit features has no shift.
pub fn bounds<T: End>(
    setting: &Setting,
    shift: f64,
    parts: &[&Part],
    by: &impl Workers,
) -> Option<Vec<Bounds<T>>> {
    if let Some(map) = FeatureMap::explicit(&setting.kernel, &setting.samples) {
        let phi = |i: usize| map.features(i, Factors::Kept);
        let vectors = |part: &Part, beta: &[f64]| Vectors::of_features(&phi, part, beta, by);
        return parts.iter().map(|part| Bounds::of(part, vectors)).collect();
    }
    let vectors = |part: &Part, beta: &[f64]| {
        Vectors::of_gram(setting, part, beta, by).map(|found| shifted(found, shift, part, beta))
    };
    parts.iter().map(|part| Bounds::of(part, vectors)).collect()
}

/// From those of K to those of K + shift Diag(K). The part's rows are distinct.
fn shifted<T: End>(mut vectors: Vectors<T>, shift: f64, part: &Part, beta: &[f64]) -> Vectors<T> {
    let added = Vec::from_iter(vectors.diagonal.iter().map(|own| own * point(shift)));
    let coefficients = match &part.function {
        Some(Function::Coefficients(coefficients)) => coefficients,
        _ => beta,
    };
    for (vector, c) in [(&mut vectors.w, coefficients), (&mut vectors.u, beta)] {
        for i in 0..c.len() {
            vector.values[i] = &vector.values[i] + &added[i] * point(c[i]);
        }
        let growth = sum((0..c.len()).map(|i| &added[i] * point(c[i]).square()));
        vector.squared_norm = &vector.squared_norm + growth;
    }
    for (own, added) in vectors.diagonal.iter_mut().zip(added) {
        *own = added + &*own;
    }
    vectors
}
