//! What every backend in the registry must do.

use dualgap::{Loss, Status, Verdict, builtin_backend, builtin_backend_names};

use crate::cases::{Case, GAUSSIAN, LINEAR, LOSSES, QUADRATIC, assert_near, within};

const ROUTES: [&str; 8] = [
    "auto",
    "smo",
    "clarabel-dual",
    "clarabel-primal",
    "osqp-dual",
    "osqp-primal",
    "subgradient",
    "newton",
];

fn reachable_gap(backend: &str) -> f64 {
    if backend == "subgradient" { 1e-4 } else { 1e-8 }
}

#[test]
fn the_registry_has_the_routes_under_their_own_names() {
    let names = builtin_backend_names();
    for route in ROUTES {
        assert_eq!(
            names.contains(&route),
            cfg!(feature = "osqp") || !route.starts_with("osqp"),
            "{route}"
        );
    }
    names
        .iter()
        .for_each(|name| assert_eq!(builtin_backend(name).unwrap().name(), *name));
}

/// The other tests skip a backend that declines, so this one keeps the routes from declining their way out.
#[test]
fn the_routes_take_every_small_problem() {
    for (kernel, cost) in [
        (LINEAR, 1.0),
        (GAUSSIAN, 1.0),
        (LINEAR, f64::INFINITY),
        (GAUSSIAN, f64::INFINITY),
    ] {
        let mut expected = ROUTES.to_vec();
        expected.retain(|&route| {
            (cost.is_finite() || route != "subgradient") && builtin_backend_names().contains(&route)
        });
        let takers = Case {
            cost,
            ..Case::cloud(10, kernel)
        }
        .backends();
        assert!(
            expected.iter().all(|route| takers.contains(route)),
            "{takers:?}"
        );
    }
}

#[test]
fn closed_forms() {
    let known = [
        ("1- 3+", 10.0, 0.5, [-2.0, -2.0]),
        // A penalised bias gets this wrong.
        ("50- 54+", 1.0, 0.125, [-26.0, -26.0]),
        // Both points are at the bound, so that w = C and the bias is free between the two kinks.
        ("0- 1+", 0.25, 0.46875, [-1.0, 0.75]),
        // No curvature along the one feasible direction.
        ("2- 2+", 3.0, 6.0, [-1.0, 1.0]),
        ("0- 0- 0- 0+", 1.0, 2.0, [-1.0, -1.0]),
        // Alpha is not unique.
        ("-1- -1- 1+ 1+ 5+", 1.0, 0.5, [0.0, 0.0]),
    ];
    for backend in builtin_backend_names() {
        for (points, cost, optimum, biases) in known {
            let (gap, about) = (reachable_gap(backend), (backend, points));
            let found = Case::line(points, cost).certified(backend, gap);
            assert_near(found.primal(), optimum, 1.01 * gap * optimum, about);
            (0..2).for_each(|end| {
                assert_near(
                    found.bias_interval()[end],
                    biases[end],
                    60.0 * gap.sqrt(),
                    about,
                )
            });
        }
    }
}

#[test]
fn every_loss_and_kernel_with_weights_and_without_a_bias() {
    for (kernel, loss) in [LINEAR, QUADRATIC, GAUSSIAN]
        .into_iter()
        .flat_map(|kernel| LOSSES.map(|loss| (kernel, loss)))
    {
        let plain = Case {
            loss,
            ..Case::cloud(30, kernel)
        };
        let weighted = Case {
            weights: [1.0, 0.0, 2.5].repeat(10),
            ..plain.clone()
        };
        for case in [
            Case {
                has_bias: false,
                ..weighted.clone()
            },
            weighted,
            plain,
        ] {
            let optimum = case.certified("clarabel-dual", 1e-9).primal();
            for backend in case.backends() {
                let gap = reachable_gap(backend).max(1e-6);
                assert_near(
                    case.certified(backend, gap).primal() / optimum,
                    1.0,
                    1.01 * gap,
                    (backend, &case),
                );
            }
        }
    }
}

#[test]
fn a_hard_margin_is_found() {
    for backend in Case::line("0- 1+", f64::INFINITY).backends() {
        for loss in [Loss::Hinge, Loss::SquaredHinge] {
            let found = Case {
                loss,
                ..Case::line("-3- 0- 4+ 9+", f64::INFINITY)
            }
            .certified(backend, 1e-8);
            assert_near(found.primal(), 0.125, 1e-8, backend);
        }
        // The row that spoils the separation does not count.
        let spoiled = Case {
            weights: vec![1.0, 1.0, 0.0],
            ..Case::line("0- 1+ 2-", f64::INFINITY)
        };
        assert_near(
            spoiled.certified(backend, 1e-8).primal(),
            2.0,
            1e-7,
            backend,
        );
    }
}

