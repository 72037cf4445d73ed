//! The sum of the smoothed losses, and every pass over the rows.
//!
//! The rows go in chunks of fixed size, whose sums are added in order, so the thread count changes no digit.
//!
//! A row far out on a straight piece of its loss is shrunk: its beta is taken as fixed, and no step reads it. That is a
//! guess, which `unshrink` checks before a subproblem counts as solved.

use rayon::prelude::*;

use super::chunk::{Chunk, Smoothing, Totals};
use super::row::{Piece, RowState};
use super::rows::Rows;
use crate::problem::Term;
use crate::solver::ascent::Dual;
use crate::vectors::{dot, sum_of};

/// The values in a chunk, unless its own vector of features would outweigh them.
const CHUNK_VALUES: usize = 1 << 15;
/// The rows in a chunk, where they are streamed.
const STREAMED_ROWS: usize = 2048;
/// What a row costs beside its values, in values.
pub(super) const ROW_OVERHEAD: usize = 16;
/// A line search ends when the slope has fallen to this fraction.
const FLAT: f64 = 1e-3;

pub(super) struct Envelope<'a> {
    x: Rows<'a>,
    chunks: Vec<Chunk<'a>>,
    smoothing: Smoothing,
}

impl<'a> Envelope<'a> {
    /// At the constant function `bias`, with the dual's point as the anchor. Nothing holds until the first [`advance`](Self::advance).
    pub fn new(dual: &'a Dual, x: Rows<'a>, bias: f64, mu: f64, scale: f64) -> Self {
        let count = match x {
            Rows::Held(x) => {
                let row_cost = x.values().len() / x.len().max(1) + ROW_OVERHEAD;
                (dual.len() * row_cost).div_ceil(CHUNK_VALUES.max(2 * x.width()))
            }
            Rows::Streamed(_) => dual.len().div_ceil(STREAMED_ROWS),
        };
        let len = dual.len().div_ceil(count.max(1)).max(1);
        let chunk = |(chunk, (rows, terms)): (usize, (&'a [usize], &'a [Term]))| {
            let state = |(i, term): (usize, &Term)| {
                let weight = dual.weight(i);
                let piece = Piece::IN_TUBE;
                let residual = term.t - bias;
                let shift = mu * dual.beta[i] / weight;
                RowState {
                    weight,
                    residual,
                    shift,
                    beta: 0.0,
                    change: 0.0,
                    earlier: residual,
                    piece,
                    is_shrunk: false,
                }
            };
            let states = (chunk * len..).zip(terms).map(state).collect();
            let pull = vec![0.0; x.width() + 1];
            let active = (0..rows.len() as u32).collect();
            let changes = Vec::new();
            let crossing = Vec::new();
            Chunk {
                x,
                rows,
                terms,
                states,
                active,
                shrunk_loss: 0.0,
                pull,
                changes,
                curved: 0,
                crossing,
            }
        };
        let chunks = dual
            .rows
            .par_chunks(len)
            .zip(dual.terms.par_chunks(len))
            .enumerate()
            .map(chunk)
            .collect();
        Self {
            x,
            chunks,
            smoothing: Smoothing {
                mu,
                compliance: dual.terms[0].d * dual.weight(0) + mu,
                scale,
            },
        }
    }

    pub fn has_anchor(&self) -> bool {
        self.smoothing.mu > 0.0
    }

    pub fn mu(&self) -> f64 {
        self.smoothing.mu
    }

    /// The Hessian's factor for a curved row of weight 1.
    pub fn sigma(&self) -> f64 {
        1.0 / self.smoothing.compliance
    }

    pub fn beta(&self) -> Vec<f64> {
        self.chunks
            .iter()
            .flat_map(|chunk| chunk.states.iter().map(|state| state.beta))
            .collect()
    }

    /// sum beta_i (x_i, 1)
    pub fn pull(&self) -> Vec<f64> {
        let sum = sum_of(self.chunks.iter().map(|chunk| &chunk.pull[..]));
        self.x.in_features(sum)
    }

