//! A constant added to the targets or to a column moves only what it should.

use dualgap::{Dataset, Limits, Loss, Outcome, Spec, Task, Verdict, builtin_backend};

/// Seconds since 1970.
const NOW: f64 = 1.7e9;
const ROWS: usize = 60;
const ROUTES: [&str; 4] = ["auto", "smo", "clarabel-primal", "clarabel-dual"];

/// Multiples of 1/1024, to which the constant is added exactly.
fn wave(k: usize) -> f64 {
    (((k * k) as f64).sin() * 2048.0).round() / 1024.0
}

/// Two columns, with `offset` added to the first.
fn rows(offset: f64) -> Dataset {
    let values = (0..ROWS).flat_map(|i| [wave(2 * i) + offset, wave(2 * i + 1)]);
    Dataset::from_row_major(2, values.collect()).unwrap()
}

fn targets(offset: f64) -> impl Iterator<Item = f64> {
    (0..ROWS).map(move |i| wave(2 * i).abs() + wave(i + 500) / 4.0 + offset)
}

fn regressions() -> [Spec; 7] {
    let rbf = Spec::new("rbf(gamma=0.5)".parse().unwrap());
    [
        rbf.clone()
            .with_loss(Loss::EpsilonInsensitive(0.0))
            .with_nu(0.5),
        rbf.clone().with_loss(Loss::EpsilonInsensitive(0.1)),
        rbf.clone().with_loss(Loss::SquaredEpsilonInsensitive(0.1)),
        rbf.clone().with_loss(Loss::Huber(0.1)),
        rbf.clone().with_loss(Loss::Quantile(0.8)),
        rbf.with_loss(Loss::Squared),
        Spec::default().with_loss(Loss::EpsilonInsensitive(0.0)),
    ]
}

#[track_caller]
fn certified(spec: &Spec, data: &Dataset, route: &str) -> Outcome {
    let limits = Limits::default().with_max_iterations(100_000);
    let outcome = spec
        .pose(data)
        .unwrap()
        .solve(&*builtin_backend(route).unwrap(), &limits)
        .unwrap();
    let found = outcome.certificate();
    assert_eq!(
        found.verdict(),
        Verdict::Certified,
        "{route}, {spec:?}: {:e}",
        found.gap()
    );
    outcome
}

#[test]
fn a_constant_in_the_targets_moves_only_the_bias() {
    for spec in regressions() {
        for route in ROUTES {
            let [near, far] = [0.0, NOW].map(|offset| {
                certified(
                    &spec,
                    &rows(0.0).with_labels(targets(offset)).unwrap(),
                    route,
                )
            });
            assert!(
                far.iterations() <= 3 * near.iterations(),
                "{route}, {spec:?}"
            );
            let [near, far] = [near.certificate(), far.certificate()];
            assert!(
                (far.primal() / near.primal() - 1.0).abs() < 2e-6,
                "{route}, {spec:?}"
            );
            for (near, far) in near.decision_values().iter().zip(far.decision_values()) {
                assert!((far - NOW - near).abs() < 1e-2, "{route}, {spec:?}");
            }
        }
    }
}

#[test]
fn constant_targets_are_fitted_by_the_bias_alone() {
    for spec in regressions() {
        for constant in [0.0, 0.1, 5.0, -NOW] {
            let data = rows(0.0).with_labels([constant; ROWS]).unwrap();
            for route in ROUTES.into_iter().chain(["subgradient"]) {
                let outcome = certified(&spec, &data, route);
                assert_eq!(outcome.certificate().primal(), 0.0);
                assert!((outcome.certificate().bias() - constant).abs() <= 1e-15 * constant.abs());
            }
        }
    }
}

/// Four rows at the distance 5 from their mean, and two nearer.
#[test]
fn a_constant_in_a_column_moves_only_the_centre_of_the_smallest_ball() {
    let at = |offset: f64, points: &[[f64; 2]]| {
        let values = points
            .iter()
            .flat_map(|&[time, size]| [time + offset, size]);
        Dataset::from_row_major(2, values.collect()).unwrap()
    };
    let training = [
        [3.0, 4.0],
        [-3.0, -4.0],
        [4.0, -3.0],
        [-4.0, 3.0],
        [1.0, 0.0],
        [2.0, 2.0],
    ];
    let spec = Spec::default().with_task(Task::Svdd).with_nu(0.1);
    for offset in [0.0, 1e3, NOW, -1e3 * NOW] {
        for route in ROUTES {
            let backend = builtin_backend(route).unwrap();
            let model = spec
                .train(&at(offset, &training), &*backend, &Limits::default())
                .unwrap();
            assert_eq!(model.verdict(), Verdict::Certified, "{route}, {offset}");
            let squared_radius = model.parts()[0].squared_radius().unwrap();
            assert!(
                (squared_radius - 25.0).abs() < 1e-3,
                "{route}, {offset}: {squared_radius}"
            );
            let found = model
                .predict(&at(offset, &[[0.0, 0.0], [6.0, 0.0]]))
                .unwrap()
                .values();
            assert!(
                (found[0] - 25.0).abs() < 0.1 && (found[1] + 11.0).abs() < 0.1,
                "{route}, {offset}: {found}"
            );
        }
    }
}
