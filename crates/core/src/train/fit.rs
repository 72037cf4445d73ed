//! From data to a model, for any number of classes.

use std::mem::take;

use serde_json::{Value, json};

use super::Spec;
use super::budget::shared;
use super::calibrate::Calibrator;
use super::parts::{PartTrainer, Solving};
use super::pose::Prepared;
use super::targets::Targets;
use crate::certify::Verdict;
use crate::data::Dataset;
use crate::error::{Error, ErrorKind, Result};
use crate::kernel::Kernel;
use crate::model::{CertificateSummary, Contents, Model, Multiclass, Part, worst_verdict};
use crate::problem::DecisionRule;
use crate::proof::{Proof, Setting};
use crate::solver::{Backend, Limits};
use crate::stop;

const MOST_NAMED: usize = 5;

/// A model, and what it does not keep of its training.
pub struct Trained {
    pub model: Model,
    pub proof: Option<Proof>,
    /// The rows that are support vectors of any part, in rising order.
    pub support_vectors: Vec<usize>,
    /// Those of them that are at their bound in any part.
    pub bounded: Vec<usize>,
    pub notes: Vec<String>,
    /// For each part, its support vectors' rows with their beta, on the problem's own scale.
    pub dual_points: Vec<(Vec<usize>, Vec<f64>)>,
    /// For each part.
    pub iterations: Vec<u64>,
    /// Whether a stop came before they were fitted.
    lacks_probabilities: bool,
}

impl Trained {
    /// The gravest verdict of all solves, with those that the probabilities took.
    pub fn verdict(&self) -> Verdict {
        let of_folds = self
            .model
            .contents
            .probabilities
            .as_ref()
            .map(|fitted| fitted.verdict);
        let unfinished = self.lacks_probabilities.then_some(Verdict::Uncertified);
        worst_verdict(
            [self.model.verdict()]
                .into_iter()
                .chain(of_folds)
                .chain(unfinished),
        )
    }

    /// The largest gap of any part.
    pub fn largest_gap(&self) -> f64 {
        self.model
            .contents
            .parts
            .iter()
            .filter_map(|part| part.certificate.shortfall())
            .fold(f64::NAN, f64::max)
    }

