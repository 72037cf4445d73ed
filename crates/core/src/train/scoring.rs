//! What cross-validation scores by, and the warnings that such a score calls for.

use super::{Grid, Trial};
use crate::data::{Dataset, Note, Split, Warning, same_label};
use crate::error::{Error, Result, refuse};
use crate::model::{Assessment, Assessor, Metric};

/// A metric that is defined on every fold.
pub(super) struct Scoring<'a> {
    pub metric: Metric,
    /// The one class whose figure is the score, where there is one.
    pub positive: Option<usize>,
    is_positive_chosen: bool,
    classes: &'a [String],
    /// For each fold and each class, the rows that are tested and their weight.
    tested: Vec<Vec<(usize, f64)>>,
}

impl<'a> Scoring<'a> {
    /// Every row of `data` has weight, and one of `classes` unless there are none.
    pub fn new(
        grid: &Grid,
        classes: &'a [String],
        data: &Dataset,
        splits: &[Split],
    ) -> Result<Self> {
        let metric = grid.metric.unwrap_or(if classes.is_empty() {
            Metric::Rmse
        } else {
            Metric::Accuracy
        });
        metric.check(classes.is_empty())?;
        let positive = match (&grid.positive, metric.of_a_class()) {
            (Some(_), None) => {
                refuse!(
                    "a positive class is for auc, average-precision and f1, but the metric is {metric}"
                )
            }
            (Some(label), _) => {
                let class = classes.iter().position(|class| same_label(class, label));
                Some(class.ok_or_else(|| Error::unknown("positive class", label, classes))?)
            }
            (None, of_a_class) => (of_a_class.is_some() && classes.len() == 2).then_some(1),
        };
        let mut tested = vec![vec![(0, 0.0); classes.len()]; splits.len()];
        if !classes.is_empty() {
            let labels = data.labelled()?.classes()?;
            // A model without labels has its own spelling of 1.
            let place = |name: &String| {
                let by_value = || classes.iter().position(|class| same_label(class, name));
                classes
                    .iter()
                    .position(|class| class == name)
                    .or_else(by_value)
            };
            let places = Vec::from_iter(labels.names.iter().map(place));
            for (fold, i) in splits
                .iter()
                .enumerate()
                .flat_map(|(fold, split)| split.test.iter().map(move |&i| (fold, i)))
            {
                let (rows, mass) = &mut tested[fold]
                    [places[labels.of_row[i] as usize].expect("the row has weight")];
                (*rows, *mass) = (
                    *rows + 1,
                    *mass + data.weights.as_ref().map_or(1.0, |weights| weights[i]),
                );
            }
        }
        let scoring = Self {
            metric,
            positive,
            is_positive_chosen: grid.positive.is_some(),
            classes,
            tested,
        };
        scoring.check_defined().map(|()| scoring)
    }

    fn check_defined(&self) -> Result<()> {
        for (fold, tested) in (1..).zip(&self.tested) {
            let present = Vec::from_iter((0..tested.len()).filter(|&class| tested[class].0 > 0));
            let cause = match (self.positive, &present[..]) {
                (Some(class), _) if tested[class].0 == 0 => {
                    format!("no row of the class `{}`", self.classes[class])
                }
                (_, &[only]) if self.metric.ranks() => {
                    format!("only the class `{}`", self.classes[only])
                }
                _ => continue,
            };
            refuse!(
                "fold {fold} tests {cause}, so it has no {}; use fewer folds, or another metric",
                self.metric
            );
        }
        Ok(())
    }

    pub fn assessor<'d>(&self, test: &'d Dataset) -> Result<Assessor<'d>> {
        Assessor::for_metric(self.metric, self.classes, test)
    }

    pub fn score(&self, assessment: &Assessment) -> f64 {
        self.metric.of(assessment, self.positive)
    }

    pub fn positive_label(&self) -> Option<String> {
        self.positive.map(|class| self.classes[class].clone())
    }

    fn rows(&self, class: usize) -> usize {
        self.tested.iter().map(|fold| fold[class].0).sum()
    }

    fn mass(&self, class: usize) -> f64 {
        self.tested.iter().map(|fold| fold[class].1).sum()
    }

    /// The largest class, and the mean accuracy of always naming it.
    pub fn largest_class(&self) -> Option<(usize, f64)> {
        let largest = (0..self.classes.len())
            .rev()
            .max_by(|&a, &b| self.mass(a).total_cmp(&self.mass(b)))?;
        let share = |fold: &Vec<(usize, f64)>| {
            fold[largest].1 / fold.iter().map(|class| class.1).sum::<f64>()
        };
        Some((
            largest,
            self.tested.iter().map(share).sum::<f64>() / self.tested.len() as f64,
        ))
    }

    pub fn warnings(&self, best: &Trial) -> Vec<Note> {
        let folds = self.tested.len();
        let small = (0..self.classes.len()).filter(|&class| self.rows(class) < folds).map(|class| {
            let (name, count) = (&self.classes[class], self.rows(class));
            Warning::SmallClass
                .note(format!("the class `{name}` has {count} rows, so some of the {folds} folds test none of it"))
        });
        small
            .chain(
                self.misleading(best)
                    .map(|text| Warning::LargestClass.note(text)),
            )
            .collect()
    }

    /// Why the score may say more of the largest class than of the model.
    fn misleading(&self, best: &Trial) -> Option<String> {
        const REMEDY: &str =
            "try --metric balanced-accuracy or average-precision, and --class-weights balanced";
        let (largest, baseline) = self.largest_class()?;
        let is_rare = |class: usize| 3.0 * self.mass(class) < self.mass(largest);
        let (metric, name, score) = (self.metric, &self.classes[largest], best.score());
        if self.positive == Some(largest)
            && !self.is_positive_chosen
            && metric != Metric::Auc
            && is_rare(0)
        {
            let rare = &self.classes[0];
            return Some(format!(
                "{metric} is that of the larger class, `{name}`; for the rare `{rare}`, pass it as --positive"
            ));
        }
        if metric != Metric::Accuracy || best.fold_scores.len() < self.tested.len() {
            return None;
        }
        let recall = |class: usize| best.found[class] as f64 / self.rows(class) as f64;
        let missed = (0..self.classes.len()).filter(|&class| is_rare(class) && recall(class) < 0.5);
        let missed = missed
            .min_by(|&a, &b| recall(a).total_cmp(&recall(b)))
            .map(|class| {
                let (found, rows, name) =
                    (best.found[class], self.rows(class), &self.classes[class]);
                format!("the best choice finds only {found} of the {rows} rows of `{name}`")
            });
        let how = if score <= baseline + 1e-12 {
            "no better than"
        } else {
            "within one standard error of"
        };
        let level = (score <= baseline + best.standard_error() + 1e-12).then(|| {
            format!(
                "the best accuracy, {score:.4}, is {how} the {baseline:.4} of always naming the largest class, `{name}`"
            )
        });
        let causes = Vec::from_iter(level.into_iter().chain(missed));
        (!causes.is_empty()).then(|| format!("{}; {REMEDY}", causes.join(", and ")))
    }
}
