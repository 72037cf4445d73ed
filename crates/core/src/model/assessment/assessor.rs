//! Builds an assessment from one batch of predictions after another.

use rayon::prelude::*;

use super::confusion::Confusion;
use super::metric::Metric;
use super::ranking::Ranking;
use super::reliability::Reliability;
use super::scores::{Assessment, ByClass, ClassScores};
use crate::data::Dataset;
use crate::error::{Result, refuse};
use crate::model::{Model, Predictions};

/// More than two classes are not ranked past this many different scores, which would grow with rows times classes.
/// Votes take few values, and count once each.
const MOST_RANKED: usize = 5_000_000;

pub struct Assessor<'a> {
    data: &'a Dataset,
    weights: Option<&'a [f64]>,
    done: usize,
    tally: Tally,
}

enum Tally {
    Numbers { truth: Vec<f64>, values: Vec<f64> },
    Classes(ClassTally),
}

struct ClassTally {
    confusion: Confusion,
    /// One for each class, or none.
    rankings: Vec<Ranking>,
    most_ranked: usize,
    reliability: Option<Box<Reliability>>,
}

impl Model {
    /// Predicts labelled rows in batches, and holds the predictions against the labels.
    pub(crate) fn assess(&self, data: &Dataset) -> Result<Assessment> {
        let mut assessor = Assessor::new(self.classes(), data)?;
        for batch in self.predict_batches(data)? {
            assessor.add(&batch?);
        }
        assessor.finish()
    }
}

impl Assessment {
    /// Without the figures that rank the rows.
    pub fn new(predictions: &Predictions, data: &Dataset) -> Result<Self> {
        Self::weighted(predictions, data, data.weights.as_deref())
    }

    pub(crate) fn weighted(
        predictions: &Predictions,
        data: &Dataset,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        Assessor::with(&predictions.classes, data, weights, 0)?.all_at_once(predictions)
    }
}

impl<'a> Assessor<'a> {
    /// For every figure of a model with these classes. It is an error if the data's labels do not fit them.
    pub fn new(classes: &[String], data: &'a Dataset) -> Result<Self> {
        Self::with(
            classes,
            data,
            data.weights.as_deref(),
            if classes.len() > 2 {
                MOST_RANKED
            } else {
                usize::MAX
            },
        )
    }

    pub(crate) fn for_metric(
        metric: Metric,
        classes: &[String],
        data: &'a Dataset,
    ) -> Result<Self> {
        Self::with(
            classes,
            data,
            data.weights.as_deref(),
            if metric.ranks() { usize::MAX } else { 0 },
        )
    }

    pub(super) fn with(
        classes: &[String],
        data: &'a Dataset,
        weights: Option<&'a [f64]>,
        most_ranked: usize,
    ) -> Result<Self> {
        let tally = if classes.is_empty() {
            Tally::Numbers {
                truth: data
                    .labelled()?
                    .numbers()
                    .map_err(|error| error.at(&data.name))?,
                values: Vec::new(),
            }
        } else {
            Tally::Classes(ClassTally {
                confusion: Confusion::new(classes, &vec![0; data.len()], data)?,
                rankings: vec![Ranking::default(); if most_ranked > 0 { classes.len() } else { 0 }],
                most_ranked,
                reliability: None,
            })
        };
        Ok(Self {
            data,
            weights,
            done: 0,
            tally,
        })
    }

    /// Takes the predictions for the next rows.
    pub fn add(&mut self, batch: &Predictions) {
        let first = self.done;
        let weights = self.weights;
        self.done += batch.len();
        match &mut self.tally {
            _ if self.done > self.data.len() => {}
            Tally::Numbers { values, .. } => values.extend_from_slice(&batch.values[0]),
            Tally::Classes(tally) => tally.add(batch, first, |r| {
                weights.map_or(1.0, |weights| weights[first + r])
            }),
        }
    }

    pub(crate) fn all_at_once(mut self, predictions: &Predictions) -> Result<Assessment> {
        self.add(predictions);
        self.finish()
    }

    pub fn finish(self) -> Result<Assessment> {
        let total = self.done;
        if self.data.len() != total {
            refuse!(
                "{}: there are {} rows, but {total} predictions",
                self.data.name,
                self.data.len()
            );
        }
        let weight = |i: usize| self.weights.map_or(1.0, |weights| weights[i]);
        let mass: f64 = (0..total).map(weight).sum();
        let mean =
            |of: &dyn Fn(usize) -> f64| (0..total).map(|i| weight(i) * of(i)).sum::<f64>() / mass;
        match self.tally {
            Tally::Numbers { truth, values } => {
                let centre = mean(&|i| truth[i]);
                let squared = mean(&|i| (truth[i] - values[i]).powi(2));
                let r_squared = 1.0 - squared / mean(&|i| (truth[i] - centre).powi(2));
                let mae = mean(&|i| (truth[i] - values[i]).abs());
                Ok(Assessment::Regression {
                    total,
                    rmse: squared.sqrt(),
                    mae,
                    r_squared,
                })
            }
            Tally::Classes(ClassTally {
                confusion,
                rankings,
                reliability,
                ..
            }) => {
                let mut labels = vec![ClassScores::default(); confusion.labels.len()];
                for (i, &(truth, predicted)) in confusion.rows.iter().enumerate() {
                    labels[truth].rows += 1;
                    labels[truth].mass += weight(i);
                    labels[predicted].named += weight(i);
                    labels[truth].found += if truth == predicted { weight(i) } else { 0.0 };
                }
                for (class, ranking) in labels.iter_mut().zip(rankings) {
                    class.ranking = Some(ranking);
                }
                let by_class = ByClass {
                    labels,
                    positive: (confusion.classes().len() == 2).then_some(1),
                };
                let accuracy = mean(&|i| f64::from(confusion.rows[i].0 == confusion.rows[i].1));
                Ok(Assessment::Classes {
                    accuracy,
                    confusion,
                    by_class,
                    reliability,
                })
            }
        }
    }
}

impl ClassTally {
    fn add(&mut self, batch: &Predictions, first: usize, weight: impl Fn(usize) -> f64 + Sync) {
        let rows = &mut self.confusion.rows[first..][..batch.len()];
        let classes = batch.classes.len();
        for (row, &winner) in rows.iter_mut().zip(&batch.winners) {
            row.1 = winner;
        }
        let score = |r: usize, class: usize| match (classes, class) {
            (2, 0) => -batch.values[0][r],
            (2, _) => batch.values[0][r],
            _ => batch.scores[r * classes + class],
        };
        self.rankings
            .par_iter_mut()
            .enumerate()
            .for_each(|(class, ranking)| {
                ranking.extend(
                    rows.iter()
                        .enumerate()
                        .map(|(r, row)| (score(r, class), row.0 == class, weight(r))),
                );
            });
        if self.rankings.iter().map(Ranking::len).sum::<usize>() > self.most_ranked {
            self.rankings = Vec::new();
        }
        for (r, probabilities) in batch
            .probabilities
            .iter()
            .flat_map(|all| all.chunks(classes))
            .enumerate()
        {
            self.reliability
                .get_or_insert_default()
                .add(probabilities, rows[r].0, weight(r));
        }
    }
}
