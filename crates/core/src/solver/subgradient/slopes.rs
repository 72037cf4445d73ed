//! The loss's slopes at the best bias.
//!
//! A sample with residual u = t - f pays the most of beta u - eps |beta| - d beta^2 / 2 over [lo, hi], and the
//! beta that gives it is the slope. The slopes' sum falls as the bias rises, and the best bias makes it the equality's right side.
//! So the slopes there are a feasible dual point.

use crate::problem::{Formulation, Term};

/// The slopes for the function with these `values`, which leave out the bias.
pub(super) fn at_best_bias(formulation: &Formulation, values: &[f64]) -> Vec<f64> {
    let terms = &formulation.terms;
    let residuals: Vec<f64> = terms
        .iter()
        .zip(values)
        .map(|(term, f)| term.t - f)
        .collect();
    if let Some(sums) = formulation.equalities.side_sums() {
        // Two rows give the positive and the negative parts a bias each.
        let part = |side: usize| {
            terms
                .iter()
                .map(|term| term.parts()[side])
                .collect::<Vec<_>>()
        };
        let [positive, negative] =
            [0, 1].map(|side| balanced_steps(&part(side), &residuals, sums[side]));
        return positive
            .iter()
            .zip(negative)
            .map(|(positive, negative)| positive + negative)
            .collect();
    }
    let at = |bias: f64| {
        terms
            .iter()
            .zip(&residuals)
            .map(|(term, u)| term.argmax(u - bias))
            .collect()
    };
    match (
        formulation.equalities.sum,
        terms.iter().any(|term| term.d > 0.0),
    ) {
        (None, _) => at(0.0),
        (Some(total), true) => at(smooth_bias(terms, &residuals, total)),
        (Some(total), false) => balanced_steps(terms, &residuals, total),
    }
}

/// Newton's method on a piecewise linear sum, kept inside a bracket.
fn smooth_bias(terms: &[Term], residuals: &[f64], total: f64) -> f64 {
    let (mut low, mut high) = residuals
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &u| {
            (low.min(u), high.max(u))
        });
    let mut bias = low.midpoint(high);
    for _ in 0..100 {
        let mut sum = -total;
        let mut size = 0.0;
        let mut rate = 0.0;
        for (term, u) in terms.iter().zip(residuals) {
            let slope = term.argmax(u - bias);
            sum += slope;
            size += slope.abs();
            let is_in_tube = (u - bias).abs() < term.eps;
            rate += if term.lo < slope && slope < term.hi && !is_in_tube {
                1.0 / term.d
            } else {
                0.0
            };
        }
        if sum.abs() <= 1e-13 * size {
            break;
        }
        *(if sum > 0.0 { &mut low } else { &mut high }) = bias;
        let newton = bias + sum / rate;
        bias = if low < newton && newton < high {
            newton
        } else {
            low.midpoint(high)
        };
    }
    bias
}

/// Where each slope is a step function of the bias: a weighted selection among the steps, in linear time.
fn balanced_steps(terms: &[Term], residuals: &[f64], total: f64) -> Vec<f64> {
    // (the bias at which the slope falls, by how much, whose it is)
    let mut steps = Vec::with_capacity(terms.len());
    for (i, (term, u)) in terms.iter().zip(residuals).enumerate() {
        let falls = [(u - term.eps, term.hi, i), (u + term.eps, -term.lo, i)];
        steps.extend(falls.into_iter().filter(|&(_, fall, _)| fall > 0.0));
    }
    let mut slopes: Vec<f64> = terms.iter().map(|term| term.hi).collect();
    let mut surplus = slopes.iter().sum::<f64>() - total;
    let mut open = &mut steps[..];
    while open.len() > 1 {
        let middle = open.len() / 2;
        open.select_nth_unstable_by(middle, |a, b| a.0.total_cmp(&b.0).then(a.2.cmp(&b.2)));
        let (below, above) = open.split_at_mut(middle);
        let total: f64 = below.iter().map(|&(_, fall, _)| fall).sum();
        if total <= surplus {
            for &(_, fall, i) in below.iter() {
                slopes[i] -= fall;
            }
            surplus -= total;
            open = above;
        } else {
            open = below;
        }
    }
    for &(_, fall, i) in open.iter() {
        slopes[i] -= surplus.min(fall);
    }
    slopes
}
