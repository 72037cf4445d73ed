//! Rounds of more landmarks and a solve in their span, until the certificate is content or SMO is to take over.
//!
//! The dual point of noisy rows hardly changes from one round to the next. So the cheap early rounds tell which
//! landmarks the later ones need, and which few rows are near enough to a kink to matter.

use std::ops::ControlFlow::{Break, Continue};

use serde::{Deserialize, Serialize};

use super::choice::Choice;
use super::forecast::{beats_smo, needed_rank};
use crate::error::{Result, refuse};
use crate::problem::{Candidate, Problem};
use crate::solver::ascent::{Dual, SolveState, with_dual};
use crate::solver::backend::{Answer, Backend};
use crate::solver::capabilities::{Capabilities, Method};
use crate::solver::control::Control;
use crate::solver::driver::{Driver, End, Route, drive};
use crate::solver::newton::{Newton, Resumed, Round};
use crate::solver::settings::{Settings, is_stock, overlay};
use crate::solver::smo::Smo;

const FIRST_RANK: usize = 64;
/// The most that the rank is multiplied by between two solves.
const GROWTH: usize = 3;
/// The shares of the gap for the solve in the span, and for what the span leaves out. The rest is the certificate's.
const IN_SPAN: f64 = 0.25;
const LEFT_OUT: f64 = 0.55;
/// An estimate that is further below the truth says only that its sample missed the rows that matter.
const MOST_CORRECTION: f64 = 100.0;
/// A dual point with a larger gap is a worse start for SMO than none.
const WORTH_HANDING_OVER: f64 = 1e-2;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::solver) struct OnLandmarks {
    max_rank: usize,
    /// Whether SMO goes on where the landmarks fall short.
    hand_over: bool,
    seed: u64,
    /// Whether it leaves to SMO as soon as that seems the quicker.
    #[serde(skip)]
    is_thrifty: bool,
}

impl OnLandmarks {
    const DEFAULT: Self = Self {
        max_rank: 4096,
        hand_over: true,
        seed: 0,
        is_thrifty: false,
    };
    pub const THRIFTY: Self = Self {
        is_thrifty: true,
        ..Self::DEFAULT
    };

    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        // There is no library behind this backend, so its stock settings are its defaults.
        is_stock(settings)?;
        let route = overlay(Self::DEFAULT, settings)?;
        if route.max_rank == 0 {
            refuse!("`max_rank` must be at least 1");
        }
        Ok(Box::new(ThenSmo(route)))
    }

    fn in_rounds(&self, state: &mut SolveState, choice: &mut Choice) -> Result<End> {
        let SolveState { dual, driver, .. } = state;
        let asked = driver.gap;
        let (mut aim, mut primal) = at_a_constant(dual);
        let mut resumed: Option<Resumed> = None;
        // What the span leaves out, over its estimate.
        let mut correction = 1.0;
        let mut best: Option<(Candidate, f64)> = None;
        let end = loop {
            let before = choice.landmarks.rank();
            let most = (GROWTH * before).max(FIRST_RANK).min(self.max_rank);
            let goal = LEFT_OUT * asked * primal / correction;
            let point = dual.rows.iter().copied().zip(aim);
            let estimate = match choice.grow(point, goal, most) {
                Ok(estimate) => estimate,
                Err(error) => break Err(error),
            };
            let rank = choice.landmarks.rank();
            if rank == before {
                break Ok(End::Stalled);
            }
            let unseen = correction * estimate / primal;
            let in_span = IN_SPAN * asked.max(unseen.min(0.1));
            let round = Round::of(
                dual,
                &choice.landmarks,
                resumed.as_ref(),
                (in_span, unseen),
                driver,
            )?;
            driver.detail = Some(format!("rank {rank}"));
            primal = round.primal;
            let gap = round.gap + correction * estimate / primal;
            best = Some((round.candidate.clone(), gap));
            if let Some(status) = round.limit {
                break Ok(End::Stopped(status));
            }
            if estimate <= goal || gap <= asked {
                best = None;
                match driver.judge(round.candidate) {
                    Break(end) => break Ok(end),
                    Continue(found) => {
                        let left_out = found.kkt().stationarity * primal;
                        correction = (left_out / estimate).max(correction).min(MOST_CORRECTION);
                    }
                }
            }
            dual.beta = round.beta;
            aim = dual.beta.clone();
            resumed = Some(round.resumed);
            let excess = correction * estimate / (LEFT_OUT * asked * primal);
            if self.is_thrifty && !is_still_promising(dual, &choice.history, excess, asked) {
                break Ok(End::Switch);
            }
            // More landmarks would not help a solve that has stalled in the span of these.
            if rank >= self.max_rank || round.gap > in_span / IN_SPAN {
                break Ok(End::Stalled);
            }
        };
        let is_handed_over = self.hand_over && matches!(end, Ok(End::Switch | End::Stalled));
        if is_handed_over {
            let rank = choice.landmarks.rank();
            driver.detail = Some(format!("handed over at rank {rank}"));
        }
        if let Some((candidate, gap)) = best
            && (!is_handed_over || gap < WORTH_HANDING_OVER)
        {
            driver.offer(candidate, gap);
        }
        end
    }
}

