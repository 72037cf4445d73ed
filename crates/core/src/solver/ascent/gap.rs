//! The duality gap from the gradient, without another pass over K.
//!
//! For the function s (w(beta), b),  P - D = (s - 1)^2 |w|^2 / 2 + sum_i slackness_i,  and only the
//! variables near a violation have any slackness. A margin just under 1 costs C - alpha and one just
//! over costs alpha, so where alpha is far below C, a scale s a little above 1 closes most of the gap.

use super::dual::Dual;
use super::level::Level;
use crate::numeric::{Real, sum};
use crate::problem::Term;

/// Scales to try: 1, plus these shares of the violation.
const LIFTS: [f64; 5] = [0.0, 0.1, 0.22, 0.38, 0.6];
const BISECTIONS: usize = 14;

#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub dual: f64,
    pub gap: f64,
    pub scale: f64,
    pub bias: f64,
}

/// The members whose slopes come within `noise`, and a few violations, of the bias.
pub(super) fn near_members<T: Real>(dual: &Dual, level: &Level<T>, noise: f64) -> Vec<usize> {
    let extremes = level.extremes(dual);
    level.near(
        extremes.middle(),
        2.0 * extremes.violation().max(0.0) + noise,
    )
}

/// `level` holds every variable. Margins are taken `rounding` lower than computed, as the certificate will allow for.
/// A gap below `ample` need not be the least.
pub(super) fn estimate<T: Real>(
    dual: &Dual,
    level: &Level<T>,
    rescale: bool,
    rounding: f64,
    ample: f64,
) -> Estimate {
    let tilted = |i: usize| Term {
        t: dual.terms[i].t - level.tilt_of(i),
        ..dual.terms[i]
    };
    let value = |i: usize| tilted(i).t - dual.terms[i].d * dual.beta[i] - level.gradient[i];
    let support = || (0..dual.len()).filter(|&i| dual.beta[i] != 0.0);
    let squared_norm = sum(support().map(|i| dual.beta[i] * value(i))).max(0.0);
    let objective = sum(support().map(|i| dual.terms[i].gain(dual.beta[i], dual.terms[i].t)))
        - squared_norm / 2.0;

    let is_of_margin = dual.problem.loss().is_of_margin() && dual.problem.nu().is_none();
    let rounding = if is_of_margin { rounding } else { 0.0 };
    let mut sides: Vec<Vec<(Term, f64, f64)>> = vec![Vec::new(); dual.sides()];
    for i in near_members(dual, level, 16.0 * rounding) {
        sides[dual.terms[i].side() % dual.sides()].push((tilted(i), dual.beta[i], value(i)));
    }
    let extremes = level.extremes(dual);
    let width = extremes.violation().max(0.0) + 8.0 * rounding;
    let least_slackness = |near: &[(Term, f64, f64)], scale: f64, bisections: usize| {
        let residual =
            |term: &Term, value: f64, bias: f64| term.t * (1.0 + rounding) - scale * (value + bias);
        let slope = |bias: f64| {
            near.iter()
                .map(|(term, beta, value)| beta - term.argmax(residual(term, *value, bias)))
                .sum::<f64>()
        };
        let (mut bias, mut step) = (dual.equalities.allowed_bias(extremes.middle()), width / 2.0);
        for _ in (0..bisections).filter(|_| dual.equalities.sum.is_some()) {
            bias -= step.copysign(slope(bias));
            step /= 2.0;
        }
        let slackness = |bias: f64| {
            let of_member = |(term, beta, value): &(Term, f64, f64)| {
                let residual = residual(term, *value, bias);
                term.gain(term.argmax(residual), residual) - term.gain(*beta, residual)
            };
            (near.iter().map(of_member).sum::<f64>(), bias)
        };
        // The minimum is at a kink, whose sides are as unlike as C and alpha. So the bracket's ends compete too.
        let ends = [bias - 2.0 * step, bias + 2.0 * step]
            .into_iter()
            .filter(|_| dual.equalities.sum.is_some());
        ends.map(slackness).fold(
            slackness(bias),
            |least, end| if end.0 < least.0 { end } else { least },
        )
    };
    let at_scale = |scale: f64, bisections: usize| {
        let (slackness, bias) = sides
            .iter()
            .map(|near| least_slackness(near, scale, bisections))
            .fold((0.0, 0.0), |all, side| {
                (all.0 + side.0, all.1 + side.1 / sides.len() as f64)
            });
        let excess = (scale - 1.0).powi(2) * squared_norm / 2.0 + slackness;
        let gap = match dual.problem.kind().is_homogeneous() {
            true => (excess.max(0.0) / objective.abs()).min(1.0),
            false if excess <= 0.0 => 0.0,
            false => 1.0 / (1.0 + objective.max(0.0) / excess),
        };
        (
            excess,
            Estimate {
                dual: objective,
                gap,
                scale,
                bias,
            },
        )
    };
    // An active-set step often lands a tiny problem so near the optimum that no search could matter.
    if let Some((_, found)) = dual
        .is_tiny()
        .then(|| at_scale(1.0, 0))
        .filter(|(_, found)| found.gap < ample)
    {
        return found;
    }
    let lifts = if rescale && is_of_margin {
        &LIFTS[..]
    } else {
        &LIFTS[..1]
    };
    // The excess is convex in the scale, so the first rise ends the search.
    let mut best = at_scale(1.0, BISECTIONS);
    for next in lifts[1..]
        .iter()
        .map(|lift| at_scale(1.0 + lift * width.min(1.0), BISECTIONS))
    {
        if next.0 >= best.0 {
            break;
        }
        best = next;
    }
    best.1
}
