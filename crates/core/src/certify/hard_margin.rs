//! The hard margin: a function that meets it, or the witness that none does.
//!
//! Any alpha >= 0 with equal sums in the two classes names a point p in the positives' hull and a point q in the
//! negatives'. No margin exceeds |p - q| / 2 = |w(alpha)| / sum alpha. Floating point can only prove "no margin above
//! epsilon", so alpha is a witness once that distance cannot be told from the rounding of alpha and of the kernel.
//!
//! The dual points of nu-SVC name points of the classes' reduced hulls in the same way, and those of the one-class SVM a
//! point of one reduced hull, against the origin. Where these meet, w = 0 is optimal and the margin is 0.

use super::bounds::{Bounds, LeastMargin};
use super::objective::{Objective, Scalars};
use crate::numeric::{Ball, UNIT};
use crate::stop::Stop;

/// A distance of the hulls, over the data's radius, that the rounding of alpha explains.
const RESOLUTION: f64 = 32.0 * UNIT;
/// However inexact the kernel is, no distance above this share of the longest sample counts as none.
pub(crate) const HULLS_NEARLY_MEET: f64 = 1e-5;
const ATTEMPTS: i32 = 4;

/// What was done to a function so that it meets a hard margin.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    /// At least 1.
    pub factor: f64,
    /// The least margin before, as computed.
    pub given_margin: f64,
}

impl Bounds<'_> {
    /// A function that separates the classes but misses the margin is divided by a little less than its least margin, so
    /// that it is proved to be feasible. One that is feasible stays as it is, and so keeps its own objective.
    /// If it does not separate them and the hulls nearly meet, the dual point is scaled to sum to 1 in each class.
    pub fn meet_the_margin(&mut self, stop: &Stop) -> Scaling {
        let given_objective = (self.primal.evaluated.squared_norm * 0.5).upper();
        let mut scaling = Scaling {
            factor: 1.0,
            given_margin: self.least_margin().computed,
        };
        for attempt in 0..ATTEMPTS {
            let margin = self.least_margin();
            let of_function = factor_to_clear(margin, attempt);
            let of_point = match attempt {
                0 if margin.proved <= 0.0 && self.hulls_nearly_meet() => {
                    (1.0 + f64::from(self.objective.problem.has_bias())) / self.dual.linear.mid
                }
                0 => self.best_dual_multiple(),
                _ => 1.0,
            };
            if (of_function == 1.0 && of_point == 1.0) || !(of_function * of_point).is_finite() {
                break;
            }
            let Ok(scaled) = self.at_multiples(of_function, of_point, stop) else {
                break;
            };
            *self = scaled;
            scaling.factor = (Ball::exact(scaling.factor) * of_function).upper();
        }
        // The upper bound covers the given function too, whatever the rounding of its multiple did.
        if self.primal.value.upper() < given_objective {
            self.primal.value = -Ball::down_to(-self.primal.value.mid, -given_objective);
        }
        scaling
    }

    /// sum alpha
    fn mass(&self) -> Ball {
        self.objective
            .price()
            .map_or(self.dual.linear, |price| price.total)
    }

    /// Whether the problem is one that can lack a margin, and the function does not prove that it has one.
    pub fn may_have_no_margin(&self) -> bool {
        if self.objective.is_hard_margin() {
            self.least_margin().proved <= 0.0
        } else {
            self.objective.is_homogeneous() && self.primal.value.upper() >= 0.0
        }
    }

    /// No margin is above this.
    pub fn margin_ceiling(&self) -> f64 {
        let mass = Ball::exact(self.mass().lower().max(0.0));
        (Ball::exact(self.dual.evaluated.squared_norm.upper().max(0.0)).sqrt() / mass).upper()
    }

    pub fn hulls_nearly_meet(&self) -> bool {
        self.margin_ceiling() <= HULLS_NEARLY_MEET * longest_sample(self.objective)
    }

    /// Whether the hulls meet, as far as this precision can tell.
    pub fn is_witness(&self) -> bool {
        let Ball { mid, radius } = self.dual.evaluated.squared_norm;
        let of_alpha = || (RESOLUTION * radius_of_data(self.objective) * self.mass().mid).powi(2);
        self.may_have_no_margin() && self.hulls_nearly_meet() && mid <= of_alpha() + 2.0 * radius
    }
}

/// Scaling rounds the function, which can move its margins again. So each attempt leaves more room.
fn factor_to_clear(LeastMargin { computed, proved }: LeastMargin, attempt: i32) -> f64 {
    if proved <= 0.0 || proved >= 1.0 {
        return 1.0;
    }
    let mut room = computed - proved + 2.0 * UNIT * computed;
    if attempt > 0 {
        room += 4f64.powi(attempt) * (1.0 - proved);
    }
    1.0 / (proved - room.min(proved / 2.0))
}

fn longest_sample(objective: &Objective) -> f64 {
    let diagonal = objective.gram().diagonal();
    objective
        .rows()
        .map(|i| diagonal[i])
        .fold(0.0, f64::max)
        .sqrt()
}

/// Where the bias has no price the origin means nothing, so explicit features are measured from one of the samples.
fn radius_of_data(objective: &Objective) -> f64 {
    let (Some(features), Scalars::Bias | Scalars::BiasAndWidth(_)) =
        (objective.gram().features(), objective.scalars)
    else {
        return longest_sample(objective);
    };
    let mut rows = objective.rows().map(|i| features.vectors.row(i));
    let first = rows.next().expect("a problem has a row with a weight");
    let squared_distances = rows.map(|row| row.squared_distance(first));
    squared_distances.fold(0.0, f64::max).sqrt() / 2.0
}
