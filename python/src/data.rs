//! Samples with their labels and weights.

use dualgap_core::internal::data::{Classes, Labels, limits};
use dualgap_core::internal::error::refuse;
use dualgap_core::internal::inside::{EditDataset, InsideDataset};
use dualgap_core::internal::{gram, read};
use dualgap_core::{Dataset, Error, Kernel, Result};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyType;

use crate::arrays::{Array, joined};
use crate::work::{self, exception};

/// What messages call the samples.
const NAME: &str = "X";

/// The one copy of an input. Its clones share the samples.
#[pyclass(frozen, module = "dualgap._native")]
pub struct Data(pub Dataset);

impl Data {
    fn of(data: Result<Dataset>) -> PyResult<Self> {
        data.map(|data| Self(data.with_name(NAME)))
            .map_err(|error| exception(error.at(NAME)))
    }

    fn labelled(&self, count: usize, labels: Labels) -> PyResult<Self> {
        if count != self.0.len() {
            return Err(exception(Error::new(format_args!(
                "y has {count} labels for {} rows",
                self.0.len()
            ))));
        }
        let mut data = self.0.clone();
        data.set_labels(labels);
        Ok(Self(data))
    }
}

#[pymethods]
impl Data {
    #[new]
    fn new(py: Python, saved: PyBackedBytes) -> PyResult<Self> {
        Self::of(py.detach(|| read::from_saved(NAME, &saved)))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.saved(py)?,)))
    }

    /// The content of a `.dualgap` file.
    fn saved(&self, py: Python) -> PyResult<Vec<u8>> {
        py.detach(|| read::to_saved(&self.0)).map_err(exception)
    }

    pub fn is_weighted(&self) -> bool {
        self.0
            .weights()
            .is_some_and(|weights| weights.iter().any(|&weight| weight != 1.0))
    }

    #[staticmethod]
    fn dense(py: Python, rows: usize, width: usize, blocks: &Bound<PyAny>) -> PyResult<Self> {
        let values = joined(blocks, rows.saturating_mul(width))?;
        Self::of(py.detach(|| Dataset::from_row_major(width, values)))
    }

    #[staticmethod]
    fn sparse(
        width: usize,
        starts: Array<usize>,
        columns: &Bound<PyAny>,
        values: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let (py, len) = (values.py(), starts.0.last().copied().unwrap_or(0));
        let (columns, values) = (joined(columns, len)?, joined(values, len)?);
        Self::of(py.detach(|| Dataset::from_csr(width, starts.0, columns, values)))
    }

    #[staticmethod]
    fn texts(texts: Vec<String>) -> PyResult<Self> {
        Self::of(Ok(Dataset::from_texts(texts)))
    }

    fn with_classes(&self, names: Vec<String>, of_row: Array<u32>) -> PyResult<Self> {
        self.labelled(
            of_row.0.len(),
            Labels::Classes(Classes {
                names,
                of_row: of_row.0,
            }),
        )
    }

    fn with_responses(&self, responses: Array<f64>) -> PyResult<Self> {
        self.labelled(responses.0.len(), Labels::Numbers(responses.0))
    }

    fn with_weights(&self, weights: Array<f64>) -> PyResult<Self> {
        self.0
            .clone()
            .with_weights(weights.0)
            .map(Self)
            .map_err(exception)
    }

    /// 1 / (p var) over all entries, where a row of weight 2 counts as two rows.
    fn scale_gamma(&self) -> f64 {
        let Some(vectors) = self.0.samples().as_vectors() else {
            return 1.0;
        };
        let weight = |i: usize| self.0.weights().map_or(1.0, |weights| weights[i]);
        let total = |of_row: &dyn Fn(&[f64]) -> f64| -> f64 {
            let counted = vectors.rows().enumerate().filter(|&(i, _)| weight(i) > 0.0);
            counted.map(|(i, row)| weight(i) * of_row(row.values)).sum()
        };
        let (rows, width) = (total(&|_| 1.0), vectors.width());
        let mean = total(&|values| sum_of(values, |value| value)) / (rows * width as f64);
        let unstored = |values: &[f64]| (width - values.len()) as f64 * mean * mean;
        let scatter =
            total(&|values| sum_of(values, |value| (value - mean).powi(2)) + unstored(values));
        Some(rows / scatter)
            .filter(|gamma| gamma.is_normal())
            .unwrap_or(1.0)
    }
}

/// In several running sums, so that no addition waits for the last.
fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    let (groups, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for group in groups {
        for (sum, &value) in sums.iter_mut().zip(group) {
            *sum += term(value);
        }
    }
    sums.into_iter()
        .chain(rest.iter().map(|&value| term(value)))
        .sum()
}

/// (gamma <x, z> + coef0)^degree between two sets of rows, row after row, for the parameters that scikit-learn takes and the
/// kernel language refuses.
#[pyfunction]
pub fn polynomial_matrix(
    py: Python,
    these: &Data,
    those: &Data,
    gamma: f64,
    coef0: f64,
    degree: i32,
) -> PyResult<Array<f64>> {
    let (these, those) = (these.0.clone(), those.0.clone());
    work::run(py, move || {
        let (Some(these), Some(those)) =
            (these.samples().as_vectors(), those.samples().as_vectors())
        else {
            refuse!("the polynomial kernel takes numbers");
        };
        let mut matrix = limits::dense_matrix(these.len(), those.len())?;
        let mut dense = vec![0.0; these.width().max(those.width())];
        for x in these.rows() {
            x.add_to(1.0, &mut dense);
            matrix.extend(
                those
                    .rows()
                    .map(|z| (gamma * z.dot(&dense) + coef0).powi(degree)),
            );
            x.add_to(-1.0, &mut dense);
        }
        Ok(Array(matrix))
    })
}

/// K of an expression on some samples, row after row.
#[pyfunction]
pub fn kernel_matrix(py: Python, data: &Data, kernel: String) -> PyResult<Array<f64>> {
    let samples = data.0.samples().clone();
    work::run(py, move || {
        let gram = kernel.parse::<Kernel>()?.fit(&samples)?.gram(&samples)?;
        gram::whole(&*gram).map(Array)
    })
}
