//! Chooses the last digits of the coefficients, where f(x) is so small a difference of large terms that rounding each
//! of them on its own spoils the margins. A polynomial kernel on unscaled features is the usual case.
//!
//! On the optimal face, the free variables and the bias solve (K_FF + d) beta + b = t - eps sign(beta), sum beta = 0.
//! Iterative refinement solves that with residuals in double-double. Its back substitution rounds one unknown at a time,
//! the coarsest first, and those that follow make up for it. That is the nearest plane method for the closest point of
//! a lattice (Babai 1986), and it leaves far less than one rounding because K's columns are nearly parallel.

use nalgebra::{DMatrix, DVector};

use crate::gram::products_closely;
use crate::numeric::sum;
use crate::problem::{Candidate, Loss};
use crate::solver::ascent::{Dual, is_free, slope_offsets, smooth_reach};
use crate::solver::spread::spread;

const ROUNDS: usize = 5;
/// The factorisation of this many takes a fraction of a second.
const MOST_FREE: usize = 1000;

/// The best answer on the face of the dual's point, if it lies within that face. `bias` is a guess.
pub(super) fn refined(dual: &Dual, bias: f64, gap: f64) -> Option<Candidate> {
    let free: Vec<usize> = (0..dual.len())
        .filter(|&i| is_free(&dual.terms[i], dual.beta[i]))
        .collect();
    if dual.features().is_some()
        || dual.problem.nu().is_some()
        || !(1..=MOST_FREE).contains(&free.len())
    {
        return None;
    }
    let face = Face::of(dual, free, gap);
    let mut unknowns: Vec<f64> = face.free.iter().map(|&i| dual.beta[i]).collect();
    unknowns.extend(dual.equalities.sum.map(|_| bias));
    let mut beta = dual.beta.clone();
    let system = RoundedSolver::of(face.matrix(), &unknowns);
    for _ in 0..ROUNDS {
        let bias = unknowns.get(face.free.len()).copied().unwrap_or(0.0);
        let residuals = face.residuals(&beta, bias)?;
        if residuals
            .iter()
            .all(|residual| residual.abs() <= face.clearance)
        {
            // Repeated rows would round their shares, so the first of them takes the whole coefficient.
            let coefficients = spread(dual.problem.len(), &dual.rows, beta.iter().copied());
            return Some(dual.point(&beta).with_coefficients(coefficients));
        }
        system.correct(&mut unknowns, residuals);
        for (&i, &new) in face.free.iter().zip(&unknowns) {
            let (bottom, top) = smooth_reach(&dual.terms[i], beta[i]);
            beta[i] = (bottom < new && new < top).then_some(new)?;
        }
    }
    None
}

/// An equation for each free variable, and with a bias one more for the sum.
struct Face<'d, 'a> {
    dual: &'d Dual<'a>,
    free: Vec<usize>,
    /// How far each value aims at the side where there is no loss. It costs only its beta there, and C on the other.
    clearance: f64,
    /// Brings the sum to the scale of the values.
    weight_of_sum: f64,
}

impl<'d, 'a> Face<'d, 'a> {
    fn of(dual: &'d Dual<'a>, free: Vec<usize>, gap: f64) -> Self {
        let gains = dual
            .terms
            .iter()
            .zip(&dual.beta)
            .map(|(term, &beta)| term.gain(beta, term.t));
        // D is at least half of these gains, so twice the clearance costs at most half of the gap.
        let clearance = gap * sum(gains) / (8.0 * dual.mass());
        Self {
            dual,
            free,
            clearance,
            weight_of_sum: dual.target_scale / dual.mass(),
        }
    }

    fn rows(&self) -> Vec<usize> {
        self.free.iter().map(|&i| self.dual.rows[i]).collect()
    }

    fn matrix(&self) -> DMatrix<f64> {
        let rows = self.rows();
        let len = self.free.len();
        let mut matrix = self.dual.problem.kernel_block(&rows, &rows);
        for (k, &i) in self.free.iter().enumerate() {
            matrix[(k, k)] += self.dual.terms[i].d;
        }
        if self.dual.equalities.sum.is_some() {
            matrix = matrix
                .insert_column(len, 1.0)
                .insert_row(len, self.weight_of_sum);
            matrix[(len, len)] = 0.0;
        }
        matrix
    }

    /// It gives up on an interrupt.
    fn residuals(&self, beta: &[f64], bias: f64) -> Option<Vec<f64>> {
        let Self { dual, .. } = self;
        let (support, used): (Vec<usize>, Vec<f64>) = dual
            .rows
            .iter()
            .copied()
            .zip(beta.iter().copied())
            .filter(|&(_, beta)| beta != 0.0)
            .unzip();
        let values = products_closely(dual.gram, &self.rows(), &support, &[&used])
            .ok()?
            .remove(0)
            .values;
        let clearance = match dual.problem.loss() {
            // These have no side that is free of loss.
            Loss::Squared | Loss::Huber(_) | Loss::Quantile(_) => 0.0,
            _ => self.clearance,
        };
        let of_free = self.free.iter().zip(values).map(|(&i, value)| {
            let term = &dual.terms[i];
            term.t + slope_offsets(term, beta[i]).0 - term.d * beta[i] - (value + bias)
                + clearance.copysign(beta[i])
        });
        Some(
            of_free
                .chain(
                    dual.equalities
                        .sum
                        .map(|_| -self.weight_of_sum * dual.equalities.excess(beta)),
                )
                .collect(),
        )
    }
}

/// The QR factors of a matrix whose columns are sorted by how much their unknown's last digit moves the equations.
struct RoundedSolver {
    order: Vec<usize>,
    factors: nalgebra::QR<f64, nalgebra::Dyn, nalgebra::Dyn>,
    triangle: DMatrix<f64>,
}

impl RoundedSolver {
    fn of(matrix: DMatrix<f64>, unknowns: &[f64]) -> Self {
        let coarseness: Vec<f64> = matrix
            .column_iter()
            .zip(unknowns)
            .map(|(column, x)| column.norm() * x.abs())
            .collect();
        let mut order: Vec<usize> = (0..unknowns.len()).collect();
        order.sort_by(|&a, &b| coarseness[a].total_cmp(&coarseness[b]));
        let factors = matrix.select_columns(&order).qr();
        Self {
            order,
            triangle: factors.r(),
            factors,
        }
    }

    fn correct(&self, unknowns: &mut [f64], residuals: Vec<f64>) {
        let mut left = DVector::from_vec(residuals);
        self.factors.q_tr_mul(&mut left);
        for (k, &place) in self.order.iter().enumerate().rev() {
            let rounded = unknowns[place] + left[k] / self.triangle[(k, k)];
            left.axpy(unknowns[place] - rounded, &self.triangle.column(k), 1.0);
            unknowns[place] = rounded;
        }
    }
}
