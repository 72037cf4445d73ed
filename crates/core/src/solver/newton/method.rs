//! The proximal point method on the dual, whose subproblems are smooth in the primal.
//!
//! Charging the dual mu |beta - anchor|^2 / 2 rounds off each loss's kinks over a band of residuals. What is left,
//!
//! ```text
//! minimise  |w|^2 / 2 + sum_i max_beta [ gain_i(beta, t_i - f(x_i)) - mu_i (beta - anchor_i)^2 / 2 ],
//! ```
//!
//! is piecewise quadratic, and its Hessian I + sum x_i x_i' / (d_i + mu_i) has only the rows in the band. Newton steps
//! with an exact line search solve it, whatever the features' scale. Then the anchor moves to the maximising beta, and
//! the band narrows (Rockafellar 1976; Yan and Li, "An efficient augmented Lagrangian method for support vector
//! machine", 2020). The squared losses are smooth already, and take mu = 0 (Keerthi and DeCoste 2005).

use super::Newton;
use super::envelope::{Envelope, Totals};
use super::system::System;
use crate::certify::{Verdict, certify};
use crate::problem::{Candidate, Problem};
use crate::solver::ascent::{Dual, SolveState};
use crate::solver::{Status, witness};
use crate::vectors::{add_scaled, dot};

/// A subproblem is solved when the Newton decrement is this share of the anchor's charge.
const SOLVED_AT: f64 = 0.1;
/// Rows within this share of the last band's width from a kink stay awake.
const REACH: f64 = 0.3;
/// The share of the gap at which a run ends. The rest is for the certificate's allowance.
const GOAL: f64 = 0.8;
/// Margins are returned this share of the gap above 1, so that rounding leaves none just below, where it would cost C.
const LIFT: f64 = 0.05;
/// So many exact steps or new anchors in a row that gain nothing end the run.
const PATIENCE: u32 = 24;

/// Solves the run's problem, which has features. `restate` turns an answer into one of `posed`.
pub(super) fn run(
    options: Newton,
    run: &mut SolveState,
    posed: &Problem,
    restate: &(dyn Fn(Candidate) -> Candidate + Sync),
) -> (Status, Candidate) {
    let (dual, asked) = (&run.dual, run.control.gap());
    let mut newton = Iterate::new(dual, options, asked);
    let mut best: Option<(f64, Candidate)> = None;
    let (mut least, mut idle, mut is_exact, mut decrement) =
        (f64::INFINITY, 0, false, f64::INFINITY);
    let status = loop {
        let mut is_solved = is_exact || decrement < SOLVED_AT * newton.totals.charge;
        if (is_solved || newton.gap().whole <= GOAL * asked) && newton.wake() {
            (is_solved, is_exact) = (false, false);
        }
        let Gap {
            whole,
            of_slackness,
        } = newton.gap();
        if whole <= GOAL * asked && newton.audited_gap() <= GOAL * asked {
            return (Status::Converged, restate(newton.candidate()));
        }
        let limit = run.control.should_stop(run.steps);
        if let Some(status) =
            limit.or((run.steps >= options.steps).then_some(Status::IterationLimit))
        {
            break status;
        }
        run.control
            .snapshot(run.steps, || restate(newton.candidate()));

        let moves_anchor =
            is_solved && newton.envelope.has_anchor() && of_slackness > GOAL * asked / 2.0;
        if moves_anchor || is_exact || whole <= GOAL * asked {
            // The running sums may have drifted, so only fresh ones count once the gap stops falling.
            let gap = if whole < 0.7 * least && whole > GOAL * asked {
                whole
            } else {
                newton.audited_gap()
            };
            (idle, least) = if gap < 0.7 * least {
                (0, gap)
            } else {
                (idle + 1, least)
            };
            if best.as_ref().is_none_or(|best| gap <= best.0) && gap < 1e-2 {
                best = Some((gap, newton.candidate()));
            }
            if let Some(witness) = (posed.is_hard_margin() && idle > 2)
                .then(|| newton.witness(posed))
                .flatten()
            {
                return (Status::Infeasible, witness);
            }
            // A hard margin has no gap until the band is as narrow as the margin is beside the rows.
            if idle
                > if least < 1.0 || !posed.is_hard_margin() {
                    PATIENCE
                } else {
                    3 * PATIENCE
                }
            {
                break Status::Stalled;
            }
            if whole <= GOAL * asked || idle % 4 == 3 {
                newton.refresh();
            }
        }
        if moves_anchor {
            newton.move_anchor(options.narrowing);
        }
        (decrement, is_exact) = newton.step(&|| run.control.should_stop(0).is_none());
        run.steps += 1;
    };
    let best = best.filter(|best| best.0 < newton.audited_gap());
    (
        status,
        restate(best.map_or_else(|| newton.candidate(), |best| best.1)),
    )
}

/// P - D over P, and the part of it that only a new anchor can remove.
struct Gap {
    whole: f64,
    of_slackness: f64,
}

struct Iterate<'a> {
    dual: &'a Dual<'a>,
    envelope: Envelope<'a>,
    system: System<'a>,
    /// w, and then b.
    function: Vec<f64>,
    totals: Totals,
    /// Of the returned function over this one.
    scale: f64,
    longest_row: f64,
}

