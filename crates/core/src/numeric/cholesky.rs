//! The Cholesky factor A = L L', built a row at a time and kept up to date as rows come and go.
//!
//! A new row l solves L l = a, and its pivot is sqrt(a_nn - l.l). Taking a row out leaves one entry too many in each
//! later row, which Givens rotations remove (Golub and Van Loan, *Matrix Computations*, sections 4.2 and 6.5).

use super::{Isa, Lanes, Routine, padded};
use crate::vectors::{add_scaled, dot};

/// New rows that share one reading of the factor.
const BATCH: usize = 8;
/// A product is summed in stretches of this length, so that its rounding hardly grows with the size.
const STRETCH: usize = 256;

#[derive(Clone, Default)]
pub struct Cholesky {
    /// Left of the diagonal, each filled up with zeros to whole registers.
    rows: Vec<Vec<f64>>,
    pivots: Vec<f64>,
}

impl Cholesky {
    /// The factor of the matrix with these entries, if it is positive definite and `may_go_on` holds throughout.
    pub fn of(len: usize, entry: impl Fn(usize, usize) -> f64, may_go_on: impl Fn() -> bool) -> Option<Self> {
        let mut factor = Self::default();
        for first in (0..len).step_by(BATCH) {
            let batch = first..len.min(first + BATCH);
            let mut rows: Vec<Vec<f64>> = batch.clone().map(|i| (0..i).map(|j| entry(i, j)).collect()).collect();
            factor.substitute(&mut rows, 0);
            for (i, mut row) in batch.zip(rows) {
                factor.substitute(std::slice::from_mut(&mut row), first);
                let squared_pivot = entry(i, i) - super::sum(row.iter().map(|l| l * l));
                if !(squared_pivot > 0.0 && squared_pivot.is_finite() && may_go_on()) {
                    return None;
                }
                factor.push(row, squared_pivot.sqrt());
            }
        }
        Some(factor)
    }

    /// |A - L L'| <= gamma_k |L| |L'| with this k, for a factor from [`of`](Self::of) (Higham 2002, theorem 10.3, with
    /// the depth of our sums in place of their length).
    pub fn rounding_count(len: usize) -> usize {
        len.min(STRETCH) / 2 + len / STRETCH + 10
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
        self.rows.remove(place);
        self.pivots.remove(place);
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for (k, (row, pivot)) in self.rows.iter_mut().zip(&mut self.pivots).enumerate().skip(place) {
            let mut carried = row[place];
            for (j, &(cos, sin)) in (place..).zip(&rotations) {
                (row[j], carried) = (cos * carried + sin * row[j + 1], cos * row[j + 1] - sin * carried);
            }
            let length = carried.hypot(*pivot);
            rotations.push((carried / length, *pivot / length));
            (row[k], *pivot) = (0.0, length);
            row.truncate(padded(k));
        }
    }

    /// Forward substitution in each of `rights`, whose entries before `from` are solved already.
    pub fn substitute(&self, rights: &mut [Vec<f64>], from: usize) {
        let lens: Vec<usize> = rights.iter().map(Vec::len).collect();
        rights.iter_mut().for_each(|right| right.resize(padded(right.len()), 0.0));
        Isa::current().run(Substitution { factor: self, rights, from });
        rights.iter_mut().zip(lens).for_each(|(right, len)| right.truncate(len));
    }

    /// Solves L x = `right`.
    pub fn forward(&self, mut right: Vec<f64>) -> Vec<f64> {
        self.substitute(std::slice::from_mut(&mut right), 0);
        right
    }

    /// Solves L'x = `right`.
    pub fn backward(&self, mut right: Vec<f64>) -> Vec<f64> {
        for (k, row) in self.rows.iter().enumerate().rev() {
            right[k] /= self.pivots[k];
            let solved = right[k];
            add_scaled(&mut right[..k], -solved, row);
        }
        right
    }

    /// Solves A x + shift 1 = `right` with sum x = `total`, for x and the shift.
    pub fn solve_with_sum(&self, right: Vec<f64>, total: f64) -> (Vec<f64>, f64) {
        let (mut half, ones) = (self.forward(right), self.forward(vec![1.0; self.len()]));
        let shift = (dot(&ones, &half) - total) / dot(&ones, &ones);
        add_scaled(&mut half, -shift, &ones);
        (self.backward(half), shift)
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
        for right in rest {
            substitute::<V, 1>(self.factor, std::array::from_mut(right), self.from);
        }
    }
}

#[inline(always)]
fn substitute<V: Lanes<f64>, const N: usize>(factor: &Cholesky, rights: &mut [Vec<f64>; N], from: usize) {
    for (k, row) in factor.rows.iter().enumerate().skip(from) {
        let mut totals = [V::splat(0.0); N];
        for (start, stretch) in (0..).step_by(STRETCH).zip(row.chunks(STRETCH)) {
            let mut sums = [V::splat(0.0); N];
            for (at, entries) in (start..).step_by(V::COUNT).zip(stretch.chunks_exact(V::COUNT)) {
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
            let step = |k: usize| (times[k] - k.checked_sub(1).map_or(0.0, |before| times[before])).sqrt();
            assert!((0..times.len()).all(|i| factor.row(i).enumerate().all(|(k, l)| (l - step(k)).abs() < 1e-9)));
        }
        assert!(Cholesky::of(2, |i, j| if i == j { 1.0 } else { 2.0 }, || true).is_none());
    }
}
