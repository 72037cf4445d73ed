//! Products of a few rows with many packed columns, held in registers as in Goto and van de Geijn,
//! "Anatomy of high-performance matrix multiplication" (2008).
//!
//! Columns are packed in strips that are a few registers wide. A strip holds its columns' first
//! feature, then their second, and so on, so that the innermost loop reads memory in order. Long rows are
//! taken a stretch of features at a time, so that a piece of a strip serves many rows from the nearest cache.

use std::ops::Range;

use super::prefetch::prefetch_all;
use super::{Lanes, Real, Routine};

/// Six rows by two registers take 12 of AVX2's 16 registers, and leave three for the operands.
pub const ROW_GROUP: usize = 6;
pub const DENSE_VECTORS: usize = 2;
/// A sparse row shares no loads with its neighbours, so it goes alone across a wider strip.
pub const SPARSE_VECTORS: usize = 8;
/// The features of a dense product that are summed in registers before they join the rest.
pub const DENSE_STRETCH: usize = 128;
/// Up to this many features, a panel stays in the nearer caches, and each group of rows goes across all of it.
const SHALLOW: usize = 48;

/// Added to entry (i, j): rows\[i\] + columns\[j\]. With the squared norms, this turns -2 x.z into a distance.
#[derive(Clone, Copy)]
pub struct Offsets<'a, T> {
    pub rows: &'a [T],
    pub columns: &'a [T],
}

/// out(i, j) = sum_k x_ik z_jk + offsets, or with `differences` sum_k (x_ik - z_jk)^2 + offsets.
pub struct DenseProducts<'a, T> {
    pub rows: &'a [T],
    /// Where each row begins in `rows`.
    pub starts: &'a [usize],
    /// The number of features, at least 1.
    pub depth: usize,
    pub strips: &'a [T],
    pub differences: bool,
    pub offsets: Offsets<'a, T>,
    /// One row for each of `offsets.rows`, as long as `offsets.columns`.
    pub out: &'a mut [T],
}

impl<T: Real> Routine<T> for DenseProducts<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(mut self) {
        if self.differences {
            self.all::<V, true>()
        } else {
            self.all::<V, false>()
        }
    }
}

impl<'a, T: Real> DenseProducts<'a, T> {
    #[inline(always)]
    fn all<V: Lanes<T>, const DIFFERENCES: bool>(&mut self) {
        let len = self.offsets.columns.len();
        let width = DENSE_VECTORS * V::COUNT;
        // AVX-512 has 32 registers, which hold the sums of two strips.
        let is_roomy = size_of::<V>() >= 64 && !DIFFERENCES;
        let count = self.offsets.rows.len();
        if self.depth <= SHALLOW && count.is_multiple_of(ROW_GROUP) {
            let paired = if is_roomy {
                len / (2 * width) * 2 * width
            } else {
                0
            };
            for row in (0..count).step_by(ROW_GROUP) {
                if is_roomy {
                    self.across::<V, DIFFERENCES, 2>(row, 0..paired);
                }
                self.across::<V, DIFFERENCES, 1>(row, paired..len);
            }
            return;
        }
        for first in (0..self.depth).step_by(DENSE_STRETCH) {
            let features = first..self.depth.min(first + DENSE_STRETCH);
            let mut column = 0;
            while is_roomy && column + 2 * width <= len {
                self.strips::<V, DIFFERENCES, 2>(column, features.clone());
                column += 2 * width;
            }
            while column < len {
                self.strips::<V, DIFFERENCES, 1>(column, features.clone());
                column += width;
            }
        }
    }

