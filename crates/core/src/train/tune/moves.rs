//! Looks for a dual point that proves one row's sign, by steps on pairs of the rows near the margin.
//!
//! The row x joins the dual with the target 0, and its coefficient is pushed against the sign of f(x). The others make
//! up for it, and the dual rises by up to f(x)^2 / (2 S^2), where S is the distance from x to their span (Vapnik and
//! Chapelle 2000). Nothing here is trusted: `certify::optimum` proves the point or does not.

use std::sync::OnceLock;

use crate::certify::{Certificate, Moves};
use crate::gram::{Gram, PANEL_COLUMNS, Panel, Scratch};
use crate::problem::{Problem, Term};

const LEAST_POOL: usize = 256;
const MOST_POOL: usize = 2048;
const MOST_STEPS: usize = 600;
/// The search ends if `PATIENCE` more stretches like the last one would not gain enough.
const STRETCH: usize = 20;
const PATIENCE: f64 = 8.0;

/// The training rows whose coefficients may move.
pub(super) struct Pool<'a> {
    joint: &'a dyn Gram,
    certificate: &'a Certificate,
    has_bias: bool,
    /// Their places in the problem, rising, and in `joint`.
    rows: Vec<usize>,
    members: Vec<usize>,
    variables: Vec<Variable>,
    /// Rows of K among them, as they are needed.
    kept: Vec<OnceLock<Vec<f64>>>,
    panels: Vec<Panel<'a, f64>>,
    /// How many times as long as usual a search may go on.
    stamina: usize,
}

#[derive(Clone, Copy, Default)]
struct Variable {
    beta: f64,
    least: f64,
    greatest: f64,
    /// The dual's slope along it.
    slope: f64,
    /// The loss's own part of its curvature, and all of it.
    ridge: f64,
    curvature: f64,
}

impl<'a> Pool<'a> {
    /// The problem's row k is the row `members[k]` of `joint`.
    pub fn new(
        problem: &Problem,
        certificate: &'a Certificate,
        joint: &'a dyn Gram,
        members: &[usize],
        stamina: usize,
    ) -> Self {
        let variable = |k: usize| {
            let Term { t, lo, hi, d, .. } = problem.term_at_cost(k, problem.cost_of(k));
            let beta = certificate.beta[k];
            Variable {
                beta,
                least: lo,
                greatest: hi,
                slope: t - certificate.values[k] - d * beta,
                ridge: d,
                curvature: d,
            }
        };
        let all: Vec<Variable> = (0..problem.len()).map(variable).collect();
        let mut rows: Vec<usize> = (0..problem.len()).collect();
        rows.sort_by(|&a, &b| all[a].slope.abs().total_cmp(&all[b].slope.abs()));
        rows.truncate((2 * certificate.support.free).clamp(LEAST_POOL, MOST_POOL));
        rows.sort_unstable();
        let diagonal = problem.gram().diagonal();
        let with_kernel = |&k: &usize| Variable {
            curvature: all[k].ridge + diagonal[k],
            ..all[k]
        };
        let members = Vec::from_iter(rows.iter().map(|&k| members[k]));
        let panel = |columns| Panel::for_all_rows(joint, columns);
        Self {
            joint,
            certificate,
            has_bias: problem.has_bias(),
            panels: members.chunks(PANEL_COLUMNS).map(panel).collect(),
            members,
            stamina,
            variables: rows.iter().map(with_kernel).collect(),
            kept: rows.iter().map(|_| OnceLock::new()).collect(),
            rows,
        }
    }

    /// K between a row of `joint` and the pool.
    fn kernel_row(&self, row: usize) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.members.len() + 1);
        let mut scratch = Scratch::default();
        for (panel, columns) in self.panels.iter().zip(self.members.chunks(PANEL_COLUMNS)) {
            panel.sweep(&[row], &mut scratch, |_, found| {
                values.extend(&found[..columns.len()])
            });
        }
        values
    }

    /// Moves that gain more than `needed` at this row of `joint`, where f has this value.
    pub fn search(
        &self,
        row: usize,
        left_out: Option<usize>,
        value: f64,
        needed: f64,
    ) -> Option<Moves> {
        let own = left_out.map_or(0.0, |k| self.certificate.beta[k]);
        let mut gain = -own * value;
        if gain > needed {
            let others = Vec::new();
            return Some(Moves { own, others });
        }
        let mut ascent = Ascent::new(self, row, own, value);
        if let Some(Ok(place)) = left_out.map(|k| self.rows.binary_search(&k)) {
            let fixed = &mut ascent.variables[place];
            fixed.least = fixed.beta;
            fixed.greatest = fixed.beta;
        }
        for _ in 0..self.stamina * MOST_STEPS / STRETCH {
            let before = gain;
            for _ in 0..STRETCH {
                gain += ascent.step(2.0 * (needed - gain))?;
                if gain > needed {
                    return Some(ascent.moves());
                }
            }
            if gain + self.stamina as f64 * PATIENCE * (gain - before) < needed {
                break;
            }
        }
        None
    }
}

