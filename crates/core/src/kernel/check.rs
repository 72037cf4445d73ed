//! Settles whether a Gram matrix may be trusted to be positive semi-definite, and repairs it where the user asks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::gram::psd::{self, Finding, Inspection, Witness};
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
    let mut finding = psd::settle(&gram, repair.is_none(), false)?;
    let mut notes = vec![summary(&finding)];
    match (&finding, repair) {
        (Finding::Proved(_), _) | (Finding::TooLarge(_), None) => {}
        (_, Some(repair)) => {
            // It may hold the whole matrix.
            drop(finding);
            let (matrix, change) = repaired(Inspection::of(&*gram, psd::TOLERANCE)?, repair)?;
            let matrix: Arc<dyn Gram> = Arc::new(StoredGram::new(
                gram.len(),
                matrix.into_values(),
                Definiteness::Unproven,
            ));
            finding = psd::settle(&matrix, false, true)?;
            notes.push(format!(
                "Repaired: {change}. Results are for the repaired matrix; new rows use the kernel as it is."
            ));
            return Ok((matrix_of(finding).unwrap_or(matrix), notes));
        }
        (_, None) if psd::check_size(gram.len()).is_err() => {
            notes.push("No answer can be certified.".into())
        }
        (_, None) => notes.push(
            "No answer can be certified. The repairs clip and shift solve a nearby problem.".into(),
        ),
    }
    Ok((matrix_of(finding).unwrap_or(gram), notes))
}

fn matrix_of(finding: Finding) -> Option<Arc<dyn Gram>> {
    match finding {
        Finding::Proved(matrix) | Finding::Open(matrix) | Finding::Indefinite(_, Some(matrix)) => {
            Some(Arc::new(matrix))
        }
        Finding::Indefinite(_, None) | Finding::Asymmetric(_) | Finding::TooLarge(_) => None,
    }
}

fn summary(finding: &Finding) -> String {
    match finding {
        Finding::Proved(matrix) => match matrix.definiteness() {
            Definiteness::Checked {
                shift,
                is_raised: true,
                ..
            } => format!(
                "K is in single precision, so the problem is posed for K + {shift:.1e} Diag(K), which is proved positive semi-definite."
            ),
            Definiteness::Checked { shift, .. } if shift > 0.0 => {
                format!("K + {shift:.1e} Diag(K) is proved positive semi-definite.")
            }
            _ => "K is proved positive semi-definite.".into(),
        },
        Finding::Indefinite(Witness { rows, value }, _) => format!(
            "K is not positive semi-definite: v'Kv = {value:.4e} for a unit vector v that ends at row {rows}."
        ),
        Finding::Open(_) => "K is not positive semi-definite, or is too inexact to tell.".into(),
        Finding::Asymmetric(asymmetry) => format!("{asymmetry}."),
        Finding::TooLarge(too_large) => format!(
            "The kernel is not PSD by construction, so nothing is certified unchecked, and {too_large}."
        ),
    }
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
