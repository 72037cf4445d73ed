//! Kernel regression at lambda = 0: of the functions that minimise sum W_i (y_i - f(x_i))^2, the one of least norm.
//!
//! With H the centring on the weighted mean (the identity without a bias) and S = W^(1/2), the coefficients are
//! H' S (S H K H' S)^+ S H y. With explicit features X, w = (S H X)^+ S H y, which does not square the condition number.
//! Both pseudo-inverses drop what is below n times the rounding unit, relative to the largest.

use faer::{Mat, MatRef, Side};

use super::{Answer, Backend, Control, Status};
use crate::error::{Error, Result};
use crate::gram::check_dense_size;
use crate::problem::{Candidate, Problem};
use crate::stop::Stop;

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
        let problem = problem.clone();
        Ok(Answer::new(
            Status::Converged,
            Stop::current().wait_for(move || least_norm(&problem))??,
            0,
        ))
    }
}

fn least_norm(problem: &Problem) -> Result<Candidate> {
    let n = problem.len();
    let whitened = |columns: &[f64]| {
        let columns: Vec<f64> = columns
            .chunks(n)
            .flat_map(|column| problem.whitened(column))
            .collect();
        MatRef::from_column_major_slice(&columns, n, columns.len() / n).to_owned()
    };
    let (design, y) = (whitened(&problem.design()), whitened(problem.targets()));
    if design.ncols() == 0 {
        return Ok(Candidate::new().with_weights(Vec::new()));
    }
    if problem.narrow_features().is_some() {
        let svd = design
            .thin_svd()
            .map_err(|_| Error::new("the singular values did not converge"))?;
        return Ok(Candidate::new().with_weights(apply_inverse(
            svd.U(),
            svd.S().column_vector().iter(),
            svd.V(),
            &y,
        )));
    }
    let centred = whitened(
        &(0..n * n)
            .map(|k| design[(k / n, k % n)])
            .collect::<Vec<_>>(),
    );
    let eigen = centred
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::new("the eigenvalues did not converge"))?;
    let u = apply_inverse(eigen.U(), eigen.S().column_vector().iter(), eigen.U(), &y);
    let per_weight: Vec<f64> = (0..n).map(|i| u[i] / problem.weight(i).sqrt()).collect();
    let excess = problem.mean(&per_weight);
    Ok(Candidate::new().with_coefficients(
        (0..n)
            .map(|i| problem.weight(i) * (per_weight[i] - excess))
            .collect(),
    ))
}

/// (U diag(spectrum) V')^+ y
fn apply_inverse<'a>(
    u: MatRef<f64>,
    spectrum: impl Iterator<Item = &'a f64>,
    v: MatRef<f64>,
    y: &Mat<f64>,
) -> Vec<f64> {
    let (spectrum, along): (Vec<f64>, _) = (spectrum.copied().collect(), u.transpose() * y);
    let floor = y.nrows() as f64
        * f64::EPSILON
        * spectrum
            .iter()
            .fold(0.0, |largest, value| value.abs().max(largest));
    let inverted = |k: usize, _| {
        if spectrum[k].abs() > floor {
            along[(k, 0)] / spectrum[k]
        } else {
            0.0
        }
    };
    (v * Mat::from_fn(spectrum.len(), 1, inverted))
        .col_as_slice(0)
        .to_vec()
}
