//! Fits each part's sigmoid to decision values from cross-validation.
//!
//! A function's values at its own training rows pile up on the margins, and would make it look surer than it is.

use rayon::prelude::*;

use super::Spec;
use super::folds::{Fold, Folds};
use super::parts::Solving;
use super::targets::Targets;
use crate::certify::Verdict;
use crate::data::{Dataset, Grouping, Split, split};
use crate::error::{Error, Result, refuse};
use crate::model::{Calibration, CertificateSummary, HeldOut, Sides, Sigmoid, worst_verdict};
use crate::parallel::try_each;
use crate::stop::Stop;

const PLACE: &str = "probabilities";

/// The folds from which the values will come.
pub(super) struct Calibrator {
    seed: u64,
    counted: Vec<usize>,
    splits: Vec<Split>,
}

impl Calibrator {
    /// None unless the spec asks for probabilities. It is an error if the data cannot give them.
    pub fn plan(spec: &Spec, data: &Dataset, targets: &Targets) -> Result<Option<Self>> {
        let Some(seed) = spec.probabilities else {
            return Ok(None);
        };
        if targets.classes.is_empty() {
            refuse!(
                "{}: probabilities are of classes, but this is a regression",
                data.name
            );
        }
        if spec.kind().is_unsupervised() {
            refuse!(
                "{}: probabilities are fitted to two classes or more, but this task has one",
                data.name
            );
        }
        let counted = targets.counted();
        let data = data.select(&counted);
        let folds = match &data.grouping {
            Some(own @ Grouping::Folds(_)) => own.members().len(),
            Some(groups) => groups.members().len().clamp(2, split::USUAL_FOLDS),
            None => data.len().min(split::USUAL_FOLDS),
        };
        let splits =
            split::folds(&data, Some(folds), true, seed).map_err(|error| error.at(PLACE))?;
        spec.check_nu_of_folds(&data, &splits)
            .map_err(|error| error.at(PLACE))?;
        Ok(Some(Self {
            seed,
            counted,
            splits,
        }))
    }

    pub fn folds(&self) -> usize {
        self.splits.len()
    }

    pub fn fit(&self, spec: &Spec, data: &Dataset, solving: Solving) -> Result<Calibration> {
        let (folds, stop) = (
            Folds::new(spec, data, &self.counted, &self.splits, solving.limits)?,
            Stop::current(),
        );
        let of_fold = |split: &Split| {
            let fold = stop
                .check()
                .and_then(|()| folds.train(split, &[spec.nu], &[spec.cost], solving))?;
            stop.check().and_then(|()| held_out(&fold))
        };
        let in_folds = |error: Error| error.at(PLACE);
        let (verdicts, values): (Vec<_>, Vec<_>) = try_each(&self.splits, of_fold)
            .map_err(in_folds)?
            .into_iter()
            .unzip();
        let sigmoid = |p: usize| {
            Sigmoid::fit(&Vec::from_iter(
                values.iter().flat_map(|fold| &fold[p]).copied(),
            ))
        };
        let sigmoids = (0..values[0].len()).into_par_iter().map(sigmoid).collect();
        Ok(Calibration {
            folds: self.folds(),
            seed: self.seed,
            verdict: worst_verdict(verdicts.into_iter()),
            sigmoids,
        })
    }
}

/// The fold's verdict, and each part's values at the test rows of its own two sides.
fn held_out(fold: &Fold) -> Result<(Verdict, Vec<Vec<HeldOut>>)> {
    let (parts, classes) = (&fold.models[0], &fold.targets.classes);
    if let Some(part) = parts.iter().find(|part| !part.certificate.has_rule()) {
        let CertificateSummary { verdict, .. } = part.certificate;
        refuse!(
            "in one fold, {} ended as {verdict}",
            part.sides.describe(classes)
        );
    }
    let mut parts_of = vec![Vec::new(); classes.len()];
    for (p, part) in parts.iter().enumerate() {
        match part.sides {
            Sides::Pair { negative, positive } => [negative, positive]
                .into_iter()
                .for_each(|c| parts_of[c].push(p)),
            _ => parts_of.iter_mut().for_each(|own| own.push(p)),
        }
    }
    let (labels, mut found) = (
        fold.test.labelled()?.classes()?,
        vec![Vec::new(); parts.len()],
    );
    for (class, own) in parts_of.iter().enumerate() {
        let rows = Vec::from_iter(
            (0..fold.test.len()).filter(|&i| labels.name_of_row(i) == classes[class]),
        );
        let values = fold.values(&Vec::from_iter(own.iter().map(|&p| &parts[p])), &rows)?;
        if !values.iter().flatten().all(|value| value.is_finite()) {
            refuse!("in one fold, a decision value overflows");
        }
        for (&p, values) in own.iter().zip(values) {
            let is_positive = matches!(parts[p].sides, Sides::Pair { positive, .. } | Sides::AgainstRest(positive) if positive == class);
            let weight = |i: usize| fold.test.weights.as_ref().map_or(1.0, |weights| weights[i]);
            found[p].extend(rows.iter().zip(values).map(|(&i, value)| HeldOut {
                value,
                is_positive,
                weight: weight(i),
            }));
        }
    }
    Ok((
        worst_verdict(parts.iter().map(|part| part.certificate.verdict)),
        found,
    ))
}
