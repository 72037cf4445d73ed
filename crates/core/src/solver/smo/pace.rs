//! When pairs have become so slow that Newton steps should take over.
//!
//! Their cost is known beforehand: a few factorisations of the free variables' K, and a pass in f64. That of pairs shows in
//! the work since the violation last halved, and a dozen halvings remain.

use crate::problem::Loss;
use crate::solver::ascent::SolveState;

/// Above this violation, as a fraction of the targets, so many variables have yet to change sides that pairs are cheaper.
const SETTLED: f64 = 0.3;
const HALVINGS: f64 = 14.0;

#[derive(Default)]
pub(super) struct Pace {
    /// The violation, the work and the number of free variables when the clock last started.
    halved: Option<(f64, u64, usize)>,
}

impl Pace {
    pub fn is_too_slow(&mut self, state: &SolveState, violation: f64, free: usize) -> bool {
        // The squared loss has no bounds, so that one factorisation solves it.
        let is_linear_system = state.dual.problem.loss() == Loss::Squared;
        if violation > SETTLED * state.dual.target_scale && !is_linear_system {
            return false;
        }
        // While variables still pour in, pairs are making headway, and the factor would grow far beyond today's size.
        self.halved
            .take_if(|&mut (earlier, _, few)| violation <= earlier / 2.0 || 4 * free > 5 * few);
        let predicted = HALVINGS
            * (state.work - self.halved.get_or_insert((violation, state.work, free)).1) as f64;
        let of_factors = (free as f64).powi(3) * if is_linear_system { 0.1 } else { 1.0 };
        let of_pass = || {
            (6 * state.dual.len() * state.dual.beta.iter().filter(|&&beta| beta != 0.0).count())
                as f64
        };
        predicted > of_factors && predicted > of_factors + of_pass()
    }
}
