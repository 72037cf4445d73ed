//! Kernel regression at lambda = 0: of the functions that minimise sum W_i (y_i - f(x_i))^2, the one of least norm.
//!
//! With H the centring on the weighted mean (the identity without a bias) and S = W^(1/2), the coefficients are
//! H' S (S H K H' S)^+ S H y. With explicit features X, w = (S H X)^+ S H y, which does not square the condition number.
//! Both pseudo-inverses drop what is below n times the rounding unit, relative to the largest.
//!
//! There is no dual, so the answer is judged by its normal equations: the residual must be W-orthogonal to the
//! constant and to every column of K, or of X.

use faer::{Mat, Side};

use crate::certify::Verdict;
use crate::error::{Error, Result};
use crate::gram::{self, Definiteness, Gram, check_dense_size};
use crate::model::Proof;
use crate::numeric::sum;
use crate::problem::Function;
use crate::solver::Status;

pub(super) struct LeastSquares<'a> {
    pub gram: &'a dyn Gram,
    pub targets: Vec<f64>,
    /// All above 0.
    pub weights: Vec<f64>,
    pub has_bias: bool,
}

impl LeastSquares<'_> {
    /// The function, its bias, and how they were judged.
    pub fn solve(&self, tolerance: f64) -> Result<(Function, f64, Proof)> {
        let n = self.gram.len();
        let features = self.gram.features().map(|features| features.vectors).filter(|x| x.width() <= n);
        let width = features.map_or(n, |x| x.width());
        check_dense_size(4.0 * n as f64 * width as f64, "the pseudo-inverse at lambda = 0", "use a lambda above 0")?;
        let rows = features.map_or_else(|| gram::full(self.gram), |x| x.to_dense().values().to_vec());
        let design = Mat::from_fn(n, width, |i, j| rows[i * width + j]);
        drop(rows);
        let whitened = self.whitened(&design);
        let y = self.whitened(&Mat::from_fn(n, 1, |i, _| self.targets[i]));
        let unknowns =
            if features.is_some() { self.by_svd(&whitened, &y)? } else { self.by_eigenvalues(&whitened, &y)? };

        let values: Vec<f64> = (0..n).map(|i| sum((0..width).map(|j| design[(i, j)] * unknowns[j]))).collect();
        let bias = self.mean(|i| self.targets[i] - values[i]);
        let residual: Vec<f64> =
            (0..n).map(|i| self.weights[i].sqrt() * (self.targets[i] - values[i] - bias)).collect();
        let proof = self.judge(&whitened, &residual, y.norm_l2(), tolerance);
        Ok((
            if features.is_some() { Function::Weights(unknowns) } else { Function::Coefficients(unknowns) },
            bias,
            proof,
        ))
    }

    /// What H takes away.
    fn mean(&self, of: impl Fn(usize) -> f64) -> f64 {
        if !self.has_bias {
            return 0.0;
        }
        // Measured from the first entry, the mean of a constant is exact.
        let offsets = self.weights.iter().enumerate().map(|(i, weight)| weight * (of(i) - of(0)));
        of(0) + sum(offsets) / sum(self.weights.iter().copied())
    }

    /// S H times the matrix.
    fn whitened(&self, matrix: &Mat<f64>) -> Mat<f64> {
        let means: Vec<f64> = (0..matrix.ncols()).map(|j| self.mean(|i| matrix[(i, j)])).collect();
        Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| self.weights[i].sqrt() * (matrix[(i, j)] - means[j]))
    }

    fn by_svd(&self, x: &Mat<f64>, y: &Mat<f64>) -> Result<Vec<f64>> {
        if x.ncols() == 0 {
            return Ok(Vec::new());
        }
        let svd = x.thin_svd().map_err(|_| Error::new("the singular values did not converge"))?;
        let inverses = self.inverses(svd.S().column_vector().iter().copied().collect());
        let along = svd.U().transpose() * y;
        let w = svd.V() * Mat::from_fn(inverses.len(), 1, |k, _| inverses[k] * along[(k, 0)]);
        Ok(w.col_as_slice(0).to_vec())
    }

    fn by_eigenvalues(&self, half_whitened: &Mat<f64>, y: &Mat<f64>) -> Result<Vec<f64>> {
        let centred = self.whitened(&half_whitened.transpose().to_owned());
        let eigen =
            centred.self_adjoint_eigen(Side::Lower).map_err(|_| Error::new("the eigenvalues did not converge"))?;
        let inverses = self.inverses(eigen.S().column_vector().iter().copied().collect());
        let along = eigen.U().transpose() * y;
        let u = eigen.U() * Mat::from_fn(inverses.len(), 1, |k, _| inverses[k] * along[(k, 0)]);
        let per_weight = |i: usize| u[(i, 0)] / self.weights[i].sqrt();
        let excess = self.mean(per_weight);
        Ok(self.weights.iter().enumerate().map(|(i, weight)| weight * (per_weight(i) - excess)).collect())
    }

    fn inverses(&self, spectrum: Vec<f64>) -> Vec<f64> {
        let largest = spectrum.iter().fold(0.0, |largest, value| value.abs().max(largest));
        let floor = self.gram.len() as f64 * f64::EPSILON * largest;
        spectrum.into_iter().map(|value| if value.abs() > floor { 1.0 / value } else { 0.0 }).collect()
    }

    /// The residual's length along each column, over the length of y. No column's own size enters.
    fn judge(&self, columns: &Mat<f64>, residual: &[f64], y_length: f64, tolerance: f64) -> Proof {
        let along = |column: &[f64]| match faer::ColRef::from_slice(column).norm_l2() {
            0.0 => 0.0,
            length => sum(column.iter().zip(residual).map(|(x, r)| x / length * r)).abs(),
        };
        let constant: Vec<f64> = self.weights.iter().map(|weight| f64::from(self.has_bias) * weight.sqrt()).collect();
        let lengths = (0..columns.ncols()).map(|j| along(columns.col_as_slice(j))).chain([along(&constant)]);
        let worst = lengths.map(|length| if length.is_nan() { f64::INFINITY } else { length }).fold(0.0, f64::max);
        let relative = if worst == 0.0 { 0.0 } else { worst / y_length };
        let (verdict, note) = match self.gram.definiteness() {
            _ if !(relative.is_finite() && y_length.is_finite()) => {
                (Verdict::Failed, Some("the answer's values overflow"))
            }
            Definiteness::Unproven => (Verdict::NotPsd, Some("K is not known to be positive semi-definite")),
            _ if relative <= tolerance => (Verdict::Certified, None),
            _ => (Verdict::Uncertified, Some("K is too near to singular for lambda = 0; use a lambda above 0")),
        };
        Proof {
            verdict,
            solver: "pseudo-inverse".into(),
            status: Status::Converged,
            asked_gap: tolerance,
            primal: None,
            dual: None,
            gap: None,
            allowance: None,
            normal_equations: relative.is_finite().then_some(relative),
            support_vectors: None,
            note: note.map(Into::into),
        }
    }
}
