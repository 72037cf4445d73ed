//! A known distribution of two classes, given on a lattice. A rule's error under it is exact, not sampled.

use std::path::Path;

use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::model::Model;
use dualgap_core::internal::read::ReadOptions;

use crate::record::exhibit::Field;

pub(super) struct Truth {
    points: Dataset,
    /// Of the positive class, at each point.
    probabilities: Vec<f64>,
    /// They sum to 1.
    masses: Vec<f64>,
}

impl Truth {
    pub fn read(path: &Path, train: &Dataset) -> Result<Self> {
        let options = ReadOptions::default()
            .with_label("prob")
            .with_weights("marginal");
        let points = Dataset::read_with(path, &options)?;
        let probabilities = points
            .labelled()?
            .numbers()
            .map_err(|error| error.at(path.display()))?;
        let densities = points.weights().unwrap_or_default().to_vec();
        let total: f64 = densities.iter().sum();
        if total <= 0.0 || !probabilities.iter().all(|p| (0.0..=1.0).contains(p)) {
            return Err(Error::in_file(
                path,
                "each `prob` must be from 0 to 1, and some `marginal` above 0",
            ));
        }
        if points.schema().width() != train.schema().width() {
            return Err(Error::in_file(
                path,
                "beside `prob` and `marginal`, it must have just the data's columns",
            ));
        }
        Ok(Self {
            points,
            probabilities,
            masses: densities.iter().map(|density| density / total).collect(),
        })
    }

    pub fn error_of(&self, model: &Model) -> Result<f64> {
        if model.classes().len() != 2 {
            refuse!("`truth` is for two classes");
        }
        let winners = model.predict(&self.points)?.winners;
        Ok(self.error(|i| winners[i] == 1))
    }

    pub fn bayes_error(&self) -> f64 {
        self.error(|i| self.probabilities[i] > 0.5)
    }

    fn error(&self, says_positive: impl Fn(usize) -> bool) -> f64 {
        let wrong = |i: usize| {
            if says_positive(i) {
                1.0 - self.probabilities[i]
            } else {
                self.probabilities[i]
            }
        };
        self.masses
            .iter()
            .enumerate()
            .map(|(i, mass)| mass * wrong(i))
            .sum()
    }

    /// The probability less a half, if the points are an even lattice in the plane, row by row.
    pub fn field(&self) -> Option<Field> {
        let vectors = self
            .points
            .samples()
            .as_vectors()
            .filter(|vectors| vectors.width() == 2)?
            .to_dense();
        let points = vectors.values().as_chunks::<2>().0;
        let first = *points.first()?;
        let last = *points.last()?;
        let columns = points.iter().position(|point| point[1] != first[1])?;
        let lasts = [columns - 1, (points.len() - 1) / columns].map(|last| last as f64);
        let is_in_place = |(k, point): (usize, &[f64; 2])| {
            let steps = |axis: usize| {
                (point[axis] - first[axis]) / (last[axis] - first[axis]) * lasts[axis]
            };
            (steps(0) - (k % columns) as f64).abs() < 0.01
                && (steps(1) - (k / columns) as f64).abs() < 0.01
        };
        let field = Field {
            x: [first[0], last[0]],
            y: [first[1], last[1]],
            margins: false,
            ..Field::around(&[], columns)
        };
        points
            .iter()
            .enumerate()
            .all(is_in_place)
            .then(|| field.with_values(self.probabilities.iter().map(|p| p - 0.5)))
    }
}
