//! Kernels that are a function of x.z or of |x - z|^2.

use std::sync::{Arc, OnceLock};

use super::panel::{Indicators, Levels, Singles};
use super::{Shape, VectorError, norm_bound};
use crate::numeric::{Ball, Isa, Real, UNIT};
use crate::vectors::Vectors;

pub struct VectorGram {
    pub(super) vectors: Arc<Vectors>,
    pub(super) columns: Option<Arc<[u32]>>,
    pub(super) shape: Shape,
    pub(crate) error: VectorError,
    /// The relative error of gamma and coef0, where they are products of the user's constants.
    pub(crate) parameter_error: f64,
    sizes: OnceLock<Vec<f64>>,
    indicators: OnceLock<Option<Indicators>>,
    levels: OnceLock<Option<Levels>>,
    singles: OnceLock<Option<Singles>>,
}

impl VectorGram {
    /// Of exact vectors and parameters.
    pub fn new(vectors: Arc<Vectors>, shape: Shape) -> Self {
        let (vectors, columns) = match vectors.without_empty_columns() {
            Some((vectors, columns)) => (Arc::new(vectors), Some(columns.into())),
            None => (vectors, None),
        };
        let (sizes, indicators, levels, singles) = Default::default();
        Self {
            vectors,
            columns,
            shape,
            error: VectorError::default(),
            parameter_error: 0.0,
            sizes,
            indicators,
            levels,
            singles,
        }
    }

    pub(crate) fn with_errors(self, error: VectorError, parameter_error: f64) -> Self {
        Self {
            error,
            parameter_error,
            ..self
        }
    }

    /// Numbers s that the errors of a row's values are in proportion to; see `panel::error`.
    pub(super) fn sizes(&self) -> &[f64] {
        let size = |row| match self.shape.as_polynomial() {
            None => 1.0,
            Some((degree, gamma, coef0)) => match norm_bound(row) + self.error.absolute / UNIT {
                0.0 if coef0 == 0.0 => 0.0,
                // The two floors keep u s_i s_j above all that underflow can take from the base and from its power.
                norm => {
                    Ball::exact((gamma * norm * norm + coef0 + (gamma + 1.0) * 1e-280).sqrt())
                        .powi(degree)
                        .upper()
                        + 1e-140
                }
            },
        };
        self.sizes
            .get_or_init(|| self.vectors.rows().map(size).collect())
    }

    pub(super) fn indicators(&self) -> Option<&Indicators> {
        made_once(&self.indicators, || Indicators::of(&self.vectors))
    }

    /// If they pay with these instructions, and are as close as `T` is.
    pub(super) fn levels<T: Real>(&self, isa: Isa) -> Option<&Levels> {
        let packing = isa.packing()?;
        made_once(&self.levels, || Levels::of(&self.vectors, packing))
            .filter(|levels| levels.is_close || T::EPSILON > f64::EPSILON)
    }

    pub(super) fn singles(&self) -> Option<&Singles> {
        made_once(&self.singles, || Singles::of(&self.vectors, self.shape))
    }

    /// Makes what all panels in `T` share, before many threads would each make it.
    pub(crate) fn prepare<T: Real>(&self) {
        if T::EPSILON > f64::EPSILON
            && self.indicators().is_none()
            && self.levels::<T>(Isa::current()).is_none()
        {
            self.singles();
        }
    }

    /// [`prepare`](Self::prepare) for the panels of a proof.
    pub(super) fn prepare_for_proofs(&self) {
        self.is_counted_exactly();
    }

    /// Whether a solver's panels in `T` count shared features.
    pub(crate) fn is_counted<T: Real>(&self) -> bool {
        T::EPSILON > f64::EPSILON && self.indicators().is_some()
    }

    /// Whether a proof's panels sum in integers.
    pub(super) fn is_counted_exactly(&self) -> bool {
        self.indicators().is_some() || self.levels::<f64>(Isa::current()).is_some()
    }

    pub fn parts(&self) -> (&Vectors, Shape) {
        (&self.vectors, self.shape)
    }

    /// k(x_i, x_i)
    pub(super) fn own_value(&self, i: usize) -> f64 {
        let norm = || self.vectors.row(i).squared_norm();
        match self.shape {
            Shape::Linear => norm(),
            Shape::Polynomial {
                degree,
                gamma,
                coef0,
            } => (gamma * norm() + coef0).powf(f64::from(degree)),
            Shape::Gaussian { .. } => 1.0,
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        // Every pair of classes takes its rows, so they are rounded once for all.
        let has_panels = self.shape != Shape::Linear;
        let indicators = has_panels.then(|| self.indicators()).flatten();
        let levels =
            (has_panels && indicators.is_none()).then(|| self.levels::<f32>(Isa::current()));
        Self {
            vectors: Arc::new(self.vectors.select(rows)),
            columns: self.columns.clone(),
            sizes: OnceLock::new(),
            indicators: indicators.map_or_else(OnceLock::new, |all| Some(all.select(rows)).into()),
            levels: levels
                .flatten()
                .map_or_else(OnceLock::new, |all| Some(all.select(rows)).into()),
            singles: OnceLock::new(),
            ..*self
        }
    }
}

/// Threads do the making, so one that waited for another's could be waiting for itself. Then both make it.
fn made_once<T>(cell: &OnceLock<Option<T>>, make: impl FnOnce() -> Option<T>) -> Option<&T> {
    if cell.get().is_none() {
        let _ = cell.set(make());
    }
    cell.get()?.as_ref()
}
