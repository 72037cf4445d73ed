//! The proof that a matrix is positive semi-definite (Lemma 12; after Rump, *Verification of positive definiteness*, 2006).
//!
//! Scale it to M, with a unit diagonal. For any L, if E = M - L L' is diagonally dominant with a positive diagonal, then
//! E is PSD by Gershgorin's theorem, and so is M. A floating Cholesky factor of M - c I leaves E near c I.

use super::supervisor::Supervisor;
use crate::finding::Finding;
use crate::trusted::interval::{End, Interval, point};
use crate::trusted::kernel::Gram;
use crate::trusted::problem::Setting;

pub const MAX_ROWS: usize = 10_000;

/// With at most 2^14 terms, a product in `dot` is rounded at most 1 + 8 + 7 + 8 times. So for squared norms up to 1.01
/// its error is below 25 times 2^-53, underflow included (Higham 2002, section 3.1, and Cauchy-Schwarz).
const DOT_ERROR: f64 = 12.5 * f64::EPSILON;

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() > 64 {
        let half = a.len().next_power_of_two() / 2;
        return dot(&a[..half], &b[..half]) + dot(&a[half..], &b[half..]);
    }
    let mut lanes = [0.0; 8];
    for (a, b) in a.chunks(8).zip(b.chunks(8)) {
        for (lane, (a, b)) in lanes.iter_mut().zip(a.iter().zip(b)) {
            *lane += a * b;
        }
    }
    lanes.iter().sum()
}

/// Of K + shift Diag(K), on some distinct samples. K must be symmetric.
pub fn prove<T: End>(
    setting: &Setting,
    shift: f64,
    samples: &[usize],
    work: &impl Supervisor,
) -> Finding {
    let gram = Gram::<T>::new(&setting.kernel, &setting.samples, samples);
    let diagonal = Vec::from_iter(gram.diagonal.iter().map(|own| own + own * point(shift)));
    let (rows, others): (Vec<usize>, Vec<usize>) =
        (0..samples.len()).partition(|&k| diagonal[k].is_positive());
    for &k in &others {
        let i = samples[k];
        if diagonal[k].hi < T::ZERO {
            return Finding::False(format!("K[{i}][{i}] is negative"));
        }
        if let Some((j, _)) = samples
            .iter()
            .zip(gram.row(i))
            .find(|(_, entry)| !entry.is_zero())
        {
            return Finding::Open(format!(
                "K[{i}][{i}] is not surely above 0, and K[{i}][{j}] is not surely 0"
            ));
        }
    }
    let roots: Vec<_> = rows.iter().map(|&k| diagonal[k].sqrt()).collect();
    let c = 40.0 * f64::EPSILON * rows.len() as f64;
    work.begin("the PSD proof", rows.len());
    let product =
        |a: &[f64], b: &[f64]| point(dot(a, b)) + Interval::between(-DOT_ERROR, DOT_ERROR);
    // Each slack is E_ii less the magnitudes of the rest of its row.
    let mut slacks = vec![Interval::<f64>::ZERO; rows.len()];
    let mut factor: Vec<Vec<f64>> = Vec::new();
    let mut widest = 0.0f64;
    for i in (0..rows.len()).take_while(|_| work.advance()) {
        let entries = gram.row(samples[rows[i]]);
        let mut row = Vec::with_capacity(i + 1);
        for (j, earlier) in factor.iter().enumerate() {
            let entry = (&entries[rows[j]] / &roots[i] / &roots[j]).to_f64();
            let rest = &entry - product(&row, &earlier[..j]);
            // Any finite number would be sound here.
            row.push(((rest.lo + rest.hi) / 2.0 / earlier[j]).clamp(-2.0, 2.0));
            if row[j].is_nan() {
                return Finding::Open(format!(
                    "K[{}][{}] is not known well enough",
                    samples[rows[i]], samples[rows[j]]
                ));
            }
            let error = (rest - point(row[j]) * point(earlier[j])).abs();
            slacks[i] = &slacks[i] - &error;
            slacks[j] = &slacks[j] - &error;
            widest = widest.max(entry.hi - entry.lo);
        }
        // A positive pivot also bounds the row's norm, as `DOT_ERROR` needs.
        let pivot = 1.0 - c - dot(&row, &row);
        if pivot <= 0.0 {
            break;
        }
        row.push(pivot.sqrt());
        slacks[i] = &slacks[i] + (point(1.0) - product(&row, &row));
        factor.push(row);
    }
    if factor.len() == rows.len() && slacks.iter().all(Interval::is_positive) {
        return Finding::Holds;
    }
    let reason = "the matrix is indefinite, or too near to singular for its `shift`".to_owned();
    if widest > 2.0 * f64::EPSILON {
        Finding::Open(reason)
    } else {
        Finding::NotProved(reason)
    }
}
