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

use std::ops::ControlFlow::Break;

use super::chunk::Totals;
use super::envelope::Envelope;
use super::rows::Rows;
use super::system::{Equations, System};
use crate::error::Result;
use crate::gram::{Factor, Landmarks};
use crate::problem::Candidate;
use crate::solver::ascent::{Dual, SolveState};
use crate::solver::driver::{Driver, End, Progress};
use crate::solver::status::Status;
use crate::vectors::{add_scaled, dot};

/// A subproblem is solved when the Newton decrement is this fraction of the anchor's charge.
const SOLVED_AT: f64 = 0.1;
/// Rows within this fraction of the last band's width from a kink stay active.
const REACH: f64 = 0.3;
/// The fraction of the gap at which a run ends. The rest is for the certificate's allowance.
const GOAL: f64 = 0.8;
/// Margins are returned this fraction of the gap above 1, so that rounding leaves none just below, where it would cost C.
const LIFT: f64 = 0.05;
/// So many exact steps or new anchors in a row that gain nothing end the state.
const PATIENCE: u32 = 24;
/// The usual factor by which the band narrows.
pub(super) const NARROWING: f64 = 3.0;
/// The budget of one solve on landmarks.
const STEPS_OF_A_ROUND: u64 = 200;

/// Answers further from the optimum than this are not worth keeping.
const WORTH_KEEPING: f64 = 1e-2;

#[derive(Clone, Copy)]
pub(super) struct Schedule {
    pub equations: Equations,
    pub narrowing: f64,
    pub budget: u64,
}

/// Solves a problem with features. If they are the rows of a `factor` of K, answers are given through K.
pub(super) fn run(
    schedule: Schedule,
    state: &mut SolveState,
    factor: Option<&Factor>,
) -> Result<End> {
    let driver = &mut *state.driver;
    let dual = &state.dual;
    let x = dual
        .features()
        .expect("the backend gives every problem features");
    let mut newton = Iterate::new(dual, Rows::Held(x), schedule.equations, driver.gap, None);
    newton.factor = factor;
    let end = iterate(&mut newton, schedule, GOAL * driver.gap, driver);
    if !matches!(end, Ok(End::Reached(_) | End::NoMargin(_))) {
        driver.offer(newton.candidate(), newton.audited_gap());
    }
    end
}

/// Where a solve on landmarks ended, from which one on more of them goes on.
pub(in crate::solver) struct Resumed {
    /// w, and then b.
    function: Vec<f64>,
    mu: f64,
}

/// A solve in the span of some landmarks.
pub(in crate::solver) struct Round {
    pub candidate: Candidate,
    /// The dual's variables.
    pub beta: Vec<f64>,
    /// Of the problem in that span.
    pub gap: f64,
    pub primal: f64,
    /// The limit that ended it, if one did.
    pub limit: Option<Status>,
    pub resumed: Resumed,
}

impl Round {
    /// Works towards the gap `goal` in the span, with the dual's point as the anchor. The true gap is about `unseen` more.
    pub fn of(
        dual: &Dual,
        landmarks: &Landmarks,
        from: Option<&Resumed>,
        (goal, unseen): (f64, f64),
        driver: &mut Driver,
    ) -> Result<Self> {
        let schedule = Schedule {
            equations: Equations::Cholesky,
            narrowing: NARROWING,
            budget: driver.steps + STEPS_OF_A_ROUND,
        };
        let x = Rows::Streamed(landmarks);
        let mut newton = Iterate::new(dual, x, schedule.equations, driver.gap, from);
        newton.unseen = unseen;
        let limit = match iterate(&mut newton, schedule, goal, driver) {
            Ok(End::Stopped(_)) => driver.limit(),
            Ok(_) => None,
            Err(error) => Some(Status::of_stop(&error).ok_or(error)?),
        };
        Ok(Self {
            candidate: newton.candidate(),
            beta: newton.envelope.beta(),
            gap: newton.gap().whole,
            primal: newton.primal(&newton.totals),
            limit,
            resumed: Resumed {
                mu: newton.envelope.mu(),
                function: newton.function,
            },
        })
    }
}

