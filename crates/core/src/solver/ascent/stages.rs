//! Runs a method in stages, each to a tighter violation than the last, until a stopping rule is met.
//!
//! Near the end the gap falls in step with the worst pair's violation, or for a smooth loss with its square. So each stage
//! aims at the violation that would just meet the gap. There are three rules: LIBSVM's, the gap from the gradient, and for
//! a hard margin the certificate.

use std::ops::ControlFlow::{self, Break, Continue};

use super::accuracy::{Accuracy, is_far_above_rounding};
use super::dual::Dual;
use super::gap::{Estimate, estimate};
use super::level::Level;
use super::state::{Halt, SolveState};
use crate::certify::{Verdict, certify};
use crate::numeric::Real;
use crate::problem::Candidate;
use crate::solver::{Status, witness};

/// How a run ends.
#[derive(Clone, Copy)]
pub(in crate::solver) struct Finish {
    /// Return the multiple of w(beta) with the least P.
    pub rescale: bool,
    /// Stop at this violation, and not at the gap.
    pub tolerance: Option<f64>,
}

/// A stage's answer that does not end the run.
struct Shortfall {
    found: Estimate,
    /// The estimate of the gap at which it would have.
    goal: f64,
    candidate: Candidate,
}

/// A stopping rule's finding.
type Review = ControlFlow<(Status, Candidate), Shortfall>;

/// Runs `method`, which works until a given violation, in one precision. Returns the claim and the best answer.
///
/// The true gap is also looked at after `first_review` units of work, and each time that the work has doubled.
pub(in crate::solver) fn in_stages<'a, T: Real>(
    run: &mut SolveState<'a>,
    level: &mut Level<'a, T>,
    finish: Finish,
    first_review: u64,
    mut method: impl FnMut(&mut SolveState<'a>, &mut Level<'a, T>, f64) -> Result<(), Halt>,
) -> (Status, Candidate) {
    if run.dual.problem.nu().is_some() {
        // D is 0 at a start on one point, and the violation then tells the size.
        let by_violation = 1e-2 * run.dual.mass() * level.extremes(&run.dual).violation();
        run.dual.measure_margin(
            estimate(&run.dual, level, false, 0.0, 0.0)
                .dual
                .abs()
                .max(by_violation),
        );
    }
    let asked = run.control.gap();
    let is_smooth = run.dual.terms.iter().any(|term| term.d > 0.0);
    let first = match run.dual.is_tiny() {
        true => asked.clamp(1e-7, 0.1),
        false => (if is_smooth { 20.0 } else { 3.0 } * asked.sqrt()).clamp(1e-3, 0.1),
    };
    let mut tolerance = finish.tolerance.unwrap_or(run.dual.target_scale * first);
    let mut accuracy = Accuracy::new(run.dual.len());
    // Single precision has double behind it, so it is given up sooner.
    let mut progress = Progress::new(if T::EPSILON > f64::EPSILON { 2 } else { 4 });
    if run.dual.problem.is_hard_margin() {
        run.ceiling = 1e6 / run.dual.largest_diagonal().max(1e-20);
    }
    loop {
        run.review_at = 2 * run.work + first_review + (1 << 22);
        let reached = match method(run, level, tolerance) {
            Err(Halt::Limit(status)) => return (status, progress.best_or(&run.dual)),
            ended => ended.is_ok().then_some(tolerance),
        };
        let review = match finish.tolerance {
            Some(_) if reached.is_some() => by_violation(&run.dual, level),
            _ if run.dual.problem.is_hard_margin() => by_certificate(run, level, &mut accuracy),
            _ => by_gap(run, level, &mut accuracy, finish, reached),
        };
        let Shortfall {
            found,
            goal,
            candidate,
        } = match review {
            Break(ending) => return ending,
            Continue(shortfall) => shortfall,
        };
        if let Some(witness) = no_margin(run, &found, &candidate) {
            return (Status::Infeasible, witness);
        }
        run.dual.measure_margin(found.dual);
        if !progress.note(&found, candidate, reached.is_some()) {
            return (Status::Stalled, progress.best_or(&run.dual));
        }
        if reached.is_some() {
            // A warm start can begin far within the tolerance, and would then take no step for several stages.
            let violation = tolerance.min(level.extremes(&run.dual).violation());
            let share = 0.7 * goal / found.gap;
            let aimed = violation * if is_smooth { share.sqrt() } else { share }.clamp(1e-4, 0.6);
            tolerance = aimed
                .max(accuracy.rounding / 4.0)
                .max(f64::EPSILON * run.dual.target_scale);
        }
    }
}

/// LIBSVM's rule: no pair violates by more than the tolerance, whatever the gap is.
fn by_violation<T: Real>(dual: &Dual, level: &Level<T>) -> Review {
    let bias = dual.equalities.allowed_bias(level.extremes(dual).middle());
    Break((Status::Converged, dual.candidate(1.0, Some(bias))))
}

