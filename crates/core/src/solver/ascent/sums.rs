//! The ways back to the dual's equality rows, for a start that is off them and for methods whose steps leave them.
//!
//! Two rows fix the sum of the positive and of the negative coefficients: each side's.

use super::slopes::{is_free, smooth_reach};
use crate::numeric::sum;
use crate::problem::{Equalities, Term};

/// Brings each side to its sum by moving few variables: the free ones first, and then some from all over the data.
pub(super) fn fill(equalities: Equalities, terms: &[Term], beta: &mut [f64]) {
    let sums = equalities
        .side_sums()
        .unwrap_or([equalities.sum.unwrap_or(0.0), 0.0]);
    for (side, total) in sums.into_iter().enumerate() {
        let mut order: Vec<(usize, usize)> = (0..terms.len())
            .filter(|&i| terms[i].side() == side)
            .enumerate()
            .collect();
        order.sort_by_cached_key(|&(k, i)| {
            (
                beta[i] == terms[i].lo || beta[i] == terms[i].hi,
                k.reverse_bits(),
            )
        });
        let mut lack = total - sum(order.iter().map(|&(_, i)| beta[i]));
        for (_, i) in order {
            if lack.abs() <= f64::EPSILON * total.abs() {
                break;
            }
            let moved = (beta[i] + lack).clamp(terms[i].lo, terms[i].hi);
            lack -= moved - beta[i];
            beta[i] = moved;
        }
    }
}

/// Takes the excess of sum beta out of these variables: from the free ones first, and then by undoing part of the moves
/// from `before` that made it, which is always enough.
pub(in crate::solver) fn take_back(
    equalities: Equalities,
    terms: &[Term],
    beta: &mut [f64],
    variables: &[usize],
    before: &[f64],
) {
    if equalities.sum.is_none() {
        return;
    }
    for only_free in [true, false] {
        let excess = equalities.excess(beta);
        let room = |(&i, before): (&usize, &f64)| {
            if only_free {
                let (bottom, top) = smooth_reach(&terms[i], beta[i]);
                beta[i].abs().min(beta[i] - bottom).min(top - beta[i])
            } else {
                ((beta[i] - before) * excess.signum()).max(0.0)
            }
        };
        let rooms: Vec<f64> = variables.iter().zip(before).map(room).collect();
        let total: f64 = rooms.iter().sum();
        let fraction = (excess / total).clamp(-1.0, 1.0);
        for (&i, room) in variables.iter().zip(rooms) {
            if room > 0.0 {
                beta[i] = (beta[i] - fraction * room).clamp(terms[i].lo, terms[i].hi);
            }
        }
        if excess.abs() <= total {
            return;
        }
    }
}

/// The point nearest to `wanted` that has the sums of the feasible point `now`, and moves only its free variables, each
/// within its smooth stretch.
pub(in crate::solver) fn project(
    equalities: Equalities,
    terms: &[Term],
    now: &[f64],
    wanted: &[f64],
) -> Vec<f64> {
    let mut next = now.to_vec();
    let free = (0..now.len()).filter(|&i| is_free(&terms[i], now[i]));
    let (negative, others): (Vec<usize>, Vec<usize>) =
        free.partition(|&i| equalities.mass.is_some() && now[i] < 0.0);
    for side in [negative, others] {
        for &i in &side {
            next[i] = wanted[i];
        }
        // Those that leave their stretches stop there, and the others share the excess.
        let mut moving = side.clone();
        let mut excess_of_stopped = 0.0;
        while !moving.is_empty() {
            let count = moving.len();
            let excess = excess_of_stopped + moving.iter().map(|&i| next[i] - now[i]).sum::<f64>();
            let shift = equalities.sum.map_or(0.0, |_| excess / count as f64);
            moving.retain(|&i| {
                let (bottom, top) = smooth_reach(&terms[i], now[i]);
                let shifted = next[i] - shift;
                next[i] = shifted.clamp(bottom, top);
                if next[i] != shifted {
                    excess_of_stopped += next[i] - now[i];
                }
                next[i] == shifted
            });
            if moving.len() == count {
                break;
            }
        }
        if moving.is_empty() {
            for i in side {
                next[i] = now[i];
            }
        }
    }
    next
}
