//! The Cholesky factor A = L L', built a row at a time and kept up to date as rows come and go.
//!
//! A new row l solves L l = a, and its pivot is sqrt(a_nn - l.l). Taking a row out leaves one entry too many in each
//! later row, which Givens rotations remove (Golub and Van Loan, *Matrix Computations*, sections 4.2 and 6.5).

use rayon::prelude::*;

use super::{Isa, Lanes, Routine, TiledCholesky, padded};
use crate::vectors::{add_scaled, dot};

/// New rows that share one reading of the factor.
const BATCH: usize = 8;
/// New rows that the threads share.
const BLOCK: usize = 8 * BATCH;
/// Rotating a row is one long chain, so this many rows go side by side.
const CHAINS: usize = 4;
/// A product is summed in stretches of this length, so that its rounding hardly grows with the size.
const STRETCH: usize = 256;
/// From this many rows, a new factor is found in tiles, although they take as much memory again.
const TILED_FROM: usize = 256;

#[derive(Clone, Default)]
pub struct Cholesky {
    /// Left of the diagonal, each filled up with zeros to whole registers.
    rows: Vec<Vec<f64>>,
    pivots: Vec<f64>,
}

impl Cholesky {
    /// The factor of the matrix with these entries, if it is positive definite and `may_go_on` holds throughout.
    pub fn of(
        len: usize,
        entry: impl Fn(usize, usize) -> f64,
        may_go_on: impl Fn() -> bool,
    ) -> Option<Self> {
        let mut factor = Self::default();
        factor
            .extend(len, |i| (0..=i).map(|j| entry(i, j)).collect(), may_go_on)
            .then_some(factor)
    }

    /// Takes in rows of A, each up to and with its diagonal, until there are `len`. Returns false where it stops short,
    /// at a pivot that is not above 0 or because `may_go_on` fails.
    pub fn extend(
        &mut self,
        len: usize,
        mut row_of: impl FnMut(usize) -> Vec<f64>,
        may_go_on: impl Fn() -> bool,
    ) -> bool {
        if self.len() == 0 && len >= TILED_FROM {
            return self.in_tiles((0..len).map(row_of).collect(), may_go_on);
        }
        self.rows.reserve(len.saturating_sub(self.len()));
        self.pivots.reserve(len.saturating_sub(self.len()));
        while self.len() < len {
            let first = self.len();
            let mut rows: Vec<Vec<f64>> =
                (first..len.min(first + BLOCK)).map(&mut row_of).collect();
            let diagonal: Vec<f64> = rows.iter_mut().filter_map(Vec::pop).collect();
            let batches = rows
                .par_chunks_mut(BATCH)
                .with_min_len((1 << 15) / (first * first + 1) + 1);
            batches.for_each(|batch| self.substitute(batch, 0));
            for (batch, diagonal) in rows.chunks_mut(BATCH).zip(diagonal.chunks(BATCH)) {
                let solved = self.len();
                self.substitute(batch, first);
                for (row, own) in batch.iter_mut().zip(diagonal) {
                    // The factor would fill it up anyway, and it is then as long as the substitution needs.
                    row.resize(padded(row.len()), 0.0);
                    Isa::current().run(Substitution {
                        factor: self,
                        rights: std::slice::from_mut(row),
                        from: solved,
                    });
                    let squared_pivot = own - super::sum(row.iter().map(|l| l * l));
                    if !(squared_pivot > 0.0 && squared_pivot.is_finite()) {
                        return false;
                    }
                    self.push(std::mem::take(row), squared_pivot.sqrt());
                }
            }
            if !may_go_on() {
                return false;
            }
        }
        true
    }

    fn in_tiles(&mut self, mut rows: Vec<Vec<f64>>, may_go_on: impl Fn() -> bool) -> bool {
        // The tiles want a diagonal near 1, and a power of 4 changes no digit.
        let greatest = rows
            .iter()
            .enumerate()
            .map(|(i, row)| row[i])
            .fold(f64::MIN_POSITIVE, f64::max);
        let root = (greatest.log2() / 2.0).round().exp2();
        let unit = root.powi(-2);
        let mut tiled = TiledCholesky::new(rows.len(), Isa::current());
        let is_whole = tiled.extend(
            |j, i| rows[i].get(j).map_or(0.0, |entry| entry * unit),
            &may_go_on,
        );
        // After a failed pivot, the rows of its tile that lie above it are whole too.
        rows.truncate(tiled.factored());
        rows.par_iter_mut()
            .enumerate()
            .with_min_len(96)
            .for_each(|(i, row)| {
                tiled.copy_row(i, row);
                row.iter_mut().for_each(|entry| *entry *= root);
            });
        for mut row in rows {
            let pivot = row.pop().expect("a row has its diagonal");
            self.push(row, pivot);
        }
        is_whole
    }

