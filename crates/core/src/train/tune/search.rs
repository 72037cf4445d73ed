//! Spends the work where it can change the choice.
//!
//! A cell is out once the best that it can score is below the worst that another can. Kernel by kernel, each cell gets
//! folds until it is out or has them all. Then the cells that are left are solved more closely, until their bounds meet
//! or cannot be brought to. Each round is planned before it begins, so that no result depends on the threads.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::cell::Cell;
use super::solve::{Effort, FoldSolver, Purpose, Task};
use crate::data::{Dataset, Split};
use crate::error::{ErrorKind, Result};
use crate::gram::{Definiteness, Distances};
use crate::parallel::try_each_at_most;
use crate::problem::Kind;
use crate::stop::Stop;
use crate::train::folds::Folds;
use crate::train::scoring::Scoring;
use crate::train::splits::Splits;
use crate::train::{ClassWeights, Solving};

/// A cell's first round has folds with about this many rows in all. On less there is no time to save.
const FIRST_ROUND_ROWS: usize = 5000;
/// A round solves at most this many folds side by side, so that its answers need little memory.
const MOST_FOLDS_AT_A_TIME: usize = 256;

/// Stored distances cost about as much as the passes of this many solves.
const SOLVES_FOR_A_TABLE: usize = 6;

/// For each cell, the folds to solve.
type Round = Vec<(usize, Vec<usize>)>;

pub(super) struct Search<'a> {
    pub data: &'a Dataset,
    pub counted: &'a [usize],
    pub splits: &'a Splits,
    pub scoring: &'a Scoring<'a>,
    pub solving: Solving<'a>,
    /// Whether no cell is ever out.
    pub in_full: bool,
    /// Kernel by kernel, with `per_kernel` for each.
    pub cells: Vec<Cell>,
    pub per_kernel: usize,
    /// The greatest delta of any K + delta Diag(K) that stands for its K.
    pub diagonal_shift: f64,
    pub distances: Option<Arc<Distances>>,
}

impl<'a> Search<'a> {
    /// After a stop, the cells have the bounds so far.
    pub fn run(&mut self) -> Result<()> {
        match self.all_steps() {
            Err(error) if error.kind() == ErrorKind::Interrupted && self.has_a_score() => Ok(()),
            end => end,
        }
    }

    fn all_steps(&mut self) -> Result<()> {
        // The best kernel is most often near the middle, and the sooner it is found the more it saves.
        let mut kernels: Vec<usize> = (0..self.cells.len() / self.per_kernel).collect();
        let last = kernels.len() - 1;
        kernels.sort_by_key(|&kernel| (2 * kernel).abs_diff(last));
        for &kernel in &kernels {
            self.survey(kernel)?;
        }
        let best_of = |kernel: usize| self.leading(self.cells_of(kernel));
        kernels.sort_by(|&a, &b| best_of(b).total_cmp(&best_of(a)));
        self.narrow(&kernels, Effort::Close)?;
        // Bounds on any other metric seldom meet.
        if self.scoring.metric.counts_labels() {
            self.narrow(&kernels, Effort::Closest)?;
        }
        self.complete_simpler_cells(&kernels)
    }

    fn cells_of(&self, kernel: usize) -> Range<usize> {
        kernel * self.per_kernel..(kernel + 1) * self.per_kernel
    }

    fn has_a_score(&self) -> bool {
        self.cells.iter().any(|cell| !cell.merit.found.is_nan())
    }

    /// The best score that these cells are expected to have.
    fn leading(&self, cells: Range<usize>) -> f64 {
        let found = self.cells[cells].iter().map(|cell| cell.merit.found);
        found.fold(f64::NEG_INFINITY, f64::max)
    }

    /// Those of a kernel's cells that are not out.
    fn contenders(&self, kernel: usize) -> Vec<usize> {
        let worst = self.cells.iter().map(|cell| cell.merit.worst);
        let assured = worst.fold(f64::NEG_INFINITY, f64::max);
        let contends = |&cell: &usize| self.in_full || self.cells[cell].merit.best >= assured;
        self.cells_of(kernel).filter(contends).collect()
    }

