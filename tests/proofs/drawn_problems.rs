//! Problems drawn from the whole kernel language, on data with extreme scales, offsets and near-duplicates.
//!
//! `DUALGAP_DRAWS=20000 cargo test --test proofs drawn -- --nocapture` draws more, and prints the counts.

use std::collections::BTreeMap;

use dualgap::{Dataset, Limits, Loss, Spec, Task, builtin_backend, builtin_backend_names};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::labelled;

struct Draw(ChaCha8Rng);

impl Draw {
    fn among<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    fn power_of_ten(&mut self, least: f64, most: f64) -> f64 {
        10f64.powf(self.0.random_range(least..most))
    }

    fn leaf(&mut self, unit: f64) -> String {
        let (gamma, degree, coef0) = (
            self.power_of_ten(-2.0, 1.0) * unit,
            self.among(&[1, 2, 3, 5]),
            self.among(&[0.0, 0.3, 1.0]),
        );
        match self.0.random_range(0..13) {
            0 | 1 => format!("poly(degree={degree}, gamma={gamma:e}, coef0={coef0})"),
            2 | 3 => format!("rbf(gamma={gamma:e})"),
            4 => format!("laplacian(gamma={:e})", gamma.sqrt()),
            5 => format!(
                "poly_map(degree={}, gamma={gamma:e}, coef0={coef0})",
                degree.min(3)
            ),
            6 => format!("taylor_map(gamma={gamma:e}, order={})", degree.min(3)),
            7 => format!("(rbf(gamma={gamma:e}) + 0.01*sigmoid(gamma={gamma:e}, coef0={coef0}))"),
            _ => self
                .among(&[
                    "linear",
                    "linear",
                    "cosine",
                    "circle",
                    "quadratic_map",
                    "rbf",
                ])
                .into(),
        }
    }

    fn kernel(&mut self, depth: u32, unit: f64) -> String {
        if depth == 0 {
            return self.leaf(unit);
        }
        let (a, b, weight) = (
            self.kernel(depth - 1, unit),
            self.leaf(unit),
            self.power_of_ten(-3.0, 1.0),
        );
        match self.0.random_range(0..8) {
            0 => format!("({a} + {b})"),
            1 => format!("({a}*{b})"),
            2 => format!("({weight:e}*0.3*{a} + {weight:e})"),
            3 => format!("({a} + 1)^2"),
            4 => format!("exp({weight:e}*{a})"),
            5 => format!("gaussian({a}, gamma={weight:e})"),
            _ => format!("normalize({a})"),
        }
    }

    /// The rows, and a gamma that suits their spread.
    fn rows(&mut self, most_width: usize) -> (Vec<Vec<f64>>, f64) {
        let (len, width) = (
            self.0.random_range(4..=9),
            self.among(&[1, 2, 3, 4, most_width]),
        );
        let reach = self.among(&[0.01, 0.01, 3.0, 12.0, 120.0]);
        let scale = self.power_of_ten(-reach, reach);
        let offset = scale * self.among(&[0.0, 0.0, 0.0, 10.0, 1e5, 1e9, 1e13]);
        let columns: Vec<f64> = (0..width)
            .map(|_| self.among(&[1.0, 1.0, 1.0, 1.0, 1e-6, 1e6]))
            .collect();
        let filled = self.among(&[1.0, 1.0, 0.3]);
        let mut entry = |column: &f64| {
            (offset + scale * column * self.0.random_range(-2.0..2.0))
                * f64::from(self.0.random_bool(filled))
        };
        let mut rows: Vec<Vec<f64>> = (0..len)
            .map(|_| columns.iter().map(&mut entry).collect())
            .collect();
        if self.0.random_bool(0.4) {
            let (twin, closeness) = (
                self.0.random_range(1..len),
                self.among(&[0.0, 1e-15, 1e-10, 1e-5]),
            );
            rows[twin] = rows[0].iter().map(|x| x * (1.0 + closeness)).collect();
        }
        (rows, 1.0 / (scale * scale * width as f64))
    }

