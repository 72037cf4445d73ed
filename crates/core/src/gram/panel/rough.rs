//! The Gaussian kernel in f32, with an a priori bound on its error: Lemma 22 of docs/proofs.md.
//!
//! Let a and b be two rows about the common centre as f32 holds them, v = 2^-24, and R = gamma (|a| + |b|)^2. The
//! exponent is off by at most these multiples of v R:
//!
//! - 2 for rounding the rows, 1 for their squared norms, and 1 for adding those;
//! - half the length of a stretch for the sums in 2 a.b, since 2 |a| |b| <= (|a| + |b|)^2 / 2;
//! - 1 for adding each stretch, and 2 for the product with gamma.

use super::dense::DensePanel;
use super::{Engine, Panel, RowError, Scratch, Singles};
use crate::gram::{Shape, VectorGram};
use crate::numeric::{DENSE_STRETCH, Isa, compounded};

/// v
pub(in crate::gram) const SINGLE_UNIT: f64 = f32::EPSILON as f64 / 2.0;

/// A matrix that has such a bound.
#[derive(Clone, Copy)]
pub(in crate::gram) struct Rough<'a> {
    singles: &'a Singles,
    gamma: f64,
}

pub(in crate::gram) struct RoughPanel<'a> {
    matrix: Rough<'a>,
    panel: Panel<'a, f32>,
    /// sqrt(gamma) |b| at its largest.
    reach: f64,
}

impl<'a> Rough<'a> {
    /// Within this range of gamma, all that underflow can do to an exponent is far below v.
    pub fn of(gram: &'a VectorGram) -> Option<Self> {
        let is_exact = gram.error.is_exact() && gram.parameter_error == 0.0;
        match gram.shape {
            Shape::Gaussian { gamma } if is_exact && (1e-12..1e12).contains(&gamma) => Some(Self {
                singles: gram.singles()?,
                gamma,
            }),
            _ => None,
        }
    }

    /// sqrt(gamma) |a|
    pub fn reach(self, i: usize) -> f64 {
        (self.gamma * f64::from(self.singles.offsets[i])).sqrt()
    }

    /// Unless a column lies too far from the centre.
    pub fn panel(self, columns: &[usize], isa: Isa) -> Option<RoughPanel<'a>> {
        let gamma = self.gamma;
        let dense = DensePanel::of_singles(self.singles, columns, Some(gamma), isa)?;
        Some(RoughPanel {
            matrix: self,
            reach: dense.spread()?.sqrt(),
            panel: Panel {
                isa,
                engine: Engine::Dense(dense, Shape::Gaussian { gamma }),
                longest: 0,
            },
        })
    }
}

impl RoughPanel<'_> {
    pub fn stride(&self) -> usize {
        self.panel.stride()
    }

    pub fn sweep(
        &self,
        rows: &[usize],
        scratch: &mut Scratch<f32>,
        visit: impl FnMut(usize, &[f32]),
    ) {
        self.panel.sweep(rows, scratch, visit);
    }

    /// For exp itself, see `numeric::Gaussian`. One more v covers the underflow in the exponent.
    pub fn row_error(&self, i: usize) -> RowError {
        let width = self.matrix.singles.width;
        let count = width.min(DENSE_STRETCH).div_ceil(2) + width.div_ceil(DENSE_STRETCH) + 7;
        let of_exponent = count as f64 * (self.matrix.reach(i) + self.reach).powi(2);
        RowError {
            relative: compounded((of_exponent + 13.0) * SINGLE_UNIT),
            absolute: 1e-20,
        }
    }
}
