//! The Cholesky factor A = L L' of a large matrix, at the speed of a matrix product.
//!
//! It is found a column of square tiles at a time (Golub and Van Loan, *Matrix Computations*, section 4.2). A tile is
//! A's, less the products of the tiles to its left with those to the left of the diagonal one. The diagonal one is then
//! factored, and the others are solved with it. So no entry to the right of the first pivot that fails is ever read.
//!
//! A tile is cut into strips of rows, three registers wide. A strip holds its rows' first entries, then their second.

use rayon::prelude::*;

use super::prefetch::prefetch_all;
use super::{Aligned, Isa, Lanes, Routine};
use crate::vectors::{add_scaled, dot};

const SIDE: usize = 96;
const TILE: usize = SIDE * SIDE;
const VECTORS: usize = 3;
/// An entry of L below this counts as zero, so that no product turns subnormal and slow. That moves A by as little.
const NEGLIGIBLE: f64 = 1e-100;

pub struct TiledCholesky {
    len: usize,
    isa: Isa,
    /// Column after column of tiles, each from the diagonal down.
    tiles: Aligned<f64>,
    /// The leading rows whose pivots are known.
    factored: usize,
}

impl TiledCholesky {
    /// For a matrix whose diagonal is near 1. The system supplies only the memory that is written.
    pub fn new(len: usize, isa: Isa) -> Self {
        let count = len.div_ceil(SIDE);
        Self {
            len,
            isa,
            tiles: Aligned::zeros(count * (count + 1) / 2 * TILE),
            factored: 0,
        }
    }

    /// |A - L L'| <= gamma_k |L| |L'| with this k (Higham 2002, theorem 10.3, with the depth of our sums in place of
    /// their length): a sum within a tile, one subtraction for each tile, and the few steps of a solve.
    pub fn rounding_count(len: usize) -> usize {
        len.min(SIDE) + len / SIDE + 16
    }

    pub fn factored(&self) -> usize {
        self.factored
    }

    pub fn clear(&mut self) {
        self.factored = 0;
    }

    /// Goes on from the column of tiles where it stopped, with `entry(j, i)` for A's entry in column j and row i.
    /// Returns false where it stops short, at a pivot that is not above 0 or because `may_go_on` fails.
    pub fn extend(
        &mut self,
        entry: impl Fn(usize, usize) -> f64 + Sync,
        may_go_on: impl Fn() -> bool,
    ) -> bool {
        let (len, isa, width) = (self.len, self.isa, self.width());
        for column in self.factored / SIDE..len.div_ceil(SIDE) {
            let first = column * SIDE;
            let (start, end) = (
                place(len, column, column),
                place(len, column + 1, column + 1),
            );
            let (done, tiles) = self.tiles[..end].split_at_mut(start);
            let size = SIDE.min(len - first);
            let updated =
                tiles
                    .par_chunks_mut(TILE)
                    .enumerate()
                    .with_max_len(1)
                    .map(|(below, tile)| {
                        for (top, strip) in (first + below * SIDE..)
                            .step_by(width)
                            .zip(tile.chunks_mut(width * SIDE))
                        {
                            for (j, line) in (first..first + size).zip(strip.chunks_mut(width)) {
                                let (inside, beyond) =
                                    line.split_at_mut(len.saturating_sub(top).min(width));
                                for (k, value) in inside.iter_mut().enumerate() {
                                    *value = entry(j, top + k);
                                }
                                beyond.fill(0.0);
                            }
                        }
                        let pair = |left: usize| {
                            [column + below, column]
                                .map(|row| &done[place(len, row, left)..][..TILE])
                        };
                        for left in 0..column {
                            let next = pair((left + 1).min(column - 1));
                            isa.run(Update {
                                tile,
                                factors: pair(left),
                                next,
                            });
                        }
                        if below == 0 {
                            factor_tile(tile, size, width)
                        } else {
                            0
                        }
                    });
            self.factored = first + updated.sum::<usize>();
            if self.factored < first + size {
                return false;
            }
            let (diagonal, tiles) = tiles.split_at_mut(TILE);
            tiles
                .par_chunks_mut(TILE)
                .for_each(|tile| isa.run(Solve { tile, diagonal }));
            if !may_go_on() {
                return false;
            }
        }
        true
    }

    /// Writes row `i` of L, up to and with its pivot.
    pub fn copy_row(&self, i: usize, row: &mut [f64]) {
        let width = self.width();
        for (column, piece) in row[..=i].chunks_mut(SIDE).enumerate() {
            let start = place(self.len, i / SIDE, column) + within(i % SIDE, 0, width);
            for (entry, &value) in piece
                .iter_mut()
                .zip(self.tiles[start..].iter().step_by(width))
            {
                *entry = value;
            }
        }
    }

