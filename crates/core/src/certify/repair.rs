//! Makes a dual point feasible, since an infeasible one can score above the optimum.
//!
//! Floating point only comes near the sums that the free scalars ask for. What it leaves of sum beta = 0 is taken from
//! one entry, which is then no f64 but a sum of a few (Jansson, *VSDP*, 2006, encloses it likewise). A side's price is
//! itself no f64. But the side's caps sum to at least its price, so a point in the box whose sums are off by r in all has
//! an exactly feasible one within r in the 1-norm, and the bounds allow for every point so near.

use super::objective::{Objective, Price, Scalars, Side};
use crate::numeric::{Ball, BallSum, UNIT, exact_sum, roundings, sum};
use crate::problem::Problem;

pub(crate) struct Repair {
    pub beta: Vec<f64>,
    /// The raw point's greatest distance outside its box.
    pub box_violation: f64,
    /// The raw point's greatest distance from an equality's right side.
    pub equality_violation: f64,
}

/// Clips to the box, and restores the equalities.
pub(crate) fn repair(problem: &Problem, raw: &[f64]) -> Repair {
    Objective::of(problem).repair(raw)
}

/// What the free scalars ask of a dual point.
enum Sums {
    None,
    /// sum beta = 0, and sum |beta| is at most any price.
    Balanced(Option<Price>),
    /// Each side's alphas sum to its price.
    OfSides(Vec<Side>),
}

impl Objective<'_> {
    fn sums(&self) -> Sums {
        match self.scalars {
            Scalars::None => Sums::None,
            Scalars::Bias => Sums::Balanced(None),
            Scalars::BiasAndWidth(price) if self.is_two_sided => Sums::Balanced(Some(price)),
            Scalars::BiasAndWidth(_) | Scalars::PricedBias(_) => Sums::OfSides(self.sides()),
        }
    }

    pub fn repair(&self, raw: &[f64]) -> Repair {
        let mut beta = raw.to_vec();
        let mut box_violation = 0.0_f64;
        for (i, entry) in beta.iter_mut().enumerate() {
            *entry = self.clip(i, raw[i]);
            let outside = (raw[i] - *entry).abs();
            // A bound that was rounded inwards is no fault of the point's.
            let is_rounding = || {
                self.caps(i).iter().flatten().any(|cap| cap.radius > 0.0)
                    && outside <= roundings(8) * raw[i].abs()
            };
            if outside > box_violation && !is_rounding() {
                box_violation = outside;
            }
        }
        let mut equality_violation = 0.0_f64;
        match self.sums() {
            Sums::None => {}
            Sums::Balanced(price) => {
                self.balance(&mut beta);
                equality_violation = sum(raw.iter().copied()).abs();
                if let Some(price) = price {
                    shrink_to(price.total, &mut beta);
                    equality_violation = equality_violation.max(mass(raw).mid - price.total.mid);
                }
            }
            Sums::OfSides(sides) => {
                for side in sides {
                    self.bring_to_price(&side, &mut beta);
                    let paid = side.sign * sum(side.rows.iter().map(|&i| raw[i]));
                    equality_violation =
                        equality_violation.max((paid - side.price.total.mid).abs());
                }
            }
        }
        Repair {
            beta,
            box_violation,
            equality_violation,
        }
    }

    /// Moves the free entries to restore sum beta = 0, and shrinks the heavier sign for what is left.
    fn balance(&self, beta: &mut [f64]) {
        // An entry's room is its distance to zero or to a bound, so those on either stay where they are.
        let room = |i: usize, value: f64| {
            let (least, greatest) = self.domain(i);
            value.abs().min(value - least).min(greatest - value)
        };
        let total_room = sum((0..beta.len()).map(|i| room(i, beta[i])));
        if total_room > 0.0 {
            let share = (sum(beta.iter().copied()) / total_room).clamp(-1.0, 1.0);
            for (i, value) in beta.iter_mut().enumerate() {
                *value = self.clip(i, *value - share * room(i, *value));
            }
        }

        let excess = sum(beta.iter().copied());
        let is_heavier = |value: &f64| value * excess.signum() > 0.0;
        let heavier = sum(beta.iter().copied().filter(is_heavier));
        if excess != 0.0 && heavier != 0.0 {
            let factor = (1.0 - excess / heavier).clamp(0.0, 1.0);
            for value in beta.iter_mut().filter(|value| is_heavier(value)) {
                *value *= factor;
            }
        }
    }

    /// The free entries move first, each by its distance to the nearer end of its box. Then all do, by their room.
    fn bring_to_price(&self, side: &Side, beta: &mut [f64]) {
        let price = side.price.total.mid;
        let cap = |&i: &usize| {
            let (least, greatest) = self.domain(i);
            greatest - least
        };
        let caps: Vec<f64> = side.rows.iter().map(cap).collect();
        let mut alpha: Vec<f64> = side.rows.iter().map(|&i| beta[i].abs()).collect();
        for (moves_all, tolerance) in [(false, 2.0 * UNIT), (true, 16.0 * UNIT)] {
            let lack = price - sum(alpha.iter().copied());
            if lack.abs() <= tolerance * price {
                break;
            }
            let room = |alpha: f64, cap: f64| match (moves_all, lack > 0.0) {
                (false, _) => alpha.min(cap - alpha),
                (true, true) => cap - alpha,
                (true, false) => alpha,
            };
            let total_room = sum(alpha
                .iter()
                .zip(&caps)
                .map(|(&alpha, &cap)| room(alpha, cap)));
            if total_room > 0.0 {
                let share = (lack / total_room).clamp(-1.0, 1.0);
                for (alpha, &cap) in alpha.iter_mut().zip(&caps) {
                    *alpha = (*alpha + share * room(*alpha, cap)).clamp(0.0, cap);
                }
            }
        }
        for (&i, alpha) in side.rows.iter().zip(alpha) {
            // Adding zero turns -0 into 0.
            beta[i] = side.sign * alpha + 0.0;
        }
    }
}

