//! A QP library with one of the two QPs, as a backend.

use serde::{Deserialize, Serialize};

use super::incumbent::Incumbent;
use super::program::Program;
use super::{Form, MAX_ENTRIES, OVERFLOW, lowering, oversize};
use crate::error::Result;
use crate::problem::Problem;
use crate::solver::settings::{is_stock, overlay};
use crate::solver::{Answer, Backend, Capabilities, Control, Method, Settings};

/// A library that solves QPs.
pub(in crate::solver) trait Library: Send + Sync + Sized + 'static {
    const NAME: &str;
    const METHOD: Method;

    fn new(settings: &Settings, is_stock: bool) -> Result<Self>;

    /// Offers its points to `best`. The program's bounds are all rows.
    fn solve(&self, program: &Program, best: Incumbent, control: &mut Control) -> Answer;
}

/// The settings that every route has beside its library's.
#[derive(Serialize, Deserialize)]
struct RouteOptions {
    max_entries: f64,
    /// Whether a C below 1 is made the unit of beta, so that absolute tolerances keep their meaning.
    rescale: bool,
}

struct Route<L> {
    name: String,
    form: Form,
    options: RouteOptions,
    library: L,
}

pub(in crate::solver) fn route<L: Library>(
    form: Form,
    settings: &Settings,
) -> Result<Box<dyn Backend>> {
    let is_stock = is_stock(settings)?;
    let (own, others) = settings
        .clone()
        .into_iter()
        .partition(|(key, _)| key == "max_entries" || key == "rescale");
    let options = overlay(
        RouteOptions {
            max_entries: MAX_ENTRIES,
            rescale: !is_stock,
        },
        &own,
    )?;
    let name = format!("{}-{}", L::NAME, form.name());
    Ok(Box::new(Route {
        name,
        form,
        options,
        library: L::new(&others, is_stock)?,
    }))
}

impl<L: Library> Backend for Route<L> {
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
        let size = oversize(problem, self.form, self.options.max_entries)?;
        Some(format!(
            "{size}; use the solver `smo`, or raise the setting `max_entries`"
        ))
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let unit = if self.options.rescale {
            problem.cost().min(1.0)
        } else {
            1.0
        };
        let (program, lifting) = lowering::lower(problem, self.form, unit)?;
        if !program.is_finite() {
            return Ok(Answer::failed(OVERFLOW));
        }
        Ok(self.library.solve(
            &program.with_bounds_as_rows(),
            Incumbent::new(problem, lifting, control.gap()),
            control,
        ))
    }
}
