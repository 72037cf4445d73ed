//! A QP library with one of the two QPs, as a route.

use serde::{Deserialize, Serialize};

use super::lowering::{Form, Lifting, lower};
use super::program::{OVERFLOW, Program};
use super::size::{self, MAX_ENTRIES};
use super::sparse_dual::with_sparse_dual;
use crate::data::memory;
use crate::error::Result;
use crate::problem::Problem;
use crate::solver::backend::Backend;
use crate::solver::capabilities::{Capabilities, Method};
use crate::solver::driver::{Alone, Driver, End, Route};
use crate::solver::settings::{Settings, is_stock, overlay};

/// A library that solves QPs.
pub(in crate::solver) trait Library: Send + Sync + Sized + 'static {
    const NAME: &str;
    const METHOD: Method;

    fn new(settings: &Settings, is_stock: bool) -> Result<Self>;

    /// Has the driver judge its points. The program's bounds are all rows.
    fn solve(
        &self,
        problem: &Problem,
        program: &Program,
        lifting: &Lifting,
        driver: &mut Driver,
    ) -> End;
}

/// The settings that every route has beside its library's.
#[derive(Serialize, Deserialize)]
struct RouteOptions {
    max_entries: f64,
    /// Whether a C below 1 is made the unit of beta, so that absolute tolerances keep their meaning.
    rescale: bool,
}

/// The route through a library.
pub(in crate::solver) struct Through<L> {
    name: String,
    form: Form,
    options: RouteOptions,
    library: L,
}

impl<L: Library> Through<L> {
    pub fn new(form: Form, settings: &Settings) -> Result<Self> {
        let is_stock = is_stock(settings)?;
        let (own, others) = settings
            .clone()
            .into_iter()
            .partition(|(key, _)| key == "max_entries" || key == "rescale");
        let defaults = RouteOptions {
            max_entries: MAX_ENTRIES,
            rescale: !is_stock,
        };
        Ok(Self {
            name: format!("{}-{}", L::NAME, form.name()),
            form,
            options: overlay(defaults, &own)?,
            library: L::new(&others, is_stock)?,
        })
    }

    pub fn build(form: Form, settings: &Settings) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Alone(Self::new(form, settings)?)))
    }
}

impl<L: Library> Route for Through<L> {
    fn name(&self) -> &str {
        &self.name
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            method: L::METHOD,
            takes_nu: true,
            ..Capabilities::default()
        }
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        let size = size::oversize(problem, self.form, self.options.max_entries)?;
        Some(format!(
            "{size}; use the solver `smo`, or raise the setting `max_entries`"
        ))
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        memory::require(size::bytes(problem, self.form), "the QP and its factor")?;
        let unit = if self.options.rescale {
            problem.cost().min(1.0)
        } else {
            1.0
        };
        let (program, lifting) = lower(problem, self.form, unit)?;
        if !program.is_finite() {
            return Ok(driver.fail(OVERFLOW));
        }
        let program = program.with_bounds_as_rows();
        Ok(
            match self.library.solve(problem, &program, &lifting, driver) {
                End::Reached(answer) => {
                    // The library's work is done, and is not charged with ours.
                    let gap = driver.gap;
                    End::Reached(
                        driver
                            .control
                            .off_the_clock(|| with_sparse_dual(problem, answer, gap)),
                    )
                }
                end => end,
            },
        )
    }
}
