//! The function w and the dual point's vector u = sum beta_i phi(x_i): their values at the rows, and their norms.

use std::collections::BTreeMap;

use super::interval::{End, Interval, point, sum};
use super::kernel::Gram;
use super::problem::{Function, Part, Setting};
use super::rows::Sparse;

/// Who calls a function at each of some rows. That may take threads, report progress, or give up.
pub trait Workers {
    fn map<R: Send>(&self, count: usize, at: impl Fn(usize) -> R + Sync) -> Vec<R>;
}

/// `at` of 0 to n - 1. Workers cannot make an R, since they do not know its type. They could lose or mix up
/// the results, so each carries its number.
fn each<R: Send>(by: &impl Workers, n: usize, at: impl Fn(usize) -> R + Sync) -> Option<Vec<R>> {
    let numbered = by.map(n, |k| (k, at(k)));
    let (numbers, results): (Vec<usize>, _) = numbered.into_iter().unzip();
    numbers.into_iter().eq(0..n).then_some(results)
}

pub struct Vector<T> {
    /// Its product with phi(x_i), at each of a part's rows.
    pub values: Vec<Interval<T>>,
    pub squared_norm: Interval<T>,
}

pub struct Vectors<T> {
    pub w: Vector<T>,
    pub u: Vector<T>,
    /// K_ii, at each of the part's rows.
    pub diagonal: Vec<Interval<T>>,
}

impl<T: End> Vectors<T> {
    /// Each row has its values of w and u, and K_ii.
    fn new(rows: &[[Interval<T>; 3]], norms: [Interval<T>; 2]) -> Self {
        let column = |k: usize| rows.iter().map(|row| row[k].clone()).collect();
        let [w, u] = [0, 1].map(|k| Vector {
            values: column(k),
            squared_norm: norms[k].clone(),
        });
        let diagonal = column(2);
        Self { w, u, diagonal }
    }

    /// Through the entries of K. A function must have coefficients.
    pub fn of_gram(all: &Setting, part: &Part, beta: &[f64], by: &impl Workers) -> Option<Self> {
        let rows = &part.problem.rows;
        let c = match &part.function {
            Some(Function::Coefficients(c)) => c,
            Some(Function::Weights(_)) => return None,
            None => beta,
        };
        let is_used = |&k: &usize| c[k] != 0.0 || beta[k] != 0.0;
        let support: Vec<usize> = (0..rows.len()).filter(is_used).collect();
        let lists = [c, beta].map(|list| Vec::from_iter(support.iter().map(|&k| list[k])));
        let others: Vec<usize> = support.iter().map(|&k| rows[k]).collect();
        let gram = Gram::new(&all.kernel, &all.samples, &others);
        let values = each(by, rows.len(), |i| {
            let row = gram.row(rows[i]);
            let [w, u] = [0, 1].map(|v| T::combine(&lists[v], &row[..others.len()]));
            [w, u, row[others.len()].clone()]
        })?;
        let on_support = |v: usize| Vec::from_iter(support.iter().map(|&k| values[k][v].clone()));
        let norms = [0, 1].map(|v| T::combine(&lists[v], &on_support(v)));
        Some(Self::new(&values, norms))
    }

    /// Through explicit features: `phi` gives those of a sample.
    pub fn of_features(phi: Phi<T>, part: &Part, beta: &[f64], by: &impl Workers) -> Option<Self> {
        let rows = &part.problem.rows;
        let w = match &part.function {
            Some(Function::Coefficients(c)) => combination(phi, rows, c),
            Some(Function::Weights(w)) => w.iter().map(|(&j, &w)| (j, point(w))).collect(),
            None => BTreeMap::new(),
        };
        let vectors = [w, combination(phi, rows, beta)];
        let values = each(by, rows.len(), |i| {
            let x = phi(rows[i]);
            let dot = |v: usize| sum(x.iter().filter_map(|(j, x)| Some(x * vectors[v].get(j)?)));
            [dot(0), dot(1), sum(x.iter().map(|(_, x)| x.square()))]
        })?;
        let norms = vectors.map(|vector| sum(vector.values().map(Interval::square)));
        Some(Self::new(&values, norms))
    }
}

pub type Phi<'a, T> = &'a (dyn Fn(usize) -> Sparse<Interval<T>> + Sync);

/// The sum of c_k phi(rows_k), by halves.
fn combination<T: End>(phi: Phi<T>, rows: &[usize], c: &[f64]) -> BTreeMap<usize, Interval<T>> {
    if c.iter().all(|&c| c == 0.0) {
        return BTreeMap::new();
    } else if let [c] = *c {
        return BTreeMap::from_iter(phi(rows[0]).iter().map(|(j, x)| (*j, x * point(c))));
    }
    let half = c.len() / 2;
    let mut total = combination(phi, &rows[..half], &c[..half]);
    for (j, x) in combination(phi, &rows[half..], &c[half..]) {
        let entry = total.entry(j).or_insert(Interval::ZERO);
        *entry = x + &*entry;
    }
    total
}
