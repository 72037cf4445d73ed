//! Small random problems, and short ways to train on them.

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Limits, Loss, Model, Scaling, Spec, Verdict, builtin_backend};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Default::default()
    }
}

/// Rows in three dimensions. The labels count through the classes, so each has at least four rows.
#[derive(Debug, Clone)]
pub struct Sample {
    pub x: DMatrix<f64>,
    pub labels: Vec<usize>,
}

impl Sample {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn data(&self) -> Dataset {
        rows(&self.x).with_labels(&self.labels).unwrap()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select_rows(rows),
            labels: rows.iter().map(|&i| self.labels[i]).collect(),
        }
    }
}

pub fn rows(x: &DMatrix<f64>) -> Dataset {
    Dataset::from_rows(x).unwrap()
}

pub fn points(count: usize) -> impl Strategy<Value = DMatrix<f64>> {
    prop::collection::vec(-2.0..2.0, 3 * count)
        .prop_map(move |values| DMatrix::from_vec(count, 3, values))
}

pub fn sample(classes: std::ops::RangeInclusive<usize>) -> impl Strategy<Value = Sample> {
    (classes, 0..9usize).prop_flat_map(|(classes, more)| {
        points(4 * classes + more).prop_map(move |x| Sample {
            labels: (0..x.nrows()).map(|i| i % classes).collect(),
            x,
        })
    })
}

pub fn with_kernel(kernel: &str) -> Spec {
    Spec::new(kernel.parse().unwrap())
}

pub fn spec(losses: &[Loss]) -> impl Strategy<Value = Spec> + use<> {
    let kernels = select(vec![
        "linear",
        "rbf(gamma=0.5)",
        "poly(degree=2)",
        "cosine + rbf(gamma=1)",
        "circle",
    ]);
    let scalings = select(vec![Scaling::None, Scaling::Standard, Scaling::Minmax]);
    (
        kernels,
        scalings,
        select(losses.to_vec()),
        select(vec![0.3, 1.0, 4.0]),
    )
        .prop_map(|(kernel, scaling, loss, cost)| {
            with_kernel(kernel)
                .with_scaling(scaling)
                .with_loss(loss)
                .with_cost(cost)
        })
}

pub const LOSSES: [Loss; 4] = [
    Loss::Hinge,
    Loss::SquaredHinge,
    Loss::Squared,
    Loss::EpsilonInsensitive(0.1),
];

pub fn tight() -> Limits {
    let mut limits = Limits::default();
    limits.gap = 1e-9;
    limits
}

pub fn train_by(solver: &str, spec: &Spec, data: &Dataset) -> Model {
    let model = spec
        .train(data, &*builtin_backend(solver).unwrap(), &tight())
        .unwrap();
    assert_eq!(model.verdict(), Verdict::Certified);
    model
}

pub fn train(spec: &Spec, data: &Dataset) -> Model {
    train_by("auto", spec, data)
}

pub fn values(model: &Model, x: &DMatrix<f64>) -> DMatrix<f64> {
    model.predict(&rows(x)).unwrap().values()
}

/// The largest difference between two models' functions at these points, apart from their biases, which need not be unique.
pub fn distance(a: &Model, b: &Model, x: &DMatrix<f64>) -> f64 {
    let difference = values(a, x) - values(b, x);
    difference
        .column_iter()
        .map(|column| column.max() - column.min())
        .fold(0.0, f64::max)
}
