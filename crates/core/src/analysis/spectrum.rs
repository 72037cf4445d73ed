//! The result of the PSD check.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::error::Result;
use crate::gram::Gram;
use crate::gram::psd::{Asymmetry, Inspection};

/// A Gram matrix's eigenvalues, and the verdict on them. Those of an asymmetric matrix are its symmetric part's.
#[derive(Debug, Clone, PartialEq)]
pub struct Spectrum {
    eigenvalues: Vec<f64>,
    tolerance: f64,
    is_psd: bool,
    /// The eigenvalues that count as zero: down to the tolerance, and up to what rounding gives.
    pub zero: RangeInclusive<f64>,
    asymmetry: Option<Asymmetry>,
    /// v, and v'Kv as computed from the matrix.
    pub witness: Option<(Vec<f64>, f64)>,
    /// The finding in a sentence.
    pub summary: String,
}

impl Spectrum {
    pub(super) fn of(gram: &dyn Gram, tolerance: f64) -> Result<Self> {
        let inspection = Inspection::of(gram, tolerance)?;
        let is_indefinite = inspection.negative_count() > 0
            || (inspection.asymmetry.is_none() && !inspection.is_psd());
        let rounding =
            gram.len() as f64 * f64::EPSILON * inspection.greatest().max(-inspection.least());
        Ok(Self {
            tolerance,
            zero: -inspection.threshold()..=rounding,
            asymmetry: inspection.asymmetry,
            is_psd: inspection.is_psd(),
            witness: if is_indefinite {
                inspection.witness()?
            } else {
                None
            },
            summary: inspection.summary(),
            eigenvalues: inspection.eigenvalues,
        })
    }

    /// Whether K is symmetric, with no eigenvalue below zero by more than the tolerance, also with its diagonal scaled to 1.
    pub fn is_psd(&self) -> bool {
        self.is_psd
    }

    /// Whether no entry differs from its mirror image by more than the tolerance times the lengths of its two samples.
    pub fn is_symmetric(&self) -> bool {
        self.asymmetry.is_none()
    }

    /// From the greatest to the least.
    pub fn eigenvalues(&self) -> &[f64] {
        &self.eigenvalues
    }

    /// The number of eigenvalues that are negative beyond the tolerance, or positive beyond rounding, which is
    /// n times the machine epsilon times the greatest magnitude.
    pub fn rank(&self) -> usize {
        self.nonzero_magnitudes().count()
    }

    /// The greatest magnitude of an eigenvalue over the least. It is infinite below full rank.
    pub fn condition_number(&self) -> f64 {
        if self.rank() == self.eigenvalues.len() {
            self.condition_on_range()
        } else {
            f64::INFINITY
        }
    }

    /// A unit vector v with v'Kv < 0, if K is indefinite.
    pub fn witness(&self) -> Option<&[f64]> {
        self.witness.as_ref().map(|witness| &witness.0[..])
    }

    fn nonzero_magnitudes(&self) -> impl Iterator<Item = f64> {
        self.eigenvalues
            .iter()
            .filter(|value| !self.zero.contains(value))
            .map(|value| value.abs())
    }

    /// The condition number among the eigenvalues that are not zero. It is not a number for the zero matrix.
    pub fn condition_on_range(&self) -> f64 {
        self.nonzero_magnitudes().fold(f64::NAN, f64::max)
            / self.nonzero_magnitudes().fold(f64::NAN, f64::min)
    }

    /// The extreme eigenvalues and the condition numbers, under their names in results.
    pub fn metrics(&self) -> Vec<(&'static str, f64)> {
        vec![
            (
                "min_eigenvalue",
                self.eigenvalues[self.eigenvalues.len() - 1],
            ),
            ("max_eigenvalue", self.eigenvalues[0]),
            ("condition_number", self.condition_number()),
            ("condition_number_on_range", self.condition_on_range()),
        ]
    }

    /// All of it, as one JSON object.
    pub fn to_json(&self) -> Value {
        let mut object = json!({
            "psd": self.is_psd(),
            "symmetric": self.is_symmetric(),
            "rows": self.eigenvalues.len(),
            "rank": self.rank(),
            "tolerance": self.tolerance,
        });
        for (name, value) in self.metrics() {
            object[name] = value.into();
        }
        object["asymmetry"] = json!(self.asymmetry.map(|pair| {
            json!({ "row": pair.row + 1, "column": pair.column + 1, "value": pair.value, "mirrored": pair.mirrored })
        }));
        object["witness"] = json!(self.witness());
        object["witness_value"] = json!(self.witness.as_ref().map(|witness| witness.1));
        object["eigenvalues"] = json!(self.eigenvalues);
        object
    }
}
