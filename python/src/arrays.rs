//! NumPy's arrays, through the buffer protocol.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyByteArray;

/// A copy of an array that already has this type.
pub struct Array<T>(pub Vec<T>);

impl<T: Element> FromPyObject<'_, '_> for Array<T> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // An empty array's address need not be aligned.
        if array.getattr("size")?.extract::<usize>()? == 0 {
            return Ok(Self(Vec::new()));
        }
        PyBuffer::get(&array)?.to_vec(array.py()).map(Self)
    }
}

/// A number of eight bytes that NumPy has a type for.
pub trait Number: Copy {
    const TYPE: &str;

    fn bytes(self) -> [u8; 8];
}

impl Number for f64 {
    const TYPE: &str = "f8";

    fn bytes(self) -> [u8; 8] {
        self.to_ne_bytes()
    }
}

impl Number for usize {
    const TYPE: &str = "i8";

    fn bytes(self) -> [u8; 8] {
        (self as i64).to_ne_bytes()
    }
}

/// It becomes a `numpy.ndarray` of one dimension.
impl<'py, T: Number> IntoPyObject<'py> for Array<T> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        static FROM_BUFFER: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let bytes = PyByteArray::new_with(py, 8 * self.0.len(), |bytes| {
            for (bytes, number) in bytes.as_chunks_mut().0.iter_mut().zip(&self.0) {
                *bytes = number.bytes();
            }
            Ok(())
        })?;
        FROM_BUFFER
            .import(py, "numpy", "frombuffer")?
            .call1((bytes, T::TYPE))
    }
}

/// Python's `Terms`: the rows of a sparse matrix, end to end. Row k is from `starts[k]` up to `starts[k + 1]`.
#[derive(IntoPyObject, FromPyObject)]
pub struct Terms(Array<usize>, Array<usize>, Array<f64>);

impl Terms {
    pub fn of<R: IntoIterator<Item = (usize, f64)>>(rows: impl Iterator<Item = R>) -> Self {
        let mut starts = vec![0];
        let mut places = Vec::new();
        let mut values = Vec::new();
        for row in rows {
            for (place, value) in row {
                places.push(place);
                values.push(value);
            }
            starts.push(places.len());
        }
        Self(Array(starts), Array(places), Array(values))
    }

    pub fn rows(&self) -> impl Iterator<Item = (Vec<usize>, Vec<f64>)> {
        let Self(Array(starts), Array(places), Array(values)) = self;
        let row = |ends: &[usize]| {
            (
                places[ends[0]..ends[1]].into(),
                values[ends[0]..ends[1]].into(),
            )
        };
        starts.windows(2).map(row)
    }
}

/// The `len` entries of small arrays, end to end. So an input of any type and layout is only ever held once more.
pub fn joined<T: Element + Default>(blocks: &Bound<PyAny>, len: usize) -> PyResult<Vec<T>> {
    let mut entries = Vec::new();
    entries
        .try_reserve_exact(len)
        .map_err(|cause| PyMemoryError::new_err(format!("a copy of X: {cause}")))?;
    for block in blocks.try_iter()? {
        let (block, done) = (PyBuffer::get(&block?)?, entries.len());
        entries.resize(done + block.item_count(), T::default());
        block.copy_to_slice(blocks.py(), &mut entries[done..])?;
    }
    Ok(entries)
}
