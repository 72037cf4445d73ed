//! Trains on the folds of a cross-validation. Imputation, scaling, vocabulary and class weights are fitted inside each.

use std::sync::Arc;

use super::Spec;
use super::budget::shared;
use super::parts::{PartTrainer, Solving};
use super::targets::Targets;
use crate::data::{Dataset, Samples, Split};
use crate::error::Result;
use crate::gram::{Definiteness, Gram};
use crate::model::{Part, Transform};
use crate::solver::Limits;
use crate::stop::{self, Stop};

/// One kernel on the rows that have weight.
pub(super) struct Folds<'a> {
    spec: &'a Spec,
    data: Dataset,
    /// The Gram matrix of all rows, where every fold would learn the same from its own, and so read a part of it.
    whole: Option<(Arc<dyn Gram>, Samples)>,
    limits: Limits,
}

/// The models that were trained without one fold's rows.
pub(super) struct Fold {
    pub targets: Targets,
    /// The parts at each nu and C.
    pub models: Vec<Vec<Part>>,
    /// For each model, each part's [`midpoint`](super::parts::Solved::midpoint).
    pub midpoints: Vec<Vec<f64>>,
    pub test: Dataset,
    joint: Arc<dyn Gram>,
    /// Each test row's place in `joint`.
    places: Vec<usize>,
}

impl<'a> Folds<'a> {
    /// `splits` are of the `counted` rows of `data`.
    pub fn new(
        spec: &'a Spec,
        data: &Dataset,
        counted: &[usize],
        splits: &[Split],
        limits: &Limits,
    ) -> Result<Self> {
        Stop::current().check()?;
        let data = Dataset {
            samples: spec.kernel.splittable(&data.samples),
            ..data.clone()
        }
        .select(counted);
        let whole = stop::within(limits.time_limit, || whole_gram(spec, &data, splits));
        let Some((gram, samples)) = whole.map_err(|error| Transform::in_data(error, &data))? else {
            return Ok(Self {
                spec,
                data,
                whole: None,
                limits: *limits,
            });
        };
        let (gram, limits) = shared(gram, limits)?;
        Ok(Self {
            spec,
            data,
            whole: Some((gram, samples)),
            limits,
        })
    }

    pub fn train(
        &self,
        split: &Split,
        nus: &[Option<f64>],
        costs: &[f64],
        solving: Solving,
    ) -> Result<Fold> {
        let spec = self.spec;
        let (train, test) = self.data.divide(split);
        let targets = Targets::of_fold(spec, &train)?;
        let (gram, samples, members, joint, places) = match &self.whole {
            Some((whole, samples)) => (
                whole.clone(),
                samples.clone(),
                split.train.clone(),
                whole.clone(),
                split.test.clone(),
            ),
            None => {
                let bound = stop::within(self.limits.time_limit, || spec.bind(&train, &targets))?;
                let joint = bound.transform.joint(&bound.samples, &test)?;
                (
                    bound.gram,
                    bound.samples,
                    (0..train.len()).collect(),
                    joint,
                    (train.len()..train.len() + test.len()).collect(),
                )
            }
        };
        let mut models = Vec::new();
        for &nu in nus {
            let spec = &Spec { nu, ..spec.clone() };
            let trainer = PartTrainer {
                spec,
                targets: &targets,
                gram: &gram,
                members: &members,
                samples: &samples,
            };
            models.extend(trainer.solve(
                costs,
                Solving {
                    limits: &self.limits,
                    ..solving
                },
            )?);
        }
        let midpoints = models
            .iter()
            .map(|model| model.iter().map(|solved| solved.midpoint).collect())
            .collect();
        let models = models
            .into_iter()
            .map(|model| model.into_iter().map(|solved| solved.part).collect())
            .collect();
        Ok(Fold {
            targets,
            models,
            midpoints,
            test,
            joint,
            places,
        })
    }
}

impl Fold {
    /// Each part's decision values at these test rows.
    pub fn values(&self, parts: &[&Part], rows: &[usize]) -> Result<Vec<Vec<f64>>> {
        Part::decision_values(
            parts,
            &*self.joint,
            &Vec::from_iter(rows.iter().map(|&i| self.places[i])),
        )
    }
}

fn whole_gram(
    spec: &Spec,
    data: &Dataset,
    splits: &[Split],
) -> Result<Option<(Arc<dyn Gram>, Samples)>> {
    if !data.imputed.is_empty() || spec.repair.is_some() {
        return Ok(None);
    }
    let mut first: Option<(Transform, _)> = None;
    for split in splits {
        let (transform, samples, _) =
            Transform::fit(&spec.posed_kernel(), spec.scale, data, &split.train)?;
        match &first {
            Some((known, _)) if *known != transform => return Ok(None),
            Some(_) => {}
            None => first = Some((transform, samples)),
        }
    }
    let gram = first
        .map(|(transform, samples)| transform.kernel.gram(&samples).map(|gram| (gram, samples)))
        .transpose()?;
    Ok(gram.filter(|(gram, _)| gram.definiteness() == Definiteness::ByConstruction))
}
