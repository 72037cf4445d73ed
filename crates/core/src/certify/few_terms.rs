//! The bounds for a function that has far fewer terms than its dual point, as one on landmarks does.
//!
//! P takes only the function's own columns of K. D takes |w(beta)|^2, and with v = w(beta) - w
//!
//! ```text
//! |w(beta)|^2 = 2 sum_i beta_i <w, phi(x_i)> - |w|^2 + |v|^2.
//! ```
//!
//! P has found all of that but |v|^2, whose half is a part of the gap. So |v| is wanted to few digits, and `condense`
//! finds those quickly.

use super::bounds::{Bounds, Dual, Primal};
use super::condense::{Addend, BLOCK, condense, negated, squared_length};
use super::evaluate::{Evaluated, Precision};
use super::objective::Objective;
use super::repair::FeasiblePoint;
use crate::error::{Result, refuse};
use crate::gram::{self, Definiteness, Gram, Product};
use crate::numeric::{Ball, BallSum};
use crate::problem::Function;
use crate::stop::Stop;

/// For a dual point with fewer terms, the usual pass is quick.
const MANY_TERMS: usize = 4 * BLOCK;
/// |v| is found to this share of the most that the gap allows it, which takes up to twice that share of the gap.
const PRECISION: f64 = 0.04;
/// A looser gap than this gets no looser bounds.
const LOOSEST_GAP: f64 = 1e-3;
/// Where condensing leaves the verdict open, all pairs of up to this many terms are taken: some seconds' work.
const MOST_PLAIN_TERMS: usize = 150_000;

/// Whether these bounds are quicker to prove than the usual ones.
pub(super) fn applies(objective: &Objective, function: &Function, beta: &[f64]) -> bool {
    let Function::Coefficients(coefficients) = function else {
        return false;
    };
    let gram = objective.gram();
    beta.len() >= MANY_TERMS
        && count(beta) >= MANY_TERMS.max(4 * count(coefficients))
        && gram.features().is_none()
        && gram.as_tracked().is_none()
        && gram.definiteness() == Definiteness::ByConstruction
        && objective.has_norm
        && !objective.is_hard_margin()
}

fn count(vector: &[f64]) -> usize {
    vector.iter().filter(|&&entry| entry != 0.0).count()
}

/// `beta` lies in its box. The function gets the best bias unless it has one.
pub(super) fn bounds<'a>(
    objective: &'a Objective<'a>,
    function: Function,
    bias: Option<f64>,
    beta: &[f64],
    asked: f64,
    stop: &Stop,
) -> Result<Bounds<'a>> {
    let of_function = at_every_row(objective.gram(), &function, stop)?;
    let primal = Primal::of(objective, function, bias, of_function);
    let tolerance = PRECISION * (2.0 * asked.min(LOOSEST_GAP) * primal.value.mid.abs()).sqrt();
    let mut bounds = Bounds {
        objective,
        dual: dual(objective, &primal, beta.to_vec(), Some(tolerance), stop)?,
        primal,
        precision: Precision::Double,
    };
    let multiple = bounds.best_dual_multiple();
    if multiple != 1.0 && !bounds.is_certified(asked) {
        let scaled = |(i, entry): (usize, &f64)| objective.clip(i, entry * multiple);
        let beta = beta.iter().enumerate().map(scaled).collect();
        bounds.dual = dual(objective, &bounds.primal, beta, Some(tolerance), stop)?;
    }
    let (gap, allowance) = bounds.gap_and_allowance();
    let is_open = !bounds.is_certified(asked) && gap - allowance <= asked;
    if is_open && bounds.is_condensed() && count(beta) <= MOST_PLAIN_TERMS {
        let beta = bounds.dual.point.beta.clone();
        bounds.dual = dual(objective, &bounds.primal, beta, None, stop)?;
    }
    Ok(bounds)
}

fn terms_of(function: &Function) -> Vec<Addend> {
    let (Function::Coefficients(all) | Function::Weights(all)) = function;
    let terms = all.iter().copied().enumerate();
    terms.filter(|&(_, c)| c != 0.0).collect()
}

/// All in f64, since D needs the values of rows without a loss too.
fn at_every_row(gram: &dyn Gram, function: &Function, stop: &Stop) -> Result<Evaluated> {
    let (columns, coefficients): (Vec<usize>, Vec<f64>) = terms_of(function).into_iter().unzip();
    let rows: Vec<usize> = (0..gram.len()).collect();
    let Product { values, errors, .. } =
        gram::products_until(stop, gram, &rows, &columns, &[&coefficients])?.remove(0);
    if !values.iter().all(|value| value.is_finite()) {
        refuse!("the answer's values overflow");
    }
    let (Function::Coefficients(all) | Function::Weights(all)) = function;
    let mut found = Evaluated::default();
    (found.coordinates, found.values, found.errors) = (all.clone(), values, errors);
    let terms = columns.iter().zip(coefficients);
    found.squared_norm = BallSum::of(terms.map(|(&i, c)| found.value(i) * c));
    Ok(found)
}

