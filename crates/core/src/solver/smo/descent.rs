//! The loop: shrink where that is possible, and otherwise solve one working set and update the gradient.
//!
//! Shrinking is recursion. The survivors are an active set of their own, and when they are nearly solved
//! the active set above catches up with all their changes at once.

use super::choice::{Window, survivors, working_set};
use super::face::{self, Climber, MOST_FACES};
use super::momentum::Momentum;
use super::options::Options;
use super::pace::Pace;
use super::pairs::{Rows, Subproblem};
use super::rows::{OnDemand, Square};
use crate::numeric::Real;
use crate::solver::ascent::{ActiveSet, Extremes, Halt, SolveState};
use crate::solver::driver::End;

/// Steps between two looks at shrinking, where there are no blocks. It is LIBSVM's interval.
const TEXTBOOK_ROUND: u64 = 1000;
/// Momentum pays from this many working sets of free variables.
const SWEPT_BLOCKS: usize = 6;
/// Steps on pairs between two runs of Newton steps, at the least.
const LEAST_WAIT: u64 = 256;
/// Below this violation, as a fraction of the targets, the free variables are mostly right, as after a warm start.
const SETTLED: f64 = 0.01;
/// If it must then fall by this factor, pairs would take long, and the first Newton step hardly waits for them.
const FAR: f64 = 0.02;
/// Where pairs do most of the work, Newton steps visit this many faces before they hand back.
const FACES_AMONG_PAIRS: usize = 20;
/// A working set that grows stops here.
const LARGEST_BLOCK: usize = 8192;
/// For half of an entry each of the factor and of its tiles.
const FACTOR_BYTES: usize = 8;

/// What does most of the work.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Steps {
    Pairs,
    /// Working sets grow to hold every free variable, and go straight to Newton steps on those.
    Newton,
}

/// The working set's part of the cache. The rest is for kept rows, which Newton steps seldom read.
pub(super) fn block_bytes(cache_bytes: usize, steps: Steps) -> usize {
    match steps {
        Steps::Pairs => cache_bytes / 4,
        Steps::Newton => cache_bytes / 4 * 3,
    }
}

pub(super) struct Descent<T> {
    options: Options,
    /// What the phase began with, and what it has come to.
    first_steps: Steps,
    steps: Steps,
    block_size: usize,
    /// In this phase's part of the cache, and in that of a phase of Newton steps.
    largest_block: usize,
    largest_of_any_phase: usize,
    rounds: usize,
    climber: Climber,
    square: Square<T>,
}

impl<T: Real> Descent<T> {
    /// The square of a working set, with its factor, gets [`block_bytes`] of `cache_bytes`.
    pub fn new(options: Options, cache_bytes: usize, steps: Steps) -> Self {
        let largest =
            |steps, entry: usize| (block_bytes(cache_bytes, steps) / entry).isqrt().max(16);
        let block_size = options.block_size.min(largest(steps, size_of::<T>()));
        let with_factor = |steps, entry| {
            largest(steps, entry + FACTOR_BYTES)
                .min(LARGEST_BLOCK)
                .max(block_size)
        };
        Self {
            options,
            first_steps: steps,
            steps,
            block_size,
            largest_block: with_factor(steps, size_of::<T>()),
            largest_of_any_phase: with_factor(Steps::Newton, size_of::<f64>()),
            rounds: 0,
            climber: Climber::default(),
            square: Square::default(),
        }
    }