/// sum |beta|
fn mass(beta: &[f64]) -> Ball {
    BallSum::of(beta.iter().map(|beta| beta.abs().into()))
}

fn shrink_to(price: Ball, beta: &mut [f64]) {
    let mass = mass(beta).upper();
    if mass > price.lower() {
        let factor = price.lower() / mass * (1.0 - 16.0 * UNIT);
        for entry in beta {
            *entry *= factor;
        }
    }
}

/// A point within `distance` of an exactly feasible one: `beta`, less `excess` at one `row`.
#[derive(Default)]
pub(super) struct FeasiblePoint {
    pub beta: Vec<f64>,
    /// In the 1-norm, and on the rows that count.
    pub distance: f64,
    /// Its entry moves toward 0, and so stays in its box.
    row: usize,
    excess: Vec<f64>,
}

impl FeasiblePoint {
    /// `beta` lies in its box. Where it cannot be balanced, the point is 0.
    pub fn near(objective: &Objective, beta: Vec<f64>) -> Self {
        let mut point = Self {
            beta,
            ..Self::default()
        };
        match objective.sums() {
            Sums::None => {}
            Sums::Balanced(price) => {
                let is_too_heavy = |price: Price| mass(&point.beta).upper() > price.total.lower();
                if price.is_some_and(is_too_heavy) || !point.take_excess() {
                    point.beta.fill(0.0);
                }
            }
            Sums::OfSides(sides) => {
                let miss = |side: &Side| {
                    let alphas = side
                        .rows
                        .iter()
                        .map(|&i| (side.sign * point.beta[i]).into());
                    BallSum::of(alphas.chain([-side.price.total]))
                        .magnitude()
                        .into()
                };
                point.distance = BallSum::of(sides.iter().map(miss)).upper();
            }
        }
        point
    }

    /// Takes the exact sum of `beta` from the entry that can best bear it. Returns whether one could.
    fn take_excess(&mut self) -> bool {
        let excess = exact_sum(self.beta.iter().copied());
        let total = BallSum::of(excess.iter().map(|&part| part.into()));
        let sign = total.mid.signum();
        let size = |i: usize| sign * self.beta[i];
        let row = (0..self.beta.len())
            .max_by(|&i, &j| size(i).total_cmp(&size(j)))
            .unwrap_or(0);
        let can_bear = (total * sign).lower() > 0.0 && total.magnitude() <= size(row);
        if can_bear {
            self.row = row;
            self.excess = excess;
        }
        can_bear || total.is_zero()
    }

    /// What is added to `beta`, as (row, coefficient).
    pub fn correction(&self) -> impl Iterator<Item = (usize, f64)> {
        self.excess.iter().map(|part| (self.row, -part))
    }

    /// Every (row, coefficient) that is not 0.
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> {
        let entries = self.beta.iter().copied().enumerate();
        entries
            .filter(|&(_, beta)| beta != 0.0)
            .chain(self.correction())
    }

    pub fn entry(&self, i: usize) -> Ball {
        let mut entry = Ball::exact(self.beta[i]);
        if i == self.row {
            for &part in &self.excess {
                entry = entry - part;
            }
        }
        entry
    }
}