    /// After a pivot has failed: the vector v that ends in 1 at that row, and whose v'A v is that pivot's square.
    pub fn failing_direction(&self) -> Vec<f64> {
        let row = (0..self.factored).map(|j| -self.entry(self.factored, j));
        let mut direction = self.backward(row.collect());
        direction.push(1.0);
        direction
    }

    /// Solves A x = `right`, with a whole factor.
    pub fn solve(&self, mut right: Vec<f64>) -> Vec<f64> {
        for j in 0..self.len {
            let solved = right[j] / self.entry(j, j);
            for (top, line) in self.column(j, self.len) {
                add_scaled(&mut right[top..], -solved, line);
            }
            right[j] = solved;
        }
        self.backward(right)
    }

    /// Solves L'x = `right`, on as many leading rows.
    fn backward(&self, right: Vec<f64>) -> Vec<f64> {
        let mut x = vec![0.0; right.len()];
        for j in (0..right.len()).rev() {
            let known = self
                .column(j, right.len())
                .map(|(top, line)| dot(line, &x[top..]));
            x[j] = (right[j] - known.sum::<f64>()) / self.entry(j, j);
        }
        x
    }

    /// The pieces of column `j` from its diagonal down to row `end`, each with its first row.
    fn column(&self, j: usize, end: usize) -> impl Iterator<Item = (usize, &[f64])> {
        let width = self.width();
        let start =
            place(self.len, j / SIDE, j / SIDE) + within(j % SIDE / width * width, j % SIDE, width);
        let lines = self.tiles[start..]
            .chunks(width * SIDE)
            .map(move |rest| &rest[..width]);
        (j / width * width..end).step_by(width).zip(lines)
    }

    fn entry(&self, i: usize, j: usize) -> f64 {
        self.tiles[place(self.len, i / SIDE, j / SIDE) + within(i % SIDE, j % SIDE, self.width())]
    }

    /// The rows of a strip.
    fn width(&self) -> usize {
        VECTORS * self.isa.lanes::<f64>()
    }
}

/// Where a tile begins.
fn place(len: usize, row: usize, column: usize) -> usize {
    (column * len.div_ceil(SIDE) + row - column * (column + 1) / 2) * TILE
}

/// Where an entry lies in its tile.
#[inline(always)]
fn within(i: usize, j: usize, width: usize) -> usize {
    (i / width * SIDE + j) * width + i % width
}

/// Factors a diagonal tile of `size` rows, and returns how many pivots were above 0. The next row has its entries too.
fn factor_tile(tile: &mut [f64], size: usize, width: usize) -> usize {
    let mut rows = vec![0.0; size * size];
    for i in 0..size {
        let (above, row) = rows.split_at_mut(i * size);
        let own = &mut tile[within(i, 0, width)..];
        for (j, earlier) in above.chunks(size).enumerate() {
            let value = (own[j * width] - dot(&row[..j], earlier)) / earlier[j];
            row[j] = if value.abs() < NEGLIGIBLE { 0.0 } else { value };
        }
        let squared_pivot = own[i * width] - dot(&row[..i], row);
        row[i] = squared_pivot.sqrt();
        for j in 0..size {
            own[j * width] = row[j];
        }
        if !(squared_pivot > 0.0 && squared_pivot.is_finite()) {
            return i;
        }
    }
    size
}

/// tile -= left right'
struct Update<'a> {
    tile: &'a mut [f64],
    factors: [&'a [f64]; 2],
    /// Those of the next update, which are asked for meanwhile.
    next: [&'a [f64]; 2],
}

impl Routine<f64> for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (width, group) = (VECTORS * V::COUNT, group::<V>());
        let [left, right] = self.factors;
        let mut asked = 0;
        for (strip, left) in self
            .tile
            .chunks_mut(width * SIDE)
            .zip(left.chunks(width * SIDE))
        {
            for (g, lines) in strip.chunks_mut(group * width).enumerate() {
                for next in self.next {
                    prefetch_all(&next[asked..asked + lines.len()]);
                }
                asked += lines.len();
                subtract::<V>(lines, left, right, g * group);
            }
        }
    }
}

/// The columns of a strip whose sums stay in registers together.
#[inline(always)]
fn group<V: Lanes<f64>>() -> usize {
    match V::COUNT {
        // Four would take every register of AVX2, and the compiler then keeps one sum in memory.
        4 => 3,
        count => count.min(8),
    }
}

