//! Training, and the decision values of what was trained.

use dualgap_core::builtin_backend;
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::inside::InsidePart;
use dualgap_core::internal::train;
use dualgap_core::internal::train::{Solving, Trained};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::json;

use crate::arrays::Array;
use crate::data::Data;
use crate::work::{self, Asked, exception};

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

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        Ok((py.detach(|| self.0.to_bytes()).map_err(exception)?,))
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
    rows: Vec<usize>,
    /// The function's own, or where that has weights, the dual point's.
    coefficients: Array<f64>,
    columns: Vec<usize>,
    weights: Array<f64>,
}

fn parts(trained: &Trained) -> Vec<Part> {
    let (model, stored) = (
        &trained.model,
        trained.model.support_rows().unwrap_or_default(),
    );
    let part = |(p, part): (usize, &dualgap_core::Part)| {
        let (rows, coefficients) = match part.coefficients() {
            none if none.is_empty() => {
                let (rows, beta) = &trained.dual_points[p];
                (
                    rows.clone(),
                    beta.iter()
                        .map(|beta| beta / part.rho().unwrap_or(1.0))
                        .collect(),
                )
            }
            own => own
                .into_iter()
                .map(|(k, coefficient)| (stored[k], coefficient))
                .unzip(),
        };
        let (columns, weights) = part.weights().into_iter().unzip();
        Part {
            name: part.sides().describe(model.classes()),
            certificate: json!(part.certificate()).to_string(),
            iterations: trained.iterations[p],
            bias: part.bias(),
            rows,
            coefficients: Array(coefficients),
            columns,
            weights: Array(weights),
        }
    };
    model.parts().iter().enumerate().map(part).collect()
}

/// The model, its parts, and the notes on its kernel.
#[pyfunction]
pub fn fit(
    py: Python,
    data: &Data,
    spec: &str,
    solver: &str,
    asked: Asked,
) -> PyResult<(Model, Vec<Part>, Vec<String>)> {
    let (data, spec, limits) = (data.0.clone(), work::spec(spec)?, asked.limits()?);
    let backend = builtin_backend(solver).map_err(exception)?;
    work::run(py, move || {
        let trained = train::fit(&spec, &data, Solving::silent(&*backend, &limits))?;
        trained.model.check_usable()?;
        let parts = parts(&trained);
        Ok((Model(trained.model.into()), parts, trained.notes))
    })
}
