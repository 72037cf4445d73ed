//! Settles whether a Gram matrix may be trusted to be positive semi-definite, and repairs it where the user asks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::gram::psd::{self, Inspection};
use crate::gram::{Definiteness, Gram, StoredGram, Symmetric};

/// A change that makes a matrix positive semi-definite. It applies to the training matrix only.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Repair {
    /// Set the negative eigenvalues to zero, which gives the nearest such matrix.
    Clip,
    /// Raise the diagonal until the least eigenvalue is zero.
    Shift,
}

/// The matrix with its definiteness settled, and notes for the user. One that fails stays `Unproven`.
pub fn checked(
    gram: Arc<dyn Gram>,
    repair: Option<Repair>,
) -> Result<(Arc<dyn Gram>, Vec<String>)> {
    if gram.definiteness() != Definiteness::Unproven {
        return Ok((gram, Vec::new()));
    }
    if let (Err(too_large), None) = (psd::check_size(gram.len()), repair) {
        let note = format!(
            "The kernel is not PSD by construction, so nothing is certified unchecked, and {too_large}."
        );
        return Ok((gram, vec![note]));
    }
    let mut inspection = Inspection::of(&*gram, psd::TOLERANCE)?;
    let mut notes = vec![inspection.summary()];
    let is_repaired = repair.is_some() && !inspection.is_psd();
    match repair {
        _ if inspection.is_psd() => {}
        Some(repair) => {
            let (matrix, change) = repaired(inspection, repair)?;
            let matrix = StoredGram::new(gram.len(), matrix.into_values(), Definiteness::Unproven);
            inspection = Inspection::of(&matrix, psd::TOLERANCE)?;
            notes.push(format!(
                "Repaired: {change}. Results are for the repaired matrix; new rows use the kernel as it is."
            ));
        }
        None => notes.push(
            "No answer can be certified. The repairs clip and shift solve a nearby problem.".into(),
        ),
    }
    let definiteness = match inspection.shift {
        Some(shift) => Definiteness::Checked {
            shift,
            least_eigenvalue: inspection.least(),
            is_repaired,
        },
        None if inspection.asymmetry.is_some() => return Ok((gram, notes)),
        None => Definiteness::Unproven,
    };
    Ok((
        Arc::new(inspection.matrix.with_definiteness(definiteness)),
        notes,
    ))
}

/// The repaired matrix, and what was done to it.
fn repaired(inspection: Inspection, repair: Repair) -> Result<(Symmetric, String)> {
    let averaged = if inspection.asymmetry.is_some() {
        "K was averaged with its transpose, and "
    } else {
        ""
    };
    let negative = inspection.negative_count();
    let shift = (-inspection.least()).max(0.0);
    let mut matrix = inspection.symmetric()?;
    // It holds a matrix of the same size.
    drop(inspection);
    let change = match repair {
        Repair::Clip => {
            matrix = matrix.clipped()?;
            format!(
                "clip set {negative} of {} eigenvalues, the negative ones, to zero",
                matrix.len()
            )
        }
        Repair::Shift => {
            matrix.add_to_diagonal(shift);
            format!("shift added {shift:.6e} to the diagonal")
        }
    };
    Ok((matrix, format!("{averaged}{change}")))
}
