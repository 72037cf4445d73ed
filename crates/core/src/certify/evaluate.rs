//! Enclosures of a function's values and of its norm, for the kernel's true values.

use rayon::prelude::*;

use super::objective::Objective;
use super::off_support::{FEWEST_VALUES, in_two_passes};
use super::repair::FeasiblePoint;
use crate::error::{Result, refuse};
use crate::gram::{self, Features, Gram, Product, norm_bound};
use crate::numeric::{Ball, BallSum, Sum, TINY, roundings};
use crate::problem::{Expansion, Function};
use crate::stop::Stop;
use crate::vectors::{Row, dot};

/// The most work for the second tier, in terms of products: some minutes on one core.
const MOST_CLOSE_WORK: f64 = 1e11;
/// Beyond this, some seconds, it leaves out the rows without a coefficient. They lie off the margin and have no loss.
const QUICK_CLOSE_WORK: f64 = 1e9;
/// What a kernel value costs in double-double beside its product, in the same terms.
const CLOSE_ENTRY_WORK: f64 = 100.0;

/// Work below this, a tenth of a second or so, is finished even after a stop.
const SHORT_WORK: f64 = 1e8;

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
    /// A dual point needs none with explicit features, and otherwise only those on its support.
    pub values: Vec<f64>,
    pub(super) errors: Vec<f64>,
    pub(super) squared_norm: Ball,
    is_explicit: bool,
}

/// A function, and the function w(beta) of a dual point, in one pass over K. `bias` is the function's, if it has one.
pub(super) fn evaluate_pair(
    objective: &Objective,
    function: &Function,
    bias: Option<f64>,
    point: &FeasiblePoint,
    precision: Precision,
    stop: &Stop,
) -> Result<(Evaluated, Evaluated)> {
    let gram = objective.gram();
    let rows: Vec<usize> = (0..gram.len()).collect();
    let pair = match (function, gram.features()) {
        (_, Some(features)) => rayon::join(
            || Evaluated::explicit(features, function).at_rows(features, &rows, precision),
            || Evaluated::combination(features, point.terms()),
        ),
        (Function::Coefficients(coefficients), None) => {
            through_kernel(objective, coefficients, bias, point, precision, stop)?
        }
        (Function::Weights(_), None) => {
            unreachable!("weights without features are refused before this")
        }
    };
    for found in [&pair.0, &pair.1] {
        if !(found.squared_norm.mid.is_finite() && found.values.iter().all(|f| f.is_finite())) {
            refuse!("the answer's values overflow");
        }
    }
    Ok(pair)
}

/// `stop`, unless the work is too short to be worth ending.
pub(super) fn unless_short(stop: &Stop, work: f64) -> Stop {
    if work < SHORT_WORK {
        Stop::new()
    } else {
        stop.clone()
    }
}

/// The work of `entries` values of K in double-double.
fn close_work(gram: &dyn Gram, entries: usize) -> f64 {
    let stored = gram
        .as_vector_gram()
        .map_or(0, |tuned| tuned.parts().0.values().len());
    entries as f64 * (stored as f64 / gram.len() as f64 + CLOSE_ENTRY_WORK)
}

