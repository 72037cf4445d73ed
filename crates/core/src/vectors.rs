//! Rows of numbers, stored dense or sparse.

use std::ops::Range;

use rayon::prelude::*;

/// Row vectors of one width.
#[derive(Debug, Clone, PartialEq)]
pub struct Vectors {
    len: usize,
    width: usize,
    values: Vec<f64>,
    /// Absent for dense rows, which lie one after another in `values`.
    pattern: Option<Pattern>,
}

/// Compressed sparse rows, with the columns of each row strictly rising.
#[derive(Debug, Clone, PartialEq)]
struct Pattern {
    starts: Vec<usize>,
    columns: Vec<u32>,
}

/// One row of [`Vectors`].
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub values: &'a [f64],
    /// The column of each value; absent for a dense row.
    pub columns: Option<&'a [u32]>,
}

impl<'a> Row<'a> {
    /// The stored (column, value) pairs in column order. A dense row's zeros are among them.
    #[inline]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> + 'a {
        let column = move |k: usize| self.columns.map_or(k, |columns| columns[k] as usize);
        self.values
            .iter()
            .enumerate()
            .map(move |(k, &value)| (column(k), value))
    }

    #[inline]
    pub fn nonzeros(self) -> impl Iterator<Item = (usize, f64)> + 'a {
        self.entries().filter(|&(_, value)| value != 0.0)
    }

    /// The product with a dense vector.
    #[inline]
    pub fn dot(self, dense: &[f64]) -> f64 {
        match self.columns {
            Some(columns) => {
                // Two running sums halve the chain of additions that wait for each other.
                let terms = columns
                    .iter()
                    .zip(self.values)
                    .map(|(&j, x)| x * dense[j as usize]);
                let (a, b) = terms.fold((0.0, 0.0), |(a, b), term| (b, a + term));
                a + b
            }
            None => dot(self.values, dense),
        }
    }

    /// `dense += factor * self`.
    #[inline]
    pub fn add_to(self, factor: f64, dense: &mut [f64]) {
        match self.columns {
            Some(columns) => columns
                .iter()
                .zip(self.values)
                .for_each(|(&j, x)| dense[j as usize] += factor * x),
            None => add_scaled(dense, factor, self.values),
        }
    }

    pub fn squared_norm(self) -> f64 {
        dot(self.values, self.values)
    }

    /// Visits the two rows' values in each column that either of them stores.
    #[inline]
    pub fn for_each_pair(self, other: Row, mut visit: impl FnMut(f64, f64)) {
        let mut others = other.entries().peekable();
        for (column, x) in self.entries() {
            while let Some((_, z)) = others.next_if(|entry| entry.0 < column) {
                visit(0.0, z);
            }
            visit(
                x,
                others
                    .next_if(|entry| entry.0 == column)
                    .map_or(0.0, |entry| entry.1),
            );
        }
        others.for_each(|(_, z)| visit(0.0, z));
    }

    /// |self - other|^2, from the differences themselves.
    pub fn squared_distance(self, other: Row) -> f64 {
        let mut total = 0.0;
        self.for_each_pair(other, |x, z| total += (x - z) * (x - z));
        total
    }

    /// The part before column `end`, and the values from there on.
    #[inline]
    pub fn leading(self, end: usize) -> (Self, &'a [f64]) {
        let count = match self.columns {
            Some(columns @ [.., last]) if *last as usize >= end => {
                columns.partition_point(|&j| (j as usize) < end)
            }
            _ => self.values.len().min(end),
        };
        let (values, beyond) = self.values.split_at(count);
        (
            Self {
                values,
                columns: self.columns.map(|columns| &columns[..count]),
            },
            beyond,
        )
    }
}

impl Vectors {
    /// `len` rows of `width` values, one after another.
    pub fn dense(len: usize, width: usize, values: Vec<f64>) -> Self {
        assert_eq!(values.len(), len * width);
        Self {
            len,
            width,
            values,
            pattern: None,
        }
    }

    /// No sparse rows yet. The width grows with the rows that are pushed.
    pub fn sparse(width: usize) -> Self {
        Self {
            len: 0,
            width,
            values: Vec::new(),
            pattern: Some(Pattern {
                starts: vec![0],
                columns: Vec::new(),
            }),
        }
    }

    /// Sparse rows that are already laid out: row i is `starts[i]..starts[i + 1]`, in strictly rising columns.
    pub fn compressed(
        width: usize,
        mut starts: Vec<usize>,
        mut columns: Vec<u32>,
        mut values: Vec<f64>,
    ) -> Self {
        assert!(starts.last() == Some(&values.len()) && columns.len() == values.len());
        starts.shrink_to_fit();
        columns.shrink_to_fit();
        values.shrink_to_fit();
        Self {
            len: starts.len() - 1,
            width,
            values,
            pattern: Some(Pattern { starts, columns }),
        }
    }

