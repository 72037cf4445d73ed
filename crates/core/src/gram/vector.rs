//! Kernels that are a function of x.z or of |x - z|^2.

use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::panel::{Indicators, Singles};
use super::{Definiteness, Features, Gram, PANEL_COLUMNS, Panel, Scratch, VectorError, norm_bound};
use crate::numeric::{Ball, BallSum, Real, UNIT, WideBall, two_sum};
use crate::vectors::Vectors;

/// The function of two vectors.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// x.z
    Linear,
    /// (gamma x.z + coef0)^degree, with gamma > 0 and coef0 >= 0.
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    /// exp(-gamma |x - z|^2), with gamma > 0.
    Gaussian { gamma: f64 },
}

impl Shape {
    /// The degree, gamma and coef0 of any shape but the Gaussian.
    pub(super) fn as_polynomial(self) -> Option<(u32, f64, f64)> {
        match self {
            Self::Linear => Some((1, 1.0, 0.0)),
            Self::Polynomial {
                degree,
                gamma,
                coef0,
            } => Some((degree, gamma, coef0)),
            Self::Gaussian { .. } => None,
        }
    }
}

pub struct VectorGram {
    vectors: Arc<Vectors>,
    columns: Option<Arc<[u32]>>,
    shape: Shape,
    pub(crate) error: VectorError,
    /// The relative error of gamma and coef0, where they are products of the user's constants.
    pub(crate) parameter_error: f64,
    sizes: OnceLock<Vec<f64>>,
    indicators: OnceLock<Option<Indicators>>,
    singles: OnceLock<Option<Singles>>,
}

impl VectorGram {
    /// Of exact vectors and parameters.
    pub fn new(vectors: Arc<Vectors>, shape: Shape) -> Self {
        let (vectors, columns) = match vectors.without_empty_columns() {
            Some((vectors, columns)) => (Arc::new(vectors), Some(columns.into())),
            None => (vectors, None),
        };
        let (sizes, indicators, singles) = Default::default();
        Self {
            vectors,
            columns,
            shape,
            error: VectorError::default(),
            parameter_error: 0.0,
            sizes,
            indicators,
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

    /// In f32 only, so that no proof rests on counting.
    pub(super) fn indicators<T: Real>(&self) -> Option<&Indicators> {
        (T::EPSILON > f64::EPSILON)
            .then(|| made_once(&self.indicators, || Indicators::of(&self.vectors)))
            .flatten()
    }

    /// For f32 only.
    pub(super) fn singles<T: Real>(&self) -> Option<&Singles> {
        let is_wanted = T::EPSILON > f64::EPSILON && !self.is_counted::<T>();
        is_wanted
            .then(|| made_once(&self.singles, || Singles::of(&self.vectors, self.shape)))
            .flatten()
    }

    /// Makes what all panels in `T` share, before many threads would each make it.
    pub(crate) fn prepare<T: Real>(&self) {
        self.singles::<T>();
    }

    pub(crate) fn is_counted<T: Real>(&self) -> bool {
        self.indicators::<T>().is_some()
    }

    pub fn parts(&self) -> (&Vectors, Shape) {
        (&self.vectors, self.shape)
    }

    /// k(x_i, x_i)
    fn own_value(&self, i: usize) -> f64 {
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
        Self {
            vectors: Arc::new(self.vectors.select(rows)),
            columns: self.columns.clone(),
            sizes: OnceLock::new(),
            indicators: OnceLock::new(),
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

impl Gram for VectorGram {
    fn len(&self) -> usize {
        self.vectors.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let mut scratch = Scratch::default();
        // K is symmetric, so the shorter side can be the one that is packed. But a panel's worth of columns always
        // is, so that under a composed kernel too no digit of a predicted row depends on the other rows.
        let is_turned = columns.len() > PANEL_COLUMNS.max(rows.len());
        let (swept, packed, steps) = if is_turned {
            (columns, rows, [1, columns.len()])
        } else {
            (rows, columns, [columns.len(), 1])
        };
        for (part, packed) in packed.chunks(PANEL_COLUMNS).enumerate() {
            let panel = Panel::<f64>::new(self, packed);
            panel.sweep(swept, &mut scratch, |first, block| {
                for (a, values) in (first..).zip(block.chunks(panel.stride())) {
                    let out = &mut out[a * steps[0] + part * PANEL_COLUMNS * steps[1]..];
                    for (b, (&value, &j)) in values.iter().zip(packed).enumerate() {
                        out[b * steps[1]] = if j == swept[a] {
                            self.own_value(j)
                        } else {
                            value
                        };
                    }
                }
            });
        }
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        let (mut scratch, sizes) = (Scratch::default(), self.sizes());
        for (start, packed) in (0..)
            .step_by(PANEL_COLUMNS)
            .zip(columns.chunks(PANEL_COLUMNS))
        {
            let panel = Panel::new(self, packed);
            panel.sweep_with_errors(self, rows, &mut scratch, |first, block, errors| {
                for ((a, values), error) in (first..).zip(block.chunks(panel.stride())).zip(errors)
                {
                    for ((out, &value), &j) in out[a * columns.len() + start..]
                        .iter_mut()
                        .zip(values)
                        .zip(packed)
                    {
                        *out = Ball::new(
                            value,
                            error.relative * value.abs() + error.absolute * sizes[j],
                        );
                    }
                }
            });
        }
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let (x, z, mut sum) = (self.vectors.row(i), self.vectors.row(j), BallSum::default());
        let (x_error, z_error) = (self.error.of_row(x), self.error.of_row(z));
        let parameter =
            |value: f64| WideBall::from(value) * Ball::new(1.0, self.parameter_error).cast();
        let Shape::Gaussian { gamma } = self.shape else {
            let (degree, gamma, coef0) =
                self.shape.as_polynomial().expect("there is no third kind");
            x.for_each_pair(z, |x, z| sum.add_product(x, z));
            let mut product = sum.wide();
            if !self.error.is_exact() {
                product = product.widened(
                    (Ball::exact(x_error) * (norm_bound(z) + z_error)
                        + Ball::exact(z_error) * norm_bound(x))
                    .upper(),
                );
            }
            return (product * parameter(gamma) + parameter(coef0)).powi(degree);
        };
        x.for_each_pair(z, |x, z| {
            let (high, low) = two_sum(x, -z);
            sum.add_product(high, high);
            if low != 0.0 {
                sum.add_product(2.0 * low, high);
                sum.add_product(low, low);
            }
        });
        let mut distance = sum.wide();
        if i != j && !self.error.is_exact() {
            let moved = Ball::exact(x_error) + z_error;
            distance = distance.widened((moved * (distance.narrow().sqrt() * 2.0 + moved)).upper());
        }
        (-distance * parameter(gamma)).exp()
    }

    fn diagonal(&self) -> Vec<f64> {
        (0..self.len())
            .into_par_iter()
            .with_min_len(4096)
            .map(|i| self.own_value(i))
            .collect()
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }

    fn features(&self) -> Option<Features<'_>> {
        (self.shape == Shape::Linear).then(|| Features {
            vectors: &self.vectors,
            columns: self.columns.as_deref(),
            error: self.error,
        })
    }

    fn as_vector_gram(&self) -> Option<&VectorGram> {
        Some(self)
    }
}