    fn problem(&mut self) -> (Spec, Dataset) {
        let depth = self.among(&[0, 0, 1, 1, 2]);
        let (mut rows, mut unit) = self.rows(40);
        let mut kernel = self.kernel(depth, unit);
        while kernel.contains("_map") && rows[0].len() > 4 {
            (rows, unit) = self.rows(4);
            kernel = self.kernel(depth, unit);
        }
        let loss = self.among(&[
            Loss::Hinge,
            Loss::Hinge,
            Loss::Hinge,
            Loss::SquaredHinge,
            Loss::Squared,
            Loss::EpsilonInsensitive(0.1),
        ]);
        let is_of_margin = matches!(loss, Loss::Hinge | Loss::SquaredHinge);
        let is_limit = self.0.random_bool(0.15) && loss != Loss::EpsilonInsensitive(0.1);
        let cost = if is_limit {
            f64::INFINITY
        } else {
            self.power_of_ten(-4.0, 8.0)
        };
        let spec = Spec::new(kernel.parse().unwrap())
            .with_loss(loss)
            .with_cost(cost);
        let spec = spec.with_task(if is_of_margin {
            Task::Classes
        } else {
            Task::Regression
        });
        let labels: Vec<f64> = (0..rows.len())
            .map(|i| {
                if is_of_margin {
                    [-1.0, 1.0][i % 2]
                } else {
                    self.0.random_range(-3.0..3.0)
                }
            })
            .collect();
        let weights: Vec<f64> = (0..rows.len())
            .map(|i| self.among(&[0.1, 1.0, 3.7, f64::from(i < 2)]))
            .collect();
        let data = labelled(&rows, labels);
        let data = if self.0.random_bool(0.3) {
            data.with_weights(weights).unwrap()
        } else {
            data
        };
        (
            if self.0.random_bool(0.25) {
                spec.without_bias()
            } else {
                spec
            },
            data,
        )
    }

    /// The kernel and the data of a drawn problem, posed with a nu. Rows take turns, so 8/9 is a greatest nu of nu-SVC.
    fn with_nu(&mut self, drawn: &Spec, data: &Dataset) -> Spec {
        let (any, tiny) = (self.0.random_range(0.0..0.8), self.power_of_ten(-12.0, 0.0));
        let spec = Spec::new(drawn.kernel().clone()).with_nu(self.among(&[
            any,
            any,
            any,
            tiny,
            0.5,
            0.8,
            8.0 / 9.0,
            1.0,
        ]));
        match self.0.random_range(0..4) {
            0 => spec.with_task(Task::OneClass),
            1 => spec.with_task(Task::Svdd),
            _ if drawn.is_regression(data) => spec
                .with_loss(Loss::EpsilonInsensitive(0.0))
                .with_cost(drawn.cost().min(1e8)),
            _ => spec,
        }
    }
}

/// The verdict, or why there is none; or else the checker's objection.
fn judged(seed: u64, has_nu: bool) -> Result<String, String> {
    let mut draw = Draw(ChaCha8Rng::seed_from_u64(seed));
    let ((spec, data), name) = (
        draw.problem(),
        draw.among(&[&builtin_backend_names()[..], &["auto", "smo"]].concat()),
    );
    let (spec, backend) = (
        if has_nu {
            draw.with_nu(&spec, &data)
        } else {
            spec
        },
        builtin_backend(name).unwrap(),
    );
    let limits = Limits::default()
        .with_gap(draw.among(&[1e-3, 1e-6, 1e-6, 1e-11]))
        .with_max_iterations(1000);
    // Training poses least squares too. The posed problem keeps a solver's coefficients where a model has weights.
    let posed = spec.pose(&data).and_then(|posed| {
        let found = posed.solve(&*backend, &limits)?.certificate().clone();
        Ok((found.verdict(), posed.proof(&found)?))
    });
    let trained = || {
        spec.train_with_proof(&data, &*backend, &limits)
            .map(|(model, proof)| (model.verdict(), proof))
    };
    let Ok((verdict, proof)) = posed.or_else(|_| trained()) else {
        return Ok("refused".into());
    };
    match dualgap_check::check_bytes(&proof.to_bytes().unwrap(), &|_| {}) {
        Ok(report) if report.holds() => Ok(verdict.to_string()),
        found => Err(format!(
            "seed {seed}: {name} on {spec:?} is {verdict}\n{}",
            found.map_or_else(|e| e.to_string(), |r| r.to_string())
        )),
    }
}

#[test]
fn the_checker_agrees_with_every_bound() {
    assert_no_objections(false);
}

#[test]
fn the_checker_agrees_with_every_bound_of_the_kinds_with_a_nu() {
    assert_no_objections(true);
}

fn assert_no_objections(has_nu: bool) {
    let draws = std::env::var("DUALGAP_DRAWS").map_or(400, |count| count.parse().unwrap());
    let (mut counts, mut objections) = (BTreeMap::<String, u64>::new(), Vec::new());
    for result in (0..draws)
        .into_par_iter()
        .map(|seed| judged(seed, has_nu))
        .collect::<Vec<_>>()
    {
        match result {
            Ok(verdict) => *counts.entry(verdict).or_default() += 1,
            Err(objection) => objections.push(objection),
        }
    }
    println!("{counts:?}, and {} objections", objections.len());
    assert!(
        objections.is_empty(),
        "{}",
        objections[..objections.len().min(12)].join("\n\n")
    );
    assert!(
        counts["certified"] > draws / if has_nu { 5 } else { 3 },
        "refusing is safe, but no use: {counts:?}"
    );
}

#[test]
fn a_failed_factorisation_in_osqp_is_an_answer_to_judge() {
    assert!(judged(3919, false).is_ok());
}
