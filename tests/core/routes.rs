//! What holds for the answer of every route, beyond its gap.

use dualgap::{
    Certificate, Dataset, Limits, Loss, Spec, Status, Stop, Task, Threads, Verdict,
    builtin_backend, builtin_backend_names,
};

use crate::common::Scratch;

fn wave(k: usize) -> f64 {
    ((k * k) as f64).sin()
}

fn solved(spec: &Spec, data: &Dataset, route: &str) -> Certificate {
    let backend = builtin_backend(route).unwrap();
    let outcome = spec
        .pose(data)
        .unwrap()
        .solve(&*backend, &Limits::default());
    outcome.unwrap().into_certificate()
}

/// With features this small every alpha is at C, and all biases from about -1 to 1 are optimal. Only the middle one,
/// halfway between the farthest rows of the two classes, parts them.
#[test]
fn an_interval_of_optimal_biases_gives_its_middle() {
    let labels: Vec<f64> = (0..200)
        .map(|i| if i % 2 == 0 { -1.0 } else { 1.0 })
        .collect();
    let x: Vec<f64> = (0..200)
        .map(|i| 1e-5 * (9.0 + 4.0 * labels[i] + wave(i)))
        .collect();
    let least = x.iter().copied().fold(f64::MAX, f64::min);
    let greatest = x.iter().copied().fold(f64::MIN, f64::max);
    let data = Dataset::from_row_major(1, x)
        .unwrap()
        .with_labels(&labels)
        .unwrap();
    for route in builtin_backend_names() {
        let found = solved(&Spec::default(), &data, route);
        assert_eq!(found.verdict(), Verdict::Certified, "{route}");
        let boundary = -found.bias() * found.margin();
        assert!(
            (boundary / least.midpoint(greatest) - 1.0).abs() < 1e-4,
            "{route}: {boundary:e}"
        );
        let values = found.decision_values();
        assert!(
            values
                .iter()
                .zip(&labels)
                .all(|(value, label)| value * label > 0.0),
            "{route}"
        );
    }
}

/// By complementary slackness, a row inside the margin is at its bound, and one beyond it has no coefficient at all.
#[test]
fn the_dual_point_is_that_of_the_optimum() {
    let data = Dataset::read("generator:moons(rows=300, noise=0.3)").unwrap();
    for kernel in ["linear", "poly(degree=3)"] {
        let spec = Spec::new(kernel.parse().unwrap());
        let posed = spec.pose(&data).unwrap();
        for route in builtin_backend_names() {
            let declines = builtin_backend(route)
                .unwrap()
                .decline(posed.problem())
                .is_some();
            if declines || route == "subgradient" {
                continue;
            }
            let found = solved(&spec, &data, route);
            assert_eq!(found.verdict(), Verdict::Certified, "{route}, {kernel}");
            for (i, label) in posed.problem().targets().iter().enumerate() {
                let margin = label * found.decision_values()[i];
                let alpha = label * found.beta()[i];
                assert!(
                    margin > 0.99 || alpha > 0.999,
                    "{route}, {kernel}: {alpha} inside"
                );
                assert!(
                    margin < 1.01 || alpha == 0.0,
                    "{route}, {kernel}: {alpha} beyond"
                );
            }
        }
    }
}

/// The flattest line within 1/10 of (0, 0), (1, 2) and (2, 4) has the slope 1.9, and passes through (1, 2).
#[test]
fn a_line_that_fits_the_tube_is_found_at_any_huge_cost() {
    let data = Dataset::from_row_major(1, vec![0.0, 1.0, 2.0])
        .unwrap()
        .with_labels([0, 2, 4])
        .unwrap();
    for cost in [1e10, 1e30, 1e100] {
        let spec = Spec::default()
            .with_loss(Loss::EpsilonInsensitive(0.1))
            .with_cost(cost);
        let found = solved(&spec, &data, "auto");
        assert_eq!(found.verdict(), Verdict::Certified, "{cost}");
        for (value, expected) in found.decision_values().iter().zip([0.1, 2.0, 3.9]) {
            assert!((value - expected).abs() < 1e-5, "{cost}: {value}");
        }
    }
}

