//! Weak duality for the kinds with a nu, derived from their primals in `problem::nu`.
//!
//! Each has one or two sides, s = 1 and s = -1. A side has rows, a price p and a level t, and with the residuals
//! r_i = aim_i - <w, phi_i> it adds  p s t + sum C_i (s (r_i - t))+  to |w|^2 / 2. The bias is the mean of the levels,
//! and half their distance is the width: epsilon, or -rho. Any 0 <= alpha_i <= C_i that sum to p make that at least
//! sum alpha_i s r_i, so with beta = s alpha,  P >= sum beta_i aim_i - |w(beta)|^2 / 2.
//!
//! ```text
//!             sides' rows     aim        p
//! nu-SVC      each class      0          m / 2
//! nu-SVR      all, twice      y          C m / 2
//! one-class   all             0          m
//! SVDD        all             K_ii / 2   1
//! ```
//!
//! For nu-SVR epsilon >= 0, so that its alphas need only sum to at most C m.

mod bounds;
mod levels;
mod repair;

pub(super) use bounds::{bounds, slackness};
pub(super) use levels::{bias_limits, extreme_bias};
pub(super) use repair::repair;

use rayon::prelude::*;

use crate::gram::Gram;
use crate::numeric::Ball;
use crate::problem::{Kind, Problem};

/// The sign of each side.
fn sides(problem: &Problem) -> &'static [f64] {
    if problem.kind().is_unsupervised() {
        &[1.0]
    } else {
        &[1.0, -1.0]
    }
}

fn rows_of(problem: &Problem, side: f64) -> impl Iterator<Item = usize> + Clone {
    let is_in = move |i: usize| problem.kind() == Kind::NuSvr || problem.targets()[i] == side;
    (0..problem.len()).filter(move |&i| problem.weight(i) > 0.0 && is_in(i))
}

/// A side's price over C, which is the weight of the rows that may lie beyond its level.
fn share_of_side(problem: &Problem) -> Ball {
    problem.nu_l() * (1.0 / sides(problem).len() as f64)
}

/// The sum of the sides' prices.
pub(super) fn mass(problem: &Problem) -> Ball {
    if problem.kind() == Kind::Svdd {
        1.0.into()
    } else {
        problem.nu_l() * problem.cost()
    }
}

/// K_ii / 2 at every row.
pub(super) fn half_diagonal(gram: &dyn Gram) -> Vec<Ball> {
    (0..gram.len())
        .into_par_iter()
        .with_min_len(256)
        .map(|i| gram.enclose_closely(i, i).narrow() * 0.5)
        .collect()
}

pub(super) fn aims(problem: &Problem) -> Vec<Ball> {
    match problem.kind() {
        Kind::Svdd => half_diagonal(&**problem.gram()),
        Kind::NuSvr => problem.targets().iter().map(|&y| y.into()).collect(),
        _ => vec![Ball::default(); problem.len()],
    }
}
