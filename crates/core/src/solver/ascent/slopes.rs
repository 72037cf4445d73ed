//! The directions that are open to one variable, and the slope of its term in each.

use crate::problem::Term;

/// What is added to the gradient for the slope of a step up, and of a step down. A closed direction gets an infinity.
#[inline]
pub(in crate::solver) fn slope_offsets(term: &Term, beta: f64) -> (f64, f64) {
    let up = if beta >= term.hi {
        f64::NEG_INFINITY
    } else if beta >= 0.0 {
        -term.eps
    } else {
        term.eps
    };
    let down = if beta <= term.lo {
        f64::INFINITY
    } else if beta > 0.0 {
        -term.eps
    } else {
        term.eps
    };
    (up, down)
}

/// The ends of the stretch on which the objective is smooth about beta, for a step down and a step up.
#[inline]
pub(in crate::solver) fn smooth_reach(term: &Term, beta: f64) -> (f64, f64) {
    let has_kink = term.eps > 0.0;
    (
        if has_kink && beta > 0.0 { 0.0 } else { term.lo },
        if has_kink && beta < 0.0 { 0.0 } else { term.hi },
    )
}

#[inline]
pub(in crate::solver) fn is_free(term: &Term, beta: f64) -> bool {
    let (up, down) = slope_offsets(term, beta);
    up == down
}