    /// What the model is and how it was judged, and then each of the first parts that fell short.
    pub fn summary(&self) -> Vec<String> {
        let Contents {
            parts,
            classes,
            multiclass,
            ..
        } = &self.model.contents;
        let what = match (&classes[..], multiclass) {
            _ if self.model.kind().is_unsupervised() => {
                format!("Outliers by {}", self.model.kind())
            }
            ([], _) => "A regression".into(),
            ([_, _], _) => format!("Two classes, {}", parts[0].sides.describe(classes)),
            (_, Multiclass::OneVsOne) => format!(
                "{} classes, one against one in {} parts",
                classes.len(),
                parts.len()
            ),
            (_, Multiclass::OneVsRest) => {
                format!("{} classes, each against the rest", classes.len())
            }
        };
        let measure = if parts.len() > 1 {
            "the largest gap is"
        } else {
            "the gap is"
        };
        let (verdict, support, gap) = (
            self.model.verdict(),
            self.support_vectors.len(),
            self.largest_gap(),
        );
        let mut summary = vec![match self.model.check_usable() {
            Ok(()) => {
                format!("{what}, with {support} support vectors: {verdict}; {measure} {gap:.1e}.")
            }
            Err(_) => format!("{what}: {verdict}."),
        }];
        let short: Vec<&Part> = parts
            .iter()
            .filter(|part| part.certificate.verdict != Verdict::Certified)
            .collect();
        summary.extend(match parts[0].rule {
            _ if parts.len() > 1 || self.model.check_usable().is_err() => None,
            DecisionRule::NuSvc { rho } if rho > 0.0 => {
                Some(format!("Its nu implies C = {:.5e}.", 1.0 / rho))
            }
            DecisionRule::NuSvr { epsilon } => {
                Some(format!("Its nu implies epsilon = {epsilon:.5e}."))
            }
            DecisionRule::Svdd { squared_radius } => Some(format!(
                "The ball's radius is {:.5e}.",
                squared_radius.max(0.0).sqrt()
            )),
            _ => None,
        });
        for part @ Part { certificate, .. } in short.iter().take(MOST_NAMED) {
            let CertificateSummary {
                verdict,
                solver,
                status,
                note,
                ..
            } = certificate;
            let (name, note) = (
                part.name(classes),
                note.as_ref()
                    .map(|note| format!(": {note}"))
                    .unwrap_or_default(),
            );
            summary.push(format!(
                "The part `{name}` is {verdict}, with {solver} claiming {status}{note}."
            ));
        }
        summary.extend(
            (short.len() > MOST_NAMED)
                .then(|| format!("{} more parts fell short.", short.len() - MOST_NAMED)),
        );
        summary.extend(self.model.contents.probabilities.iter().map(|fitted| {
            let (folds, short) =
                (fitted.folds, if fitted.verdict == Verdict::Certified { "" } else { ", not all certified" });
            format!("Probabilities are fitted on {folds} folds{short}. The certificate does not cover them.")
        }));
        summary.extend(
            self.lacks_probabilities
                .then(|| "It was interrupted before it had probabilities.".into()),
        );
        summary
    }
}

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
            Solving {
                wants_proof: false,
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

    fn fit_parts(&self, data: &Dataset, targets: Targets, solving: Solving) -> Result<Trained> {
        let Prepared {
            transform,
            samples,
            gram,
            notes,
            ..
        } = stop::within(solving.limits.time_limit, || self.bind(data, &targets))?;
        let (gram, limits) = if targets.classes.len() > 2 {
            shared(gram, solving.limits)?
        } else {
            (gram, *solving.limits)
        };
        let setting = solving
            .wants_proof
            .then(|| Setting::of(&transform.kernel, &samples, &*gram))
            .transpose()?;
        let members: Vec<usize> = (0..data.len()).collect();
        let trainer = PartTrainer {
            spec: self,
            targets: &targets,
            gram: &gram,
            members: &members,
            samples: &samples,
        };
        let mut solved = trainer
            .solve(
                &[self.cost],
                Solving {
                    limits: &limits,
                    ..solving
                },
            )?
            .swap_remove(0);
        let claims = solved
            .iter_mut()
            .filter_map(|solved| solved.claim.take())
            .collect();
        let proof = setting.map(|setting| setting.proof(as_parts(claims, data.len())));
        let support_vectors = union(
            data.len(),
            solved.iter().map(|solved| &solved.support_vectors[..]),
        );
        let bounded = union(data.len(), solved.iter().map(|solved| &solved.bounded[..]));
        let dual_points = solved
            .iter_mut()
            .map(|it| (take(&mut it.support_vectors), take(&mut it.beta)))
            .collect();
        let iterations = solved.iter().map(|solved| solved.iterations).collect();
        let mut parts: Vec<Part> = solved.into_iter().map(|solved| solved.part).collect();
        let stored = union(data.len(), parts.iter().map(|part| part.function.support()));
        let mut place_of = vec![0; data.len()];
        stored
            .iter()
            .enumerate()
            .for_each(|(place, &row)| place_of[row] = place);
        parts
            .iter_mut()
            .for_each(|part| part.function.renumber(|row| place_of[row]));
        let contents = Contents {
            training: self.record(data, &notes)?,
            classes: targets.classes,
            multiclass: self.multiclass,
            columns: data.schema.clone(),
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

/// A lone problem on all of the rows stands at the file's top, as that of `solve` does.
pub(super) fn as_parts(mut claims: Vec<Value>, rows: usize) -> Value {
    match &mut claims[..] {
        [Value::Object(only)] if only["rows"].as_array().is_some_and(|own| own.len() == rows) => {
            only.retain(|key, _| key != "name" && key != "rows");
            claims.remove(0)
        }
        _ => json!({"parts": claims}),
    }
}

fn union<'a>(rows: usize, sets: impl Iterator<Item = &'a [usize]>) -> Vec<usize> {
    let mut is_in = vec![false; rows];
    sets.flatten().for_each(|&row| is_in[row] = true);
    (0..rows).filter(|&row| is_in[row]).collect()
}
