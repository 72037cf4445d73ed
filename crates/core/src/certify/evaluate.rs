//! A function's values and norm, each with an estimate of its rounding error.

use rayon::prelude::*;

use crate::gram::{self, Gram, Product};
use crate::numeric::{Sum, sum};
use crate::problem::Function;
use crate::vectors::{Row, Vectors};

/// <w, phi(x_i)> at every training row, and |w|^2.
#[derive(Debug, Clone, Default)]
pub struct Evaluated {
    /// w itself where the features are explicit, and its coefficients otherwise.
    pub(super) coordinates: Vec<f64>,
    pub values: Vec<f64>,
    pub(super) errors: Vec<f64>,
    pub squared_norm: f64,
    pub(super) norm_error: f64,
    is_explicit: bool,
}

/// A function, and the function w(beta) of a dual point, in one pass over K.
pub(super) fn evaluate_pair(
    gram: &dyn Gram,
    function: &Function,
    beta: &[f64],
) -> Result<(Evaluated, Evaluated), &'static str> {
    Some(in_one_pass(gram, function, beta))
        .filter(|(a, b)| a.is_finite() && b.is_finite())
        .ok_or("the answer's values overflow")
}

fn in_one_pass(gram: &dyn Gram, function: &Function, beta: &[f64]) -> (Evaluated, Evaluated) {
    let coefficients = match (function, gram.features()) {
        (_, Some(features)) => {
            let x = features.vectors;
            let of_function = match function {
                Function::Weights(w) => through_weights(x, w.clone(), 0.0),
                Function::Coefficients(c) => through_combination(x, c),
            };
            return (of_function, through_combination(x, beta));
        }
        (Function::Coefficients(coefficients), None) => coefficients,
        (Function::Weights(_), None) => unreachable!("weights without features are refused before this"),
    };
    let rows: Vec<usize> = (0..gram.len()).collect();
    let support: Vec<usize> = rows.iter().copied().filter(|&i| coefficients[i] != 0.0 || beta[i] != 0.0).collect();
    let on_support = |vector: &[f64]| support.iter().map(|&i| vector[i]).collect::<Vec<_>>();
    let mut products = gram::products(gram, &rows, &support, &[&on_support(coefficients), &on_support(beta)]);
    let of_beta = through_kernel(beta, products.remove(1));
    (through_kernel(coefficients, products.remove(0)), of_beta)
}

fn through_kernel(coefficients: &[f64], Product { values, errors }: Product) -> Evaluated {
    let squared_norm = sum(coefficients.iter().zip(&values).map(|(c, g)| c * g));
    let error = |i: usize| coefficients[i].abs() * (errors[i] + f64::EPSILON * values[i].abs());
    let norm_error = (0..values.len()).map(error).sum();
    Evaluated { coordinates: coefficients.to_vec(), values, errors, squared_norm, norm_error, is_explicit: false }
}

/// w = sum c_i x_i in twice the precision, since at large C nearly all of that sum cancels.
fn through_combination(x: &Vectors, coefficients: &[f64]) -> Evaluated {
    let mut w = vec![Sum::default(); x.width()];
    let (mut magnitude, mut terms) = (0.0, 0.0);
    for (row, &c) in x.rows().zip(coefficients).filter(|(_, c)| **c != 0.0) {
        row.entries().for_each(|(j, value)| w[j].add_product(c, value));
        magnitude += c.abs() * row.squared_norm().sqrt();
        terms += 1.0;
    }
    through_weights(x, w.into_iter().map(Sum::value).collect(), terms * f64::EPSILON * f64::EPSILON * magnitude)
}

/// `uncertainty` bounds the distance of `w` from the weights meant, beyond the rounding of each entry.
fn through_weights(x: &Vectors, w: Vec<f64>, uncertainty: f64) -> Evaluated {
    let at = |row: Row| {
        let (mut value, mut magnitude) = (Sum::default(), 0.0);
        for term in row.entries().map(|(j, entry)| entry * w[j]) {
            value.add(term);
            magnitude += term.abs();
        }
        (value.value(), 2.0 * f64::EPSILON * magnitude + uncertainty * row.squared_norm().sqrt())
    };
    let (values, errors) = (0..x.len()).into_par_iter().with_min_len(4096).map(|i| at(x.row(i))).unzip();
    let squared_norm = sum(w.iter().map(|w| w * w));
    let norm_error = 2.0 * f64::EPSILON * squared_norm + uncertainty * (2.0 * squared_norm.sqrt() + uncertainty);
    Evaluated { coordinates: w, values, errors, squared_norm, norm_error, is_explicit: true }
}

impl Evaluated {
    pub(super) fn is_finite(&self) -> bool {
        self.values.iter().chain(&self.errors).chain([&self.squared_norm, &self.norm_error]).all(|x| x.is_finite())
    }

    pub(super) fn scale(&mut self, factor: f64) {
        self.coordinates.iter_mut().chain(&mut self.values).for_each(|x| *x *= factor);
        self.errors.iter_mut().for_each(|error| *error *= factor);
        self.squared_norm = self.squared_norm * factor * factor;
        self.norm_error = self.norm_error * factor * factor;
    }

    /// |w - w'|^2 and its rounding error.
    pub(super) fn squared_distance(&self, other: &Self) -> (f64, f64) {
        let differences = self.coordinates.iter().zip(&other.coordinates).map(|(a, b)| a - b);
        if self.is_explicit {
            let distance = sum(differences.map(|d| d * d));
            return (distance, 2.0 * f64::EPSILON * distance);
        }
        let distance = sum(differences.clone().enumerate().map(|(i, d)| d * (self.values[i] - other.values[i])));
        (distance, differences.enumerate().map(|(i, d)| d.abs() * (self.errors[i] + other.errors[i])).sum())
    }
}
