//! SMO as a route: pairs in f32, pairs in f64, Newton steps, and joint rounding, each as far as it is needed.

use super::descent::{Descent, Steps, block_bytes};
use super::options::{Options, Precision};
use super::rounding;
use crate::data::memory;
use crate::error::Result;
use crate::gram::Shape;
use crate::numeric::Real;
use crate::problem::Problem;
use crate::solver::ascent::{ActiveSet, Dual, Finish, SolveState, in_stages, is_costly, with_dual};
use crate::solver::backend::Backend;
use crate::solver::capabilities::Capabilities;
use crate::solver::driver::{Alone, Driver, End, Route};
use crate::solver::settings::Settings;

pub(in crate::solver) struct Smo {
    options: Options,
}

impl Smo {
    pub const TUNED: Self = Self {
        options: Options::TUNED,
    };

    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        let options = Options::read(settings)?;
        Ok(Box::new(Alone(Self { options })))
    }

    fn in_phases(&self, state: &mut SolveState) -> Result<End> {
        let mut end = End::Stalled;
        if self.options.precision == Precision::Mixed && suits_single_precision(&state.dual) {
            end = self.phase::<f32>(state, Steps::Pairs)?;
        }
        if matches!(end, End::Stalled) {
            end = self.phase::<f64>(state, Steps::Pairs)?;
        }
        // Single precision has drowned the small eigenvalues that make pairs slow, or their factor needs more of the cache.
        if matches!(end, End::Switch) {
            end = self.phase::<f64>(state, Steps::Newton)?;
        }
        if matches!(end, End::Stalled) {
            end = state.driver.settle_for_enough().unwrap_or(end);
        }
        if matches!(end, End::Stalled)
            && self.options.newton
            && self.options.tolerance.is_none()
            && let Some(rounded) = rounding::refined(&state.dual, state.bias, state.driver.gap)
        {
            end = state.driver.judge(rounded).break_value().unwrap_or(end);
        }
        Ok(end)
    }

    fn phase<T: Real>(&self, state: &mut SolveState, steps: Steps) -> Result<End> {
        let dual = &state.dual;
        let mut bytes = state
            .driver
            .control
            .limits()
            .cache_mb
            .saturating_mul(1 << 20);
        // Asking the system costs as much as a small solve, whose K fits anywhere.
        if dual.len() > self.options.block_size.min(512) {
            bytes = memory::affordable(bytes);
        }
        let is_worth_keeping =
            !dual.is_tiny() && dual.features().is_none() && is_costly::<T>(dual.gram);
        let keeps_rows = !self.options.blocks || is_worth_keeping;
        let mut active =
            ActiveSet::<T>::whole(dual, bytes - block_bytes(bytes, steps), keeps_rows)?;
        let mut descent = Descent::new(self.options, bytes, steps);
        let finish = Finish {
            rescale: self.options.rescale,
            tolerance: self.options.tolerance,
        };
        let first_review = 16 * (dual.len() as u64).pow(2);
        let end = in_stages(
            state,
            &mut active,
            finish,
            first_review,
            |state, active, tolerance| descent.solve(state, active, tolerance),
        );
        state.driver.evaluations += active.matrix.evaluations;
        end
    }
}

impl Route for Smo {
    fn name(&self) -> &str {
        "smo"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        with_dual(problem, driver, self.options.merge_repeats, |state| {
            self.in_phases(state)
        })
    }
}

/// Whether K is most of the work, lies well within f32's range, and brings an error far below the targets.
fn suits_single_precision(dual: &Dual) -> bool {
    let largest_cost = (0..dual.problem.len())
        .map(|i| dual.problem.cost_of(i))
        .fold(0.0, f64::max);
    let noise = f64::from(f32::EPSILON)
        * dual.largest_diagonal()
        * largest_cost
        * (dual.len() as f64).sqrt();
    let is_moderate = |value: f64| (1e-8..1e8).contains(&value);
    let has_moderate_samples = dual
        .gram
        .as_vector_gram()
        .is_none_or(|gram| match gram.parts().1 {
            Shape::Linear => false,
            Shape::Polynomial { gamma, .. } | Shape::Gaussian { gamma } => is_moderate(gamma),
        });
    dual.len() > 256
        && has_moderate_samples
        && [dual.largest_diagonal(), largest_cost, dual.target_scale]
            .into_iter()
            .all(is_moderate)
        && noise < 0.03 * dual.target_scale
}
