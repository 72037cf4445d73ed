//! Which label was predicted for which.

use crate::data::Dataset;
use crate::error::Result;

#[derive(Debug, Clone, PartialEq)]
pub struct Confusion {
    /// The rule's classes, and then the labels that it never saw.
    pub labels: Vec<String>,
    classes: usize,
    /// Each row's true and predicted place among the labels.
    pub(super) rows: Vec<(usize, usize)>,
}

impl Confusion {
    /// `winners` are places in `known`, one for each row of `data`.
    pub(crate) fn new(known: &[String], winners: &[usize], data: &Dataset) -> Result<Self> {
        data.check_known(known)?;
        let truth = data.labelled()?.classes()?;
        let counts = truth.counts();
        let mut labels = known.to_vec();
        let mut places = Vec::new();
        for (class, place) in data.places_among(known)?.into_iter().enumerate() {
            places.push(place.unwrap_or(labels.len()));
            if place.is_none() && counts[class] > 0 {
                labels.push(truth.names[class].clone());
            }
        }
        let rows = truth.of_row.iter().zip(winners);
        let rows = rows.map(|(&class, &winner)| (places[class as usize], winner));
        Ok(Self {
            labels,
            classes: known.len(),
            rows: rows.collect(),
        })
    }

    /// For each true label, how often each of the rule's classes was predicted.
    pub fn counts(&self) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; self.classes]; self.labels.len()];
        for &(truth, predicted) in &self.rows {
            counts[truth][predicted] += 1;
        }
        counts
    }

    pub fn correct(&self) -> usize {
        self.rows
            .iter()
            .filter(|(truth, predicted)| truth == predicted)
            .count()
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
