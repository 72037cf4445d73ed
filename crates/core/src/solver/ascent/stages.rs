//! Tightens the tolerance in stages until the gap is met, and corrects the gradient in f64 on the way.
//!
//! This is iterative refinement. An error in a kernel value enters the gradient times the change in
//! beta since the last correction, so f32 values lead to f64 answers as long as those changes shrink.

use super::dual::Dual;
use super::gap::{Estimate, estimate, near_members};
use super::level::Level;
use super::run::{Halt, Run};
use crate::certify::{Verdict, certify};
use crate::numeric::Real;
use crate::problem::Candidate;
use crate::solver::Status;

/// How a run ends.
#[derive(Clone, Copy)]
pub(in crate::solver) struct Finish {
    /// Return the multiple of w(beta) with the least P.
    pub rescale: bool,
    /// Stop at this violation, and not at the gap.
    pub tolerance: Option<f64>,
}

/// Runs `method`, which works until a given violation, in one precision. Returns the claim and the best answer.
///
/// The true gap is also looked at after `first_review` units of work, and each time that the work has doubled.
pub(in crate::solver) fn in_stages<'a, T: Real>(
    run: &mut Run<'a>,
    level: &mut Level<'a, T>,
    finish: Finish,
    first_review: u64,
    mut method: impl FnMut(&mut Run<'a>, &mut Level<'a, T>, f64) -> Result<(), Halt>,
) -> (Status, Candidate) {
    let (asked, scale) = (run.control.gap(), run.dual.target_scale);
    let mut tolerance = finish.tolerance.unwrap_or(scale * (3.0 * asked.sqrt()).clamp(1e-3, 0.1));
    let mut accuracy = Accuracy::new(run.dual.len());
    // Single precision has double behind it, so it is given up sooner.
    let mut progress = Progress::new(if T::EPSILON > f64::EPSILON { 2 } else { 4 });
    if run.dual.problem.is_hard_margin() {
        run.ceiling = 1e6 / run.dual.largest_diagonal().max(1e-20);
    }
    loop {
        run.review_at = 2 * run.work + first_review + (1 << 22);
        let ended = method(run, level, tolerance);
        let dual = &run.dual;
        if let Err(Halt::Limit(status)) = ended {
            return (status, progress.best_or(dual));
        }
        if finish.tolerance.is_some() && ended.is_ok() {
            return (
                Status::Converged,
                dual.candidate(1.0, Some(if dual.problem.has_bias() { level.extremes(dual).middle() } else { 0.0 })),
            );
        }

        let (found, goal, candidate);
        if dual.problem.is_hard_margin() {
            // Only the certificate can say whether a diverging point is a witness.
            candidate = dual.candidate(1.0, None);
            let certificate = certify(dual.problem, &candidate, asked);
            match certificate.verdict {
                Verdict::NotSeparable => return (Status::Infeasible, candidate),
                Verdict::Certified => return (Status::Converged, candidate),
                _ => accuracy.correct(dual, level),
            }
            run.ceiling = run.ceiling.max(100.0 * dual.beta.iter().fold(0.0, |most, beta| beta.abs().max(most)));
            (found, goal) = (
                Estimate { dual: certificate.dual, gap: certificate.gap.max(asked), scale: 1.0, bias: 0.0 },
                asked / 2.0,
            );
        } else {
            let rough = estimate(dual, level, finish.rescale, accuracy.blur);
            let is_doubtful = rough.gap <= asked || ended.is_err() || tolerance < 30.0 * accuracy.drift::<T>(dual);
            found = if is_doubtful {
                accuracy.correct(dual, level);
                estimate(dual, level, finish.rescale, accuracy.blur)
            } else {
                rough
            };
            let allowance = accuracy.allowance(dual, found.dual);
            goal = (0.98 * asked - allowance).max(0.05 * asked.max(allowance));
            candidate = dual.candidate(found.scale, Some(found.bias));
            if is_doubtful && found.gap <= goal && finish.tolerance.is_none() {
                return (if allowance < asked { Status::Converged } else { Status::Stalled }, candidate);
            }
        }

        if !progress.note(&found, candidate, ended.is_ok()) {
            return (Status::Stalled, progress.best_or(dual));
        }
        if ended.is_ok() {
            // A warm start can begin far within the tolerance, and would then take no step for several stages.
            tolerance = tolerance.min(level.extremes(dual).violation());
            // Near the end the gap falls in step with the violation.
            let aimed = tolerance * (0.7 * goal / found.gap).clamp(1e-4, 0.6);
            tolerance = aimed.max(accuracy.blur / 4.0).max(f64::EPSILON * scale);
        }
    }
}

/// How far the gradient can be trusted.
struct Accuracy {
    /// The point at the last correction.
    corrected_at: Vec<f64>,
    /// The largest error that a correction has found.
    noise: f64,
    /// The largest rounding error of a corrected value.
    blur: f64,
}

impl Accuracy {
    fn new(len: usize) -> Self {
        Self { corrected_at: vec![0.0; len], noise: 0.0, blur: 0.0 }
    }

    /// The error that the steps since the last correction have brought, if those of K are independent.
    fn drift<T: Real>(&self, dual: &Dual) -> f64 {
        let moved: f64 = dual.beta.iter().zip(&self.corrected_at).map(|(now, then)| (now - then).powi(2)).sum();
        T::EPSILON * dual.largest_diagonal() * moved.sqrt()
    }

    /// Recomputes the gradient in f64 wherever its error could hide a violation.
    fn correct<T: Real>(&mut self, dual: &Dual, level: &mut Level<T>) {
        let mut reach = 16.0 * self.noise.max(self.drift::<T>(dual));
        loop {
            let near = near_members(dual, level, reach);
            let exact = dual.exact_values(&near);
            level.matrix.evaluations += (near.len() * dual.beta.iter().filter(|&&beta| beta != 0.0).count()) as u64;
            for (&i, value) in near.iter().zip(exact.values) {
                let gradient = dual.terms[i].t - dual.terms[i].d * dual.beta[i] - value;
                self.noise = self.noise.max((gradient - level.gradient[i]).abs());
                level.gradient[i] = gradient;
            }
            self.blur = exact.errors.into_iter().fold(0.0, f64::max) + f64::EPSILON * dual.target_scale;
            if near.len() == dual.len() || 4.0 * self.noise <= reach || !self.noise.is_finite() {
                return self.corrected_at.clone_from(&dual.beta);
            }
            reach = 16.0 * self.noise;
        }
    }

    /// About what the certificate will allow for rounding, relative to the objective.
    fn allowance(&self, dual: &Dual, objective: f64) -> f64 {
        let mass: f64 = dual.beta.iter().map(|beta| beta.abs()).sum();
        if objective > 0.0 { 3.0 * self.blur * mass / objective + 16.0 * f64::EPSILON } else { 0.0 }
    }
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
        Self { best: None, dual: 0.0, patience, idle: 0 }
    }

    /// Returns whether to go on.
    fn note(&mut self, found: &Estimate, candidate: Candidate, reached_tolerance: bool) -> bool {
        let least = self.best.as_ref().map_or(f64::INFINITY, |best| best.0);
        // The gap does not fall steadily, but D rises, until its gains are lost in rounding.
        let share = if reached_tolerance { 0.01 * found.gap } else { (0.01 * found.gap.powi(2)).max(1e-13) };
        let has_gained = found.gap < 0.8 * least || found.dual - self.dual > share * found.dual.abs();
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
            Some((gap, best)) if gap < 0.5 || dual.beta.iter().any(|beta| !beta.is_finite()) => best,
            _ => current,
        }
    }
}
