//! k-fold cross-validation over a grid. Imputation, scaling, vocabulary and class weights are fitted inside each fold.

use std::sync::Arc;

use super::goal::Goal;
use super::parts::{PartTrainer, Solving, shared};
use super::tuning::{Trial, Tuning};
use super::{Grid, Spec};
use crate::data::{Dataset, Note, Samples, Split, Warning, split};
use crate::error::{ErrorKind, Result};
use crate::gram::{Definiteness, Gram};
use crate::model::{Assessment, CertificateSummary, Part, Predictions, Transform};
use crate::parallel::try_each;
use crate::solver::{Backend, Limits};
use crate::stop::{self, Stop};

/// How the model of one kernel, one C and one fold did.
pub(super) struct FoldResult {
    /// NaN where there is no model.
    pub score: f64,
    pub proofs: Vec<CertificateSummary>,
}

/// One kernel's cross-validation.
struct Validation<'a> {
    spec: Spec,
    data: Dataset,
    costs: &'a [f64],
    /// The Gram matrix of all rows, where every fold would learn the same from its own, and so read a part of it.
    whole: Option<(Arc<dyn Gram>, Samples)>,
}

impl Spec {
    /// Scores each point of the grid by cross-validation, stratified for classes. `limits` hold for each solve.
    ///
    /// After a [`Stop`] it has the kernels that were finished, or else the first on the folds that were finished or begun.
    pub fn tune(&self, data: &Dataset, grid: &Grid, backend: &dyn Backend, limits: &Limits) -> Result<Tuning> {
        self.cross_validate(data, grid, Solving::silent(backend, limits))
    }

    #[doc(hidden)]
    pub fn cross_validate(&self, data: &Dataset, grid: &Grid, solving: Solving) -> Result<Tuning> {
        grid.check().and(solving.limits.check())?;
        let goal = Goal::of(self, data)?;
        let (counted, is_regression) = (goal.counted(), goal.classes.is_empty());
        let splits = split::folds(&data.select(&counted), grid.folds, !is_regression, grid.seed)?;
        let kernels = if grid.kernels.is_empty() { std::slice::from_ref(&self.kernel) } else { &grid.kernels };
        let progress = |of_one_fold: usize| (solving.progress)(of_one_fold * splits.len() * kernels.len());
        let solving = Solving { progress: &progress, ..solving };
        let (mut trials, stop) = (Vec::new(), Stop::current());
        for kernel in kernels {
            let spec = Self { kernel: kernel.clone(), ..self.clone() };
            let data = Dataset { samples: kernel.splittable(&data.samples), ..data.clone() }.select(&counted);
            let whole = stop
                .check()
                .and_then(|()| stop::within(solving.limits.time_limit, || whole_gram(&spec, &data, &splits)));
            let whole = whole.map_err(|error| Transform::in_data(error, &data));
            let share = |(gram, samples)| shared(gram, solving.limits).map(|gram| (gram, samples));
            let whole = match whole.and_then(|whole| whole.map(share).transpose()) {
                Err(error) if error.kind() == ErrorKind::Interrupted && !trials.is_empty() => break,
                whole => whole?,
            };
            let validation = Validation { spec, data, costs: &grid.costs, whole };
            let folds = validation.folds(&splits, solving, &stop)?;
            if stop.is_requested() && !trials.is_empty() {
                break;
            }
            if folds.is_empty() {
                stop.check()?;
            }
            let trial =
                |(c, &cost)| Trial::new(validation.spec.clone().with_cost(cost), folds.iter().map(|fold| &fold[c]));
            trials.extend(grid.costs.iter().enumerate().map(trial));
        }
        let notes = if is_regression { Vec::new() } else { small_classes(&data.select(&counted), grid.folds)? };
        let mut tuning = Tuning::new(trials, grid, is_regression, notes).map_err(|error| error.at(&data.name))?;
        tuning.fold_of_row = vec![0; data.len()];
        for (fold, split) in (1..).zip(&splits) {
            split.test.iter().for_each(|&i| tuning.fold_of_row[counted[i]] = fold);
        }
        Ok(tuning)
    }
}

