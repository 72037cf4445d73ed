//! A limit or a stop holds inside the steps that take long, and is named as what it is.

use dualgap::{Dataset, ErrorKind, Limits, Loss, Spec, Status, Stop, Threads, builtin_backend};

fn moons() -> Dataset {
    Dataset::read("generator:moons(rows=200)").unwrap()
}

#[test]
fn posing_and_least_squares_look_at_the_stop() {
    let (stop, backend) = (Stop::new(), builtin_backend("auto").unwrap());
    let (threads, texts, moons) = (
        Threads::new(1, &stop).unwrap(),
        Dataset::read_texts("builtin:promoters").unwrap(),
        moons(),
    );
    stop.request();
    for (kernel, data) in [("subsequence", &texts), ("sigmoid", &moons)] {
        let spec = Spec::new(kernel.parse().unwrap());
        assert_eq!(
            threads
                .run(|| spec.pose(data))
                .err()
                .map(|error| error.kind()),
            Some(ErrorKind::Interrupted)
        );
        let late = spec.train(data, &*backend, &Limits::default().with_time_limit(1e-9));
        assert_eq!(
            late.err().map(|error| error.kind()),
            Some(ErrorKind::TimeLimit)
        );
    }
    let least_squares = Spec::default().with_loss(Loss::Squared).with_lambda(0.0);
    let model = threads
        .run(|| least_squares.train(&moons, &*backend, &Limits::default()))
        .unwrap();
    assert_eq!(model.parts()[0].certificate().status, Status::Interrupted);
}

#[test]
fn clarabel_names_the_limit_that_it_met() {
    let posed = Spec::new("rbf(gamma=1)".parse().unwrap())
        .pose(&moons())
        .unwrap();
    let solved =
        |backend: &dyn dualgap::Backend, limits: Limits| posed.solve(backend, &limits).unwrap();
    let factored = solved(
        &*builtin_backend("clarabel-primal").unwrap(),
        Limits::default().with_time_limit(1e-9),
    );
    assert_eq!(
        (factored.status(), factored.iterations()),
        (Status::TimeLimit, 0)
    );
    let stock = dualgap::builtin_backend_with("clarabel-dual", &[("stock", "true")]).unwrap();
    for iterations in 1..solved(&*stock, Limits::default()).iterations() {
        assert_eq!(
            solved(&*stock, Limits::default().with_max_iterations(iterations)).status(),
            Status::IterationLimit
        );
    }
}
