//! Problems large enough for working sets, shrinking, the cache and f32, which the small ones of the conformance suite skip.

use std::sync::Arc;

use serde_json::json;

use crate::certify::Verdict;
use crate::gram::{self, Definiteness, Shape, StoredGram, VectorGram};
use crate::problem::{Candidate, Loss, Problem};
use crate::solver::fixtures::{GAUSSIAN, certified, problem, run};
use crate::solver::{self, Limits, Status};
use crate::vectors::Vectors;

#[test]
fn each_technique_can_be_switched_off() {
    let problem = problem(1300, 5, GAUSSIAN, Loss::Hinge, 3.0);
    let tuned = certified(&problem, "smo", json!({}), Limits::default());
    for settings in [
        json!({"selection": "first-order"}),
        json!({"shrinking": false}),
        json!({"blocks": false}),
        json!({"block_size": 16}),
        json!({"precision": "double"}),
        json!({"newton": false}),
        json!({"momentum": false}),
        json!({"merge_repeats": false}),
        json!({"rescale": false}),
        json!({"stock": true, "tolerance": 0}),
    ] {
        let other = certified(&problem, "smo", settings.clone(), Limits::default());
        assert!(
            (other.certificate.primal / tuned.certificate.primal - 1.0).abs() < 2e-6,
            "{settings}"
        );
    }
}

#[test]
fn every_loss_is_solved_in_blocks_with_and_without_a_bias() {
    for loss in [
        Loss::Hinge,
        Loss::SquaredHinge,
        Loss::Squared,
        Loss::EpsilonInsensitive(0.2),
    ] {
        for has_bias in [true, false] {
            let weights = (0..700).map(|i| f64::from(i % 3)).collect();
            let pose = |shape| {
                problem(700, 4, shape, loss, 0.5)
                    .with_bias(has_bias)
                    .with_weights(Vec::clone(&weights))
                    .unwrap()
            };
            certified(
                &pose(GAUSSIAN),
                "smo",
                json!({"block_size": 64}),
                Limits::default(),
            );
            certified(
                &pose(GAUSSIAN),
                "smo",
                json!({"blocks": false}),
                Limits::default(),
            );
            certified(
                &pose(Shape::Linear),
                "smo",
                json!({"block_size": 64}),
                Limits::default(),
            );
            certified(
                &pose(Shape::Linear),
                "coordinate",
                json!({}),
                Limits::default(),
            );
        }
    }
}

#[test]
fn single_precision_is_refined_far_below_its_own_rounding() {
    certified(
        &problem(1500, 45, GAUSSIAN, Loss::Hinge, 10.0),
        "smo",
        json!({}),
        Limits {
            gap: 1e-10,
            ..Limits::default()
        },
    );
}

#[test]
fn newton_steps_finish_a_crowd_of_free_variables_in_either_precision() {
    for (has_bias, precision) in [(true, "mixed"), (false, "mixed"), (true, "double")] {
        let shape = Shape::Gaussian { gamma: 1.5 };
        let problem = problem(1600, 5, shape, Loss::Hinge, 1000.0).with_bias(has_bias);
        let [with, without] = [true, false].map(|newton| {
            let settings = json!({"newton": newton, "precision": precision, "block_size": 256});
            certified(&problem, "smo", settings, Limits::default())
        });
        assert!(with.certificate.support.free > 300);
        assert!(
            2 * with.iterations < without.iterations,
            "{} {}",
            with.iterations,
            without.iterations
        );
    }
}

#[test]
fn a_small_cache_costs_evaluations_but_not_the_answer() {
    let problem = problem(1500, 45, GAUSSIAN, Loss::Hinge, 10.0);
    for settings in [json!({"block_size": 100}), json!({"blocks": false})] {
        let [none, small, large] = [0, 1, 100].map(|cache_mb| {
            certified(
                &problem,
                "smo",
                settings.clone(),
                Limits {
                    cache_mb,
                    ..Limits::default()
                },
            )
            .kernel_evaluations
        });
        assert!(large < small && large < none, "{settings}");
    }
}

#[test]
fn a_kernel_known_only_by_its_blocks_has_the_same_optimum() {
    let of_vectors = problem(
        900,
        4,
        Shape::Polynomial {
            degree: 3,
            gamma: 0.3,
            coef0: 1.0,
        },
        Loss::Hinge,
        1.0,
    );
    let stored = StoredGram::new(
        900,
        gram::whole(&**of_vectors.gram()).unwrap(),
        Definiteness::ByConstruction,
    );
    let of_blocks = Problem::new(
        Arc::new(stored),
        of_vectors.targets().to_vec(),
        Loss::Hinge,
        1.0,
    )
    .unwrap();
    let [a, b] = [of_vectors, of_blocks].map(|problem| {
        certified(&problem, "smo", json!({}), Limits::default())
            .certificate
            .primal
    });
    assert!((a / b - 1.0).abs() < 2e-6);
}

