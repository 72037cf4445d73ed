//! Kernels that are a function of x.z or of |x - z|^2.

use std::sync::Arc;

use super::{Definiteness, Features, Gram, PANEL_COLUMNS, Panel, Scratch};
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

pub struct VectorGram {
    vectors: Arc<Vectors>,
    columns: Option<Arc<[u32]>>,
    shape: Shape,
}

impl VectorGram {
    pub fn new(vectors: Arc<Vectors>, shape: Shape) -> Self {
        match vectors.without_empty_columns() {
            Some((vectors, columns)) => Self { vectors: Arc::new(vectors), columns: Some(columns.into()), shape },
            None => Self { vectors, columns: None, shape },
        }
    }

    pub fn parts(&self) -> (&Vectors, Shape) {
        (&self.vectors, self.shape)
    }

    /// k(x_i, x_i)
    fn own_value(&self, i: usize) -> f64 {
        let norm = || self.vectors.row(i).squared_norm();
        match self.shape {
            Shape::Linear => norm(),
            Shape::Polynomial { degree, gamma, coef0 } => (gamma * norm() + coef0).powf(f64::from(degree)),
            Shape::Gaussian { .. } => 1.0,
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self { vectors: Arc::new(self.vectors.select(rows)), columns: self.columns.clone(), shape: self.shape }
    }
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
        let (swept, packed, steps) =
            if is_turned { (columns, rows, [1, columns.len()]) } else { (rows, columns, [columns.len(), 1]) };
        for (part, packed) in packed.chunks(PANEL_COLUMNS).enumerate() {
            let panel = Panel::<f64>::new(self, packed);
            panel.sweep(swept, &mut scratch, |first, block| {
                for (a, values) in (first..).zip(block.chunks(panel.stride())) {
                    let out = &mut out[a * steps[0] + part * PANEL_COLUMNS * steps[1]..];
                    for (b, (&value, &j)) in values.iter().zip(packed).enumerate() {
                        out[b * steps[1]] = if j == swept[a] { self.own_value(j) } else { value };
                    }
                }
            });
        }
    }

    fn diagonal(&self) -> Vec<f64> {
        (0..self.len()).map(|i| self.own_value(i)).collect()
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }

    fn features(&self) -> Option<Features<'_>> {
        (self.shape == Shape::Linear).then(|| Features { vectors: &self.vectors, columns: self.columns.as_deref() })
    }

    fn as_vector_gram(&self) -> Option<&VectorGram> {
        Some(self)
    }
}
