//! Iterative refinement of the gradient.
//!
//! An error in a kernel value enters the gradient times the change in beta since the last correction, so f32 values
//! lead to f64 answers as long as those changes shrink.

use super::active_set::ActiveSet;
use super::dual::Dual;
use super::gap::near_members;
use crate::error::Result;
use crate::gram::Product;
use crate::numeric::Real;

/// Whether a tiny problem's gradient, which is in f64, needs no correction to tell if P - D is below `excess`.
///
/// Each step may leave a rounding in each value, and so may each feature of a kernel value. A row pays C for it.
pub(super) fn is_far_above_rounding(dual: &Dual, steps: u64, excess: f64) -> bool {
    dual.is_tiny() && dual.features().is_none() && dual.problem.nu().is_none() && {
        let mass = dual.mass();
        let costs: f64 = (0..dual.problem.len())
            .map(|i| dual.problem.cost_of(i))
            .sum();
        let error = f64::EPSILON
            * (steps + 1000) as f64
            * (dual.largest_diagonal() * mass + dual.target_scale);
        1000.0 * error * (costs + mass) < excess
    }
}

/// How far the gradient can be trusted.
pub(super) struct Accuracy {
    /// The point at the last whole correction, and the members that have been corrected from then on.
    corrected_at: Vec<f64>,
    is_corrected: Vec<bool>,
    /// The largest error that a correction has found.
    noise: f64,
    /// The last whole correction's largest error over the [`drift`](Self::drift) before it.
    noise_per_drift: f64,
    /// The rounding error of a corrected value that margins must clear.
    pub rounding: f64,
    /// That error as it usually is, and as the certificate's first tier will bound it.
    usual_and_proved: (f64, f64),
    has_pressed: bool,
}

impl Accuracy {
    pub fn new(len: usize) -> Self {
        Self {
            corrected_at: vec![0.0; len],
            is_corrected: vec![false; len],
            noise: 0.0,
            noise_per_drift: f64::INFINITY,
            rounding: 0.0,
            usual_and_proved: (0.0, 0.0),
            has_pressed: false,
        }
    }

    /// The error that the steps since the last correction have brought, if those of K are independent.
    pub fn drift<T: Real>(&self, dual: &Dual) -> f64 {
        let moved: f64 = dual
            .beta
            .iter()
            .zip(&self.corrected_at)
            .map(|(now, then)| (now - then).powi(2))
            .sum();
        T::EPSILON * dual.largest_diagonal() * moved.sqrt()
    }

    /// Recomputes the gradient in f64 wherever its error could hide a violation.
    ///
    /// Earlier corrections stand while the steps since then can have moved P - D by no more than `negligible`.
    pub fn correct<T: Real>(
        &mut self,
        dual: &Dual,
        active: &mut ActiveSet<T>,
        negligible: f64,
    ) -> Result<()> {
        let drift = self.drift::<T>(dual);
        let mut reach = 16.0 * self.noise.max(drift);
        let mut near = near_members(dual, active, reach);
        let costs: f64 = near.iter().map(|&i| dual.cost(i)).sum();
        let earlier_ones_stand = self.noise_per_drift * drift * (costs + dual.mass()) < negligible;
        if !earlier_ones_stand {
            self.is_corrected.fill(false);
            self.corrected_at.clone_from(&dual.beta);
            self.usual_and_proved = (0.0, 0.0);
        }
        let mut largest = 0.0_f64;
        loop {
            let is_everyone = near.len() == dual.len();
            near.retain(|&i| !std::mem::replace(&mut self.is_corrected[i], true));
            largest = largest.max(self.recompute(dual, active, &near)?);
            self.noise = self.noise.max(largest);
            if is_everyone || 4.0 * self.noise <= reach || !self.noise.is_finite() {
                break;
            }
            reach = 16.0 * self.noise;
            near = near_members(dual, active, reach);
        }
        self.rounding = self.usual_and_proved.0;
        if !earlier_ones_stand {
            self.noise_per_drift = if drift > 0.0 {
                (largest / drift).max(1.0)
            } else {
                f64::INFINITY
            };
        }
        Ok(())
    }

    /// Returns the largest error that it found.
    fn recompute<T: Real>(
        &mut self,
        dual: &Dual,
        active: &mut ActiveSet<T>,
        members: &[usize],
    ) -> Result<f64> {
        let exact = if members.is_empty() {
            Product::default()
        } else {
            dual.exact_values(members)?
        };
        active.matrix.evaluations +=
            (members.len() * dual.beta.iter().filter(|&&beta| beta != 0.0).count()) as u64;
        let mut error = 0.0_f64;
        for (&i, value) in members.iter().zip(exact.values) {
            let gradient = dual.terms[i].t
                - active.multiplier_term(i)
                - dual.terms[i].d * dual.beta[i]
                - value;
            error = error.max((gradient - active.gradient[i]).abs());
            active.gradient[i] = gradient;
        }
        active.align();
        let greatest = |of: Vec<f64>, factor: f64, so_far: f64| {
            so_far
                .max(factor * of.into_iter().fold(0.0, f64::max) + f64::EPSILON * dual.target_scale)
        };
        let (usual, proved) = self.usual_and_proved;
        self.usual_and_proved = (
            greatest(exact.magnitudes, 2.0 * f64::EPSILON, usual),
            greatest(exact.errors, 1.0, proved),
        );
        Ok(error)
    }

    /// Leaves room for the first tier's bound, as far as half the gap allows. Beyond that, the second tier must decide.
    pub fn leave_room(&mut self, dual: &Dual, objective: f64, asked: f64) {
        let (usual, proved) = self.usual_and_proved;
        let mass = dual.mass();
        self.rounding = (asked * objective.abs() / (6.0 * mass))
            .min(proved)
            .max(usual);
    }

    /// Whether one more stage, to a far smaller gap, may spare the certificate its second tier, which takes some hundred
    /// passes' time. It says so once.
    pub fn should_press_on(&mut self, dual: &Dual, objective: f64, gap: f64, asked: f64) -> bool {
        let first_tier = 3.0 * self.usual_and_proved.1 * dual.mass() / objective.abs();
        let is_borderline =
            gap + first_tier > asked && first_tier < 4.0 * asked && gap > 0.05 * asked;
        is_borderline
            && dual.features().is_none()
            && !std::mem::replace(&mut self.has_pressed, true)
    }

    /// About what the certificate will allow for rounding, relative to the objective.
    pub fn allowance(&self, dual: &Dual, objective: f64) -> f64 {
        let objective = if dual.problem.kind().is_homogeneous() {
            -objective
        } else {
            objective
        };
        if objective > 0.0 {
            3.0 * self.rounding * dual.mass() / objective + 16.0 * f64::EPSILON
        } else {
            0.0
        }
    }
}