    pub fn curved_count(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.curved).sum()
    }

    /// The rows that make the Hessian, with their weights.
    pub fn curved_rows(&self) -> Vec<(usize, f64)> {
        let of_band = |chunk: &Chunk| {
            let curved = chunk
                .active
                .iter()
                .map(|&k| k as usize)
                .filter(|&k| chunk.states[k].piece.is_curved());
            curved
                .map(|k| (chunk.rows[k], chunk.states[k].weight))
                .collect::<Vec<_>>()
        };
        self.chunks
            .par_iter()
            .map(of_band)
            .collect::<Vec<_>>()
            .concat()
    }

    /// How the curved rows have changed since the last call: a negative weight leaves.
    pub fn take_changes(&mut self) -> Vec<(usize, f64)> {
        let mut changes =
            Vec::with_capacity(self.chunks.iter().map(|chunk| chunk.changes.len()).sum());
        for chunk in &mut self.chunks {
            changes.append(&mut chunk.changes);
        }
        changes
    }

    /// Takes this much of the last direction, and brings beta up to date.
    pub fn advance(&mut self, size: f64) -> Totals {
        let smoothing = self.smoothing;
        let totals: Vec<Totals> = self
            .chunks
            .par_iter_mut()
            .map(|chunk| chunk.advance(size, smoothing))
            .collect();
        totals.into_iter().fold(Totals::default(), Totals::plus)
    }

    /// Reads the shrunk rows. Returns whether one has left its piece, and is now active.
    pub fn unshrink(&mut self, function: &[f64]) -> bool {
        let sigma = self.sigma();
        let function = &self.x.readable(function);
        self.chunks
            .par_iter_mut()
            .map(|chunk| chunk.unshrink(function, sigma))
            .reduce(|| false, |a, b| a | b)
    }

    /// After [`unshrink`](Self::unshrink): makes beta the anchor, narrows the band, and chooses the rows to shrink.
    pub fn move_anchor(&mut self, narrowing: f64, reach: f64) {
        let reach = reach * self.smoothing.mu;
        let mu = self.smoothing.mu / narrowing;
        self.smoothing = Smoothing {
            mu,
            compliance: mu,
            ..self.smoothing
        };
        self.chunks
            .par_iter_mut()
            .for_each(|chunk| chunk.move_anchor(mu, reach));
    }

    /// Drops the rounding that the running values and sums have gathered.
    pub fn refresh(&mut self, function: &[f64]) {
        let function = &self.x.readable(function);
        self.chunks.par_iter_mut().for_each(|chunk| {
            chunk.pull.fill(0.0);
            let mut values = chunk.x.values(chunk.rows.iter().copied(), function);
            for ((&row, term), state) in chunk.rows.iter().zip(chunk.terms).zip(&mut chunk.states) {
                state.residual = term.t - values.at(row);
                state.beta = 0.0;
                state.is_shrunk = false;
            }
            chunk.active = (0..chunk.rows.len() as u32).collect();
            chunk.shrunk_loss = 0.0;
        });
    }

    /// The totals and the pull of beta as it is, computed afresh.
    pub fn audit(&self, function: &[f64]) -> (Totals, Vec<f64>) {
        let function = &self.x.readable(function);
        let of_band = |chunk: &Chunk| {
            let mut totals = Totals::default();
            let mut pull = vec![0.0; function.len()];
            let mut adder = chunk.x.adder(&mut pull);
            let mut values = chunk.x.values(chunk.rows.iter().copied(), function);
            for ((&row, term), state) in chunk.rows.iter().zip(chunk.terms).zip(&chunk.states) {
                totals.add_row(
                    term,
                    state.beta,
                    term.t - values.at(row),
                    self.smoothing.scale,
                );
                if state.beta != 0.0 {
                    adder.add(row, state.beta);
                }
            }
            adder.finish();
            (totals, pull)
        };
        let (totals, pulls): (Vec<Totals>, Vec<Vec<f64>>) =
            self.chunks.par_iter().map(of_band).unzip();
        (
            totals.into_iter().fold(Totals::default(), Totals::plus),
            self.x.in_features(sum_of(pulls.iter().map(Vec::as_slice))),
        )
    }

    /// The best step up to 1 along a direction whose slope is minus `decrement`, and whether no row changes its piece.
    pub fn search(&mut self, direction: &[f64], decrement: f64) -> (f64, bool) {
        let sigma = self.sigma();
        let w = &direction[..direction.len() - 1];
        let direction = &self.x.readable(direction);
        let curvatures: Vec<f64> = self
            .chunks
            .par_iter_mut()
            .map(|chunk| chunk.follow(direction, sigma))
            .collect();
        let steady = dot(w, w) + sigma * curvatures.iter().sum::<f64>();
        let crossing: usize = self.chunks.iter().map(|chunk| chunk.crossing.len()).sum();
        if crossing == 0 {
            return (1.0, true);
        }
        let chunks_per_task = 2000 * self.chunks.len() / crossing;
        // The slope is piecewise linear and rising: Newton's method finds its zero, within a shrinking bracket.
        let mut below = 0.0;
        let mut above = 1.0;
        let mut size = 1.0;
        for _ in 0..100 {
            let chunks = self.chunks.par_iter().with_min_len(chunks_per_task.max(1));
            let parts: Vec<(f64, f64)> = chunks.map(|chunk| chunk.bend(size, sigma)).collect();
            let (slope, curvature) = parts
                .iter()
                .fold((size * steady - decrement, steady), |sum, part| {
                    (sum.0 + part.0, sum.1 + part.1)
                });
            *(if slope > 0.0 { &mut above } else { &mut below }) = size;
            if slope.abs() <= FLAT * decrement || below == above {
                break;
            }
            size = Some(size - slope / curvature)
                .filter(|&to| below < to && to < above)
                .unwrap_or(below.midpoint(above));
        }
        (size, false)
    }
}
