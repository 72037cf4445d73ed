//! One problem: its solves, their agreement, its path, and its kernel's spectrum.

use std::path::PathBuf;
use std::sync::Arc;

use dualgap::hosted;
use dualgap_core::internal::certify::agreement;
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::gram::{self, check_dense_size};
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::model::has_function;
use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::solver::{self, Outcome};
use dualgap_core::{Candidate, CertificateSummary, Error, ExactPath, GramMatrix, Posed, Status};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::Array;
use crate::data::Data;
use crate::options::{Asked, Given};
use crate::work::{self, exception};

#[pyclass(frozen, module = "dualgap._native")]
pub struct Problem(Arc<Posed>);

#[pymethods]
impl Problem {
    #[new]
    fn new(py: Python, data: &Data, options: Given) -> PyResult<Self> {
        let data = data.0.clone();
        work::run(py, move || Ok(Self(options.spec()?.pose(&data)?.into())))
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes().to_vec()
    }

    fn targets(&self) -> Array<f64> {
        Array(self.0.problem().targets().into())
    }

    fn has_bias(&self) -> bool {
        self.0.problem().has_bias()
    }

    /// As the file protocol names it.
    fn loss(&self) -> String {
        let problem = self.0.problem();
        match json!(problem.kind()).as_str() {
            Some(kind) if problem.nu().is_some() => kind.into(),
            _ => problem.loss().name().into(),
        }
    }

    fn costs(&self) -> Array<f64> {
        Array(
            (0..self.0.problem().len())
                .map(|i| self.0.problem().cost_of(i))
                .collect(),
        )
    }

    fn kernel_matrix(&self, py: Python) -> PyResult<Array<f64>> {
        let gram = self.0.problem().gram().clone();
        work::run(py, move || {
            check_dense_size(
                (gram.len() as f64).powi(2),
                "the Gram matrix",
                "use fewer rows",
            )?;
            Ok(Array(gram::full(&*gram)))
        })
    }

    fn features(&self, py: Python) -> PyResult<Array<f64>> {
        let gram = self.0.problem().gram().clone();
        work::run(py, move || {
            let rows = gram
                .features()
                .ok_or_else(|| Error::new("this kernel has no explicit features"))?
                .vectors;
            check_dense_size(
                rows.len() as f64 * rows.width() as f64,
                "the dense features",
                "use fewer rows",
            )?;
            Ok(Array(rows.to_dense().values().into()))
        })
    }

    fn referee(&self, asked: Asked) -> PyResult<Referee> {
        let limits = asked.limits()?;
        Ok(Referee {
            referee: self.0.referee(&limits).into(),
            posed: self.0.clone(),
            gap: limits.gap,
        })
    }

    fn agreement(&self, py: Python, answers: Vec<PyRef<Answer>>) -> PyResult<String> {
        let (posed, outcomes) = (
            self.0.clone(),
            Vec::from_iter(answers.iter().map(|answer| answer.outcome.clone())),
        );
        work::run(py, move || {
            let certificates = Vec::from_iter(outcomes.iter().map(|outcome| outcome.certificate()));
            Ok(json!(agreement(posed.problem(), &certificates, None)).to_string())
        })
    }

    fn path(&self, py: Python, largest_cost: f64, asked: Asked) -> PyResult<Path> {
        let (posed, limits) = (self.0.clone(), asked.limits()?);
        work::run(py, move || {
            Ok(Path {
                path: posed.path(largest_cost, &limits)?.into(),
                posed,
                gap: limits.gap,
            })
        })
    }
}

/// Python's `Point`.
#[derive(FromPyObject)]
struct Point {
    alpha: Option<Array<f64>>,
    coefficients: Option<Array<f64>>,
    weights: Option<Array<f64>>,
    bias: Option<f64>,
}

impl Point {
    fn candidate(self, problem: &dualgap_core::Problem) -> Candidate {
        let mut candidate = Candidate::new();
        if let Some(Array(alpha)) = self.alpha {
            candidate = candidate.with_beta(problem.flip_by_label(&alpha));
        }
        if let Some(Array(coefficients)) = self.coefficients {
            candidate = candidate.with_coefficients(coefficients);
        }
        if let Some(Array(weights)) = self.weights {
            candidate = candidate.with_weights(weights);
        }
        if let Some(bias) = self.bias {
            candidate = candidate.with_bias(bias);
        }
        candidate
    }
}

/// It solves its problem at most once, for all the answers that it judges.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Referee {
    referee: Arc<dualgap_core::Referee>,
    posed: Arc<Posed>,
    gap: f64,
}

