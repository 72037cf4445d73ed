//! k-fold cross-validation over a grid.

use super::calibrate::Calibrator;
use super::folds::{Fold, Folds};
use super::parts::Solving;
use super::scoring::Scoring;
use super::targets::Targets;
use super::tuning::{FoldResult, Trial, Tuning};
use super::{Grid, Spec};
use crate::data::{Dataset, Split, split};
use crate::error::{ErrorKind, Result, refuse};
use crate::model::{Assessor, Part, Predictions, batch_rows};
use crate::parallel::try_each;
use crate::solver::{Backend, Limits};
use crate::stop::Stop;

impl Spec {
    /// Scores each point of the grid by cross-validation, stratified for classes. `limits` hold for each solve.
    ///
    /// The folds follow the data's groups, or are the data's own, where it has either.
    /// After a [`Stop`] it has the kernels that were finished, or else the first on the folds that were finished or begun.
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

/// [`Spec::tune`], with word of its progress.
pub fn cross_validate(
    spec: &Spec,
    data: &Dataset,
    grid: &Grid,
    solving: Solving,
) -> Result<Tuning> {
    grid.check().and(solving.limits.check())?;
    let nus = if grid.nus.is_empty() {
        vec![spec.nu]
    } else {
        grid.nus.iter().copied().map(Some).collect()
    };
    // Whatever takes the greatest nu takes them all.
    let base = Spec {
        nu: nus[nus.len() - 1],
        ..spec.clone()
    };
    grid.costs
        .iter()
        .try_for_each(|&cost| base.clone().with_cost(cost).form().map(drop))?;
    let targets = Targets::of(&base, data)?;
    if base.kind().is_unsupervised() && !data.marks_outliers() {
        refuse!(
            "{}: to score {}, the labels must be -1 for an outlier and 1 for any other row",
            data.name,
            base.kind()
        );
    }
    let counted = targets.counted();
    let (splits, scoring) = {
        let data = data.select(&counted);
        let splits = split::folds(&data, grid.folds, !targets.classes.is_empty(), grid.seed)?;
        let scoring = Scoring::new(grid, &targets.classes, &data, &splits)
            .map_err(|error| error.at(&data.name))?;
        base.check_nu_of_folds(&data, &splits)?;
        (splits, scoring)
    };
    // What would stop the choice from being trained is told before the work.
    Calibrator::plan(&base, data, &targets)?;
    let kernels = if grid.kernels.is_empty() {
        std::slice::from_ref(&spec.kernel)
    } else {
        &grid.kernels
    };
    let progress = |of_one_fold: usize| {
        (solving.progress)(of_one_fold * nus.len() * splits.len() * kernels.len())
    };
    let solving = Solving {
        progress: &progress,
        ..solving
    };
    let (mut trials, stop) = (Vec::new(), Stop::current());
    for kernel in kernels {
        let spec = Spec {
            kernel: kernel.clone(),
            ..base.clone()
        };
        let folds = match Folds::new(&spec, data, &counted, &splits, solving.limits) {
            Err(error) if error.kind() == ErrorKind::Interrupted && !trials.is_empty() => break,
            folds => folds?,
        };
        let results = until_stopped(&splits, &stop, |split| {
            score(&folds.train(split, &nus, &grid.costs, solving)?, &scoring)
        })?;
        if stop.is_requested() && !trials.is_empty() {
            break;
        }
        if results.is_empty() {
            stop.check()?;
        }
        let points = nus
            .iter()
            .flat_map(|&nu| grid.costs.iter().map(move |&cost| (nu, cost)));
        let trial = |(k, (nu, cost))| {
            Trial::new(
                Spec {
                    nu,
                    cost,
                    ..spec.clone()
                },
                results.iter().map(|fold| &fold[k]),
            )
        };
        trials.extend(points.enumerate().map(trial));
    }
    let mut tuning = Tuning::new(trials, grid, &scoring).map_err(|error| error.at(&data.name))?;
    tuning.fold_of_row = vec![0; data.len()];
    for (fold, split) in (1..).zip(&splits) {
        split
            .test
            .iter()
            .for_each(|&i| tuning.fold_of_row[counted[i]] = fold);
    }
    Ok(tuning)
}

/// `work` on every fold; after a stop on those that were finished, or failing that, begun.
fn until_stopped<R: Send>(
    splits: &[Split],
    stop: &Stop,
    work: impl Fn(&Split) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let folds = try_each(splits, |split| {
        match stop.check().and_then(|()| work(split)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(None),
            fold => fold.map(|fold| Some((stop.is_requested(), fold))),
        }
    })?;
    let (begun, finished): (Vec<_>, Vec<_>) = folds
        .into_iter()
        .flatten()
        .partition(|(is_cut_short, _)| *is_cut_short);
    Ok(if finished.is_empty() { begun } else { finished }
        .into_iter()
        .map(|(_, fold)| fold)
        .collect())
}

/// A result for each nu and C. All of them share each pass over the kernel.
fn score(fold: &Fold, scoring: &Scoring) -> Result<Vec<FoldResult>> {
    let has_rule = |model: &&Vec<Part>| model.iter().all(|part| part.certificate.has_rule());
    let parts: Vec<&Part> = fold.models.iter().filter(has_rule).flatten().collect();
    let sides = Vec::from_iter(fold.models[0].iter().map(|part| part.sides));
    let assessors = fold
        .models
        .iter()
        .filter(has_rule)
        .map(|_| scoring.assessor(&fold.test));
    let mut assessors = assessors.collect::<Result<Vec<Assessor>>>()?;
    for rows in Vec::from_iter(0..fold.test.len()).chunks(batch_rows(parts.len().max(1))) {
        let mut values = fold.values(&parts, rows)?.into_iter();
        for assessor in &mut assessors {
            let own = values.by_ref().take(sides.len()).collect();
            assessor.add(&Predictions::of_values(
                &fold.targets.classes,
                rows[0],
                &sides,
                own,
            )?);
        }
    }
    let mut assessments = assessors.into_iter().map(Assessor::finish);
    let result = |model: &Vec<Part>| {
        let assessment = has_rule(&model)
            .then(|| assessments.next())
            .flatten()
            .transpose()?;
        Ok(FoldResult::new(model, assessment.as_ref(), scoring))
    };
    fold.models.iter().map(result).collect()
}
