//! Which label was predicted for which.

use crate::data::{Dataset, same_label};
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
        let truth = data
            .labelled()?
            .classes()
            .map_err(|error| error.at(&data.name))?;
        truth
            .check_known(known)
            .map_err(|error| error.at(&data.name))?;
        let (mut labels, mut places) = (known.to_vec(), vec![0; truth.names.len()]);
        for (class, _) in truth
            .counts()
            .into_iter()
            .enumerate()
            .filter(|&(_, count)| count > 0)
        {
            let name = &truth.names[class];
            let by_value = || known.iter().position(|label| same_label(label, name));
            places[class] = known
                .iter()
                .position(|label| label == name)
                .or_else(by_value)
                .unwrap_or_else(|| {
                    labels.push(name.clone());
                    labels.len() - 1
                });
        }
        let rows = truth
            .of_row
            .iter()
            .zip(winners)
            .map(|(&class, &winner)| (places[class as usize], winner));
        Ok(Self {
            labels,
            classes: known.len(),
            rows: rows.collect(),
        })
    }

    /// For each true label, how often each of the rule's classes was predicted.
    pub fn counts(&self) -> Vec<Vec<usize>> {
        let mut counts = vec![vec![0; self.classes]; self.labels.len()];
        self.rows
            .iter()
            .for_each(|&(truth, predicted)| counts[truth][predicted] += 1);
        counts
    }

    /// For each of the rule's classes, its rows that got its label.
    pub(crate) fn found(&self) -> Vec<usize> {
        let mut found = vec![0; self.classes];
        self.rows
            .iter()
            .for_each(|&(truth, predicted)| found[predicted] += usize::from(truth == predicted));
        found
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
