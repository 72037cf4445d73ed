//! Makes a dual point feasible, since an infeasible one can score above the optimum.

use super::conjugate::domain;
use crate::numeric::sum;
use crate::problem::Problem;

pub struct Repair {
    pub beta: Vec<f64>,
    /// The raw point's greatest distance outside its box.
    pub box_violation: f64,
    /// The raw point's |sum beta|.
    pub equality_violation: f64,
    /// What rounding leaves of sum beta after the repair.
    pub residual: f64,
}

/// Clips to the box, moves the free entries to restore sum beta = 0, and shrinks the heavier side for what is left.
pub fn repair(problem: &Problem, raw: &[f64]) -> Repair {
    let clip = |i: usize, value: f64| {
        let (lo, hi) = domain(problem, i);
        value.clamp(lo, hi)
    };
    let mut beta: Vec<f64> = raw.iter().enumerate().map(|(i, &value)| clip(i, value)).collect();
    let box_violation = raw.iter().zip(&beta).map(|(raw, clipped)| (raw - clipped).abs()).fold(0.0, f64::max);
    if !problem.has_bias() {
        return Repair { beta, box_violation, equality_violation: 0.0, residual: 0.0 };
    }

    // An entry's room is its distance to zero or to a bound, so those on either stay where they are.
    let room = |i: usize, value: f64| {
        let (lo, hi) = domain(problem, i);
        value.abs().min(value - lo).min(hi - value)
    };
    let total_room = sum(beta.iter().enumerate().map(|(i, &value)| room(i, value)));
    if total_room > 0.0 {
        let share = (sum(beta.iter().copied()) / total_room).clamp(-1.0, 1.0);
        beta.iter_mut().enumerate().for_each(|(i, value)| *value = clip(i, *value - share * room(i, *value)));
    }

    let excess = sum(beta.iter().copied());
    let heavier = sum(beta.iter().copied().filter(|value| value * excess.signum() > 0.0));
    if excess != 0.0 && heavier != 0.0 {
        let factor = (1.0 - excess / heavier).clamp(0.0, 1.0);
        beta.iter_mut().filter(|value| **value * excess.signum() > 0.0).for_each(|value| *value *= factor);
    }
    let residual = sum(beta.iter().copied());
    Repair { beta, box_violation, equality_violation: sum(raw.iter().copied()).abs(), residual }
}
