//! NumPy's arrays, through the buffer protocol.

use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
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

/// It becomes a `numpy.ndarray` of one dimension.
impl<'py> IntoPyObject<'py> for Array<f64> {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let bytes = PyByteArray::new_with(py, size_of_val(&self.0[..]), |bytes| {
            bytes
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(&self.0)
                .for_each(|(bytes, value)| *bytes = value.to_ne_bytes());
            Ok(())
        })?;
        py.import("numpy")?.call_method1("frombuffer", (bytes,))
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
