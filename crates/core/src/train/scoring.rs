//! What cross-validation scores by, and the warnings that such a score calls for.

use super::Grid;
use super::splits::Splits;
use crate::data::{Dataset, Note, Warning, same_label};
use crate::error::{Error, Result, refuse};
use crate::model::Metric;
use crate::problem::Loss;
use crate::remedy::OptionName;

/// A metric that is defined on every fold.
pub(super) struct Scoring<'a> {
    pub metric: Metric,
    /// That of the quantile loss.
    pub quantile: Option<f64>,
    /// The one class whose figure is the score, where there is one.
    pub positive: Option<usize>,
    is_positive_chosen: bool,
    pub classes: &'a [String],
    /// Each row's response, or its place in `classes`.
    pub truth: Vec<f64>,
    pub weights: Vec<f64>,
    /// The size of a change in f that matters.
    pub scale: f64,
    /// For each fold and each class.
    tested: Vec<Vec<Tested>>,
}

#[derive(Clone, Copy, Default)]
struct Tested {
    rows: usize,
    weight: f64,
}

/// How the best choice fared.
pub(super) struct Best<'a> {
    pub score: f64,
    pub standard_error: f64,
    /// The number that were finished.
    pub folds: usize,
    /// Of each class, the rows that got its label.
    pub found: &'a [usize],
}

/// Each fold's score, which is its one figure, or the mean of its classes' recalls, or NaN if it has none.
///
/// A class that a fold lacks counts there with its mean recall in the other folds. So every class weighs alike in the
/// mean over the folds, however few folds test it.
pub(super) fn fold_scores(folds: &[&[f64]]) -> Vec<f64> {
    let classes = folds.iter().map(|figures| figures.len()).max().unwrap_or(0);
    let of_class = |class: usize| mean(folds.iter().filter_map(|fold| fold.get(class).copied()));
    let means = Vec::from_iter((0..classes).map(of_class));
    let or_mean = |(&own, &mean): (&f64, &f64)| {
        if own.is_nan() && classes > 1 {
            mean
        } else {
            own
        }
    };
    folds
        .iter()
        .map(|fold| mean(fold.iter().zip(&means).map(or_mean)))
        .collect()
}

/// Of those that are defined.
fn mean(figures: impl Iterator<Item = f64>) -> f64 {
    let defined = Vec::from_iter(figures.filter(|figure| !figure.is_nan()));
    defined.iter().sum::<f64>() / defined.len() as f64
}

impl<'a> Scoring<'a> {
    /// Every row of `data` has weight, and one of `classes` unless there are none.
    pub fn new(
        grid: &Grid,
        loss: Loss,
        classes: &'a [String],
        data: &Dataset,
        splits: &Splits,
    ) -> Result<Self> {
        let quantile = match loss {
            Loss::Quantile(q) => Some(q),
            _ => None,
        };
        let metric = grid.metric.unwrap_or(match quantile {
            _ if !classes.is_empty() => Metric::Accuracy,
            // Any other error would reward the function that is nearest to the middle.
            Some(_) => Metric::Pinball,
            None => Metric::Rmse,
        });
        metric.check(classes.is_empty(), quantile)?;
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
        let weights = data
            .weights
            .clone()
            .unwrap_or_else(|| vec![1.0; data.len()]);
        let mut tested = vec![vec![Tested::default(); classes.len()]; splits.len()];
        let mut scale = 1.0;
        let truth: Vec<f64>;
        if classes.is_empty() {
            truth = data.labelled()?.numbers()?;
            let centre = mean(truth.iter().copied());
            scale = 0.1 * mean(truth.iter().map(|y| (y - centre).abs()));
            let is_lone = |&fold: &usize| splits.test(fold).len() == 1;
            if let (Metric::R2, Some(fold)) = (metric, (0..splits.len()).find(is_lone)) {
                refuse!([OptionName::Metric.set(Metric::Mse)] "fold {} tests one row, so it has no r2", fold + 1);
            }
        } else {
            let labels = data.labelled()?.classes()?;
            let places = data.places_among(classes)?;
            let place = |&label: &u32| places[label as usize].expect("the row has weight") as f64;
            truth = labels.of_row.iter().map(place).collect();
            for (fold, tested) in tested.iter_mut().enumerate() {
                for &i in &*splits.test(fold) {
                    tested[truth[i] as usize].rows += 1;
                    tested[truth[i] as usize].weight += weights[i];
                }
            }
        }
        let scoring = Self {
            metric,
            quantile,
            positive,
            is_positive_chosen: grid.positive.is_some(),
            classes,
            truth,
            weights,
            scale,
            tested,
        };
        scoring.check_defined().map(|()| scoring)
    }

