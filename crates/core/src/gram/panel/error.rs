//! A priori bounds on the error of a panel's values in f64. They hold for any order of summation, fused or not.
//!
//! With k terms in a product, gamma_k as in Higham 2002, section 3.1, and t = gamma |x - z|^2:
//!
//! - A polynomial's base is off by at most gamma_(k+2) m_i m_j, with m^2 = gamma |x|^2 + coef0, by Cauchy and Schwarz.
//!   Its power is then off by at most degree (gamma_(k+2) + 2 u) s_i s_j, with the sizes s = m^degree.
//! - From norms about a centre, t is off by at most gamma_(k+10) gamma (|x| + |z|)^2, which is exp's relative error.
//! - From differences, t is off by at most B t, with B = gamma_(k+10). Since t exp(-t) <= 8 exp(-t) + exp(-9), the
//!   value's error has a relative part and a small absolute one. A sparse distance that was not computed again is
//!   above a 16th of the norms' sum, so the same holds with 33 B.
//! - A sum in integers is exact, so the bounds hold with k = 0, and the features' deviation from their multiples is
//!   added (Lemma 21 of docs/proofs.md).

use super::common::NEAR;
use super::{Engine, Levels, Panel, Scratch};
use crate::gram::{Gram, Shape, VectorGram};
use crate::numeric::{Decay, FAR_FROM_UNDERFLOW, Isa, TINY, UNIT, compounded, roundings};

/// Of our exp; see `numeric::Gaussian`. Its floor is 2^-898.
const EXP_ERROR: RowError = RowError {
    relative: 8.0 * UNIT,
    absolute: 1e-270,
};
/// Beyond the square of this exponent, the true and the computed value are both below that floor.
const OUT_OF_REACH: f64 = 30.0;

/// Each value K_ij of a row is within `relative` |K_ij| + `absolute` s_j of the truth.
#[derive(Clone, Copy, Default)]
pub struct RowError {
    pub relative: f64,
    pub absolute: f64,
}

impl<'a> Panel<'a, f64> {
    /// As [`new`](Self::new), but in integers where that is exact.
    pub(in crate::gram) fn for_proofs(gram: &'a VectorGram, columns: &[usize], isa: Isa) -> Self {
        Self::counted(gram, columns, isa).unwrap_or_else(|| Self::with_isa(gram, columns, isa))
    }

    /// For any matrix, where no row's digits need be those that it would have without the others.
    pub(crate) fn for_all_rows(gram: &'a dyn Gram, columns: &[usize]) -> Self {
        match gram.as_vector_gram() {
            Some(tuned) => Self::for_proofs(tuned, columns, Isa::current()),
            None => Self::new(gram, columns),
        }
    }

    /// As [`sweep`](Self::sweep), with each row's error. `gram` is the matrix that the panel is of.
    pub(in crate::gram) fn sweep_with_errors(
        &self,
        gram: &VectorGram,
        rows: &[usize],
        scratch: &mut Scratch<f64>,
        mut visit: impl FnMut(usize, &[f64], &[RowError]),
    ) {
        let mut errors = Vec::new();
        self.sweep_with_norms(rows, scratch, |first, block, norms| {
            errors.clear();
            for (k, &i) in rows[first..][..block.len() / self.stride()]
                .iter()
                .enumerate()
            {
                errors.push(self.row_error(gram, i, || norms[k]));
            }
            visit(first, block, &errors);
        });
    }

    fn row_error(&self, gram: &VectorGram, i: usize, squared_norm: impl Fn() -> f64) -> RowError {
        let (vectors, shape) = gram.parts();
        let stored = vectors.row(i).values.len();
        let (terms, spread, from_differences) = match &self.engine {
            // A sparse row may have further entries beyond the panel's depth.
            Engine::Dense(panel, _) => {
                let terms = if vectors.is_sparse() {
                    panel.depth() + stored
                } else {
                    stored
                };
                (
                    terms,
                    panel.spread(),
                    panel.spread().is_none().then_some(1.0),
                )
            }
            Engine::Sparse(panel, _) => {
                let is_mended = panel.spread.is_some_and(|spread| spread > NEAR);
                (
                    stored + self.longest,
                    panel.spread,
                    is_mended.then_some(2.0 * NEAR + 1.0),
                )
            }
            Engine::Indicator(..) | Engine::Levels(..) => (0, None, Some(1.0)),
            Engine::Table(..) | Engine::Blocks(..) => {
                unreachable!("a vector kernel has one of the others")
            }
        };
        let Shape::Gaussian { gamma } = shape else {
            let degree = shape
                .as_polynomial()
                .map_or(1.0, |(degree, ..)| f64::from(degree));
            let deviation = match self.engine {
                Engine::Levels(..) => Levels::DEVIATION,
                _ => 0.0,
            };
            let of_base = roundings(terms + 7)
                + 2.0 * (gram.error.relative + deviation)
                + gram.parameter_error;
            return RowError {
                relative: 0.0,
                absolute: compounded(degree * of_base) * gram.sizes()[i],
            };
        };
        let rate = roundings(terms + 10);
        let by_norms = spread.map(|spread| {
            let row = (gamma * squared_norm()).sqrt();
            let columns = spread.sqrt();
            let reach = if spread <= NEAR {
                row.min(columns + OUT_OF_REACH)
            } else {
                row
            };
            (rate * (reach + columns).powi(2), 0.0)
        });
        // The terms of higher order are negligible only while B t is small for every t within reach.
        let by_differences = from_differences
            .map(|factor| factor * rate)
            .filter(|&b| b < 1e-6)
            .map(|b| (8.0 * b, 1.3e-4 * b));
        let best = by_norms
            .into_iter()
            .chain(by_differences)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (relative, absolute) = best
            .filter(|_| gamma >= FAR_FROM_UNDERFLOW)
            .unwrap_or((f64::INFINITY, 0.0));
        // exp(-s^2) has a slope below 1, and a column within reach is no longer than this row and that reach together.
        let moved = gamma.sqrt() * 2.0 * gram.error.of_row(vectors.row(i))
            + gram.error.relative * 2.0 * OUT_OF_REACH;
        let (relative, absolute) = match &self.engine {
            // Its values are products of three of the library's.
            Engine::Indicator(..) => (
                relative + roundings(18),
                absolute + Decay::<f64>::LEAST_FACTOR,
            ),
            Engine::Levels(panel, _) => (relative, absolute + gamma.sqrt() * panel.displacement(i)),
            _ => (relative, absolute),
        };
        RowError {
            // A product that is subnormal would cost some CPUs as much as the row's values do.
            relative: compounded(relative + EXP_ERROR.relative + gamma.max(1.0) * (8.0 * TINY)),
            absolute: 1.01 * (absolute + EXP_ERROR.absolute + moved + gram.parameter_error),
        }
    }
}
