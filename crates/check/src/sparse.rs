//! Sparse vectors: pairs of a column and a value, with rising columns.

use serde::Deserialize;

use crate::{Error, require};

pub type Sparse<V> = Vec<(usize, V)>;

/// Rows of numbers, without their zeros.
#[derive(Deserialize, Default)]
#[serde(try_from = "Written")]
pub struct Rows {
    pub width: usize,
    pub rows: Vec<Sparse<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    width: u32,
    dense: Option<Vec<Vec<f64>>>,
    sparse: Option<Vec<Sparse<f64>>>,
}

impl TryFrom<Written> for Rows {
    type Error = Error;

    fn try_from(
        Written {
            width,
            dense,
            sparse,
        }: Written,
    ) -> Result<Self, Error> {
        require!(
            dense.is_some() != sparse.is_some(),
            "rows must have either `dense` or `sparse`"
        );
        let (width, mut rows) = (width as usize, sparse.unwrap_or_default());
        for (i, row) in dense.into_iter().flatten().enumerate() {
            require!(
                row.len() == width,
                "row {i} has {} values, but the width is {width}",
                row.len()
            );
            rows.push(
                row.into_iter()
                    .enumerate()
                    .filter(|entry| entry.1 != 0.0)
                    .collect(),
            );
        }
        for (i, row) in rows.iter_mut().enumerate() {
            let is_sound =
                row.is_sorted_by(|a, b| a.0 < b.0) && row.last().is_none_or(|last| last.0 < width);
            require!(
                is_sound,
                "the columns of row {i} must rise, and be below {width}"
            );
            row.retain(|entry| entry.1 != 0.0);
        }
        Ok(Self { width, rows })
    }
}

/// Each column that either vector has, with the value that each has there.
pub fn union<V>(
    left: impl IntoIterator<Item = (usize, V)>,
    right: impl IntoIterator<Item = (usize, V)>,
) -> impl Iterator<Item = (usize, Option<V>, Option<V>)> {
    let (mut left, mut right) = (left.into_iter().peekable(), right.into_iter().peekable());
    std::iter::from_fn(move || {
        let column = match (left.peek(), right.peek()) {
            (Some(a), Some(b)) => a.0.min(b.0),
            (a, b) => a.or(b)?.0,
        };
        let is_here = |entry: &(usize, V)| entry.0 == column;
        Some((
            column,
            left.next_if(is_here).map(|entry| entry.1),
            right.next_if(is_here).map(|entry| entry.1),
        ))
    })
}