    fn solver(&mut self, kernel: usize) -> Result<FoldSolver<'a>> {
        let spec = &self.cells[self.cells_of(kernel).start].spec;
        let limits = self.solving.limits;
        let are_many = self.cells.len() * self.splits.len() >= SOLVES_FOR_A_TABLE;
        let distances = are_many.then_some(&mut self.distances);
        let folds = Folds::new(
            spec,
            self.data,
            self.counted,
            self.splits,
            distances,
            limits,
        )?;
        if let Some(Definiteness::Checked { shift, .. }) =
            folds.whole().map(|whole| whole.definiteness())
        {
            self.diagonal_shift = self.diagonal_shift.max(shift);
        }
        FoldSolver::new(folds, self.scoring, self.solving.backend)
    }

    /// Gives each of a kernel's cells folds, until it is out or has them all.
    fn survey(&mut self, kernel: usize) -> Result<()> {
        let steps = self.per_kernel * self.splits.len();
        let solver = self.solver(kernel)?;
        self.solve_on_all_rows(&solver, kernel)?;
        let mut reported = 0;
        loop {
            let leading = self.leading(0..self.cells.len());
            let contenders = self.contenders(kernel);
            let left: usize = contenders
                .iter()
                .map(|&cell| self.cells[cell].unsolved().len())
                .sum();
            for _ in reported..steps - left {
                (self.solving.progress)(self.cells.len() * self.splits.len());
            }
            reported = reported.max(steps - left);
            if left == 0 {
                break;
            }
            let next = |&cell: &usize| (cell, self.next_folds(&self.cells[cell], leading));
            self.solve(
                &solver,
                contenders.iter().map(next).collect(),
                Effort::First,
            )?;
        }
        for earlier in 0..self.cells.len() / self.per_kernel {
            let contenders = self.contenders(earlier);
            for cell in self
                .cells_of(earlier)
                .filter(|cell| !contenders.contains(cell))
            {
                self.cells[cell].forget_starts();
            }
        }
        Ok(())
    }

    /// As many as are expected to put the cell out, if another scores `leading`.
    fn next_folds(&self, cell: &Cell, leading: f64) -> Vec<usize> {
        let mut folds = cell.unsolved();
        let merit = cell.merit;
        if self.in_full {
            return folds;
        }
        let count = if merit.found.is_nan() {
            (FIRST_ROUND_ROWS / self.counted.len()).max(2)
        } else if merit.found < leading {
            let share = (merit.best - leading) / (merit.best - merit.found);
            (share * folds.len() as f64).ceil() as usize
        } else {
            folds.len()
        };
        folds.truncate(count.max(1 + self.splits.len() / 100));
        folds
    }

    /// For leave-one-out, where each fold's problem is that of all rows less one term.
    fn solve_on_all_rows(&mut self, solver: &FoldSolver, kernel: usize) -> Result<()> {
        let spec = &solver.folds.spec;
        let is_one_term_less = solver.folds.whole().is_some()
            && spec.kind() == Kind::C
            && spec.class_weights != ClassWeights::Balanced;
        if !(self.splits.is_each_row() && is_one_term_less) {
            return Ok(());
        }
        let rows: Vec<usize> = (0..self.counted.len()).collect();
        let split = Split {
            train: rows.clone(),
            test: rows,
        };
        let cells = self.cells_of(kernel);
        let task = |cell: usize| Task {
            spec: &self.cells[cell].spec,
            own: None,
            distant: None,
        };
        let tasks = Vec::from_iter(cells.clone().map(task));
        let solved = solver.solve(
            &split,
            &tasks,
            Purpose::LeaveOut,
            solver.folds.solves_at_once,
        )?;
        for (cell, solved) in self.cells[cells].iter_mut().zip(solved) {
            cell.add_all_rows(self.scoring, solved);
            cell.rescore(self.scoring, self.splits);
        }
        Stop::current().check()
    }

    fn narrow(&mut self, kernels: &[usize], effort: Effort) -> Result<()> {
        for &kernel in kernels {
            let open = |cell: usize| (cell, self.cells[cell].open(effort));
            let round = self.contenders(kernel).into_iter().map(open).collect();
            self.pose_and_solve(kernel, round, effort)?;
        }
        Ok(())
    }

    /// The one-standard-error rule needs the score of each cell that it could choose.
    fn complete_simpler_cells(&mut self, kernels: &[usize]) -> Result<()> {
        let leading = self.leading(0..self.cells.len());
        let best = || {
            self.cells
                .iter()
                .filter(|cell| cell.merit.found >= leading - 1e-12 * leading.abs())
        };
        let cost = best()
            .map(|cell| cell.spec.cost)
            .fold(f64::INFINITY, f64::min);
        let errors = best().map(|cell| cell.trial(self.scoring).standard_error());
        let floor = leading - errors.fold(0.0, f64::max) - 1e-9 * leading.abs();
        for &kernel in kernels {
            let could_be_chosen = |&cell: &usize| {
                self.cells[cell].spec.cost <= cost && self.cells[cell].merit.best >= floor
            };
            let cells = self.cells_of(kernel).filter(could_be_chosen);
            let round = cells
                .map(|cell| (cell, self.cells[cell].unsolved()))
                .collect();
            self.pose_and_solve(kernel, round, Effort::First)?;
        }
        Ok(())
    }

    fn pose_and_solve(&mut self, kernel: usize, round: Round, effort: Effort) -> Result<()> {
        if round.iter().all(|(_, folds)| folds.is_empty()) {
            return Ok(());
        }
        let solver = self.solver(kernel)?;
        self.solve(&solver, round, effort)
    }

    fn solve(&mut self, solver: &FoldSolver, round: Round, effort: Effort) -> Result<()> {
        let mut by_fold: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (cell, folds) in round {
            for fold in folds {
                by_fold.entry(fold).or_default().push(cell);
            }
        }
        for jobs in Vec::from_iter(by_fold).chunks(MOST_FOLDS_AT_A_TIME) {
            self.solve_side_by_side(solver, jobs, effort)?;
        }
        Ok(())
    }

    /// Each job is a fold with its cells.
    fn solve_side_by_side(
        &mut self,
        solver: &FoldSolver,
        jobs: &[(usize, Vec<usize>)],
        effort: Effort,
    ) -> Result<()> {
        let stop = Stop::current();
        let (folds_at_once, parts_at_once) = solver.folds.at_once(jobs.len());
        let results = try_each_at_most(folds_at_once, jobs, |(fold, cells)| {
            let tasks = Vec::from_iter(cells.iter().map(|&cell| task(&self.cells[cell], *fold)));
            let solve = || {
                solver.solve(
                    &self.splits.get(*fold),
                    &tasks,
                    Purpose::Test(effort),
                    parts_at_once,
                )
            };
            match stop.check().and_then(|()| solve()) {
                Err(error) if error.kind() == ErrorKind::Interrupted => Ok(Vec::new()),
                solved => solved,
            }
        })?;
        // An answer that was cut short counts only if there is nothing else to show.
        let has_whole_answers =
            self.has_a_score() || results.iter().flatten().any(|solved| !solved.is_cut_short);
        let mut changed = Vec::new();
        for ((fold, cells), results) in jobs.iter().zip(results) {
            for (&cell, solved) in cells.iter().zip(results) {
                if !(solved.is_cut_short && has_whole_answers) {
                    self.cells[cell].add(
                        self.scoring,
                        *fold,
                        &self.splits.test(*fold),
                        solved,
                        effort,
                    );
                    changed.push(cell);
                }
            }
        }
        changed.sort_unstable();
        changed.dedup();
        for cell in changed {
            self.cells[cell].rescore(self.scoring, self.splits);
        }
        stop.check()
    }
}

fn task(cell: &Cell, fold: usize) -> Task<'_> {
    let of_fold = |fold: usize| cell.folds[fold].as_ref()?.starts.as_ref();
    Task {
        spec: &cell.spec,
        own: of_fold(fold).or(cell.on_all_rows.as_ref()),
        distant: of_fold(0).filter(|_| cell.spec.kind() == Kind::C),
    }
}