    /// Works until no pair of the active set's members violates by more than `tolerance`.
    pub fn solve<'a>(
        &mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, T>,
        tolerance: f64,
    ) -> Result<(), Halt> {
        let mut kept = Vec::new();
        let mut pace = Pace::default();
        let mut momentum = Momentum::default();
        loop {
            let extremes = active.extremes(&state.dual);
            if extremes.violation() <= tolerance {
                return Ok(());
            }
            state.check_limits()?;
            let least_to_shrink = if self.options.blocks {
                self.block_size
            } else {
                64
            };
            if self.options.shrinking
                && active.len() > least_to_shrink
                && let Some(survivors) = survivors(active, extremes)
            {
                // While the violation is large the survivors are a guess, so the active set above is asked again sooner.
                let fraction = (0.1 * extremes.violation() / state.dual.target_scale).min(0.03);
                self.solve_below(
                    state,
                    active,
                    survivors,
                    tolerance.max(fraction * extremes.violation()),
                )?;
            } else if self.options.blocks {
                let free = active.count_free();
                let fits = room_for(free).min(active.len()) <= self.largest_of_any_phase;
                if fits {
                    self.reconsider(state, active, &mut pace, extremes.violation())?;
                }
                if self.steps == Steps::Newton {
                    self.block_size = room_for(free)
                        .max(self.options.block_size)
                        .min(self.largest_block);
                }
                kept = self.block_round(state, active, extremes, &kept, tolerance)?;
                let has_sweeps = !fits || free > SWEPT_BLOCKS * self.block_size;
                if self.options.momentum
                    && has_sweeps
                    && self.steps == self.first_steps
                    && active.extremes(&state.dual).violation() > tolerance
                {
                    momentum.after_round(
                        state,
                        active,
                        self.block_size as f64 / free as f64,
                        extremes.middle(),
                    )?;
                }
            } else {
                self.textbook_round(state, active, extremes, tolerance)?;
            }
        }
    }

    /// Where pairs are too slow for a crowd of free variables, turns to Newton steps, or hands over to a phase of them in f64.
    fn reconsider(
        &mut self,
        state: &SolveState,
        active: &ActiveSet<T>,
        pace: &mut Pace,
        violation: f64,
    ) -> Result<(), Halt> {
        let (free, size) = (
            active.count_free(),
            self.options.block_size.min(self.block_size),
        );
        let is_crowded = active.len() > size && 2 * free > size;
        if !(self.options.newton && is_crowded && self.first_steps == Steps::Pairs) {
            return Ok(());
        }
        pace.note(state, active, violation);
        let may_turn =
            self.steps == Steps::Pairs && room_for(free).min(active.len()) <= self.largest_block;
        if may_turn && pace.favours_newton(state, active) {
            self.steps = Steps::Newton;
            *pace = Pace::default();
        } else if !may_turn && pace.is_stuck(state, free) {
            return Err(Halt::End(End::Switch));
        }
        Ok(())
    }

    fn solve_below<'a>(
        &mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, T>,
        survivors: Vec<usize>,
        tolerance: f64,
    ) -> Result<(), Halt> {
        let (mut below, members) = active.subset(survivors);
        let before = active.beta_of(&state.dual, &members);
        let result = self.solve(state, &mut below, tolerance);
        active.take_back(below, &members);
        if matches!(result, Ok(()) | Err(Halt::Review)) {
            let moved = active.catch_up(&state.dual, &members, &before)?;
            state.work += (moved * active.len()) as u64;
        }
        result
    }

    /// Solves a working set part of the way, since the rest of the active set will move it again. Returns the members to keep.
    fn block_round<'a>(
        &mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, T>,
        extremes: Extremes,
        kept: &[usize],
        tolerance: f64,
    ) -> Result<Vec<usize>, Halt> {
        let window = Window::for_round(self.rounds, active.len(), self.block_size);
        self.rounds += 1;
        let members = working_set(active, extremes, kept, self.block_size, window);
        if members.is_empty() && window != Window::WHOLE {
            return Ok(members);
        }
        let is_tiny = state.dual.is_tiny()
            && members.len() == active.len()
            && state.dual.features().is_none();
        let fraction = if is_tiny {
            1e-7
        } else if members.len() == active.len() {
            1e-4
        } else if self.steps == Steps::Newton {
            0.01
        } else {
            0.2
        };
        let tolerance = (0.9 * tolerance).max(fraction * extremes.violation());
        let mut square = std::mem::take(&mut self.square);
        let members = square.load(&state.dual, active, members)?;
        let before = active.beta_of(&state.dual, &members);
        let mut problem = Subproblem::new(&state.dual, active, &members, extremes.middle());
        let variables: Vec<usize> = members.iter().map(|&m| active.variables[m]).collect();
        let result = self.take_steps(
            state,
            &mut problem,
            &mut square,
            &variables,
            tolerance,
            u64::MAX,
        );
        if matches!(result, Err(Halt::End(_) | Halt::Error(_))) {
            return result.map(|()| Vec::new());
        }
        let moved = if is_tiny {
            active.catch_up_from(&state.dual, &before, |member| square.row(member))
        } else {
            active.catch_up(&state.dual, &members, &before)?
        };
        self.square = square;
        state.work += (moved * active.len() + members.len().pow(2)) as u64;
        result?;
        if moved == 0 && window == Window::WHOLE {
            return Err(Halt::Review);
        }
        if is_tiny {
            return Ok(Vec::new());
        }
        // Of the free ones, the newcomers are kept first, so that none stays for ever.
        let free = face::free_members(&problem)
            .into_iter()
            .filter_map(|k| members.get(k).copied());
        let (mut newcomers, earlier): (Vec<usize>, Vec<usize>) =
            free.partition(|m| kept.binary_search(m).is_err());
        newcomers.extend(earlier);
        newcomers.truncate(if self.steps == Steps::Newton {
            self.block_size * 9 / 10
        } else {
            self.block_size / 2
        });
        newcomers.sort_unstable();
        Ok(newcomers)
    }

    fn textbook_round<'a>(
        &mut self,
        state: &mut SolveState<'a>,
        active: &mut ActiveSet<'a, T>,
        extremes: Extremes,
        tolerance: f64,
    ) -> Result<(), Halt> {
        let members: Vec<usize> = (0..active.len()).collect();
        let variables = active.variables.clone();
        let mut problem = Subproblem::new(&state.dual, active, &members, extremes.middle());
        let before = problem.beta.clone();
        let result = self.take_steps(
            state,
            &mut problem,
            &mut OnDemand::new(&state.dual, active),
            &variables,
            0.99 * tolerance,
            TEXTBOOK_ROUND,
        );
        for (slope, new) in active.gradient.iter_mut().zip(&*problem.gradient) {
            *slope = new.get() + problem.shift;
        }
        active.reopen(&state.dual, &members);
        active.align();
        if problem.beta == before {
            result.and(Err(Halt::Review))
        } else {
            result
        }
    }

    /// Steps on a subproblem, in bursts between which the limits are checked. The dual's point follows.
    fn take_steps(
        &mut self,
        state: &mut SolveState,
        problem: &mut Subproblem<T>,
        rows: &mut dyn Rows<T>,
        variables: &[usize],
        tolerance: f64,
        most: u64,
    ) -> Result<(), Halt> {
        let began = state.driver.steps;
        let len = variables.len();
        let mut last_newton = began;
        let violation = problem.violation();
        let is_ripe = violation < SETTLED * state.dual.target_scale && tolerance < FAR * violation;
        loop {
            let taken = state.driver.steps - began;
            let allowed = state.driver.iterations_left().unwrap_or(u64::MAX);
            let burst = (state.driver.steps / 3)
                .clamp(4, 512)
                .min(allowed)
                .min(most - taken);
            let (steps, is_solved) = problem.step(rows, self.options.selection, tolerance, burst);
            state.driver.steps += steps;
            state.work += 4 * steps * len as u64;

            // Newton's share of the time is kept near half, so it costs little where pairs would do.
            let waited = state.driver.steps - last_newton;
            let is_first = last_newton == began;
            let least_wait = if is_first && is_ripe {
                0
            } else {
                LEAST_WAIT.min(len as u64 / 2)
            };
            if self.options.newton && !is_solved && waited >= least_wait {
                let free = face::free_members(problem);
                let haste = if is_first && is_ripe { 8 } else { 1 };
                let is_due = (self.steps == Steps::Newton && is_first)
                    || haste * waited >= face::cost_in_steps(free.len(), len);
                if (2..=self.largest_of_any_phase).contains(&free.len()) && is_due {
                    let faces = if self.steps == Steps::Newton {
                        MOST_FACES
                    } else {
                        FACES_AMONG_PAIRS
                    };
                    state.work += self
                        .climber
                        .climb(problem, rows, variables, &free, tolerance, faces);
                    last_newton = state.driver.steps;
                }
            }

            for (&variable, &beta) in variables.iter().zip(&problem.beta) {
                state.dual.beta[variable] = beta;
            }
            state.snapshot();
            if !problem.beta.iter().all(|beta| beta.abs() <= state.ceiling) {
                return Err(Halt::Review);
            }
            if is_solved || taken + steps == most {
                return Ok(());
            }
            state.check_limits()?;
        }
    }
}

/// The size of a working set with this many free variables, and room for violators to join them.
fn room_for(free: usize) -> usize {
    free + free / 3 + 64
}
