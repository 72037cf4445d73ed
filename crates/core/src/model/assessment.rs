//! Predictions against the true labels.

use serde_json::{Value, json};

use super::Predictions;
use crate::data::{Dataset, same_label};
use crate::error::{Result, refuse};

/// Counts are of rows. Accuracy and errors weigh each row by its own weight, where the data have weights.
#[derive(Debug, Clone, PartialEq)]
pub enum Assessment {
    Classes { accuracy: f64, confusion: Confusion },
    Regression { total: usize, rmse: f64, mae: f64, r_squared: f64 },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Confusion {
    /// The rule's classes, and then the labels that it never saw.
    pub labels: Vec<String>,
    classes: usize,
    /// Each row's true and predicted place among the labels.
    rows: Vec<(usize, usize)>,
}

impl Assessment {
    pub fn new(predictions: &Predictions, data: &Dataset) -> Result<Self> {
        Self::weighted(predictions, data, data.weights.as_deref())
    }

    pub(crate) fn weighted(predictions: &Predictions, data: &Dataset, weights: Option<&[f64]>) -> Result<Self> {
        let (labels, total) = (data.labelled()?, predictions.len());
        if data.len() != total {
            refuse!("{}: there are {} rows, but {total} predictions", data.name, data.len());
        }
        let weight = |i: usize| weights.map_or(1.0, |weights| weights[i]);
        let mass: f64 = (0..total).map(weight).sum();
        let mean = |of: &dyn Fn(usize) -> f64| (0..total).map(|i| weight(i) * of(i)).sum::<f64>() / mass;
        if predictions.classes.is_empty() {
            let (truth, values) = (labels.numbers().map_err(|error| error.at(&data.name))?, &predictions.values[0]);
            let (centre, squared) = (mean(&|i| truth[i]), mean(&|i| (truth[i] - values[i]).powi(2)));
            let r_squared = 1.0 - squared / mean(&|i| (truth[i] - centre).powi(2));
            let mae = mean(&|i| (truth[i] - values[i]).abs());
            return Ok(Self::Regression { total, rmse: squared.sqrt(), mae, r_squared });
        }
        let confusion = Confusion::new(&predictions.classes, &predictions.winners, data)?;
        Ok(Self::Classes { accuracy: mean(&|i| f64::from(confusion.rows[i].0 == confusion.rows[i].1)), confusion })
    }

    /// The share of wrong labels, or the root mean square error.
    pub fn error(&self) -> f64 {
        self.confusion().map_or(self.score(), Confusion::error)
    }

    /// The accuracy, or the root mean square error.
    pub fn score(&self) -> f64 {
        match *self {
            Self::Classes { accuracy, .. } => accuracy,
            Self::Regression { rmse, .. } => rmse,
        }
    }

    pub fn confusion(&self) -> Option<&Confusion> {
        if let Self::Classes { confusion, .. } = self { Some(confusion) } else { None }
    }

    pub fn to_json(&self) -> Value {
        match self {
            Self::Classes { accuracy, confusion } => json!({
                "correct": confusion.correct(),
                "total": confusion.total(),
                "accuracy": accuracy,
                "confusion": {"labels": confusion.labels, "counts": confusion.counts()},
            }),
            Self::Regression { total, rmse, mae, r_squared } => {
                json!({"total": total, "rmse": rmse, "mae": mae, "r_squared": r_squared})
            }
        }
    }
}

impl Confusion {
    /// `winners` are places in `known`, one for each row of `data`.
    pub(crate) fn new(known: &[String], winners: &[usize], data: &Dataset) -> Result<Self> {
        let truth = data.labelled()?.classes().map_err(|error| error.at(&data.name))?;
        truth.check_known(known).map_err(|error| error.at(&data.name))?;
        let (mut labels, mut places) = (known.to_vec(), vec![0; truth.names.len()]);
        for (class, _) in truth.counts().into_iter().enumerate().filter(|&(_, count)| count > 0) {
            let name = &truth.names[class];
            let by_value = || known.iter().position(|label| same_label(label, name));
            places[class] = known.iter().position(|label| label == name).or_else(by_value).unwrap_or_else(|| {
                labels.push(name.clone());
                labels.len() - 1
            });
        }
        let rows = truth.of_row.iter().zip(winners).map(|(&class, &winner)| (places[class as usize], winner));
        Ok(Self { labels, classes: known.len(), rows: rows.collect() })
    }

    /// For each true label, how often each of the rule's classes was predicted.
    pub fn counts(&self) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; self.classes]; self.labels.len()];
        self.rows.iter().for_each(|&(truth, predicted)| counts[truth][predicted] += 1);
        counts
    }

    pub fn correct(&self) -> usize {
        self.rows.iter().filter(|(truth, predicted)| truth == predicted).count()
    }

    pub fn total(&self) -> usize {
        self.rows.len()
    }

    pub fn error(&self) -> f64 {
        (self.total() - self.correct()) as f64 / self.total() as f64
    }

    pub fn classes(&self) -> &[String] {
        &self.labels[..self.classes]
    }
}
