//! Traces and settings, which the public API does not reach.

use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::certify::Verdict;
use crate::error::Result;
use crate::gram::{Shape, VectorGram};
use crate::problem::{Loss, Problem};
use crate::vectors::Vectors;

fn problem(cost: f64) -> Problem {
    let labels: Vec<f64> = (0..60)
        .map(|k| if k % 3 == 0 { 1.0 } else { -1.0 })
        .collect();
    let values = (0..120)
        .map(|k| 2.0 * ((k * k) as f64).sin() + labels[k / 2] / 2.0)
        .collect();
    let gram = VectorGram::new(
        Arc::new(Vectors::dense(60, 2, values)),
        Shape::Gaussian { gamma: 0.5 },
    );
    Problem::new(Arc::new(gram), labels, Loss::Hinge, cost).unwrap()
}

fn set(name: &str, settings: Value) -> Result<Box<dyn Backend>> {
    configured_backend(name, &serde_json::from_value(settings).unwrap())
}

fn run(name: &str, settings: Value, cost: f64) -> Outcome {
    solve(
        &problem(cost),
        &*set(name, settings).unwrap(),
        &Limits::default(),
    )
    .unwrap()
}

#[test]
fn a_trace_runs_forward_to_the_untraced_answer() {
    for (name, stock) in routes()
        .into_iter()
        .flat_map(|name| [(name, false), (name, true)])
    {
        let outcome = run(name, json!({"stock": stock}), 10.0);
        let referee = Referee::new(&problem(10.0), &Limits::default());
        let points = referee
            .curve(&*set(name, json!({"stock": stock})).unwrap(), &outcome)
            .unwrap();
        assert!(points.len() >= 2, "{name}");
        assert!(
            points.is_sorted_by(|a, b| a.iteration < b.iteration && a.seconds <= b.seconds),
            "{name}: {points:?}"
        );
        let last = points[points.len() - 1];
        assert_eq!(
            (last.iteration, last.own_gap),
            (outcome.iterations, Some(outcome.certificate.gap)),
            "{name}"
        );
        assert!(
            points[0].own_gap > last.own_gap
                && points.iter().all(|point| Some(point.gap) <= point.own_gap),
            "{name}"
        );
    }
}

#[test]
fn a_misspelt_or_impossible_setting_is_refused_by_name() {
    for name in routes() {
        assert!(
            set(name, json!({"stok": true}))
                .is_err_and(|error| error.to_string().contains("`stock`")),
            "{name}"
        );
    }
    let impossible = [
        ("clarabel-dual", "tol_feas", json!(-1)),
        ("clarabel-dual", "max_iter", json!("many")),
        ("clarabel-primal", "direct_solve_method", json!("magic")),
        ("osqp-dual", "alpha", json!(2)),
        ("osqp-primal", "rho", json!(0)),
        ("subgradient", "schedule", json!("fast")),
    ];
    for (name, key, value) in impossible
        .into_iter()
        .filter(|(name, ..)| builtin_backend_names().contains(name))
    {
        assert!(
            set(name, json!({key: value})).is_err_and(|error| error.to_string().contains(key)),
            "{name}: {key}"
        );
    }
}

#[test]
fn a_librarys_own_tolerance_ends_the_run_with_its_own_claim() {
    let loose = [
        (
            "clarabel-dual",
            json!({"tol_gap_rel": 0.1, "tol_feas": 0.1}),
        ),
        ("osqp-dual", json!({"eps_abs": 0.1, "polish": false})),
        ("osqp-primal", json!({"stock": true})),
    ];
    for (name, settings) in loose
        .into_iter()
        .filter(|(name, _)| builtin_backend_names().contains(name))
    {
        let outcome = run(name, settings, 10.0);
        assert_eq!(
            (outcome.status, outcome.certificate.verdict),
            (Status::Converged, Verdict::Uncertified),
            "{name}"
        );
    }
}

#[test]
fn a_budget_among_the_settings_is_kept() {
    let budgets = [
        ("clarabel-primal", "max_iter"),
        ("osqp-dual", "max_iter"),
        ("subgradient", "passes"),
    ];
    for (name, key) in budgets
        .into_iter()
        .filter(|(name, _)| builtin_backend_names().contains(name))
    {
        let outcome = run(name, json!({key: 3}), 10.0);
        assert_eq!(
            (outcome.status, outcome.iterations),
            (Status::IterationLimit, 3),
            "{name}"
        );
    }
}

#[test]
fn the_limit_on_a_qps_size_can_be_moved() {
    let declines = |limit: f64| {
        set("clarabel-dual", json!({"max_entries": limit}))
            .unwrap()
            .decline(&problem(1.0))
            .is_some()
    };
    assert_eq!([1829.0, 1830.0].map(declines), [true, false]);
}

#[test]
fn subgradient_descent_needs_no_cache() {
    let backend = builtin_backend("subgradient").unwrap();
    let outcome = solve(
        &problem(1.0),
        &*backend,
        &Limits {
            gap: 1e-4,
            cache_mb: 0,
            ..Limits::default()
        },
    )
    .unwrap();
    assert_eq!(outcome.certificate.verdict, Verdict::Certified);
}
