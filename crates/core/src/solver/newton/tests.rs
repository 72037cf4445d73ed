//! Problems with several bands of rows, and the scales that first-order methods fail on.

use std::sync::Arc;

use serde_json::json;

use crate::certify::Verdict;
use crate::gram::{Shape, VectorGram};
use crate::problem::{Loss, Problem};
use crate::solver::fixtures::{certified, problem, run};
use crate::solver::{Limits, Status};
use crate::vectors::Vectors;

const LOSSES: [Loss; 4] = [
    Loss::Hinge,
    Loss::SquaredHinge,
    Loss::Squared,
    Loss::EpsilonInsensitive(0.2),
];

fn with_features(problem: &Problem, change: impl Fn(&Vectors) -> Vectors) -> Problem {
    let x = change(problem.gram().features().unwrap().vectors);
    problem.with_gram(Arc::new(VectorGram::new(Arc::new(x), Shape::Linear)))
}

#[test]
fn the_steps_stay_few_at_any_cost_and_scale() {
    let skewed = |x: &Vectors| {
        let values = x
            .values()
            .iter()
            .enumerate()
            .map(|(k, value)| (value + 30.0) * 10_f64.powi(k as i32 % 6 - 2));
        Vectors::dense(x.len(), x.width(), values.collect())
    };
    for (loss, cost) in LOSSES
        .into_iter()
        .flat_map(|loss| [1e-3, 1.0, 1e6].map(|cost| (loss, cost)))
    {
        let problem = with_features(&problem(4000, 6, Shape::Linear, loss, cost), skewed);
        certified(
            &problem,
            "newton",
            json!({}),
            Limits::default().with_max_iterations(80),
        );
    }
}

#[test]
fn both_kinds_of_equations_find_the_optimum_of_pairs_on_sparse_weighted_rows() {
    let thinned = |x: &Vectors| {
        let mut sparse = Vectors::sparse(x.width());
        for (i, row) in x.rows().enumerate() {
            sparse.push(row.entries().filter(|(j, _)| (i + j) % 7 == 0));
        }
        sparse
    };
    for (loss, has_bias) in LOSSES
        .into_iter()
        .flat_map(|loss| [(loss, true), (loss, false)])
    {
        let weights = (0..900).map(|i| f64::from(i % 3)).collect();
        let problem = with_features(&problem(900, 40, Shape::Linear, loss, 2.0), thinned);
        let problem = problem.with_bias(has_bias).with_weights(weights).unwrap();
        let expected = certified(&problem, "smo", json!({}), Limits::default())
            .certificate
            .primal;
        for equations in ["cholesky", "conjugate-gradients"] {
            let found = certified(
                &problem,
                "newton",
                json!({"equations": equations}),
                Limits::default(),
            );
            assert!(
                (found.certificate.primal / expected - 1.0).abs() < 2e-6,
                "{loss:?} {equations}"
            );
        }
    }
}

#[test]
fn few_rows_of_a_low_rank_kernel_carry_the_function() {
    let shape = Shape::Polynomial {
        degree: 2,
        gamma: 1.0,
        coef0: 1.0,
    };
    let found = certified(
        &problem(3000, 3, shape, Loss::Hinge, 100.0),
        "newton",
        json!({}),
        Limits::default(),
    );
    let candidate = found.certificate.candidate();
    // Three features have ten monomials of degree up to 2. The factor may take a pivot or two of pure rounding.
    assert!(
        (10..=12).contains(
            &candidate
                .coefficients()
                .unwrap()
                .iter()
                .filter(|&&c| c != 0.0)
                .count()
        )
    );
}

#[test]
fn overlapping_classes_have_no_hard_margin() {
    let found = run(
        &problem(3000, 3, Shape::Linear, Loss::Hinge, f64::INFINITY),
        "newton",
        json!({}),
        Limits::default(),
    );
    assert_eq!(
        (found.status, found.certificate.verdict),
        (Status::Infeasible, Verdict::NotSeparable)
    );
}
