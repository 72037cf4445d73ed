//! Newton steps on the free variables, which end the zigzag of pairs at large C.
//!
//! With the others held, the best step solves (K_FF + ridge) d = G_F - b 1 with sum d = 0. Where a
//! variable meets its bound on the way, it is fixed there, its row leaves the Cholesky factor, and
//! the step is solved again: an active-set method (Scheinberg 2006). Along a direction in which
//! K_FF is singular, the tiny ridge makes the step long enough to reach a bound. With two sides, d sums to 0 on each.

use nalgebra::{DMatrix, DVector};

use super::pairs::Subproblem;
use super::rows::Rows;
use crate::numeric::{Cholesky, Real};
use crate::solver::ascent::{is_free, smooth_reach};

pub(super) fn free_members<T: Real>(problem: &Subproblem<T>) -> Vec<usize> {
    (0..problem.beta.len()).filter(|&k| is_free(&problem.terms[k], problem.beta[k])).collect()
}

/// The cost of a factorisation, in steps of SMO over `len` variables.
pub(super) fn cost_in_steps(free: usize, len: usize) -> u64 {
    (free * free * (free + 200) / (12 * (len + 100))) as u64
}

/// Climbs towards the top of the face that `free` spans, until it is there or `is_late`.
pub(super) fn climb<T: Real>(
    problem: &mut Subproblem<T>,
    rows: &mut dyn Rows<T>,
    free: &[usize],
    is_late: impl Fn() -> bool,
) {
    let mut sides: Vec<usize> = free.iter().map(|&k| problem.side(k)).collect();
    let Some((mut factor, mut ridge)) = factorise(rows, free, &sides, &is_late) else { return };
    let before: Vec<f64> = free.iter().map(|&k| problem.beta[k]).collect();
    let mut active = free.to_vec();
    let mut slopes = DVector::from_iterator(free.len(), free.iter().map(|&k| problem.slope_up(k)));
    while active.len() > 1 && !is_late() {
        centre(&mut slopes, &sides);
        let solve = |right: &DVector<f64>| DVector::from_vec(factor.solve_with_sum(right.as_slice().into(), 0.0).0);
        let mut direction = solve(&slopes);
        if sides.iter().any(|&side| side != sides[0]) {
            let second = DVector::from_iterator(sides.len(), sides.iter().map(|&side| side as f64));
            let across = solve(&second);
            direction -= &across * (second.dot(&direction) / second.dot(&across));
        }
        centre(&mut direction, &sides);
        if !direction.iter().all(|d| d.is_finite()) {
            break;
        }

        let reach = |place: usize| smooth_reach(&problem.terms[active[place]], problem.beta[active[place]]);
        let wall = |place: usize| if direction[place] > 0.0 { reach(place).1 } else { reach(place).0 };
        let room = |place: usize| ((wall(place) - problem.beta[active[place]]) / direction[place]).abs();
        let blocked = (0..active.len()).filter(|&place| room(place) < 1.0).min_by(|&a, &b| room(a).total_cmp(&room(b)));
        let size = blocked.map_or(1.0, room);
        let moved = |place: usize| match blocked {
            Some(first) if first == place => wall(place),
            _ => (problem.beta[active[place]] + size * direction[place]).clamp(reach(place).0, reach(place).1),
        };
        let arrived: Vec<f64> = (0..active.len()).map(moved).collect();
        active.iter().zip(arrived).for_each(|(&k, beta)| problem.set(k, beta));

        let Some(blocked) = blocked else { break };
        // The step's own equation gives the new slopes, up to a constant.
        slopes = (slopes * (1.0 - size) + ridge.component_mul(&direction) * size).remove_row(blocked);
        ridge = ridge.remove_row(blocked);
        factor.remove(blocked);
        active.remove(blocked);
        sides.remove(blocked);
    }

    let mut gradient: Vec<f64> = problem.gradient.iter().map(|slope| slope.get()).collect();
    for (&k, before) in free.iter().zip(before) {
        let change = problem.beta[k] - before;
        gradient.iter_mut().zip(rows.one(k)).for_each(|(slope, value)| *slope -= change * value.get());
    }
    problem.gradient.iter_mut().zip(gradient).for_each(|(slope, new)| *slope = T::of(new));
}

/// Takes its side's mean from each entry.
fn centre(vector: &mut DVector<f64>, sides: &[usize]) {
    let mut totals = [(0.0, 0.0); 2];
    vector.iter().zip(sides).for_each(|(entry, &side)| totals[side] = (totals[side].0 + entry, totals[side].1 + 1.0));
    vector.iter_mut().zip(sides).for_each(|(entry, &side)| *entry -= totals[side].0 / totals[side].1);
}

/// Factors K_FF + ridge, plus rho 1 1' on each side. That is zero on sum d = 0, and makes the matrix definite across it.
fn factorise<T: Real>(
    rows: &mut dyn Rows<T>,
    free: &[usize],
    sides: &[usize],
    is_late: impl Fn() -> bool,
) -> Option<(Cholesky, DVector<f64>)> {
    let mut hessian = DMatrix::zeros(free.len(), free.len());
    for (&k, mut column) in free.iter().zip(hessian.column_iter_mut()) {
        let row = rows.one(k);
        column.iter_mut().zip(free).for_each(|(entry, &other)| *entry = row[other].get());
    }
    let rho = hessian.trace() / (free.len() * free.len()) as f64;
    for (side, mut column) in sides.iter().zip(hessian.column_iter_mut()) {
        column.iter_mut().zip(sides).for_each(|(entry, other)| *entry += if other == side { rho } else { 0.0 });
    }
    [4.0, 400.0].into_iter().find_map(|safety| {
        let ridge = hessian.diagonal() * (safety * T::EPSILON * (free.len() as f64).sqrt());
        let damped = |i: usize, j: usize| hessian[(j, i)] + if i == j { ridge[i] } else { 0.0 };
        Some((Cholesky::of(free.len(), damped, || !is_late())?, ridge))
    })
}