impl<'a> Iterate<'a> {
    fn new(dual: &'a Dual<'a>, options: Newton, asked: f64) -> Self {
        let x = dual
            .features()
            .expect("the backend gives every problem features");
        let (problem, longest_row) = (dual.problem, dual.largest_diagonal().sqrt());
        let is_smooth = dual.terms.iter().any(|term| term.d > 0.0);
        // The first band holds every row, so that the first step is ridge regression.
        let mu = match problem.cost() {
            _ if is_smooth => 0.0,
            f64::INFINITY => {
                (1e-2 * dual.diagonal.iter().sum::<f64>() / dual.len() as f64).max(1e-300)
            }
            cost => {
                2.0 * if dual.target_scale > 0.0 {
                    dual.target_scale
                } else {
                    1.0
                } / cost
            }
        };
        let scale = if problem.loss().is_of_margin() && !is_smooth {
            1.0 + LIFT * asked
        } else {
            1.0
        };
        // The middle of the targets is the exact answer where the optimum is 0, which no relative gap would come near.
        let ends = dual
            .terms
            .iter()
            .fold((f64::MAX, f64::MIN), |(lo, hi), term| {
                (lo.min(term.t), hi.max(term.t))
            });
        let bias = dual.equalities.allowed_bias(ends.0.midpoint(ends.1));
        let function = std::iter::repeat_n(0.0, x.width()).chain([bias]).collect();
        let mut envelope = Envelope::new(dual, x, bias, mu, scale);
        let (totals, system) = (
            envelope.advance(0.0),
            System::new(dual, x, options.equations),
        );
        Self {
            dual,
            envelope,
            system,
            function,
            totals,
            scale,
            longest_row,
        }
    }

    fn weights(&self) -> &[f64] {
        &self.function[..self.function.len() - 1]
    }

    /// One Newton step. Returns its decrement, and whether it reached the subproblem's minimum.
    fn step(&mut self, may_go_on: &dyn Fn() -> bool) -> (f64, bool) {
        let (width, mut descent) = (self.weights().len(), self.envelope.pull());
        add_scaled(&mut descent, -1.0, self.weights());
        descent[width] = self
            .dual
            .equalities
            .sum
            .map_or(0.0, |total| descent[width] - total);
        let direction = self.system.solve(&mut self.envelope, &descent, may_go_on);
        let decrement = dot(&direction, &descent);
        if !(decrement > 0.0 && decrement.is_finite()) {
            return (0.0, true);
        }
        let (size, is_on_one_piece) = self.envelope.search(&direction, decrement);
        add_scaled(&mut self.function, size, &direction);
        self.totals = self.envelope.advance(size);
        (decrement, is_on_one_piece)
    }

    /// Whether a row slept that should not have.
    fn wake(&mut self) -> bool {
        let has_woken = self.envelope.has_anchor() && self.envelope.wake(&self.function);
        if has_woken {
            self.totals = self.envelope.advance(0.0);
        }
        has_woken
    }

    fn move_anchor(&mut self, narrowing: f64) {
        self.envelope
            .move_anchor(narrowing, REACH * self.dual.problem.cost());
        self.totals = self.envelope.advance(0.0);
    }

    fn refresh(&mut self) {
        self.envelope.refresh(&self.function);
        self.totals = self.envelope.advance(0.0);
    }

    fn gap(&self) -> Gap {
        self.gap_from(&self.totals, &self.envelope.pull())
    }

    /// From values and sums that are computed afresh.
    fn audited_gap(&self) -> f64 {
        let (totals, pull) = self.envelope.audit(&self.function);
        self.gap_from(&totals, &pull).whole
    }

    /// P - D = |w - w(beta)|^2 / 2 + the slackness, and what restoring sum beta may cost.
    fn gap_from(&self, totals: &Totals, pull: &[f64]) -> Gap {
        let w = self.weights();
        let primal = self.scale.powi(2) * dot(w, w) / 2.0 + totals.loss;
        let apart = w
            .iter()
            .zip(pull)
            .map(|(w, pull)| (self.scale * w - pull).powi(2))
            .sum::<f64>()
            .sqrt();
        let excess = self
            .dual
            .equalities
            .sum
            .map_or(0.0, |total| (pull[w.len()] - total).abs());
        let of_gradient =
            (apart + excess * self.longest_row).powi(2) / 2.0 + excess * self.dual.target_scale;
        // A hard margin's loss is no number until every margin is met.
        let share = |part: f64| {
            if part <= 0.0 {
                0.0
            } else {
                (part / primal).min(f64::MAX)
            }
        };
        Gap {
            whole: share(of_gradient + totals.slackness),
            of_slackness: share(totals.slackness),
        }
    }

    fn candidate(&self) -> Candidate {
        let (w, bias) = (self.weights(), self.function[self.weights().len()]);
        self.dual.with_weights(
            self.dual.point(&self.envelope.beta()),
            w,
            Some(bias),
            self.scale,
        )
    }

    /// The multipliers of an inseparable hard margin diverge along a proof of that.
    fn witness(&self, posed: &Problem) -> Option<Candidate> {
        let point = self.dual.point(&self.envelope.beta());
        let certificate = certify(posed, &point, 0.0);
        if certificate.verdict == Verdict::NotSeparable {
            return Some(point);
        }
        let nearly_meet = certificate
            .margin_ceiling
            .is_some_and(|ceiling| ceiling <= 1e-6 * self.longest_row);
        nearly_meet
            .then(|| witness::polished(posed, &certificate))
            .flatten()
            .map(|witness| witness.candidate())
    }
}
