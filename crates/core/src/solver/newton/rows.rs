//! The rows' features: held in memory, or streamed from the kernel's values at some landmarks.
//!
//! A streamed row is read as K(i, Z). So a function is turned into coefficients before a pass, and a sum of rows into
//! features after it. Such rows are also far quicker many at a time, so a pass tells which it will read.

use std::borrow::Cow;

use super::row::{add_row, value};
use crate::gram::Landmarks;
use crate::vectors::Vectors;

#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Held(&'a Vectors),
    Streamed(&'a Landmarks<'a>),
}

/// A function's values at some rows, to be taken in their order.
pub(super) enum Values<'a> {
    Held(&'a Vectors, &'a [f64]),
    Streamed(std::vec::IntoIter<f64>, f64),
}

/// Adds multiples of (x, 1) to a sum, which is whole after [`finish`](Self::finish).
pub(super) struct Adder<'a> {
    x: Rows<'a>,
    sum: &'a mut [f64],
    rows: Vec<usize>,
    factors: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub fn width(self) -> usize {
        match self {
            Self::Held(x) => x.width(),
            Self::Streamed(landmarks) => landmarks.rank(),
        }
    }

    /// w and b, as [`values`](Self::values) takes them.
    pub fn readable(self, function: &[f64]) -> Cow<'_, [f64]> {
        let Self::Streamed(landmarks) = self else {
            return function.into();
        };
        let (w, bias) = function.split_at(self.width());
        [&landmarks.coefficients(w), bias].concat().into()
    }

    pub fn values(self, rows: impl Iterator<Item = usize>, readable: &'a [f64]) -> Values<'a> {
        match self {
            Self::Held(x) => Values::Held(x, readable),
            Self::Streamed(landmarks) => {
                let (coefficients, bias) = readable.split_at(self.width());
                let values = landmarks.values(&Vec::from_iter(rows), coefficients);
                Values::Streamed(values.into_iter(), bias[0])
            }
        }
    }

    pub fn adder(self, sum: &'a mut [f64]) -> Adder<'a> {
        Adder {
            x: self,
            sum,
            rows: Vec::new(),
            factors: Vec::new(),
        }
    }

    /// An [`Adder`]'s sum, in features.
    pub fn in_features(self, mut sum: Vec<f64>) -> Vec<f64> {
        if let Self::Streamed(landmarks) = self {
            let of_bias = sum.pop();
            landmarks.to_features(std::slice::from_mut(&mut sum));
            sum.extend(of_bias);
        }
        sum
    }
}

impl Values<'_> {
    /// f at the next row, which is `row`.
    #[inline]
    pub fn at(&mut self, row: usize) -> f64 {
        match self {
            Self::Held(x, function) => value(x.row(row), function),
            Self::Streamed(values, bias) => values.next().expect("the row was announced") + *bias,
        }
    }
}

impl Adder<'_> {
    #[inline]
    pub fn add(&mut self, row: usize, factor: f64) {
        if let Rows::Held(x) = self.x {
            add_row(x.row(row), factor, self.sum);
        } else {
            self.rows.push(row);
            self.factors.push(factor);
        }
    }

    pub fn finish(self) {
        if let Rows::Streamed(landmarks) = self.x {
            landmarks.add_rows(&self.rows, &self.factors, self.sum);
            self.sum[landmarks.rank()] += self.factors.iter().sum::<f64>();
        }
    }
}