#[test]
fn an_exact_fit_is_the_same_at_every_huge_cost() {
    for (rows, width, kernel) in [
        (100, 100, "rbf(gamma=0.02)"),
        (400, 30, "rbf(gamma=0.1)"),
        (150, 200, "linear"),
    ] {
        let values: Vec<f64> = (0..rows * width).map(wave).collect();
        let targets: Vec<f64> = values
            .chunks(width)
            .map(|row| 50.0 * row[..10].iter().sum::<f64>())
            .collect();
        let data = Dataset::from_row_major(width, values)
            .unwrap()
            .with_labels(&targets)
            .unwrap();
        let spec = Spec::new(kernel.parse().unwrap()).with_loss(Loss::EpsilonInsensitive(0.1));
        let [large, larger] =
            [1e10, 1e100].map(|cost| solved(&spec.clone().with_cost(cost), &data, "auto"));
        assert_eq!(
            [large.verdict(), larger.verdict()],
            [Verdict::Certified; 2],
            "{kernel}"
        );
        assert_eq!(
            large.decision_values(),
            larger.decision_values(),
            "{kernel}"
        );
        for (value, target) in large.decision_values().iter().zip(&targets) {
            assert!((value - target).abs() <= 0.1, "{kernel}");
        }
    }
}

/// A nu starts with many rows at their bounds, so that its first gradient takes a large part of K.
#[test]
fn a_stop_is_seen_within_the_first_gradient() {
    let data = Dataset::read("generator:gaussians(rows=20000)").unwrap();
    let posed = Spec::new("laplacian".parse().unwrap())
        .with_task(Task::Svdd)
        .pose(&data)
        .unwrap();
    let stop = Stop::new();
    let threads = Threads::new(2, &stop).unwrap();
    stop.request();
    for route in ["auto", "smo", "subgradient"] {
        let backend = builtin_backend(route).unwrap();
        let late = posed.solve(&*backend, &Limits::default().with_time_limit(1e-9));
        let stopped = threads.run(|| posed.solve(&*backend, &Limits::default()));
        for (outcome, status) in [(late, Status::TimeLimit), (stopped, Status::Interrupted)] {
            let outcome = outcome.unwrap();
            assert_eq!(outcome.status(), status, "{route}");
            assert_eq!(outcome.certificate().verdict(), Verdict::Failed, "{route}");
        }
    }
}

#[test]
fn the_thread_count_changes_no_digit_of_least_squares() {
    for (rows, width, kernel) in [(3000, 150, "linear"), (400, 5, "rbf(gamma=1)")] {
        let values = (0..rows * width).map(wave).collect();
        let data = Dataset::from_row_major(width, values).unwrap();
        let data = data
            .with_labels((0..rows).map(|i| wave(7 * i + 1)))
            .unwrap();
        let spec = Spec::new(kernel.parse().unwrap())
            .with_loss(Loss::Squared)
            .with_lambda(0.0);
        let [one, five] = [1, 5].map(|count| {
            let train = || {
                spec.train(
                    &data,
                    &*builtin_backend("auto").unwrap(),
                    &Limits::default(),
                )
            };
            let model = Threads::new(count, &Stop::new())
                .unwrap()
                .run(train)
                .unwrap();
            let part = &model.parts()[0];
            (part.bias(), part.weights(), part.coefficients())
        });
        assert!(one == five, "{kernel}");
    }
}

/// Rows this long cancel exactly in a pivot once rho has changed, at which OSQP's binding panics.
#[test]
fn a_failed_factorisation_in_osqp_is_a_claim_and_prints_nothing() {
    if !builtin_backend_names().contains(&"osqp-dual") {
        return;
    }
    let scratch = Scratch::new();
    let data = scratch.file("long.svm", "1 1:6e7\n-1 1:4e7\n1 1:1e7\n-1 1:-4e7\n");
    let settings = ["--set", "scaling=0", "--set", "rho=1e6"];
    let ran = scratch.run(
        &[
            &["solve", &data, "--solver", "osqp-dual", "--json"],
            &settings[..],
        ]
        .concat(),
    );
    assert!(
        ran.json()["detail"]
            .as_str()
            .unwrap()
            .contains("a factorisation failed")
    );
    assert!(!ran.stderr.contains("panick"), "{}", ran.stderr);
}

/// The margin is 1/2 and the rows are 1.7e12 long, so pairs gain 1e-8 a step toward an optimum of 2.
#[test]
fn pairs_that_see_only_rounding_give_way_to_the_next_route() {
    let data = Dataset::from_row_major(1, vec![0.0, 1.7e12, 1.7e12 + 1.0]).unwrap();
    let posed = Spec::default()
        .with_cost(f64::INFINITY)
        .pose(&data.with_labels([-1, -1, 1]).unwrap())
        .unwrap();
    let limits = Limits::default().with_max_iterations(10_000_000);
    let outcome = posed
        .solve(&*builtin_backend("auto").unwrap(), &limits)
        .unwrap();
    assert!(outcome.detail().unwrap().starts_with("smo, then"));
    assert_ne!(outcome.status(), Status::IterationLimit);
}