#[test]
fn the_thread_count_changes_no_digit() {
    for (name, problem) in [
        ("smo", problem(2500, 45, GAUSSIAN, Loss::Hinge, 1.0)),
        (
            "coordinate",
            problem(9000, 6, Shape::Linear, Loss::Hinge, 1.0),
        ),
        (
            "newton",
            problem(9000, 150, Shape::Linear, Loss::Hinge, 1.0),
        ),
    ] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            pool.install(|| certified(&problem, name, json!({}), Limits::default()))
                .certificate
        });
        assert_eq!(
            (one.beta, one.primal, one.bias),
            (three.beta, three.primal, three.bias)
        );
    }
}

#[test]
fn newton_steps_end_the_zigzag_at_large_cost() {
    let problem = problem(200, 2, Shape::Linear, Loss::Hinge, 1e5);
    let limits = Limits {
        max_iterations: Some(100_000),
        ..Limits::default()
    };
    certified(&problem, "smo", json!({}), limits);
    assert_eq!(
        run(&problem, "smo", json!({"newton": false}), limits).status,
        Status::IterationLimit
    );
}

/// A cache of 100 MB has room for a factor of all the free rows.
#[test]
fn a_free_set_beyond_one_working_set_gets_a_factor_or_else_momentum() {
    let problem = problem(1500, 5, Shape::Gaussian { gamma: 0.5 }, Loss::Hinge, 1e3);
    for (cache_mb, technique) in [(100, "newton"), (0, "momentum")] {
        let limits = Limits::default().with_cache_mb(cache_mb).with_gap(1e-5);
        let with = certified(&problem, "smo", json!({"block_size": 32}), limits).iterations;
        let without = json!({"block_size": 32, "momentum": false, "newton": technique != "newton"});
        let status = run(
            &problem,
            "smo",
            without,
            limits.with_max_iterations(3 * with / 2),
        )
        .status;
        assert_eq!(status, Status::IterationLimit, "{technique}");
    }
}

#[test]
fn auto_takes_the_route_that_suits_the_shape() {
    let quadratic = Shape::Polynomial {
        degree: 2,
        gamma: 1.0,
        coef0: 1.0,
    };
    for (len, width, shape, route) in [
        (2500, 8, Shape::Linear, "newton"),
        (2500, 4, quadratic, "newton"),
        (2500, 4, GAUSSIAN, "smo"),
        (300, 600, Shape::Linear, "smo"),
    ] {
        let outcome = certified(
            &problem(len, width, shape, Loss::Hinge, 10.0),
            "auto",
            json!({}),
            Limits::default(),
        );
        assert_eq!(outcome.detail.as_deref(), Some(route));
    }
}

#[test]
fn overlapping_classes_of_many_rows_have_no_hard_margin() {
    for shape in [Shape::Linear, GAUSSIAN] {
        let outcome = run(
            &problem(3000, 3, shape, Loss::Hinge, f64::INFINITY),
            "smo",
            json!({}),
            Limits::default(),
        );
        assert_eq!(
            (outcome.status, outcome.certificate.verdict),
            (Status::Infeasible, Verdict::NotSeparable),
            "{shape:?}"
        );
    }
}

/// The first working sets are chosen from samples of the rows, and after a warm start a sample may hold no violator.
#[test]
fn a_warm_start_with_few_violators_is_finished_without_shrinking() {
    let x: Vec<f64> = (0..400).map(|i| f64::from(i) - 201.5).collect();
    let targets = x.iter().map(|x| x.signum()).collect();
    let gram = Vectors::dense(400, 1, x);
    let problem = Problem::new(
        Arc::new(VectorGram::new(Arc::new(gram), Shape::Linear)),
        targets,
        Loss::Hinge,
        10.0,
    );
    for has_bias in [true, false] {
        let problem = problem.clone().unwrap().with_bias(has_bias);
        let mut beta = vec![0.0; 400];
        beta[201] = -1.9;
        beta[202] = 1.9;
        let settings =
            serde_json::from_value(json!({"shrinking": false, "block_size": 4})).unwrap();
        let smo = solver::configured_backend("smo", &settings).unwrap();
        let start = Candidate::new().with_beta(beta);
        let found = solver::solve_from(&problem, &*smo, &Limits::default(), Some(start))
            .unwrap()
            .certificate;
        // The classes are 1 apart, so w = 2.
        assert!(found.verdict == Verdict::Certified && (found.primal - 2.0).abs() < 1e-5);
    }
}

#[test]
fn a_start_at_the_answer_saves_steps_and_a_wild_one_does_no_harm() {
    let problem = problem(1300, 5, GAUSSIAN, Loss::Hinge, 3.0);
    let smo = solver::builtin_backend("smo").unwrap();
    let from = |beta: Vec<f64>| {
        solver::solve_from(
            &problem,
            &*smo,
            &Limits::default(),
            Some(Candidate::new().with_beta(beta)),
        )
        .unwrap()
    };
    let wild = from((0..1300).map(|i| 10.0 * f64::from(i).sin()).collect());
    let warm = from(wild.certificate.beta.clone());
    assert_eq!(
        [wild.certificate.verdict, warm.certificate.verdict],
        [Verdict::Certified; 2]
    );
    assert!(warm.iterations < wild.iterations / 4);
}
