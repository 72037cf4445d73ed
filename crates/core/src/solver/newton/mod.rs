//! The `newton` backend: a semismooth Newton augmented Lagrangian method on explicit features.
//!
//! `method` has the mathematics, `envelope` the smoothed losses and the passes over the rows, and `system` the Newton
//! equations. This file finds the features: the kernel's own, or those of a pivoted Cholesky factor of K.

mod envelope;
mod method;
mod system;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::settings::{is_stock, overlay};
use super::{Answer, Backend, Capabilities, Control, Method, Settings, ascent};
use crate::error::{Result, refuse};
use crate::gram::{Factor, Shape, VectorGram};
use crate::problem::{Candidate, Function, Problem};
pub(super) use system::{Equations, Size};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Newton {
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
        narrowing: 3.0,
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
        Ok(Box::new(newton))
    }
}

impl Backend for Newton {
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

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        if let Some(reason) = self.decline(problem) {
            refuse!(Declined: "{reason}");
        }
        if problem.gram().features().is_some() {
            return Ok(ascent::answer(problem, control, true, |run| {
                method::run(*self, run, problem, &|point| point)
            }));
        }
        if !problem
            .gram()
            .diagonal()
            .iter()
            .all(|value| value.is_finite())
        {
            return Ok(Answer::failed(ascent::OVERFLOW));
        }
        let factor = Factor::of(&**problem.gram())?;
        let linear = problem.with_gram(Arc::new(VectorGram::new(
            Arc::new(factor.features()),
            Shape::Linear,
        )));
        let in_kernel = |point: Candidate| match &point.function {
            Some(Function::Weights(weights)) => point
                .clone()
                .with_coefficients(factor.coefficients(weights)),
            _ => point,
        };
        Ok(ascent::answer(&linear, control, true, |run| {
            method::run(*self, run, problem, &in_kernel)
        }))
    }
}
