//! The routes through general QP libraries, which share one lowering.

#[cfg(feature = "clarabel")]
mod clarabel;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
mod incumbent;
// The way back from a QP serves the libraries alone.
#[cfg_attr(not(any(feature = "clarabel", feature = "osqp")), allow(dead_code))]
mod lowering;
mod mps;
#[cfg(feature = "files")]
mod npz;
#[cfg(feature = "osqp")]
mod osqp;
#[cfg_attr(not(any(feature = "clarabel", feature = "osqp")), allow(dead_code))]
mod program;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
mod route;

use std::path::Path;

#[cfg(feature = "clarabel")]
pub(super) use self::clarabel::Clarabel;
#[cfg(feature = "osqp")]
pub(super) use self::osqp::Osqp;
use crate::atomic_file;
use crate::error::{Result, refuse};
use crate::problem::Problem;
pub use lowering::Form;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
pub(super) use route::route;

/// A library holds about 100 bytes for each entry, in its copies and its factor.
const MAX_ENTRIES: f64 = 2e7;
const OVERFLOW: &str = "the QP's numbers overflow; scale the data";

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

/// Writes the QP in the C form, as `.npz` if the name ends so and otherwise as MPS.
/// Both forms are minimised, so the dual's optimum has a minus sign.
pub fn export(problem: &Problem, form: Form, path: &Path) -> Result<Exported> {
    if let Some(size) = oversize(problem, form, 5.0 * MAX_ENTRIES) {
        refuse!(TooLarge: "{size}; only the solver `smo` takes a problem of this size");
    }
    let (program, _) = lowering::lower(problem, form, 1.0)?;
    if !program.is_finite() {
        refuse!("{OVERFLOW}");
    }
    match path.extension() {
        #[cfg(feature = "files")]
        Some(extension) if extension.eq_ignore_ascii_case("npz") => {
            crate::gram::check_dense_size(
                4.0 * npz::size(&program),
                "the dense arrays of .npz",
                "export to .mps",
            )?;
            atomic_file::write_with(path, |file| npz::write(&program, file))?;
        }
        _ => atomic_file::write_with(path, |file| {
            mps::write(&program, &format!("svm_{}", form.name()), file)
        })?,
    }
    Ok(Exported {
        variables: program.variables.len(),
        constraints: program.rows.len(),
    })
}
