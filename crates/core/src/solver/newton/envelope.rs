//! The smoothed losses, and every pass over the rows.
//!
//! A row of weight v has beta = clip(v sigma soft(r + shift)) at the residual r, where sigma = 1 / (d + mu) is for a row
//! of weight 1, shift = mu anchor / v, and `soft` takes eps off the size. The rows go in bands of fixed size, whose sums
//! are added in order, so the thread count changes no digit.
//!
//! A row far out on a straight piece of its loss sleeps: its beta is taken as fixed, and no step reads it. That is a
//! guess, which `wake` checks before a subproblem counts as solved.

use rayon::prelude::*;

use crate::problem::Term;
use crate::solver::ascent::Dual;
use crate::vectors::{Row, Vectors, dot, sum_of};

/// The values in a band, unless its own vector of features would outweigh them.
const BAND_VALUES: usize = 1 << 15;
/// What a row costs beside its values, in values.
pub(super) const ROW_OVERHEAD: usize = 16;
/// A line search ends when the slope has fallen to this share.
const FLAT: f64 = 1e-3;

pub(super) struct Envelope<'a> {
    bands: Vec<Band<'a>>,
    smoothing: Smoothing,
}

#[derive(Clone, Copy)]
struct Smoothing {
    mu: f64,
    /// d + mu
    compliance: f64,
    /// The function is judged at this multiple.
    scale: f64,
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
    fn plus(self, other: Self) -> Self {
        let (loss, slackness) = (self.loss + other.loss, self.slackness + other.slackness);
        Self {
            loss,
            slackness,
            charge: self.charge + other.charge,
        }
    }

    #[inline]
    fn add_row(&mut self, term: &Term, beta: f64, residual: f64, scale: f64) {
        let residual = residual - (scale - 1.0) * (term.t - residual);
        // Half of these comparisons go either way, so none may be a branch. `max` drops an infinite bound times 0.
        let loss = match term.d {
            0.0 => (term.hi * (residual - term.eps))
                .max(term.lo * (residual + term.eps))
                .max(0.0),
            d => term.gain((residual / d).max(term.lo).min(term.hi), residual),
        };
        self.loss += loss;
        self.slackness += loss - term.gain(beta, residual);
    }
}

struct Band<'a> {
    x: &'a Vectors,
    rows: &'a [usize],
    terms: &'a [Term],
    states: Vec<State>,
    awake: Vec<u32>,
    /// Of the sleeping rows, when they were last read.
    sleeping_loss: f64,
    /// sum beta_i (x_i, 1)
    pull: Vec<f64>,
    /// The rows that the Hessian has yet to take in or, with a negative weight, to give up.
    changes: Vec<(usize, f64)>,
    curved: usize,
    /// The rows that a whole step takes to another piece of their loss.
    crossing: Vec<u32>,
}

#[derive(Clone, Copy)]
struct State {
    weight: f64,
    residual: f64,
    shift: f64,
    beta: f64,
    /// Of f, along the direction.
    change: f64,
    /// The residual when the row was last sent to sleep or kept awake.
    earlier: f64,
    piece: Piece,
    is_asleep: bool,
}

/// Where a residual lies on its smoothed loss, as bits. With none but `BELOW_TUBE`, the loss is curved there.
#[derive(Clone, Copy, PartialEq)]
struct Piece(u8);

impl Piece {
    const BELOW_TUBE: Self = Self(1);
    const IN_TUBE: Self = Self(2);
    const AT_LEAST: Self = Self(4);
    const AT_MOST: Self = Self(8);

    #[inline]
    fn with(self, other: Self, holds: bool) -> Self {
        Self(self.0 | (other.0 * u8::from(holds)))
    }

    #[inline]
    fn is_curved(self) -> bool {
        self.0 <= Self::BELOW_TUBE.0
    }
}