/// Takes from a group's `lines` the products of the strip `left`, as far as it goes, with `right`'s rows from `first` on.
#[inline(always)]
fn subtract<V: Lanes<f64>>(lines: &mut [f64], left: &[f64], right: &[f64], first: usize) {
    let (width, group) = (VECTORS * V::COUNT, group::<V>());
    let right = &right[within(first - first % width, 0, width)..][..width * SIDE];
    // The bound is one that holds anyway, and spares each step a check.
    let lane = (first % width).min(width - group);
    let mut sums = [[V::splat(0.0); VECTORS]; 8];
    for (left, right) in left.chunks_exact(width).zip(right.chunks_exact(width)) {
        let x = [
            V::load(left),
            V::load(&left[V::COUNT..]),
            V::load(&left[2 * V::COUNT..]),
        ];
        for (sums, &z) in sums.iter_mut().zip(&right[lane..lane + group]) {
            for v in 0..VECTORS {
                sums[v] = x[v].mul_add(V::splat(z), sums[v]);
            }
        }
    }
    for (line, sums) in lines[..group * width].chunks_exact_mut(width).zip(sums) {
        for (register, sum) in line.chunks_exact_mut(V::COUNT).zip(sums) {
            V::load(register).sub(sum).store(register);
        }
    }
}

/// Makes the tile the X of X diagonal' = tile.
struct Solve<'a> {
    tile: &'a mut [f64],
    diagonal: &'a [f64],
}

impl Routine<f64> for Solve<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (width, group) = (VECTORS * V::COUNT, group::<V>());
        for strip in self.tile.chunks_mut(width * SIDE) {
            for first in (0..SIDE).step_by(group) {
                let (solved, lines) = strip.split_at_mut(first * width);
                subtract::<V>(lines, solved, self.diagonal, first);
                for j in first..first + group {
                    let row = &self.diagonal[within(j, 0, width)..];
                    for lane in (0..width).step_by(V::COUNT) {
                        let mut x = V::load(&strip[j * width + lane..]);
                        for k in first..j {
                            x = V::load(&strip[k * width + lane..])
                                .mul_add(V::splat(-row[k * width]), x);
                        }
                        x = x.div(V::splat(row[j * width]));
                        V::splat(NEGLIGIBLE)
                            .if_above(x.abs(), V::splat(0.0), x)
                            .store(&mut strip[j * width + lane..]);
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{BallSum, roundings};

    fn gaussian(i: usize, j: usize) -> f64 {
        let x = |i: usize| (i as f64 * 0.7).sin() * 3.0;
        (-(x(i) - x(j)).powi(2)).exp() + if i == j { 1e-4 } else { 0.0 }
    }

    #[test]
    fn the_factor_is_within_its_bound_of_the_matrix_and_solves_with_it() {
        for (isa, len) in Isa::available()
            .into_iter()
            .flat_map(|isa| [1, 96, 215].map(|len| (isa, len)))
        {
            let mut factor = TiledCholesky::new(len, isa);
            assert!(factor.extend(gaussian, || true));
            for (i, j) in (0..len).flat_map(|i| (i % 3..=i).step_by(3).map(move |j| (i, j))) {
                let (mut product, mut size) = (BallSum::default(), 0.0);
                for k in 0..=j {
                    product.add_product(factor.entry(i, k), factor.entry(j, k));
                    size += (factor.entry(i, k) * factor.entry(j, k)).abs();
                }
                let bound = roundings(TiledCholesky::rounding_count(len)) * size;
                assert!(
                    (product.wide() - gaussian(i, j)).magnitude() <= bound,
                    "{isa:?} ({i}, {j})"
                );
            }
            let x: Vec<f64> = (0..len).map(|i| (i as f64).cos()).collect();
            let right = (0..len).map(|i| (0..len).map(|j| gaussian(i, j) * x[j]).sum());
            let found = factor.solve(right.collect());
            assert!(
                found
                    .iter()
                    .zip(x)
                    .all(|(found, x)| (found - x).abs() < 1e-8),
                "{isa:?}"
            );
        }
    }

    /// The pivots of min(i, j) + 1 are all 1, so taking 3 from a diagonal entry leaves -2.
    #[test]
    fn a_failing_pivot_gives_its_direction_and_the_factor_can_go_on() {
        let steps = |i: usize, j: usize| i.min(j) as f64 + 1.0;
        for (isa, bad) in Isa::available()
            .into_iter()
            .flat_map(|isa| [1, 96, 203].map(|bad| (isa, bad)))
        {
            let mut factor = TiledCholesky::new(300, isa);
            let lowered = |j: usize, i: usize| {
                assert!(j < (bad + 1_usize).next_multiple_of(SIDE));
                steps(i, j) - if (i, j) == (bad, bad) { 3.0 } else { 0.0 }
            };
            assert!(!factor.extend(lowered, || true));
            let mut expected = vec![0.0; bad - 1];
            expected.extend([-1.0, 1.0]);
            assert_eq!(factor.failing_direction(), expected);
            assert!(factor.extend(steps, || true));
            assert!((0..300).all(|i| (0..=i).all(|j| factor.entry(i, j) == 1.0)));
        }
    }
}