    /// Appends a sparse row, given in strictly rising column order. Zeros are dropped.
    pub fn push(&mut self, entries: impl IntoIterator<Item = (usize, f64)>) {
        let pattern = self
            .pattern
            .as_mut()
            .expect("rows are pushed to sparse vectors only");
        let start = self.values.len();
        for (column, value) in entries {
            self.width = self.width.max(column + 1);
            if value != 0.0 {
                pattern
                    .columns
                    .push(u32::try_from(column).expect("readers bound the column index"));
                self.values.push(value);
            }
        }
        debug_assert!(pattern.columns[start..].is_sorted_by(|a, b| a < b));
        pattern.starts.push(self.values.len());
        self.len += 1;
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    /// Every stored value, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    #[inline]
    fn span(&self, i: usize) -> Range<usize> {
        match &self.pattern {
            Some(pattern) => pattern.starts[i]..pattern.starts[i + 1],
            None => i * self.width..(i + 1) * self.width,
        }
    }

    #[inline]
    pub fn row(&self, i: usize) -> Row<'_> {
        let span = self.span(i);
        Row {
            values: &self.values[span.clone()],
            columns: self.pattern.as_ref().map(|pattern| &pattern.columns[span]),
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        (0..self.len).map(|i| self.row(i))
    }

    /// sum factor x_row over (row, factor), in groups of a fixed size that the threads share.
    pub(crate) fn combination(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let group = (1 << 15).max(2 * self.width) / (self.values.len() / self.len.max(1) + 1) + 1;
        let of_group = |terms: &[(usize, f64)]| {
            let mut sum = vec![0.0; self.width];
            terms
                .iter()
                .for_each(|&(row, factor)| self.row(row).add_to(factor, &mut sum));
            sum
        };
        if terms.len() <= group {
            return of_group(terms);
        }
        sum_of(
            terms
                .par_chunks(group)
                .map(of_group)
                .collect::<Vec<_>>()
                .iter()
                .map(Vec::as_slice),
        )
    }

    /// The columns in which any of these rows is not zero.
    pub fn used_columns(&self, rows: &[usize]) -> Vec<usize> {
        let mut is_used = vec![false; self.width()];
        rows.iter()
            .flat_map(|&i| self.row(i).nonzeros())
            .for_each(|(j, _)| is_used[j] = true);
        (0..self.width()).filter(|&j| is_used[j]).collect()
    }

    /// These rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Self {
        self.collect(
            self.width,
            self.is_sparse(),
            rows.iter().map(|&i| self.row(i)),
        )
    }

    /// These rows and then `below`'s, as wide as the wider of the two.
    pub fn stack(&self, below: &Self) -> Self {
        let sparse = self.is_sparse() || below.is_sparse() || self.width != below.width;
        self.collect(
            self.width.max(below.width),
            sparse,
            self.rows().chain(below.rows()),
        )
    }

    /// The same rows stored dense. The caller answers for `len * width` fitting in memory.
    pub fn to_dense(&self) -> Self {
        self.collect(self.width, false, self.rows())
    }

    #[cfg(test)]
    pub fn to_sparse(&self) -> Self {
        self.collect(self.width, true, self.rows())
    }

    fn collect<'a>(&self, width: usize, sparse: bool, rows: impl Iterator<Item = Row<'a>>) -> Self {
        if sparse {
            let mut vectors = Self::sparse(width);
            rows.for_each(|row| vectors.push(row.entries()));
            return vectors;
        }
        let (mut len, mut values) = (0, Vec::with_capacity(rows.size_hint().0 * width));
        for row in rows {
            if row.values.len() == width {
                // Adding zero turns -0 into 0, as the sum below does.
                values.extend(row.values.iter().map(|value| value + 0.0));
            } else {
                values.resize((len + 1) * width, 0.0);
                row.add_to(1.0, &mut values[len * width..]);
            }
            len += 1;
        }
        Self::dense(len, width, values)
    }

    /// Where a vector of the full width would dwarf the data: the rows without their empty columns,
    /// and the first number of each column that is left.
    pub fn without_empty_columns(&self) -> Option<(Self, Vec<u32>)> {
        let pattern = self
            .pattern
            .as_ref()
            .filter(|_| self.width > 4 * self.values.len() + (1 << 20))?;
        let mut used = pattern.columns.clone();
        used.sort_unstable();
        used.dedup();
        let columns = pattern
            .columns
            .iter()
            .map(|j| used.partition_point(|k| k < j) as u32)
            .collect();
        let pattern = Some(Pattern {
            starts: pattern.starts.clone(),
            columns,
        });
        Some((
            Self {
                len: self.len,
                width: used.len(),
                values: self.values.clone(),
                pattern,
            },
            used,
        ))
    }
}

/// The product of two dense vectors, as far as the shorter goes. Four running sums let it use vector instructions.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<4>(), b[..len].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [
            sums[0] + a[0] * b[0],
            sums[1] + a[1] * b[1],
            sums[2] + a[2] * b[2],
            sums[3] + a[3] * b[3],
        ];
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// `sum += factor * term`, for dense vectors.
pub fn add_scaled(sum: &mut [f64], factor: f64, term: &[f64]) {
    sum.iter_mut()
        .zip(term)
        .for_each(|(sum, term)| *sum += factor * term);
}

/// The sum of some vectors of one length, of which there is at least one.
pub(crate) fn sum_of<'v>(vectors: impl Iterator<Item = &'v [f64]>) -> Vec<f64> {
    const STRETCH: usize = 4096;
    let vectors: Vec<&[f64]> = vectors.collect();
    let mut sum = vec![0.0; vectors[0].len()];
    sum.par_chunks_mut(STRETCH)
        .enumerate()
        .for_each(|(k, sum)| {
            vectors
                .iter()
                .for_each(|vector| add_scaled(sum, 1.0, &vector[k * STRETCH..]));
        });
    sum
}
