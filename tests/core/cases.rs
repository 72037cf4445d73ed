//! Small problems, with each quantity computed here from its definition.

use dualgap::nalgebra::DMatrix;
use dualgap::{
    Certificate, Dataset, Limits, Loss, Posed, Spec, Task, Verdict, builtin_backend,
    builtin_backend_names,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub const LOSSES: [Loss; 7] = [
    Loss::Hinge,
    Loss::SquaredHinge,
    Loss::Squared,
    Loss::EpsilonInsensitive(0.25),
    Loss::SquaredEpsilonInsensitive(0.25),
    Loss::Huber(0.375),
    Loss::Quantile(0.75),
];
pub const LINEAR: &str = "linear";
pub const QUADRATIC: &str = "poly(degree=2, gamma=0.25, coef0=1)";
pub const GAUSSIAN: &str = "rbf(gamma=0.5)";

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub fn within(gap: f64) -> Limits {
    let mut limits = Limits::default();
    limits.gap = gap;
    limits
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64, about: impl std::fmt::Debug) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not {expected} within {tolerance:e}: {about:?}"
    );
}

#[derive(Debug, Clone)]
pub struct Case {
    pub points: Vec<[f64; 2]>,
    pub targets: Vec<f64>,
    pub weights: Vec<f64>,
    pub kernel: &'static str,
    pub loss: Loss,
    pub cost: f64,
    pub has_bias: bool,
}

impl Case {
    fn plain(points: Vec<[f64; 2]>, targets: Vec<f64>, cost: f64) -> Self {
        let weights = vec![1.0; points.len()];
        Self {
            points,
            targets,
            weights,
            kernel: LINEAR,
            loss: Loss::Hinge,
            cost,
            has_bias: true,
        }
    }

    /// "0- 2+" has x = 0 labelled -1, and x = 2 labelled +1.
    pub fn line(written: &str, cost: f64) -> Self {
        let point = |word: &str| {
            (
                [word[..word.len() - 1].parse().unwrap(), 0.0],
                if word.ends_with('+') { 1.0 } else { -1.0 },
            )
        };
        let (points, targets) = written.split(' ').map(point).unzip();
        Self::plain(points, targets, cost)
    }

    /// Two overlapping classes of unequal size.
    pub fn cloud(len: u32, kernel: &'static str) -> Self {
        let point = |k: u32| {
            let label = if k % 5 < 2 { 1.0 } else { -1.0 };
            (
                [
                    2.0 * f64::from(k * k).sin() + label,
                    2.0 * f64::from(7 * k).cos(),
                ],
                label,
            )
        };
        let (points, targets) = (0..len).map(point).unzip();
        Self {
            kernel,
            ..Self::plain(points, targets, 1.0)
        }
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn is_of_margin(&self) -> bool {
        matches!(self.loss, Loss::Hinge | Loss::SquaredHinge)
    }

    pub fn cost_of(&self, i: usize) -> f64 {
        if self.weights[i] == 0.0 {
            0.0
        } else {
            self.cost * self.weights[i]
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let pick = |values: &[f64]| rows.iter().map(|&i| values[i]).collect();
        let points = rows.iter().map(|&i| self.points[i]).collect();
        Self {
            points,
            targets: pick(&self.targets),
            weights: pick(&self.weights),
            ..*self
        }
    }

    pub fn data(&self) -> Dataset {
        let features = DMatrix::from_fn(self.len(), 2, |i, j| self.points[i][j]);
        Dataset::from_rows(&features)
            .unwrap()
            .with_labels(&self.targets)
            .unwrap()
            .with_weights(self.weights.clone())
            .unwrap()
    }

    pub fn spec(&self) -> Spec {
        let task = if self.is_of_margin() {
            Task::Classes
        } else {
            Task::Regression
        };
        let spec = Spec::new(self.kernel.parse().unwrap())
            .with_cost(self.cost)
            .with_loss(self.loss)
            .with_task(task);
        if self.has_bias {
            spec
        } else {
            spec.without_bias()
        }
    }

    pub fn posed(&self) -> Posed {
        self.spec().pose(&self.data()).unwrap()
    }

    /// The registry's backends that do not decline this problem.
    pub fn backends(&self) -> Vec<&'static str> {
        let posed = self.posed();
        let takes = |name: &&str| {
            builtin_backend(name)
                .unwrap()
                .decline(posed.problem())
                .is_none()
        };
        builtin_backend_names().into_iter().filter(takes).collect()
    }

    /// Those of them that reach any sensible gap, which subgradient descent does not.
    pub fn exact_backends(&self) -> Vec<&'static str> {
        self.backends()
            .into_iter()
            .filter(|&name| name != "subgradient")
            .collect()
    }

