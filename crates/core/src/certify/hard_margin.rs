//! The hard margin: a function that meets it, or the witness that none does.
//!
//! Any alpha >= 0 with equal sums in the two classes names a point p in the positives' hull and a point q in the
//! negatives'. No margin exceeds |p - q| / 2 = |w(alpha)| / sum alpha. Floating point can only prove "no margin above
//! epsilon", so alpha is a witness once that distance cannot be told from the rounding of alpha and of the kernel.
//!
//! The dual points of nu-SVC name points of the classes' reduced hulls in the same way, and those of the one-class SVM a
//! point of one reduced hull, against the origin. Where these meet, w = 0 is optimal and the margin is 0.

use super::bounds::Bounds;
use super::nu;
use crate::numeric::{Ball, UNIT};
use crate::problem::Problem;

/// A distance of the hulls, over the data's radius, that the rounding of alpha explains.
const RESOLUTION: f64 = 32.0 * UNIT;
/// However inexact the kernel is, no distance above this share of the longest sample counts as none.
const COARSEST_RESOLUTION: f64 = 1e-5;
const ATTEMPTS: i32 = 4;

impl Bounds {
    /// With the function divided by a little less than its least margin, so that it is proved to be feasible. If it does not
    /// separate the classes and the hulls nearly meet, the dual point is scaled to sum to 1 in each class.
    pub fn meeting_the_margin(mut self, problem: &Problem) -> Self {
        for attempt in 0..ATTEMPTS {
            let (least, proved) = self.primal.least_margin(problem);
            // Scaling rounds the function, which can move its margins again.
            let shortfall = if attempt == 0 {
                0.0
            } else {
                4f64.powi(attempt) * (1.0 - proved)
            };
            let room = (least - proved + shortfall + 2.0 * UNIT * least).min(proved / 2.0);
            let of_function = if proved > 0.0 {
                1.0 / (proved - room)
            } else {
                1.0
            };
            let of_point = match attempt {
                0 if proved <= 0.0 && self.hulls_nearly_meet(problem) => {
                    (1.0 + f64::from(problem.has_bias())) / self.dual.linear.mid
                }
                0 => self.best_dual_multiple(problem),
                _ if proved >= 1.0 => break,
                _ => 1.0,
            };
            match (of_function, of_point) != (1.0, 1.0) {
                true if of_function.is_finite() && of_point.is_finite() => {
                    match self.at_multiples(problem, of_function, of_point) {
                        Ok(scaled) => self = scaled,
                        Err(_) => break,
                    }
                }
                _ => break,
            }
        }
        self
    }

    /// sum alpha
    fn mass(&self, problem: &Problem) -> Ball {
        if problem.is_hard_margin() {
            self.dual.linear
        } else {
            nu::mass(problem)
        }
    }

    /// Whether the problem is one that can lack a margin, and the function does not prove that it has one.
    pub fn may_have_no_margin(&self, problem: &Problem) -> bool {
        match problem.is_hard_margin() {
            true => self.primal.least_margin(problem).1 <= 0.0,
            false => problem.kind().is_homogeneous() && self.primal.upper >= 0.0,
        }
    }

    /// No margin is above this.
    pub fn margin_ceiling(&self, problem: &Problem) -> f64 {
        let mass = Ball::exact(self.mass(problem).lower().max(0.0));
        (Ball::exact(self.dual.evaluated.squared_norm.upper().max(0.0)).sqrt() / mass).upper()
    }

    pub fn hulls_nearly_meet(&self, problem: &Problem) -> bool {
        self.margin_ceiling(problem) <= COARSEST_RESOLUTION * longest_sample(problem)
    }

    /// Whether the hulls meet, as far as this precision can tell.
    pub fn is_witness(&self, problem: &Problem) -> bool {
        let Ball { mid, radius } = self.dual.evaluated.squared_norm;
        self.may_have_no_margin(problem)
            && self.hulls_nearly_meet(problem)
            && mid
                <= (RESOLUTION * radius_of_data(problem) * self.mass(problem).mid).powi(2)
                    + 2.0 * radius
    }
}

fn longest_sample(problem: &Problem) -> f64 {
    let diagonal = problem.gram().diagonal().into_iter().enumerate();
    diagonal
        .filter(|&(i, _)| problem.weight(i) > 0.0)
        .map(|(_, own)| own)
        .fold(0.0, f64::max)
        .sqrt()
}

/// With two classes and a bias the origin means nothing, so explicit features are measured from one of the samples.
fn radius_of_data(problem: &Problem) -> f64 {
    let Some(features) = problem
        .gram()
        .features()
        .filter(|_| problem.has_bias() && !problem.kind().is_unsupervised())
    else {
        return longest_sample(problem);
    };
    let mut rows = (0..problem.len())
        .filter(|&i| problem.weight(i) > 0.0)
        .map(|i| features.vectors.row(i));
    rows.next().map_or(0.0, |first| {
        rows.map(|row| row.squared_distance(first))
            .fold(0.0, f64::max)
            .sqrt()
            / 2.0
    })
}
