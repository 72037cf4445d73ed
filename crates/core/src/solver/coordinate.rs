//! The `coordinate` backend: dual coordinate ascent for explicit features, with the exact free bias.
//!
//! With w = sum beta_i x_i at hand, the best step in one beta_i costs one row (Hsieh et al., "A dual
//! coordinate descent method for large-scale linear SVM", 2008). Single steps break S = sum beta = 0,
//! so that is enforced by the method of multipliers: the objective gets -b S - rho S^2 / 2, and after
//! each pass b moves by rho S. The features are taken about their mean m, without forming x - m:
//! that changes nothing where S = 0, and removes the direction in which they are most alike.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ascent::{
    ActiveSet, Dual, Finish, Halt, SolveState, in_stages, slope_offsets, sums, with_dual,
};
use super::backend::Backend;
use super::capabilities::Capabilities;
use super::driver::{Alone, Driver, End, Route};
use super::settings::{Settings, is_stock, overlay};
use super::status::Status;
use crate::error::Result;
use crate::numeric::{prefetch, sum};
use crate::problem::{Problem, Term};
use crate::vectors::{Row, Vectors, dot};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Coordinate {
    /// The budget, in readings of all the data. Passes over a shrunken set count for their share.
    passes: u64,
    shrinking: bool,
    seed: u64,
}

impl Coordinate {
    pub const fn with_passes(passes: u64) -> Self {
        Self {
            passes,
            shrinking: true,
            seed: 0,
        }
    }

    pub fn build(settings: &Settings) -> Result<Box<dyn Backend>> {
        // There is no library behind this backend, so its stock settings are its defaults.
        is_stock(settings)?;
        Ok(Box::new(Alone(overlay(
            Self::with_passes(100_000),
            settings,
        )?)))
    }
}

impl Route for Coordinate {
    fn name(&self) -> &str {
        "coordinate"
    }

    fn capabilities(&self) -> Capabilities {
        let no_hard_margin = Some("it cannot tell in good time that classes overlap; use `smo`");
        Capabilities {
            needs_features: true,
            no_hard_margin,
            ..Capabilities::default()
        }
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        with_dual(problem, driver, true, |state| {
            let mut active = ActiveSet::<f64>::whole(&state.dual, 0, false)?;
            let mut passes = Passes::new(&state.dual, *self);
            let finish = Finish {
                rescale: true,
                tolerance: None,
            };
            let first_review = 100 * passes.size;
            in_stages(
                state,
                &mut active,
                finish,
                first_review,
                |state, active, tolerance| passes.solve(state, active, tolerance),
            )
        })
    }
}

/// All that a step needs of one variable, side by side in memory.
#[derive(Clone, Copy)]
struct Variable<'a> {
    variable: usize,
    row: Row<'a>,
    term: Term,
    beta: f64,
    /// x.m
    along_mean: f64,
    /// |x - m|^2 + d + rho
    curvature: f64,
}

struct Passes<'a> {
    options: Coordinate,
    x: &'a Vectors,
    /// The work of one pass over everything.
    size: u64,
    mean: Vec<f64>,
    mean_norm: f64,
    rho: f64,
    bias: f64,
    random: ChaCha8Rng,
}

/// The running sums: w, w.m and S.
struct Sums {
    w: Vec<f64>,
    along_mean: f64,
    total: f64,
}

impl<'a> Passes<'a> {
    fn new(dual: &Dual<'a>, options: Coordinate) -> Self {
        let x = dual
            .features()
            .expect("problems without features are declined");
        let fraction = dual.equalities.sum.map_or(0.0, |_| 1.0 / dual.len() as f64);
        let mean = dual.combination(x, (0..dual.len()).map(|i| (i, fraction)));
        let mean_norm = dot(&mean, &mean);
        let typical = fraction * dual.diagonal.iter().sum::<f64>();
        // Among few rows a pass has too few steps to bring S back by itself, so the penalty must.
        let rho = RHO_FRACTION.max(20.0 * fraction).min(1.0)
            * (typical - mean_norm)
                .max(1e-6 * typical)
                .max(1e-200 * fraction);
        let size = dual
            .rows
            .iter()
            .map(|&row| x.row(row).values.len() as u64 + ROW_OVERHEAD)
            .sum();
        Self {
            options,
            x,
            size,
            mean,
            mean_norm,
            rho,
            bias: 0.0,
            random: ChaCha8Rng::seed_from_u64(options.seed),
        }
    }

    /// Works on the variables near a violation, then looks at all of them again, until none violates by `tolerance`.
    fn solve(
        &mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, f64>,
        tolerance: f64,
    ) -> std::result::Result<(), Halt> {
        loop {
            let extremes = active.extremes(&state.dual);
            if extremes.violation() <= tolerance {
                return Ok(());
            }
            state.check_limits()?;
            // The worst pair is a poor guide to the bias while a few variables are far off, so the multiplier is kept.
            let middle = self.bias.max(extremes.down).min(extremes.up);
            let worst = extremes.violation();
            let mut typical = Typical::default();
            for (up, down) in active.slopes() {
                typical.add((up - middle).max(middle - down));
            }
            let members = active.near(middle, self.reach(REACH_OF_CHOICE * typical.value()));
            let before = active.beta_of(&state.dual, &members);
            let goal = (0.5 * tolerance).max(0.1 * worst.min(state.dual.target_scale));
            self.bias = state.dual.equalities.allowed_bias(middle);
            let ended = self.solve_among(state, &members, goal);
            let dual = &mut state.dual;
            sums::take_back(
                dual.equalities,
                &dual.terms,
                &mut dual.beta,
                &members,
                &before,
            );
            let moved = active.catch_up(&state.dual, &members, &before)?;
            state.work += self.size;
            ended?;
            if moved == 0 {
                return Err(Halt::Review);
            }
        }
    }