fn through_kernel(
    objective: &Objective,
    coefficients: &[f64],
    bias: Option<f64>,
    point: &FeasiblePoint,
    precision: Precision,
    stop: &Stop,
) -> Result<(Evaluated, Evaluated)> {
    let gram = objective.gram();
    let rows: Vec<usize> = (0..gram.len()).collect();
    let support = (0..gram.len()).filter(|&i| coefficients[i] != 0.0 || point.beta[i] != 0.0);
    let terms = support
        .map(|i| (i, coefficients[i], point.beta[i]))
        .chain(point.correction().map(|(j, c)| (j, 0.0, c)));
    let room = rows.len() + point.correction().count();
    let mut lists = (
        Vec::with_capacity(room),
        Vec::with_capacity(room),
        Vec::with_capacity(room),
    );
    lists.extend(terms);
    let (columns, of_function, of_point) = lists;
    let vectors = [&of_function[..], &of_point];
    let work = close_work(gram, rows.len() * columns.len());
    let mut products = match precision {
        Precision::Double => {
            let stop = unless_short(stop, work / CLOSE_ENTRY_WORK * 10.0);
            // Such a matrix has most of the product already.
            let is_tracked = gram.as_tracked().is_some();
            let off_support = rows.len().saturating_sub(columns.len()) * columns.len();
            match gram
                .as_vector_gram()
                .filter(|_| off_support >= FEWEST_VALUES && !is_tracked)
            {
                Some(gram) => in_two_passes(objective, gram, &columns, vectors, bias, &stop)?,
                None => gram::products_until(&stop, gram, &rows, &columns, &vectors)?,
            }
        }
        Precision::DoubleDouble if work > MOST_CLOSE_WORK => refuse!("it would take too long"),
        Precision::DoubleDouble if work > QUICK_CLOSE_WORK => {
            gram::products_closely_on_support(stop, gram, &columns, &vectors)?
        }
        Precision::DoubleDouble => gram::products_closely_until(
            &unless_short(stop, work),
            gram,
            &rows,
            &columns,
            &vectors,
        )?,
    };
    let mut evaluated = |coordinates: &[f64], terms: &[f64]| {
        let Product { values, errors, .. } = products.remove(0);
        let term = |(&i, &c): (&usize, &f64)| Ball::new(values[i], errors[i]) * c;
        Evaluated {
            coordinates: coordinates.to_vec(),
            squared_norm: BallSum::of(columns.iter().zip(terms).map(term)),
            values,
            errors,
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
    fn combination(features: Features, terms: impl Iterator<Item = (usize, f64)>) -> Self {
        let Features { vectors, error, .. } = features;
        let mut w = vec![BallSum::default(); vectors.width()];
        let mut mass = 0.0;
        for (i, c) in terms.filter(|&(_, c)| c != 0.0) {
            let row = vectors.row(i);
            for (j, value) in row.entries() {
                w[j].add_product(c, value);
            }
            if error.relative != 0.0 {
                for (j, value) in row.nonzeros() {
                    w[j].add(Ball::new(0.0, error.relative * (c * value).abs() + TINY));
                }
            }
            mass += c.abs();
        }
        let entries = w.into_iter().map(|sum| sum.wide().narrow());
        let (w, radii) = entries.map(|entry| (entry.mid, entry.radius)).unzip();
        let slack = (Ball::exact(1.01 * mass) * error.absolute).upper();
        Self::of_weights(w, radii, slack)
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
    fn at_rows(mut self, features: Features, rows: &[usize], precision: Precision) -> Self {
        let Features { vectors, error, .. } = features;
        let w = &self.coordinates;
        let mut of_features = (self.squared_norm.sqrt() * error.absolute).upper();
        if !self.squared_norm.is_zero() {
            of_features += TINY;
        }
        let at = |row: Row| {
            let mut plain = Sum::default();
            let mut exact = BallSum::default();
            let mut magnitude = 0.0;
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
            let mut radius = value.radius + error.relative * magnitude + of_features;
            if !self.radii.is_empty() {
                radius += row
                    .entries()
                    .map(|(j, entry)| entry.abs() * self.radii[j])
                    .sum::<f64>();
            }
            if self.slack != 0.0 {
                radius += self.slack * norm_bound(row);
            }
            (value.mid, (1.02 * radius).min(f64::INFINITY))
        };
        (self.values, self.errors) = rows
            .into_par_iter()
            .with_min_len(4096)
            .map(|&i| at(vectors.row(i)))
            .unzip();
        self
    }

    pub(super) fn value(&self, i: usize) -> Ball {
        Ball::new(self.values[i], self.errors[i])
    }

    /// At least |w - w(beta)|, without a pass over K. No |phi(x_i)| is above `reach`.
    pub(super) fn distance_from(&self, gram: &dyn Gram, beta: &[f64], reach: f64) -> f64 {
        if let Some(features) = gram.features() {
            let other = Self::combination(features, beta.iter().copied().enumerate());
            return self.squared_distance(&other).sqrt().upper();
        }
        // A solver's function is mostly a multiple of its dual point's.
        let own = &self.coordinates;
        let multiple = Some(dot(own, beta) / dot(own, own)).filter(|multiple| multiple.is_finite());
        let multiple = Ball::exact(multiple.unwrap_or(1.0));
        let miss = |(&c, &beta): (&f64, &f64)| (multiple * c - beta).magnitude().into();
        let misses = BallSum::of(own.iter().zip(beta).map(miss));
        (self.squared_norm.sqrt() * (multiple - 1.0).magnitude() + misses * reach).upper()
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

/// A function's values, without the bias, at these rows of `joint`, in which `training`'s row k is the row `members[k]`.
pub(super) fn enclose_at(
    stop: &Stop,
    training: &dyn Gram,
    function: &Function,
    joint: &dyn Gram,
    members: &[usize],
    rows: &[usize],
) -> Result<Vec<Ball>> {
    let (values, errors) = match (function, joint.features()) {
        (Function::Coefficients(coefficients), _) => {
            let terms = members.iter().copied().zip(coefficients.iter().copied());
            let (support, used): (Vec<usize>, Vec<f64>) = terms.filter(|&(_, c)| c != 0.0).unzip();

            let product = gram::products_until(stop, joint, rows, &support, &[&used])?.remove(0);
            (product.values, product.errors)
        }
        (Function::Weights(_), Some(new)) => {
            let weights = Expansion::on(function, training).weights(new);
            let found = Evaluated::of_weights(weights, Vec::new(), 0.0).at_rows(
                new,
                rows,
                Precision::Double,
            );
            (found.values, found.errors)
        }
        (Function::Weights(_), None) => rows.iter().map(|_| (f64::NAN, f64::INFINITY)).unzip(),
    };
    Ok(std::iter::zip(values, errors)
        .map(|(value, error)| Ball::new(value, error))
        .collect())
}
