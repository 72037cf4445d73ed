//! Where the steps get their rows of K + diag(d): from a stored square, or one at a time.

use super::pairs::Subproblem;
use crate::numeric::{Aligned, Real};
use crate::solver::ascent::Dual;
use crate::solver::ascent::Level;
use crate::solver::ascent::Matrix;

/// Rows over a working set, as long as its subproblem's vectors.
pub(super) trait Rows<T> {
    fn one(&mut self, i: usize) -> &[T];

    /// Called after `one(i)`.
    fn two(&mut self, i: usize, j: usize) -> (&[T], &[T]);
}

/// The working set's whole square. Its memory serves round after round.
#[derive(Default)]
pub(super) struct Square<T> {
    variables: Vec<usize>,
    stride: usize,
    values: Aligned<T>,
}

impl<T: Real> Square<T> {
    pub fn load(&mut self, dual: &Dual, level: &mut Level<T>, members: &[usize]) {
        let variables: Vec<usize> = members.iter().map(|&m| level.variables[m]).collect();
        if variables == self.variables {
            return;
        }
        let (len, stride) = (members.len(), Subproblem::<T>::stride(dual, members.len()));
        if self.values.len() < (len + 1) * stride {
            self.values = Aligned::zeros((len + 1) * stride);
        }
        level.matrix.square(members, stride, &mut self.values[..len * stride]);
        for (k, (row, &variable)) in self.values.chunks_mut(stride).zip(&variables).enumerate() {
            row[k] = T::of(dual.diagonal[variable]);
            row[len..].fill(T::ZERO);
        }
        // The row of the variable that stands in for a missing bias.
        self.values[len * stride..][..stride].fill(T::ZERO);
        (self.variables, self.stride) = (variables, stride);
    }

    pub fn row(&self, i: usize) -> &[T] {
        &self.values[i * self.stride..][..self.stride]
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

/// Rows over a whole level, each computed when it is first wanted, as in the textbook.
pub(super) struct OnDemand<'m, 'a, T> {
    matrix: &'m mut Matrix<'a, T>,
    diagonal: Vec<T>,
    buffers: [Aligned<T>; 2],
}

impl<'m, 'a, T: Real> OnDemand<'m, 'a, T> {
    pub fn new(dual: &Dual, level: &'m mut Level<'a, T>) -> Self {
        let stride = Subproblem::<T>::stride(dual, level.len());
        let diagonal = level.variables.iter().map(|&variable| T::of(dual.diagonal[variable])).collect();
        Self { matrix: &mut level.matrix, diagonal, buffers: [Aligned::zeros(stride), Aligned::zeros(stride)] }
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
