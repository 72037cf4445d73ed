//! Where the steps get their rows of K + diag(d): from a stored square, or one at a time.

use rayon::prelude::*;

use super::pairs::{Rows, Subproblem};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Aligned, Real};
use crate::solver::ascent::{ActiveSet, Dual, Matrix};

/// Rows that take their new columns together, so that the lines being written stay in the nearest cache.
const MIRRORED_ROWS: usize = 8;
const LINE_BYTES: usize = 64;

/// The working set's whole square. Its memory serves round after round.
#[derive(Default)]
pub(super) struct Square<T> {
    variables: Vec<usize>,
    width: usize,
    stride: usize,
    values: Aligned<T>,
}

impl<T: Real> Square<T> {
    /// Makes it the square of these rising members, and returns them in the order of its rows.
    ///
    /// Those that the last square had keep their places. Then only the newcomers' rows are fetched or computed, and
    /// symmetry gives their columns.
    pub fn load(
        &mut self,
        dual: &Dual,
        active: &mut ActiveSet<T>,
        members: Vec<usize>,
    ) -> Result<Vec<usize>> {
        let members = if members.len() < active.len() {
            self.arranged(active, members)
        } else {
            members
        };
        let variables: Vec<usize> = members.iter().map(|&m| active.variables[m]).collect();
        let len = members.len();
        let width = Subproblem::<T>::stride(dual, members.len());
        // Were rows a power of two apart, a column's entries would all compete for one set of the cache.
        let stride = width | (LINE_BYTES / size_of::<T>());
        if self.values.len() < (len + 1) * stride {
            self.values = Aligned::default();
            // A factor of the free variables may take half as much again.
            memory::require(
                12.0 * ((len + 1) * stride) as f64,
                "the working set's part of K",
            )?;
            self.values = Aligned::zeros((len + 1) * stride);
        }
        let stays = |k: usize| self.variables.len() == len && self.variables[k] == variables[k];
        let (rows, last) = self.values.split_at_mut(len * stride);
        // The row of the variable that stands in for a missing bias.
        last[..stride].fill(T::ZERO);
        let mut new = Vec::from_iter(rows.chunks_mut(stride).enumerate());
        let mut old = Vec::from_iter(new.extract_if(.., |&mut (k, _)| stays(k)));
        active.matrix.block(
            new.iter_mut()
                .map(|(k, row)| (members[*k], &mut **row))
                .collect(),
            &members,
        )?;
        for (k, row) in &mut new {
            row[*k] = T::of(dual.diagonal[variables[*k]]);
            row[len..].fill(T::ZERO);
        }
        old.par_chunks_mut(MIRRORED_ROWS)
            .with_min_len(4)
            .for_each(|old| {
                for (j, new) in new.iter() {
                    for (i, old) in old.iter_mut() {
                        old[*j] = new[*i];
                    }
                }
            });
        self.variables = variables;
        (self.width, self.stride) = (width, stride);
        Ok(members)
    }

    fn arranged(&self, active: &ActiveSet<T>, members: Vec<usize>) -> Vec<usize> {
        if members.len() != self.variables.len() {
            return members;
        }
        let variables: Vec<usize> = members.iter().map(|&m| active.variables[m]).collect();
        let staying: Vec<Option<usize>> = self
            .variables
            .iter()
            .map(|old| variables.binary_search(old).ok())
            .collect();
        let mut is_new = vec![true; members.len()];
        for &k in staying.iter().flatten() {
            is_new[k] = false;
        }
        let mut newcomers = (0..members.len()).filter(|&k| is_new[k]);
        staying
            .into_iter()
            .filter_map(|k| k.or_else(|| newcomers.next()))
            .map(|k| members[k])
            .collect()
    }

    pub fn row(&self, i: usize) -> &[T] {
        &self.values[i * self.stride..][..self.width]
    }
}

impl<T: Real> Rows<T> for Square<T> {
    fn one(&mut self, i: usize) -> &[T] {
        self.row(i)
    }

    fn two(&mut self, i: usize, j: usize) -> (&[T], &[T]) {
        (self.row(i), self.row(j))
    }
}

/// Rows over a whole active set, each computed when it is first wanted, as in the textbook.
pub(super) struct OnDemand<'m, 'a, T> {
    matrix: &'m mut Matrix<'a, T>,
    diagonal: Vec<T>,
    buffers: [Aligned<T>; 2],
}

impl<'m, 'a, T: Real> OnDemand<'m, 'a, T> {
    pub fn new(dual: &Dual, active: &'m mut ActiveSet<'a, T>) -> Self {
        let stride = Subproblem::<T>::stride(dual, active.len());
        let diagonal = active
            .variables
            .iter()
            .map(|&variable| T::of(dual.diagonal[variable]))
            .collect();
        Self {
            matrix: &mut active.matrix,
            diagonal,
            buffers: [Aligned::zeros(stride), Aligned::zeros(stride)],
        }
    }

    fn fetch(&mut self, i: usize, buffer: usize) {
        let row = &mut self.buffers[buffer];
        match self.diagonal.get(i) {
            Some(&own) => {
                self.matrix.row(i, row);
                row[i] = own;
            }
            None => row.fill(T::ZERO),
        }
    }
}

impl<T: Real> Rows<T> for OnDemand<'_, '_, T> {
    fn one(&mut self, i: usize) -> &[T] {
        self.fetch(i, 0);
        &self.buffers[0]
    }

    fn two(&mut self, _: usize, j: usize) -> (&[T], &[T]) {
        self.fetch(j, 1);
        (&self.buffers[0], &self.buffers[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gram;
    use crate::problem::Loss;
    use crate::solver::fixtures::{GAUSSIAN, problem};

    #[test]
    fn a_square_is_its_members_own_whatever_was_there_before() {
        // The wider rows are costly, and so are picked from kept ones.
        for (width, keeps_rows) in [(3, false), (45, false), (45, true)] {
            let problem = problem(700, width, GAUSSIAN, Loss::SquaredHinge, 2.0);
            let dual = Dual::new(&problem, &**problem.gram(), &[], false, None);
            let mut active = ActiveSet::<f64>::whole(&dual, 1 << 24, keeps_rows).unwrap();
            let mut square = Square::default();
            let whole = gram::whole(dual.gram).unwrap();
            for (first, step, len) in [
                (0, 2, 300),
                (40, 2, 300),
                (40, 2, 300),
                (1, 1, 300),
                (5, 3, 90),
                (0, 1, 700),
            ] {
                let wanted: Vec<usize> = (first..).step_by(step).take(len).collect();
                let mut members = square.load(&dual, &mut active, wanted.clone()).unwrap();
                for (a, &i) in members.iter().enumerate() {
                    let expected = members
                        .iter()
                        .map(|&j| whole[i * 700 + j] + if i == j { 0.25 } else { 0.0 });
                    let padded = expected.chain(std::iter::repeat(0.0));
                    assert!(
                        square
                            .row(a)
                            .iter()
                            .zip(padded)
                            .all(|(found, expected)| (found - expected).abs() < 1e-12)
                    );
                }
                members.sort_unstable();
                assert_eq!(members, wanted);
            }
        }
    }
}