#[pymethods]
impl Referee {
    /// A built-in backend's answer, and its trace's JSON.
    fn solve(
        &self,
        py: Python,
        solver: &str,
        settings: &str,
        is_traced: bool,
    ) -> PyResult<(Answer, String)> {
        let backend = serde_json::from_str(settings)
            .map_err(Error::new)
            .and_then(|it| solver::configured_backend(solver, &it));
        let (backend, referee, posed) = (
            backend.map_err(exception)?,
            self.referee.clone(),
            self.posed.clone(),
        );
        work::run(py, move || {
            let outcome = referee.solve(&*backend)?;
            let trace = if is_traced {
                referee.curve(&*backend, &outcome)?
            } else {
                Vec::new()
            };
            Ok((
                Answer {
                    posed,
                    outcome: outcome.into(),
                },
                json!(trace).to_string(),
            ))
        })
    }

    fn judge(&self, py: Python, point: Point) -> PyResult<Answer> {
        let (referee, posed, gap) = (self.referee.clone(), self.posed.clone(), self.gap);
        work::run(py, move || {
            let answer = solver::Answer::new(Status::Unknown, point.candidate(posed.problem()), 0);
            Ok(Answer {
                outcome: referee
                    .review(Outcome::judge(posed.problem(), "", answer, gap, 0.0))
                    .into(),
                posed,
            })
        })
    }
}

/// A judged answer.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Answer {
    posed: Arc<Posed>,
    outcome: Arc<Outcome>,
}

#[pymethods]
impl Answer {
    /// The JSON of its certificate, and of the whole outcome.
    fn findings(&self, py: Python) -> (String, String) {
        py.detach(|| {
            let summary = json!(CertificateSummary::of(&self.outcome));
            (
                summary.to_string(),
                json!(SolveReport::of(self.posed.problem(), &self.outcome)).to_string(),
            )
        })
    }

    /// The JSON of its figure.
    fn picture(&self, py: Python, train: &Data) -> PyResult<String> {
        let (posed, outcome, train) = (self.posed.clone(), self.outcome.clone(), train.0.clone());
        work::run(py, move || {
            Ok(hosted::boundary(&posed, outcome.certificate(), &train)?.to_string())
        })
    }

    fn decision_values(&self, py: Python, data: &Data) -> PyResult<Array<f64>> {
        let (posed, outcome, data) = (self.posed.clone(), self.outcome.clone(), data.0.clone());
        work::run(py, move || {
            let verdict = outcome.certificate().verdict();
            if !has_function(verdict, posed.problem().kind()) {
                refuse!("there is no function: the answer is {verdict}");
            }
            posed
                .decision_values(outcome.certificate(), &data)
                .map(Array)
        })
    }

    fn save_proof(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let (posed, outcome) = (self.posed.clone(), self.outcome.clone());
        work::run(py, move || posed.proof(outcome.certificate())?.save(path))
    }
}

#[pyclass(frozen, module = "dualgap._native")]
pub struct Path {
    path: Arc<ExactPath>,
    posed: Arc<Posed>,
    gap: f64,
}

#[pymethods]
impl Path {
    /// Each one's C, gap and elbow.
    fn breakpoints(&self) -> Vec<(f64, f64, usize)> {
        self.path
            .breakpoints()
            .iter()
            .map(|point| (point.cost(), point.gap(), point.elbow()))
            .collect()
    }

    /// The JSON of its figures.
    fn figures(&self, py: Python, train: &Data) -> PyResult<String> {
        let (path, posed, train) = (self.path.clone(), self.posed.clone(), train.0.clone());
        work::run(py, move || {
            Ok(hosted::path_figures(&path, &posed, &train)?.to_string())
        })
    }

    fn end(&self) -> String {
        json!(self.path.end()).to_string()
    }

    fn at(&self, py: Python, cost: f64) -> PyResult<Answer> {
        let (path, posed, gap) = (self.path.clone(), self.posed.clone(), self.gap);
        work::run(py, move || {
            let posed = posed.with_cost(cost)?;
            let answer = solver::Answer::new(path.end().claim(), path.candidate(cost), 0);
            Ok(Answer {
                outcome: Outcome::judge(posed.problem(), "path", answer, gap, 0.0).into(),
                posed: posed.into(),
            })
        })
    }
}

/// The JSON of the PSD check.
#[pyfunction]
pub fn spectrum(py: Python, data: &Data, options: Given, tolerance: f64) -> PyResult<String> {
    let data = data.0.clone();
    work::run(py, move || {
        Ok(GramMatrix::new(&options.spec()?, &data)?
            .spectrum_within(tolerance)?
            .to_json()
            .to_string())
    })
}

/// The backends that `compare` runs by default.
#[pyfunction]
pub fn routes() -> Vec<&'static str> {
    solver::routes()
}
