//! Makes a dual point feasible, since an infeasible one can score above the optimum.

use super::conjugate::domain;
use super::nu;
use crate::numeric::{Ball, BallSum, exact_sum, roundings, sum};
use crate::problem::{Kind, Problem};

pub struct Repair {
    pub beta: Vec<f64>,
    /// The raw point's greatest distance outside its box.
    pub box_violation: f64,
    /// The raw point's greatest distance from an equality's right side.
    pub equality_violation: f64,
}

/// A dual point that is feasible exactly: `beta`, less the sum that rounding has left of it, taken from one entry.
/// That entry is then no f64, but a sum of a few (Jansson, *VSDP*, 2006, encloses it likewise).
pub(super) struct FeasiblePoint {
    pub beta: Vec<f64>,
    /// The entry, which moves toward 0 and so stays in its box.
    row: usize,
    /// They add up to the sum of `beta` exactly.
    excess: Vec<f64>,
}

impl FeasiblePoint {
    /// `beta` lies in its box. Where no entry can take the sum, the point is 0.
    pub fn near(problem: &Problem, beta: Vec<f64>) -> Self {
        let excess = if problem.has_bias() {
            exact_sum(beta.iter().copied())
        } else {
            Vec::new()
        };
        let total = BallSum::of(excess.iter().map(|&part| part.into()));
        let side = total.mid.signum();
        let row = (0..beta.len())
            .max_by(|&i, &j| (side * beta[i]).total_cmp(&(side * beta[j])))
            .unwrap_or(0);
        if total.is_zero()
            || ((total * side).lower() > 0.0 && total.magnitude() <= side * beta[row])
        {
            Self { beta, row, excess }
        } else {
            Self::as_it_is(vec![0.0; beta.len()])
        }
    }

    /// Without a correction. Whatever it lacks is the caller's to allow for.
    pub fn as_it_is(beta: Vec<f64>) -> Self {
        Self {
            beta,
            row: 0,
            excess: Vec::new(),
        }
    }

    /// What is added to `beta`, as (row, coefficient).
    pub fn correction(&self) -> impl Iterator<Item = (usize, f64)> {
        self.excess.iter().map(|part| (self.row, -part))
    }

    /// Every (row, coefficient).
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        self.beta
            .iter()
            .copied()
            .enumerate()
            .chain(self.correction())
    }

    pub fn entry(&self, i: usize) -> Ball {
        self.correction()
            .filter(|&(row, _)| row == i)
            .fold(self.beta[i].into(), |entry: Ball, (_, part)| entry + part)
    }
}

/// Clips to the box, and restores the equalities.
pub fn repair(problem: &Problem, raw: &[f64]) -> Repair {
    let mut beta: Vec<f64> = raw
        .iter()
        .enumerate()
        .map(|(i, &value)| clip(problem, i, value))
        .collect();
    // A bound that was rounded inwards is no fault of the point's.
    let outside = |(i, raw): (usize, &f64)| {
        let is_exact = problem.weight(i) == 1.0 && problem.kind() != Kind::Svdd;
        Some((raw - beta[i]).abs()).filter(|&by| is_exact || by > roundings(8) * raw.abs())
    };
    let box_violation = raw
        .iter()
        .enumerate()
        .filter_map(outside)
        .fold(0.0, f64::max);
    if problem.has_bias() && matches!(problem.kind(), Kind::C | Kind::NuSvr) {
        balance(problem, &mut beta);
    }
    let equality_violation = match problem.kind() {
        Kind::C if problem.has_bias() => sum(raw.iter().copied()).abs(),
        Kind::C => 0.0,
        _ => nu::repair(problem, &mut beta, raw),
    };
    Repair {
        beta,
        box_violation,
        equality_violation,
    }
}

fn clip(problem: &Problem, i: usize, value: f64) -> f64 {
    let (lo, hi) = domain(problem, i);
    value.clamp(lo, hi)
}

/// Moves the free entries to restore sum beta = 0, and shrinks the heavier side for what is left.
fn balance(problem: &Problem, beta: &mut [f64]) {
    // An entry's room is its distance to zero or to a bound, so those on either stay where they are.
    let room = |i: usize, value: f64| {
        let (lo, hi) = domain(problem, i);
        value.abs().min(value - lo).min(hi - value)
    };
    let total_room = sum(beta.iter().enumerate().map(|(i, &value)| room(i, value)));
    if total_room > 0.0 {
        let share = (sum(beta.iter().copied()) / total_room).clamp(-1.0, 1.0);
        beta.iter_mut()
            .enumerate()
            .for_each(|(i, value)| *value = clip(problem, i, *value - share * room(i, *value)));
    }

    let excess = sum(beta.iter().copied());
    let heavier = sum(beta
        .iter()
        .copied()
        .filter(|value| value * excess.signum() > 0.0));
    if excess != 0.0 && heavier != 0.0 {
        let factor = (1.0 - excess / heavier).clamp(0.0, 1.0);
        beta.iter_mut()
            .filter(|value| **value * excess.signum() > 0.0)
            .for_each(|value| *value *= factor);
    }
}
