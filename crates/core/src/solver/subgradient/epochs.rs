//! The schedule of step lengths.

use std::ops::ControlFlow::{Break, Continue};

use serde::{Deserialize, Serialize};

use super::descent::Descent;
use crate::error::{Result, refuse};
use crate::problem::Problem;
use crate::solver::backend::Backend;
use crate::solver::capabilities::{Capabilities, Method};
use crate::solver::driver::{Alone, Driver, End, Route};
use crate::solver::settings::{Settings, is_stock, overlay};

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
pub(in crate::solver) struct Subgradient {
    schedule: Schedule,
    /// The budget, where no iteration limit is given. The default is eleven whole epochs.
    passes: u64,
    /// An epoch's first step, as a fraction of the bound on the distance to the optimum.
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
        Ok(Box::new(Alone(backend)))
    }

    fn in_epochs(&self, descent: &mut Descent, driver: &mut Driver) -> Result<End> {
        let budget = driver.iterations_left().unwrap_or(self.passes);
        let is_normalised = self.schedule == Schedule::Normalised;
        let mut length = FIRST_EPOCH;
        loop {
            let decay = (length as f64).powf(-DECAY / length as f64);
            let mut step = if is_normalised {
                descent.restart(self.first_step)?
            } else {
                0.0
            };
            let mut parts = Vec::new();
            for _ in 0..PARTS {
                let mut part = descent.current.clone();
                let mut limit = None;
                for _ in 0..length / PARTS {
                    limit = driver.limit_or_budget(budget);
                    if limit.is_some() {
                        break;
                    }
                    driver.steps += 1;
                    let rate = if is_normalised {
                        (step / descent.subgradient_length()).min(1.0)
                    } else {
                        1.0 / driver.steps as f64
                    };
                    part.absorb(&descent.current, if is_normalised { rate } else { 1.0 });
                    descent.descend(rate)?;
                    step *= decay;
                }
                parts.push(part);
                descent.try_averages(&parts);
                driver.snapshot(|| descent.candidate());
                if let Some(end) = review(descent, driver).or(limit.map(End::Stopped)) {
                    return Ok(end);
                }
            }
            length *= 2;
        }
    }
}

/// Ends the run if the certificate finds the gap met, or that rounding hides what more passes would gain.
fn review(descent: &Descent, driver: &mut Driver) -> Option<End> {
    if !descent.is_within(driver.gap) {
        return None;
    }
    match driver.judge(descent.candidate()) {
        Break(end) => Some(end),
        Continue(found) => (found.gap() <= found.allowance()).then_some(End::Stalled),
    }
}

impl Route for Subgradient {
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

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        let mut descent = Descent::new(problem, driver.control.limits().cache_mb)?;
        let end = self.in_epochs(&mut descent, driver);
        driver.offer(descent.candidate(), 1.0);
        end
    }
}
