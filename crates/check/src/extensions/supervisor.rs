//! What an extension asks of whoever runs it. A refusal leaves a claim unproved.

use crate::trusted::interval::End;
use crate::trusted::vectors::Workers;

/// Operations on intervals, and the intervals that are held at once.
#[derive(Default, Clone, Copy)]
pub struct Cost {
    pub steps: f64,
    pub intervals: f64,
}

pub trait Supervisor: Workers {
    /// Charges for work in intervals of T, or says which limit it would pass.
    fn spend<T: End>(&self, cost: Cost) -> Result<(), String>;

    /// Announces a task of this many rows.
    fn begin(&self, task: &'static str, rows: usize);

    /// Counts a row, and tells whether to go on.
    fn advance(&self) -> bool;
}