fn whole_gram(spec: &Spec, data: &Dataset, splits: &[Split]) -> Result<Option<(Arc<dyn Gram>, Samples)>> {
    if !data.imputed.is_empty() || spec.repair.is_some() {
        return Ok(None);
    }
    let mut first: Option<(Transform, _)> = None;
    for split in splits {
        let (transform, samples, _) = Transform::fit(&spec.posed_kernel(), spec.scale, data, &split.train)?;
        match &first {
            Some((known, _)) if *known != transform => return Ok(None),
            Some(_) => {}
            None => first = Some((transform, samples)),
        }
    }
    let gram =
        first.map(|(transform, samples)| transform.kernel.gram(&samples).map(|gram| (gram, samples))).transpose()?;
    Ok(gram.filter(|(gram, _)| gram.definiteness() == Definiteness::ByConstruction))
}

impl Validation<'_> {
    /// Every fold; after a stop those that were finished, or failing that, begun.
    fn folds(&self, splits: &[Split], solving: Solving, stop: &Stop) -> Result<Vec<Vec<FoldResult>>> {
        let folds = try_each(splits, |split| match stop.check().and_then(|()| self.fold(split, solving)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(None),
            fold => fold.map(|fold| Some((stop.is_requested(), fold))),
        })?;
        let (begun, finished): (Vec<_>, Vec<_>) =
            folds.into_iter().flatten().partition(|(is_cut_short, _)| *is_cut_short);
        Ok(if finished.is_empty() { begun } else { finished }.into_iter().map(|(_, fold)| fold).collect())
    }

    /// A result for each C.
    fn fold(&self, split: &Split, solving: Solving) -> Result<Vec<FoldResult>> {
        let (spec, (train, test)) = (&self.spec, self.data.divide(split));
        let goal = Goal::of(spec, &train)?;
        let (gram, samples, members, joint, test_rows) = match &self.whole {
            Some((whole, samples)) => {
                (whole.clone(), samples.clone(), split.train.clone(), whole.clone(), split.test.clone())
            }
            None => {
                let bound = stop::within(solving.limits.time_limit, || spec.bind(&train, &goal))?;
                let joint = bound.transform.joint(&bound.samples, &test)?;
                (bound.gram, bound.samples, (0..train.len()).collect(), joint, (train.len()..self.data.len()).collect())
            }
        };
        let models = PartTrainer { spec, goal: &goal, gram: &gram, members: &members, samples: &samples }
            .solve(self.costs, solving)?;
        let all_parts: Vec<&Part> = models.iter().flatten().map(|solved| &solved.part).collect();
        let mut values = Part::decision_values(&all_parts, &*joint, &test_rows)?.into_iter();
        let result = |parts: &[&Part]| {
            let (sides, values) = parts.iter().map(|part| part.sides).zip(&mut values).unzip();
            let score = match parts.iter().all(|part| part.certificate.has_rule()) {
                true => Assessment::new(&Predictions::new(&goal.classes, sides, values)?, &test)?.score(),
                false => f64::NAN,
            };
            Ok(FoldResult { score, proofs: parts.iter().map(|part| part.certificate.clone()).collect() })
        };
        all_parts.chunks(models[0].len()).map(result).collect()
    }
}

fn small_classes(data: &Dataset, folds: usize) -> Result<Vec<Note>> {
    let classes = data.labelled()?.classes()?;
    let small = classes.names.iter().zip(classes.counts()).filter(|(_, count)| (1..folds).contains(count));
    let warn = |(name, count)| {
        Warning::SmallClass
            .note(format!("the class `{name}` has {count} rows, so some of the {folds} folds test none of it"))
    };
    Ok(small.map(warn).collect())
}
