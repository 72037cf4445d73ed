//! A principal submatrix.

use std::sync::Arc;

use super::{Definiteness, Gram};
use crate::numeric::{Ball, WideBall};

pub struct Subset {
    whole: Arc<dyn Gram>,
    members: Vec<usize>,
}

impl Subset {
    /// K(members, members). Vector kernels keep their tuned path and their explicit features.
    pub fn of(whole: &Arc<dyn Gram>, members: &[usize]) -> Arc<dyn Gram> {
        if let Some(table) = whole.as_table() {
            return Arc::new(table.select(members));
        }
        match whole.as_vector_gram() {
            Some(vectors) => Arc::new(vectors.select(members)),
            None => Arc::new(Self {
                whole: whole.clone(),
                members: members.to_vec(),
            }),
        }
    }

    fn in_whole(&self, indices: &[usize]) -> Vec<usize> {
        indices.iter().map(|&i| self.members[i]).collect()
    }
}

impl Gram for Subset {
    fn len(&self) -> usize {
        self.members.len()
    }

    fn block(&self, rows: &[usize], columns: &[usize], out: &mut [f64]) {
        self.whole
            .block(&self.in_whole(rows), &self.in_whole(columns), out);
    }

    fn enclose(&self, rows: &[usize], columns: &[usize], out: &mut [Ball]) {
        self.whole
            .enclose(&self.in_whole(rows), &self.in_whole(columns), out);
    }

    fn enclose_closely(&self, i: usize, j: usize) -> WideBall {
        self.whole.enclose_closely(self.members[i], self.members[j])
    }

    /// By Cauchy's interlacing, no eigenvalue of a principal submatrix is below the whole's least.
    fn definiteness(&self) -> Definiteness {
        self.whole.definiteness()
    }
}
