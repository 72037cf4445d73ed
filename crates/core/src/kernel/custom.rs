//! A library user's own kernel. Nothing is taken on trust: its matrix is checked before anything is certified.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;

use super::blocks::{Blocks, greatest_magnitude};
use crate::data::{Samples, memory};
use crate::error::{Result, refuse};
use crate::gram::{Definiteness, StoredGram, check_dense_size};
use crate::stop::Stop;

type Function<T> = Arc<dyn Fn(&T, &T) -> f64 + Send + Sync>;

#[derive(Clone)]
pub enum Custom {
    Vectors(Function<[f64]>),
    Texts(Function<str>),
}

impl Custom {
    /// Both triangles are computed, so that the check can see an asymmetry.
    pub(super) fn blocks(&self, samples: &Samples) -> Result<Blocks> {
        let len = samples.len();
        check_dense_size((len as f64).powi(2), "its matrix", "use fewer rows")?;
        let values = match (self, samples) {
            (Self::Vectors(function), Samples::Vectors(vectors)) => {
                check_dense_size(
                    len as f64 * vectors.width() as f64,
                    "the dense data",
                    "use fewer columns",
                )?;
                let dense = vectors.to_dense();
                all_pairs(
                    function,
                    &dense.rows().map(|row| row.values).collect::<Vec<_>>(),
                )?
            }
            (Self::Texts(function), Samples::Texts(texts)) => all_pairs(
                function,
                &texts
                    .strings()
                    .iter()
                    .map(String::as_str)
                    .collect::<Vec<_>>(),
            )?,
            _ => unreachable!("a kernel's samples are checked before it is bound to them"),
        };
        if let Some(k) = values.iter().position(|value| !value.is_finite()) {
            refuse!(
                "it gives {} for rows {} and {}",
                values[k],
                k / len + 1,
                k % len + 1
            );
        }
        let bound = greatest_magnitude(values.iter().copied());
        Ok(Blocks {
            gram: Arc::new(StoredGram::new(len, values, Definiteness::Unproven)),
            bound,
        })
    }
}

fn all_pairs<T: Sync + ?Sized>(function: &Function<T>, samples: &[&T]) -> Result<Vec<f64>> {
    let stop = Stop::current();
    let mut values = memory::filled(0.0, samples.len().pow(2), "its matrix")?;
    let rows = values.par_chunks_mut(samples.len().max(1)).zip(samples);
    rows.try_for_each(|(row, x)| {
        for (value, z) in row.iter_mut().zip(samples) {
            *value = function(x, z);
        }
        stop.check()
    })?;
    Ok(values)
}

impl fmt::Debug for Custom {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a Rust function")
    }
}

impl PartialEq for Custom {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Vectors(ours), Self::Vectors(theirs)) => Arc::ptr_eq(ours, theirs),
            (Self::Texts(ours), Self::Texts(theirs)) => Arc::ptr_eq(ours, theirs),
            _ => false,
        }
    }
}