/// The pool's variables, then that of x, and without a bias one of no cost that takes up the sum.
struct Ascent<'a> {
    pool: &'a Pool<'a>,
    variables: Vec<Variable>,
    /// K between x and the pool, and then x itself.
    with_own: Vec<f64>,
}

impl<'a> Ascent<'a> {
    fn new(pool: &'a Pool<'a>, row: usize, beta: f64, value: f64) -> Self {
        let mut with_own = pool.kernel_row(row);
        with_own.push(pool.joint.enclose_closely(row, row).narrow().mid);
        let mut variables = pool.variables.clone();
        variables.push(Variable {
            beta,
            least: if value > 0.0 { f64::NEG_INFINITY } else { beta },
            greatest: if value > 0.0 { beta } else { f64::INFINITY },
            slope: -value,
            ridge: 0.0,
            curvature: with_own[pool.rows.len()],
        });
        if !pool.has_bias {
            variables.push(Variable {
                least: f64::NEG_INFINITY,
                greatest: f64::INFINITY,
                ..Variable::default()
            });
        }
        Self {
            pool,
            variables,
            with_own,
        }
    }

    /// K between one variable and all of them.
    fn kernel_row(&self, v: usize) -> Vec<f64> {
        let pool = self.pool;
        let mut row = Vec::with_capacity(self.variables.len());
        if v < pool.rows.len() {
            row.extend(pool.kept[v].get_or_init(|| pool.kernel_row(pool.members[v])));
            row.push(self.with_own[v]);
        } else if v == pool.rows.len() {
            row.extend(&self.with_own);
        }
        row.resize(self.variables.len(), 0.0);
        row
    }

    /// Moves the steepest variable with the partner that gains most, by no more than gains `enough`. Returns the gain.
    fn step(&mut self, enough: f64) -> Option<f64> {
        let room = |v: &Variable, toward: f64| match toward > 0.0 {
            true => v.greatest - v.beta,
            false => v.beta - v.least,
        };
        let mut first = None;
        let mut steepest = 0.0;
        let level = self.level();
        for (i, v) in self.variables.iter().enumerate() {
            let rise = v.slope - level;
            if rise.abs() > steepest && room(v, rise) > 0.0 {
                steepest = rise.abs();
                first = Some((i, rise.signum()));
            }
        }
        let (i, toward) = first?;
        let own = self.variables[i];
        let row = self.kernel_row(i);
        let mut best = None;
        let mut greatest_gain = 0.0;
        for (j, other) in self.variables.iter().enumerate() {
            let rise = toward * (own.slope - other.slope);
            let curvature = (own.curvature + other.curvature - 2.0 * row[j]).max(f64::MIN_POSITIVE);
            if rise <= 0.0 || rise * rise <= 2.0 * greatest_gain * curvature {
                continue;
            }
            let length = (rise / curvature)
                .min(2.0 * enough / rise)
                .min(room(&own, toward).min(room(other, -toward)));
            let gain = length * (rise - length * curvature / 2.0);
            if gain > greatest_gain {
                greatest_gain = gain;
                best = Some((j, toward * length));
            }
        }
        let (j, change) = best?;
        let other_row = self.kernel_row(j);
        for ((v, own), other) in self.variables.iter_mut().zip(&row).zip(&other_row) {
            v.slope -= change * (own - other);
        }
        for (k, change) in [(i, change), (j, -change)] {
            let v = &mut self.variables[k];
            v.beta = (v.beta + change).max(v.least).min(v.greatest);
            v.slope -= v.ridge * change;
        }
        Some(greatest_gain)
    }

    /// The mean slope of the variables that can move both ways, which stands for the change in the bias.
    fn level(&self) -> f64 {
        if !self.pool.has_bias {
            return 0.0;
        }
        let mut total = 0.0;
        let mut count = 0.0_f64;
        for v in self
            .variables
            .iter()
            .filter(|v| v.least < v.beta && v.beta < v.greatest)
        {
            total += v.slope;
            count += 1.0;
        }
        total / count.max(1.0)
    }

    fn moves(&self) -> Moves {
        let pool = self.pool;
        let has_moved = |&v: &usize| self.variables[v].beta != pool.variables[v].beta;
        let moved = (0..pool.rows.len()).filter(has_moved);
        Moves {
            own: self.variables[pool.rows.len()].beta,
            others: moved
                .map(|v| (pool.rows[v], self.variables[v].beta))
                .collect(),
        }
    }
}
