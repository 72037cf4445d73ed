mod generators;
mod memory;
mod scaling_and_splits;

use super::Dataset;
use crate::error::Result;

pub fn rows(data: &Dataset) -> Vec<Vec<f64>> {
    data.samples
        .as_vectors()
        .unwrap()
        .to_dense()
        .rows()
        .map(|row| row.values.to_vec())
        .collect()
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, words: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{words:?} are not all in {message:?}"
    );
}
