//! A saved model, judged afresh on some data. Its certificates are not read.

use std::collections::HashMap;
use std::sync::Arc;

use super::divided::{Divided, PosedPart};
use super::spec::Spec;
use crate::certify::Certificate;
use crate::data::{Dataset, Samples, same_label};
use crate::error::{Error, Result, refuse};
use crate::model::{Contents, Model, Part};
use crate::parallel::try_each;
use crate::problem::{Candidate, Expansion, Span};
use crate::solver::{Answer, Limits, Outcome, Status};

impl Model {
    /// The options that it was trained with, as its file states them.
    pub fn spec(&self) -> Result<Spec> {
        let Contents {
            training,
            transform,
            multiclass,
            ..
        } = &self.contents;
        let mut record = training.clone();
        if let Some(record) = record.as_object_mut() {
            record.retain(|key, _| key != "rows" && key != "notes");
        }
        let damaged = "the model's `training` is damaged";
        let spec: Spec =
            serde_json::from_value(record).map_err(|cause| Error::new(cause).at(damaged))?;
        let is_of_kind = |part: &Part| part.rule.kind() == spec.kind();
        if spec.posed_kernel().to_string() != transform.kernel.kernel().to_string()
            || spec.multiclass != *multiclass
            || !self.parts().iter().all(is_of_kind)
        {
            refuse!("{damaged}: it has another kernel or problem than the model predicts with");
        }
        Ok(spec)
    }

    /// The gap that its training asked for.
    pub fn asked_gap(&self) -> f64 {
        self.parts()[0].certificate.asked_gap
    }

    /// Reads its training file again. That is [`read_with`](Self::read_with), but rows that training dropped are dropped.
    #[cfg(feature = "files")]
    pub fn read_again(
        &self,
        path: impl AsRef<std::path::Path>,
        options: &crate::read::ReadOptions,
    ) -> Result<Dataset> {
        let mut options = options.clone();
        if let crate::data::Schema::Table(table) = &self.contents.columns {
            options.missing.get_or_insert(table.missing);
        }
        self.read_with(path, &options)
    }

    /// Judges each part's function on `data`, for the problem that [`spec`](Self::spec) poses with the model's own scaling.
    ///
    /// It is an error if the data have other classes, or lack one of the support vectors.
    pub fn certify(&self, data: &Dataset, limits: &Limits) -> Result<Vec<Certificate>> {
        limits.check()?;
        let spec = self.spec()?;
        let saved = Saved::new(self, &spec, data)?;
        try_each(&Vec::from_iter(0..self.parts().len()), |&p| {
            Ok(saved.judge(p, "", limits)?.1.into_certificate())
        })
    }
}

/// A model beside the data that it is to be judged on.
pub struct Saved<'a> {
    model: &'a Model,
    pub divided: Divided<'a>,
    /// The data's row of each support vector.
    rows: Vec<usize>,
}

impl<'a> Saved<'a> {
    pub fn new(model: &'a Model, spec: &'a Spec, data: &Dataset) -> Result<Self> {
        let mut divided = Divided::with_transform(spec, data, &model.contents.transform)?;
        let [own, theirs] = [model.classes(), divided.classes()];
        if own.len() != theirs.len() || !own.iter().zip(theirs).all(|(a, b)| same_label(a, b)) {
            refuse!(
                "the model's classes are {:.200}, but those of {} are {:.200}",
                own.join(", "),
                data.name,
                theirs.join(", ")
            );
        }
        let rows = locate(model, &divided).map_err(|error| error.at(&data.name))?;
        let source = Arc::make_mut(&mut divided.prepared.source);
        source.columns = model.contents.columns.clone();
        source.support_rows = (model.support_rows() != Some(&rows)).then(|| rows.clone());
        Ok(Self {
            model,
            divided,
            rows,
        })
    }

