//! Somebody else's model, judged function by function.

use std::path::PathBuf;
use std::sync::Arc;

use dualgap_core::internal::error::refuse;
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::model::{Sides, overall};
use dualgap_core::internal::parallel::try_each;
use dualgap_core::internal::problem::{self, Expansion, values_of};
use dualgap_core::internal::solver::{Answer, Outcome};
use dualgap_core::internal::train::{Divided, PosedPart};
use dualgap_core::{Candidate, CertificateSummary, Dataset, Result, Spec, Status};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::Array;
use crate::data::Data;
use crate::options::{Asked, Given};
use crate::work::{self, exception};

/// Python's `Function`, whose later class is the positive one.
#[derive(FromPyObject)]
struct Function {
    bias: f64,
    /// Rows of the data, with their signed dual variables. They are the function too, unless that is given.
    dual: Option<(Array<usize>, Array<f64>)>,
    /// Rows of the data, with the function's coefficients.
    coefficients: Option<(Array<usize>, Array<f64>)>,
    /// One for each feature, after that of a penalised bias.
    weights: Option<Array<f64>>,
    /// What a nu-SVC's answer was divided by, where that is known. Otherwise the dual point tells.
    rho: Option<f64>,
}

/// A number for each row of the part, from those that are given for some rows of the data.
fn on_rows_of(part: &PosedPart, (rows, values): &(Array<usize>, Array<f64>)) -> Result<Vec<f64>> {
    let mut all = vec![0.0; part.rows.len()];
    for (row, &value) in rows
        .0
        .iter()
        .zip(&values.0)
        .filter(|&(_, &value)| value != 0.0)
    {
        let Ok(place) = part.rows.binary_search(row) else {
            refuse!(
                "X[{row}] is a support vector of `{}`, but has no part in that problem; \
                 give the y and the sample_weight that the estimator was fitted with",
                part.name
            )
        };
        all[place] += value;
    }
    Ok(all)
}

impl Function {
    fn candidate(&self, part: &PosedPart) -> Result<Candidate> {
        let mut candidate = Candidate::new();
        if let Some(dual) = &self.dual {
            candidate = candidate.with_beta(on_rows_of(part, dual)?);
        }
        if let Some(coefficients) = &self.coefficients {
            candidate = candidate.with_coefficients(on_rows_of(part, coefficients)?);
        }
        if let Some(Array(given)) = &self.weights {
            let count = |weights: &[f64]| weights.iter().filter(|&&weight| weight != 0.0).count();
            let function = Expansion::Features {
                columns: (0..given.len()).collect(),
                weights: given.clone(),
            };
            // To drop a weight would be to judge another function.
            match part
                .posed
                .problem()
                .gram()
                .features()
                .map(|features| function.weights(features))
            {
                Some(weights) if count(&weights) == count(given) => {
                    candidate = candidate.with_weights(weights)
                }
                _ => refuse!(
                    "the estimator has weights on features that X lacks; give the X that it was fitted on"
                ),
            }
        }
        Ok(candidate.with_bias(self.bias))
    }

    fn on_own_scale(&self, candidate: Candidate, part: &PosedPart) -> Candidate {
        match self.rho {
            Some(rho) => candidate.times(rho),
            None => part.posed.problem().from_libsvm_scale(candidate),
        }
    }

    /// Its values as it was given, at those of the data's `rows` that the part has, and NaN at the others.
    fn values(&self, candidate: &Candidate, part: &PosedPart, rows: &[usize]) -> Result<Vec<f64>> {
        let function = match candidate.weights() {
            Some(weights) => problem::Function::Weights(weights.into()),
            None => problem::Function::Coefficients(
                candidate
                    .coefficients()
                    .or(candidate.beta())
                    .unwrap_or_default()
                    .into(),
            ),
        };
        let (gram, places) = (
            &**part.posed.problem().gram(),
            rows.iter().map(|row| part.rows.binary_search(row).ok()),
        );
        let known: Vec<usize> = places.clone().flatten().collect();
        let mut values = values_of(
            &[(&Expansion::on(&function, gram), self.bias)],
            gram,
            &known,
        )?
        .concat()
        .into_iter();
        Ok(places
            .map(|place| place.and_then(|_| values.next()).unwrap_or(f64::NAN))
            .collect())
    }
}

/// A model with the data that it is said to be fitted on.
struct Claimed {
    data: Dataset,
    spec: Spec,
    functions: Vec<Function>,
}

impl Claimed {
    /// `work` on each function's problem. They are posed one at a time, since each may hold a copy of its rows.
    fn each<T: Send>(
        &self,
        whole: &Divided,
        work: impl Fn(usize, PosedPart) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let sides: Vec<(usize, Sides)> = whole.sides().into_iter().enumerate().collect();
        if sides.len() != self.functions.len() {
            refuse!("some class of the estimator has no row of y with a weight above 0");
        }
        try_each(&sides, |&(p, sides)| work(p, whole.pose(sides)?))
    }
}

/// The certificates of a model's functions.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Judged {
    claimed: Arc<Claimed>,
    outcomes: Arc<[Outcome]>,
    /// Each part's name and its certificate's JSON.
    #[pyo3(get)]
    parts: Vec<(String, String)>,
    /// The JSON of the whole model's certificate.
    #[pyo3(get)]
    certificate: String,
    #[pyo3(get)]
    notes: Vec<String>,
    /// Each function's values at the probed rows.
    #[pyo3(get)]
    probes: Vec<Vec<f64>>,
}

#[pymethods]
impl Judged {
    #[new]
    fn new(
        py: Python,
        data: &Data,
        options: Given,
        functions: Vec<Function>,
        probed: Vec<usize>,
        asked: Asked,
    ) -> PyResult<Self> {
        let claimed = Claimed {
            data: data.0.clone(),
            spec: options.spec().map_err(exception)?,
            functions,
        };
        let limits = asked.limits()?;
        // None of the estimator's arguments can be changed here.
        work::run_for(py, &|_, _| None, move || {
            let judge = |p: usize, part: PosedPart| {
                let candidate = claimed.functions[p].candidate(&part)?;
                let probes = claimed.functions[p].values(&candidate, &part, &probed)?;
                let answer = Answer::new(
                    Status::Unknown,
                    claimed.functions[p].on_own_scale(candidate, &part),
                    0,
                );
                let own = Outcome::judge(part.posed.problem(), "", answer, limits.gap, 0.0);
                let outcome = part.posed.referee(&limits).review(own);
                let summary = json!(CertificateSummary::of(&outcome)).to_string();
                Ok((
                    outcome,
                    (part.name, summary),
                    part.posed.notes().to_vec(),
                    probes,
                ))
            };
            let (outcomes, parts, mut notes, probes): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = claimed
                .each(&Divided::new(&claimed.spec, &claimed.data)?, judge)?
                .into_iter()
                .collect();
            let summaries: Vec<_> = outcomes.iter().map(CertificateSummary::of).collect();
            Ok(Self {
                certificate: json!(overall(&Vec::from_iter(&summaries))).to_string(),
                claimed: claimed.into(),
                outcomes: outcomes.into(),
                parts,
                notes: notes.swap_remove(0),
                probes,
            })
        })
    }

    fn save_proof(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let (claimed, outcomes) = (self.claimed.clone(), self.outcomes.clone());
        work::run(py, move || {
            let whole = Divided::new(&claimed.spec, &claimed.data)?;
            let prove = whole.prover()?;
            prove(claimed.each(&whole, |p, part| Ok(part.claim(outcomes[p].certificate())))?)
                .save(path)
        })
    }
}