    pub fn len(&self) -> usize {
        self.pivots.len()
    }

    /// Row `k` of L, up to and with its pivot.
    pub fn row(&self, k: usize) -> impl Iterator<Item = f64> {
        self.rows[k][..k].iter().copied().chain([self.pivots[k]])
    }

    /// Adds a row, which [`forward`](Self::forward) made of the new column of A.
    pub fn push(&mut self, mut row: Vec<f64>, pivot: f64) {
        row.resize(padded(self.len()), 0.0);
        self.rows.push(row);
        self.pivots.push(pivot);
    }

    /// Takes a row and its column out of A.
    pub fn remove(&mut self, place: usize) {
        self.remove_with(place, &mut []);
    }

    /// [`remove`](Self::remove), and makes each solution of L x = b in `solved` that of b without the entry.
    pub fn remove_with(&mut self, place: usize, solved: &mut [Vec<f64>]) {
        self.rows.remove(place);
        self.pivots.remove(place);
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for (rows, pivots) in self.rows[place..]
            .chunks_mut(CHAINS)
            .zip(self.pivots[place..].chunks_mut(CHAINS))
        {
            let mut shared = 0;
            if let Ok(rows) = <&mut [Vec<f64>; CHAINS]>::try_from(&mut *rows) {
                rotate(rows.each_mut().map(|row| &mut row[place..]), &rotations);
                shared = rotations.len();
            }
            for (row, pivot) in rows.iter_mut().zip(pivots) {
                rotate([&mut row[place + shared..]], &rotations[shared..]);
                let k = place + rotations.len();
                let length = row[k].hypot(*pivot);
                rotations.push((row[k] / length, *pivot / length));
                (row[k], *pivot) = (0.0, length);
                row.truncate(padded(k));
            }
        }
        for vector in solved {
            rotate([&mut vector[place..]], &rotations);
            vector.pop();
        }
    }

    /// Forward substitution in each of `rights`, whose entries before `from` are solved already.
    pub fn substitute(&self, rights: &mut [Vec<f64>], from: usize) {
        if from >= self.len() {
            return;
        }
        let lens: Vec<usize> = rights.iter().map(Vec::len).collect();
        for right in rights.iter_mut() {
            right.resize(padded(right.len()), 0.0);
        }
        Isa::current().run(Substitution {
            factor: self,
            rights,
            from,
        });
        for (right, len) in rights.iter_mut().zip(lens) {
            right.truncate(len);
        }
    }

    /// Solves L x = `right`.
    pub fn forward(&self, mut right: Vec<f64>) -> Vec<f64> {
        self.substitute(std::slice::from_mut(&mut right), 0);
        right
    }

    /// Solves L'x = `right`.
    pub fn backward(&self, mut right: Vec<f64>) -> Vec<f64> {
        let len = right.len();
        right.resize(padded(len), 0.0);
        Isa::current().run(BackSubstitution {
            factor: self,
            right: &mut right,
        });
        right.truncate(len);
        right
    }

    /// Solves A x + shift 1 = `right` with sum x = `total`, for x and the shift.
    pub fn solve_with_sum(&self, right: Vec<f64>, total: f64) -> (Vec<f64>, f64) {
        let mut half = self.forward(right);
        let ones = self.forward(vec![1.0; self.len()]);
        let shift = (dot(&ones, &half) - total) / dot(&ones, &ones);
        add_scaled(&mut half, -shift, &ones);
        (self.backward(half), shift)
    }
}

/// Turns each entry of the rows with the next one.
#[inline]
fn rotate<const N: usize>(rows: [&mut [f64]; N], rotations: &[(f64, f64)]) {
    let rows = rows.map(|row| &mut row[..=rotations.len()]);
    let mut carried: [f64; N] = std::array::from_fn(|r| rows[r][0]);
    for (j, &(cos, sin)) in rotations.iter().enumerate() {
        for r in 0..N {
            let next = rows[r][j + 1];
            (rows[r][j], carried[r]) =
                (cos * carried[r] + sin * next, cos * next - sin * carried[r]);
        }
    }
    for (row, last) in rows.into_iter().zip(carried) {
        row[rotations.len()] = last;
    }
}