    /// A figure that sets a class against the others says nothing of the model in a fold that lacks either side.
    fn check_defined(&self) -> Result<()> {
        if self.metric.of_a_class().is_none() {
            return Ok(());
        }
        for (fold, tested) in (1..).zip(&self.tested) {
            let (present, absent): (Vec<usize>, Vec<usize>) =
                (0..tested.len()).partition(|&class| tested[class].rows > 0);
            let is_needed = |&&class: &&usize| self.positive.is_none_or(|own| own == class);
            let cause = match (absent.iter().find(is_needed), &present[..]) {
                (Some(&class), _) => format!("no row of the class `{}`", self.classes[class]),
                (None, &[only]) => format!("only the class `{}`", self.classes[only]),
                _ => continue,
            };
            let fewer = OptionName::Folds.lower().saying("to deal fewer folds");
            refuse!([fewer, OptionName::Metric.set(Metric::BalancedAccuracy)]
                "fold {fold} tests {cause}, so it has no {}", self.metric);
        }
        Ok(())
    }

    /// For each figure that a fold can have, how many have it: its score, or for the balanced accuracy a class's recall.
    pub fn folds_with_figure(&self) -> Vec<usize> {
        if self.metric != Metric::BalancedAccuracy {
            return vec![self.tested.len()];
        }
        let testing = |class: usize| {
            self.tested
                .iter()
                .filter(|fold| fold[class].rows > 0)
                .count()
        };
        (0..self.classes.len()).map(testing).collect()
    }

    /// The place of each of a fold's classes, which are some of ours in their order.
    pub fn places_of(&self, own: &[String]) -> Vec<usize> {
        let mut all = self.classes.iter().enumerate();
        let place = |name: &String| {
            all.find(|(_, class)| *class == name)
                .map(|(place, _)| place)
        };
        own.iter().filter_map(place).collect()
    }

    pub fn positive_label(&self) -> Option<String> {
        self.positive.map(|class| self.classes[class].clone())
    }

    fn rows(&self, class: usize) -> usize {
        self.tested.iter().map(|fold| fold[class].rows).sum()
    }

    fn mass(&self, class: usize) -> f64 {
        self.tested.iter().map(|fold| fold[class].weight).sum()
    }

    /// The largest class, and the mean accuracy of always naming it.
    pub fn largest_class(&self) -> Option<(usize, f64)> {
        let largest = (0..self.classes.len())
            .rev()
            .max_by(|&a, &b| self.mass(a).total_cmp(&self.mass(b)))?;
        let share = |fold: &Vec<Tested>| {
            fold[largest].weight / fold.iter().map(|class| class.weight).sum::<f64>()
        };
        Some((largest, mean(self.tested.iter().map(share))))
    }

    pub fn warnings(&self, best: &Best) -> Vec<Note> {
        let folds = self.tested.len();
        let is_each_row = folds == self.truth.len();
        let mut notes = Vec::new();
        for (class, name) in self.classes.iter().enumerate() {
            let rows = self.rows(class);
            if rows < folds && !is_each_row {
                notes.push(Warning::SmallClass.note(format_args!(
                    "the class `{name}` has {rows} rows, so some of the {folds} folds test none of it"
                )));
            }
        }
        notes.extend(self.misleading(best));
        notes
    }

    /// Why the score may say more of the largest class than of the model.
    fn misleading(&self, best: &Best) -> Option<Note> {
        let (largest, baseline) = self.largest_class()?;
        let is_rare = |class: usize| 3.0 * self.mass(class) < self.mass(largest);
        let metric = self.metric;
        let name = &self.classes[largest];
        if self.positive == Some(largest)
            && !self.is_positive_chosen
            && metric != Metric::Auc
            && is_rare(0)
        {
            let note = Warning::LargestClass.note(format_args!(
                "{metric} is that of the larger class, `{name}`"
            ));
            let rare = OptionName::Positive.set(&self.classes[0]);
            return Some(note.with_remedy(rare.saying("for the rare one")));
        }
        if metric != Metric::Accuracy || best.folds < self.tested.len() {
            return None;
        }
        let mut causes = Vec::new();
        let score = best.score;
        if score <= baseline + best.standard_error + 1e-12 {
            let how = if score <= baseline + 1e-12 {
                "no better than"
            } else {
                "within one standard error of"
            };
            causes.push(format!(
                "the best accuracy, {score:.4}, is {how} the {baseline:.4} of always naming the largest class, `{name}`"
            ));
        }
        let recall = |class: usize| best.found[class] as f64 / self.rows(class) as f64;
        let missed = (0..self.classes.len()).filter(|&class| is_rare(class) && recall(class) < 0.5);
        if let Some(class) = missed.min_by(|&a, &b| recall(a).total_cmp(&recall(b))) {
            causes.push(format!(
                "the best choice finds only {} of the {} rows of `{}`",
                best.found[class],
                self.rows(class),
                self.classes[class]
            ));
        }
        if causes.is_empty() {
            return None;
        }
        let note = Warning::LargestClass.note(causes.join(", and "));
        Some(
            note.with_remedy(OptionName::Metric.set(Metric::BalancedAccuracy))
                .with_remedy(OptionName::ClassWeights.set("balanced")),
        )
    }
}
