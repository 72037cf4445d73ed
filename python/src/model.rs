//! A trained model: its decision values, its functions, and its files.

use std::iter::repeat;
use std::path::PathBuf;
use std::sync::Arc;

use dualgap_core::internal::data::{Samples, Schema};
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::gram::Shape;
use dualgap_core::internal::inside::{EditModel, InsideDataset, InsideModel, InsidePart};
use dualgap_core::internal::model::{overall, votes_of_pairs};
use dualgap_core::internal::problem::Expansion;
use dualgap_core::internal::train::Options;
use dualgap_core::{CertificateSummary, Dataset, Error, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;
use serde_json::json;

use crate::arrays::{Array, Terms};
use crate::data::Data;
use crate::work::{self, exception};

/// What a kernel's value costs beside its inner product, in multiplications.
const KERNEL_VALUE: usize = 16;

/// It is pickled as the model file, which has a version.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Model {
    pub model: Arc<dualgap_core::Model>,
    /// The coefficients and the weights of all parts.
    terms: usize,
}

impl From<dualgap_core::Model> for Model {
    fn from(model: dualgap_core::Model) -> Self {
        let terms = model
            .parts()
            .iter()
            .map(|part| terms_of(part.function()).len());
        Self {
            terms: terms.sum(),
            model: model.into(),
        }
    }
}

fn terms_of(function: &Expansion) -> impl ExactSizeIterator<Item = (usize, f64)> {
    let (places, values) = match function {
        Expansion::Support { rows, coefficients } => (rows, coefficients),
        Expansion::Features { columns, weights } => (columns, weights),
    };
    places.iter().copied().zip(values.iter().copied())
}

impl Model {
    /// Applies the model to some rows, on as many threads as that is worth.
    fn applied<T: Send + 'static>(
        &self,
        py: Python,
        data: &Data,
        apply: fn(&dualgap_core::Model, &Dataset) -> Result<T>,
    ) -> PyResult<T> {
        let support = &self.model.contents().support;
        let multiplications = match (support.as_vectors(), data.0.samples().as_vectors()) {
            (Some(support), Some(rows)) => {
                let of_kernel = support.values().len() + KERNEL_VALUE * support.len();
                let of_parts = self.terms + KERNEL_VALUE * self.model.parts().len();
                let of_rows = rows.values().len().saturating_mul(support.len() + 1);
                (of_kernel + of_parts)
                    .saturating_mul(rows.len())
                    .max(of_rows)
            }
            _ => usize::MAX,
        };
        let model = self.model.clone();
        let data = data.0.clone();
        work::run_counted(py, multiplications, move || apply(&model, &data))
    }
}

/// A model's functions, with the kernel in scikit-learn's terms.
#[derive(IntoPyObject)]
struct Plain {
    kernel: &'static str,
    gamma: f64,
    degree: u32,
    coef0: f64,
    /// Whether the terms are weights on the features, and not coefficients on the model's samples.
    has_weights: bool,
    terms: Terms,
    biases: Array<f64>,
}

