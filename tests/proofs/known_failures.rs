//! Each way in which an estimate of rounding fails.

use dualgap::{
    Dataset, GramMatrix, Limits, Loss, Model, Repair, Scaling, Spec, Verdict, builtin_backend,
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{alternating, assert_holds, checked, labelled};

fn spec(kernel: &str) -> Spec {
    Spec::new(kernel.parse().unwrap())
}

fn uniform(rows: usize, width: usize, offset: f64, scale: f64) -> Vec<Vec<f64>> {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    (0..rows)
        .map(|_| {
            (0..width)
                .map(|_| offset + scale * random.random::<f64>())
                .collect()
        })
        .collect()
}

fn trained(spec: &Spec, data: &Dataset, solver: &str) -> Model {
    let (model, proof) = spec
        .train_with_proof(data, &*builtin_backend(solver).unwrap(), &Limits::default())
        .unwrap();
    assert_holds(&proof);
    model
}

#[test]
fn raw_pixels_are_certified_with_a_cubic_kernel() {
    for (draw, rows) in uniform(8 * 40, 784, 0.0, 255.0).chunks(8).enumerate() {
        assert_eq!(
            checked(&spec("poly(degree=3)"), &alternating(rows), "auto").verdict(),
            Verdict::Certified,
            "{draw}"
        );
    }
}

/// Rounding each coefficient on its own leaves gaps from 1e-5 to 1e-3 here.
#[test]
fn unscaled_features_are_certified_with_a_polynomial_kernel() {
    let wdbc = Dataset::read("builtin:wdbc").unwrap();
    // Every fourth row comes twice, and the columns' sizes run from 1e-2 to 1e3.
    let mut rows = uniform(60, 6, 1.0, 1.0);
    rows.iter_mut().for_each(|row| {
        row.iter_mut()
            .zip(-2..)
            .for_each(|(x, power)| *x *= 10_f64.powi(power))
    });
    (0..60)
        .step_by(4)
        .for_each(|i| rows[i + 2] = rows[i].clone());
    let repeated = labelled(
        &rows,
        rows.iter()
            .map(|row| (row[5] / 1e3 - row[4] / 1e2).signum()),
    );
    let cubic = || spec("poly(degree=3)");
    for (spec, data) in [
        (spec("poly(degree=2)"), &wdbc),
        (cubic(), &wdbc),
        (spec("poly(degree=4)").with_loss(Loss::SquaredHinge), &wdbc),
        (cubic().without_bias(), &wdbc),
        (cubic().with_cost(f64::INFINITY), &wdbc),
        (cubic(), &repeated),
    ] {
        assert_eq!(
            checked(&spec, data, "smo").verdict(),
            Verdict::Certified,
            "{spec:?}"
        );
    }
}

#[test]
fn cancellation_rounded_maps_and_underflow_stay_within_the_bounds() {
    for (kernel, offset, scale) in [
        ("exp(linear)", -4.0, 8.0),
        ("gaussian(linear + rbf(gamma=1), gamma=0.1)", 1e7, 5.0),
        ("circle", 1e8, 2.0),
        ("normalize(linear*linear*linear)", 0.0, 1e-60),
    ] {
        for solver in ["auto", "clarabel-dual"] {
            let found = checked(
                &spec(kernel).with_cost(10.0),
                &alternating(&uniform(6, 3, offset, scale)),
                solver,
            );
            assert_ne!(found.verdict(), Verdict::NotSeparable);
        }
    }
}

#[test]
fn a_dual_that_is_all_rounding_ends_by_itself() {
    let limits = Limits::default().with_max_iterations(20_000_000);
    for rows in uniform(6 * 4, 3, 1e8, 2.0).chunks(6) {
        let posed = spec("circle")
            .with_cost(10.0)
            .pose(&alternating(rows))
            .unwrap();
        let outcome = posed
            .solve(&*builtin_backend("smo").unwrap(), &limits)
            .unwrap();
        assert_ne!(outcome.status(), dualgap::Status::IterationLimit);
    }
}

#[test]
fn the_second_tier_certifies_where_the_first_is_too_wide() {
    let data = Dataset::read("generator:moons(rows=60, noise=0.4)").unwrap();
    assert_eq!(
        checked(&spec("rbf(gamma=0.3)").with_cost(1e7), &data, "auto").verdict(),
        Verdict::Certified
    );
}

#[test]
fn a_margin_that_the_data_resolve_is_not_called_none() {
    let timestamps = labelled(
        &[vec![0.0], vec![1.7e12], vec![1.7e12 + 1.0]],
        [-1.0, -1.0, 1.0],
    );
    let close = labelled(&[vec![1.0], vec![0.0], vec![1e-9]], [-1.0, -1.0, 1.0]);
    for (kernel, data) in [
        ("linear", &timestamps),
        ("poly(degree=1)", &timestamps),
        ("rbf(gamma=1)", &close),
    ] {
        for solver in ["auto", "clarabel-primal", "clarabel-dual"] {
            let found = checked(&spec(kernel).with_cost(f64::INFINITY), data, solver);
            assert_ne!(found.verdict(), Verdict::NotSeparable, "{kernel}, {solver}");
        }
    }
}

#[test]
fn classes_that_overlap_have_a_witness_to_rounding() {
    let mut rows = uniform(60, 2, 0.0, 1.0);
    rows[59] = rows[0].clone();
    for (kernel, rows) in [
        ("linear", &rows[..58]),
        ("poly(degree=2)", &rows[..58]),
        ("rbf(gamma=9)", &rows[..]),
    ] {
        for solver in ["smo", "clarabel-primal", "clarabel-dual"] {
            let found = checked(
                &spec(kernel).with_cost(f64::INFINITY),
                &alternating(rows),
                solver,
            );
            assert_eq!(
                found.verdict(),
                Verdict::NotSeparable,
                "{kernel}, {solver}: {:?}",
                found.note()
            );
            assert!(found.proved().lower.unwrap() > 1e26, "{kernel}, {solver}");
        }
    }
}

#[test]
fn a_long_sample_hides_no_negative_eigenvalue() {
    let k = [
        [1e17, 0.0, 0.0, 0.0],
        [0.0, 1.0, 0.9, 0.1],
        [0.0, 0.9, 1.0, 0.9],
        [0.0, 0.1, 0.9, 1.0],
    ];
    let data = alternating(&k.map(Vec::from));
    let spectrum = GramMatrix::new(&spec("precomputed"), &data)
        .unwrap()
        .spectrum()
        .unwrap();
    assert!(!spectrum.is_psd() && spectrum.witness().is_some());
    assert_eq!(
        checked(&spec("precomputed"), &data, "smo").verdict(),
        Verdict::NotPsd
    );
}

#[test]
fn given_matrices_and_texts_are_certified_and_checked() {
    let x = uniform(40, 3, 0.0, 1.0);
    let singular: Vec<Vec<f64>> = x
        .iter()
        .map(|a| {
            x.iter()
                .map(|b| a.iter().zip(b).map(|(a, b)| a * b).sum())
                .collect()
        })
        .collect();
    let promoters = Dataset::read_texts("builtin:promoters").unwrap();
    let sentences = Dataset::from_texts([
        "a cat sat",
        "the dog ran",
        "a cat ran",
        "",
        "the cat",
        "dog dog",
    ])
    .with_labels([1, 2, 1, 2, 1, 2])
    .unwrap();
    for (spec, data) in [
        (
            spec("precomputed").with_cost(100.0),
            &alternating(&singular),
        ),
        (
            spec("sigmoid(gamma=2, coef0=-1)").with_repair(Repair::Clip),
            &alternating(&x),
        ),
        (
            spec("linear + rbf(gamma=40) + 0.001*sigmoid"),
            &alternating(&x),
        ),
        (
            spec("normalize(subsequence(length=2)) + spectrum"),
            &promoters,
        ),
        (
            spec("normalize(bow(tf=log, idf=true)) + 2*semantic + 1"),
            &sentences,
        ),
        (spec("normalize(bow*spectrum(length=2))"), &sentences),
    ] {
        assert_eq!(
            checked(&spec, data, "auto").verdict(),
            Verdict::Certified,
            "{}",
            spec.kernel()
        );
    }
}

#[test]
fn least_squares_is_certified_only_near_its_least_loss() {
    let least_squares = |kernel: &str| spec(kernel).with_loss(Loss::Squared).with_lambda(0.0);
    // A parabola fits these exactly, so the least loss is 0. The years' powers are so nearly parallel that the fit may fail.
    let parabola = |first: i32| {
        let years: Vec<Vec<f64>> = (first..=first + 20).map(|year| vec![year.into()]).collect();
        labelled(&years, (-10..=10).map(|k| f64::from(k * k)))
    };
    let null_loss: f64 = (-10..=10).map(|k| f64::from(k * k).powi(2)).sum();
    for first in [-10, 0, 2000] {
        let data = parabola(first);
        let model = trained(
            &least_squares("poly(degree=2)").without_bias(),
            &data,
            "auto",
        );
        let loss = 21.0 * model.predict(&data).unwrap().score(&data).unwrap().powi(2);
        let is_near = loss <= 1e-6 * null_loss;
        assert!(is_near || first == 2000, "from {first}, the loss is {loss}");
        assert_eq!(
            model.verdict() == Verdict::Certified,
            is_near,
            "from {first}, the loss is {loss}"
        );
        assert_eq!(
            model.parts()[0].certificate().proved.unwrap().lower,
            Some(0.0)
        );
    }

    // A category's three columns sum to the bias's, and one row repeats with another response.
    let mut rows: Vec<Vec<f64>> = uniform(30, 2, 0.0, 1.0);
    rows.iter_mut()
        .enumerate()
        .for_each(|(i, row)| row.extend((0..3).map(|level| f64::from(i % 3 == level))));
    rows[3] = rows[0].clone();
    let data = labelled(&rows, (0..30).map(|i| f64::from(i * 7 % 11)));
    let diabetes = Dataset::read("builtin:diabetes").unwrap();
    for (spec, data) in [
        (least_squares("linear"), &data),
        (
            least_squares("linear").with_scaling(Scaling::Standard),
            &data,
        ),
        (least_squares("rbf(gamma=20)"), &data),
        (least_squares("poly(degree=2)"), &data),
        (
            least_squares("linear*linear + linear").without_bias(),
            &data,
        ),
        (least_squares("linear").without_bias(), &diabetes),
    ] {
        assert_eq!(
            trained(&spec, data, "auto").verdict(),
            Verdict::Certified,
            "{spec:?}"
        );
    }
}

/// At large C, the coefficients of a linear problem nearly cancel in w.
#[test]
fn the_saved_model_predicts_by_the_weights_that_were_judged() {
    let (data, spec) = (
        alternating(&uniform(40, 2, 100.0, 1.0)),
        spec("linear").with_cost(1e4),
    );
    let (model, proof) = spec
        .train_with_proof(
            &data,
            &*builtin_backend("clarabel-dual").unwrap(),
            &Limits::default(),
        )
        .unwrap();
    let file: serde_json::Value = serde_json::from_slice(&proof.to_bytes().unwrap()).unwrap();
    let saved = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    let weights: Vec<f64> = saved.parts()[0]
        .weights()
        .into_iter()
        .map(|(_, weight)| weight)
        .collect();
    assert_eq!(
        (&file["solution"]["weights"], &file["solution"]["bias"]),
        (&weights.into(), &saved.parts()[0].bias().into())
    );
    assert_holds(&proof);
}
