//! Poses the folds of a cross-validation. Imputation, scaling, vocabulary and class weights are fitted inside each.

use std::sync::Arc;

use super::Spec;
use super::budget::{cached_solves, shared, tabled};
use super::splits::Splits;
use super::targets::Targets;
use crate::data::{Dataset, Samples, Scaling, Split};
use crate::error::Result;
use crate::gram::{Definiteness, Distances, Gram};
use crate::kernel;
use crate::model::{Multiclass, Transform};
use crate::solver::Limits;
use crate::stop::{self, Stop};

/// One kernel on the rows that have weight.
pub(super) struct Folds {
    pub spec: Spec,
    data: Dataset,
    /// The Gram matrix of all rows, where every fold would learn the same from its own, and so read a part of it.
    whole: Option<(Arc<dyn Gram>, Samples)>,
    /// For each solve, with the cache that a stored matrix leaves.
    pub limits: Limits,
    /// How many solves fit that cache together, over all folds and parts.
    pub solves_at_once: usize,
}

/// One fold, ready to be solved.
pub(super) struct Fold {
    pub targets: Targets,
    /// The matrix whose row `members[i]` is the targets' row i.
    pub gram: Arc<dyn Gram>,
    pub members: Vec<usize>,
    /// Those of `gram`, scaled.
    pub samples: Samples,
    pub test: Dataset,
    /// It begins with the rows of `gram`.
    pub joint: Arc<dyn Gram>,
    /// Each test row's place in `joint`.
    pub places: Vec<usize>,
}

impl Folds {
    /// `splits` are of the `counted` rows of `data`. Where many models will be trained, `distances` keeps those
    /// of wide rows from one kernel to the next.
    pub fn new(
        spec: &Spec,
        data: &Dataset,
        counted: &[usize],
        splits: &Splits,
        distances: Option<&mut Option<Arc<Distances>>>,
        limits: &Limits,
    ) -> Result<Self> {
        Stop::current().check()?;
        let data = Dataset {
            samples: spec.kernel.splittable(&data.samples),
            ..data.clone()
        }
        .select(counted);
        let whole = stop::within(limits.time_limit, || whole_gram(spec, &data, splits));
        let mut whole = whole.map_err(|error| Transform::in_data(error, &data))?;
        let mut limits = *limits;
        if let Some((gram, _)) = &mut whole {
            (*gram, limits) = shared(gram.clone(), &limits)?;
            if let Some(kept) = distances {
                (*gram, limits) = tabled(gram.clone(), &limits, kept)?;
            }
        }
        let has_features = match &whole {
            Some((gram, _)) => gram.features().is_some(),
            None => spec.kernel == kernel::Kernel::default(),
        };
        let rows = largest_part(spec, &data)? * splits.get(0).train.len() / data.len();
        Ok(Self {
            spec: spec.clone(),
            solves_at_once: if has_features {
                usize::MAX
            } else {
                cached_solves(whole.as_ref().map(|(gram, _)| &**gram), rows, &limits)
            },
            data,
            whole,
            limits,
        })
    }

    /// The matrix of all rows, if it is every fold's `gram` and `joint`.
    pub fn whole(&self) -> Option<&dyn Gram> {
        self.whole.as_ref().map(|(gram, _)| &**gram)
    }

    /// How many folds may be solved side by side, of this many, and how many parts in each.
    pub fn at_once(&self, folds: usize) -> (usize, usize) {
        let threads = rayon::current_num_threads();
        let folds = folds.min(threads).min(self.solves_at_once).max(1);
        (folds, self.solves_at_once / folds)
    }

    pub fn pose(&self, split: &Split) -> Result<Fold> {
        let (train, test) = self.data.divide(split);
        let targets = Targets::of_fold(&self.spec, &train)?;
        if let Some((whole, samples)) = &self.whole {
            return Ok(Fold {
                targets,
                gram: whole.clone(),
                members: split.train.clone(),
                samples: samples.clone(),
                test,
                joint: whole.clone(),
                places: split.test.clone(),
            });
        }
        let bound = stop::within(self.limits.time_limit, || self.spec.bind(&train, &targets))?;
        Ok(Fold {
            targets,
            joint: bound.transform.joint(&bound.samples, &test)?,
            places: (train.len()..train.len() + test.len()).collect(),
            gram: bound.gram,
            members: (0..train.len()).collect(),
            samples: bound.samples,
            test,
        })
    }
}

/// The most rows that one part of a model of all rows has.
fn largest_part(spec: &Spec, data: &Dataset) -> Result<usize> {
    let by_class = Targets::of_fold(spec, data)?.rows_by_class();
    if by_class.is_empty() || spec.multiclass == Multiclass::OneVsRest {
        return Ok(data.len());
    }
    let mut sizes = Vec::from_iter(by_class.iter().map(Vec::len));
    sizes.sort_unstable();
    Ok(sizes.iter().rev().take(2).sum())
}

fn whole_gram(
    spec: &Spec,
    data: &Dataset,
    splits: &Splits,
) -> Result<Option<(Arc<dyn Gram>, Samples)>> {
    if !data.imputed.is_empty() || spec.repair.is_some() {
        return Ok(None);
    }
    let kernel = spec.posed_kernel();
    let fit = |fold: usize| Transform::fit(&kernel, spec.scale, data, &splits.get(fold).train);
    let (transform, samples, _) = fit(0)?;
    if spec.scale != Scaling::None || transform.kernel.depends_on_rows() {
        for fold in 1..splits.len() {
            Stop::current().check()?;
            if fit(fold)?.0 != transform {
                return Ok(None);
            }
        }
    }
    // A check of all rows covers every fold, and gives the held-out rows a place in the feature space.
    let (gram, _) = kernel::checked(transform.kernel.gram(&samples)?, None)?;
    Ok((gram.definiteness() != Definiteness::Unproven).then_some((gram, samples)))
}
