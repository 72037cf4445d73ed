//! A dense symmetric matrix and its eigenvalues.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};

use crate::data::memory;
use crate::error::{Error, ErrorKind, Result};
use crate::stop::Stop;

/// From this size the eigenvalues take long enough to share out, and to be worth stopping.
const LARGE: usize = 1000;
const WORK: &str = "the matrix's eigenvalues";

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

    /// Of `len` rows of `len` values that are symmetric already.
    pub fn copy_of(len: usize, values: &[f64]) -> Result<Self> {
        let mut copy = memory::with_capacity(len * len, WORK)?;
        copy.extend_from_slice(values);
        Ok(Self { len, values: copy })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    pub fn add_to_diagonal(&mut self, shift: f64) {
        for entry in self.values.iter_mut().step_by(self.len + 1) {
            *entry += shift;
        }
    }

    /// The matrix over a power of two that brings it near 1, where the solver's squares neither overflow nor vanish.
    fn balanced(self) -> Result<(Mat<f64>, f64)> {
        let magnitudes = self.values.iter().map(|value| value.abs());
        let greatest = magnitudes.fold(f64::MIN_POSITIVE, f64::max);
        let scale = greatest.log2().floor().min(1023.0).exp2();
        // Entries this small move no eigenvalue, and their products are subnormal, which is many times slower.
        let entry = |value: f64| if value.abs() < 1e-40 { 0.0 } else { value };
        let matrix = square(self.len, |i, j| {
            entry(self.values[j * self.len + i] / scale)
        })?;
        Ok((matrix, scale))
    }

    /// From the greatest to the least.
    pub fn eigenvalues(self) -> Result<Vec<f64>> {
        Ok(self.decompose(ComputeEigenvectors::No)?.0)
    }

    pub fn eigenpairs(self) -> Result<Eigenpairs> {
        let (values, vectors) = self.decompose(ComputeEigenvectors::Yes)?;
        let vectors = vectors.expect("they were asked for");
        memory::require(8.0 * (values.len() as f64).powi(2), WORK)?;
        let falling = (0..values.len()).rev();
        let vectors = falling.map(|k| vectors.col_as_slice(k).to_vec()).collect();
        Ok(Eigenpairs { values, vectors })
    }

    /// The eigenvalues fall, while the columns of the vectors go with them in rising order.
    fn decompose(self, wanted: ComputeEigenvectors) -> Result<(Vec<f64>, Option<Mat<f64>>)> {
        let len = self.len;
        let split = self.split();
        let (matrix, scale) = self.balanced()?;
        let mut vectors = match wanted {
            ComputeEigenvectors::Yes => Some(square(len, |_, _| 0.0)?),
            ComputeEigenvectors::No => None,
        };
        let needed = self_adjoint_evd_scratch::<f64>(len, wanted, split, Default::default());
        memory::require(needed.size_bytes() as f64, WORK)?;
        let mut scratch = MemBuffer::try_new(needed).map_err(refused)?;
        let decomposition = move || {
            let mut values = Diag::zeros(len);
            self_adjoint_evd(
                matrix.as_ref(),
                values.as_mut(),
                vectors.as_mut().map(Mat::as_mut),
                split,
                MemStack::new(&mut scratch),
                Default::default(),
            )
            .ok()?;
            let falling = values.column_vector().iter().rev();
            let values: Vec<f64> = falling.map(|value| value * scale).collect();
            let is_finite = values.iter().all(|value| value.is_finite());
            is_finite.then_some((values, vectors))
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
        let len = self.len;
        let split = self.split();
        let Eigenpairs { values, vectors } = self.eigenpairs()?;
        let rank = values.partition_point(|&value| value > 0.0);
        let mut factor = memory::with_capacity(len * rank, WORK)?;
        for (value, vector) in values[..rank].iter().zip(vectors) {
            factor.extend(vector.iter().map(|v| v * value.sqrt()));
        }
        let mut product = square(len, |_, _| 0.0)?;
        let product = Stop::current().wait_for(move || {
            let factor = MatRef::from_column_major_slice(&factor, len, rank);
            matmul(
                product.as_mut(),
                Accum::Replace,
                factor,
                factor.transpose(),
                1.0,
                split,
            );
            product
        })?;
        let mut values = memory::with_capacity(len * len, WORK)?;
        for j in 0..len {
            values.extend_from_slice(product.col_as_slice(j));
        }
        Ok(Self::part_of(len, values))
    }
}

fn square(len: usize, entry: impl FnMut(usize, usize) -> f64) -> Result<Mat<f64>> {
    memory::require(8.0 * (len as f64).powi(2), WORK)?;
    let mut matrix = Mat::new();
    matrix.try_reserve(len, len).map_err(refused)?;
    matrix.resize_with(len, len, entry);
    Ok(matrix)
}

fn refused<Cause>(_: Cause) -> Error {
    Error::new(format_args!("there is not enough memory for {WORK}"))
        .of_kind(ErrorKind::OutOfMemory)
}
