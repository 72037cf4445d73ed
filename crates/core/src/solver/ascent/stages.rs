//! Runs a method in stages, each to a tighter violation than the last, until a stopping rule is met.
//!
//! Near the end the gap falls in step with the worst pair's violation, or for a smooth loss with its square. So each stage
//! aims at the violation that would just meet the gap. There are three rules: LIBSVM's, the gap from the gradient, and for
//! a hard margin the certificate.

use std::ops::ControlFlow::{self, Break, Continue};

use super::accuracy::{Accuracy, is_far_above_rounding};
use super::active_set::ActiveSet;
use super::dual::Dual;
use super::gap::estimate;
use super::state::{Halt, SolveState};
use crate::error::Result;
use crate::numeric::Real;
use crate::problem::Candidate;
use crate::solver::driver::{End, Progress};

/// The gap that a point between two reviews is taken to have. It beats only stages that were far from the optimum.
const UNREVIEWED_GAP: f64 = 0.5;
/// Through a kernel, a margin whose square is below this fraction of K_ii is lost in the rounding of f.
const LOST_IN_ROUNDING: f64 = 2e-12;
/// A gradient says nothing once its rounding may be this many times the targets.
const DROWNED: f64 = 1e3;

/// How a run ends.
#[derive(Clone, Copy)]
pub(in crate::solver) struct Finish {
    /// Return the multiple of w(beta) with the least P.
    pub rescale: bool,
    /// Stop at this violation, and not at the gap.
    pub tolerance: Option<f64>,
}

/// What a review found of a stage that does not end the state.
struct Shortfall {
    dual: f64,
    gap: f64,
    /// The gap at which it would have.
    goal: f64,
}

type Review = ControlFlow<End, Shortfall>;

/// Runs `method`, which works until a given violation, in one precision.
///
/// The true gap is also looked at after `first_review` units of work, and each time that the work has doubled.
pub(in crate::solver) fn in_stages<'a, T: Real>(
    state: &mut SolveState<'a>,
    active: &mut ActiveSet<'a, T>,
    finish: Finish,
    first_review: u64,
    method: impl FnMut(&mut SolveState<'a>, &mut ActiveSet<'a, T>, f64) -> std::result::Result<(), Halt>,
) -> Result<End> {
    let end = Stages::new(state, active, finish).run(state, active, first_review, method);
    if !matches!(end, Ok(End::Reached(_) | End::NoMargin(_))) {
        let is_finite = state.dual.beta.iter().all(|beta| beta.is_finite());
        let gap = if is_finite {
            UNREVIEWED_GAP
        } else {
            f64::INFINITY
        };
        state.driver.offer(state.dual.candidate(1.0), gap);
    }
    end
}

/// A hard margin's D can creep up for ever, by steps that follow nothing but the gradient's rounding.
fn is_drowned(dual: &Dual) -> bool {
    let rounding = f64::EPSILON * dual.mass() * dual.largest_diagonal();
    dual.problem.is_hard_margin() && rounding > DROWNED * dual.target_scale
}

struct Stages {
    finish: Finish,
    is_smooth: bool,
    /// The violation that the next stage is to reach.
    tolerance: f64,
    accuracy: Accuracy,
    progress: Progress,
    greatest_dual: f64,
}

impl Stages {
    fn new<T: Real>(state: &mut SolveState, active: &ActiveSet<T>, finish: Finish) -> Self {
        let dual = &mut state.dual;
        if dual.problem.nu().is_some() {
            // D is 0 at a start on one point, and the violation then tells the size.
            let by_violation = 1e-2 * dual.mass() * active.extremes(dual).violation();
            let by_objective = estimate(dual, active, false, 0.0, 0.0).dual.abs();
            dual.measure_margin(by_objective.max(by_violation));
        }
        if dual.problem.is_hard_margin() {
            state.ceiling = 1e6 / dual.largest_diagonal().max(1e-20);
        }
        let asked = state.driver.gap;
        let is_smooth = dual.terms.iter().any(|term| term.d > 0.0);
        let first = if dual.is_tiny() {
            asked.clamp(1e-7, 0.1)
        } else {
            let factor = if is_smooth { 20.0 } else { 3.0 };
            (factor * asked.sqrt()).clamp(1e-3, 0.1)
        };
        Self {
            finish,
            is_smooth,
            tolerance: finish.tolerance.unwrap_or(dual.target_scale * first),
            accuracy: Accuracy::new(dual.len()),
            progress: Progress::new(0.8),
            greatest_dual: f64::NEG_INFINITY,
        }
    }

