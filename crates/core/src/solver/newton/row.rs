//! One row's smoothed loss.
//!
//! A row of weight v has beta = clip(v sigma soft(r + shift)) at the residual r, where sigma = 1 / (d + mu) is for a row
//! of weight 1, shift = mu anchor / v, and `soft` takes eps off the size.

use crate::problem::Term;
use crate::vectors::Row;

#[derive(Clone, Copy)]
pub(super) struct RowState {
    pub weight: f64,
    pub residual: f64,
    pub shift: f64,
    pub beta: f64,
    /// Of f, along the direction.
    pub change: f64,
    /// The residual when the row was last shrunk or kept active.
    pub earlier: f64,
    pub piece: Piece,
    pub is_shrunk: bool,
}

/// Where a residual lies on its smoothed loss, as bits. With none but `BELOW_TUBE`, the loss is curved there.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Piece(u8);

impl Piece {
    pub const BELOW_TUBE: Self = Self(1);
    pub const IN_TUBE: Self = Self(2);
    pub const AT_LEAST: Self = Self(4);
    pub const AT_MOST: Self = Self(8);

    #[inline]
    pub fn with(self, other: Self, holds: bool) -> Self {
        Self(self.0 | (other.0 * u8::from(holds)))
    }

    #[inline]
    pub fn is_curved(self) -> bool {
        self.0 <= Self::BELOW_TUBE.0
    }
}

impl RowState {
    /// beta and its piece, after a step of this size.
    #[inline]
    pub fn after(&self, size: f64, term: &Term, sigma: f64) -> (f64, Piece) {
        let mut beyond = (self.residual - size * self.change) + self.shift;
        let mut piece = Piece(0);
        if term.eps > 0.0 {
            piece = piece
                .with(Piece::BELOW_TUBE, beyond < -term.eps)
                .with(Piece::IN_TUBE, beyond.abs() <= term.eps);
            beyond -= beyond.max(-term.eps).min(term.eps);
        }
        let beta = beyond * sigma * self.weight;
        let piece = piece
            .with(Piece::AT_LEAST, beta <= term.lo)
            .with(Piece::AT_MOST, beta >= term.hi);
        let beta = if beta > term.lo { beta } else { term.lo };
        (if beta < term.hi { beta } else { term.hi }, piece)
    }

    /// Along the direction, over sigma.
    #[inline]
    pub fn curvature(&self, piece: Piece) -> f64 {
        f64::from(u8::from(piece.is_curved())) * self.weight * self.change * self.change
    }
}

/// f(x), for w and then b.
#[inline]
pub(super) fn value(row: Row, function: &[f64]) -> f64 {
    row.dot(function) + function[function.len() - 1]
}

/// `sum += factor * (x, 1)`
#[inline]
pub(super) fn add_row(row: Row, factor: f64, sum: &mut [f64]) {
    row.add_to(factor, sum);
    sum[sum.len() - 1] += factor;
}
