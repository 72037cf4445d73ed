//! Training, and the decision values of what was trained.

use dualgap_core::builtin_backend;
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::inside::InsidePart;
use dualgap_core::internal::model::{overall, votes_of_pairs};
use dualgap_core::internal::train::{self, LossName, Solving, Trained};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;
use serde_json::json;

use crate::arrays::Array;
use crate::data::Data;
use crate::options::{Asked, Given, of_estimator};
use crate::work::{self, exception};

/// It is pickled as the model file, which has a version.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Model(std::sync::Arc<dualgap_core::Model>);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, file: PyBackedBytes) -> PyResult<Self> {
        work::run(py, move || dualgap_core::Model::from_bytes(&file))
            .map(|model| Self(model.into()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        let file = py.detach(|| self.0.to_bytes()).map_err(exception)?;
        Ok((py.get_type::<Self>(), (file,)))
    }

    /// A and B of each part's sigmoid.
    fn sigmoids(&self) -> Vec<[f64; 2]> {
        self.0.sigmoids()
    }

    /// Each part's values at all rows, part after part.
    fn values(&self, py: Python, data: &Data) -> PyResult<Array<f64>> {
        let (model, data) = (self.0.clone(), data.0.clone());
        work::run(py, move || Ok(Array(model.predict(&data)?.values.concat())))
    }

    /// Each class's probabilities at all rows, class after class.
    fn probabilities(&self, py: Python, data: &Data) -> PyResult<Array<f64>> {
        let (model, data) = (self.0.clone(), data.0.clone());
        work::run(py, move || match model.predict(&data)?.probabilities() {
            Some(probabilities) => Ok(Array(probabilities.data.into())),
            None => refuse!("the model was fitted without probabilities"),
        })
    }
}

/// One solved problem, with its rows numbered as in the training data.
#[derive(IntoPyObject)]
pub struct Part {
    name: String,
    certificate: String,
    iterations: u64,
    bias: f64,
    /// The dual point, on the scale of the decision values.
    dual: (Vec<usize>, Array<f64>),
    /// The function has either coefficients on rows, or weights on columns.
    coefficients: (Vec<usize>, Array<f64>),
    weights: (Vec<usize>, Array<f64>),
}

fn parts(trained: &Trained) -> Vec<Part> {
    let model = &trained.model;
    let stored = model.support_rows().unwrap_or_default();
    let mut parts = Vec::with_capacity(model.parts().len());
    for (p, part) in model.parts().iter().enumerate() {
        let (dual_rows, beta) = &trained.dual_points[p];
        let beta = beta.iter().map(|beta| beta / part.rule().divisor());
        let (rows, coefficients) = part
            .coefficients()
            .into_iter()
            .map(|(k, c)| (stored[k], c))
            .unzip();
        let (columns, weights) = part.weights().into_iter().unzip();
        parts.push(Part {
            name: part.sides().describe(model.classes()),
            certificate: json!(part.certificate()).to_string(),
            iterations: trained.iterations[p],
            bias: part.bias(),
            dual: (dual_rows.clone(), Array(beta.collect())),
            coefficients: (rows, Array(coefficients)),
            weights: (columns, Array(weights)),
        });
    }
    parts
}

/// All that a fit found.
#[derive(IntoPyObject)]
pub struct Fitted {
    model: Model,
    parts: Vec<Part>,
    /// The JSON of the whole model's certificate.
    certificate: String,
    problem: String,
    /// The C that was posed.
    cost: f64,
    notes: Vec<String>,
    advice: Vec<String>,
}

/// With a `seed`, the model has probabilities.
#[pyfunction]
pub fn fit(
    py: Python,
    data: &Data,
    mut options: Given,
    seed: Option<u64>,
    solver: String,
    asked: Asked,
) -> PyResult<Fitted> {
    let data = data.0.clone();
    let limits = asked.limits()?;
    work::run_for(py, &of_estimator, move || {
        let backend = builtin_backend(&solver)?;
        let solving = Solving::silent(&*backend, &limits);
        let has_tube =
            options.0.loss == Some(LossName::EpsilonInsensitive) && options.0.nu.is_none();
        let is_hard_tube = has_tube
            && options
                .0
                .cost
                .take_if(|cost| *cost == f64::INFINITY)
                .is_some();
        let mut spec = options.spec()?;
        if let Some(seed) = seed {
            spec = spec.with_probabilities(seed);
        }
        let (trained, spec) = if is_hard_tube {
            train::fit_hard_tube(&spec, &data, solving)?
        } else {
            (train::fit(&spec, &data, solving)?, spec)
        };
        let advice: Vec<String> = trained
            .advice
            .iter()
            .map(|one| one.worded(&of_estimator))
            .collect();
        if let Err(error) = trained.model.check_usable() {
            refuse!(
                "{}",
                [vec![error.worded(&of_estimator)], advice]
                    .concat()
                    .join("; ")
            );
        }
        let certificates: Vec<_> = trained
            .model
            .parts()
            .iter()
            .map(|part| part.certificate())
            .collect();
        Ok(Fitted {
            certificate: json!(overall(&certificates)).to_string(),
            parts: parts(&trained),
            model: Model(trained.model.into()),
            problem: spec.describe(data_is_weighted(&data)),
            cost: spec.cost(),
            notes: trained.notes,
            advice,
        })
    })
}

/// Refuses what the labels and weights alone rule out, so that no matrix is computed in vain.
#[pyfunction]
pub fn check_labels(py: Python, data: &Data, options: Given) -> PyResult<()> {
    let data = data.0.clone();
    work::run_for(py, &of_estimator, move || {
        options.spec()?.check_labels(&data)
    })
}

/// The problem in one line.
#[pyfunction]
pub fn describe(options: Given, has_weights: bool) -> PyResult<String> {
    Ok(options.spec().map_err(exception)?.describe(has_weights))
}

/// Each class's votes, row after row, from the values of all pairs, row after row.
#[pyfunction]
pub fn votes(classes: usize, values: Array<f64>) -> Array<f64> {
    Array(votes_of_pairs(classes, &values.0))
}

fn data_is_weighted(data: &dualgap_core::Dataset) -> bool {
    data.weights()
        .is_some_and(|weights| weights.iter().any(|&weight| weight != 1.0))
}
