//! The bounds for a kernel with explicit features, a given matrix or a shift. K must be known to be PSD.

use super::features::{Factors, FeatureMap};
use crate::trusted::check::Bounds;
use crate::trusted::interval::{End, point};
use crate::trusted::kernel::Gram;
use crate::trusted::problem::{Part, Setting};
use crate::trusted::vectors::{Vectors, Workers};

/// K + shift Diag(K)
pub fn shifted<T: End>(setting: &Setting, shift: f64) -> Gram<'_, T> {
    let mut gram = Gram::new(&setting.kernel, &setting.samples, setting.len);
    for entry in &mut gram.diagonal {
        *entry = &*entry + &*entry * point(shift);
    }
    gram
}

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
    let gram = shifted(setting, shift);
    let vectors = |part: &Part, beta: &[f64]| Vectors::of_gram(&gram, part, beta, by);
    parts.iter().map(|part| Bounds::of(part, vectors)).collect()
}