fn iterate(
    newton: &mut Iterate,
    schedule: Schedule,
    goal: f64,
    driver: &mut Driver,
) -> Result<End> {
    let mut progress = Progress::new(0.7);
    let mut last = Step {
        decrement: f64::INFINITY,
        is_exact: false,
    };
    loop {
        let mut is_solved = last.is_exact || last.decrement < SOLVED_AT * newton.totals.charge;
        if (is_solved || newton.gap().whole <= goal) && newton.unshrink() {
            is_solved = false;
            last.is_exact = false;
        }
        let gap = newton.gap();
        if gap.whole <= goal && newton.audited_gap() <= goal {
            return Ok(End::Reached(newton.candidate()));
        }
        if let Some(status) = driver.limit_or_budget(schedule.budget) {
            return Ok(End::Stopped(status));
        }
        driver.snapshot(|| newton.candidate());

        let moves_anchor =
            is_solved && newton.envelope.has_anchor() && gap.of_slackness > goal / 2.0;
        if (moves_anchor || last.is_exact || gap.whole <= goal)
            && let Some(end) = review(newton, gap.whole, goal, &mut progress, driver)
        {
            return Ok(end);
        }
        if moves_anchor {
            newton.move_anchor(schedule.narrowing);
        }
        last = newton.step()?;
        driver.steps += 1;
    }
}

/// Looks at a point that the running sums give this gap, and ends the run if more steps are pointless.
fn review(
    newton: &mut Iterate,
    running_gap: f64,
    goal: f64,
    progress: &mut Progress,
    driver: &mut Driver,
) -> Option<End> {
    // The running sums may have drifted, so only fresh ones count once the gap stops falling.
    let has_drifted = running_gap <= goal;
    let gap = if progress.is_gain(running_gap) && !has_drifted {
        running_gap
    } else {
        newton.audited_gap()
    };
    progress.note(gap);
    if gap + newton.unseen < WORTH_KEEPING {
        driver.offer(newton.candidate(), gap + newton.unseen);
    }
    let idle = progress.idle_looks();
    let is_hard_margin = newton.dual.problem.is_hard_margin();
    // The multipliers of an inseparable hard margin diverge along a proof of that.
    if is_hard_margin
        && idle > 2
        && let Break(end) = driver.judge(newton.dual.point(&newton.envelope.beta()))
    {
        return Some(end);
    }
    // A hard margin has no gap until the band is as narrow as the margin is beside the rows.
    let has_no_gap = is_hard_margin && progress.milestone() >= 1.0;
    let patience = if has_no_gap { 3 * PATIENCE } else { PATIENCE };
    if idle > patience {
        return Some(End::Stalled);
    }
    if has_drifted || idle % 4 == 3 {
        newton.refresh();
    }
    None
}

struct Step {
    decrement: f64,
    /// Whether it reached the subproblem's minimum.
    is_exact: bool,
}

/// P - D over P, and the part of it that only a new anchor can remove.
struct Gap {
    whole: f64,
    of_slackness: f64,
}

