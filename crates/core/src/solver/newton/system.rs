//! The Newton equations (I + sigma G) d = descent, where G = sum v_i (x_i, 1)(x_i, 1)' over the curved rows and I
//! leaves out the bias.
//!
//! With few features G is kept, follows the rows that come and go, and is factored. With many, conjugate gradients
//! need only products with the curved rows.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::envelope::{Envelope, ROW_OVERHEAD};
use super::row::{add_row, value};
use super::rows::Rows;
use super::size::Size;
use crate::data::memory;
use crate::error::Result;
use crate::gram::Landmarks;
use crate::numeric::{Aligned, Cholesky, Isa, OuterProducts, UNIT, padded};
use crate::solver::ascent::Dual;
use crate::stop::Stop;
use crate::vectors::{Vectors, add_scaled, dot, sum_of};

/// Conjugate gradients end when the residual has fallen to this fraction.
const FORCING: f64 = 0.1;
const MOST_PRODUCTS: usize = 1000;
/// Rows that are packed for one product.
const PACKED_ROWS: usize = 96;
const ROWS_BETWEEN_CHECKS: usize = 32 * PACKED_ROWS;
/// The least eigenvalue of K among landmarks lies some hundred times below their least squared distance.
const MOST_ROUNDING: f64 = 1e-3;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Equations {
    Auto,
    Cholesky,
    ConjugateGradients,
}

pub(super) struct System<'a> {
    x: Rows<'a>,
    has_bias: bool,
    largest_diagonal: f64,
    /// Keeps the bias's equation solvable when no row is curved, in units of G.
    bias_ridge: f64,
    kept: Option<Kept>,
}

struct Kept {
    /// The lower triangle of G, in padded rows.
    gram: Vec<f64>,
    /// The most rows that it has held since it was summed afresh. Their rounding stays when they leave.
    most_rows: usize,
}

impl<'a> System<'a> {
    pub fn new(dual: &Dual, x: Rows<'a>, equations: Equations) -> Self {
        let is_kept = match (x, equations) {
            (Rows::Streamed(_), _) => true,
            (Rows::Held(x), Equations::Auto) => Size::of_features(x).suits_cholesky(),
            (_, chosen) => chosen == Equations::Cholesky,
        };
        let lightest = (0..dual.len())
            .map(|i| dual.weight(i))
            .fold(f64::INFINITY, f64::min);
        let kept = is_kept.then(|| Kept {
            gram: Vec::new(),
            most_rows: usize::MAX,
        });
        Self {
            x,
            has_bias: dual.equalities.sum.is_some(),
            largest_diagonal: dual.largest_diagonal(),
            bias_ridge: 1e-9 * lightest,
            kept,
        }
    }

    /// The direction, which is 0 if the equations have no solution.
    pub fn solve(&mut self, envelope: &mut Envelope, descent: &[f64]) -> Result<Vec<f64>> {
        let stop = Stop::current();
        let changes = envelope.take_changes();
        let count = envelope.curved_count();
        let Some(kept) = &mut self.kept else {
            return self.by_conjugate_gradients(
                &envelope.curved_rows(),
                envelope.sigma(),
                descent,
                &stop,
            );
        };
        let sigma = envelope.sigma();
        let gram_of = |rows: &[(usize, f64)]| match self.x {
            Rows::Held(x) => gram_of(x, rows),
            Rows::Streamed(landmarks) => {
                streamed_gram_of(landmarks, rows, sigma * self.largest_diagonal.powi(2))
            }
        };
        kept.most_rows = kept.most_rows.max(count);
        if changes.len() >= count || kept.most_rows / 16 > count {
            kept.gram = gram_of(&envelope.curved_rows())?;
            kept.most_rows = count;
        } else if !changes.is_empty() {
            add_scaled(&mut kept.gram, 1.0, &gram_of(&changes)?);
        }
        let width = self.x.width();
        let len = width + usize::from(self.has_bias);
        let stride = padded(width + 1);
        // Where sigma G drowns I, rounding can leave a pivot below 0. A fraction of the diagonal then damps the step.
        for damping in [0.0, 1e-14, 1e-12, 1e-9] {
            let entry = |i: usize, j: usize| match sigma * kept.gram[i * stride + j] {
                entry if i != j => entry,
                entry => {
                    entry * (1.0 + damping)
                        + if i < width {
                            1.0
                        } else {
                            sigma * self.bias_ridge
                        }
                }
            };
            if let Some(factor) = Cholesky::of(len, entry, || stop.check().is_ok()) {
                let mut direction = factor.backward(factor.forward(descent[..len].to_vec()));
                direction.resize(width + 1, 0.0);
                return Ok(direction);
            }
            stop.check()?;
            if damping == 0.0 {
                kept.gram = gram_of(&envelope.curved_rows())?;
                kept.most_rows = count;
            }
        }
        Ok(vec![0.0; width + 1])
    }

