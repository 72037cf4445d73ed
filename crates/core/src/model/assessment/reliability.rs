//! Probabilities against what happened.

use serde_json::{Value, json};

use crate::model::vote::winner;

const BINS: usize = 10;
/// One sure mistake would otherwise make the log loss infinite.
const LEAST_PROBABILITY: f64 = f64::EPSILON;

/// Weighted sums over the rows. The bins are of the positive class's probability, or with more classes the greatest.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reliability {
    log_loss: f64,
    brier: f64,
    bins: [Sums; BINS],
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Sums {
    rows: usize,
    mass: f64,
    predicted: f64,
    observed: f64,
}

/// The rows whose probability lies in one tenth of the range.
#[derive(serde::Serialize)]
pub struct Bin {
    pub rows: usize,
    /// Their mean probability, and the share of them for which it came true.
    pub predicted: f64,
    pub observed: f64,
}

impl Reliability {
    /// `truth` is past the classes for a label that training never saw.
    pub(super) fn add(&mut self, probabilities: &[f64], truth: usize, weight: f64) {
        let miss = |class: usize| (probabilities[class] - f64::from(class == truth)).powi(2);
        let (class, brier) = match probabilities.len() {
            2 => (1, miss(1)),
            count => (
                winner(probabilities),
                (0..count).map(miss).sum::<f64>() + f64::from(truth >= count),
            ),
        };
        self.brier += weight * brier;
        self.log_loss -= weight
            * probabilities
                .get(truth)
                .map_or(0.0, |&p| p)
                .max(LEAST_PROBABILITY)
                .ln();
        let bin = &mut self.bins[((probabilities[class] * BINS as f64) as usize).min(BINS - 1)];
        bin.rows += usize::from(weight > 0.0);
        bin.mass += weight;
        bin.predicted += weight * probabilities[class];
        bin.observed += weight * f64::from(class == truth);
    }

    fn mass(&self) -> f64 {
        self.bins.iter().map(|bin| bin.mass).sum()
    }

    /// The mean of -ln p(the true label).
    pub fn log_loss(&self) -> f64 {
        self.log_loss / self.mass()
    }

    /// The mean squared error: of the positive class's probability, or summed over more classes.
    pub fn brier(&self) -> f64 {
        self.brier / self.mass()
    }

    /// Those that have rows.
    pub fn bins(&self) -> Vec<Bin> {
        let bin = |sums: &Sums| Bin {
            rows: sums.rows,
            predicted: sums.predicted / sums.mass,
            observed: sums.observed / sums.mass,
        };
        self.bins
            .iter()
            .filter(|sums| sums.rows > 0)
            .map(bin)
            .collect()
    }

    pub(super) fn to_json(&self) -> Value {
        json!({"log_loss": self.log_loss(), "brier": self.brier(), "reliability": self.bins()})
    }
}
