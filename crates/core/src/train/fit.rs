//! From data to a model, for any number of classes.

use std::mem::take;

use serde_json::json;

use super::budget::shared;
use super::calibrate::Calibrator;
use super::parts::{PartTrainer, Solving};
use super::pose::Prepared;
use super::targets::Targets;
use super::{Spec, Trained};
use crate::data::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Kernel;
use crate::model::{Contents, Model, Part};
use crate::proof::Proof;
use crate::solver::{Backend, Limits};
use crate::stop;

/// [`Spec::train`], with all that the training found.
pub fn fit(spec: &Spec, data: &Dataset, solving: Solving) -> Result<Trained> {
    solving.limits.check()?;
    let targets = Targets::of(spec, data)?;
    let Some(calibrator) = Calibrator::plan(spec, data, &targets)? else {
        return spec.fit_parts(data, targets, solving);
    };
    let progress =
        |of_one_model: usize| (solving.progress)(of_one_model * (1 + calibrator.folds()));
    let solving = Solving {
        progress: &progress,
        ..solving
    };
    let mut trained = spec.fit_parts(data, targets, solving)?;
    if trained.model.check_usable().is_ok() {
        match calibrator.fit(
            spec,
            data,
            &trained.midpoints,
            Solving {
                wants_proof: false,
                starts: &[],
                watcher: None,
                ..solving
            },
        ) {
            // As after any stop, what there is of the model is handed in.
            Err(error) if error.kind() == ErrorKind::Interrupted => {
                trained.lacks_probabilities = true
            }
            fitted => trained.model.contents.probabilities = Some(fitted?),
        }
    }
    Ok(trained)
}

impl Spec {
    /// Fits a model, solving and certifying each of its problems. `limits` hold for each of them.
    ///
    /// An answer that falls short is no error: look at [`Model::verdict`].
    pub fn train(&self, data: &Dataset, backend: &dyn Backend, limits: &Limits) -> Result<Model> {
        fit(self, data, Solving::silent(backend, limits)).map(|trained| trained.model)
    }

    /// [`train`](Self::train), with a proof file for the very functions that the model holds.
    pub fn train_with_proof(
        &self,
        data: &Dataset,
        backend: &dyn Backend,
        limits: &Limits,
    ) -> Result<(Model, Proof)> {
        let solving = Solving {
            wants_proof: true,
            ..Solving::silent(backend, limits)
        };
        let trained = fit(self, data, solving)?;
        Ok((trained.model, trained.proof.expect("it was asked for")))
    }

    fn fit_parts(&self, data: &Dataset, targets: Targets, solving: Solving) -> Result<Trained> {
        let prepared = stop::within(solving.limits.time_limit, || self.bind(data, &targets))?;
        let setting = solving
            .wants_proof
            .then(|| prepared.setting(self, &targets))
            .transpose()?;
        let Prepared {
            transform,
            samples,
            gram,
            notes,
            ..
        } = prepared;
        let (gram, limits) = if targets.classes.len() > 2 {
            shared(gram, solving.limits)?
        } else {
            (gram, *solving.limits)
        };
        let members: Vec<usize> = (0..data.len()).collect();
        let trainer = PartTrainer {
            spec: self,
            targets: &targets,
            gram: &gram,
            members: &members,
            samples: &samples,
        };
        let mut solved = trainer.solve(Solving {
            limits: &limits,
            ..solving
        })?;
        let claims = solved
            .iter_mut()
            .filter_map(|solved| solved.claim.take())
            .collect();
        let proof = setting.map(|setting| setting.proof_of_parts(claims));
        let support_vectors = union(
            data.len(),
            solved.iter().map(|solved| &solved.support_vectors[..]),
        );
        let bounded = union(data.len(), solved.iter().map(|solved| &solved.bounded[..]));
        let dual_points = solved
            .iter_mut()
            .map(|solved| take(&mut solved.dual_point))
            .collect();
        let iterations = solved.iter().map(|solved| solved.iterations).collect();
        let midpoints = solved.iter().map(|solved| solved.midpoint).collect();
        let advice = solved
            .iter_mut()
            .map(|solved| take(&mut solved.advice))
            .find(|advice| !advice.is_empty());
        let mut parts: Vec<Part> = solved.into_iter().map(|solved| solved.part).collect();
        let stored = union(data.len(), parts.iter().map(|part| part.function.support()));
        let mut place_of = vec![0; data.len()];
        for (place, &row) in stored.iter().enumerate() {
            place_of[row] = place;
        }
        for part in &mut parts {
            part.function.renumber(|row| place_of[row]);
        }
        let contents = Contents {
            training: self.record(data, &notes)?,
            classes: targets.classes,
            multiclass: self.multiclass,
            columns: data.schema.clone(),
            inlier_label: data.inlier_label.clone(),
            transform,
            parts,
            support: samples.select(&stored),
            support_rows: Some(stored),
            probabilities: None,
        };
        Ok(Trained {
            model: Model { contents },
            proof,
            support_vectors,
            bounded,
            notes,
            dual_points,
            iterations,
            advice: advice.unwrap_or_default(),
            midpoints,
            lacks_probabilities: false,
        })
    }

    fn record(&self, data: &Dataset, notes: &[String]) -> Result<serde_json::Value> {
        // A user's own kernel cannot be stored, but it can be named.
        let mut record = serde_json::to_value(Self {
            kernel: Kernel::default(),
            ..self.clone()
        })
        .map_err(Error::new)?;
        record["kernel"] = json!(self.kernel.to_string());
        record["rows"] = json!(data.len());
        record["notes"] = json!(notes);
        Ok(record)
    }
}

fn union<'a>(rows: usize, sets: impl Iterator<Item = &'a [usize]>) -> Vec<usize> {
    let mut is_in = vec![false; rows];
    for &row in sets.flatten() {
        is_in[row] = true;
    }
    (0..rows).filter(|&row| is_in[row]).collect()
}
