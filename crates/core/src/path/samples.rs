//! A path's solutions on a grid of C, with their errors.

use rayon::prelude::*;
use serde::Serialize;

use super::ExactPath;
use crate::certify::optimal_biases;
use crate::data::Dataset;
use crate::error::Result;
use crate::gram::Gram;
use crate::problem::{Function, class_of};
use crate::train::Posed;
use crate::vectors::dot;

/// The values of C at which curves are drawn, evenly spaced on the log axis.
const SAMPLES: usize = 240;

/// The path's solution at one C, and its shares of wrong labels.
#[derive(Serialize)]
pub struct Sample {
    #[serde(rename = "C")]
    pub cost: f64,
    pub training_error: f64,
    pub held_out_error: Option<f64>,
    #[serde(skip)]
    pub beta: Vec<f64>,
}

impl ExactPath {
    /// The solutions from a little before the first breakpoint to the path's end.
    #[doc(hidden)]
    pub fn samples(&self, posed: &Posed, held_out: Option<&Dataset>) -> Result<Vec<Sample>> {
        let joint = held_out.map(|data| posed.with_held_out(data)).transpose()?;
        let held_out_targets = held_out.map(|data| posed.targets_of(data)).transpose()?;
        let mut costs = self.knots.iter().map(|knot| knot.cost()).filter(|cost| cost.is_finite());
        let Some(first) = costs.next() else { return Ok(Vec::new()) };
        let room = if self.end == super::PathEnd::Complete { 2.0 } else { 1.0 };
        let (least, most) = (first / 2.0, room * costs.next_back().unwrap_or(first));
        let costs: Vec<f64> =
            (0..SAMPLES).map(|k| least * (most / least).powf(k as f64 / (SAMPLES - 1) as f64)).collect();
        let candidates: Vec<_> = costs.par_iter().map(|&cost| self.candidate(cost)).collect();
        let functions = candidates.iter().map(|candidate| match &candidate.function {
            Some(Function::Coefficients(coefficients)) => coefficients,
            _ => candidate.beta.as_deref().unwrap_or_default(),
        });
        let (n, gram) = (self.problem.len(), &**joint.as_ref().unwrap_or(self.problem.gram()));
        let values = values_of(&functions.collect::<Vec<_>>(), gram, n);
        let sample = |((cost, candidate), values): ((f64, crate::Candidate), Vec<f64>)| {
            let [low, high] = self.problem.with_cost(cost).map_or([0.0; 2], |at| optimal_biases(&at, &values[..n]));
            let error = |values: &[f64], targets: &[f64]| {
                let is_right = |(f, y): (&f64, &f64)| *y == class_of(f + low.midpoint(high));
                values.iter().zip(targets).filter(|&pair| !is_right(pair)).count() as f64 / targets.len() as f64
            };
            Sample {
                cost,
                training_error: error(&values, self.problem.targets()),
                held_out_error: held_out_targets.as_ref().map(|targets| error(&values[n..], targets)),
                beta: candidate.beta.unwrap_or_default(),
            }
        };
        Ok(costs.into_iter().zip(candidates).zip(values).map(sample).collect())
    }

    #[doc(hidden)]
    pub fn worst_gap(&self) -> f64 {
        self.breakpoints().iter().map(|point| point.gap).fold(0.0, f64::max)
    }
}

/// The least C at which the held-out error is least, and that error.
pub fn least_held_out_error(samples: &[Sample]) -> Option<(f64, f64)> {
    samples.iter().filter_map(|sample| Some((sample.cost, sample.held_out_error?))).min_by(|a, b| a.1.total_cmp(&b.1))
}

/// Each function's values at every row of `gram`, whose first `n` rows are the training rows, in one pass over it.
fn values_of(functions: &[&[f64]], gram: &dyn Gram, n: usize) -> Vec<Vec<f64>> {
    let all: Vec<usize> = (0..gram.len()).collect();
    let at_rows = |rows: &[usize]| {
        let mut block = vec![0.0; rows.len() * n];
        gram.block(rows, &all[..n], &mut block);
        block
            .chunks(n)
            .map(|row| functions.iter().map(|function| dot(row, function)).collect())
            .collect::<Vec<Vec<f64>>>()
    };
    let by_row: Vec<Vec<f64>> = all.par_chunks(64).flat_map_iter(at_rows).collect();
    (0..functions.len()).map(|k| by_row.iter().map(|row| row[k]).collect()).collect()
}
