//! The elbow's linear system, K v + v0 = r with sum v = s, kept factored as points come and go.
//!
//! Where sum v is fixed, K may be replaced by K + lift 11'. That is positive definite exactly when the
//! points are affinely independent, so one Cholesky factor both solves the system and tells which points
//! may join. Without a bias the lift is zero, and there is no v0.

use crate::numeric::Cholesky;
use crate::vectors::dot;

/// Independent points of the elbow.
pub(super) struct Basis {
    members: Vec<usize>,
    factor: Cholesky,
    lift: f64,
}

/// A change of the members' coefficients, in their order, and of the bias.
pub(super) struct Direction {
    pub members: Vec<f64>,
    pub bias: f64,
}

impl Basis {
    pub fn new(lift: f64) -> Self {
        Self {
            members: Vec::new(),
            factor: Cholesky::default(),
            lift,
        }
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
        let new_row = self
            .factor
            .forward(self.members.iter().map(|&i| row[i] + self.lift).collect());
        let unexplained = row[j] + self.lift - dot(&new_row, &new_row);
        let length = |i: usize| (diagonal[i] + self.lift).sqrt();
        let combination = self.factor.backward(new_row.clone());
        let reach = length(j)
            + self
                .members
                .iter()
                .zip(combination)
                .map(|(&i, c)| c.abs() * length(i))
                .sum::<f64>();
        let is_independent = unexplained > 2.0 * f64::EPSILON * reach * reach;
        if is_independent {
            self.factor.push(new_row, unexplained.sqrt());
            self.members.push(j);
        }
        is_independent
    }

    pub fn remove(&mut self, place: usize) {
        self.members.remove(place);
        self.factor.remove(place);
    }

    /// Solves K v + v0 = `right(i)` on the members, with sum v = `total`.
    pub fn solve(&self, right: impl Fn(usize) -> f64, total: f64) -> Direction {
        let right = self.members.iter().map(|&i| right(i)).collect();
        if self.lift == 0.0 {
            return Direction {
                members: self.factor.backward(self.factor.forward(right)),
                bias: 0.0,
            };
        }
        let (members, shift) = self.factor.solve_with_sum(right, total);
        Direction {
            members: if self.is_pinned() {
                vec![total]
            } else {
                members
            },
            bias: shift + self.lift * total,
        }
    }
}