    /// With the diagonal as preconditioner, which undoes the features' scales.
    fn by_conjugate_gradients(
        &self,
        rows: &[(usize, f64)],
        sigma: f64,
        descent: &[f64],
        stop: &Stop,
    ) -> Result<Vec<f64>> {
        let Rows::Held(x) = self.x else {
            unreachable!("streamed rows keep their G")
        };
        let width = self.x.width();
        let row_cost = x.values().len() / x.len() + ROW_OVERHEAD;
        let group = ((1 << 15).max(2 * width) / row_cost).max(1);
        let mut sums = vec![vec![0.0; width + 1]; rows.len().div_ceil(group).max(1)];
        let mut over_rows = |add: &(dyn Fn(usize, f64, &mut [f64]) + Sync)| {
            sums.par_iter_mut()
                .zip(rows.par_chunks(group))
                .for_each(|(sum, rows)| {
                    sum.fill(0.0);
                    for &(row, weight) in rows.iter() {
                        add(row, sigma * weight, sum);
                    }
                });
            sum_of(sums.iter().map(Vec::as_slice))
        };
        let mut inverse = over_rows(&|row, factor, sum| {
            for (j, value) in x.row(row).entries().chain([(width, 1.0)]) {
                sum[j] += factor * value * value;
            }
        });
        let ridge = sigma * self.bias_ridge;
        inverse[width] = if self.has_bias {
            1.0 / (inverse[width] + ridge)
        } else {
            0.0
        };
        if rows.len() < width {
            // Most eigenvalues are then exactly 1, and scaling would spread them.
            let mean = inverse[..width].iter().sum::<f64>() / rows.len().max(1) as f64;
            inverse[..width].fill(mean);
        }
        for entry in inverse[..width].iter_mut() {
            *entry = 1.0 / (1.0 + *entry);
        }

        let mut solution = vec![0.0; width + 1];
        let mut residual = descent.to_vec();
        let mut direction: Vec<f64> = residual
            .iter()
            .zip(&inverse)
            .map(|(r, inverse)| r * inverse)
            .collect();
        let mut size = dot(&direction, &residual);
        let goal = FORCING * FORCING * size;
        for _ in 0..MOST_PRODUCTS {
            if size <= goal || size.is_nan() {
                break;
            }
            stop.check()?;
            let mut image = over_rows(&|row, factor, sum| {
                add_row(x.row(row), factor * value(x.row(row), &direction), sum)
            });
            add_scaled(&mut image[..width], 1.0, &direction);
            image[width] += ridge * direction[width];
            let step = size / dot(&direction, &image);
            add_scaled(&mut solution, step, &direction);
            add_scaled(&mut residual, -step, &image);
            for ((scaled, r), inverse) in image.iter_mut().zip(&residual).zip(&inverse) {
                *scaled = r * inverse;
            }
            let earlier = std::mem::replace(&mut size, dot(&image, &residual));
            add_scaled(&mut image, size / earlier, &direction);
            direction = image;
        }
        Ok(solution)
    }
}

/// The lower triangle of sum v (x, 1)(x, 1)' over (row, v), in padded rows.
fn gram_of(x: &Vectors, rows: &[(usize, f64)]) -> Result<Vec<f64>> {
    let width = x.width();
    let stride = padded(x.width() + 1);
    // An entry that is scattered costs as much as this many in registers.
    let is_sparse = x.is_sparse() && 4 * x.values().len() < x.len() * width;
    let row_cost = if is_sparse {
        (x.values().len() / x.len()).pow(2)
    } else {
        stride * stride / 16
    } + ROW_OVERHEAD;
    in_groups(rows, stride, row_cost, |rows, gram| {
        if is_sparse {
            scatter(x, rows, stride, gram)
        } else {
            multiply(rows, width, gram, |k, out| {
                x.row(rows[k].0).add_to(1.0, out)
            })
        }
    })
}

