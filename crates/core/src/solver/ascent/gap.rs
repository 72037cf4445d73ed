//! The duality gap from the gradient, without another pass over K.
//!
//! For the function s (w(beta), b),  P - D = (s - 1)^2 |w|^2 / 2 + sum_i slackness_i,  and only the
//! variables near a violation have any slackness. A margin just under 1 costs C - alpha and one just
//! over costs alpha, so where alpha is far below C, a scale s a little above 1 closes most of the gap.

use super::active_set::ActiveSet;
use super::dual::Dual;
use crate::numeric::{Real, sum};
use crate::problem::Term;

/// Scales to try beside 1: 1 plus these fractions of the violation.
const LIFTS: [f64; 4] = [0.1, 0.22, 0.38, 0.6];
const BISECTIONS: usize = 14;

#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub dual: f64,
    pub gap: f64,
    pub scale: f64,
    pub bias: f64,
    /// P - D
    excess: f64,
}

/// The members whose slopes come within `noise`, and a few violations, of the bias.
pub(super) fn near_members<T: Real>(dual: &Dual, active: &ActiveSet<T>, noise: f64) -> Vec<usize> {
    let extremes = active.extremes(dual);
    active.near(
        extremes.middle(),
        2.0 * extremes.violation().max(0.0) + noise,
    )
}

/// `active` holds every variable. Margins are taken `rounding` lower than computed, as the certificate will allow for.
/// A gap below `ample` need not be the least.
pub(super) fn estimate<T: Real>(
    dual: &Dual,
    active: &ActiveSet<T>,
    rescale: bool,
    rounding: f64,
    ample: f64,
) -> Estimate {
    let shifted = |i: usize| Term {
        t: dual.terms[i].t - active.multiplier_term(i),
        ..dual.terms[i]
    };
    let value = |i: usize| shifted(i).t - dual.terms[i].d * dual.beta[i] - active.gradient[i];
    let support = || (0..dual.len()).filter(|&i| dual.beta[i] != 0.0);
    let squared_norm = sum(support().map(|i| dual.beta[i] * value(i))).max(0.0);
    let objective = sum(support().map(|i| dual.terms[i].gain(dual.beta[i], dual.terms[i].t)))
        - squared_norm / 2.0;

    let is_of_margin = dual.problem.loss().is_of_margin() && dual.problem.nu().is_none();
    let rounding = if is_of_margin { rounding } else { 0.0 };
    let near = near_members(dual, active, 16.0 * rounding);
    let mut sides = Vec::from_iter((0..dual.sides()).map(|_| Vec::with_capacity(near.len())));
    for i in near {
        sides[dual.terms[i].side() % dual.sides()].push(Member {
            term: shifted(i),
            beta: dual.beta[i],
            value: value(i),
        });
    }
    let extremes = active.extremes(dual);
    let search = Search {
        dual,
        sides,
        objective,
        squared_norm,
        rounding,
        middle: dual.equalities.allowed_bias(extremes.middle()),
        width: extremes.violation().max(0.0) + 8.0 * rounding,
    };
    // A Newton step often lands a tiny problem so near the optimum that no search could matter.
    if dual.is_tiny() {
        let found = search.at_scale(1.0, 0);
        if found.gap < ample {
            return found;
        }
    }
    let mut best = search.at_scale(1.0, BISECTIONS);
    if rescale && is_of_margin {
        for lift in LIFTS {
            let next = search.at_scale(1.0 + lift * search.width.min(1.0), BISECTIONS);
            // The excess is convex in the scale, so the first rise ends the search.
            if next.excess >= best.excess {
                break;
            }
            best = next;
        }
    }
    best
}

/// A variable that may have slackness.
struct Member {
    term: Term,
    beta: f64,
    /// K beta
    value: f64,
}

/// The search for the scale and the bias with the least P.
struct Search<'a> {
    dual: &'a Dual<'a>,
    sides: Vec<Vec<Member>>,
    objective: f64,
    squared_norm: f64,
    rounding: f64,
    /// The bias is within `width` of this.
    middle: f64,
    width: f64,
}

impl Search<'_> {
    fn at_scale(&self, scale: f64, bisections: usize) -> Estimate {
        let mut slackness = 0.0;
        let mut bias = 0.0;
        for members in &self.sides {
            let (least, at) = self.least_slackness(members, scale, bisections);
            slackness += least;
            bias += at / self.sides.len() as f64;
        }
        let excess = (scale - 1.0).powi(2) * self.squared_norm / 2.0 + slackness;
        let gap = if self.dual.problem.kind().is_homogeneous() {
            (excess.max(0.0) / self.objective.abs()).min(1.0)
        } else if excess <= 0.0 {
            0.0
        } else {
            1.0 / (1.0 + self.objective.max(0.0) / excess)
        };
        Estimate {
            dual: self.objective,
            gap,
            scale,
            bias,
            excess,
        }
    }

    /// The least slackness of one side's members, and the bias that gives it.
    fn least_slackness(&self, members: &[Member], scale: f64, bisections: usize) -> (f64, f64) {
        let residual = |member: &Member, bias: f64| {
            member.term.t * (1.0 + self.rounding) - scale * (member.value + bias)
        };
        let slope = |bias: f64| -> f64 {
            let of_member =
                |member: &Member| member.beta - member.term.argmax(residual(member, bias));
            members.iter().map(of_member).sum()
        };
        let slackness = |bias: f64| -> f64 {
            let of_member = |member: &Member| {
                let residual = residual(member, bias);
                let term = &member.term;
                term.gain(term.argmax(residual), residual) - term.gain(member.beta, residual)
            };
            members.iter().map(of_member).sum()
        };
        let mut bias = self.middle;
        if self.dual.equalities.sum.is_none() {
            return (slackness(bias), bias);
        }
        let mut step = self.width / 2.0;
        for _ in 0..bisections {
            bias -= step.copysign(slope(bias));
            step /= 2.0;
        }
        // The minimum is at a kink, whose sides are as unlike as C and alpha. So the bracket's ends compete too.
        let mut least = (slackness(bias), bias);
        for end in [bias - 2.0 * step, bias + 2.0 * step] {
            let at_end = slackness(end);
            if at_end < least.0 {
                least = (at_end, end);
            }
        }
        least
    }
}
