//! Lower bounds for plain least squares, which has no dual point (Lemma 14).
//!
//! A function takes one value on equal samples, so the loss is at least the scatter of y within their groups.
//! With features X, and V the rows' weights, the least loss itself is the last pivot of G = [1 X y]' V [1 X y]. That
//! matrix is PSD, so a pivot of 0 has a row of zeros: its column depends on earlier ones, and is passed over.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use super::features::{Factors, FeatureMap, degrees};
use super::given::nodes;
use super::supervisor::{Cost, Supervisor};
use crate::trusted::big::{Big, Exact};
use crate::trusted::interval::{End, Interval, point, sum};
use crate::trusted::kernel::{Kernel, Poly};
use crate::trusted::problem::{Problem, Setting};
use crate::trusted::rows::{Rows, Sparse};

const MAX_COLUMNS: usize = 5000;

/// The lower triangle of a symmetric matrix.
type Triangle<T> = Vec<Vec<Interval<T>>>;

/// For each sample, a number that it shares only with equal ones.
pub fn groups(setting: &Setting, shift: f64) -> Vec<usize> {
    let nodes = nodes(&setting.kernel);
    let rows = &setting.samples.rows;
    let compare = |&i: &usize, &j: &usize| {
        let given = nodes.iter().filter_map(|node| match node {
            Kernel::Features(given) => given.rows.rows[i].partial_cmp(&given.rows.rows[j]),
            Kernel::Matrix(given) => given.rows[i].partial_cmp(&given.rows[j]),
            _ => None,
        });
        let mut orders = rows
            .get(i)
            .partial_cmp(&rows.get(j))
            .into_iter()
            .chain(given);
        orders
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let mut order: Vec<usize> = (0..setting.len).collect();
    let mut groups = order.clone();
    // A shift gives each sample a direction of its own.
    if shift == 0.0 {
        order.sort_by(compare);
        for group in order.chunk_by(|i, j| compare(i, j).is_eq()) {
            for &i in group {
                groups[i] = group[0];
            }
        }
    }
    groups
}

/// The better of the two bounds. The least loss is sought only if more than the scatter is `wanted`.
pub fn lower<T: End>(
    setting: &Setting,
    problem: &Problem,
    groups: &[usize],
    wanted: f64,
    work: &impl Supervisor,
) -> Interval<T> {
    let scatter = scatter(problem, groups);
    if point(wanted).is_surely_at_most(&scatter)
        || FeatureMap::<T>::spanning(&setting.kernel, &setting.samples).is_none()
    {
        return scatter;
    }
    let matrix = normal_equations(setting, problem, work);
    let least = matrix.and_then(|matrix| last_pivot(matrix, work));
    let mut least = least.unwrap_or(Interval::between(0.0, f64::INFINITY));
    let is_open = least.lo < T::from_f64(wanted) && T::from_f64(wanted) <= least.hi;
    if is_open && T::BITS > 256 {
        let matrix = normal_equations(setting, problem, work);
        if let Some(exact) = matrix.and_then(|matrix| exact_last_pivot(matrix, work)) {
            least = Interval::between(exact.to_f64().lo, exact.to_f64().hi);
        }
    }
    scatter.max(&least)
}

fn scatter<T: End>(problem: &Problem, groups: &[usize]) -> Interval<T> {
    let group = |k: usize| groups[problem.rows[k]];
    let mut rows: Vec<usize> = problem.counted().collect();
    rows.sort_by_key(|&k| group(k));
    let within = |rows: &[usize]| {
        let term =
            |k: usize, power| point(problem.targets[k]).power(power) * point(problem.weights[k]);
        let moment = |power: u32| sum(rows.iter().map(|&k| term(k, power)));
        (moment(2) - moment(1).square() / moment(0)).positive_part()
    };
    let repeated = rows.chunk_by(|&a, &b| group(a) == group(b));
    sum(repeated.filter(|rows| rows.len() > 1).map(within))
}

/// G, of columns whose span holds every function of the kernel. None if the work is over its limit.
fn normal_equations<T: End>(
    setting: &Setting,
    problem: &Problem,
    work: &impl Supervisor,
) -> Option<Triangle<T>> {
    let rows: Vec<usize> = problem.counted().map(|k| problem.rows[k]).collect();
    let degrees = degrees(&setting.kernel).map(|own| own | u64::from(problem.has_bias));
    // The polynomials up to a degree are the same after a variable is moved and scaled.
    if let Some(degrees) = degrees.filter(|&all| all > 1 && all & all.wrapping_add(1) == 0) {
        let kernel = Kernel::PolyMap(Poly {
            degree: degrees.ilog2(),
            gamma: 1.0,
            coef0: 1.0,
        });
        let samples = recoded(&setting.samples, &rows);
        if let Some(map) = FeatureMap::spanning(&kernel, &samples) {
            return products(&map, &Vec::from_iter(0..rows.len()), problem, true, work);
        }
    }
    let is_inexact = |node| {
        matches!(
            node,
            &Kernel::Cosine | &Kernel::Normalize(_) | &Kernel::TaylorMap { .. }
        )
    };
    let is_short = !nodes(&setting.kernel).into_iter().any(is_inexact);
    let map = FeatureMap::spanning(&setting.kernel, &setting.samples)?;
    products(&map, &rows, problem, is_short, work)
}

/// These rows, with each column of two values put to 0 and 1, as a category's was before it was scaled.
fn recoded(samples: &Rows, rows: &[usize]) -> Rows {
    let mut columns = BTreeMap::<usize, Vec<f64>>::new();
    for &(j, x) in rows.iter().flat_map(|&i| &samples.rows[i]) {
        columns.entry(j).or_default().push(x);
    }
    let mut origins = BTreeMap::new();
    for (j, values) in columns {
        let origin = if values.len() < rows.len() {
            0.0
        } else {
            values[0]
        };
        let mut others = values.into_iter().filter(|&x| x != origin);
        let other = others.next();
        if others.all(|x| Some(x) == other) {
            origins.insert(j, origin);
        }
    }
    let recode = |&(j, x): &(usize, f64)| match origins.get(&j) {
        Some(&origin) => (x != origin).then_some((j, 1.0)),
        None => Some((j, x)),
    };
    let row = |&i: &usize| samples.rows[i].iter().filter_map(recode).collect();
    Rows {
        width: samples.width,
        rows: rows.iter().map(row).collect(),
    }
}

/// G of a map at `rows`, which stand for the counted ones. If the features are exact, its entries are `short`.
fn products<T: End>(
    map: &FeatureMap<T>,
    rows: &[usize],
    problem: &Problem,
    are_short: bool,
    work: &impl Supervisor,
) -> Option<Triangle<T>> {
    let mut cost = Cost::default();
    for (stored, steps) in rows.iter().map(|&i| map.size(i)) {
        cost.steps += 2.0 * steps + stored * stored;
        cost.intervals = cost.intervals.max(8.0 * stored);
    }
    if are_short && T::BITS > 1024 {
        work.spend::<Big<1024>>(cost).ok()?;
    } else {
        work.spend::<T>(cost).ok()?;
    }
    let mut columns = BTreeSet::new();
    for &i in rows {
        columns.extend(
            map.features(i, Factors::Dropped)
                .iter()
                .map(|entry| entry.0),
        );
        (columns.len() <= MAX_COLUMNS).then_some(())?;
    }
    let columns = Vec::from_iter(columns);
    let last = columns.len() + 1;
    let size = last as f64;
    work.spend::<T>(Cost {
        steps: size.powi(3) / 3.0,
        intervals: size * size,
    })
    .ok()?;
    work.begin("least squares", rows.len() + last);
    let mut matrix: Triangle<T> = (0..=last).map(|i| vec![Interval::ZERO; i + 1]).collect();
    for (k, &i) in problem.counted().zip(rows) {
        work.advance().then_some(())?;
        let mut row: Sparse<Interval<T>> = vec![(0, point(problem.has_bias.into()))];
        for (j, x) in map.features(i, Factors::Dropped) {
            row.push((1 + columns.partition_point(|&other| other < j), x));
        }
        row.push((last, point(problem.targets[k])));
        for (place, (a, x)) in row.iter().enumerate() {
            let weighted = x * point(problem.weights[k]);
            for (b, z) in &row[..=place] {
                matrix[*a][*b] = &matrix[*a][*b] + &weighted * z;
            }
        }
    }
    Some(matrix)
}

/// None if a pivot may or may not be 0.
fn last_pivot<T: End>(given: Triangle<T>, work: &impl Supervisor) -> Option<Interval<T>> {
    let mut matrix = given.clone();
    let last = matrix.len() - 1;
    for k in 0..last {
        work.advance().then_some(())?;
        let column: Vec<Interval<T>> = matrix[k..].iter().map(|row| row[k].clone()).collect();
        if !column[0].is_positive() {
            (column[0].is_zero() || is_combination(&given, &guess(&matrix, k))).then_some(())?;
            continue;
        }
        for (row, first) in matrix[k..].iter_mut().zip(&column).skip(1) {
            let ratio = first / &column[0];
            for (entry, other) in row[k..].iter_mut().zip(&column).skip(1) {
                *entry = &*entry - &ratio * other;
            }
        }
    }
    matrix.pop()?.pop()
}

/// Factors that may take column k to a constant with earlier ones, by back substitution. Dependent columns of real data
/// are copies, multiples and sums, whose factors are short binary numbers.
fn guess<T: End>(eliminated: &Triangle<T>, k: usize) -> Sparse<f64> {
    let mut factors = vec![(k, 1.0)];
    for j in (1..k).rev().filter(|&j| eliminated[j][j].is_positive()) {
        let rest = sum(factors.iter().map(|&(i, c)| &eliminated[i][j] * point(c)));
        let Interval { lo, hi } = (rest / &eliminated[j][j]).to_f64();
        let factor = -((lo + hi) * 2048.0).round() / 4096.0;
        if factor != 0.0 && factor.is_finite() {
            factors.push((j, factor));
        }
    }
    factors
}

/// Whether these columns with these factors sum exactly to a multiple of column 0, which is the bias or zero.
fn is_combination<T: End>(matrix: &Triangle<T>, factors: &Sparse<f64>) -> bool {
    let along = |j: usize| {
        sum(factors
            .iter()
            .map(|&(i, c)| &matrix[i.max(j)][i.min(j)] * point(c)))
    };
    let square = sum(factors.iter().map(|&(j, c)| along(j) * point(c)));
    let bias = &matrix[0][0];
    square.is_zero() || (bias.is_positive() && (square * bias - along(0).square()).is_zero())
}

/// Bareiss's form (1968) keeps every entry multiplied by the latest pivot, which makes its divisions exact.
fn exact_last_pivot(
    mut matrix: Triangle<Exact>,
    work: &impl Supervisor,
) -> Option<Interval<Exact>> {
    let mut multiple = point(1.0);
    for k in 0..matrix.len() - 1 {
        work.advance().then_some(())?;
        let column = Vec::from_iter(matrix[k..].iter().map(|row| row[k].clone()));
        let pivot = &column[0];
        if pivot.is_zero() {
            continue;
        }
        pivot.is_positive().then_some(())?;
        for (row, first) in matrix[k..].iter_mut().zip(&column).skip(1) {
            for (entry, other) in row[k..].iter_mut().zip(&column).skip(1) {
                *entry = (&*entry * pivot - first * other) / &multiple;
            }
        }
        multiple = pivot.clone();
    }
    Some(matrix.pop()?.pop()? / multiple)
}