    pub fn solved(&self, backend: &str, gap: f64) -> Certificate {
        self.posed()
            .solve(&*builtin_backend(backend).unwrap(), &within(gap))
            .unwrap()
            .certificate()
            .clone()
    }

    #[track_caller]
    pub fn certified(&self, backend: &str, gap: f64) -> Certificate {
        let found = self.solved(backend, gap);
        assert_eq!(
            found.verdict(),
            Verdict::Certified,
            "{backend} ends at gap {:e} on {self:?}",
            found.gap()
        );
        found
    }

    pub fn k(&self, i: usize, j: usize) -> f64 {
        let ([a, b], [c, d]) = (self.points[i], self.points[j]);
        match self.kernel {
            LINEAR => a * c + b * d,
            QUADRATIC => ((a * c + b * d) / 4.0 + 1.0).powi(2),
            _ => (-((a - c).powi(2) + (b - d).powi(2)) / 2.0).exp(),
        }
    }

    /// K c
    pub fn image(&self, coefficients: &[f64]) -> Vec<f64> {
        (0..self.len())
            .map(|i| {
                coefficients
                    .iter()
                    .enumerate()
                    .map(|(j, c)| self.k(i, j) * c)
                    .sum()
            })
            .collect()
    }

    /// c'K c
    pub fn squared_norm(&self, coefficients: &[f64]) -> f64 {
        self.image(coefficients)
            .iter()
            .zip(coefficients)
            .map(|(f, c)| f * c)
            .sum()
    }

    pub fn primal(&self, coefficients: &[f64], bias: f64) -> f64 {
        let paid = self
            .image(coefficients)
            .into_iter()
            .enumerate()
            .map(|(i, value)| {
                let (y, f) = (self.targets[i], value + bias);
                let loss = match self.loss {
                    Loss::Hinge => (1.0 - y * f).max(0.0),
                    Loss::SquaredHinge => (1.0 - y * f).max(0.0).powi(2),
                    Loss::EpsilonInsensitive(epsilon) => ((y - f).abs() - epsilon).max(0.0),
                    Loss::SquaredEpsilonInsensitive(epsilon) => {
                        ((y - f).abs() - epsilon).max(0.0).powi(2)
                    }
                    Loss::Huber(delta) if (y - f).abs() > delta => {
                        delta * (2.0 * (y - f).abs() - delta)
                    }
                    Loss::Quantile(q) => (y - f) * (q - f64::from(y < f)),
                    _ => (y - f).powi(2),
                };
                self.cost_of(i) * loss
            });
        self.squared_norm(coefficients) / 2.0 + paid.sum::<f64>()
    }
}

/// Hinge problems on a coarse lattice, so that ties and repeated points are the rule. Some weights are zero.
pub fn hinge_cases(most_rows: usize) -> impl Strategy<Value = Case> {
    let row = (
        -3..=3,
        -2..=2,
        any::<bool>(),
        prop::sample::select(&[1.0, 1.0, 1.0, 1.0, 0.0, 0.5, 2.0][..]),
    );
    let kernel = prop::sample::select(&[LINEAR, QUADRATIC, GAUSSIAN][..]);
    let parts = (
        prop::collection::vec(row, 2..=most_rows),
        kernel,
        -4..=5,
        prop::bool::weighted(0.8),
        any::<bool>(),
    );
    parts.prop_map(|(mut rows, kernel, power, has_bias, is_weighted)| {
        (rows[0].2, rows[0].3, rows[1].2, rows[1].3) = (true, 1.0, false, 1.0);
        Case {
            points: rows
                .iter()
                .map(|row| [f64::from(row.0), f64::from(row.1)])
                .collect(),
            targets: rows
                .iter()
                .map(|row| if row.2 { 1.0 } else { -1.0 })
                .collect(),
            weights: rows
                .iter()
                .map(|row| if is_weighted { row.3 } else { 1.0 })
                .collect(),
            kernel,
            loss: Loss::Hinge,
            cost: 2_f64.powi(power),
            has_bias,
        }
    })
}

/// The same under every loss. The regression targets are uneven, and too far apart to be fitted for nothing.
pub fn cases(most_rows: usize) -> impl Strategy<Value = Case> {
    (hinge_cases(most_rows), prop::sample::select(&LOSSES[..])).prop_map(|(case, loss)| {
        let mut case = Case { loss, ..case };
        if !case.is_of_margin() {
            case.targets
                .iter_mut()
                .zip([1.0, 0.5, 2.25].iter().cycle())
                .for_each(|(y, size)| *y *= size);
        }
        case
    })
}
