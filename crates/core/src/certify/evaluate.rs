//! Enclosures of a function's values and of its norm, for the kernel's true values.

use rayon::prelude::*;

use super::repair::FeasiblePoint;
use crate::error::{Error, Result};
use crate::gram::{self, Features, Gram, Product, norm_bound};
use crate::numeric::{Ball, BallSum, Sum, TINY, roundings};
use crate::problem::{Expansion, Function};
use crate::vectors::Row;

/// The most work for the second tier, in terms of products: some minutes on one core.
const MOST_CLOSE_WORK: f64 = 1e11;
/// Beyond this, some seconds, it leaves out the rows without a coefficient. They lie off the margin and have no loss.
const QUICK_CLOSE_WORK: f64 = 1e9;
/// What a kernel value costs in double-double beside its product, in the same terms.
const CLOSE_ENTRY_WORK: f64 = 100.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Precision {
    /// The fast pass, with a priori bounds on its errors.
    Double,
    DoubleDouble,
}

/// <w, phi(x_i)> at every training row, and |w|^2.
#[derive(Debug, Clone, Default)]
pub struct Evaluated {
    /// w itself where the features are explicit, and its coefficients otherwise.
    pub(crate) coordinates: Vec<f64>,
    /// With explicit features, each entry of the true w is within this of its coordinate. It is empty if all are exact.
    radii: Vec<f64>,
    /// And the true w may be this much further away, in any direction.
    slack: f64,
    /// A dual point with explicit features needs none.
    pub values: Vec<f64>,
    errors: Vec<f64>,
    pub(super) squared_norm: Ball,
    is_explicit: bool,
}

/// A function, and the function w(beta) of a dual point, in one pass over K.
pub(super) fn evaluate_pair(
    gram: &dyn Gram,
    function: &Function,
    point: &FeasiblePoint,
    precision: Precision,
) -> Result<(Evaluated, Evaluated)> {
    let pair = match (function, gram.features()) {
        (_, Some(features)) => {
            let of_function = || {
                Evaluated::explicit(features, function).at_rows(features, 0..gram.len(), precision)
            };
            rayon::join(of_function, || {
                Evaluated::combination(features, point.terms())
            })
        }
        (Function::Coefficients(coefficients), None) => {
            through_kernel(gram, coefficients, point, precision)?
        }
        (Function::Weights(_), None) => {
            unreachable!("weights without features are refused before this")
        }
    };
    let is_finite = |found: &Evaluated| {
        found
            .values
            .iter()
            .chain([&found.squared_norm.mid])
            .all(|x| x.is_finite())
    };
    Some(pair)
        .filter(|(a, b)| is_finite(a) && is_finite(b))
        .ok_or_else(|| Error::new("the answer's values overflow"))
}

fn through_kernel(
    gram: &dyn Gram,
    coefficients: &[f64],
    point: &FeasiblePoint,
    precision: Precision,
) -> Result<(Evaluated, Evaluated)> {
    let rows: Vec<usize> = (0..gram.len()).collect();
    let support = rows
        .iter()
        .copied()
        .filter(|&i| coefficients[i] != 0.0 || point.beta[i] != 0.0);
    let terms = support
        .map(|i| (i, coefficients[i], point.beta[i]))
        .chain(point.correction().map(|(j, c)| (j, 0.0, c)));
    let (columns, of_function, of_point): (Vec<usize>, Vec<f64>, Vec<f64>) = terms.collect();
    let features = gram
        .as_vector_gram()
        .map_or(0.0, |tuned| tuned.parts().0.values().len() as f64);
    let close_work = columns.len() as f64 * (features + CLOSE_ENTRY_WORK * rows.len() as f64);
    let mut products = match precision {
        Precision::Double => gram::products(gram, &rows, &columns, &[&of_function, &of_point]),
        Precision::DoubleDouble if close_work > MOST_CLOSE_WORK => {
            return Err(Error::new("it would take too long"));
        }
        Precision::DoubleDouble if close_work > QUICK_CLOSE_WORK => {
            gram::products_closely_on_support(gram, &columns, &[&of_function, &of_point])?
        }
        Precision::DoubleDouble => {
            gram::products_closely(gram, &rows, &columns, &[&of_function, &of_point])?
        }
    };
    let mut evaluated = |coordinates: &[f64], terms: &[f64]| {
        let Product { values, errors, .. } = products.remove(0);
        let squared_norm = BallSum::of(
            columns
                .iter()
                .zip(terms)
                .map(|(&i, &c)| Ball::new(values[i], errors[i]) * c),
        );
        Evaluated {
            coordinates: coordinates.to_vec(),
            values,
            errors,
            squared_norm,
            ..Evaluated::default()
        }
    };
    Ok((
        evaluated(coefficients, &of_function),
        evaluated(&point.beta, &of_point),
    ))
}

impl Evaluated {
    fn explicit(features: Features, function: &Function) -> Self {
        match function {
            Function::Weights(w) => Self::of_weights(w.clone(), Vec::new(), 0.0),
            Function::Coefficients(c) => Self::combination(features, c.iter().copied().enumerate()),
        }
    }

