//! The values of a [`VectorGram`]: in blocks through panels, and one at a time in double-double.

use rayon::prelude::*;

use super::panel::{PANEL_COLUMNS, Panel, Scratch};
use super::{Definiteness, Features, Gram, Shape, VectorGram, norm_bound};
use crate::numeric::{Ball, BallSum, WideBall, two_sum};

impl Gram for VectorGram {
    fn len(&self) -> usize {
        self.vectors.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        let mut scratch = Scratch::default();
        // K is symmetric, so the shorter side can be the one that is packed. But a panel's worth of columns always
        // is, so that under a composed kernel too no digit of a predicted row depends on the other rows.
        let is_turned = columns.len() > PANEL_COLUMNS.max(rows.len());
        let (swept, packed, steps) = if is_turned {
            (columns, rows, [1, columns.len()])
        } else {
            (rows, columns, [columns.len(), 1])
        };
        for (part, packed) in packed.chunks(PANEL_COLUMNS).enumerate() {
            let panel = Panel::<f64>::new(self, packed);
            panel.sweep(swept, &mut scratch, |first, block| {
                for (a, values) in (first..).zip(block.chunks(panel.stride())) {
                    let out = &mut out[a * steps[0] + part * PANEL_COLUMNS * steps[1]..];
                    for (b, (&value, &j)) in values.iter().zip(packed).enumerate() {
                        out[b * steps[1]] = if j == swept[a] {
                            self.own_value(j)
                        } else {
                            value
                        };
                    }
                }
            });
        }
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        let mut scratch = Scratch::default();
        let sizes = self.sizes();
        for (start, packed) in (0..)
            .step_by(PANEL_COLUMNS)
            .zip(columns.chunks(PANEL_COLUMNS))
        {
            let panel = Panel::new(self, packed);
            panel.sweep_with_errors(self, rows, &mut scratch, |first, block, errors| {
                for ((a, values), error) in (first..).zip(block.chunks(panel.stride())).zip(errors)
                {
                    for ((out, &value), &j) in out[a * columns.len() + start..]
                        .iter_mut()
                        .zip(values)
                        .zip(packed)
                    {
                        *out = Ball::new(
                            value,
                            error.relative * value.abs() + error.absolute * sizes[j],
                        );
                    }
                }
            });
        }
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        let x = self.vectors.row(i);
        let z = self.vectors.row(j);
        let mut sum = BallSum::default();
        let x_error = self.error.of_row(x);
        let z_error = self.error.of_row(z);
        let parameter =
            |value: f64| WideBall::from(value) * Ball::new(1.0, self.parameter_error).cast();
        let Shape::Gaussian { gamma } = self.shape else {
            let (degree, gamma, coef0) =
                self.shape.as_polynomial().expect("there is no third kind");
            x.for_each_pair(z, |x, z| sum.add_product(x, z));
            let mut product = sum.wide();
            if !self.error.is_exact() {
                product = product.widened(
                    (Ball::exact(x_error) * (norm_bound(z) + z_error)
                        + Ball::exact(z_error) * norm_bound(x))
                    .upper(),
                );
            }
            return (product * parameter(gamma) + parameter(coef0)).powi(degree);
        };
        x.for_each_pair(z, |x, z| {
            if x == z {
                return;
            }
            let (high, low) = two_sum(x, -z);
            sum.add_product(high, high);
            if low != 0.0 {
                sum.add_product(2.0 * low, high);
                sum.add_product(low, low);
            }
        });
        let mut distance = sum.wide();
        if i != j && !self.error.is_exact() {
            let moved = Ball::exact(x_error) + z_error;
            distance = distance.widened((moved * (distance.narrow().sqrt() * 2.0 + moved)).upper());
        }
        (-distance * parameter(gamma)).exp()
    }

    fn diagonal(&self) -> Vec<f64> {
        (0..self.len())
            .into_par_iter()
            .with_min_len(4096)
            .map(|i| self.own_value(i))
            .collect()
    }

    fn definiteness(&self) -> Definiteness {
        Definiteness::ByConstruction
    }

    fn features(&self) -> Option<Features<'_>> {
        (self.shape == Shape::Linear).then(|| Features {
            vectors: &self.vectors,
            columns: self.columns.as_deref(),
            error: self.error,
        })
    }

    fn as_vector_gram(&self) -> Option<&VectorGram> {
        Some(self)
    }
}
