//! The elbow's linear system, K v + v0 = r with sum v = s, kept factored as points come and go.
//!
//! Where sum v is fixed, K may be replaced by K + lift 11'. That is positive definite exactly when the
//! points are affinely independent, so one Cholesky factor both solves the system and tells which points
//! may join. Without a bias the lift is zero, and there is no v0.

use crate::vectors::{add_scaled, dot};

/// Independent points of the elbow.
pub(super) struct Basis {
    members: Vec<usize>,
    /// The rows of the lower Cholesky factor.
    factor: Vec<Vec<f64>>,
    lift: f64,
}

/// A change of the members' coefficients, in their order, and of the bias.
pub(super) struct Direction {
    pub members: Vec<f64>,
    pub bias: f64,
}

impl Basis {
    pub fn new(lift: f64) -> Self {
        Self { members: Vec::new(), factor: Vec::new(), lift }
    }

    pub fn members(&self) -> &[usize] {
        &self.members
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.lift);
    }

    /// Whether the equality alone fixes the one member, which then only carries the bias.
    pub fn is_pinned(&self) -> bool {
        self.lift > 0.0 && self.members.len() == 1
    }

    /// Adds point `j`, whose row of K is `row`, unless to rounding it depends on the members.
    pub fn add(&mut self, j: usize, row: &[f64], diagonal: &[f64]) -> bool {
        let mut shares = self.forward(self.members.iter().map(|&i| row[i] + self.lift));
        let unexplained = row[j] + self.lift - dot(&shares, &shares);
        let length = |i: usize| (diagonal[i] + self.lift).sqrt();
        let combination = self.backward(shares.clone());
        let reach = length(j) + self.members.iter().zip(combination).map(|(&i, c)| c.abs() * length(i)).sum::<f64>();
        let is_independent = unexplained > 2.0 * f64::EPSILON * reach * reach;
        if is_independent {
            shares.push(unexplained.sqrt());
            self.factor.push(shares);
            self.members.push(j);
        }
        is_independent
    }

    /// Removes the member at `place`. Givens rotations make the factor triangular again.
    pub fn remove(&mut self, place: usize) {
        self.members.remove(place);
        self.factor.remove(place);
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for (k, row) in self.factor.iter_mut().enumerate().skip(place) {
            for (j, &(cos, sin)) in (place..).zip(&rotations) {
                (row[j], row[j + 1]) = (cos * row[j] + sin * row[j + 1], cos * row[j + 1] - sin * row[j]);
            }
            let length = row[k].hypot(row[k + 1]);
            rotations.push((row[k] / length, row[k + 1] / length));
            row[k] = length;
            row.pop();
        }
    }

    /// Solves K v + v0 = `right(i)` on the members, with sum v = `total`.
    pub fn solve(&self, right: impl Fn(usize) -> f64, total: f64) -> Direction {
        let mut half = self.forward(self.members.iter().map(|&i| right(i)));
        if self.lift == 0.0 {
            return Direction { members: self.backward(half), bias: 0.0 };
        }
        let ones = self.forward(self.members.iter().map(|_| 1.0));
        let shift = (dot(&ones, &half) - total) / dot(&ones, &ones);
        add_scaled(&mut half, -shift, &ones);
        let members = if self.is_pinned() { vec![total] } else { self.backward(half) };
        Direction { members, bias: shift + self.lift * total }
    }

    fn forward(&self, right: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut solved = Vec::with_capacity(self.members.len() + 1);
        for (row, entry) in self.factor.iter().zip(right) {
            solved.push((entry - dot(row, &solved)) / row[solved.len()]);
        }
        solved
    }

    fn backward(&self, mut right: Vec<f64>) -> Vec<f64> {
        for (k, row) in self.factor.iter().enumerate().rev() {
            let solved = right[k] / row[k];
            right[k] = solved;
            add_scaled(&mut right[..k], -solved, row);
        }
        right
    }
}
