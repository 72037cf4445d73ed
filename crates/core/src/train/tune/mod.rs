//! Cross-validation over a grid, with bounds on the score that the exactly optimal models have.
//!
//! `solve` encloses the held-out values, `figures` turns them into bounds on a score, and `search` decides what to solve.

mod cell;
mod figures;
mod moves;
mod search;
mod solve;
mod start;
mod tally;

use super::calibrate::Calibrator;
use super::parts::Solving;
use super::scoring::Scoring;
use super::splits::Splits;
use super::targets::Targets;
use super::tuning::Tuning;
use super::{Grid, Spec};
use crate::data::Dataset;
use crate::error::{Result, refuse};
use crate::solver::{Backend, Limits};
use cell::Cell;
use search::Search;

impl Spec {
    /// Scores the points of the grid by cross-validation, stratified for classes. `limits` hold for each solve.
    ///
    /// The folds follow the data's groups, or are the data's own, where it has either. A point that is proved worse
    /// than another may be left unfinished, unless the grid is [`in_full`](Grid::in_full). After a
    /// [`Stop`](crate::Stop) each point has the bounds so far.
    pub fn tune(
        &self,
        data: &Dataset,
        grid: &Grid,
        backend: &dyn Backend,
        limits: &Limits,
    ) -> Result<Tuning> {
        cross_validate(self, data, grid, Solving::silent(backend, limits))
    }
}

/// [`Spec::tune`], with word of its progress: a step for each fold of each point, whether solved or skipped.
pub fn cross_validate(
    spec: &Spec,
    data: &Dataset,
    grid: &Grid,
    solving: Solving,
) -> Result<Tuning> {
    grid.check().and(solving.limits.check())?;
    let points = grid.points(spec);
    for point in &points {
        point.form()?;
    }
    // Whatever takes the greatest nu takes them all.
    let base = &points[points.len() - 1];
    let targets = Targets::of(base, data)?;
    if base.kind().is_unsupervised() && !data.marks_outliers() {
        refuse!(
            "{}: to score {}, the labels must be -1 for an outlier and 1 for any other row",
            data.name,
            base.kind()
        );
    }
    let counted = targets.counted();
    let weighted = data.select(&counted);
    let has_classes = !targets.classes.is_empty();
    let splits = Splits::of(grid, &weighted, &counted, data.len(), has_classes)?;
    let scoring = Scoring::new(grid, base.loss, &targets.classes, &weighted, &splits)
        .map_err(|error| error.at(&data.name))?;
    splits.check_nu(base, &weighted)?;
    drop(weighted);
    // What would stop the choice from being trained is told before the work.
    Calibrator::plan(base, data, &targets)?;

    let cell = |point: &Spec| Cell::new(point.clone(), &scoring, splits.len());
    let mut search = Search {
        data,
        counted: &counted,
        splits: &splits,
        scoring: &scoring,
        solving,
        in_full: grid.is_in_full,
        cells: points.iter().map(cell).collect(),
        per_kernel: points.len() / grid.kernels.len().max(1),
        diagonal_shift: 0.0,
        distances: None,
    };
    search.run()?;

    let trials = search.cells.iter().map(|cell| cell.trial(&scoring));
    let mut tuning =
        Tuning::new(trials.collect(), grid, &scoring).map_err(|error| error.at(&data.name))?;
    tuning.diagonal_shift = search.diagonal_shift;
    tuning.fold_of_row = vec![0; data.len()];
    for fold in 0..splits.len() {
        for &i in &*splits.test(fold) {
            tuning.fold_of_row[counted[i]] = fold + 1;
        }
    }
    Ok(tuning)
}
