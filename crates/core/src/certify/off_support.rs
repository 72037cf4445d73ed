//! The first tier's pass over K, for a large problem with a vector kernel.
//!
//! The dual point is needed only on the support. Off it a row's loss is mostly 0, which a rough value can prove.

use super::objective::Objective;
use crate::error::Result;
use crate::gram::{self, Product, VectorGram};
use crate::numeric::Ball;
use crate::stop::Stop;

/// Below this many values off the support, a second pass would cost more than it saves.
pub(super) const FEWEST_VALUES: usize = 1 << 18;
/// About the radius of a value in f32, over the magnitude of its terms.
const ROUGH_RADIUS: f64 = 6e-6;

/// The products of the function and of the dual point at every row. The second's have no bound off the support.
pub(super) fn in_two_passes(
    objective: &Objective,
    gram: &VectorGram,
    columns: &[usize],
    vectors: [&[f64]; 2],
    bias: Option<f64>,
    stop: &Stop,
) -> Result<Vec<Product>> {
    let len = objective.len();
    let mut is_support = vec![false; len];
    for &j in columns {
        is_support[j] = true;
    }
    let (support, mut open): (Vec<usize>, Vec<usize>) = (0..len).partition(|&i| is_support[i]);
    let on_support = gram::products_until(stop, gram, &support, columns, &vectors)?;
    let unknown = || Product {
        values: vec![0.0; len],
        errors: vec![f64::INFINITY; len],
        magnitudes: Vec::new(),
    };
    let (mut function, mut point) = (unknown(), unknown());
    take_in(&mut function, &support, &on_support[0]);
    take_in(&mut point, &support, &on_support[1]);

    let terms = columns.iter().copied().zip(vectors[0].iter().copied());
    let (columns, coefficients): (Vec<usize>, Vec<f64>) = terms.filter(|&(_, c)| c != 0.0).unzip();
    if may_be_rough(objective, &on_support[0])
        && let Some(rough) = gram::rough_product(stop, gram, &open, &columns, &coefficients)?
    {
        take_in(&mut function, &open, &rough);
        keep_those_with_a_loss(objective, &function, bias, &mut open);
    }
    let found = gram::products_until(stop, gram, &open, &columns, &[&coefficients])?;
    take_in(&mut function, &open, &found[0]);
    Ok(vec![function, point])
}

fn take_in(all: &mut Product, rows: &[usize], found: &Product) {
    for (k, &i) in rows.iter().enumerate() {
        (all.values[i], all.errors[i]) = (found.values[k], found.errors[k]);
    }
}

/// Whether nobody reads the values, and the radii of f32 would be small beside their range on the support.
fn may_be_rough(objective: &Objective, on_support: &Product) -> bool {
    let Product {
        values, magnitudes, ..
    } = on_support;
    let ends =
        |(least, greatest): (f64, f64), &value: &f64| (least.min(value), greatest.max(value));
    let (least, greatest) = values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), ends);
    let radius = ROUGH_RADIUS * magnitudes.iter().sum::<f64>() / magnitudes.len() as f64;
    objective.problem.allows_rough_values
        && !objective.is_hard_margin()
        && radius < 0.05 * (greatest - least)
}

/// Keeps the rows that may have one. This only chooses: the bounds take each row's radius, whatever it is.
fn keep_those_with_a_loss(
    objective: &Objective,
    function: &Product,
    bias: Option<f64>,
    rows: &mut Vec<usize>,
) {
    let computed = |i: usize| Ball::exact(function.values[i]);
    let bias = bias.unwrap_or_else(|| objective.best_bias(computed));
    let width = objective.best_width(|i| objective.residual(i, computed(i), bias));
    rows.retain(|&i| {
        // The bias and the width may yet move by a real error, which is far below a radius.
        let value = Ball::new(function.values[i], 1.25 * function.errors[i]);
        let residual = objective.residual(i, value, bias);
        objective.weight(i) == 0.0 || !objective.loss(i, residual, width).is_zero()
    });
}
