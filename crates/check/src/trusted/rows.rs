//! Rows of numbers, and sums over the columns of one row and each of some others.

use std::collections::BTreeMap;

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
}

/// Some rows, held by column: each value with its row's place among them.
#[derive(Default)]
pub struct Others {
    len: usize,
    columns: BTreeMap<usize, Sparse<f64>>,
    /// The most values that a row has.
    pub longest: usize,
}

impl Others {
    pub fn new<'a>(rows: impl Iterator<Item = &'a Sparse<f64>>) -> Self {
        let mut all = Self::default();
        for row in rows {
            for &(j, z) in row {
                all.columns.entry(j).or_default().push((all.len, z));
            }
            all.len += 1;
            all.longest = all.longest.max(row.len());
        }
        all
    }

    /// For each row z, and then for z = x: a sum, to which `add` is given x_j and z_j of each column that either has.
    pub fn sums<S: Clone>(
        &self,
        x: &Sparse<f64>,
        zero: S,
        add: impl Fn(&mut S, f64, f64),
    ) -> Vec<S> {
        let mut sums = vec![zero; self.len + 1];
        let mut column = vec![0.0; self.len + 1];
        for &(j, x) in x {
            column.fill(0.0);
            column[self.len] = x;
            for &(place, z) in self.columns.get(&j).map_or(&[][..], Vec::as_slice) {
                column[place] = z;
            }
            for (sum, &z) in sums.iter_mut().zip(&column) {
                add(sum, x, z);
            }
        }
        let is_new = |j: &usize| x.binary_search_by_key(j, |entry| entry.0).is_err();
        for (_, column) in self.columns.iter().filter(|(j, _)| is_new(j)) {
            for &(place, z) in column {
                add(&mut sums[place], 0.0, z);
            }
        }
        sums
    }
}
