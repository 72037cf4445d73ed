//! From decision values to the probabilities of classes.
//!
//! A part gives P(positive | f) = 1 / (1 + exp(A f + B)) (Platt 2000). A and B minimise the cross-entropy to targets
//! just inside 0 and 1, by Newton steps with backtracking (Lin, Lin and Weng 2007). A is kept at or below 0, so
//! that the probabilities never rank rows against the function.
//!
//! With r_ij = P(i | i or j), the classes' p minimises sum_(i<j) (r_ji p_i - r_ij p_j)^2 = p'Qp on sum p = 1 (Wu, Lin
//! and Weng 2004, their second method). So Q p is constant, and p is a multiple of (Q + 11')^-1 1. It is never negative.

use nalgebra::{DMatrix, DVector, Matrix2, Vector2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Sides;
use crate::certify::Verdict;

/// No pair is taken as surer than this, as in LIBSVM. It keeps Q + 11' definite.
const LEAST_OF_A_PAIR: f64 = 1e-7;

/// How a model's decision values become probabilities.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calibration {
    /// Of the cross-validation that gave the held-out values.
    pub folds: usize,
    pub seed: u64,
    /// The gravest of its solves.
    pub verdict: Verdict,
    /// One for each part.
    pub sigmoids: Vec<Sigmoid>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sigmoid {
    #[serde(rename = "A")]
    pub slope: f64,
    #[serde(rename = "B")]
    pub offset: f64,
}

/// A decision value at a row that its function was not trained on.
#[derive(Clone, Copy)]
pub(crate) struct HeldOut {
    pub value: f64,
    pub is_positive: bool,
    pub weight: f64,
}

/// 1 / (1 + exp(z))
fn falling(z: f64) -> f64 {
    1.0 / (1.0 + z.exp())
}

impl Sigmoid {
    pub(crate) fn fit(rows: &[HeldOut]) -> Self {
        let mut masses = [0.0; 2];
        let mut counts = [0.0; 2];
        for row in rows {
            masses[usize::from(row.is_positive)] += row.weight;
            counts[usize::from(row.is_positive)] += 1.0;
        }
        let [negatives, positives] = masses;
        // Platt's targets add one made-up row of each class to each side. It weighs what a row of the lighter class
        // does, so that a factor on all weights changes nothing.
        let one_row = (negatives / counts[0]).min(positives / counts[1]);
        if rows.is_empty() {
            return Self::flat(0.5);
        }
        let targets = [
            one_row / (negatives + 2.0 * one_row),
            (positives + one_row) / (positives + 2.0 * one_row),
        ];
        // About their mean and at unit size, values of any scale and shift take the same steps.
        let share = |row: &HeldOut| row.weight / (negatives + positives);
        let centre: f64 = rows.iter().map(|row| share(row) * row.value).sum();
        let spread = rows
            .iter()
            .map(|row| (row.value - centre).abs())
            .fold(0.0, f64::max);
        let unit = if spread > 1e-12 * centre.abs() + 1e-300 {
            1.0 / spread
        } else {
            0.0
        };
        let terms = || {
            let x = |row: &HeldOut| Vector2::new((row.value - centre) * unit, 1.0);
            rows.iter()
                .map(move |row| (x(row), targets[usize::from(row.is_positive)], share(row)))
        };
        let loss = |point: Vector2<f64>| {
            let of_row =
                |z: f64, target: f64| target * z + (-z).max(0.0) + (-z.abs()).exp().ln_1p();
            terms()
                .map(|(x, target, share)| share * of_row(point.dot(&x), target))
                .sum::<f64>()
        };
        let mut point = Vector2::new(0.0, ((negatives + one_row) / (positives + one_row)).ln());
        let mut least = loss(point);
        for _ in 0..100 {
            let (mut gradient, mut hessian) = (Vector2::zeros(), Matrix2::identity() * 1e-30);
            for (x, target, share) in terms() {
                let p = falling(point.dot(&x));
                gradient += x * (share * (target - p));
                hessian += x * x.transpose() * (share * p * (1.0 - p));
            }
            hessian.set_diagonal(&(hessian.diagonal() * (1.0 + 1e-12)));
            let step = hessian
                .try_inverse()
                .map_or(-gradient, |inverse| -inverse * gradient);
            let slope = gradient.dot(&step);
            // Any further gain is lost in the rounding of the loss, but the last step still doubles the digits.
            if -slope < 1e-12 * least {
                point += step;
                break;
            }
            let mut tried = (0..60)
                .map(|halvings| 0.5f64.powi(halvings))
                .map(|size| (size, loss(point + step * size)));
            let Some((size, lower)) = tried.find(|&(size, new)| new < least + 1e-4 * size * slope)
            else {
                break;
            };
            (point, least) = (point + step * size, lower);
        }
        if point[0] > 0.0 {
            return Self::flat(terms().map(|(_, target, share)| share * target).sum());
        }
        Self {
            slope: point[0] * unit,
            offset: point[1] - point[0] * unit * centre,
        }
    }

    /// The same probability of the positive side at every value.
    fn flat(probability: f64) -> Self {
        Self {
            slope: 0.0,
            offset: ((1.0 - probability) / probability).ln(),
        }
    }

    /// The probabilities of the negative and of the positive side.
    fn at(self, value: f64) -> [f64; 2] {
        let z = self.slope * value + self.offset;
        [falling(-z), falling(z)]
    }
}

impl Calibration {
    /// Each class's probability, row after row, from each part's values.
    pub(super) fn apply(&self, classes: usize, sides: &[Sides], values: &[Vec<f64>]) -> Vec<f64> {
        let mut all = vec![0.0; values[0].len() * classes];
        all.par_chunks_mut(classes)
            .enumerate()
            .for_each(|(i, row)| {
                let mut of_parts = self
                    .sigmoids
                    .iter()
                    .zip(values)
                    .map(|(sigmoid, values)| sigmoid.at(values[i]));
                match sides[0] {
                    _ if classes == 2 => {
                        return row.copy_from_slice(&of_parts.next().unwrap_or_default());
                    }
                    Sides::Pair { .. } => row.copy_from_slice(
                        coupled(classes, sides.iter().copied().zip(of_parts)).as_slice(),
                    ),
                    _ => row
                        .iter_mut()
                        .zip(of_parts)
                        .for_each(|(p, [_, own])| *p = own.max(f64::MIN_POSITIVE)),
                }
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|p| *p /= total);
            });
        all
    }
}