/// What a model's file says of its training.
#[derive(IntoPyObject)]
struct Record {
    /// The JSON of its options.
    options: String,
    problem: String,
    rows: u64,
    notes: Vec<String>,
    classes: Vec<String>,
    width: usize,
    feature_names: Option<Vec<String>>,
    has_probabilities: bool,
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, file: PyBackedBytes) -> PyResult<Self> {
        work::run_counted(py, file.len(), move || {
            dualgap_core::Model::from_bytes(&file).map(Self::from)
        })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        let file = py.detach(|| self.model.to_bytes()).map_err(exception)?;
        Ok((py.get_type::<Self>(), (file,)))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        work::run(py, move || dualgap_core::Model::load(path).map(Self::from))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let model = self.model.clone();
        work::run(py, move || model.save(path))
    }

    fn save_libsvm(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let model = self.model.clone();
        work::run(py, move || model.save_libsvm(path))
    }

    fn record(&self) -> PyResult<Record> {
        let mut training = self.model.contents().training.clone();
        if let Some(training) = training.as_object_mut() {
            training.retain(|key, _| key != "rows" && key != "notes");
        }
        let spec: dualgap_core::Spec = serde_json::from_value(training).map_err(|cause| {
            exception(Error::new(cause).at("the model's `training` is damaged"))
        })?;
        let contents = self.model.contents();
        let notes = serde_json::from_value(contents.training["notes"].clone());
        Ok(Record {
            options: json!(Options::from(&spec)).to_string(),
            problem: spec.describe(false),
            rows: contents.training["rows"].as_u64().unwrap_or(0),
            notes: notes.unwrap_or_default(),
            classes: contents.classes.clone(),
            width: contents.columns.width(),
            feature_names: match &contents.columns {
                Schema::Table(table) if table.named => Some(table.feature_names().collect()),
                _ => None,
            },
            has_probabilities: self.model.has_probabilities(),
        })
    }

    /// The JSON of the whole model's certificate, and each part's name and JSON.
    fn certificates(&self) -> PyResult<(String, Vec<(String, String)>)> {
        let written = |summary: &CertificateSummary| {
            serde_json::to_string(summary).map_err(|cause| exception(Error::new(cause)))
        };
        let mut summaries = Vec::new();
        let mut parts = Vec::new();
        for part in self.model.parts() {
            summaries.push(part.certificate());
            parts.push((
                part.name(self.model.classes()),
                written(part.certificate())?,
            ));
        }
        Ok((written(&overall(&summaries))?, parts))
    }

    /// The model over a kernel that LIBSVM has, if there is one.
    fn plain(&self) -> Option<Plain> {
        let (shape, functions) = self.model.contents().plain_functions()?;
        let (kernel, gamma, degree, coef0) = match shape {
            Shape::Linear => ("linear", 0.0, 3, 0.0),
            Shape::Gaussian { gamma } => ("rbf", gamma, 3, 0.0),
            Shape::Polynomial {
                degree,
                gamma,
                coef0,
            } => ("poly", gamma, degree, coef0),
        };
        Some(Plain {
            kernel,
            gamma,
            degree,
            coef0,
            has_weights: matches!(functions[0].0, Expansion::Features { .. }),
            terms: Terms::of(functions.iter().map(|(function, _)| terms_of(function))),
            biases: Array(functions.iter().map(|(_, bias)| *bias).collect()),
        })
    }

    fn biases(&self) -> Array<f64> {
        Array(self.model.parts().iter().map(|part| part.bias()).collect())
    }

    /// What each part's function is divided by, which is 1 but for nu-SVC.
    fn divisors(&self) -> Vec<f64> {
        self.model
            .parts()
            .iter()
            .map(|part| part.rule().divisor())
            .collect()
    }

    /// Each part's coefficients, on the model's own samples. A part has either these or weights.
    fn coefficients(&self) -> Terms {
        Terms::of(self.model.parts().iter().map(|part| part.coefficients()))
    }

    fn weights(&self) -> Terms {
        Terms::of(self.model.parts().iter().map(|part| part.weights()))
    }

    /// The training row of each of its samples. A file of release 1 does not know them, and they are numbered in order.
    fn rows(&self) -> Array<usize> {
        let in_order = || (0..self.model.contents().support.len()).collect();
        Array(self.model.support_rows().map_or_else(in_order, Vec::from))
    }

    fn vectors(&self) -> Option<Terms> {
        let vectors = self.model.contents().support.as_vectors()?;
        Some(Terms::of(vectors.rows().map(|row| row.nonzeros())))
    }

    fn texts(&self) -> Option<Vec<String>> {
        match &self.model.contents().support {
            Samples::Texts(texts) => serde_json::from_value(json!(**texts)).ok(),
            _ => None,
        }
    }

    /// The same model with other weights, or with none, for a caller who holds them itself.
    fn with_weights(&self, weights: Option<Terms>) -> Self {
        let mut model = (*self.model).clone();
        match weights {
            Some(weights) => model.set_weights(weights.rows()),
            None => model.set_weights(repeat(Default::default())),
        }
        model.into()
    }

    /// A and B of each part's sigmoid.
    fn sigmoids(&self) -> Vec<[f64; 2]> {
        self.model.sigmoids()
    }

    /// Each part's values at all rows, part after part.
    fn values(&self, py: Python, data: &Data) -> PyResult<Array<f64>> {
        self.applied(py, data, |model, data| {
            Ok(Array(model.predict(data)?.values.concat()))
        })
    }

    /// Each row's class, by its place.
    fn winners(&self, py: Python, data: &Data) -> PyResult<Array<usize>> {
        self.applied(py, data, |model, data| {
            model.predict_classes(data).map(Array)
        })
    }

    /// Each class's probabilities at all rows, class after class.
    fn probabilities(&self, py: Python, data: &Data) -> PyResult<Array<f64>> {
        self.applied(py, data, |model, data| {
            match model.predict(data)?.probabilities() {
                Some(probabilities) => Ok(Array(probabilities.data.into())),
                None => refuse!("the model was fitted without probabilities"),
            }
        })
    }
}

/// Each class's votes, row after row, from the values of all pairs, row after row.
#[pyfunction]
pub fn votes(classes: usize, values: Array<f64>) -> Array<f64> {
    Array(votes_of_pairs(classes, &values.0))
}

/// scikit-learn's "ovr" scores, in the layout of [`votes`]: the votes, and less than a third of one to break their ties
/// by the pairs' values. Unlike its `predict`, they give a value of exactly 0 to the earlier class.
#[pyfunction]
pub fn scores_against_the_rest(classes: usize, values: Array<f64>) -> Array<f64> {
    let mut scores = Vec::new();
    for row in values.0.chunks(classes * (classes - 1) / 2) {
        let mut votes = vec![0.0; classes];
        let mut sums = vec![0.0; classes];
        let pairs =
            (0..classes).flat_map(|first| (first + 1..classes).map(move |second| (first, second)));
        for ((first, second), &value) in pairs.zip(row) {
            votes[if value > 0.0 { second } else { first }] += 1.0;
            sums[first] -= value;
            sums[second] += value;
        }
        let score = |(votes, sum): (f64, f64)| votes + sum / (3.0 * (sum.abs() + 1.0));
        scores.extend(votes.into_iter().zip(sums).map(score));
    }
    Array(scores)
}
