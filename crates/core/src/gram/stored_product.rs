//! K c at every row of a stored symmetric matrix. A column is read as a row, whose entries lie side by side.

use super::{Gram, Product, StoredGram};
use crate::numeric::{Ball, Isa, Lanes, Routine, TINY, roundings, two_sum};

/// Columns whose terms are summed plainly, before that sum joins a compensated one.
const GROUP: usize = 16;
/// Rows whose sums stay in the nearest cache.
const ROWS: usize = 512;

impl StoredGram {
    /// For a matrix from [`of`](Self::of).
    pub(super) fn product(&self, columns: &[usize], coefficients: &[f64]) -> Product {
        let mut terms = Vec::from_iter(columns.iter().copied().zip(coefficients.iter().copied()));
        terms.retain(|&(_, c)| c != 0.0);
        let mut sums = [(); 4].map(|()| vec![0.0; self.len()]);
        for terms in terms.chunks(GROUP) {
            Isa::current().run(AddColumns {
                stored: self,
                terms,
                sums: &mut sums,
            });
        }
        let [mut values, lost, magnitudes, mut errors] = sums;
        // A group's products and additions, and a compensated sum (Ogita, Rump and Oishi 2005, proposition 4.5).
        let of_sum = roundings(GROUP + 3) + roundings(terms.len()).powi(2);
        let underflow = if terms.is_empty() { 0.0 } else { TINY };
        for i in 0..self.len() {
            values[i] += lost[i];
            errors[i] =
                (1.01 * (errors[i] + of_sum * magnitudes[i]) + underflow).min(f64::INFINITY);
        }
        // A checked matrix has its shift in the diagonal's radii, which are not stored.
        for (j, c) in terms {
            errors[j] = (Ball::exact(self.entry(j, j).radius) * c.abs() + errors[j]).upper();
        }
        Product {
            values,
            errors,
            magnitudes,
        }
    }
}

/// Plain loops, which the compiler widens for each instruction set.
struct AddColumns<'a> {
    stored: &'a StoredGram,
    terms: &'a [(usize, f64)],
    /// For each row: the sum, what its additions lost, the sum of magnitudes, and that of the terms' radii.
    sums: &'a mut [Vec<f64>; 4],
}

impl Routine<f64> for AddColumns<'_> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes<f64>>(self) {
        let [values, lost, magnitudes, errors] = self.sums;
        for start in (0..values.len()).step_by(ROWS) {
            let len = ROWS.min(values.len() - start);
            let mut part = [0.0; ROWS];
            let part = &mut part[..len];
            let (magnitudes, errors) =
                (&mut magnitudes[start..][..len], &mut errors[start..][..len]);
            for &(j, c) in self.terms {
                let (entries, radii) = self.stored.row(j);
                let (entries, radii) = (&entries[start..][..len], &radii[start..][..len]);
                for i in 0..len {
                    let term = entries[i] * c;
                    part[i] += term;
                    magnitudes[i] += term.abs();
                    errors[i] += StoredGram::radius(radii[i]) * c.abs();
                }
            }
            let (values, lost) = (&mut values[start..][..len], &mut lost[start..][..len]);
            for i in 0..len {
                let (sum, error) = two_sum(values[i], part[i]);
                values[i] = sum;
                lost[i] += error;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use num_rational::BigRational;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::gram::{Shape, VectorGram};
    use crate::numeric::ball_tests::{exact, holds};
    use crate::vectors::Vectors;

    #[test]
    fn a_product_holds_the_exact_one() {
        let len = ROWS + 9;
        let mut random = ChaCha8Rng::seed_from_u64(3);
        let x: Vec<f64> = (0..len).map(|_| random.random_range(-2.0..2.0)).collect();
        let shape = Shape::Polynomial {
            degree: 3,
            gamma: 1.0,
            coef0: 1.0,
        };
        let kernel = VectorGram::new(Arc::new(Vectors::dense(len, 1, x.clone())), shape);
        let stored = StoredGram::of(&(Arc::new(kernel) as Arc<dyn Gram>)).unwrap();
        // One column comes twice, as that of a dual point's correction does.
        let columns = Vec::from_iter((0..len).step_by(13).chain([26]));
        for scale in [1e7, 1e-310] {
            let c = Vec::from_iter(
                columns
                    .iter()
                    .map(|_| scale * random.random_range(-1.0..1.0)),
            );
            let found = stored.product(&columns, &c);
            for i in (0..len).step_by(52) {
                let entry = |j: usize| (exact(x[i]) * exact(x[j]) + exact(1.0)).pow(3);
                let truth: BigRational = columns
                    .iter()
                    .zip(&c)
                    .map(|(&j, &c)| entry(j) * exact(c))
                    .sum();
                let ball = Ball::new(found.values[i], found.errors[i]);
                assert!(holds(ball.cast(), &truth), "{scale} {i}");
                assert!(ball.radius <= 1e-10 * scale + 1e-300);
            }
        }
    }
}