/// What stands in for the dual point's values at the rows.
#[derive(Clone, Copy)]
pub(super) struct Apart {
    /// |v|^2
    pub squared_distance: Ball,
    /// Whether its radius is more than rounding.
    is_condensed: bool,
}

impl Bounds<'_> {
    pub fn is_condensed(&self) -> bool {
        self.dual.apart.is_some_and(|apart| apart.is_condensed)
    }
}

/// D, with |v| to about `tolerance`, or without one from all pairs.
fn dual(
    objective: &Objective,
    primal: &Primal,
    beta: Vec<f64>,
    tolerance: Option<f64>,
    stop: &Stop,
) -> Result<Dual> {
    let gram = objective.gram();
    let point = FeasiblePoint::near(objective, beta);
    let mut terms: Vec<Addend> = point.terms().collect();
    let product = BallSum::of(terms.iter().map(|&(i, c)| primal.evaluated.value(i) * c));
    let mut error = 0.0;
    if let Some(tolerance) = tolerance.filter(|tolerance| tolerance.is_normal()) {
        let short = condense(gram, terms, tolerance, BLOCK, stop)?;
        (terms, error) = (short.terms, short.error);
    }
    terms.extend(negated(&terms_of(&primal.function)));
    let mut squared_distance = squared_length(gram, &terms, stop)?;
    if error > 0.0 {
        squared_distance =
            squared_distance.widened(((squared_distance.sqrt() * 2.0 + error) * error).upper());
    }
    let mut evaluated = Evaluated::default();
    evaluated.squared_norm = product * 2.0 - primal.evaluated.squared_norm + squared_distance;
    if !evaluated.squared_norm.mid.is_finite() {
        refuse!("the answer's values overflow");
    }
    Ok(Dual {
        apart: Some(Apart {
            squared_distance,
            is_condensed: error > 0.0,
        }),
        ..Dual::of(objective, point, evaluated)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::certify::certify;
    use crate::gram::{Shape, VectorGram};
    use crate::problem::{Candidate, Loss, Problem};
    use crate::vectors::Vectors;

    /// Under (1 + x z)^2, |sum c_i phi(x_i)|^2 = m_0^2 + 2 m_1^2 + m_2^2 with the moments m_k = sum c_i x_i^k. All numbers
    /// here are multiples of powers of 2 with so few bits that f64 computes P and D exactly.
    #[test]
    fn the_bounds_hold_the_exact_objectives() {
        const COST: f64 = 0.125;
        let mut random = ChaCha8Rng::seed_from_u64(2);
        // The first is condensed, and the second is too short for that.
        for pairs in [7 * BLOCK, 3 * BLOCK] {
            let len = 2 * pairs;
            let x =
                Vec::from_iter((0..len).map(|_| f64::from(random.random_range(-32..32)) / 32.0));
            let y = Vec::from_iter((0..len).map(|i| if i % 2 == 0 { 1.0 } else { -1.0 }));
            let beta = Vec::from_iter(y.iter().map(|y| y * COST));
            let mut own = vec![0.0; len];
            own[..3].copy_from_slice(&[0.5, -0.75, 0.125]);
            let moments = |c: &[f64]| {
                [0, 1, 2].map(|k| c.iter().zip(&x).map(|(c, x)| c * x.powi(k)).sum::<f64>())
            };
            let squared = |m: [f64; 3]| m[0] * m[0] + 2.0 * m[1] * m[1] + m[2] * m[2];
            let (w, of_point) = (moments(&own), moments(&beta));
            let loss =
                |(x, y): (&f64, &f64)| (1.0 - y * (w[0] + 2.0 * w[1] * x + w[2] * x * x)).max(0.0);
            let primal = squared(w) / 2.0 + COST * x.iter().zip(&y).map(loss).sum::<f64>();
            let dual = COST * len as f64 - squared(of_point) / 2.0;
            let apart = squared([0, 1, 2].map(|k| w[k] - of_point[k]));

            let shape = Shape::Polynomial {
                degree: 2,
                gamma: 1.0,
                coef0: 1.0,
            };
            let gram = VectorGram::new(Arc::new(Vectors::dense(len, 1, x)), shape);
            let problem = Problem::new(Arc::new(gram), y, Loss::Hinge, COST).unwrap();
            let objective = Objective::of(&problem);
            let function = Function::Coefficients(own.clone());
            assert!(applies(&objective, &function, &beta));
            let found = bounds(&objective, function, Some(0.0), &beta, 1e-4, &Stop::new()).unwrap();
            assert_eq!(found.is_condensed(), pairs > 6 * BLOCK);

            let candidate = Candidate::new().with_beta(beta).with_coefficients(own);
            let found = certify(&problem, &candidate.with_bias(0.0), 1e-4);
            let (lower, upper) = (found.proved.lower.unwrap(), found.proved.upper.unwrap());
            assert!(
                lower <= dual && dual - lower < 1e-5 * dual,
                "{lower} {dual}"
            );
            assert!(primal <= upper && upper - primal < 1e-10 * primal);
            assert!((found.kkt.stationarity * primal - apart / 2.0).abs() < 1e-5 * primal);
        }
    }
}
