//! Proof files checked and tied, and saved models judged afresh.

use std::path::PathBuf;
use std::sync::Arc;

use dualgap::Verifier;
use dualgap_core::internal::model::overall;
use dualgap_core::internal::parallel::try_each;
use dualgap_core::internal::train::Saved;
use dualgap_core::{CertificateSummary, Dataset, Limits, Outcome, Result};
use pyo3::prelude::*;
use serde_json::json;

use crate::data::Data;
use crate::model::Model;
use crate::work;

/// A thing that is given by its file, or as it is.
enum Held<T> {
    File(PathBuf),
    Itself(T),
}

impl<T> Held<T> {
    fn of(given: &Bound<PyAny>, itself: Option<T>) -> PyResult<Self> {
        match itself {
            Some(itself) => Ok(Self::Itself(itself)),
            None => given.extract().map(Self::File),
        }
    }
}

fn data(given: &Bound<PyAny>) -> PyResult<Held<Dataset>> {
    Held::of(
        given,
        given.cast::<Data>().ok().map(|data| data.get().0.clone()),
    )
}

fn model(given: &Bound<PyAny>) -> PyResult<Held<Arc<dualgap_core::Model>>> {
    Held::of(
        given,
        given
            .cast::<Model>()
            .ok()
            .map(|model| model.get().model.clone()),
    )
}

fn load(model: Held<Arc<dualgap_core::Model>>) -> Result<dualgap_core::Model> {
    match model {
        Held::File(path) => dualgap_core::Model::load(path),
        Held::Itself(model) => Ok(Arc::unwrap_or_clone(model)),
    }
}

/// The findings as JSON, and as text.
#[pyfunction]
pub fn verify(
    py: Python,
    proof: PathBuf,
    rows: Option<Bound<PyAny>>,
    saved: Option<Bound<PyAny>>,
    gap: Option<f64>,
    bounds_only: bool,
) -> PyResult<(String, String)> {
    let rows = rows.as_ref().map(data).transpose()?;
    let saved = saved.as_ref().map(model).transpose()?;
    work::run(py, move || {
        let mut verifier = match rows {
            Some(Held::File(path)) => Verifier::new().with_data_file(path),
            Some(Held::Itself(rows)) => Verifier::new().with_data(rows),
            None => Verifier::new(),
        };
        if let Some(saved) = saved {
            verifier = verifier.with_model(load(saved)?);
        }
        if let Some(gap) = gap {
            verifier = verifier.with_gap(gap)?;
        } else if bounds_only {
            verifier = verifier.bounds_only();
        }
        let found = verifier.verify(proof)?;
        Ok((json!(found).to_string(), found.to_string()))
    })
}

struct Evidence {
    model: dualgap_core::Model,
    data: Dataset,
    outcomes: Vec<Outcome>,
}

/// The certificates of a saved model's functions.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Rejudged {
    evidence: Arc<Evidence>,
    /// Each part's name and its certificate's JSON.
    #[pyo3(get)]
    parts: Vec<(String, String)>,
    /// The JSON of the whole model's certificate.
    #[pyo3(get)]
    certificate: String,
    #[pyo3(get)]
    problem: String,
}

#[pymethods]
impl Rejudged {
    #[new]
    fn new(
        py: Python,
        saved: Bound<PyAny>,
        rows: Bound<PyAny>,
        gap: Option<f64>,
        referee_limit: Option<f64>,
    ) -> PyResult<Self> {
        let saved = model(&saved)?;
        let rows = data(&rows)?;
        work::run(py, move || {
            let model = load(saved)?;
            let data = match rows {
                Held::File(path) => model.read_again(path, &Default::default())?,
                Held::Itself(data) => data,
            };
            let limits = Limits::default().with_referee_limit(referee_limit);
            let limits = limits.with_gap(gap.unwrap_or(model.asked_gap()));
            limits.check()?;
            let spec = model.spec()?;
            let saved = Saved::new(&model, &spec, &data)?;
            let numbers = Vec::from_iter(0..model.parts().len());
            let outcomes = try_each(&numbers, |&p| Ok(saved.judge(p, "", &limits)?.1))?;
            let summaries: Vec<_> = outcomes.iter().map(CertificateSummary::of).collect();
            let names = model.parts().iter().map(|part| part.name(model.classes()));
            Ok(Self {
                parts: names
                    .zip(summaries.iter().map(|it| json!(it).to_string()))
                    .collect(),
                certificate: json!(overall(&Vec::from_iter(&summaries))).to_string(),
                problem: spec.describe(data.weights().is_some()),
                evidence: Arc::new(Evidence {
                    model,
                    data,
                    outcomes,
                }),
            })
        })
    }

    fn save_proof(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let evidence = self.evidence.clone();
        work::run(py, move || {
            let Evidence {
                model,
                data,
                outcomes,
            } = &*evidence;
            let spec = model.spec()?;
            let divided = Saved::new(model, &spec, data)?.divided;
            let prove = divided.prover()?;
            let mut claims = Vec::new();
            for (sides, outcome) in divided.sides().into_iter().zip(outcomes) {
                claims.push(divided.pose(sides)?.claim(outcome.certificate()));
            }
            prove(claims).save(path)
        })
    }
}