    /// A group of rows against whole strips. With few features, finding the rows anew for each would take as long as the sums.
    #[inline(always)]
    fn across<V: Lanes<T>, const DIFFERENCES: bool, const STRIPS: usize>(
        &mut self,
        row: usize,
        columns: Range<usize>,
    ) {
        let (width, depth, stride) = (
            DENSE_VECTORS * V::COUNT,
            self.depth,
            self.offsets.columns.len(),
        );
        let rows = self.pieces::<ROW_GROUP>(row, 0..depth);
        let of_rows: &[T; ROW_GROUP] = self.offsets.rows[row..]
            .first_chunk()
            .expect("a whole group");
        let of_columns = &self.offsets.columns[columns.clone()];
        let len = of_columns.len();
        let mut lines = self.out[row * stride..].chunks_exact_mut(stride);
        let mut outs: [&mut [T]; ROW_GROUP] = Default::default();
        for out in &mut outs {
            *out = &mut lines.next().expect("a whole group")[columns.start..][..len];
        }
        let mut strips = self.strips[columns.start * depth..].chunks_exact(STRIPS * width * depth);
        let mut column = 0;
        while column < len && STRIPS * width <= len - column {
            let place = column..column + STRIPS * width;
            let piece = strips.next().expect("one for each column");
            let sums = products::<T, V, DIFFERENCES, ROW_GROUP, STRIPS>(rows, piece, width * depth);
            let of_columns = &of_columns[place.clone()];
            for r in 0..ROW_GROUP {
                let out = &mut outs[r][place.clone()];
                for k in 0..STRIPS * DENSE_VECTORS {
                    let offset = V::splat(of_rows[r]).add(V::load(&of_columns[k * V::COUNT..]));
                    sums[r][k / DENSE_VECTORS][k % DENSE_VECTORS]
                        .add(offset)
                        .store(&mut out[k * V::COUNT..]);
                }
            }
            column = place.end;
        }
    }

    /// These features of the rows from `first` on.
    #[inline(always)]
    fn pieces<const ROWS: usize>(&self, first: usize, features: Range<usize>) -> [&'a [T]; ROWS] {
        let mut rows = [&self.rows[..features.len()]; ROWS];
        for (r, slice) in rows.iter_mut().enumerate() {
            *slice = &self.rows[self.starts[first + r] + features.start..][..features.len()];
        }
        rows
    }

    /// All rows against a piece of `STRIPS` strips.
    #[inline(always)]
    fn strips<V: Lanes<T>, const DIFFERENCES: bool, const STRIPS: usize>(
        &mut self,
        column: usize,
        features: Range<usize>,
    ) {
        let width = DENSE_VECTORS * V::COUNT;
        let count = self.offsets.rows.len();
        let groups = count / ROW_GROUP;
        let strips = self.strips;
        for group in 0..groups {
            // Each group asks for its share of the next piece, which may lie as far off as main memory.
            if groups > 4 {
                let share = features.len().div_ceil(groups) * width;
                for s in STRIPS..2 * STRIPS {
                    let start = (column + s * width) * self.depth + features.start * width;
                    if let Some(next) =
                        strips.get(start + group * share..start + (group + 1) * share)
                    {
                        prefetch_all(next);
                    }
                }
            }
            self.tile::<V, DIFFERENCES, ROW_GROUP, STRIPS>(
                group * ROW_GROUP,
                column,
                features.clone(),
            );
        }
        for row in groups * ROW_GROUP..count {
            self.tile::<V, DIFFERENCES, 1, STRIPS>(row, column, features.clone());
        }
    }

    #[inline(always)]
    fn tile<V: Lanes<T>, const DIFFERENCES: bool, const ROWS: usize, const STRIPS: usize>(
        &mut self,
        row: usize,
        column: usize,
        features: Range<usize>,
    ) {
        let width = DENSE_VECTORS * V::COUNT;
        let piece = &self.strips[column * self.depth + features.start * width..];
        let rows = self.pieces::<ROWS>(row, features.clone());
        let sums = products::<T, V, DIFFERENCES, ROWS, STRIPS>(rows, piece, width * self.depth);
        // Taken by value, the sums stay in registers.
        for (r, sums) in sums.into_iter().enumerate() {
            for (s, sums) in sums.into_iter().enumerate() {
                let (row, column) = (row + r, column + s * width);
                if features.start == 0 {
                    store_with_offsets(sums, self.offsets, row, column, self.out);
                } else {
                    let out = &mut self.out[row * self.offsets.columns.len() + column..][..width];
                    for (out, sum) in out.chunks_exact_mut(V::COUNT).zip(sums) {
                        sum.add(V::load(out)).store(out);
                    }
                }
            }
        }
    }
}