    /// w = sum c_i x_i in twice the precision, since at large C nearly all of that sum cancels.
    fn combination(
        Features {
            vectors: x, error, ..
        }: Features,
        terms: impl Iterator<Item = (usize, f64)>,
    ) -> Self {
        let (mut w, mut mass) = (vec![BallSum::default(); x.width()], 0.0);
        for (i, c) in terms.filter(|&(_, c)| c != 0.0) {
            x.row(i)
                .entries()
                .for_each(|(j, value)| w[j].add_product(c, value));
            if error.relative != 0.0 {
                x.row(i).nonzeros().for_each(|(j, value)| {
                    w[j].add(Ball::new(0.0, error.relative * (c * value).abs() + TINY))
                });
            }
            mass += c.abs();
        }
        let (w, radii) = w
            .into_iter()
            .map(|sum| sum.wide().narrow())
            .map(|entry| (entry.mid, entry.radius))
            .unzip();
        Self::of_weights(
            w,
            radii,
            (Ball::exact(1.01 * mass) * error.absolute).upper(),
        )
    }

    fn of_weights(coordinates: Vec<f64>, radii: Vec<f64>, slack: f64) -> Self {
        let mut found = Self {
            coordinates,
            radii,
            slack,
            is_explicit: true,
            ..Self::default()
        };
        found.squared_norm =
            squared_norm((0..found.coordinates.len()).map(|j| found.weight(j)), slack);
        found
    }

    fn weight(&self, j: usize) -> Ball {
        Ball::new(
            self.coordinates[j],
            self.radii.get(j).copied().unwrap_or(0.0),
        )
    }

    /// With its values at these rows of `features`.
    fn at_rows(
        mut self,
        Features {
            vectors: x, error, ..
        }: Features,
        rows: std::ops::Range<usize>,
        precision: Precision,
    ) -> Self {
        let (w, length) = (&self.coordinates, self.squared_norm.sqrt());
        let of_features = (length * error.absolute).upper()
            + if self.squared_norm.is_zero() {
                0.0
            } else {
                TINY
            };
        let at = |row: Row| {
            let (mut plain, mut exact, mut magnitude) = (Sum::default(), BallSum::default(), 0.0);
            for (j, entry) in row.entries() {
                match precision {
                    Precision::Double => plain.add(entry * w[j]),
                    Precision::DoubleDouble => exact.add_product(entry, w[j]),
                }
                magnitude += (entry * w[j]).abs();
            }
            let value = match precision {
                // A rounding in each product, and the compensated sum's (Ogita, Rump and Oishi 2005, proposition 4.5).
                Precision::Double => Ball::new(
                    plain.value(),
                    (roundings(2) + roundings(row.values.len()).powi(2)) * magnitude,
                ),
                Precision::DoubleDouble => exact.wide().narrow(),
            };
            let of_weights = if self.radii.is_empty() {
                0.0
            } else {
                row.entries()
                    .map(|(j, entry)| entry.abs() * self.radii[j])
                    .sum()
            };
            let of_slack = if self.slack == 0.0 {
                0.0
            } else {
                self.slack * norm_bound(row)
            };
            let radius =
                value.radius + error.relative * magnitude + of_weights + of_slack + of_features;
            (value.mid, (1.02 * radius).min(f64::INFINITY))
        };
        (self.values, self.errors) = rows
            .into_par_iter()
            .with_min_len(4096)
            .map(|i| at(x.row(i)))
            .unzip();
        self
    }

    pub(super) fn value(&self, i: usize) -> Ball {
        Ball::new(self.values[i], self.errors[i])
    }

    /// |w - w'|^2
    pub(super) fn squared_distance(&self, other: &Self) -> Ball {
        let places = 0..self.coordinates.len();
        if self.is_explicit {
            return squared_norm(
                places.map(|j| self.weight(j) - other.weight(j)),
                (self.slack + other.slack) * 1.01,
            );
        }
        let difference = |i: usize| Ball::exact(self.coordinates[i]) - other.coordinates[i];
        let moved = places.filter(|&i| self.coordinates[i] != other.coordinates[i]);
        BallSum::of(moved.map(|i| difference(i) * (self.value(i) - other.value(i))))
    }
}

/// Of any vector within `slack` of one with these entries.
fn squared_norm(entries: impl Iterator<Item = Ball>, slack: f64) -> Ball {
    let squared = BallSum::of(entries.map(|entry| entry * entry));
    squared.widened(((squared.sqrt() * 2.0 + slack) * slack).upper())
}

/// A function's values, without the bias, at the rows of `joint` that follow `training`'s.
pub(super) fn enclose_held_out(
    training: &dyn Gram,
    function: &Function,
    joint: &dyn Gram,
) -> Vec<Ball> {
    let rows = training.len()..joint.len();
    let (values, errors) = match (function, joint.features()) {
        (Function::Coefficients(coefficients), _) => {
            let (support, used): (Vec<usize>, Vec<f64>) = coefficients
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, c)| c != 0.0)
                .unzip();
            let product =
                gram::products(joint, &rows.collect::<Vec<_>>(), &support, &[&used]).remove(0);
            (product.values, product.errors)
        }
        (Function::Weights(_), Some(new)) => {
            let found = Evaluated::of_weights(
                Expansion::on(function, training).weights(new),
                Vec::new(),
                0.0,
            )
            .at_rows(new, rows, Precision::Double);
            (found.values, found.errors)
        }
        (Function::Weights(_), None) => rows.map(|_| (f64::NAN, f64::INFINITY)).unzip(),
    };
    values
        .into_iter()
        .zip(errors)
        .map(|(value, error)| Ball::new(value, error))
        .collect()
}
