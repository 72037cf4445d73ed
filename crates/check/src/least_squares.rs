//! Lower bounds for plain least squares, which has no dual point.
//!
//! A function takes one value on equal samples, so the loss is at least the scatter of y within their groups.
//! With features X, and V the rows' weights, the least loss itself is the last pivot of [X y]' V [X y]. That matrix is
//! PSD, so a pivot of 0 has a row of zeros: its column depends on earlier ones, and is passed over.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use crate::features::{Factors, Form};
use crate::file::{Kernel, Part, Proof};
use crate::number::{Big, End, Exact, Finest, Interval, point, sum};
use crate::work::{Cost, Work};

const MAX_COLUMNS: usize = 5000;

/// For each sample, a number that it shares only with equal ones.
pub fn groups(proof: &Proof) -> Vec<usize> {
    let nodes = proof.kernel.nodes();
    let compare = |&i: &usize, &j: &usize| {
        let given = nodes.iter().map(|node| match node {
            Kernel::Features(given) => given.rows.rows[i].partial_cmp(&given.rows.rows[j]),
            Kernel::Matrix(given) => given.rows[i].partial_cmp(&given.rows[j]),
            _ => None,
        });
        let samples = proof
            .samples
            .rows
            .get(i)
            .partial_cmp(&proof.samples.rows.get(j));
        samples
            .into_iter()
            .chain(given.flatten())
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let mut order: Vec<usize> = (0..proof.len).collect();
    let mut groups = order.clone();
    // A shift gives each sample a direction of its own.
    if proof.shift == 0.0 {
        order.sort_by(compare);
        for group in order.chunk_by(|i, j| compare(i, j).is_eq()) {
            group.iter().for_each(|&i| groups[i] = group[0]);
        }
    }
    groups
}

/// The better of the two bounds. The least loss is sought only if the part claims more than the scatter.
pub fn lower<T: End>(proof: &Proof, part: &Part, groups: &[usize], work: &Work) -> Interval<T> {
    let mut rows: Vec<usize> = part.problem.counted().collect();
    rows.sort_by_key(|&k| groups[part.rows[k]]);
    let repeated = rows
        .chunk_by(|&a, &b| groups[part.rows[a]] == groups[part.rows[b]])
        .filter(|group| group.len() > 1);
    let scatter = sum(repeated.map(|group| part.problem.scatter(group)));
    let claimed = point(part.lower.unwrap_or(0.0));
    if claimed.at_most(&scatter) == Some(true)
        || Form::<T>::spanning(&proof.kernel, &proof.samples).is_none()
    {
        return scatter;
    }
    let mut least = least_loss(proof, part, work).unwrap_or(Interval::between(0.0, f64::INFINITY));
    if T::BITS == Finest::BITS
        && claimed.at_most(&least).is_none()
        && let Some(Interval { lo, hi }) =
            least_loss::<Exact>(proof, part, work).map(|exact| exact.to_f64())
    {
        least = Interval::between(lo, hi);
    }
    scatter.max(&least)
}

/// None if a pivot may or may not be 0, or if the work is over its limit.
fn least_loss<T: End>(proof: &Proof, part: &Part, work: &Work) -> Option<Interval<T>> {
    let (form, problem) = (
        Form::<T>::spanning(&proof.kernel, &proof.samples)?,
        &part.problem,
    );
    // The entries of the normal equations stay short at any precision, unless the features are inexact.
    let sizes = || problem.counted().map(|k| form.size(part.rows[k]));
    let steps = sizes()
        .map(|(stored, steps)| 2.0 * steps + stored * stored)
        .sum();
    let cost = Cost {
        steps,
        intervals: 8.0 * sizes().map(|size| size.0).fold(0.0, f64::max),
    };
    let is_exact = T::BITS == Exact::BITS;
    let is_short = is_exact && !proof.kernel.nodes().into_iter().any(is_inexact);
    if is_short {
        work.spend::<Big<1024>>(cost)
    } else {
        work.spend::<T>(cost)
    }
    .ok()?;

    let features = |k: usize| form.features(part.rows[k], Factors::Dropped);
    let mut columns = BTreeSet::new();
    for k in problem.counted() {
        columns.extend(features(k).into_iter().map(|entry| entry.0));
        (columns.len() <= MAX_COLUMNS).then_some(())?;
    }
    let columns: Vec<usize> = columns.into_iter().collect();
    let (bias, last) = (columns.len(), columns.len() + 1);
    work.spend::<T>(Cost {
        steps: (last as f64).powi(3) / 3.0,
        intervals: (last as f64).powi(2) / 2.0,
    })
    .ok()?;
    let mut matrix: Vec<Vec<Interval<T>>> =
        (0..=last).map(|i| vec![Interval::ZERO; i + 1]).collect();
    for k in problem.counted() {
        let placed = features(k)
            .into_iter()
            .map(|(j, x)| (columns.partition_point(|&other| other < j), x));
        let row: Vec<_> = placed
            .chain([
                (bias, point(problem.bias.into())),
                (last, point(problem.targets[k])),
            ])
            .collect();
        for (place, (i, x)) in row.iter().enumerate() {
            let weighted = x * point(problem.weight(k));
            row[..=place]
                .iter()
                .for_each(|(j, z)| matrix[*i][*j] = &matrix[*i][*j] + &weighted * z);
        }
    }

    // Bareiss's form (1968) keeps every entry multiplied by the latest pivot, which makes its divisions exact.
    let (meter, mut multiple) = (work.meter::<T>("least squares", last), point(1.0));
    for k in (0..last).inspect(|_| meter.advance()) {
        let column: Vec<Interval<T>> = matrix[k..].iter().map(|row| row[k].clone()).collect();
        let pivot = &column[0];
        if pivot.is_zero() {
            continue;
        }
        pivot.is_positive().then_some(())?;
        for (row, first) in matrix[k..].iter_mut().zip(&column).skip(1) {
            let ratio = if is_exact {
                first.clone()
            } else {
                first / pivot
            };
            for (entry, other) in row[k..].iter_mut().zip(&column).skip(1) {
                *entry = if is_exact {
                    (&*entry * pivot - &ratio * other) / &multiple
                } else {
                    &*entry - &ratio * other
                };
            }
        }
        if is_exact {
            multiple = pivot.clone();
        }
    }
    Some(&matrix[last][last] / multiple)
}

fn is_inexact(node: &Kernel) -> bool {
    matches!(
        node,
        Kernel::Cosine | Kernel::Normalize(_) | Kernel::TaylorMap { .. }
    )
}
