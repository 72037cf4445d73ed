//! Functions in the kernel's space: by their weights where the features are explicit, else by coefficients.

use crate::data::memory;
use crate::error::Result;
use crate::gram::{Gram, apply_until, whole};
use crate::problem::{Function, Problem};
use crate::stop::Stop;
use crate::vectors::{add_scaled, dot};

/// A function, with its values at the samples.
#[derive(Clone)]
pub(super) struct Element {
    coordinates: Vec<f64>,
    pub values: Vec<f64>,
}

impl Element {
    /// `self = keep * self + fraction * other`
    pub fn blend(&mut self, keep: f64, fraction: f64, other: &Self) {
        blend(&mut self.coordinates, keep, fraction, &other.coordinates);
        blend(&mut self.values, keep, fraction, &other.values);
    }
}

pub(super) fn blend(own: &mut [f64], keep: f64, fraction: f64, other: &[f64]) {
    for (own, other) in own.iter_mut().zip(other) {
        *own = keep * *own + fraction * other;
    }
}

pub(super) struct Space<'a> {
    gram: &'a dyn Gram,
    /// The whole of K, where it is needed and fits the cache.
    stored: Option<Vec<f64>>,
    all: Vec<usize>,
}

impl<'a> Space<'a> {
    pub fn new(problem: &'a Problem, cache_bytes: usize) -> Result<Self> {
        let gram = &**problem.gram();
        let bytes = problem.len().pow(2) * size_of::<f64>();
        let is_stored =
            gram.features().is_none() && bytes <= memory::affordable(cache_bytes.min(bytes));
        Ok(Self {
            gram,
            stored: is_stored.then(|| whole(gram)).transpose()?,
            all: (0..problem.len()).collect(),
        })
    }

    pub fn zero(&self) -> Element {
        let width = self
            .gram
            .features()
            .map_or(self.all.len(), |features| features.vectors.width());
        Element {
            coordinates: vec![0.0; width],
            values: vec![0.0; self.all.len()],
        }
    }

    /// Turns w(`from`) into w(`to`). Few entries differ between one pass and the next, and only those cost.
    pub fn shift(&self, image: &mut Element, from: &[f64], to: &[f64]) -> Result<()> {
        let changed: Vec<usize> = self
            .all
            .iter()
            .copied()
            .filter(|&i| from[i] != to[i])
            .collect();
        let changes: Vec<f64> = changed.iter().map(|&i| to[i] - from[i]).collect();
        if let Some(features) = self.gram.features() {
            let vectors = features.vectors;
            for (&i, change) in changed.iter().zip(changes) {
                vectors.row(i).add_to(change, &mut image.coordinates);
            }
            for (value, row) in image.values.iter_mut().zip(vectors.rows()) {
                *value = row.dot(&image.coordinates);
            }
            return Ok(());
        }
        image.coordinates.copy_from_slice(to);
        let n = self.all.len();
        match &self.stored {
            Some(kernel) => {
                let rows = changed.iter().map(|&i| &kernel[i * n..][..n]);
                for (row, change) in rows.zip(changes) {
                    add_scaled(&mut image.values, change, row);
                }
            }
            None => add_scaled(
                &mut image.values,
                1.0,
                &apply_until(&Stop::current(), self.gram, &self.all, &changed, &changes)?,
            ),
        }
        Ok(())
    }

    pub fn squared_norm(&self, element: &Element) -> f64 {
        dot(&element.coordinates, self.paired(element)).max(0.0)
    }

    pub fn distance(&self, a: &Element, b: &Element) -> f64 {
        let coordinates = a.coordinates.iter().zip(&b.coordinates).map(|(a, b)| a - b);
        let paired = self
            .paired(a)
            .iter()
            .zip(self.paired(b))
            .map(|(a, b)| a - b);
        coordinates
            .zip(paired)
            .map(|(x, z)| x * z)
            .sum::<f64>()
            .max(0.0)
            .sqrt()
    }

    /// What the coordinates are multiplied by in an inner product.
    fn paired<'e>(&self, element: &'e Element) -> &'e [f64] {
        if self.gram.features().is_some() {
            &element.coordinates
        } else {
            &element.values
        }
    }

    pub fn function(&self, element: &Element) -> Function {
        match self.gram.features() {
            Some(_) => Function::Weights(element.coordinates.clone()),
            None => Function::Coefficients(element.coordinates.clone()),
        }
    }
}
