//! Fits each part's sigmoid to decision values from cross-validation.
//!
//! A function's values at its own training rows pile up on the margins, and would make it look surer than it is.
//!
//! A fold's bias leans to the class that the fold has more of, which is the class that its test rows have less of. On few
//! rows or at a small C that outweighs <w, phi>, and the held-out values run backwards. So each fold's function is moved
//! to have the model's own midpoint between the classes.

use rayon::prelude::*;

use super::Spec;
use super::folds::{Fold, Folds};
use super::parts::{PartTrainer, Solved, Solving};
use super::splits::Splits;
use super::targets::Targets;
use crate::certify::Verdict;
use crate::data::{Dataset, Grouping, split};
use crate::error::{Result, refuse};
use crate::model::{Calibration, HeldOut, Part, Sides, Sigmoid, worst_verdict};
use crate::parallel::try_each_at_most;
use crate::stop::Stop;

const PLACE: &str = "probabilities";

/// The folds from which the values will come.
pub(super) struct Calibrator {
    seed: u64,
    counted: Vec<usize>,
    splits: Splits,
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
        let mut splits =
            split::any_folds(&data, Some(folds), true, seed).map_err(|error| error.at(PLACE))?;
        // A class that lies in one fold cannot be held out. It stays in training, and its values are too sure, which
        // Platt's targets temper for so few rows.
        let classes = data.labelled()?.classes()?;
        for split in &mut splits {
            let untrained = split.untrained_rows(classes);
            split.train.extend(untrained);
            split.train.sort_unstable();
        }
        Ok(Some(Self {
            seed,
            counted,
            splits: Splits::Listed(splits),
        }))
    }

    pub fn folds(&self) -> usize {
        self.splits.len()
    }

    /// `midpoints` are those of the model's parts.
    pub fn fit(
        &self,
        spec: &Spec,
        data: &Dataset,
        midpoints: &[f64],
        solving: Solving,
    ) -> Result<Calibration> {
        let folds = Folds::new(
            spec,
            data,
            &self.counted,
            &self.splits,
            None,
            solving.limits,
        )?;
        let solving = Solving {
            limits: &folds.limits,
            ..solving
        };
        let stop = Stop::current();
        let of_fold = |&fold: &usize| {
            stop.check()?;
            let fold = folds.pose(&self.splits.get(fold))?;
            let trainer = PartTrainer {
                spec,
                targets: &fold.targets,
                gram: &fold.gram,
                members: &fold.members,
                samples: &fold.samples,
            };
            let solved = trainer.solve(solving)?;
            stop.check()?;
            let verdicts = solved.iter().map(|solved| solved.part.certificate.verdict);
            Ok((
                worst_verdict(verdicts),
                held_out(&fold, &solved, midpoints)?,
            ))
        };
        let all: Vec<usize> = (0..self.folds()).collect();
        let found = try_each_at_most(folds.solves_at_once, &all, of_fold)
            .map_err(|error| error.at(PLACE))?;
        let sigmoid = |p: usize| {
            let values = found.iter().flat_map(|(_, of_parts)| &of_parts[p]);
            Sigmoid::fit(&values.copied().collect::<Vec<_>>())
        };
        Ok(Calibration {
            folds: self.folds(),
            seed: self.seed,
            verdict: worst_verdict(found.iter().map(|(verdict, _)| *verdict)),
            sigmoids: (0..midpoints.len()).into_par_iter().map(sigmoid).collect(),
        })
    }
}

/// Each part's values at the test rows of its own two sides. A part that the fold leaves no margin has none.
fn held_out(fold: &Fold, solved: &[Solved], midpoints: &[f64]) -> Result<Vec<Vec<HeldOut>>> {
    let parts = Vec::from_iter(solved.iter().map(|solved| &solved.part));
    let classes = &fold.targets.classes;
    let mut parts_of_class = vec![Vec::new(); classes.len()];
    for (p, part) in parts.iter().enumerate() {
        match part.sides {
            _ if part.certificate.verdict == Verdict::Failed => {
                refuse!(
                    "in one fold, {} ended as failed",
                    part.sides.describe(classes)
                )
            }
            _ if !part.certificate.has_rule() => {}
            Sides::Pair { negative, positive } => {
                parts_of_class[negative].push(p);
                parts_of_class[positive].push(p);
            }
            _ => {
                for own in &mut parts_of_class {
                    own.push(p);
                }
            }
        }
    }
    let labels = fold.test.labelled()?.classes()?;
    let mut found = vec![Vec::new(); parts.len()];
    for (class, own) in parts_of_class.iter().enumerate() {
        let rows = Vec::from_iter(
            (0..fold.test.len()).filter(|&i| labels.name_of_row(i) == classes[class]),
        );
        if rows.is_empty() || own.is_empty() {
            continue;
        }
        let places = Vec::from_iter(rows.iter().map(|&i| fold.places[i]));
        let own_parts = Vec::from_iter(own.iter().map(|&p| parts[p]));
        let values = Part::decision_values(&own_parts, &*fold.joint, &places)?;
        for (&p, values) in own.iter().zip(values) {
            let is_positive = matches!(
                parts[p].sides,
                Sides::Pair { positive, .. } | Sides::AgainstRest(positive) if positive == class
            );
            let shift = midpoints[p] - solved[p].midpoint;
            for (&i, value) in rows.iter().zip(values) {
                if !(value + shift).is_finite() {
                    refuse!("in one fold, a decision value overflows");
                }
                found[p].push(HeldOut {
                    value: value + shift,
                    is_positive,
                    weight: fold.test.weights.as_ref().map_or(1.0, |weights| weights[i]),
                });
            }
        }
    }
    Ok(found)
}
