//! Problems for the tests of our own solvers, and the ways to run them.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::certify::Verdict;
use crate::gram::{Shape, VectorGram};
use crate::problem::{Loss, Problem};
use crate::solver::{self, Limits, Outcome, Status};
use crate::vectors::Vectors;

pub(super) const GAUSSIAN: Shape = Shape::Gaussian { gamma: 0.2 };

/// Overlapping classes, in which every tenth row repeats the one before.
pub(super) fn problem(len: usize, width: usize, shape: Shape, loss: Loss, cost: f64) -> Problem {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let mut values = Vec::<f64>::new();
    let mut targets = Vec::new();
    for i in 0..len {
        let row: Vec<f64> = match i % 10 {
            9 => values[values.len() - width..].to_vec(),
            _ => (0..width)
                .map(|j| random.random_range(-2.0..2.0) / (1 + j / 2) as f64)
                .collect(),
        };
        targets.push((row[0] + row[1] * row[1] - 1.0 + random.random_range(-0.7..0.7)).signum());
        values.extend(row);
    }
    Problem::new(
        Arc::new(VectorGram::new(
            Arc::new(Vectors::dense(len, width, values)),
            shape,
        )),
        targets,
        loss,
        cost,
    )
    .unwrap()
}

pub(super) fn run(problem: &Problem, name: &str, settings: Value, limits: Limits) -> Outcome {
    let backend =
        solver::configured_backend(name, &serde_json::from_value(settings).unwrap()).unwrap();
    solver::solve(problem, &*backend, &limits).unwrap()
}

#[track_caller]
pub(super) fn certified(problem: &Problem, name: &str, settings: Value, limits: Limits) -> Outcome {
    let outcome = run(problem, name, settings.clone(), limits);
    let found = (outcome.status, outcome.certificate.verdict);
    assert_eq!(
        found,
        (Status::Converged, Verdict::Certified),
        "{name} {settings} {:?}: {:e}",
        problem.loss(),
        outcome.certificate.gap
    );
    outcome
}
