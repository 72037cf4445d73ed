//! Cross-validation over a grid.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use dualgap_core::internal::train::{Solving, cross_validate};
use dualgap_core::{Grid, Kernel, Metric, Result, builtin_backend};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::data::Data;
use crate::options::{Asked, Given, of_estimator};
use crate::work::{self, exception};

/// Python's `Grid`.
#[derive(FromPyObject)]
pub struct Points {
    costs: Vec<f64>,
    kernels: Vec<String>,
    /// There are none for leave-one-out.
    splits: Option<Vec<(Vec<usize>, Vec<usize>)>>,
    metric: String,
    positive: Option<String>,
    in_full: bool,
}

impl Points {
    fn grid(self) -> PyResult<Grid> {
        let kernels = self.kernels.iter().map(|kernel| kernel.parse());
        let kernels: Result<Vec<Kernel>> = kernels.collect();
        let metric: Metric = serde_json::from_value(self.metric.into())
            .map_err(|cause| PyValueError::new_err(cause.to_string()))?;
        let mut grid = Grid::new(self.costs)
            .with_kernels(kernels.map_err(exception)?)
            .with_metric(metric)
            .in_full(self.in_full);
        if let Some(label) = self.positive {
            grid = grid.with_positive(label);
        }
        Ok(match self.splits {
            Some(splits) => grid.with_splits(splits),
            None => grid.with_leave_one_out(),
        })
    }
}

/// Hands the JSON of what was found to `keep`, also after Ctrl-C. `progress` is told of each whole percent.
#[pyfunction]
#[allow(clippy::too_many_arguments)]
pub fn tune(
    py: Python,
    data: &Data,
    options: Given,
    points: Points,
    solver: String,
    asked: Asked,
    keep: Bound<PyAny>,
    progress: Option<Py<PyAny>>,
) -> PyResult<()> {
    let data = data.0.clone();
    let grid = points.grid()?;
    let limits = asked.limits()?;
    let found = Arc::new(OnceLock::new());
    let place = found.clone();
    let end = work::run_for(py, &of_estimator, move || {
        let backend = builtin_backend(&solver)?;
        let done = AtomicUsize::new(0);
        let step = |steps: usize| {
            let before = done.fetch_add(1, Ordering::Relaxed);
            let percent = 100 * (before + 1) / steps;
            if let Some(progress) = progress.as_ref().filter(|_| percent > 100 * before / steps) {
                // A display that fails is no reason to lose the work.
                Python::attach(|py| drop(progress.call1(py, (percent,))));
            }
        };
        let solving = Solving {
            progress: &step,
            ..Solving::silent(&*backend, &limits)
        };
        let tuning = cross_validate(&options.spec()?, &data, &grid, solving)?;
        place.get_or_init(|| tuning.to_json().to_string());
        Ok(())
    });
    if let Some(json) = found.get() {
        keep.call1((json,))?;
    }
    end
}