    fn run<'a, T: Real>(
        mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, T>,
        first_review: u64,
        mut method: impl FnMut(
            &mut SolveState<'a>,
            &mut ActiveSet<'a, T>,
            f64,
        ) -> std::result::Result<(), Halt>,
    ) -> Result<End> {
        // Single precision has double behind it, so it is given up sooner.
        let patience = if T::EPSILON > f64::EPSILON { 2 } else { 4 };
        loop {
            state.review_at = 2 * state.work + first_review + (1 << 22);
            let met_tolerance = match method(state, active, self.tolerance) {
                Ok(()) => true,
                Err(Halt::Review) => false,
                Err(Halt::End(end)) => return Ok(end),
                Err(Halt::Error(error)) => return Err(error),
            };
            // LIBSVM's rule: no pair violates by more than the tolerance, whatever the gap is.
            if met_tolerance && self.finish.tolerance.is_some() {
                return Ok(End::Reached(state.dual.candidate(1.0)));
            }
            let review = if state.dual.problem.is_hard_margin() {
                self.by_certificate(state, active)?
            } else {
                self.by_gap(state, active, met_tolerance)?
            };
            let found = match review {
                Break(end) => return Ok(end),
                Continue(found) => found,
            };
            state.dual.measure_margin(found.dual);
            self.note_progress(&state.dual, &found, met_tolerance);
            if self.progress.idle_looks() >= patience || is_drowned(&state.dual) {
                return Ok(End::Stalled);
            }
            if met_tolerance {
                self.tighten(state, active, &found);
            }
        }
    }

    /// The gap does not fall steadily, but D rises, until its gains are lost in rounding.
    fn note_progress(&mut self, dual: &Dual, found: &Shortfall, met_tolerance: bool) {
        let least_rise = if met_tolerance {
            0.01 * found.gap
        } else {
            (0.01 * found.gap.powi(2)).max(1e-13)
        };
        self.progress.note(found.gap);
        // A D that is all rounding sets a record now and then, and each would allow many times the work so far.
        let is_rounding =
            f64::EPSILON * dual.mass().powi(2) * dual.largest_diagonal() > found.dual.abs();
        if found.dual - self.greatest_dual > least_rise * found.dual.abs() && !is_rounding {
            self.progress.note_other_gain();
        }
        self.greatest_dual = self.greatest_dual.max(found.dual);
    }

    fn tighten<T: Real>(&mut self, state: &SolveState, active: &ActiveSet<T>, found: &Shortfall) {
        // A warm start can begin far within the tolerance, and would then take no step for several stages.
        let violation = self.tolerance.min(active.extremes(&state.dual).violation());
        let of_gap = 0.7 * found.goal / found.gap;
        let of_violation = if self.is_smooth {
            of_gap.sqrt()
        } else {
            of_gap
        };
        self.tolerance = (violation * of_violation.clamp(1e-4, 0.6))
            .max(self.accuracy.rounding / 4.0)
            .max(f64::EPSILON * state.dual.target_scale);
    }

    /// Only the certificate can say whether a hard margin's diverging point is a witness.
    fn by_certificate<T: Real>(
        &mut self,
        state: &mut SolveState,
        active: &mut ActiveSet<T>,
    ) -> Result<Review> {
        let certificate = match state.driver.judge(state.dual.candidate(1.0)) {
            Break(end) => return Ok(Break(end)),
            Continue(certificate) => certificate,
        };
        self.accuracy.correct(&state.dual, active, 0.0)?;
        let largest = state
            .dual
            .beta
            .iter()
            .map(|beta| beta.abs())
            .fold(0.0, f64::max);
        state.ceiling = state.ceiling.max(100.0 * largest);
        Ok(Continue(Shortfall {
            dual: certificate.dual(),
            gap: certificate.gap().max(state.driver.gap),
            goal: state.driver.gap / 2.0,
        }))
    }

    /// The gap from the gradient, which is corrected first wherever its error could decide.
    fn by_gap<T: Real>(
        &mut self,
        state: &mut SolveState,
        active: &mut ActiveSet<T>,
        met_tolerance: bool,
    ) -> Result<Review> {
        let dual = &state.dual;
        let asked = state.driver.gap;
        let accuracy = &mut self.accuracy;
        let rescale = self.finish.rescale;
        let mut found = estimate(dual, active, rescale, accuracy.rounding, 0.01 * asked);
        let is_decisive = found.gap <= asked
            || !met_tolerance
            || self.tolerance < 30.0 * accuracy.drift::<T>(dual);
        let is_sure = found.gap <= asked
            && is_far_above_rounding(dual, state.driver.steps, asked * found.dual);
        if is_decisive && !is_sure {
            accuracy.correct(dual, active, 0.01 * asked * found.dual.abs())?;
            accuracy.leave_room(dual, found.dual, asked);
            found = estimate(dual, active, rescale, accuracy.rounding, 0.01 * asked);
        }
        state.bias = found.bias;
        let allowance = accuracy.allowance(dual, found.dual);
        let mut goal = (0.98 * asked - allowance).max(0.05 * asked.max(allowance));
        let candidate = dual.candidate(found.scale);
        if is_decisive && found.gap <= goal && self.finish.tolerance.is_none() {
            if accuracy.should_press_on(dual, found.dual, found.gap, asked) {
                goal = 0.02 * asked;
            } else if allowance < asked {
                return Ok(Break(End::Reached(candidate)));
            } else {
                state.driver.offer(candidate, found.gap);
                return Ok(Break(End::Stalled));
            }
        }
        if dual.problem.kind().is_homogeneous()
            && found.gap >= 1.0
            && let Some(end) = no_margin(state, found.dual, &candidate)
        {
            return Ok(Break(end));
        }
        state.driver.offer(candidate, found.gap);
        Ok(Continue(Shortfall {
            dual: found.dual,
            gap: found.gap,
            goal,
        }))
    }
}

/// Where a nu leaves no margin, D = -|w|^2 / 2 goes to 0 and the gap stays at 1. The run then ends with a witness.
fn no_margin(state: &mut SolveState, objective: f64, candidate: &Candidate) -> Option<End> {
    let margin_ceiling = (-2.0 * objective).max(0.0).sqrt() / state.dual.mass();
    if !state.driver.hulls_nearly_meet(margin_ceiling) {
        return None;
    }
    let proved_ceiling = match state.driver.judge(candidate.clone()) {
        Break(end) => return Some(end),
        Continue(rough) => rough.margin_ceiling()?,
    };
    let is_lost = state.dual.features().is_none()
        && proved_ceiling.powi(2) <= LOST_IN_ROUNDING * state.dual.largest_diagonal();
    is_lost.then(|| End::NoMargin(candidate.clone()))
}
