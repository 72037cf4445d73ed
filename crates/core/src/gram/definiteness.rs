//! A proof that a matrix is positive semi-definite (Rump, *Verification of positive definiteness*, BIT 46, 2006).
//!
//! Scale K to a unit diagonal, which keeps the signs of its eigenvalues. If floating Cholesky gets through that matrix
//! less s I, then L L' is within gamma_k of it in every entry, and so within n gamma_k in norm. With s above that and
//! the row sums of the entries' radii, the matrix is definite. A singular K passes only with its diagonal raised a little.
//!
//! A pivot that fails gives a vector v, whose v'Kv shows how much of a shift is needed at the least, or that none will do.

use rayon::prelude::*;

use super::{Gram, StoredGram};
use crate::data::memory;
use crate::error::Result;
use crate::numeric::{Ball, Isa, TINY, TiledCholesky, roundings};
use crate::stop::Stop;
use crate::vectors::dot;

/// The checker of proof files needs this many roundings a row left over.
const LEFT_FOR_THE_CHECKER: usize = 136;
/// The bound on the factor's roundings is for a diagonal near 1.
const MOST_SHIFT: f64 = 1e-3;
/// Of inverse iteration, which is slow where the shift is several times the eigenvalue.
const ITERATIONS: usize = 24;
/// These do for a matrix that is singular but for rounding, as most large ones are.
const ITERATIONS_AT_RESOLUTION: usize = 4;

/// The least s for exact entries.
pub(super) fn resolution(len: usize) -> f64 {
    len as f64 * roundings(TiledCholesky::rounding_count(len) + LEFT_FOR_THE_CHECKER)
}

/// 1 / sqrt(K_ii), and 0 where the diagonal is not above 0.
pub(super) fn unit_scales(matrix: &StoredGram) -> Vec<f64> {
    (0..matrix.len())
        .map(|i| matrix.entry(i, i).mid)
        .map(|own| if own > 0.0 { own.sqrt().recip() } else { 0.0 })
        .collect()
}

/// Whether every symmetric matrix within the enclosures is proved PSD after its diagonal is multiplied by 1 + `shift`.
pub fn is_definite_after(matrix: &StoredGram, shift: f64) -> Result<bool> {
    Ok(Prover::new(matrix)?.least_of(&[shift])?.is_some())
}

/// A unit vector v on some leading rows, for which v'Kv < 0 is proved.
#[derive(Debug, Clone, Copy)]
pub struct Witness {
    pub rows: usize,
    /// v'Kv, as computed.
    pub value: f64,
}

pub(super) struct Prover<'a> {
    matrix: &'a StoredGram,
    scales: Vec<f64>,
    /// s
    margin: f64,
    /// The greatest row sum of the scaled matrix's magnitudes, each taken as at most 1.
    pub norm: f64,
    factor: TiledCholesky,
    /// These two are of the last shift that failed.
    failing_direction: Vec<f64>,
    pub witness: Option<Witness>,
}

impl<'a> Prover<'a> {
    pub fn new(matrix: &'a StoredGram) -> Result<Self> {
        let len = matrix.len();
        memory::require(4.0 * (len as f64 + 200.0).powi(2), "the Cholesky factor")?;
        let scales = unit_scales(matrix);
        let of_row = |i: usize| {
            let (mut radii, mut norm) = (0.0, 0.0);
            for (entry, scale) in matrix.entries(i).zip(&scales) {
                // In this order no step overflows, unless the scaled entry does, and an underflow is negligible.
                radii += entry.radius * scales[i] * scale;
                norm += (entry.mid * scales[i] * scale).abs().min(1.0);
            }
            (f64::min(radii, f64::INFINITY), norm)
        };
        let greater = |a: (f64, f64), b: (f64, f64)| (a.0.max(b.0), a.1.max(b.1));
        let rows = (0..len).into_par_iter().with_min_len(64);
        let (radii, norm) = rows.map(of_row).reduce(|| (0.0, 1.0), greater);
        Ok(Self {
            matrix,
            scales,
            margin: resolution(len) + 1.01 * radii,
            norm,
            factor: TiledCholesky::new(len, Isa::current()),
            failing_direction: Vec::new(),
            witness: None,
        })
    }

