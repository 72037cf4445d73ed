//! Subgradient descent on the primal, with the best bias at every step (Shor, 1985).
//!
//! With beta the loss's slopes at w, a subgradient is g = w - w(beta), and a pass moves w by a set length
//! along -g. Epochs double in length; each starts from the best w so far, and its steps shrink geometrically.
//! Every beta is dual feasible, and their step-weighted average gives a lower bound that converges.

mod descent;
mod slopes;
mod space;

use serde::{Deserialize, Serialize};

use super::settings::{is_stock, overlay};
use super::{Answer, Backend, Capabilities, Control, Method, Settings, Status};
use crate::error::{Result, refuse};
use crate::problem::Problem;
use descent::Descent;

const FIRST_EPOCH: u64 = 32;
/// An epoch's averages start anew this many times, and those over each of its tails are tried as bounds.
const PARTS: u64 = 8;
/// Over an epoch of T passes, the step shrinks by T to this power.
const DECAY: f64 = 0.7;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Schedule {
    Normalised,
    /// The textbook's 1 / t (Shalev-Shwartz, Singer, Srebro and Cotter, 2011).
    Pegasos,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Subgradient {
    schedule: Schedule,
    /// The budget, where no iteration limit is given. The default is eleven whole epochs.
    passes: u64,
    /// An epoch's first step, as a share of the bound on the distance to the optimum.
    first_step: f64,
}

impl Subgradient {
    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        let schedule = if is_stock(settings)? {
            Schedule::Pegasos
        } else {
            Schedule::Normalised
        };
        let backend = overlay(
            Self {
                schedule,
                passes: 65_504,
                first_step: 0.3,
            },
            settings,
        )?;
        if backend.first_step <= 0.0 {
            refuse!("setting `first_step` must be above 0");
        }
        Ok(Box::new(backend))
    }
}

impl Backend for Subgradient {
    fn name(&self) -> &str {
        "subgradient"
    }

    fn capabilities(&self) -> Capabilities {
        let reason = "a hard margin has constraints and no loss to take a subgradient of; give a finite C, or use `smo`";
        Capabilities {
            method: Method::FirstOrder,
            no_hard_margin: Some(reason),
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let budget = control.limits().max_iterations.unwrap_or(self.passes);
        let mut descent = Descent::new(problem, control.limits().cache_mb);
        let (mut passes, mut length) = (0, FIRST_EPOCH);
        let is_normalised = self.schedule == Schedule::Normalised;
        loop {
            let decay = (length as f64).powf(-DECAY / length as f64);
            let mut step = if is_normalised {
                descent.restart(self.first_step)
            } else {
                0.0
            };
            let mut parts = Vec::new();
            for _ in 0..PARTS {
                let (mut part, mut limit) = (descent.current.clone(), None);
                for _ in 0..length / PARTS {
                    limit = control
                        .should_stop(passes)
                        .or((passes >= budget).then_some(Status::IterationLimit));
                    if limit.is_some() {
                        break;
                    }
                    passes += 1;
                    let rate = if is_normalised {
                        (step / descent.subgradient_length()).min(1.0)
                    } else {
                        1.0 / passes as f64
                    };
                    part.absorb(&descent.current, if is_normalised { rate } else { 1.0 });
                    descent.descend(rate);
                    step *= decay;
                }
                parts.push(part);
                descent.try_averages(&parts);
                control.snapshot(passes, || descent.candidate());
                if let Some(status) = descent
                    .is_within(control.gap())
                    .then_some(Status::Converged)
                    .or(limit)
                {
                    return Ok(Answer::new(status, descent.candidate(), passes));
                }
            }
            length *= 2;
        }
    }
}