impl State {
    /// beta and its piece, after a step of this size.
    #[inline]
    fn after(&self, size: f64, term: &Term, sigma: f64) -> (f64, Piece) {
        let (mut beyond, mut piece) = ((self.residual - size * self.change) + self.shift, Piece(0));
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
    fn curvature(&self, piece: Piece) -> f64 {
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

impl<'a> Envelope<'a> {
    /// At the constant function `bias`, with the dual's point as the anchor. Nothing holds until the first [`advance`](Self::advance).
    pub fn new(dual: &'a Dual, x: &'a Vectors, bias: f64, mu: f64, scale: f64) -> Self {
        let row_cost = x.values().len() / x.len().max(1) + ROW_OVERHEAD;
        let count = (dual.len() * row_cost).div_ceil(BAND_VALUES.max(2 * x.width()));
        let len = dual.len().div_ceil(count.max(1)).max(1);
        let band = |(band, (rows, terms)): (usize, (&'a [usize], &'a [Term]))| {
            let state = |(i, term): (usize, &Term)| {
                let (weight, piece) = (dual.weight(i), Piece::IN_TUBE);
                let (residual, shift) = (term.t - bias, mu * dual.beta[i] / weight);
                State {
                    weight,
                    residual,
                    shift,
                    beta: 0.0,
                    change: 0.0,
                    earlier: residual,
                    piece,
                    is_asleep: false,
                }
            };
            let (states, pull) = (
                (band * len..).zip(terms).map(state).collect(),
                vec![0.0; x.width() + 1],
            );
            let (awake, changes, crossing) =
                ((0..rows.len() as u32).collect(), Vec::new(), Vec::new());
            Band {
                x,
                rows,
                terms,
                states,
                awake,
                sleeping_loss: 0.0,
                pull,
                changes,
                curved: 0,
                crossing,
            }
        };
        let bands = dual
            .rows
            .par_chunks(len)
            .zip(dual.terms.par_chunks(len))
            .enumerate()
            .map(band)
            .collect();
        Self {
            bands,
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

    /// The Hessian's factor for a curved row of weight 1.
    pub fn sigma(&self) -> f64 {
        1.0 / self.smoothing.compliance
    }

    pub fn beta(&self) -> Vec<f64> {
        self.bands
            .iter()
            .flat_map(|band| band.states.iter().map(|state| state.beta))
            .collect()
    }

    /// sum beta_i (x_i, 1)
    pub fn pull(&self) -> Vec<f64> {
        sum_of(self.bands.iter().map(|band| &band.pull[..]))
    }

    pub fn curved_count(&self) -> usize {
        self.bands.iter().map(|band| band.curved).sum()
    }

    /// The rows that make the Hessian, with their weights.
    pub fn curved_rows(&self) -> Vec<(usize, f64)> {
        let of_band = |band: &Band| {
            let curved = band
                .awake
                .iter()
                .map(|&k| k as usize)
                .filter(|&k| band.states[k].piece.is_curved());
            curved
                .map(|k| (band.rows[k], band.states[k].weight))
                .collect::<Vec<_>>()
        };
        self.bands
            .par_iter()
            .map(of_band)
            .collect::<Vec<_>>()
            .concat()
    }

    /// How the curved rows have changed since the last call: a negative weight leaves.
    pub fn take_changes(&mut self) -> Vec<(usize, f64)> {
        let mut changes =
            Vec::with_capacity(self.bands.iter().map(|band| band.changes.len()).sum());
        self.bands
            .iter_mut()
            .for_each(|band| changes.append(&mut band.changes));
        changes
    }

    /// Takes this much of the last direction, and brings beta up to date.
    pub fn advance(&mut self, size: f64) -> Totals {
        let smoothing = self.smoothing;
        let totals: Vec<Totals> = self
            .bands
            .par_iter_mut()
            .map(|band| band.advance(size, smoothing))
            .collect();
        totals.into_iter().fold(Totals::default(), Totals::plus)
    }

    /// Reads the sleeping rows. Returns whether one has left its piece, and is now awake.
    pub fn wake(&mut self, function: &[f64]) -> bool {
        let sigma = self.sigma();
        self.bands
            .par_iter_mut()
            .map(|band| band.wake(function, sigma))
            .reduce(|| false, |a, b| a | b)
    }

    /// After [`wake`](Self::wake): makes beta the anchor, narrows the band, and chooses the rows that sleep.
    pub fn move_anchor(&mut self, narrowing: f64, reach: f64) {
        let (reach, mu) = (reach * self.smoothing.mu, self.smoothing.mu / narrowing);
        self.smoothing = Smoothing {
            mu,
            compliance: mu,
            ..self.smoothing
        };
        self.bands
            .par_iter_mut()
            .for_each(|band| band.move_anchor(mu, reach));
    }

    /// Drops the rounding that the running values and sums have gathered.
    pub fn refresh(&mut self, function: &[f64]) {
        self.bands.par_iter_mut().for_each(|band| {
            band.pull.fill(0.0);
            for ((&row, term), state) in band.rows.iter().zip(band.terms).zip(&mut band.states) {
                (state.residual, state.beta) = (term.t - value(band.x.row(row), function), 0.0);
                state.is_asleep = false;
            }
            (band.awake, band.sleeping_loss) = ((0..band.rows.len() as u32).collect(), 0.0);
        });
    }

    /// The totals and the pull of beta as it is, computed afresh.
    pub fn audit(&self, function: &[f64]) -> (Totals, Vec<f64>) {
        let of_band = |band: &Band| {
            let (mut totals, mut pull) = (Totals::default(), vec![0.0; function.len()]);
            for ((&row, term), state) in band.rows.iter().zip(band.terms).zip(&band.states) {
                totals.add_row(
                    term,
                    state.beta,
                    term.t - value(band.x.row(row), function),
                    self.smoothing.scale,
                );
                if state.beta != 0.0 {
                    add_row(band.x.row(row), state.beta, &mut pull);
                }
            }
            (totals, pull)
        };
        let (totals, pulls): (Vec<Totals>, Vec<Vec<f64>>) =
            self.bands.par_iter().map(of_band).unzip();
        (
            totals.into_iter().fold(Totals::default(), Totals::plus),
            sum_of(pulls.iter().map(Vec::as_slice)),
        )
    }

    /// The best step up to 1 along a direction whose slope is minus `decrement`, and whether no row changes its piece.
    pub fn search(&mut self, direction: &[f64], decrement: f64) -> (f64, bool) {
        let (sigma, w) = (self.sigma(), &direction[..direction.len() - 1]);
        let curvatures: Vec<f64> = self
            .bands
            .par_iter_mut()
            .map(|band| band.aim(direction, sigma))
            .collect();
        let steady = dot(w, w) + sigma * curvatures.iter().sum::<f64>();
        let crossing: usize = self.bands.iter().map(|band| band.crossing.len()).sum();
        if crossing == 0 {
            return (1.0, true);
        }
        let bands_per_task = 2000 * self.bands.len() / crossing;
        // The slope is piecewise linear and rising: Newton's method finds its zero, within a shrinking bracket.
        let (mut below, mut above, mut size) = (0.0, 1.0, 1.0);
        for _ in 0..100 {
            let bands = self.bands.par_iter().with_min_len(bands_per_task.max(1));
            let parts: Vec<(f64, f64)> = bands.map(|band| band.bend(size, sigma)).collect();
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

impl Band<'_> {
    fn advance(
        &mut self,
        size: f64,
        Smoothing {
            mu,
            compliance,
            scale,
        }: Smoothing,
    ) -> Totals {
        let (mut totals, sigma) = (
            Totals {
                loss: self.sleeping_loss,
                ..Totals::default()
            },
            1.0 / compliance,
        );
        for k in self.awake.iter().map(|&k| k as usize) {
            let (row, term, state) = (self.rows[k], &self.terms[k], &mut self.states[k]);
            let (beta, piece) = state.after(size, term, sigma);
            state.residual -= size * state.change;
            if beta != state.beta {
                add_row(self.x.row(row), beta - state.beta, &mut self.pull);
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
            (state.beta, state.piece) = (beta, piece);
            totals.add_row(term, beta, state.residual, scale);
            totals.charge += (mu * beta - state.shift * state.weight).powi(2) / state.weight;
        }
        Totals {
            charge: totals.charge * sigma,
            ..totals
        }
    }

    fn wake(&mut self, function: &[f64], sigma: f64) -> bool {
        let before = self.awake.len();
        for (k, ((&row, term), state)) in
            (0..).zip(self.rows.iter().zip(self.terms).zip(&mut self.states))
        {
            if state.is_asleep {
                state.residual = term.t - value(self.x.row(row), function);
                if state.after(0.0, term, sigma).1 != state.piece {
                    state.is_asleep = false;
                    self.awake.push(k);
                }
            }
        }
        self.awake.len() > before
    }

    /// A row stays awake if it is no further from a kink than `reach` and its own last move.
    fn move_anchor(&mut self, mu: f64, reach: f64) {
        let mut count = 0;
        self.awake.resize(self.rows.len(), 0);
        self.sleeping_loss = 0.0;
        for (k, (term, state)) in (0..).zip(self.terms.iter().zip(&mut self.states)) {
            let (distance, moved) = (
                (state.residual.abs() - term.eps).abs(),
                (state.residual - state.earlier).abs(),
            );
            (state.shift, state.earlier) = (mu * state.beta / state.weight, state.residual);
            state.is_asleep = !state.piece.is_curved() & (distance > reach + moved);
            self.sleeping_loss +=
                f64::from(u8::from(state.is_asleep)) * term.gain(state.beta, state.residual);
            self.awake[count] = k;
            count += usize::from(!state.is_asleep);
        }
        self.awake.truncate(count);
    }

    /// Finds how f changes and which rows cross. Returns the curvature of the others, over sigma.
    fn aim(&mut self, direction: &[f64], sigma: f64) -> f64 {
        self.crossing.clear();
        let mut curvature = 0.0;
        for &k in &self.awake {
            let (row, term, state) = (
                self.rows[k as usize],
                &self.terms[k as usize],
                &mut self.states[k as usize],
            );
            state.change = value(self.x.row(row), direction);
            if state.after(1.0, term, sigma).1 != state.piece {
                self.crossing.push(k);
            } else {
                curvature += state.curvature(state.piece);
            }
        }
        curvature
    }

    /// What the crossing rows add to the slope and to the curvature, at a step of this size.
    fn bend(&self, size: f64, sigma: f64) -> (f64, f64) {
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
