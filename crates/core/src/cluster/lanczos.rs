//! The leading eigenpairs of a symmetric operator of norm 1, by block Lanczos with thick restarts
//! (Wu and Simon, *Thick-restart Lanczos method for large symmetric eigenvalue problems*, 2000).
//!
//! The basis V grows by the residuals of the leading Ritz pairs of V'MV, which span the next Lanczos block.
//! A single vector would miss a repeated eigenvalue, and 1 is repeated once for each cluster that is cut off.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::error::Result;
use crate::gram::{Eigenpairs, Symmetric};
use crate::stop::Stop;
use crate::vectors::{add_scaled, dot};

/// Up to this size the basis is the whole space, which makes the method a dense one.
const DENSE_UP_TO: usize = 400;
/// Vectors beyond those asked for. They widen the gap that sets the rate of convergence.
const GUARDS: usize = 2;
const RESIDUAL: f64 = 1e-6;
const MAX_STEPS: usize = 1000;

pub(super) type Operator<'a> = dyn Fn(&[Vec<f64>]) -> Result<Vec<Vec<f64>>> + 'a;

pub(super) struct Leading {
    /// The pairs asked for, and estimates of a few more.
    pub pairs: Eigenpairs,
    pub has_converged: bool,
}

/// For each list of `weights`, that combination of the `vectors`.
fn combinations(vectors: &[Vec<f64>], weights: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let combination = |weights: &Vec<f64>| {
        let mut sum = vec![0.0; vectors[0].len()];
        for (&weight, vector) in weights.iter().zip(vectors) {
            add_scaled(&mut sum, weight, vector);
        }
        sum
    };
    weights.par_iter().map(combination).collect()
}

/// An orthonormal basis V, with MV and the lower triangle of V'MV.
#[derive(Default)]
struct Basis {
    vectors: Vec<Vec<f64>>,
    images: Vec<Vec<f64>>,
    projected: Vec<Vec<f64>>,
}

impl Basis {
    /// Adds what is new in `directions`, and says whether there was any.
    fn grow(&mut self, operator: &Operator, directions: Vec<Vec<f64>>) -> Result<bool> {
        let stop = Stop::current();
        let known = self.vectors.len();
        for mut direction in directions {
            stop.check()?;
            let before = dot(&direction, &direction).sqrt();
            // Twice is enough (Kahan and Parlett).
            for vector in self.vectors.iter().chain(&self.vectors) {
                let overlap = dot(vector, &direction);
                add_scaled(&mut direction, -overlap, vector);
            }
            let norm = dot(&direction, &direction).sqrt();
            if norm > 1e-8 * before {
                self.vectors
                    .push(direction.iter().map(|entry| entry / norm).collect());
            }
        }
        self.images.extend(operator(&self.vectors[known..])?);
        self.project();
        Ok(self.vectors.len() > known)
    }

    fn project(&mut self) {
        let row = |i: usize| {
            self.vectors[..=i]
                .iter()
                .map(|vector| dot(vector, &self.images[i]))
                .collect()
        };
        let rows: Vec<Vec<f64>> = (self.projected.len()..self.vectors.len())
            .into_par_iter()
            .map(row)
            .collect();
        self.projected.extend(rows);
    }

    fn ritz_pairs(&self) -> Result<Eigenpairs> {
        let size = self.vectors.len();
        let entry = |k: usize| self.projected[(k / size).max(k % size)][(k / size).min(k % size)];
        Symmetric::part_of(size, (0..size * size).map(entry).collect()).eigenpairs()
    }

    fn rotated(&self, weights: &[Vec<f64>]) -> Self {
        let vectors = combinations(&self.vectors, weights);
        let images = combinations(&self.images, weights);
        Self {
            vectors,
            images,
            projected: Vec::new(),
        }
    }
}

/// The most vectors in the basis, for this many pairs.
pub(super) fn basis_size(wanted: usize) -> usize {
    (4 * (wanted + GUARDS)).max(80)
}

pub(super) fn leading(
    operator: &Operator,
    len: usize,
    wanted: usize,
    seed: u64,
) -> Result<Leading> {
    let block = (wanted + GUARDS).min(len);
    let capacity = basis_size(wanted);
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let start = if len <= DENSE_UP_TO.max(capacity) {
        (0..len)
            .map(|k| (0..len).map(|i| f64::from(i == k)).collect())
            .collect()
    } else {
        (0..block)
            .map(|_| (0..len).map(|_| random.random_range(-1.0..1.0)).collect())
            .collect()
    };
    let mut basis = Basis::default();
    basis.grow(operator, start)?;
    let mut steps = 0;
    loop {
        Stop::current().check()?;
        let Eigenpairs {
            mut values,
            vectors: weights,
        } = basis.ritz_pairs()?;
        let Basis {
            vectors,
            images: mut residuals,
            ..
        } = basis.rotated(&weights[..block]);
        for k in 0..block {
            add_scaled(&mut residuals[k], -values[k], &vectors[k]);
        }
        let is_small = |residual: &Vec<f64>| dot(residual, residual).sqrt() <= RESIDUAL;
        let has_converged = residuals[..wanted].iter().all(is_small);
        if basis.vectors.len() + block > capacity && !has_converged {
            basis = basis.rotated(&weights[..capacity / 2]);
        }
        residuals.retain(|residual| !is_small(residual));
        steps += 1;
        if has_converged || steps == MAX_STEPS || !basis.grow(operator, residuals)? {
            values.truncate(block);
            return Ok(Leading {
                pairs: Eigenpairs { values, vectors },
                has_converged,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three rings of 200 nodes, each a walk whose eigenvalues are cos(2 pi k / 200).
    fn three_rings(block: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let neighbour = |i: usize, step: usize| i / 200 * 200 + (i + step) % 200;
        block
            .iter()
            .map(|v| {
                (0..600)
                    .map(|i| (v[neighbour(i, 1)] + v[neighbour(i, 199)]) / 2.0)
                    .collect()
            })
            .collect()
    }

    #[test]
    fn finds_every_copy_of_a_repeated_eigenvalue() {
        let Leading {
            pairs,
            has_converged,
        } = leading(&|block| Ok(three_rings(block)), 600, 9, 0).unwrap();
        assert!(has_converged);
        for (k, value) in pairs.values[..9].iter().enumerate() {
            let expected = if k < 3 {
                1.0
            } else {
                (std::f64::consts::TAU / 200.0).cos()
            };
            assert!((value - expected).abs() < 1e-8, "eigenvalue {k} is {value}");
        }
    }
}