struct Iterate<'a> {
    dual: &'a Dual<'a>,
    x: Rows<'a>,
    factor: Option<&'a Factor>,
    /// The part of the gap that these features do not show.
    unseen: f64,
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
    fn new(
        dual: &'a Dual<'a>,
        x: Rows<'a>,
        equations: Equations,
        asked: f64,
        from: Option<&Resumed>,
    ) -> Self {
        let problem = dual.problem;
        let longest_row = dual.largest_diagonal().sqrt();
        let is_smooth = dual.terms.iter().any(|term| term.d > 0.0);
        // The first band holds every row, so that the first step is ridge regression.
        let mu = if is_smooth {
            0.0
        } else if problem.is_hard_margin() {
            (1e-2 * dual.diagonal.iter().sum::<f64>() / dual.len() as f64).max(1e-300)
        } else {
            2.0 * dual.target_scale / problem.cost()
        };
        let scale = if problem.loss().is_of_margin() && !is_smooth {
            1.0 + LIFT * asked
        } else {
            1.0
        };
        // It starts at the constant in the middle of the targets.
        let ends = dual
            .terms
            .iter()
            .fold((f64::MAX, f64::MIN), |(lo, hi), term| {
                (lo.min(term.t), hi.max(term.t))
            });
        let bias = dual.equalities.allowed_bias(ends.0.midpoint(ends.1));
        let mut function: Vec<f64> = std::iter::repeat_n(0.0, x.width()).chain([bias]).collect();
        let mu = from.map_or(mu, |from| from.mu);
        let mut envelope = Envelope::new(dual, x, bias, mu, scale);
        if let Some((&bias, w)) = from.and_then(|from| from.function.split_last()) {
            function[..w.len()].copy_from_slice(w);
            function[x.width()] = bias;
            envelope.refresh(&function);
        }
        let totals = envelope.advance(0.0);
        let system = System::new(dual, x, equations);
        Self {
            dual,
            x,
            factor: None,
            unseen: 0.0,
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

    fn step(&mut self) -> Result<Step> {
        let width = self.weights().len();
        let mut descent = self.envelope.pull();
        add_scaled(&mut descent, -1.0, self.weights());
        descent[width] = self
            .dual
            .equalities
            .sum
            .map_or(0.0, |total| descent[width] - total);
        let direction = self.system.solve(&mut self.envelope, &descent)?;
        let decrement = dot(&direction, &descent);
        if !(decrement > 0.0 && decrement.is_finite()) {
            return Ok(Step {
                decrement: 0.0,
                is_exact: true,
            });
        }
        let (size, is_on_one_piece) = self.envelope.search(&direction, decrement);
        add_scaled(&mut self.function, size, &direction);
        self.totals = self.envelope.advance(size);
        Ok(Step {
            decrement,
            is_exact: is_on_one_piece,
        })
    }

    /// Whether a row was shrunk that should not have.
    fn unshrink(&mut self) -> bool {
        let has_grown = self.envelope.has_anchor() && self.envelope.unshrink(&self.function);
        if has_grown {
            self.totals = self.envelope.advance(0.0);
        }
        has_grown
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

    /// From values and sums that are computed afresh. Streamed rows are spared those passes: the certificate has the say.
    fn audited_gap(&self) -> f64 {
        if let Rows::Streamed(_) = self.x {
            return self.gap().whole;
        }
        let (totals, pull) = self.envelope.audit(&self.function);
        self.gap_from(&totals, &pull).whole
    }

    fn primal(&self, totals: &Totals) -> f64 {
        self.scale.powi(2) * dot(self.weights(), self.weights()) / 2.0 + totals.loss
    }

    /// P - D = |w - w(beta)|^2 / 2 + the slackness, and what restoring sum beta may cost.
    fn gap_from(&self, totals: &Totals, pull: &[f64]) -> Gap {
        let w = self.weights();
        let primal = self.primal(totals);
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
        let fraction = |part: f64| {
            if part <= 0.0 {
                0.0
            } else {
                (part / primal).min(f64::MAX)
            }
        };
        Gap {
            whole: fraction(of_gradient + totals.slackness),
            of_slackness: fraction(totals.slackness),
        }
    }

    fn candidate(&self) -> Candidate {
        let point = self.dual.point(&self.envelope.beta());
        let w: Vec<f64> = self.weights().iter().map(|w| self.scale * w).collect();
        match (self.x, self.factor) {
            (Rows::Streamed(landmarks), _) => {
                let mut coefficients = vec![0.0; self.dual.problem.len()];
                for (&row, c) in landmarks.rows().iter().zip(landmarks.coefficients(&w)) {
                    coefficients[row] += c;
                }
                point.with_coefficients(coefficients)
            }
            (_, Some(factor)) => point.with_coefficients(factor.coefficients(&w)),
            (_, None) => point.with_weights(w),
        }
    }
}
