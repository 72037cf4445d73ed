//! A kernel given as its matrix: each sample is its row of K.
//!
//! Rows are picked and reordered by splits, while the columns stay as the file has them. So a row may open with its
//! own column's number, from 1, as in LIBSVM's precomputed format.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::blocks::{Blocks, greatest_magnitude};
use crate::error::{Error, Result, refuse};
use crate::gram::{Definiteness, Gram, check_dense_size};
use crate::numeric::Ball;
use crate::vectors::{Row, Vectors};

/// Which column of a row belongs to which training row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Each row opens with its number, and this many values follow.
    Numbered { columns: usize },
    /// The matrix is square. A digest of each row finds it again among a model's support vectors.
    Square { digests: Vec<u64> },
}

fn digest(row: Row) -> u64 {
    let mut hasher = Sha256::new();
    let mut bytes = Vec::with_capacity(2 * row.values.len());
    for (column, value) in row.nonzeros() {
        bytes.extend([(column as u64).to_le_bytes(), value.to_le_bytes()]);
    }
    hasher.update(bytes.as_flattened());
    u64::from_le_bytes(hasher.finalize().as_chunks().0[0])
}

/// Of the first `count` rows.
fn digests_of(rows: &Vectors, count: usize) -> Vec<u64> {
    let places = (0..count.min(rows.len())).into_par_iter().with_min_len(64);
    places.map(|i| digest(rows.row(i))).collect()
}

/// Each row's opening number, if all are different whole numbers from 1 to `columns`.
fn numbers(rows: &Vectors, count: usize, columns: usize) -> Option<Vec<usize>> {
    let number = |row: Row| match row.entries().next()? {
        (0, number) if number.fract() == 0.0 && (1.0..=columns as f64).contains(&number) => {
            Some(number as usize)
        }
        _ => None,
    };
    let numbers: Vec<usize> = rows.rows().take(count).map(number).collect::<Option<_>>()?;
    let mut sorted = numbers.clone();
    sorted.sort_unstable();
    sorted.is_sorted_by(|a, b| a < b).then_some(numbers)
}

/// A sparse file leaves out the zeros of its last columns.
fn is_square(rows: &Vectors) -> bool {
    let last_are_zero = || {
        rows.rows()
            .skip(rows.width())
            .all(|row| row.nonzeros().next().is_none())
    };
    rows.width() == rows.len() || (rows.is_sparse() && rows.width() < rows.len() && last_are_zero())
}

/// The rows of a square matrix, each opening with its number.
pub(super) fn numbered(rows: &Vectors) -> Option<Vectors> {
    is_square(rows).then(|| with_numbers(rows, rows.len()))
}

fn with_numbers(rows: &Vectors, columns: usize) -> Vectors {
    let mut numbered = Vectors::sparse(columns + 1);
    for (i, row) in rows.rows().enumerate() {
        numbered.push(
            [(0, i as f64 + 1.0)]
                .into_iter()
                .chain(row.entries().map(|(j, value)| (j + 1, value))),
        );
    }
    numbered
}

impl Layout {
    pub fn of(rows: &Vectors) -> Result<Self> {
        let columns = rows.width().saturating_sub(1);
        if is_square(rows) {
            Ok(Self::Square {
                digests: digests_of(rows, rows.len()),
            })
        } else if numbers(rows, rows.len(), columns).is_some() {
            Ok(Self::Numbered { columns })
        } else {
            refuse!(
                "the matrix must be square, but has {} rows of {} values",
                rows.len(),
                rows.width()
            )
        }
    }

    /// New rows that lack the opening number of the training rows, with one.
    pub(super) fn aligned(&self, new: &Vectors) -> Option<Vectors> {
        (*self
            == Self::Numbered {
                columns: new.width(),
            })
        .then(|| with_numbers(new, new.width()))
    }

    /// The first `trained` of `rows` are training rows.
    pub(super) fn blocks(&self, rows: &Arc<Vectors>, trained: usize) -> Result<Blocks> {
        let (width, own_columns) = match self {
            Self::Numbered { columns } => {
                (columns.saturating_add(1), numbers(rows, trained, *columns))
            }
            Self::Square { digests } => {
                let by_digest: FxHashMap<u64, usize> = digests.iter().copied().zip(0..).collect();
                // Equal rows of an asymmetric matrix have unequal columns, so a row in its first place keeps it.
                let find = |(i, key)| {
                    if digests.get(i) == Some(&key) {
                        Some(i)
                    } else {
                        by_digest.get(&key).copied()
                    }
                };
                (
                    digests.len(),
                    digests_of(rows, trained)
                        .into_iter()
                        .enumerate()
                        .map(find)
                        .collect(),
                )
            }
        };
        if rows.width() > width {
            refuse!(
                "a row has {} values, but those of the training matrix have {width}",
                rows.width()
            );
        }
        if rows.is_sparse() {
            check_dense_size(
                rows.len() as f64 * width as f64,
                "the matrix",
                "use fewer rows",
            )?;
        }
        let own_columns = own_columns
            .ok_or_else(|| Error::new("a training row is not one of the matrix's rows"))?;
        let rows = if rows.is_sparse() {
            Arc::new(rows.to_dense())
        } else {
            rows.clone()
        };
        let of_row = |i: usize| {
            let values = rows.row(i).values;
            greatest_magnitude(own_columns.iter().filter_map(|&j| values.get(j).copied()))
        };
        let places = (0..rows.len()).into_par_iter().with_min_len(64);
        let bound = places.map(of_row).reduce(|| 0.0, f64::max);
        Ok(Blocks {
            gram: Arc::new(Precomputed { rows, own_columns }),
            bound,
        })
    }
}

struct Precomputed {
    rows: Arc<Vectors>,
    /// The column of each training row.
    own_columns: Vec<usize>,
}

impl Precomputed {
    /// The value between two new rows is unknown, and so not a number.
    fn fill<T: From<f64>>(&self, rows: &[usize], columns: &[usize], out: &mut [T]) {
        let value =
            |row: Row, j: usize| Some(*row.values.get(*self.own_columns.get(j)?).unwrap_or(&0.0));
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            let row = self.rows.row(i);
            for (entry, &j) in out.iter_mut().zip(columns) {
                let known = value(row, j).or_else(|| value(self.rows.row(j), i));
                *entry = known.unwrap_or(f64::NAN).into();
            }
        }
    }
}

impl Gram for Precomputed {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.fill(rows, columns, out);
    }

    /// The numbers as read are the kernel.
    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        self.fill(rows, columns, out);
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::Unproven
    }
}