/// A multiple of p.
fn coupled(classes: usize, pairs: impl Iterator<Item = (Sides, [f64; 2])>) -> DVector<f64> {
    let mut matrix = DMatrix::from_element(classes, classes, 1.0);
    for (sides, both) in pairs {
        let Sides::Pair {
            negative: i,
            positive: j,
        } = sides
        else {
            continue;
        };
        let [r_ij, r_ji] = both.map(|r| r.clamp(LEAST_OF_A_PAIR, 1.0 - LEAST_OF_A_PAIR));
        matrix[(i, i)] += r_ji * r_ji;
        matrix[(j, j)] += r_ij * r_ij;
        // Only the lower triangle is read.
        matrix[(j, i)] -= r_ij * r_ji;
    }
    let factor = matrix
        .cholesky()
        .expect("Q is singular only along a positive vector, where 11' is not");
    factor
        .solve(&DVector::from_element(classes, 1.0))
        .map(|p| p.max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Multiclass;

    /// Each value comes with its number of rows, all of this weight.
    fn fitted_at(weight: f64, rows: &[(f64, bool, f64)]) -> Sigmoid {
        let mut all = Vec::new();
        for &(value, is_positive, count) in rows {
            all.extend(vec![
                HeldOut {
                    value,
                    is_positive,
                    weight
                };
                count as usize
            ]);
        }
        Sigmoid::fit(&all)
    }

    fn fitted(rows: &[(f64, bool, f64)]) -> Sigmoid {
        fitted_at(1.0, rows)
    }

    #[test]
    fn a_factor_on_all_weights_changes_nothing() {
        for weight in [1e-9, 0.05, 1e9] {
            let sigmoid = fitted_at(weight, &[(-1.0, false, 10.0), (1.0, true, 10.0)]);
            assert!(
                (sigmoid.at(1.0)[1] - 11.0 / 12.0).abs() < 1e-9,
                "{sigmoid:?}"
            );
        }
    }

    #[test]
    fn values_that_run_backwards_give_the_mean_target() {
        let sigmoid = fitted(&[(1.0, false, 2.0), (-1.0, true, 6.0)]);
        assert_eq!(sigmoid.slope, 0.0);
        assert!((sigmoid.at(5.0)[1] - (2.0 / 4.0 + 6.0 * 7.0 / 8.0) / 8.0).abs() < 1e-12);
    }

    #[test]
    fn two_values_are_fitted_exactly_at_any_scale() {
        // The targets are 1/8 and 9/10, so each value's probability is its rows' mean target.
        for (low, high) in [(-1.0, 2.0), (-1e-9, 1e-9), (1e9, 3e9), (1000.0, 1000.01)] {
            let sigmoid = fitted(&[
                (low, false, 5.0),
                (low, true, 1.0),
                (high, false, 1.0),
                (high, true, 7.0),
            ]);
            assert!(
                (sigmoid.at(low)[1] - (5.0 / 8.0 + 0.9) / 6.0).abs() < 1e-9,
                "{sigmoid:?}"
            );
            assert!(
                (sigmoid.at(high)[1] - (1.0 / 8.0 + 6.3) / 8.0).abs() < 1e-9,
                "{sigmoid:?}"
            );
        }
    }

    #[test]
    fn separable_and_constant_values_have_finite_sigmoids() {
        let apart = fitted(&[(-1.0, false, 1e4), (1.0, true, 1e4)]);
        assert!(
            (apart.at(1.0)[0] * (1e4 + 2.0) - 1.0).abs() < 1e-6,
            "{apart:?}"
        );
        let constant = fitted(&[(0.3, false, 1.0), (0.3, false, 1.0), (0.3, true, 1.0)]);
        assert!(
            constant.slope == 0.0 && (constant.at(0.3)[1] - (0.5 + 2.0 / 3.0) / 3.0).abs() < 1e-9,
            "{constant:?}"
        );
    }

    fn couple(classes: usize, r: impl Fn(usize, usize) -> f64) -> DVector<f64> {
        let pair = |sides| match sides {
            Sides::Pair { negative, positive } => {
                (sides, [r(negative, positive), 1.0 - r(negative, positive)])
            }
            _ => unreachable!(),
        };
        let multiple = coupled(
            classes,
            Multiclass::OneVsOne.parts(classes).into_iter().map(pair),
        );
        &multiple / multiple.sum()
    }

    #[test]
    fn pairs_that_agree_give_their_probabilities_back() {
        let p = DVector::from_vec(vec![0.5, 0.001, 0.299, 0.15, 0.05]);
        assert!((couple(5, |i, j| p[i] / (p[i] + p[j])) - &p).amax() < 1e-12);
        // Sure pairs: in one order, and in a circle.
        assert!((couple(40, |_, _| 1.0)[0] - 1.0).abs() < 1e-5);
        assert!(
            couple(3, |i, j| f64::from(j == i + 1))
                .add_scalar(-1.0 / 3.0)
                .amax()
                < 1e-9
        );
    }

    #[test]
    fn pairs_that_disagree_give_the_least_squares() {
        let r = |i: usize, j: usize| 0.5 + 0.45 * ((3 * i + j * j) as f64).sin();
        let misfit = |p: &DVector<f64>| {
            let pairs = (0..4).flat_map(|i| (i + 1..4).map(move |j| (i, j)));
            pairs
                .map(|(i, j)| ((1.0 - r(i, j)) * p[i] - r(i, j) * p[j]).powi(2))
                .sum::<f64>()
        };
        let p = couple(4, r);
        for (from, to) in (0..4).flat_map(|from| (1..4).map(move |by| (from, (from + by) % 4))) {
            let mut moved = p.clone();
            (moved[from], moved[to]) = (p[from] - 1e-6, p[to] + 1e-6);
            assert!(misfit(&moved) > misfit(&p));
        }
    }
}
