//! What the labels ask for, and what each row weighs.

use std::sync::Arc;

use super::spec::{ClassWeights, Spec, check_given};
use crate::data::{Classes, Dataset, Labels, same_label};
use crate::error::{Error, Result, refuse};
use crate::gram::Gram;
use crate::model::Sides;
use crate::numeric::{Sum, sum};
use crate::problem::{Form, Kind, Problem, check_nu_of_classes, greatest_nu};
use crate::remedy::OptionName;

pub(super) struct Targets {
    /// The classes that have weight, in the labels' order. There are none in regression, and without
    /// labels they are -1 and 1, of which every row is the latter.
    pub classes: Vec<String>,
    /// Each row's response, or its place in `classes`, which is NaN if its class has no weight.
    values: Vec<f64>,
    /// Each row's own weight times its class's.
    pub weights: Vec<f64>,
    /// Each row's own weight, if that is all that it has among the rest.
    among_the_rest: Option<Vec<f64>>,
}

impl Targets {
    pub fn of(spec: &Spec, data: &Dataset) -> Result<Self> {
        let targets = Self::of_fold(spec, data)?;
        targets
            .check_nu(spec)
            .map_err(|error| error.at(&data.name))?;
        Ok(targets)
    }

    /// A fold's classes may be too lopsided for nu. Such a part is posed at the greatest nu that it can take.
    pub fn of_fold(spec: &Spec, data: &Dataset) -> Result<Self> {
        spec.form()?;
        let own = data
            .weights
            .clone()
            .unwrap_or_else(|| vec![1.0; data.len()]);
        if !own.iter().any(|&weight| weight > 0.0) {
            refuse!("{}: there is no row with a weight above 0", data.name);
        }
        if spec.kind().is_unsupervised() {
            return Ok(Self {
                classes: vec!["-1".into(), "1".into()],
                values: vec![1.0; own.len()],
                weights: own,
                among_the_rest: None,
            });
        }
        let labels = data.labelled()?;
        let targets = if spec.is_regression(data) {
            Self::of_responses(spec, labels, own)
        } else {
            data.doubts
                .check_classes(spec.task.is_some())
                .and_then(|()| labels.classes())
                .and_then(|classes| Self::of_classes(spec, classes, own))
        };
        targets.map_err(|error| error.at(&data.name))
    }

    fn of_responses(spec: &Spec, labels: &Labels, weights: Vec<f64>) -> Result<Self> {
        if spec.loss.is_of_margin() {
            refuse!(
                "the {} loss is for classes; regression takes squared, epsilon-insensitive, \
                 squared-epsilon-insensitive, huber or quantile",
                spec.loss.name()
            );
        }
        if spec.class_weights != ClassWeights::Equal {
            refuse!(
                [OptionName::Task.set("classes").saying("if the labels are classes")]
                "regression has no class weights"
            );
        }
        Ok(Self {
            classes: Vec::new(),
            values: labels.numbers()?,
            weights,
            among_the_rest: None,
        })
    }

    /// The most lopsided part has the least room for nu.
    fn check_nu(&self, spec: &Spec) -> Result<()> {
        let Some(nu) = spec.nu.filter(|_| spec.kind() == Kind::NuSvc) else {
            return Ok(());
        };
        let mut totals = vec![Sum::default(); self.classes.len()];
        for i in self.counted() {
            totals[self.values[i] as usize].add(self.weights[i]);
        }
        let totals: Vec<f64> = totals.into_iter().map(Sum::value).collect();
        let weights = |sides: Sides| match sides {
            Sides::Pair { negative, positive } => [totals[negative], totals[positive]],
            Sides::AgainstRest(class) => [
                sum([&totals[..class], &totals[class + 1..]].concat()),
                totals[class],
            ],
            Sides::Response => unreachable!("nu-SVC has classes"),
        };
        let balance = |&sides: &Sides| {
            let [a, b] = weights(sides);
            a.min(b) / (a + b)
        };
        let parts = spec.multiclass.parts(totals.len()).into_iter();
        let worst = parts
            .min_by(|a, b| balance(a).total_cmp(&balance(b)))
            .expect("there are two classes");
        check_nu_of_classes(nu, weights(worst)).map_err(|error| {
            if totals.len() > 2 {
                error.at(worst.describe(&self.classes))
            } else {
                error
            }
        })
    }