/// Only the certificate can say whether a hard margin's diverging point is a witness.
fn by_certificate<T: Real>(
    run: &mut SolveState,
    level: &mut Level<T>,
    accuracy: &mut Accuracy,
) -> Review {
    let (dual, asked) = (&run.dual, run.control.gap());
    let candidate = dual.candidate(1.0, None);
    let certificate = certify(dual.problem, &candidate, asked);
    match certificate.verdict {
        Verdict::NotSeparable => return Break((Status::Infeasible, candidate)),
        Verdict::Certified => return Break((Status::Converged, candidate)),
        _ => accuracy.correct(dual, level, 0.0),
    }
    let nearly_meet = certificate
        .margin_ceiling
        .is_some_and(|ceiling| ceiling.powi(2) <= 1e-12 * dual.largest_diagonal());
    if let Some(witness) = nearly_meet
        .then(|| witness::polished(dual.problem, &certificate))
        .flatten()
    {
        return Break((Status::Infeasible, witness.candidate()));
    }
    run.ceiling = run.ceiling.max(
        100.0
            * dual
                .beta
                .iter()
                .fold(0.0, |most, beta| beta.abs().max(most)),
    );
    let found = Estimate {
        dual: certificate.dual,
        gap: certificate.gap.max(asked),
        scale: 1.0,
        bias: 0.0,
    };
    Continue(Shortfall {
        found,
        goal: asked / 2.0,
        candidate,
    })
}

/// Where a nu leaves no margin, D goes to 0 and the gap stays at 1. The run then ends with the witness of that.
fn no_margin(run: &SolveState, found: &Estimate, candidate: &Candidate) -> Option<Candidate> {
    let dual = &run.dual;
    let is_near =
        || found.gap >= 1.0 && -found.dual <= 1e-12 * dual.mass().powi(2) * dual.largest_diagonal();
    let rough = (dual.problem.kind().is_homogeneous() && is_near())
        .then(|| certify(dual.problem, candidate, 0.0))?;
    let ceiling = rough.margin_ceiling;
    let witness = if rough.is_settled() {
        Some(rough)
    } else {
        witness::polished(dual.problem, &rough)
    };
    // Through a kernel, a margin this small is lost in the rounding of f, so that more steps could certify nothing.
    let is_lost = |ceiling: f64| {
        dual.features().is_none() && ceiling.powi(2) <= 2e-12 * dual.largest_diagonal()
    };
    witness
        .map(|witness| witness.candidate())
        .or_else(|| ceiling.is_some_and(is_lost).then(|| candidate.clone()))
}

/// The gap from the gradient, which is corrected first wherever its error could decide. `reached` is the stage's
/// tolerance, if the method got there.
fn by_gap<T: Real>(
    run: &SolveState,
    level: &mut Level<T>,
    accuracy: &mut Accuracy,
    finish: Finish,
    reached: Option<f64>,
) -> Review {
    let (dual, asked) = (&run.dual, run.control.gap());
    let mut found = estimate(dual, level, finish.rescale, accuracy.rounding, 0.01 * asked);
    let is_corrected = found.gap <= asked
        || reached.is_none_or(|reached| reached < 30.0 * accuracy.drift::<T>(dual));
    if is_corrected
        && !(found.gap <= asked && is_far_above_rounding(dual, run.steps, asked * found.dual))
    {
        accuracy.correct(dual, level, 0.01 * asked * found.dual.abs());
        accuracy.leave_room(dual, found.dual, asked);
        found = estimate(dual, level, finish.rescale, accuracy.rounding, 0.01 * asked);
    }
    let allowance = accuracy.allowance(dual, found.dual);
    let goal = (0.98 * asked - allowance).max(0.05 * asked.max(allowance));
    // With a nu the certificate finds the width in any case, and the bias with it.
    let candidate = dual.candidate(
        found.scale,
        dual.problem.nu().is_none().then_some(found.bias),
    );
    if is_corrected && found.gap <= goal && finish.tolerance.is_none() {
        if accuracy.should_press_on(dual, found.dual, found.gap, asked) {
            return Continue(Shortfall {
                found,
                goal: 0.02 * asked,
                candidate,
            });
        }
        return Break((
            if allowance < asked {
                Status::Converged
            } else {
                Status::Stalled
            },
            candidate,
        ));
    }
    Continue(Shortfall {
        found,
        goal,
        candidate,
    })
}

/// The best answer so far, and whether stages still gain anything.
struct Progress {
    best: Option<(f64, Candidate)>,
    dual: f64,
    patience: u32,
    idle: u32,
}

impl Progress {
    fn new(patience: u32) -> Self {
        Self {
            best: None,
            dual: f64::NEG_INFINITY,
            patience,
            idle: 0,
        }
    }

    /// Returns whether to go on.
    fn note(&mut self, found: &Estimate, candidate: Candidate, reached_tolerance: bool) -> bool {
        let least = self.best.as_ref().map_or(f64::INFINITY, |best| best.0);
        // The gap does not fall steadily, but D rises, until its gains are lost in rounding.
        let share = if reached_tolerance {
            0.01 * found.gap
        } else {
            (0.01 * found.gap.powi(2)).max(1e-13)
        };
        let has_gained =
            found.gap < 0.8 * least || found.dual - self.dual > share * found.dual.abs();
        self.idle = if has_gained { 0 } else { self.idle + 1 };
        self.dual = self.dual.max(found.dual);
        if found.gap <= least {
            self.best = Some((found.gap, candidate));
        }
        self.idle < self.patience
    }

    /// The best of the stages' answers, or the current point while none of them is near the optimum.
    fn best_or(self, dual: &Dual) -> Candidate {
        let current = dual.candidate(1.0, None);
        match self.best {
            Some((gap, best)) if gap < 0.5 || dual.beta.iter().any(|beta| !beta.is_finite()) => {
                best
            }
            _ => current,
        }
    }
}
