//! What a model without labels says of some rows.

use std::fmt::{self, Display};

use dualgap_core::internal::data::Dataset;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::model::{Model, Predictions};
use dualgap_core::internal::problem::Kind;
use serde::Serialize;

#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Outliers {
    count: usize,
    total: usize,
}

impl Outliers {
    /// Among the rows with these decision values.
    pub fn among(values: &[f64]) -> Self {
        Self {
            count: values.iter().filter(|&&value| value < 0.0).count(),
            total: values.len(),
        }
    }

    /// Only a model without labels has any.
    pub fn of(model: &Model, data: &Dataset) -> Result<Option<Self>> {
        let predictions = model
            .kind()
            .is_unsupervised()
            .then(|| model.predict(data))
            .transpose()?;
        Ok(predictions.map(|predictions| Self::among(predictions.values().as_slice())))
    }

    pub fn add(&mut self, batch: &Predictions) {
        let more = Self::among(batch.values().as_slice());
        (self.count, self.total) = (self.count + more.count, self.total + more.total);
    }

    pub fn share(self) -> f64 {
        self.count as f64 / self.total as f64
    }
}

impl Display for Outliers {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} of {} rows are outliers ({:.2}%)",
            self.count,
            self.total,
            100.0 * self.share()
        )
    }
}

/// Whether a model of this kind is to be scored against the data. One without labels ignores all but those that mark outliers.
pub(crate) fn is_scored(kind: Kind, data: &Dataset) -> bool {
    !kind.is_unsupervised() || data.marks_outliers()
}
