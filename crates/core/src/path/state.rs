//! One point of the path, in the coefficients a = lambda beta and a0 = lambda b, which are linear in lambda:
//!
//! ```text
//! minimise  a'K a / 2 - lambda y'a   over  a_i in y_i [0, weight_i],  sum a = 0
//! ```
//!
//! With the residual g = K a + a0 - lambda y, the point is optimal when g_i = 0 on the basis, g_i <= 0 where
//! a_i is at its upper end, and g_i >= 0 at its lower end.

use super::basis::{Basis, Direction};
use crate::problem::Problem;
use crate::stop::Stop;
use crate::vectors::add_scaled;

pub(super) struct State<'a> {
    kernel: &'a [f64],
    diagonal: Vec<f64>,
    pub labels: &'a [f64],
    pub has_bias: bool,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub lambda: f64,
    pub scaled: Vec<f64>,
    pub scaled_bias: f64,
    pub residuals: Vec<f64>,
    pub basis: Basis,
    in_basis: Vec<bool>,
    /// The size of the elbow on the last piece of the path.
    pub elbow: usize,
    /// The fraction of lambda that was last skipped.
    pub skip: f64,
    stop: Stop,
}

impl<'a> State<'a> {
    /// The point with every coefficient at zero. `kernel` is the whole of K.
    pub fn new(problem: &'a Problem, kernel: &'a [f64]) -> Self {
        let n = problem.len();
        let labels = problem.targets();
        let diagonal: Vec<f64> = kernel.iter().step_by(n + 1).copied().collect();
        let mean = diagonal.iter().sum::<f64>() / n as f64;
        let lift = if mean > 0.0 { mean } else { 1.0 };
        let has_bias = problem.equalities().sum.is_some();
        let far_ends = || (0..n).map(|i| labels[i] * problem.weight(i));
        Self {
            kernel,
            diagonal,
            labels,
            has_bias,
            lower: far_ends().map(|end| end.min(0.0)).collect(),
            upper: far_ends().map(|end| end.max(0.0)).collect(),
            lambda: 0.0,
            scaled: vec![0.0; n],
            scaled_bias: 0.0,
            residuals: vec![0.0; n],
            basis: Basis::new(if has_bias { lift } else { 0.0 }),
            in_basis: vec![false; n],
            elbow: 0,
            skip: 0.0,
            stop: Stop::current(),
        }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// Long loops then return at once. The point that they leave need not be optimal, which its certificate shows.
    pub fn is_stopped(&self) -> bool {
        self.stop.check().is_err()
    }

    pub fn row(&self, i: usize) -> &'a [f64] {
        &self.kernel[i * self.len()..][..self.len()]
    }

    /// The way in which a point outside the basis can leave its end: 1, -1, or 0 if it cannot.
    pub fn way_in(&self, i: usize) -> f64 {
        match (
            self.in_basis[i],
            self.scaled[i] < self.upper[i],
            self.scaled[i] > self.lower[i],
        ) {
            (false, true, false) => 1.0,
            (false, false, true) => -1.0,
            (false, true, true) => -self.residuals[i].signum(),
            _ => 0.0,
        }
    }

    pub fn enter(&mut self, j: usize) -> bool {
        self.in_basis[j] = self.basis.add(j, self.row(j), &self.diagonal);
        self.in_basis[j]
    }

    /// Puts the member at `place`, which was moving at `speed`, exactly on the end that it has reached.
    pub fn leave(&mut self, place: usize, speed: f64) {
        let i = self.basis.members()[place];
        self.scaled[i] = self.end_toward(i, speed);
        self.in_basis[i] = false;
        self.basis.remove(place);
    }

    pub fn empty_basis(&mut self) {
        self.basis.clear();
        self.in_basis.fill(false);
    }

    pub fn end_toward(&self, i: usize, speed: f64) -> f64 {
        if speed > 0.0 {
            self.upper[i]
        } else {
            self.lower[i]
        }
    }

    /// How far point `i` can move at `speed`.
    pub fn room(&self, i: usize, speed: f64) -> f64 {
        if speed == 0.0 {
            f64::INFINITY
        } else {
            (self.end_toward(i, speed) - self.scaled[i]) / speed
        }
    }

    /// K v + v0 at every point.
    pub fn effect(&self, direction: &Direction) -> Vec<f64> {
        let mut effect = vec![direction.bias; self.len()];
        for (&i, &v) in self.basis.members().iter().zip(&direction.members) {
            add_scaled(&mut effect, v, self.row(i));
        }
        effect
    }

    /// Moves by `step` along `direction`, which changes the residuals at `rates`.
    pub fn advance(&mut self, step: f64, direction: &Direction, rates: &[f64]) {
        for (&i, speed) in self.basis.members().iter().zip(&direction.members) {
            self.scaled[i] = (self.scaled[i] + step * speed).clamp(self.lower[i], self.upper[i]);
        }
        self.scaled_bias += step * direction.bias;
        add_scaled(&mut self.residuals, step, rates);
    }

    /// Computes the residuals afresh, which drops the rounding that their updates have gathered.
    pub fn refresh(&mut self) {
        let mut residuals = vec![0.0; self.len()];
        for (i, &a) in self.scaled.iter().enumerate().filter(|&(_, &a)| a != 0.0) {
            add_scaled(&mut residuals, a, self.row(i));
        }
        for (g, y) in residuals.iter_mut().zip(self.labels) {
            *g += self.scaled_bias - self.lambda * y;
        }
        self.residuals = residuals;
    }

    /// The size below which a residual is rounding.
    pub fn noise(&self) -> f64 {
        let longest = self
            .diagonal
            .iter()
            .fold(0.0_f64, |most, &entry| most.max(entry));
        let reach: f64 = self
            .scaled
            .iter()
            .zip(&self.diagonal)
            .map(|(a, k)| a.abs() * (k * longest).sqrt())
            .sum();
        f64::EPSILON * (reach + 4.0 * (self.scaled_bias.abs() + self.lambda))
    }
}