    /// A shift that is proved: the first of these rising ones that may be, or twice that.
    pub fn least_of(&mut self, shifts: &[f64]) -> Result<Option<f64>> {
        let len = self.matrix.len();
        // A row whose diagonal is not above 0 must be all zeros. It then stands in the factor as one of the identity.
        let is_empty = |i: usize| self.matrix.entries(i).all(Ball::is_zero);
        if let Some(i) = (0..len).find(|&i| self.scales[i] == 0.0 && !is_empty(i)) {
            let own = self.matrix.entry(i, i);
            self.witness = (own.upper() < 0.0).then_some(Witness {
                rows: i + 1,
                value: own.mid,
            });
            return Ok(None);
        }
        let most = shifts.last().copied().unwrap_or(0.0);
        let mut needed = f64::NEG_INFINITY;
        for &shift in shifts.iter().filter(|shift| shift.abs() < MOST_SHIFT) {
            if shift < needed {
                continue;
            }
            // A late failure, as at a repeated row, keeps the rows before it. They only have less of a shift.
            let may_go_on = 4 * self.factor.factored() > len && 0.0 < shift && 2.0 * shift <= most;
            if may_go_on && self.extend(2.0 * shift)? {
                return Ok(Some(2.0 * shift));
            }
            self.factor.clear();
            if self.extend(shift)? {
                return Ok(Some(shift));
            }
            let direction = self.factor.failing_direction();
            let (form, unscaled) = self.quadratic_form(&direction);
            needed = needed.max(-form.upper() / dot(&direction, &direction));
            self.witness = (form.upper() < 0.0).then(|| Witness {
                rows: direction.len(),
                value: form.mid / unscaled,
            });
            self.failing_direction = direction;
        }
        Ok(None)
    }

    fn extend(&mut self, shift: f64) -> Result<bool> {
        let (len, values, scales) = (self.matrix.len(), self.matrix.values(), &self.scales[..]);
        let raise = shift - self.margin;
        let entry = |j: usize, i: usize| match values[j * len + i] * scales[j] * scales[i] {
            _ if i == j && scales[i] == 0.0 => 1.0,
            own if i == j => own + raise,
            other => other,
        };
        let stop = Stop::current();
        let is_definite = self.factor.extend(entry, || stop.check().is_ok());
        stop.check().map(|()| is_definite)
    }

    /// After a proof at this `shift`, where a lesser one failed: an estimate of K's least eigenvalue.
    pub fn least_eigenvalue(&mut self, shift: f64) -> Result<f64> {
        let mut iterations = ITERATIONS_AT_RESOLUTION;
        if shift > 16.0 * self.margin {
            // The factor's first rows may have less of a shift, and would then draw the vector away from K's own.
            self.factor.clear();
            if !self.extend(shift)? {
                let diagonal = (0..self.matrix.len()).map(|i| self.matrix.entry(i, i).mid);
                return Ok(-shift * diagonal.fold(0.0, f64::max));
            }
            iterations = ITERATIONS;
        }
        let mut direction = self.failing_direction.clone();
        direction.resize(self.matrix.len(), 0.0);
        for _ in 0..iterations {
            direction = self.factor.solve(direction);
            let length = dot(&direction, &direction).sqrt().max(f64::MIN_POSITIVE);
            for entry in &mut direction {
                *entry /= length;
            }
        }
        Ok(match self.quadratic_form(&direction) {
            (form, unscaled) if unscaled > 0.0 => form.mid / unscaled,
            _ => 0.0,
        })
    }

    /// v'Kv and v'v, for the v on some leading rows that has this `direction` in the scaled matrix.
    fn quadratic_form(&self, direction: &[f64]) -> (Ball, f64) {
        let v: Vec<f64> = direction
            .iter()
            .zip(&self.scales)
            .map(|(d, scale)| d * scale)
            .collect();
        // Each term is rounded in two products, and in two sums.
        let rate = roundings(2 * v.len() + 2);
        let of_row = |i: usize| {
            let (mut value, mut error) = (0.0, v.len() as f64 * TINY);
            for (entry, v) in self.matrix.entries(i).zip(&v) {
                value += entry.mid * v;
                error += (entry.radius + rate * entry.mid.abs() + TINY) * v.abs();
            }
            (value * v[i], error * v[i].abs() + TINY)
        };
        let rows = (0..v.len()).into_par_iter().with_min_len(64);
        let (values, errors): (Vec<f64>, Vec<f64>) = rows.map(of_row).unzip();
        let form = Ball::new(values.iter().sum(), 1.01 * errors.iter().sum::<f64>());
        (form, dot(&v, &v))
    }
}