/// [`gram_of`] for streamed rows. `scale` is sigma times the square of K's largest entry.
///
/// It is twice as quick to sum the products of kernel values, and to turn that one matrix into features. But that
/// magnifies the sum's rounding by the inverse of K among the landmarks, which must leave it far below I.
fn streamed_gram_of(landmarks: &Landmarks, rows: &[(usize, f64)], scale: f64) -> Result<Vec<f64>> {
    let width = landmarks.rank();
    let stride = padded(width + 1);
    let weight: f64 = rows.iter().map(|(_, weight)| weight.abs()).sum();
    let rounding = UNIT * scale * weight / landmarks.least_distance().powi(2);
    let turns_the_sum = rows.len() > 2 * width && rounding < MOST_ROUNDING;
    let mut gram = in_groups(rows, stride, stride * stride / 16, |rows, gram| {
        for rows in rows.chunks(4 * PACKED_ROWS) {
            let mut found = landmarks.products(&Vec::from_iter(rows.iter().map(|row| row.0)));
            if !turns_the_sum {
                landmarks.to_features(&mut found);
            }
            multiply(rows, width, gram, |k, out| out.copy_from_slice(&found[k]));
        }
    })?;
    if turns_the_sum {
        let entry = |i: usize, j: usize| gram[i.max(j) * stride + i.min(j)];
        let row_of = |i: usize| Vec::from_iter((0..width).map(|j| entry(i, j)));
        let mut half: Vec<Vec<f64>> = (0..=width).into_par_iter().map(row_of).collect();
        landmarks.to_features(&mut half);
        Stop::current().check()?;
        let column_of = |j: usize| Vec::from_iter(half[..width].iter().map(|row| row[j]));
        let mut whole: Vec<Vec<f64>> = (0..width).into_par_iter().map(column_of).collect();
        landmarks.to_features(&mut whole);
        for (out, row) in gram.chunks_mut(stride).zip(whole.iter().chain(half.last())) {
            out[..width].copy_from_slice(row);
        }
    }
    Ok(gram)
}

/// The sum of what `add` makes of the rows, a few at a time.
fn in_groups(
    rows: &[(usize, f64)],
    stride: usize,
    row_cost: usize,
    add: impl Fn(&[(usize, f64)], &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    // Each group has a matrix of its own, so it must outweigh one, and all must fit in memory.
    let most_groups = ((1 << 24) / (stride * stride)).clamp(2, 64);
    let group = ((1 << 16).max(8 * stride * stride) / row_cost)
        .max(rows.len().div_ceil(most_groups))
        .max(1);
    // The groups' matrices, their sum, and then a factor.
    let matrices = rows.len().div_ceil(group) + 2;
    memory::require((8 * matrices * stride * stride) as f64, "the Hessian")?;
    let stop = Stop::current();
    let of_group = |rows: &[(usize, f64)]| {
        let mut gram = vec![0.0; stride * stride];
        for rows in rows.chunks(ROWS_BETWEEN_CHECKS) {
            stop.check()?;
            add(rows, &mut gram);
        }
        Ok(gram)
    };
    let mut grams: Vec<Vec<f64>> = rows
        .par_chunks(group)
        .map(of_group)
        .collect::<Result<_>>()?;
    match grams.len() {
        0 => of_group(&[]),
        1 => Ok(grams.remove(0)),
        _ => Ok(sum_of(grams.iter().map(Vec::as_slice))),
    }
}

fn scatter(x: &Vectors, rows: &[(usize, f64)], stride: usize, gram: &mut [f64]) {
    for &(row, weight) in rows {
        let values = x.row(row).values;
        let columns = x.row(row).columns.unwrap_or_default();
        for (k, (&i, value)) in columns.iter().zip(values).enumerate() {
            let out = &mut gram[i as usize * stride..][..stride];
            let factor = weight * value;
            for (&j, other) in columns[..=k].iter().zip(values) {
                out[j as usize] += factor * other;
            }
        }
        add_row(
            x.row(row),
            weight,
            &mut gram[x.width() * stride..][..=x.width()],
        );
    }
}

/// `write` puts the features of the row at a place among `rows` into zeros.
fn multiply(
    rows: &[(usize, f64)],
    width: usize,
    gram: &mut [f64],
    write: impl Fn(usize, &mut [f64]),
) {
    let stride = padded(width + 1);
    let [mut left, mut right] =
        [(); 2].map(|()| Aligned::<f64>::zeros(rows.len().min(PACKED_ROWS) * stride));
    for (first, rows) in (0..).step_by(PACKED_ROWS).zip(rows.chunks(PACKED_ROWS)) {
        let left = &mut left[..rows.len() * stride];
        let right = &mut right[..rows.len() * stride];
        right.fill(0.0);
        for (((k, &(_, weight)), left), right) in (first..)
            .zip(rows)
            .zip(left.chunks_mut(stride))
            .zip(right.chunks_mut(stride))
        {
            write(k, &mut right[..width]);
            right[width] = 1.0;
            for (left, right) in left.iter_mut().zip(right) {
                *left = weight * *right;
            }
        }
        Isa::current().run(OuterProducts {
            left,
            right,
            len: width + 1,
            stride,
            out: gram,
        });
    }
}
