//! Kernel regression at lambda = 0: of the functions that minimise sum W_i (y_i - f(x_i))^2, the one of least norm.
//!
//! With H the centring on the weighted mean (the identity without a bias) and S = W^(1/2), the coefficients are
//! H' S (S H K H' S)^+ S H y. With explicit features X, w = (S H X)^+ S H y, which does not square the condition number.
//! Both pseudo-inverses drop what is below n times the rounding unit, relative to the largest.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{Mat, MatRef, Par};

use super::backend::{Answer, Backend};
use super::control::Control;
use super::status::Status;
use crate::error::{Error, Result};
use crate::gram::{Eigenpairs, Symmetric, check_dense_size, whole};
use crate::problem::{Candidate, Problem};
use crate::stop::Stop;
use crate::vectors::{add_scaled, dot};

/// From this many rows times columns squared, the singular values take long enough to share out.
const LARGE: f64 = 1e9;
/// Into how many pieces. It must not follow the thread count, since the pieces change digits.
const PIECES: usize = 8;

pub(crate) struct PseudoInverse;

impl Backend for PseudoInverse {
    fn name(&self) -> &str {
        "pseudo-inverse"
    }

    fn solve(&self, problem: &Problem, _: &mut Control) -> Result<Answer> {
        let width = problem
            .narrow_features()
            .map_or(problem.len(), |x| x.width());
        check_dense_size(
            4.0 * problem.len() as f64 * width as f64,
            "the pseudo-inverse at lambda = 0",
            "use a lambda above 0",
        )?;
        Stop::current().check()?;
        let candidate = if problem.narrow_features().is_some() {
            Candidate::new().with_weights(least_weights(problem)?)
        } else {
            Candidate::new().with_coefficients(least_coefficients(problem)?)
        };
        Ok(Answer::new(Status::Converged, candidate, 0))
    }
}

/// S H times each of these columns.
fn whitened(problem: &Problem, columns: &[f64]) -> Vec<f64> {
    let columns = columns.chunks(problem.len());
    columns
        .flat_map(|column| problem.whitened(column))
        .collect()
}

fn least_weights(problem: &Problem) -> Result<Vec<f64>> {
    let design = whitened(problem, &problem.design()?);
    let rows = problem.len();
    let width = design.len() / rows;
    if width == 0 {
        return Ok(Vec::new());
    }
    let decomposition = move || thin_svd(MatRef::from_column_major_slice(&design, rows, width));
    let (u, spectrum, v) = Stop::current().wait_for(decomposition)??;
    let y = problem.whitened(problem.targets());
    Ok(apply_inverse(
        |k| u.col_as_slice(k),
        &spectrum,
        |k| v.col_as_slice(k),
        &y,
    ))
}

/// U, the singular values and V, of a matrix that is no wider than it is tall.
fn thin_svd(matrix: MatRef<f64>) -> Result<(Mat<f64>, Vec<f64>, Mat<f64>)> {
    let (rows, width) = matrix.shape();
    let is_large = rows as f64 * (width as f64).powi(2) >= LARGE;
    let split = if is_large {
        Par::rayon(PIECES)
    } else {
        Par::Seq
    };
    let thin = ComputeSvdVectors::Thin;
    let mut scratch = MemBuffer::new(svd_scratch::<f64>(
        rows,
        width,
        thin,
        thin,
        split,
        Default::default(),
    ));
    let mut u = Mat::zeros(rows, width);
    let mut spectrum = Diag::zeros(width);
    let mut v = Mat::zeros(width, width);
    let stack = MemStack::new(&mut scratch);
    svd(
        matrix,
        spectrum.as_mut(),
        Some(u.as_mut()),
        Some(v.as_mut()),
        split,
        stack,
        Default::default(),
    )
    .map_err(|_| Error::new("the singular values did not converge"))?;
    Ok((u, spectrum.column_vector().iter().copied().collect(), v))
}

fn least_coefficients(problem: &Problem) -> Result<Vec<f64>> {
    let n = problem.len();
    let mut centred = whitened(problem, &whole(&**problem.gram())?);
    for i in 0..n {
        for j in 0..i {
            centred.swap(i * n + j, j * n + i);
        }
    }
    centred = whitened(problem, &centred);
    let Eigenpairs { values, vectors } = Symmetric::part_of(n, centred).eigenpairs()?;
    let y = problem.whitened(problem.targets());
    let u = apply_inverse(|k| &vectors[k], &values, |k| &vectors[k], &y);
    let per_weight: Vec<f64> = (0..n).map(|i| u[i] / problem.weight(i).sqrt()).collect();
    let excess = problem.mean(&per_weight);
    Ok((0..n)
        .map(|i| problem.weight(i) * (per_weight[i] - excess))
        .collect())
}

/// (U diag(spectrum) V')^+ y, from the columns of U and of V.
fn apply_inverse<'a>(
    u: impl Fn(usize) -> &'a [f64],
    spectrum: &[f64],
    v: impl Fn(usize) -> &'a [f64],
    y: &[f64],
) -> Vec<f64> {
    let largest = spectrum.iter().map(|value| value.abs()).fold(0.0, f64::max);
    let floor = y.len() as f64 * f64::EPSILON * largest;
    let mut solution = vec![0.0; spectrum.len()];
    for (k, value) in spectrum.iter().enumerate() {
        if value.abs() > floor {
            add_scaled(&mut solution, dot(u(k), y) / value, v(k));
        }
    }
    solution
}
