//! A path's solutions on a grid of C, with their errors.

use rayon::prelude::*;
use serde::Serialize;

use super::exact_path::{ExactPath, PathEnd};
use crate::certify::optimal_biases;
use crate::data::Dataset;
use crate::error::Result;
use crate::problem::{Candidate, Expansion, Function, values_of};
use crate::train::{Posed, assess, with_held_out};

/// The values of C at which curves are drawn, evenly spaced on the log axis.
const SAMPLES: usize = 240;

/// The path's solution at one C, and its shares of wrong labels.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PathSample {
    /// C
    #[serde(rename = "C")]
    pub cost: f64,
    /// On the training rows.
    pub training_error: f64,
    /// On the held-out rows, if there are any.
    pub held_out_error: Option<f64>,
    /// The dual point, signed.
    #[serde(skip)]
    pub beta: Vec<f64>,
}

impl ExactPath {
    /// The solutions from a little before the first breakpoint to the path's end.
    ///
    /// `posed` is what the path was made from, and `train` its data.
    pub fn samples(
        &self,
        posed: &Posed,
        train: &Dataset,
        held_out: Option<&Dataset>,
    ) -> Result<Vec<PathSample>> {
        let joint = held_out
            .map(|data| with_held_out(posed, data))
            .transpose()?;
        let mut costs = self
            .knots
            .iter()
            .map(|knot| knot.cost())
            .filter(|cost| cost.is_finite());
        let Some(first) = costs.next() else {
            return Ok(Vec::new());
        };
        let room = if self.end == PathEnd::Complete {
            2.0
        } else {
            1.0
        };
        let least = first / 2.0;
        let most = room * costs.next_back().unwrap_or(first);
        let costs: Vec<f64> = (0..SAMPLES)
            .map(|k| least * (most / least).powf(k as f64 / (SAMPLES - 1) as f64))
            .collect();
        let candidates: Vec<_> = costs.par_iter().map(|&cost| self.candidate(cost)).collect();
        let expansion = |candidate: &Candidate| {
            let of_beta = || Function::Coefficients(candidate.beta.clone().unwrap_or_default());
            Expansion::on(
                &candidate.function.clone().unwrap_or_else(of_beta),
                &**self.problem.gram(),
            )
        };
        let functions: Vec<Expansion> = candidates.iter().map(expansion).collect();
        let n = self.problem.len();
        let gram = &**joint.as_ref().unwrap_or(self.problem.gram());
        let unbiased: Vec<_> = functions.iter().map(|function| (function, 0.0)).collect();
        let values = values_of(&unbiased, gram, &(0..gram.len()).collect::<Vec<_>>())?;
        let sample = |((cost, candidate), mut values): ((f64, Candidate), Vec<f64>)| {
            let [low, high] = self
                .problem
                .with_cost(cost)
                .map_or([0.0; 2], |at| optimal_biases(&at, &values[..n]));
            for value in values.iter_mut() {
                *value += low.midpoint(high);
            }
            let training_error = assess(posed, &values[..n], train)?.error();
            let held_out_error = held_out
                .map(|test| assess(posed, &values[n..], test))
                .transpose()?
                .map(|test| test.error());
            Ok(PathSample {
                cost,
                training_error,
                held_out_error,
                beta: candidate.beta.unwrap_or_default(),
            })
        };
        costs
            .into_iter()
            .zip(candidates)
            .zip(values)
            .map(sample)
            .collect()
    }
}

/// The least C at which the held-out error is least, and that error.
pub fn least_held_out_error(samples: &[PathSample]) -> Option<(f64, f64)> {
    samples
        .iter()
        .filter_map(|sample| Some((sample.cost, sample.held_out_error?)))
        .min_by(|a, b| a.1.total_cmp(&b.1))
}
