//! What the labels ask for, and what each row weighs.

use std::sync::Arc;

use super::spec::{ClassWeights, Spec, check_given};
use crate::data::{Classes, Dataset, same_label};
use crate::error::{Error, Result, refuse};
use crate::gram::Gram;
use crate::model::Sides;
use crate::problem::Problem;

pub(super) struct Goal {
    /// The classes that have weight, in the labels' order. There are none in regression.
    pub classes: Vec<String>,
    /// Each row's response, or its place in `classes`, which is NaN if its class has no weight.
    targets: Vec<f64>,
    /// Each row's own weight times its class's.
    pub weights: Vec<f64>,
}

impl Goal {
    pub fn of(spec: &Spec, data: &Dataset) -> Result<Self> {
        spec.check_bias()?;
        let (labels, own) = (data.labelled()?, data.weights.clone().unwrap_or_else(|| vec![1.0; data.len()]));
        let goal = || match spec.is_regression(data) {
            _ if !own.iter().any(|&weight| weight > 0.0) => refuse!("there is no row with a weight above 0"),
            true if spec.loss.is_of_margin() => {
                refuse!("the {} loss is for classes; regression takes squared or epsilon-insensitive", spec.loss.name())
            }
            true if spec.class_weights != ClassWeights::Equal => {
                refuse!("regression has no class weights; if the labels are classes, set the task to `classes`")
            }
            true => Ok(Self { classes: Vec::new(), targets: labels.numbers()?, weights: own }),
            false => Self::of_classes(labels.classes()?, own, &spec.class_weights),
        };
        goal().map_err(|error| error.at(&data.name))
    }

    fn of_classes(all: &Classes, mut weights: Vec<f64>, class_weights: &ClassWeights) -> Result<Self> {
        let mut totals = vec![0.0; all.names.len()];
        all.of_row.iter().zip(&weights).for_each(|(&class, weight)| totals[class as usize] += weight);
        let factors = factors(&all.names, &totals, class_weights)?;
        let (mut classes, mut places) = (Vec::new(), vec![f64::NAN; totals.len()]);
        for class in (0..totals.len()).filter(|&class| totals[class] > 0.0 && factors[class] > 0.0) {
            places[class] = classes.len() as f64;
            classes.push(all.names[class].clone());
        }
        match &classes[..] {
            [] => refuse!("no class has a weight above 0"),
            [only] if all.names.len() == 1 => refuse!("all rows are of the one class `{only}`, and two are needed"),
            [only] => refuse!("only the class `{only}` has rows with a weight above 0, and two are needed"),
            _ => {}
        }
        all.of_row.iter().zip(&mut weights).for_each(|(&class, weight)| *weight *= factors[class as usize]);
        Ok(Self { classes, targets: all.of_row.iter().map(|&class| places[class as usize]).collect(), weights })
    }

    /// The rows with a weight above 0.
    pub fn counted(&self) -> Vec<usize> {
        (0..self.weights.len()).filter(|&i| self.weights[i] > 0.0).collect()
    }

    /// The counted rows that one part of a model is trained on.
    pub fn rows_of(&self, sides: Sides) -> Vec<usize> {
        let is_in = |i: usize| match sides {
            Sides::Pair { negative, positive } => [negative as f64, positive as f64].contains(&self.targets[i]),
            Sides::Response | Sides::AgainstRest(_) => true,
        };
        (0..self.weights.len()).filter(|&i| self.weights[i] > 0.0 && is_in(i)).collect()
    }

    pub fn targets_of(&self, sides: Sides, rows: &[usize]) -> Vec<f64> {
        let target = |i: usize| match sides {
            Sides::Response => self.targets[i],
            Sides::Pair { positive, .. } | Sides::AgainstRest(positive) if self.targets[i] == positive as f64 => 1.0,
            _ => -1.0,
        };
        rows.iter().map(|&i| target(i)).collect()
    }

    /// The problem on `rows`, whose Gram matrix is `gram`.
    pub fn problem(&self, spec: &Spec, sides: Sides, rows: &[usize], gram: Arc<dyn Gram>) -> Result<Problem> {
        let problem =
            Problem::new(gram, self.targets_of(sides, rows), spec.loss, spec.cost)?.with_bias(spec.has_free_bias());
        let weights: Vec<f64> = rows.iter().map(|&i| self.weights[i]).collect();
        if weights.iter().all(|&weight| weight == 1.0) { Ok(problem) } else { problem.with_weights(weights) }
    }
}

/// Each class's weight. `totals` are the sums of the rows' own weights, so that a weight of 2 counts as two rows.
fn factors(names: &[String], totals: &[f64], class_weights: &ClassWeights) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; names.len()];
    match class_weights {
        ClassWeights::Equal => {}
        ClassWeights::Balanced => {
            let share = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
            factors = totals.iter().map(|&total| if total > 0.0 { share / total } else { 0.0 }).collect();
        }
        ClassWeights::Given(given) => {
            check_given(given)?;
            let mut is_named = vec![false; names.len()];
            for (label, &weight) in given {
                let by_value = || names.iter().position(|name| same_label(name, label));
                let class = names.iter().position(|name| name == label).or_else(by_value);
                let class = class.ok_or_else(|| Error::unknown("class", label, names).at("class weights"))?;
                if std::mem::replace(&mut is_named[class], true) {
                    refuse!("the class `{}` has two weights", names[class]);
                }
                factors[class] = weight;
            }
        }
    }
    Ok(factors)
}