/// The sums of some rows with `STRIPS` strips, which begin `apart` entries from each other in `piece`.
#[inline(always)]
fn products<
    T: Real,
    V: Lanes<T>,
    const DIFFERENCES: bool,
    const ROWS: usize,
    const STRIPS: usize,
>(
    rows: [&[T]; ROWS],
    piece: &[T],
    apart: usize,
) -> [[[V; DENSE_VECTORS]; STRIPS]; ROWS] {
    let (width, depth) = (DENSE_VECTORS * V::COUNT, rows[0].len());
    let first = piece[..width * depth].chunks_exact(width);
    let last = piece[(STRIPS - 1) * apart..][..width * depth].chunks_exact(width);
    let mut sums = [[[V::splat(T::ZERO); DENSE_VECTORS]; STRIPS]; ROWS];
    for (k, (first, last)) in (0..depth).zip(first.zip(last)) {
        let z = [
            [V::load(first), V::load(&first[V::COUNT..])],
            [V::load(last), V::load(&last[V::COUNT..])],
        ];
        for r in 0..ROWS {
            let x = V::splat(rows[r][k]);
            for (sums, z) in sums[r].iter_mut().zip(z) {
                for v in 0..DENSE_VECTORS {
                    let (a, b) = if DIFFERENCES {
                        (x.sub(z[v]), x.sub(z[v]))
                    } else {
                        (x, z[v])
                    };
                    sums[v] = a.mul_add(b, sums[v]);
                }
            }
        }
    }
    sums
}

#[inline(always)]
fn store_with_offsets<T: Real, V: Lanes<T>, const N: usize>(
    sums: [V; N],
    offsets: Offsets<T>,
    row: usize,
    column: usize,
    out: &mut [T],
) {
    let of_row = V::splat(offsets.rows[row]);
    let of_columns = &offsets.columns[column..][..N * V::COUNT];
    let out = &mut out[row * offsets.columns.len() + column..][..N * V::COUNT];
    for v in 0..N {
        sums[v]
            .add(of_row.add(V::load(&of_columns[v * V::COUNT..])))
            .store(&mut out[v * V::COUNT..]);
    }
}

/// out(i, j) = sum_k x_ik z_jk + offsets, for sparse rows.
pub struct SparseProducts<'a, T> {
    /// The rows' (feature, value) pairs, and where each row ends among them.
    pub entries: &'a [(u32, T)],
    pub ends: &'a [usize],
    /// The number of features in a strip.
    pub depth: usize,
    pub strips: &'a [T],
    pub offsets: Offsets<'a, T>,
    pub out: &'a mut [T],
}

impl<T: Real> Routine<T> for SparseProducts<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<T>>(self) {
        let width = SPARSE_VECTORS * V::COUNT;
        for column in (0..self.offsets.columns.len()).step_by(width) {
            let strip = &self.strips[column * self.depth..][..width * self.depth];
            let mut start = 0;
            for (row, &end) in self.ends.iter().enumerate() {
                let mut sums = [V::splat(T::ZERO); SPARSE_VECTORS];
                for &(feature, value) in &self.entries[start..end] {
                    let x = V::splat(value);
                    let z = &strip[feature as usize * width..][..width];
                    for v in 0..SPARSE_VECTORS {
                        sums[v] = x.mul_add(V::load(&z[v * V::COUNT..]), sums[v]);
                    }
                }
                store_with_offsets(sums, self.offsets, row, column, self.out);
                start = end;
            }
        }
    }
}