    fn solve_among(
        &mut self,
        state: &mut SolveState,
        variables: &[usize],
        goal: f64,
    ) -> std::result::Result<(), Halt> {
        let w = state.dual.weights(self.x);
        let mut sums = Sums {
            along_mean: dot(&w, &self.mean),
            total: sum(state.dual.beta.iter().copied()),
            w,
        };
        self.bias += sums.along_mean;
        let dual = &state.dual;
        let activate = |&variable: &usize| {
            let row = self.x.row(dual.rows[variable]);
            let along_mean = row.dot(&self.mean);
            let curvature =
                (dual.diagonal[variable] - 2.0 * along_mean + self.mean_norm).max(0.0) + self.rho;
            Variable {
                variable,
                row,
                term: dual.terms[variable],
                beta: dual.beta[variable],
                along_mean,
                curvature,
            }
        };
        let mut in_play: Vec<Variable> = variables
            .par_iter()
            .with_min_len(512)
            .map(activate)
            .collect();
        let mut violation = f64::INFINITY;
        let mut typical = f64::INFINITY;
        let began = state.work;
        // A set that shrank by mistake must not be polished for long, and an empty one would add no work to end on.
        while violation > goal
            && !in_play.is_empty()
            && state.work - began < (8 * self.size).max(1 << 17)
        {
            state.check_limits()?;
            if state.work / self.size >= self.options.passes {
                return Err(Halt::End(End::Stopped(Status::IterationLimit)));
            }
            in_play.shuffle(&mut self.random);
            (violation, typical) = self.pass(
                state,
                &mut in_play,
                &mut sums,
                self.reach(REACH_OF_PASS * typical),
            );
            self.bias += self.rho * sums.total;
            state.driver.steps += 1;
            state.snapshot();
        }
        self.bias -= sums.along_mean;
        Ok(())
    }

    fn reach(&self, shrunken: f64) -> f64 {
        if self.options.shrinking {
            shrunken
        } else {
            f64::INFINITY
        }
    }

    /// One step in each variable, dropping those whose slope points out of the box by more than `reach`.
    /// Returns the worst violation that it met, and the typical one.
    fn pass(
        &self,
        state: &mut SolveState,
        in_play: &mut Vec<Variable>,
        sums: &mut Sums,
        reach: f64,
    ) -> (f64, f64) {
        let mut most_up = 0.0_f64;
        let mut most_down = 0.0_f64;
        let mut typical = Typical::default();
        let mut step = |at: &mut Variable| {
            let row = at.row;
            let term = &at.term;
            state.work += row.values.len() as u64 + ROW_OVERHEAD;
            // (x - m).(w - S m), and then the multiplier's terms.
            let value =
                row.dot(&sums.w) - sums.along_mean - sums.total * (at.along_mean - self.mean_norm);
            let gradient = term.t - term.d * at.beta - value - self.bias - self.rho * sums.total;
            let (up, down) = slope_offsets(term, at.beta);
            let up = gradient + up;
            let down = gradient + down;
            if up <= 0.0 && down >= 0.0 {
                return up >= -reach || down <= reach;
            }
            most_up = most_up.max(up);
            most_down = most_down.min(down);
            typical.add(up.max(-down));
            let beta = Term {
                d: at.curvature,
                ..*term
            }
            .argmax(gradient + at.curvature * at.beta);
            let change = beta - std::mem::replace(&mut at.beta, beta);
            state.dual.beta[at.variable] = beta;
            row.add_to(change, &mut sums.w);
            sums.along_mean += change * at.along_mean;
            sums.total += change;
            true
        };
        let mut kept = 0;
        for place in 0..in_play.len() {
            // The order is random, so the hardware cannot guess the next rows.
            if let Some(ahead) = in_play.get(place + ROWS_AHEAD) {
                prefetch(ahead.row.values);
                prefetch(ahead.row.columns.unwrap_or_default());
            }
            if step(&mut in_play[place]) {
                in_play[kept] = in_play[place];
                kept += 1;
            }
        }
        in_play.truncate(kept);
        (
            (most_up - most_down).max(self.rho * sums.total.abs()),
            typical.value(),
        )
    }
}

/// The mean of the violations that are above zero.
#[derive(Default)]
struct Typical {
    total: f64,
    count: f64,
}

impl Typical {
    fn add(&mut self, violation: f64) {
        if violation > 0.0 {
            self.total += violation;
            self.count += 1.0;
        }
    }

    fn value(&self) -> f64 {
        self.total / self.count.max(1.0)
    }
}

/// What a row costs beside its values, in values.
const ROW_OVERHEAD: u64 = 16;
const ROWS_AHEAD: usize = 4;
/// rho over the mean of |x - m|^2. A larger one holds S nearer zero, but shortens every step.
const RHO_FRACTION: f64 = 0.02;
/// How many typical violations a variable may be from moving, and still join a set of passes, or stay in one.
const REACH_OF_CHOICE: f64 = 2.0;
const REACH_OF_PASS: f64 = 0.7;
