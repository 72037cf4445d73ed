//! One thread's part of each pass over the rows.

use super::row::RowState;
use super::rows::Rows;
use crate::problem::Term;

#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    pub mu: f64,
    /// d + mu
    pub compliance: f64,
    /// The function is judged at this multiple.
    pub scale: f64,
}

/// Sums over the rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub loss: f64,
    /// Each loss less its row's part of the Lagrangian.
    pub slackness: f64,
    /// sum mu_i (beta_i - anchor_i)^2
    pub charge: f64,
}

impl Totals {
    pub fn plus(self, other: Self) -> Self {
        let loss = self.loss + other.loss;
        let slackness = self.slackness + other.slackness;
        Self {
            loss,
            slackness,
            charge: self.charge + other.charge,
        }
    }

    #[inline]
    pub fn add_row(&mut self, term: &Term, beta: f64, residual: f64, scale: f64) {
        let residual = residual - (scale - 1.0) * (term.t - residual);
        // Half of these comparisons go either way, so none may be a branch. `max` drops an infinite bound times 0.
        let loss = match term.d {
            0.0 => (term.hi * (residual - term.eps))
                .max(term.lo * (residual + term.eps))
                .max(0.0),
            d => {
                let beyond = residual - residual.max(-term.eps).min(term.eps);
                term.gain((beyond / d).max(term.lo).min(term.hi), residual)
            }
        };
        self.loss += loss;
        self.slackness += loss - term.gain(beta, residual);
    }
}

pub(super) struct Chunk<'a> {
    pub x: Rows<'a>,
    pub rows: &'a [usize],
    pub terms: &'a [Term],
    pub states: Vec<RowState>,
    pub active: Vec<u32>,
    /// Of the shrunk rows, when they were last read.
    pub shrunk_loss: f64,
    /// sum beta_i (x_i, 1)
    pub pull: Vec<f64>,
    /// The rows that the Hessian has yet to take in or, with a negative weight, to give up.
    pub changes: Vec<(usize, f64)>,
    pub curved: usize,
    /// The rows that a whole step takes to another piece of their loss.
    pub crossing: Vec<u32>,
}

impl Chunk<'_> {
    pub fn advance(
        &mut self,
        size: f64,
        Smoothing {
            mu,
            compliance,
            scale,
        }: Smoothing,
    ) -> Totals {
        let mut totals = Totals {
            loss: self.shrunk_loss,
            ..Totals::default()
        };
        let sigma = 1.0 / compliance;
        let mut pull = self.x.adder(&mut self.pull);
        for k in self.active.iter().map(|&k| k as usize) {
            let row = self.rows[k];
            let term = &self.terms[k];
            let state = &mut self.states[k];
            let (beta, piece) = state.after(size, term, sigma);
            state.residual -= size * state.change;
            if beta != state.beta {
                pull.add(row, beta - state.beta);
            }
            if piece.is_curved() != state.piece.is_curved() {
                self.changes.push((
                    row,
                    if piece.is_curved() {
                        state.weight
                    } else {
                        -state.weight
                    },
                ));
                self.curved = if piece.is_curved() {
                    self.curved + 1
                } else {
                    self.curved - 1
                };
            }
            state.beta = beta;
            state.piece = piece;
            totals.add_row(term, beta, state.residual, scale);
            totals.charge += (mu * beta - state.shift * state.weight).powi(2) / state.weight;
        }
        pull.finish();
        Totals {
            charge: totals.charge * sigma,
            ..totals
        }
    }

    pub fn unshrink(&mut self, function: &[f64], sigma: f64) -> bool {
        let before = self.active.len();
        let shrunk = (self.rows.iter().zip(&self.states)).filter(|(_, state)| state.is_shrunk);
        let mut values = self.x.values(shrunk.map(|(&row, _)| row), function);
        for (k, ((&row, term), state)) in
            (0..).zip(self.rows.iter().zip(self.terms).zip(&mut self.states))
        {
            if state.is_shrunk {
                state.residual = term.t - values.at(row);
                if state.after(0.0, term, sigma).1 != state.piece {
                    state.is_shrunk = false;
                    self.active.push(k);
                }
            }
        }
        self.active.len() > before
    }

    /// A row stays active if it is no further from a kink than `reach` and its own last move.
    pub fn move_anchor(&mut self, mu: f64, reach: f64) {
        let mut count = 0;
        self.active.resize(self.rows.len(), 0);
        self.shrunk_loss = 0.0;
        for (k, (term, state)) in (0..).zip(self.terms.iter().zip(&mut self.states)) {
            let distance = (state.residual.abs() - term.eps).abs();
            let moved = (state.residual - state.earlier).abs();
            state.shift = mu * state.beta / state.weight;
            state.earlier = state.residual;
            state.is_shrunk = !state.piece.is_curved() & (distance > reach + moved);
            self.shrunk_loss +=
                f64::from(u8::from(state.is_shrunk)) * term.gain(state.beta, state.residual);
            self.active[count] = k;
            count += usize::from(!state.is_shrunk);
        }
        self.active.truncate(count);
    }

    /// Finds how f changes and which rows cross. Returns the curvature of the others, over sigma.
    pub fn follow(&mut self, direction: &[f64], sigma: f64) -> f64 {
        self.crossing.clear();
        let mut curvature = 0.0;
        let rows = self.active.iter().map(|&k| self.rows[k as usize]);
        let mut changes = self.x.values(rows, direction);
        for &k in &self.active {
            let row = self.rows[k as usize];
            let term = &self.terms[k as usize];
            let state = &mut self.states[k as usize];
            state.change = changes.at(row);
            if state.after(1.0, term, sigma).1 != state.piece {
                self.crossing.push(k);
            } else {
                curvature += state.curvature(state.piece);
            }
        }
        curvature
    }

    /// What the crossing rows add to the slope and to the curvature, at a step of this size.
    pub fn bend(&self, size: f64, sigma: f64) -> (f64, f64) {
        self.crossing
            .iter()
            .fold((0.0, 0.0), |(slope, curvature), &k| {
                let state = &self.states[k as usize];
                let (beta, piece) = state.after(size, &self.terms[k as usize], sigma);
                (
                    slope - state.change * (beta - state.beta),
                    curvature + sigma * state.curvature(piece),
                )
            })
    }
}
