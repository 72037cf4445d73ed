//! Problems drawn from the whole kernel language, on data with extreme scales, offsets and near-duplicates.
//!
//! The checker must confirm every bound, pass every certified answer, and tie each proof to its data and its model.
//!
//! `DUALGAP_DRAWS=20000 cargo test --test proofs drawn -- --nocapture` draws more, and prints the counts.

use std::collections::BTreeMap;

use dualgap::{
    Dataset, Error, ErrorKind, Limits, Loss, Model, Proof, Spec, Task, Verdict, Verifier,
    builtin_backend, builtin_backend_names,
};
use dualgap_core::internal::gram::PANEL_COLUMNS;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::common::Scratch;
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
    fn rows(&mut self, most_rows: usize, most_width: usize) -> (Vec<Vec<f64>>, f64) {
        let len = self.0.random_range(4..=most_rows);
        let width = self.among(&[1, 2, 3, 4, most_width]);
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

    fn problem(&mut self, most_rows: usize) -> (Spec, Dataset) {
        let depth = self.among(&[0, 0, 1, 1, 2]);
        let (mut rows, mut unit) = self.rows(most_rows, 40);
        let mut kernel = self.kernel(depth, unit);
        while kernel.contains("_map") && rows[0].len() > 4 {
            (rows, unit) = self.rows(most_rows, 4);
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

    /// A drawn problem as a regression, under a loss whose box or whose curvature has a parameter.
    fn with_parameter(&mut self, drawn: &Spec, _: &Dataset) -> Spec {
        let size = self.power_of_ten(-6.0, 1.0);
        let share = self.power_of_ten(-4.0, -0.1);
        let loss = self.among(&[
            Loss::SquaredEpsilonInsensitive(size),
            Loss::Huber(size),
            Loss::Huber(share),
            Loss::Quantile(share),
            Loss::Quantile(1.0 - share),
        ]);
        let spec = drawn.clone().with_task(Task::Regression);
        spec.with_loss(loss).with_cost(drawn.cost().min(1e8))
    }

    fn as_drawn(&mut self, drawn: &Spec, _: &Dataset) -> Spec {
        drawn.clone()
    }
}

/// How a drawn problem is posed.
type Variant = fn(&mut Draw, &Spec, &Dataset) -> Spec;

/// The kind of a refusal that a drawn problem can deserve. Any other error is a fault.
fn refusal(error: &Error) -> Option<&'static str> {
    let causes = ["overflows", "not positive semi-definite", "is impossible"];
    match error.kind() {
        ErrorKind::Declined => Some("declined"),
        ErrorKind::Input => causes
            .into_iter()
            .find(|cause| error.cause().contains(cause)),
        _ => None,
    }
}

/// The bits that the checker took, if it agrees with the verdict and ties the proof; or else its objection.
fn checked(
    verdict: Verdict,
    proof: &Proof,
    data: &Dataset,
    model: Option<Model>,
) -> Result<u64, String> {
    let scratch = Scratch::new();
    let path = scratch.file("proof.json", proof.to_bytes().unwrap());
    let mut verifier = Verifier::new().with_data(data.clone());
    if let Some(model) = model.filter(|model| model.check_usable().is_ok()) {
        verifier = verifier.with_model(Model::from_bytes(&model.to_bytes().unwrap()).unwrap());
    }
    let found = verifier.verify(path).map_err(|error| error.to_string())?;
    let report = serde_json::json!(found);
    let is_tied = report["data"]["tied"] == true && report["model"]["tied"] != false;
    if report["holds"] != true || !is_tied || found.passes() != (verdict == Verdict::Certified) {
        return Err(found.to_string());
    }
    Ok(report["parts"][0]["bits"].as_u64().unwrap())
}

/// What became of the problem; or else the objection.
fn judged(seed: u64, variant: Variant) -> Result<String, String> {
    let mut draw = Draw(ChaCha8Rng::seed_from_u64(seed));
    let (spec, data) = draw.problem([120, 30, 30, 9, 9, 9, 9, 9][seed as usize % 8]);
    let name = draw.among(&[&builtin_backend_names()[..], &["auto", "smo"]].concat());
    let spec = variant(&mut draw, &spec, &data);
    let backend = builtin_backend(name).unwrap();
    let gap = draw.among(&[1e-3, 1e-6, 1e-6, 1e-11]);
    let limits = Limits::default().with_gap(gap).with_max_iterations(1000);
    // Only training poses least squares. A posed problem keeps a solver's coefficients where a model has weights.
    let is_least_squares = spec.loss() == Loss::Squared && spec.cost().is_infinite();
    let solved = if is_least_squares || seed.is_multiple_of(3) {
        let trained = spec.train_with_proof(&data, &*backend, &limits);
        trained.map(|(model, proof)| (model.verdict(), proof, Some(model)))
    } else {
        spec.pose(&data).and_then(|posed| {
            let found = posed.solve(&*backend, &limits)?.into_certificate();
            Ok((found.verdict(), posed.proof(&found)?, None))
        })
    };
    let objection = |what: String| {
        format!(
            "seed {seed}: {name} on {} rows, {spec:?}: {what}",
            data.len()
        )
    };
    match solved {
        Ok((verdict, proof, model)) => match checked(verdict, &proof, &data, model) {
            Ok(54..) if verdict == Verdict::Certified => Ok("certified, with more bits".into()),
            Ok(_) => Ok(verdict.to_string()),
            Err(report) => Err(objection(format!("{verdict}\n{report}"))),
        },
        Err(error) => match refusal(&error) {
            Some(cause) => Ok(format!("refused: {cause}")),
            None => Err(objection(error.to_string())),
        },
    }
}

fn draws() -> u64 {
    std::env::var("DUALGAP_DRAWS").map_or(400, |count| count.parse().unwrap())
}

#[test]
fn the_checker_agrees_with_every_bound() {
    assert_no_objections(Draw::as_drawn, draws() / 3);
}

#[test]
fn the_checker_agrees_with_every_bound_of_the_kinds_with_a_nu() {
    assert_no_objections(Draw::with_nu, draws() / 5);
}

#[test]
fn the_checker_agrees_with_every_bound_of_the_huber_quantile_and_squared_tube_losses() {
    assert_no_objections(Draw::with_parameter, draws() / 3);
}

/// Their sigmoid's bracket is lost in cancellation, and a Gaussian is taken of it.
#[test]
fn a_wide_enclosure_of_a_bounded_kernel_is_no_overflow() {
    for seed in [3921, 5135, 16829] {
        assert_eq!(judged(seed, Draw::as_drawn).err(), None);
    }
}

fn assert_no_objections(variant: Variant, too_few_certified: u64) {
    let mut counts = BTreeMap::<String, u64>::new();
    let mut objections = Vec::new();
    let results: Vec<_> = (0..draws())
        .into_par_iter()
        .map(|seed| judged(seed, variant))
        .collect();
    for result in results {
        match result {
            Ok(outcome) => *counts.entry(outcome).or_default() += 1,
            Err(objection) => objections.push(objection),
        }
    }
    println!("{counts:?}, and {} objections", objections.len());
    assert!(
        objections.is_empty(),
        "{}",
        objections[..objections.len().min(12)].join("\n\n")
    );
    let certified = counts
        .iter()
        .filter(|(outcome, _)| outcome.starts_with("certified"));
    let certified: u64 = certified.map(|(_, count)| count).sum();
    assert!(
        certified > too_few_certified,
        "refusing is safe, but no use: {counts:?}"
    );
}

/// The certificate sums over panels of support vectors, and these problems have more than one.
#[test]
fn large_certified_answers_pass_in_f64() {
    for seed in 0..(draws() / 500).max(4) {
        let mut draw = Draw(ChaCha8Rng::seed_from_u64(seed));
        let len = draw.0.random_range(2 * PANEL_COLUMNS..4 * PANEL_COLUMNS);
        let offset = draw.among(&[0.0, 5.0]);
        let mut row = |_| Vec::from_iter((0..2).map(|_| offset + draw.0.random_range(-2.0..2.0)));
        let rows: Vec<Vec<f64>> = (0..len).map(&mut row).collect();
        // Labels that owe nothing to the rows make nearly every row a support vector.
        let data = labelled(&rows, (0..len).map(|i| [-1.0, 1.0][i % 2]));
        let kernel = draw.among(&[
            "rbf(gamma=2)",
            "laplacian(gamma=0.1)",
            "rbf(gamma=5) + 0.1*linear",
        ]);
        let spec = Spec::new(kernel.parse().unwrap());
        let spec = match seed % 4 {
            0 => spec.with_cost(0.1),
            1 => spec.with_task(Task::OneClass).with_nu(0.97),
            2 => spec.with_loss(Loss::EpsilonInsensitive(0.1)).with_cost(0.1),
            _ => spec.with_task(Task::Svdd).with_nu(0.97),
        };
        let backend = builtin_backend("auto").unwrap();
        let (model, proof) = spec
            .train_with_proof(&data, &*backend, &Limits::default())
            .unwrap();
        assert!(
            model.support_rows().unwrap().len() > PANEL_COLUMNS,
            "seed {seed}"
        );
        assert_eq!(model.verdict(), Verdict::Certified, "seed {seed}");
        assert_eq!(
            checked(Verdict::Certified, &proof, &data, Some(model)),
            Ok(53),
            "seed {seed}"
        );
    }
}

/// Here most rows are off the support, where the certificate works in f32, unless it can sum in integers.
#[test]
fn answers_with_few_support_vectors_pass_in_f64() {
    for seed in 0..(draws() / 200).max(6) {
        let mut draw = Draw(ChaCha8Rng::seed_from_u64(seed));
        let (offset, unit) = (draw.among(&[0.0, 1e3]), draw.power_of_ten(-3.0, 3.0));
        let width = [3, 32, 20][seed as usize % 3];
        let mut row = |_| {
            let level: f64 = draw.0.random();
            let feature = |_| match seed % 3 {
                0 => unit * (offset + (level + 0.1 * draw.0.random::<f64>())),
                1 => unit * ((200.0 * level + 55.0 * draw.0.random::<f64>()).round() / 255.0),
                _ => unit * f64::from(draw.0.random_bool(level)),
            };
            (
                Vec::from_iter((0..width).map(feature)),
                level + 0.15 * draw.0.random::<f64>(),
            )
        };
        let (rows, levels): (Vec<_>, Vec<_>) = (0..1800).map(&mut row).unzip();
        let spec = Spec::new(
            format!("rbf(gamma={:e})", 2.0 / (f64::from(width) * unit * unit))
                .parse()
                .unwrap(),
        );
        let classes = || labelled(&rows, levels.iter().map(|level| (level - 0.6).signum()));
        let (spec, data) = match (seed / 3 + seed) % 4 {
            0 => (spec, classes()),
            1 => (spec.with_task(Task::OneClass).with_nu(0.2), classes()),
            2 => (spec.with_nu(0.3), classes()),
            _ => (
                spec.with_loss(Loss::EpsilonInsensitive(0.065)),
                labelled(&rows, levels.iter().copied()),
            ),
        };
        let backend = builtin_backend("auto").unwrap();
        let (model, proof) = spec
            .train_with_proof(&data, &*backend, &Limits::default())
            .unwrap();
        let support = model.support_rows().unwrap().len();
        assert!(
            support * (rows.len() - support) > 1 << 18,
            "seed {seed}: {support}"
        );
        assert_eq!(model.verdict(), Verdict::Certified, "seed {seed}");
        assert_eq!(
            checked(Verdict::Certified, &proof, &data, Some(model)),
            Ok(53),
            "seed {seed}"
        );
    }
}

#[test]
fn a_matrix_in_f32_is_certified_with_a_shift_that_the_checker_confirms() {
    let mut draw = Draw(ChaCha8Rng::seed_from_u64(0));
    let x = Vec::from_iter((0..200).map(|_| draw.0.random_range(-2.0..2.0_f32)));
    // The order of these sums leaves it asymmetric, too.
    let row = |a: &f32| {
        Vec::from_iter(
            x.iter()
                .map(|b| f64::from((2.0 * a * b - a * a - b * b).exp())),
        )
    };
    let labels = x
        .iter()
        .map(|x| f64::from((3.0 * x).sin() + draw.0.random_range(-0.5..0.5)).signum());
    let data = labelled(&Vec::from_iter(x.iter().map(row)), labels);
    let spec = Spec::new("precomputed".parse().unwrap()).with_cost(10.0);
    let found = crate::checked(&spec, &data, "auto");
    assert!(
        (1e-6..1e-4).contains(&found.diagonal_shift()),
        "{}",
        found.diagonal_shift()
    );
    let backend = builtin_backend("auto").unwrap();
    let (model, proof) = spec
        .train_with_proof(&data, &*backend, &Limits::default())
        .unwrap();
    assert_eq!(
        checked(Verdict::Certified, &proof, &data, Some(model)),
        Ok(53)
    );
}

#[test]
fn a_failed_factorisation_in_osqp_is_an_answer_to_judge() {
    assert!(judged(3919, Draw::as_drawn).is_ok());
}
