//! Writes a problem's QP to a file.

use std::path::Path;

use super::lowering::{Form, lower};
use super::mps;
#[cfg(feature = "files")]
use super::npz;
use super::program::OVERFLOW;
use super::size::{MAX_ENTRIES, oversize};
use crate::atomic_file;
use crate::error::{Result, refuse};
use crate::problem::Problem;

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
    let (program, _) = lower(problem, form, 1.0)?;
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
