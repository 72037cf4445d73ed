//! Rows of numbers, and sums over the columns of two of them.

use super::interval::{End, Interval, Term};

/// Pairs of a column and a value, with rising columns. Every other column is 0.
pub type Sparse<V> = Vec<(usize, V)>;

/// What is wrong with a problem, so that no lemma applies to it.
pub type Fault = &'static str;

pub fn require(condition: bool, fault: Fault) -> Result<(), Fault> {
    if condition { Ok(()) } else { Err(fault) }
}

#[derive(Default)]
pub struct Rows {
    pub width: usize,
    pub rows: Vec<Sparse<f64>>,
}

impl Rows {
    pub fn validate(&self) -> Result<(), Fault> {
        let rises = |row: &Sparse<f64>| row.is_sorted_by(|a, b| a.0 < b.0);
        require(self.rows.iter().all(rises), "a row's columns must rise")
    }

    /// The sum of a term over the columns of rows i and j.
    pub fn total<T: End>(&self, term: Term, i: usize, j: usize) -> Interval<T> {
        T::total(term, self.pairs(i, j))
    }

    /// The values of rows i and j, in each column that either has.
    pub fn pairs(&self, i: usize, j: usize) -> impl Iterator<Item = (f64, f64)> {
        let mut left = self.rows[i].as_slice();
        let mut right = self.rows[j].as_slice();
        std::iter::from_fn(move || {
            let &(p, x) = left.first().unwrap_or(&(usize::MAX, 0.0));
            let &(q, z) = right.first().unwrap_or(&(usize::MAX, 0.0));
            // Both rows have ended where `get` fails.
            left = left.get(usize::from(p <= q)..)?;
            right = right.get(usize::from(q <= p)..)?;
            Some((if p <= q { x } else { 0.0 }, if q <= p { z } else { 0.0 }))
        })
    }
}