    fn of_classes(spec: &Spec, all: &Classes, mut weights: Vec<f64>) -> Result<Self> {
        let mut totals = vec![0.0; all.names.len()];
        for (&class, weight) in all.of_row.iter().zip(&weights) {
            totals[class as usize] += weight;
        }
        let factors = factors(&all.names, &totals, &spec.class_weights)?;
        let (mut classes, mut places) = (Vec::new(), vec![f64::NAN; totals.len()]);
        for class in (0..totals.len()).filter(|&class| totals[class] > 0.0 && factors[class] > 0.0)
        {
            places[class] = classes.len() as f64;
            classes.push(all.names[class].clone());
        }
        match &classes[..] {
            [] => refuse!("no class has a weight above 0"),
            [only] if all.names.len() == 1 => {
                refuse!("all rows are of the one class `{only}`, and two are needed")
            }
            [only] => refuse!(
                "only the class `{only}` has rows with a weight above 0, and two are needed"
            ),
            _ => {}
        }
        let among_the_rest = spec.unweighted_rest.then(|| weights.clone());
        for (&class, weight) in all.of_row.iter().zip(&mut weights) {
            *weight *= factors[class as usize];
        }
        Ok(Self {
            classes,
            values: all
                .of_row
                .iter()
                .map(|&class| places[class as usize])
                .collect(),
            weights,
            among_the_rest,
        })
    }

    /// The rows with a weight above 0.
    pub fn counted(&self) -> Vec<usize> {
        (0..self.weights.len())
            .filter(|&i| self.weights[i] > 0.0)
            .collect()
    }

    /// The counted rows of each class.
    pub fn rows_by_class(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.classes.len()];
        if !self.classes.is_empty() {
            for i in self.counted() {
                rows[self.values[i] as usize].push(i);
            }
        }
        rows
    }

    /// The counted rows that one part of a model is trained on.
    pub fn rows_of(&self, sides: Sides) -> Vec<usize> {
        (0..self.weights.len())
            .filter(|&i| self.is_in(sides, i))
            .collect()
    }

    pub fn is_in(&self, sides: Sides, i: usize) -> bool {
        self.weights[i] > 0.0
            && match sides {
                Sides::Pair { negative, positive } => {
                    [negative as f64, positive as f64].contains(&self.values[i])
                }
                Sides::Response | Sides::AgainstRest(_) => true,
            }
    }

    pub fn targets_of(&self, sides: Sides, rows: &[usize]) -> Vec<f64> {
        let target = |i: usize| match sides {
            Sides::Response => self.values[i],
            Sides::Pair { positive, .. } | Sides::AgainstRest(positive)
                if self.values[i] == positive as f64 =>
            {
                1.0
            }
            _ => -1.0,
        };
        rows.iter().map(|&i| target(i)).collect()
    }

    /// Row `i`'s weight in one part.
    pub fn weight_in(&self, sides: Sides, i: usize) -> f64 {
        match (&self.among_the_rest, sides) {
            (Some(own), Sides::AgainstRest(class))
                if self.weights[i] > 0.0 && self.values[i] != class as f64 =>
            {
                own[i]
            }
            _ => self.weights[i],
        }
    }

    /// The problem on `rows`, whose Gram matrix is `gram`.
    pub fn problem(
        &self,
        spec: &Spec,
        sides: Sides,
        rows: &[usize],
        gram: Arc<dyn Gram>,
    ) -> Result<Problem> {
        let weights = rows.iter().map(|&i| self.weight_in(sides, i));
        let is_weighted = weights.clone().any(|weight| weight != 1.0);
        let weights = is_weighted.then(|| weights.collect());
        let targets = self.targets_of(sides, rows);
        let mut form = spec.form()?;
        if let Form::NuSvc { nu } = &mut form {
            let mut classes = [Sum::default(); 2];
            for (&i, &target) in rows.iter().zip(&targets) {
                classes[usize::from(target > 0.0)].add(self.weights[i]);
            }
            let classes = classes.map(Sum::value);
            // Only in a fold: `of` has refused this for a model of the user's own.
            if check_nu_of_classes(*nu, classes).is_err() {
                *nu = greatest_nu(classes);
            }
        }
        Problem::of(form, gram, targets.into(), weights)
    }
}

/// Each class's weight. `totals` are the sums of the rows' own weights, so that a weight of 2 counts as two rows.
fn factors(names: &[String], totals: &[f64], class_weights: &ClassWeights) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; names.len()];
    match class_weights {
        ClassWeights::Equal => {}
        ClassWeights::Balanced => {
            let share = totals.iter().sum::<f64>()
                / totals.iter().filter(|&&total| total > 0.0).count() as f64;
            factors = totals
                .iter()
                .map(|&total| if total > 0.0 { share / total } else { 0.0 })
                .collect();
        }
        ClassWeights::Given(given) => {
            check_given(given)?;
            let mut is_named = vec![false; names.len()];
            for (label, &weight) in given {
                let by_value = || names.iter().position(|name| same_label(name, label));
                let class = names
                    .iter()
                    .position(|name| name == label)
                    .or_else(by_value);
                let class = class
                    .ok_or_else(|| Error::unknown("class", label, names).at("class weights"))?;
                if std::mem::replace(&mut is_named[class], true) {
                    refuse!("the class `{}` has two weights", names[class]);
                }
                factors[class] = weight;
            }
        }
    }
    Ok(factors)
}
