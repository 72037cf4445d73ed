//! Brings a dual point to its sums, as nearly as floating point can. The bounds allow for what is left.

use super::{mass, rows_of, sides};
use crate::certify::conjugate::domain;
use crate::numeric::{BallSum, UNIT, sum};
use crate::problem::{Kind, Problem};

/// Mends `beta`, which lies in its box and for nu-SVR sums to 0. Returns how far `raw` was from the sums.
pub(in crate::certify) fn repair(problem: &Problem, beta: &mut [f64], raw: &[f64]) -> f64 {
    let mass = mass(problem);
    if problem.kind() == Kind::NuSvr {
        let size = |beta: &[f64]| BallSum::of(beta.iter().map(|beta| beta.abs().into()));
        if size(beta).upper() > mass.lower() {
            let factor = mass.lower() / size(beta).upper() * (1.0 - 16.0 * UNIT);
            beta.iter_mut().for_each(|beta| *beta *= factor);
        }
        return (size(raw).mid - mass.mid).max(sum(raw.iter().copied()).abs());
    }
    let price = mass.mid / sides(problem).len() as f64;
    let mend = |&side: &f64| {
        let rows: Vec<usize> = rows_of(problem, side).collect();
        let caps: Vec<f64> = rows
            .iter()
            .map(|&i| domain(problem, i))
            .map(|(lo, hi)| hi - lo)
            .collect();
        let mut alpha: Vec<f64> = rows.iter().map(|&i| beta[i].abs()).collect();
        bring_to(price, &mut alpha, &caps);
        rows.iter()
            .zip(alpha)
            .for_each(|(&i, alpha)| beta[i] = side * alpha + 0.0);
        (side * sum(rows.iter().map(|&i| raw[i])) - price).abs()
    };
    sides(problem).iter().map(mend).fold(0.0, f64::max)
}

/// The free entries move first, each by its distance to the nearer end of its box. Then all do, by the room that they have.
fn bring_to(total: f64, alpha: &mut [f64], caps: &[f64]) {
    for moves_all in [false, true] {
        let lack = total - sum(alpha.iter().copied());
        if lack.abs() <= if moves_all { 16.0 } else { 2.0 } * UNIT * total {
            return;
        }
        let room = |alpha: f64, cap: f64| match (moves_all, lack > 0.0) {
            (false, _) => alpha.min(cap - alpha),
            (true, true) => cap - alpha,
            (true, false) => alpha,
        };
        let all_room = sum(alpha
            .iter()
            .zip(caps)
            .map(|(&alpha, &cap)| room(alpha, cap)));
        if all_room > 0.0 {
            let share = (lack / all_room).clamp(-1.0, 1.0);
            alpha.iter_mut().zip(caps).for_each(|(alpha, &cap)| {
                *alpha = (*alpha + share * room(*alpha, cap)).clamp(0.0, cap)
            });
        }
    }
}