/// It waits for memory, so fused products would gain nothing, and only make its digits depend on the CPU.
struct BackSubstitution<'a> {
    factor: &'a Cholesky,
    right: &'a mut [f64],
}

impl Routine<f64> for BackSubstitution<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        for (k, row) in self.factor.rows.iter().enumerate().rev() {
            self.right[k] /= self.factor.pivots[k];
            let minus_solved = V::splat(-self.right[k]);
            for (right, row) in self
                .right
                .chunks_exact_mut(V::COUNT)
                .zip(row.chunks_exact(V::COUNT))
            {
                V::load(row)
                    .mul(minus_solved)
                    .add(V::load(right))
                    .store(right);
            }
        }
    }
}

struct Substitution<'a> {
    factor: &'a Cholesky,
    rights: &'a mut [Vec<f64>],
    from: usize,
}

impl Routine<f64> for Substitution<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let (batches, rest) = self.rights.as_chunks_mut::<BATCH>();
        for batch in batches {
            substitute::<V, BATCH>(self.factor, batch, self.from);
        }
        let (pairs, rest) = rest.as_chunks_mut::<2>();
        for pair in pairs {
            substitute::<V, 2>(self.factor, pair, self.from);
        }
        for right in rest {
            substitute::<V, 1>(self.factor, std::array::from_mut(right), self.from);
        }
    }
}

#[inline(always)]
fn substitute<V: Lanes<f64>, const N: usize>(
    factor: &Cholesky,
    rights: &mut [Vec<f64>; N],
    from: usize,
) {
    for (k, row) in factor.rows.iter().enumerate().skip(from) {
        let mut totals = [V::splat(0.0); N];
        for (start, stretch) in (0..).step_by(STRETCH).zip(row.chunks(STRETCH)) {
            let mut sums = [V::splat(0.0); N];
            for (at, entries) in (start..)
                .step_by(V::COUNT)
                .zip(stretch.chunks_exact(V::COUNT))
            {
                for r in 0..N {
                    sums[r] = V::load(entries).mul_add(V::load(&rights[r][at..]), sums[r]);
                }
            }
            for r in 0..N {
                totals[r] = totals[r].add(sums[r]);
            }
        }
        for r in 0..N {
            rights[r][k] = (rights[r][k] - totals[r].total()) / factor.pivots[k];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The factor of min(i, j) has sqrt(i_k - i_(k-1)) all the way down its column k.
    #[test]
    fn the_factor_of_brownian_motion_is_its_steps_also_after_a_removal() {
        let mut times: Vec<f64> = (1..300).map(|i| f64::from(i * i)).collect();
        let mut factor = Cholesky::of(times.len(), |i, j| times[i].min(times[j]), || true).unwrap();
        for place in [17, 0, 296, 32] {
            factor.remove(place);
            times.remove(place);
            let step =
                |k: usize| (times[k] - k.checked_sub(1).map_or(0.0, |before| times[before])).sqrt();
            assert!((0..times.len()).all(|i| {
                factor
                    .row(i)
                    .enumerate()
                    .all(|(k, l)| (l - step(k)).abs() < 1e-9)
            }));
        }
        let right: Vec<f64> = times.iter().map(|time| time.sqrt()).collect();
        let mut solved = [factor.forward(right.clone())];
        factor.remove_with(40, &mut solved);
        let expected = factor.forward([&right[..40], &right[41..]].concat());
        assert!(
            solved[0].len() == expected.len()
                && solved[0]
                    .iter()
                    .zip(expected)
                    .all(|(a, b)| (a - b).abs() < 1e-9)
        );
        // Lowering a diagonal entry by more than its step leaves the rows above it, at any scale.
        for scale in [1e-250, 1.0, 1e250] {
            let entry = |i: usize, j: usize| {
                scale * (times[j] - if (i, j) == (200, 200) { 1e4 } else { 0.0 })
            };
            let mut short = Cholesky::default();
            assert!(!short.extend(
                times.len(),
                |i| (0..=i).map(|j| entry(i, j)).collect(),
                || true
            ));
            let squares: f64 = short.row(199).map(|l| l * l).sum();
            assert!(short.len() == 200 && (squares / entry(199, 199) - 1.0).abs() < 1e-12);
        }
        assert!(Cholesky::of(2, |i, j| if i == j { 1.0 } else { 2.0 }, || true).is_none());
    }
}
