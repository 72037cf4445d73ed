//! When pairs have become so slow that Newton steps should take over.
//!
//! Their cost is known beforehand: a factorisation of the free variables' K, and a solve for each variable that has yet to
//! change sides. That of pairs shows in the work since the violation last halved, and a dozen halvings remain.

use super::face::factor_work;
use crate::numeric::Real;
use crate::problem::Loss;
use crate::solver::ascent::{ActiveSet, SolveState};

/// Above this violation, as a fraction of the targets, so many variables have yet to change sides that pairs are cheaper.
const SETTLED: f64 = 0.3;
const HALVINGS: f64 = 14.0;
/// Newton steps take about as long as this many factors, with the solves on their faces.
const FACTORS: f64 = 3.5;
/// What a variable that joins or leaves a face costs, for each entry of the free variables' K.
const CHANGE_WORK: f64 = 0.25;

#[derive(Default)]
pub(super) struct Pace {
    /// When the clock last started.
    start: Option<Start>,
}

struct Start {
    violation: f64,
    work: u64,
    free: usize,
    is_free: Vec<bool>,
}

impl Pace {
    pub fn note<T: Real>(&mut self, state: &SolveState, active: &ActiveSet<T>, violation: f64) {
        if violation > SETTLED * state.dual.target_scale && !is_linear_system(state) {
            return;
        }
        // While variables still pour in, pairs are making headway, and the factor would grow far beyond today's size.
        let free = active.count_free();
        self.start
            .take_if(|start| violation <= start.violation / 2.0 || 4 * free > 5 * start.free);
        self.start.get_or_insert_with(|| Start {
            violation,
            work: state.work,
            free,
            is_free: active.are_free().collect(),
        });
    }

    /// What a halving takes, at the least.
    fn halving_work(&self, state: &SolveState) -> f64 {
        self.start
            .as_ref()
            .map_or(0.0, |start| (state.work - start.work) as f64)
    }

    /// Whether Newton steps would be quicker, also at moving variables to and from their bounds.
    pub fn favours_newton<T: Real>(&self, state: &SolveState, active: &ActiveSet<T>) -> bool {
        let (halving, free) = (self.halving_work(state), active.count_free());
        let has_changed = |start: &Start| {
            active
                .are_free()
                .zip(&start.is_free)
                .filter(|(now, then)| now != *then)
                .count()
        };
        let of_changes = || {
            self.start.as_ref().map_or(0, has_changed) as f64 * CHANGE_WORK * (free as f64).powi(2)
        };
        let last_violation = 0.1 * state.driver.gap * state.dual.target_scale;
        let halvings = self.start.as_ref().map_or(0.0, |start| {
            (start.violation / last_violation).log2().min(HALVINGS)
        });
        halvings * halving > FACTORS * factor_work(free) && halving > of_changes()
    }

    /// Whether it pays to begin again in f64, which takes a pass over K and many factors at the worst.
    pub fn is_stuck(&self, state: &SolveState, free: usize) -> bool {
        let predicted = HALVINGS * self.halving_work(state);
        let of_factors = (free as f64).powi(3) * if is_linear_system(state) { 0.1 } else { 1.0 };
        let of_pass = || {
            (6 * state.dual.len() * state.dual.beta.iter().filter(|&&beta| beta != 0.0).count())
                as f64
        };
        predicted > of_factors && predicted > of_factors + of_pass()
    }
}

/// The squared loss has no bounds, so that one factorisation solves it.
fn is_linear_system(state: &SolveState) -> bool {
    state.dual.problem.loss() == Loss::Squared
}
