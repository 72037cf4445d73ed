//! Criterion benches of the Gram block, each backend, the certificate and the path: `cargo bench`.

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dualgap::{
    Candidate, Dataset, Limits, Posed, Scaling, Spec, builtin_backend, builtin_backend_names,
    certify,
};

const KERNELS: [(&str, &str); 3] = [
    ("linear", "linear"),
    ("poly", "poly(gamma=0.03)"),
    ("rbf", "rbf(gamma=0.03)"),
];

fn wdbc(kernel: &str) -> Posed {
    let spec = Spec::new(kernel.parse().unwrap()).with_scaling(Scaling::Standard);
    spec.pose(&Dataset::read("builtin:wdbc").unwrap()).unwrap()
}

fn gram_block(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("gram block");
    for (name, kernel) in KERNELS {
        let posed = wdbc(kernel);
        let all: Vec<usize> = (0..posed.problem().len()).collect();
        for height in [1, 256] {
            group.throughput(Throughput::Elements((height * all.len()) as u64));
            group.bench_function(format!("{name}, {height} rows"), |bencher| {
                bencher.iter(|| posed.problem().kernel_block(&all[..height], &all));
            });
        }
    }
}

fn backends(criterion: &mut Criterion) {
    let mut limits = Limits::default();
    // The least gap that subgradient descent reaches too, so that all do the same job.
    limits.gap = 1e-4;
    for (name, kernel) in [KERNELS[0], KERNELS[2]] {
        let (mut group, posed) = (
            criterion.benchmark_group(format!("solve {name}")),
            wdbc(kernel),
        );
        let backends = builtin_backend_names()
            .into_iter()
            .map(|name| builtin_backend(name).unwrap());
        for backend in backends.filter(|backend| backend.decline(posed.problem()).is_none()) {
            group.bench_function(backend.name(), |bencher| {
                bencher.iter(|| posed.solve(&*backend, &limits).unwrap())
            });
        }
    }
}

fn certificate(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("certificate");
    for (name, kernel) in KERNELS {
        let posed = wdbc(kernel);
        let outcome = posed
            .solve(&*builtin_backend("auto").unwrap(), &Limits::default())
            .unwrap();
        let candidate = Candidate::new().with_beta(outcome.certificate().beta().into());
        group.bench_function(name, |bencher| {
            bencher.iter(|| certify(posed.problem(), &candidate, 1e-6))
        });
    }
}

fn path(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("exact path");
    for (name, kernel) in KERNELS {
        let posed = wdbc(kernel);
        group.bench_function(name, |bencher| {
            bencher.iter(|| posed.path(f64::INFINITY, &Limits::default()).unwrap())
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(1));
    targets = gram_block, backends, certificate, path
}
criterion_main!(benches);
