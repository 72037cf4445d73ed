//! The routes through general QP libraries, which share one lowering.

mod best;
#[cfg(feature = "clarabel")]
mod clarabel;
mod lowering;
mod mps;
#[cfg(feature = "osqp")]
mod osqp;
mod program;
mod witness;

use std::path::Path;

use serde::{Deserialize, Serialize};

#[cfg(feature = "clarabel")]
pub(super) use self::clarabel::Clarabel;
#[cfg(feature = "osqp")]
pub(super) use self::osqp::Osqp;
use super::settings::{is_stock, overlay};
use super::{Answer, Backend, Control, Settings};
use crate::atomic_file;
use crate::error::{Result, refuse};
use crate::problem::Problem;
use best::Best;
pub use lowering::Form;
use program::Program;

/// A library holds about 100 bytes for each entry, in its copies and its factor.
const MAX_ENTRIES: f64 = 2e7;
const OVERFLOW: &str = "the QP's numbers overflow; scale the data";

/// A library that solves QPs.
pub(super) trait Library: Send + Sync + Sized + 'static {
    const NAME: &str;

    fn new(settings: &Settings, is_stock: bool) -> Result<Self>;

    /// Offers its points to `best`. The program's bounds are all rows.
    fn solve(&self, program: &Program, best: Best, control: &mut Control) -> Answer;
}

/// The settings that every route has beside its library's.
#[derive(Serialize, Deserialize)]
struct Posing {
    max_entries: f64,
    /// Whether a C below 1 is made the unit of beta, so that absolute tolerances keep their meaning.
    rescale: bool,
}

struct Route<L> {
    name: String,
    form: Form,
    posing: Posing,
    library: L,
}

pub(super) fn route<L: Library>(form: Form, settings: &Settings) -> Result<Box<dyn Backend>> {
    let is_stock = is_stock(settings)?;
    let (own, others) = settings.clone().into_iter().partition(|(key, _)| key == "max_entries" || key == "rescale");
    let posing = overlay(Posing { max_entries: MAX_ENTRIES, rescale: !is_stock }, &own)?;
    let name = format!("{}-{}", L::NAME, form.name());
    Ok(Box::new(Route { name, form, posing, library: L::new(&others, is_stock)? }))
}

impl<L: Library> Backend for Route<L> {
    fn name(&self) -> &str {
        &self.name
    }

    fn decline(&self, problem: &Problem) -> Option<String> {
        let size = oversize(problem, self.form, self.posing.max_entries)?;
        Some(format!("{size}; use the solver `smo`, or raise the setting `max_entries`"))
    }

    fn solve(&self, problem: &Problem, control: &mut Control) -> Result<Answer> {
        let unit = if self.posing.rescale { problem.cost().min(1.0) } else { 1.0 };
        let (program, lifting) = lowering::lower(problem, self.form, unit);
        if !program.is_finite() {
            return Ok(Answer::failed(OVERFLOW));
        }
        Ok(self.library.solve(&program.with_bounds_as_rows(), Best::new(problem, lifting, control.gap()), control))
    }
}

fn oversize(problem: &Problem, form: Form, max_entries: f64) -> Option<String> {
    let (entries, rows, form) = (form.entries(problem), problem.len(), form.name());
    (entries > max_entries).then(|| {
        let gigabytes = entries * 100.0 / 1e9;
        format!(
            "the {form} QP of {rows} rows has up to {entries:.1e} entries (about {gigabytes:.1} GB in a QP solver), \
             over the limit of {max_entries:.1e}"
        )
    })
}

/// The size of an exported QP.
pub struct Exported {
    pub variables: usize,
    pub constraints: usize,
}

/// Writes the QP as MPS, in the C form. Both forms are minimised, so the dual's optimum has a minus sign.
pub fn export(problem: &Problem, form: Form, path: &Path) -> Result<Exported> {
    if let Some(size) = oversize(problem, form, 5.0 * MAX_ENTRIES) {
        refuse!("{size}; only the solver `smo` takes a problem of this size");
    }
    let (program, _) = lowering::lower(problem, form, 1.0);
    if !program.is_finite() {
        refuse!("{OVERFLOW}");
    }
    atomic_file::write_with(path, |file| mps::write(&program, &format!("svm_{}", form.name()), file))?;
    Ok(Exported { variables: program.variables.len(), constraints: program.rows.len() })
}
