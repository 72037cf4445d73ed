//! Training.

use std::sync::mpsc;

use dualgap_core::internal::error::refuse;
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::train::{self, LossName, Options, Solving, Start, Trained};
use dualgap_core::{Dataset, Result, Spec, builtin_backend};
use pyo3::prelude::*;
use serde_json::json;

use crate::arrays::{Array, Terms};
use crate::data::Data;
use crate::model::Model;
use crate::options::{Asked, Given, of_estimator};
use crate::work::{self, LITTLE, exception};

/// All that a fit found.
#[derive(IntoPyObject)]
pub struct Fitted {
    model: Model,
    /// Each part's dual point, on the rows of the data and on the scale of the decision values.
    duals: Terms,
    iterations: Array<usize>,
    problem: String,
    /// The C that was posed.
    cost: f64,
    notes: Vec<String>,
    advice: Vec<String>,
}

/// With a `seed`, the model has probabilities. `start` is the `cost` and the `duals` of an earlier fit. `watcher` is
/// called with a part's name, its iterations, its seconds and its gap.
#[pyfunction]
#[pyo3(signature = (data, options, seed, solver, asked, start=None, watcher=None))]
pub fn fit(
    data: PyRef<Data>,
    options: Given,
    seed: Option<u64>,
    solver: String,
    asked: Asked,
    start: Option<(f64, Terms)>,
    watcher: Option<Bound<PyAny>>,
) -> PyResult<Fitted> {
    let py = data.py();
    let is_weighted = data.is_weighted();
    let data = data.0.clone();
    let limits = asked.limits()?;
    let mut starts = Vec::new();
    if let Some((cost, duals)) = start {
        starts.extend(duals.rows().map(|(rows, beta)| Start { cost, rows, beta }));
    }
    let (sender, receiver) = mpsc::channel();
    let sender = watcher.is_some().then_some(sender);
    let fit = {
        let data = data.clone();
        move || {
            let backend = builtin_backend(&solver)?;
            let solving = Solving {
                starts: &starts,
                watcher: sender.as_ref(),
                ..Solving::silent(&*backend, &limits)
            };
            let (trained, spec) = trained(options, seed, &data, solving)?;
            fitted(trained, &spec, is_weighted)
        }
    };
    let show = || {
        if let Some(watcher) = &watcher {
            for (name, point) in receiver.try_iter() {
                watcher.call1((name, point.iteration, point.seconds, point.gap))?;
            }
        }
        Ok(())
    };
    let threads = if is_tiny(&data) {
        1
    } else {
        work::share_of_cores(py)?
    };
    work::run_on(py, threads, &of_estimator, &show, fit)
}

/// Whether all of K takes so few multiplications that a second thread would only be in the way.
fn is_tiny(data: &Dataset) -> bool {
    data.samples().as_vectors().is_some_and(|rows| {
        (rows.values().len() + 16 * rows.len()).saturating_mul(rows.len()) <= LITTLE
    })
}

/// The model, and the problem that was posed for it.
fn trained(
    mut options: Given,
    seed: Option<u64>,
    data: &Dataset,
    solving: Solving,
) -> Result<(Trained, Spec)> {
    let Options { loss, nu, cost, .. } = &mut options.0;
    let has_tube = *loss == Some(LossName::EpsilonInsensitive) && nu.is_none();
    let is_hard_tube = has_tube && cost.take_if(|cost| *cost == f64::INFINITY).is_some();
    let mut spec = options.spec()?;
    if let Some(seed) = seed {
        spec = spec.with_probabilities(seed);
    }
    if is_hard_tube {
        train::fit_hard_tube(&spec, data, solving)
    } else {
        Ok((train::fit(&spec, data, solving)?, spec))
    }
}

fn fitted(trained: Trained, spec: &Spec, is_weighted: bool) -> Result<Fitted> {
    let advice = trained.advice.iter().map(|one| one.worded(&of_estimator));
    let mut advice: Vec<String> = advice.collect();
    if let Err(error) = trained.model.check_usable() {
        advice.insert(0, error.worded(&of_estimator));
        refuse!("{}", advice.join("; "));
    }
    let parts = trained.model.parts().iter().zip(&trained.dual_points);
    let duals = Terms::of(parts.map(|(part, (rows, beta))| {
        let scaled = beta.iter().map(|beta| beta / part.rule().divisor());
        rows.iter().copied().zip(scaled)
    }));
    Ok(Fitted {
        duals,
        iterations: Array(
            trained
                .iterations
                .iter()
                .map(|&count| count as usize)
                .collect(),
        ),
        model: trained.model.into(),
        problem: spec.describe(is_weighted),
        cost: spec.cost(),
        notes: trained.notes,
        advice,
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

/// The JSON of the options that apply, with their defaults filled in.
#[pyfunction]
pub fn completed(options: Given) -> PyResult<String> {
    let spec = options.spec().map_err(exception)?;
    Ok(json!(Options::from(&spec)).to_string())
}
