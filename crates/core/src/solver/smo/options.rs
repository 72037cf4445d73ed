//! The techniques of `smo`, each of which can be switched off.

use serde::{Deserialize, Serialize};

use crate::error::{Result, refuse};
use crate::solver::settings::{Settings, is_stock, overlay};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Options {
    pub selection: Selection,
    pub shrinking: bool,
    /// Take pairs within a working set whose square of K is stored, not among all rows.
    pub blocks: bool,
    pub block_size: usize,
    pub precision: Precision,
    /// Take Newton steps on the free variables when pairs zigzag.
    pub newton: bool,
    /// Go on along the last sweep, where the free variables are too many for Newton steps.
    pub momentum: bool,
    pub merge_repeats: bool,
    /// Return the multiple of w(beta) with the least P.
    pub rescale: bool,
    /// Stop at this violation of the worst pair, as LIBSVM does, and not at the gap.
    pub tolerance: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Selection {
    /// The most violating pair.
    FirstOrder,
    /// The most violating variable, and the partner that promises the greatest gain.
    SecondOrder,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Precision {
    /// Kernel values in f32 where that can work, with the gradient corrected in f64.
    Mixed,
    Double,
}

impl Options {
    pub const TUNED: Self = Self {
        selection: Selection::SecondOrder,
        shrinking: true,
        blocks: true,
        block_size: 512,
        precision: Precision::Mixed,
        newton: true,
        momentum: true,
        merge_repeats: true,
        rescale: true,
        tolerance: None,
    };

    /// Fan, Chen and Lin's algorithm, with LIBSVM's stopping rule.
    const TEXTBOOK: Self = Self {
        blocks: false,
        precision: Precision::Double,
        newton: false,
        momentum: false,
        merge_repeats: false,
        rescale: false,
        tolerance: Some(1e-3),
        ..Self::TUNED
    };

    pub fn read(settings: &Settings) -> Result<Self> {
        let options = overlay(
            if is_stock(settings)? {
                Self::TEXTBOOK
            } else {
                Self::TUNED
            },
            settings,
        )?;
        if options.block_size < 4 {
            refuse!("`block_size` must be 4 or more; `blocks = false` takes one pair at a time");
        }
        if options.tolerance.is_some_and(|tolerance| tolerance < 0.0) {
            refuse!("`tolerance` must be above 0, or 0 to stop at the gap");
        }
        Ok(Self {
            tolerance: options.tolerance.filter(|&tolerance| tolerance > 0.0),
            ..options
        })
    }
}
