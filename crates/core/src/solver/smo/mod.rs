//! The `smo` backend: sequential minimal optimisation on the one dual form.
//!
//! From the inside out: `pairs` takes the steps; `descent` runs them on working sets and shrinks;
//! `ascent::stages` tightens the tolerance until the gap is met; and this file picks the precision. Where f64
//! stalls, `rounding` has the last word.

mod choice;
mod descent;
mod momentum;
mod newton;
mod options;
mod pace;
mod pairs;
mod rounding;
mod rows;
mod scans;
#[cfg(test)]
mod tests;

use super::ascent::{self, Dual, Level, SolveState, is_costly};
use super::{Answer, Backend, Capabilities, Control, Settings, Status};
use crate::error::Result;
use crate::gram::Shape;
use crate::numeric::Real;
use crate::problem::{Candidate, Problem};
use descent::Descent;
use options::{Options, Precision};

pub(super) struct Smo {
    options: Options,
}

impl Smo {
    pub const TUNED: Self = Self {
        options: Options::TUNED,
    };

    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Self {
            options: Options::read(settings)?,
        }))
    }

    /// A run that turns to the active-set method ends there. That method divides the memory otherwise, and needs K in
    /// f64, since f32 would drown the small eigenvalues that make pairs slow.
    fn run_in<T: Real>(
        &self,
        run: &mut SolveState,
        is_active_set: &mut bool,
    ) -> (Status, Candidate) {
        let bytes = run.control.limits().cache_mb.saturating_mul(1 << 20);
        let is_worth_keeping =
            !run.dual.is_tiny() && run.dual.features().is_none() && is_costly::<T>(run.dual.gram);
        let keeps_rows = !self.options.blocks || is_worth_keeping;
        let mut level = Level::<T>::whole(
            &run.dual,
            bytes - descent::block_bytes(bytes, *is_active_set),
            keeps_rows,
        );
        let mut descent = Descent::new(self.options, bytes, *is_active_set);
        let finish = ascent::Finish {
            rescale: self.options.rescale,
            tolerance: self.options.tolerance,
        };
        let first_review = 16 * (run.dual.len() as u64).pow(2);
        let ended = ascent::in_stages(
            run,
            &mut level,
            finish,
            first_review,
            |run, level, tolerance| descent.solve(run, level, tolerance),
        );
        *is_active_set = descent.is_active_set;
        run.evaluations += level.matrix.evaluations;
        ended
    }
}

impl Backend for Smo {
    fn name(&self) -> &str {
        "smo"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        Ok(ascent::answer(
            problem,
            control,
            self.options.merge_repeats,
            |run| {
                let single =
                    self.options.precision == Precision::Mixed && suits_single_precision(&run.dual);
                let mut is_active_set = false;
                let first = single
                    .then(|| self.run_in::<f32>(run, &mut is_active_set))
                    .filter(|(status, _)| *status != Status::Stalled);
                let (status, found) = first.unwrap_or_else(|| {
                    let (began_so, ended) =
                        (is_active_set, self.run_in::<f64>(run, &mut is_active_set));
                    if is_active_set == began_so {
                        ended
                    } else {
                        self.run_in::<f64>(run, &mut is_active_set)
                    }
                });
                let may_refine = status == Status::Stalled
                    && self.options.newton
                    && self.options.tolerance.is_none();
                let refine =
                    || rounding::refined(&run.dual, found.bias.unwrap_or(0.0), run.control.gap());
                may_refine
                    .then(refine)
                    .flatten()
                    .map_or((status, found), |refined| (Status::Converged, refined))
            },
        ))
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
