//! Finds the features: the kernel's own, or those of a pivoted Cholesky factor of K.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::method::{self, Schedule};
use super::size::Size;
use super::system::Equations;
use crate::data::memory;
use crate::error::{Result, refuse};
use crate::gram::{Factor, Shape, VectorGram};
use crate::problem::Problem;
use crate::solver::ascent::{OVERFLOW, with_dual};
use crate::solver::backend::Backend;
use crate::solver::capabilities::{Capabilities, Method};
use crate::solver::driver::{Alone, Driver, End, Route};
use crate::solver::settings::{Settings, is_stock, overlay};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::solver) struct Newton {
    equations: Equations,
    /// The factor by which the band of smoothing narrows after each subproblem.
    narrowing: f64,
    /// The budget.
    steps: u64,
    /// The largest factor of K that is taken, in entries.
    max_entries: f64,
}

impl Newton {
    pub const DEFAULT: Self = Self {
        equations: Equations::Auto,
        narrowing: method::NARROWING,
        steps: 5000,
        max_entries: 5e7,
    };

    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        // There is no library behind this backend, so its stock settings are its defaults.
        is_stock(settings)?;
        let newton = overlay(Self::DEFAULT, settings)?;
        if !(1.0..=1e3).contains(&newton.narrowing) {
            refuse!("`narrowing` must be from 1 to 1000");
        }
        Ok(Box::new(Alone(newton)))
    }
}

impl Route for Newton {
    fn name(&self) -> &str {
        "newton"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            method: Method::Newton,
            ..Capabilities::default()
        }
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        let Size { rows, width, .. } = Size::of(problem);
        let oversize = if problem.gram().features().is_none() && rows * width > self.max_entries {
            Some(format!(
                "a factor of K for {rows} rows has up to {:.1e} entries",
                rows * width
            ))
        } else {
            (self.equations == Equations::Cholesky && width * width > self.max_entries).then(|| {
                format!(
                    "the Hessian of {width} features has {:.1e} entries",
                    width * width
                )
            })
        };
        let advised = |size| {
            let limit = self.max_entries;
            format!(
                "{size}, over the limit of {limit:.1e}; use the solver `smo`, or raise the setting `max_entries`"
            )
        };
        self.capabilities()
            .refusal(problem)
            .or(oversize.map(advised))
    }

    fn approximates(&self, problem: &Problem) -> bool {
        problem.gram().features().is_none()
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        let schedule = Schedule {
            equations: self.equations,
            narrowing: self.narrowing,
            budget: self.steps,
        };
        if problem.gram().features().is_some() {
            return with_dual(problem, driver, true, |state| {
                method::run(schedule, state, None)
            });
        }
        if !problem
            .gram()
            .diagonal()
            .iter()
            .all(|value| value.is_finite())
        {
            return Ok(driver.fail(OVERFLOW));
        }
        let factor = Factor::of(&**problem.gram())?;
        memory::require(
            (8 * problem.len() * factor.rank()) as f64,
            "the features of K's factor",
        )?;
        let features = VectorGram::new(Arc::new(factor.features()), Shape::Linear);
        let linear = problem.with_gram(Arc::new(features));
        with_dual(&linear, driver, true, |state| {
            method::run(schedule, state, Some(&factor))
        })
    }
}