/// The dual point and P of the constant function in the middle of the targets.
fn at_a_constant(dual: &Dual) -> (Vec<f64>, f64) {
    let targets = dual.terms.iter().map(|term| term.t);
    let least = targets.clone().fold(f64::MAX, f64::min);
    let bias = (dual.equalities).allowed_bias(least.midpoint(targets.fold(f64::MIN, f64::max)));
    let beta = Vec::from_iter(dual.terms.iter().map(|term| term.argmax(term.t - bias)));
    let losses = (dual.terms.iter().zip(&beta)).map(|(term, &beta)| term.gain(beta, term.t - bias));
    let primal = losses.sum();
    (beta, primal)
}

/// `excess` is the factor by which what the span leaves out has yet to fall.
fn is_still_promising(dual: &Dual, history: &[(usize, f64)], excess: f64, asked: f64) -> bool {
    let support = dual.beta.iter().filter(|&&beta| beta != 0.0).count() as f64;
    let [(_, whole), earlier @ .., (rank, late)] = history else {
        return false;
    };
    // The first round's ranks are too low to show a trend.
    let needed = match earlier.iter().rfind(|(low, _)| GROWTH * low <= *rank) {
        Some(&(low, early)) => {
            let points = [(low as f64, early), (*rank as f64, *late)];
            needed_rank(*whole, points, late / excess)
        }
        None => *rank as f64,
    };
    beats_smo(needed, support, asked)
}

impl Route for OnLandmarks {
    fn name(&self) -> &str {
        "landmarks"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            method: Method::Newton,
            no_hard_margin: Some("a hard margin needs every row's own term; use `smo`"),
            ..Capabilities::default()
        }
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        if problem.gram().features().is_some() {
            driver.detail = Some("the kernel's own features need no landmarks".into());
            return Newton::DEFAULT.run(problem, driver);
        }
        with_dual(problem, driver, true, |state| {
            let mut choice = Choice::new(state.dual.gram, self.seed);
            let end = self.in_rounds(state, &mut choice);
            state.driver.evaluations += choice.evaluations + choice.landmarks.evaluations();
            end
        })
    }
}

struct ThenSmo(OnLandmarks);

impl Backend for ThenSmo {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn capabilities(&self) -> Capabilities {
        self.0.capabilities()
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        if let Some(reason) = self.decline(problem) {
            refuse!(Declined: "{reason}");
        }
        let routes: [&dyn Route; 2] = [&self.0, &Smo::TUNED];
        let count = 1 + usize::from(self.0.hand_over);
        Ok(drive(problem, control, &routes[..count])?.0)
    }
}
