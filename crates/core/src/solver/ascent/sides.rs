//! The variables and the start of a problem with a nu, where beta = 0 is not feasible.
//!
//! Two equality rows fix the sum of the positive and of the negative coefficients. So each variable is given one
//! side, a coefficient that may take either sign becomes two variables, and a step stays within a side.

use crate::numeric::sum;
use crate::problem::{Equalities, Term};

/// Adds a variable for the negative part of each coefficient that may take either sign, after all the others.
pub(super) fn split_signs(rows: &mut Vec<usize>, terms: &mut Vec<Term>, beta: &mut Vec<f64>) {
    for i in 0..rows.len() {
        if terms[i].lo < 0.0 && terms[i].hi > 0.0 {
            let [positive, negative] = terms[i].parts();
            rows.push(rows[i]);
            terms.push(negative);
            beta.push(beta[i].min(0.0));
            (terms[i], beta[i]) = (positive, beta[i].max(0.0));
        }
    }
}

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
            (beta[i], lack) = (moved, lack - (moved - beta[i]));
        }
    }
}