    /// The problem of part `p`, and the judgement of its function under this name.
    pub fn judge(&self, p: usize, name: &str, limits: &Limits) -> Result<(PosedPart, Outcome)> {
        let part = &self.model.parts()[p];
        let mut posed = self.divided.pose(part.sides)?;
        posed.name = part.name(self.model.classes());
        if posed.posed.problem.is_least_squares() {
            let span = Span {
                samples: posed.posed.samples.select(&posed.rows),
                degrees: self.model.kernel().degrees(),
            };
            posed.posed.problem = posed.posed.problem.with_span(span);
        }
        let problem = &posed.posed.problem;
        let candidate = self
            .candidate(part, &posed)
            .map_err(|error| error.at(&posed.name))?;
        let answer = Answer::new(Status::Unknown, candidate, 0);
        let mut outcome = Outcome::judge(problem, name, answer, limits.gap, 0.0);
        if !problem.is_least_squares() {
            outcome = posed.posed.referee(limits).review(outcome);
        }
        if let Some(rho) = part.rho() {
            outcome.certificate = outcome.certificate.with_rho(problem, rho);
        }
        Ok((posed, outcome))
    }

    fn candidate(&self, part: &Part, posed: &PosedPart) -> Result<Candidate> {
        let candidate = Candidate::new().with_bias(part.bias);
        match (&part.function, posed.posed.problem.gram().features()) {
            (Expansion::Support { rows, coefficients }, _) => {
                let mut all = vec![0.0; posed.rows.len()];
                for (&k, &coefficient) in rows.iter().zip(coefficients) {
                    match posed.rows.binary_search(&self.rows[k]) {
                        Ok(place) if all[place] == 0.0 => all[place] = coefficient,
                        Ok(_) => refuse!("the model has two coefficients on one support vector"),
                        Err(_) => refuse!(
                            "row {} is a support vector, but is of another class or has no weight",
                            self.rows[k] + 1
                        ),
                    }
                }
                Ok(candidate.with_coefficients(all))
            }
            (function @ Expansion::Features { weights, .. }, Some(features)) => {
                let count = |weights: &[f64]| weights.iter().filter(|&&w| w != 0.0).count();
                let all = function.weights(features);
                // To drop a weight would be to judge another function.
                if count(&all) != count(weights) {
                    refuse!("the model has weights on features that the data lack");
                }
                Ok(candidate.with_weights(all))
            }
            _ => refuse!("the model has weights, but its kernel has no explicit features"),
        }
    }
}

/// What equal samples share, however they are stored.
fn content(samples: &Samples, i: usize) -> String {
    match samples.as_vectors() {
        Some(vectors) => format!("{:?}", Vec::from_iter(vectors.row(i).nonzeros())),
        None => serde_json::json!(samples.select(&[i])).to_string(),
    }
}

/// The data's row of each support vector: the one that it had in training, or else another with the same content.
fn locate(model: &Model, divided: &Divided) -> Result<Vec<usize>> {
    let support = &model.contents.support;
    let samples = &divided.prepared.samples;
    let wanted = Vec::from_iter((0..support.len()).map(|k| content(support, k)));
    let is_at =
        |(&i, wanted): (&usize, &String)| i < samples.len() && content(samples, i) == *wanted;
    if let Some(rows) = model.support_rows()
        && rows.len() == wanted.len()
        && rows.iter().zip(&wanted).all(is_at)
    {
        return Ok(rows.to_vec());
    }
    let mut unused = HashMap::<String, Vec<usize>>::new();
    for i in divided.targets.counted() {
        unused.entry(content(samples, i)).or_default().push(i);
    }
    let mut uses = vec![Vec::new(); support.len()];
    for part in model.parts() {
        for (k, coefficient) in part.coefficients() {
            uses[k].push((part.sides, coefficient));
        }
    }
    let has_signs = divided.spec.loss.is_of_margin();
    let mut rows = Vec::new();
    for (k, wanted) in wanted.iter().enumerate() {
        let Some(equal) = unused.get_mut(wanted).filter(|rows| !rows.is_empty()) else {
            refuse!(
                "the model's support vector {} is none of its rows, so it was trained on other data",
                k + 1
            );
        };
        // Equal samples may be of different classes.
        let fits = |&i: &usize| {
            uses[k].iter().all(|&(sides, coefficient)| {
                let target = divided.targets.targets_of(sides, &[i])[0];
                divided.targets.is_in(sides, i) && (!has_signs || coefficient * target > 0.0)
            })
        };
        rows.push(equal.remove(equal.iter().position(fits).unwrap_or(0)));
    }
    Ok(rows)
}
