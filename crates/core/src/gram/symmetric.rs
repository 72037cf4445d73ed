//! A dense symmetric matrix and its eigenvalues.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use crate::error::{Error, Result};
use crate::stop::Stop;

/// From this size the eigenvalues take long enough to share out, and to be worth stopping.
const LARGE: usize = 1000;

pub struct Symmetric {
    len: usize,
    values: Vec<f64>,
}

/// Eigenvalues from the greatest to the least, each with its unit eigenvector.
pub struct Eigenpairs {
    pub values: Vec<f64>,
    pub vectors: Vec<Vec<f64>>,
}

impl Symmetric {
    /// The symmetric part, (A + A') / 2, of `len` rows of `len` values.
    pub fn part_of(len: usize, mut values: Vec<f64>) -> Self {
        assert_eq!(values.len(), len * len);
        for i in 0..len {
            for j in 0..i {
                let mean = values[i * len + j].midpoint(values[j * len + i]);
                (values[i * len + j], values[j * len + i]) = (mean, mean);
            }
        }
        Self { len, values }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    pub fn add_to_diagonal(&mut self, shift: f64) {
        self.values
            .iter_mut()
            .step_by(self.len + 1)
            .for_each(|entry| *entry += shift);
    }

    /// v'Av
    pub fn quadratic_form(&self, v: &[f64]) -> f64 {
        let product = |row: &[f64]| row.iter().zip(v).map(|(a, v)| a * v).sum::<f64>();
        self.values
            .chunks(self.len)
            .zip(v)
            .map(|(row, v)| v * product(row))
            .sum()
    }

    /// The matrix over a power of two that brings it near 1, where the solver's squares neither overflow nor vanish.
    fn balanced(&self) -> (Mat<f64>, f64) {
        let greatest = self
            .values
            .iter()
            .fold(f64::MIN_POSITIVE, |greatest, value| {
                greatest.max(value.abs())
            });
        let scale = greatest.log2().floor().min(1023.0).exp2();
        // Entries this small move no eigenvalue, and their products are subnormal, which is many times slower.
        let entry = |value: f64| if value.abs() < 1e-40 { 0.0 } else { value };
        (
            Mat::from_fn(self.len, self.len, |i, j| {
                entry(self.values[j * self.len + i] / scale)
            }),
            scale,
        )
    }

    /// From the greatest to the least.
    pub fn eigenvalues(&self) -> Result<Vec<f64>> {
        self.decompose(ComputeEigenvectors::No)
            .map(|(values, _)| values)
    }

    pub fn eigenpairs(&self) -> Result<Eigenpairs> {
        let (values, vectors) = self.decompose(ComputeEigenvectors::Yes)?;
        let vectors = vectors.expect("they were asked for");
        Ok(Eigenpairs {
            values,
            vectors: (0..self.len)
                .rev()
                .map(|k| vectors.col_as_slice(k).to_vec())
                .collect(),
        })
    }

    /// The eigenvalues fall, while the columns of the vectors go with them in rising order.
    fn decompose(&self, wanted: ComputeEigenvectors) -> Result<(Vec<f64>, Option<Mat<f64>>)> {
        let ((matrix, scale), len, split) = (self.balanced(), self.len, self.split());
        let decomposition = move || {
            let mut memory = MemBuffer::new(self_adjoint_evd_scratch::<f64>(
                len,
                wanted,
                split,
                Default::default(),
            ));
            let (mut values, stack) = (Diag::zeros(len), MemStack::new(&mut memory));
            let mut vectors = (wanted == ComputeEigenvectors::Yes).then(|| Mat::zeros(len, len));
            let target = vectors.as_mut().map(Mat::as_mut);
            self_adjoint_evd(
                matrix.as_ref(),
                values.as_mut(),
                target,
                split,
                stack,
                Default::default(),
            )
            .ok()?;
            let values: Vec<f64> = values
                .column_vector()
                .iter()
                .rev()
                .map(|value| value * scale)
                .collect();
            values
                .iter()
                .all(|value| value.is_finite())
                .then_some((values, vectors))
        };
        let found = if len < LARGE {
            decomposition()
        } else {
            Stop::current().wait_for(decomposition)?
        };
        found.ok_or_else(|| {
            Error::new("the matrix's eigenvalues overflow or do not converge; scale the data or the kernel")
        })
    }

    /// The pieces go to the threads at hand, but are cut by the matrix's size alone, so that the thread count changes no digit.
    fn split(&self) -> Par {
        if self.len < LARGE {
            Par::Seq
        } else {
            Par::rayon(4 * (self.len / LARGE).isqrt())
        }
    }

    /// The nearest positive semi-definite matrix in the Frobenius norm (Higham 1988): F F', where F holds
    /// sqrt(lambda) v for the positive eigenvalues.
    pub fn clipped(self) -> Result<Self> {
        let Eigenpairs { values, vectors } = self.eigenpairs()?;
        let positive = values.iter().zip(vectors).take_while(|pair| *pair.0 > 0.0);
        let factor: Vec<f64> = positive
            .flat_map(|(value, vector)| vector.into_iter().map(|v| v * value.sqrt()))
            .collect();
        let factor = MatRef::from_column_major_slice(&factor, self.len, factor.len() / self.len);
        let mut product = Mat::zeros(self.len, self.len);
        matmul(
            product.as_mut(),
            Accum::Replace,
            factor,
            factor.transpose(),
            1.0,
            self.split(),
        );
        Ok(Self::part_of(
            self.len,
            (0..self.len)
                .flat_map(|j| product.col_as_slice(j))
                .copied()
                .collect(),
        ))
    }
}