#[test]
fn inseparable_data_has_a_witness() {
    let hard = |case: Case| Case {
        cost: f64::INFINITY,
        ..case
    };
    let mut twice_labelled = hard(Case::cloud(20, GAUSSIAN));
    twice_labelled.points[2] = twice_labelled.points[0];
    let cases = [
        Case::line("0+ 1- 2+", f64::INFINITY),
        // The hulls only touch.
        Case::line("0- 1- 1+ 3+", f64::INFINITY),
        Case::line("0- 0+", f64::INFINITY),
        Case {
            has_bias: false,
            ..Case::line("0- 0+", f64::INFINITY)
        },
        Case {
            has_bias: false,
            ..Case::line("1- 3+", f64::INFINITY)
        },
        hard(Case::cloud(60, LINEAR)),
        hard(Case::cloud(60, QUADRATIC)),
        twice_labelled,
    ];
    for (backend, case) in cases.iter().flat_map(|case| {
        case.backends()
            .into_iter()
            .map(move |backend| (backend, case))
    }) {
        let found = case.solved(backend, 1e-6);
        assert_eq!(
            found.verdict(),
            Verdict::NotSeparable,
            "{backend} on {case:?}"
        );
        assert!(
            found
                .beta()
                .iter()
                .zip(&case.targets)
                .all(|(beta, y)| beta * y >= 0.0)
        );
        assert!(found.beta().iter().map(|beta| beta.abs()).sum::<f64>() > 0.99);
        assert_near(case.squared_norm(found.beta()), 0.0, 1e-11, (backend, case));
    }
}

#[test]
fn subgradient_descent_declines_a_hard_margin_with_the_reason() {
    let refusal = Case::line("0- 1+", f64::INFINITY)
        .posed()
        .solve(&*builtin_backend("subgradient").unwrap(), &within(1e-6));
    assert!(refusal.unwrap_err().to_string().contains("hard margin"));
}

#[test]
fn a_soft_margin_is_never_infeasible() {
    let (posed, mut limits) = (
        Case {
            cost: 1e8,
            ..Case::cloud(30, LINEAR)
        }
        .posed(),
        within(1e-6),
    );
    limits.max_iterations = Some(5000);
    for backend in builtin_backend_names() {
        let outcome = posed
            .solve(&*builtin_backend(backend).unwrap(), &limits)
            .unwrap();
        assert_ne!(outcome.status(), Status::Infeasible, "{backend}");
        assert!(
            matches!(
                outcome.certificate().verdict(),
                Verdict::Certified | Verdict::Uncertified
            ),
            "{backend}"
        );
    }
}

#[test]
fn a_limit_ends_the_run_with_valid_bounds() {
    let case = Case {
        cost: 100.0,
        ..Case::cloud(80, LINEAR)
    };
    let (posed, optimum) = (case.posed(), case.certified("clarabel-dual", 1e-9));
    let (mut counted, mut timed) = (within(1e-9), within(1e-9));
    (counted.max_iterations, timed.time_limit) = (Some(2), Some(1e-9));
    for backend in builtin_backend_names() {
        for (limits, status) in [
            (counted, Status::IterationLimit),
            (timed, Status::TimeLimit),
        ] {
            let outcome = posed
                .solve(&*builtin_backend(backend).unwrap(), &limits)
                .unwrap();
            let found = outcome.certificate();
            assert_eq!(
                (outcome.status(), found.verdict()),
                (status, Verdict::Uncertified),
                "{backend}"
            );
            assert!(
                found.dual() <= optimum.primal() && optimum.dual() <= found.primal(),
                "{backend}"
            );
            assert!(
                outcome.iterations() <= limits.max_iterations.unwrap_or(u64::MAX),
                "{backend}"
            );
        }
    }
}

#[test]
fn a_gap_below_rounding_ends_by_itself_uncertified() {
    for backend in builtin_backend_names() {
        assert_eq!(
            Case::cloud(12, LINEAR).solved(backend, 1e-30).verdict(),
            Verdict::Uncertified,
            "{backend}"
        );
    }
}

#[test]
fn the_answer_repeats_to_the_bit_whatever_the_thread_count() {
    let cases = [LINEAR, GAUSSIAN].map(|kernel| Case::cloud(300, kernel));
    for (backend, case) in cases.iter().flat_map(|case| {
        case.backends()
            .into_iter()
            .map(move |backend| (backend, case))
    }) {
        let on = |threads: usize| {
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap();
            let found = pool.install(|| case.solved(backend, 1e-3));
            (found.primal(), found.beta().to_vec())
        };
        assert_eq!(on(1), on(3), "{backend}");
    }
}

#[test]
fn a_qp_route_declines_a_large_problem_with_its_size_and_a_way_on() {
    let posed = Case::cloud(30_000, GAUSSIAN).posed();
    for backend in builtin_backend_names()
        .into_iter()
        .filter(|name| name.ends_with("-dual") || name.ends_with("-primal"))
    {
        let reason = builtin_backend(backend)
            .unwrap()
            .decline(posed.problem())
            .unwrap();
        assert!(
            reason.contains("30000 rows") && reason.contains("GB") && reason.contains("`smo`"),
            "{reason}"
        );
    }
    let narrow = Case::cloud(30_000, LINEAR).posed();
    assert_eq!(
        builtin_backend("clarabel-primal")
            .unwrap()
            .decline(narrow.problem()),
        None
    );
}
