//! How large a QP is, found without building it.

use super::lowering::{Form, members};
use crate::problem::Problem;

pub(super) const MAX_ENTRIES: f64 = 2e7;
/// What a library holds for each entry, in its copies and its factor.
const BYTES_PER_ENTRY: f64 = 100.0;

/// About how many entries the QP's matrices and their factor have.
fn entries(problem: &Problem, form: Form) -> f64 {
    let triangle = |len: usize| len as f64 * (len as f64 + 1.0) / 2.0;
    let members = members(problem);
    match (form, problem.gram().features()) {
        (Form::Dual, _) => triangle(members.len()),
        (Form::Primal, None) => 2.0 * triangle(members.len()),
        (Form::Primal, Some(features)) => {
            let x = features.vectors;
            let stored: usize = members.iter().map(|&i| x.row(i).values.len()).sum();
            let rank = x.used_columns(&members).len().min(members.len());
            stored as f64 + triangle(rank)
        }
    }
}

/// About how much memory a library takes for the QP. A row's slacks and bounds cost as much as ten entries.
pub(super) fn bytes(problem: &Problem, form: Form) -> f64 {
    BYTES_PER_ENTRY * (entries(problem, form) + 10.0 * problem.len() as f64)
}

pub(super) fn oversize(problem: &Problem, form: Form, max_entries: f64) -> Option<String> {
    let entries = entries(problem, form);
    (entries > max_entries).then(|| {
        format!(
            "the {} QP of {} rows has up to {entries:.1e} entries (about {:.1} GB in a QP solver), \
             over the limit of {max_entries:.1e}",
            form.name(),
            problem.len(),
            entries * BYTES_PER_ENTRY / 1e9
        )
    })
}
