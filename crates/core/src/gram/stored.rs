//! A Gram matrix that is held whole.

use super::{Definiteness, Gram};

pub struct StoredGram {
    len: usize,
    values: Vec<f64>,
    definiteness: Definiteness,
}

impl StoredGram {
    /// `values` holds `len` rows of `len` entries.
    pub fn new(len: usize, values: Vec<f64>, definiteness: Definiteness) -> Self {
        assert_eq!(values.len(), len * len);
        Self { len, values, definiteness }
    }

    pub fn values(&self) -> &[f64] {
        &self.values
    }
}

impl Gram for StoredGram {
    fn len(&self) -> usize {
        self.len
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        for (&i, out) in rows.iter().zip(out.chunks_mut(columns.len().max(1))) {
            let row = &self.values[i * self.len..][..self.len];
            out.iter_mut().zip(columns).for_each(|(entry, &j)| *entry = row[j]);
        }
    }

    fn definiteness(&self) -> Definiteness {
        self.definiteness
    }
}
