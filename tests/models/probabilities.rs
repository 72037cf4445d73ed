//! Probabilities are fitted to held-out values, repeat for a seed, and are never lost on the way.

use std::fs;

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Model, Multiclass, Scaling, Spec, Stop, Threads};
use serde_json::json;

use crate::common::{Scratch, assert_near, in_repository, number, numbers};
use crate::samples::{rows, train, with_kernel};

/// Evenly spread over a logistic distribution of scale 1 about each class's centre.
fn logistic_classes(centres: &[f64], each: usize) -> Dataset {
    let at = |i: usize| (i / centres.len()) as f64 + 0.5;
    let x = |i: usize, _| centres[i % centres.len()] + (at(i) / (each as f64 - at(i))).ln();
    let x = DMatrix::from_fn(centres.len() * each, 1, x);
    rows(&x)
        .with_labels((0..x.nrows()).map(|i| i % centres.len()))
        .unwrap()
}

#[test]
fn they_come_near_the_true_ones_for_two_classes_and_by_nu_svc_for_more() {
    let grid = DMatrix::from_fn(7, 1, |i, _| i as f64 / 2.0 - 1.5);
    for centres in [&[-1.0, 1.0][..], &[-1.5, 0.0, 1.5]] {
        let spec = if centres.len() > 2 {
            Spec::default().with_nu(0.85)
        } else {
            Spec::default()
        };
        let model = train(&spec.with_probabilities(0), &logistic_classes(centres, 200));
        let found = model
            .predict(&rows(&grid))
            .unwrap()
            .probabilities()
            .unwrap();
        for (x, found) in grid.iter().zip(found.row_iter()) {
            let densities = Vec::from_iter(
                centres
                    .iter()
                    .map(|centre| ((x - centre) / 2.0).cosh().powi(-2)),
            );
            let total: f64 = densities.iter().sum();
            found
                .iter()
                .zip(densities)
                .for_each(|(&p, density)| assert_near(p, density / total, 0.07));
            assert_near(found.sum(), 1.0, 1e-12);
        }
    }
}

#[test]
fn a_model_that_only_remembers_its_rows_is_not_sure_of_them() {
    // Twins share their label. Only if they are kept in one fold does nothing predict it.
    let x = DMatrix::from_fn(120, 1, |i, _| (i / 2) as f64);
    let data = rows(&x).with_labels((0..120).map(|i| i / 2 % 2)).unwrap();
    let surest = |data: &Dataset| {
        let model = train(
            &with_kernel("rbf(gamma=1000)")
                .with_cost(100.0)
                .with_probabilities(0),
            data,
        );
        model.predict(data).unwrap().probabilities().unwrap().max()
    };
    assert!(surest(&data) > 0.9);
    assert_near(
        surest(&data.with_groups((0..120).map(|i| i / 2)).unwrap()),
        0.5,
        0.01,
    );
}

#[test]
fn they_repeat_for_a_seed_on_any_threads_and_change_no_label() {
    let data = Dataset::read("builtin:wine").unwrap();
    for multiclass in [Multiclass::OneVsOne, Multiclass::OneVsRest] {
        let spec = with_kernel("rbf(gamma=0.1)")
            .with_scaling(Scaling::Standard)
            .with_multiclass(multiclass);
        let fit = |spec: Spec, threads| {
            Threads::new(threads, &Stop::new())
                .unwrap()
                .run(|| train(&spec, &data))
        };
        let [first, again, other] = [(1, 1), (1, 5), (2, 1)]
            .map(|(seed, threads)| fit(spec.clone().with_probabilities(seed), threads));
        assert!(first == again && first.sigmoids() != other.sigmoids());
        let (found, plain) = (
            first.predict(&data).unwrap(),
            fit(spec, 2).predict(&data).unwrap(),
        );
        assert!(
            found.values() == plain.values()
                && found.labels() == plain.labels()
                && plain.probabilities().is_none()
        );
        let probabilities = found.probabilities().unwrap();
        assert!(
            probabilities
                .row_iter()
                .zip(found.class_indices())
                .all(|(row, &class)| row[class] > 0.4)
        );
        assert_eq!(
            Model::from_bytes(&first.to_bytes().unwrap())
                .unwrap()
                .predict(&data),
            Ok(found)
        );
    }
}

#[test]
fn the_program_prints_scores_draws_and_exports_them() {
    let scratch = Scratch::new();
    scratch.file(
        "d.svm",
        "-1 1:-3\n-1 1:-2\n-1 1:1\n-1 1:-1\n1 1:0\n1 1:2\n1 1:3\n",
    );
    let ran = scratch.run(&[
        "train",
        "d.svm",
        "--probabilities",
        "--model",
        "m.json",
        "--export-libsvm",
        "m.txt",
    ]);
    assert!(
        ran.stdout.contains("The certificate does not cover them"),
        "{ran:?}"
    );

    let [a, b] = Model::load(scratch.path("m.json")).unwrap().sigmoids()[0];
    assert!(
        fs::read_to_string(scratch.path("m.txt"))
            .unwrap()
            .contains(&format!("probA {a:?}\nprobB {:?}\n", -b))
    );

    let answer = scratch.json(&["predict", "m.json", "d.svm", "--reliability", "r.svg"]);
    let (mut log_loss, mut brier) = (0.0, 0.0);
    for (i, f) in numbers(&answer["decision"]).into_iter().enumerate() {
        let (p, truth) = (numbers(&answer["probabilities"][i]), usize::from(i >= 4));
        assert_near(p[1], 1.0 / (1.0 + (a * f + b).exp()), 1e-12);
        (log_loss, brier) = (
            log_loss - p[truth].ln() / 7.0,
            brier + (1.0 - p[truth]).powi(2) / 7.0,
        );
    }
    assert_near(
        number(&answer["test"]["probabilities"]["log_loss"]),
        log_loss,
        1e-12,
    );
    assert_near(
        number(&answer["test"]["probabilities"]["brier"]),
        brier,
        1e-12,
    );
    assert!(
        fs::read_to_string(scratch.path("r.svg"))
            .unwrap()
            .contains("probability of 1")
    );
    let ran = scratch.run(&["predict", "m.json", "d.svm"]);
    assert!(
        ran.stdout
            .starts_with("prediction,decision,probability -1,probability 1\n"),
        "{ran:?}"
    );
    assert!(ran.stderr.contains("certificate does not cover"), "{ran:?}");
}

#[test]
fn a_model_of_version_2_still_gives_them() {
    let (scratch, model) = (
        Scratch::new(),
        in_repository("tests/fixtures/model-2-probabilities.json"),
    );
    scratch.file("new.csv", "size\n0.5\n5\n9.5\n");
    let answer = scratch.json(&["predict", &model, "new.csv"]);
    assert_eq!(answer["predictions"], json!(["small", "medium", "large"]));
    assert_near(
        number(&answer["probabilities"][1][1]),
        0.710_248_008_081,
        1e-9,
    );
    let text = fs::read_to_string(model).unwrap();
    scratch.file(
        "m.json",
        text.replace("\"sigmoids\":[", "\"sigmoids\":[{\"A\":1,\"B\":0},"),
    );
    scratch
        .run(&["predict", "m.json", "new.csv"])
        .assert_refused(&["damaged", "4 sigmoids"]);
}

#[test]
fn data_that_cannot_give_them_is_refused() {
    let scratch = Scratch::new();
    scratch
        .run(&[
            "train",
            "builtin:diabetes",
            "--loss",
            "squared",
            "--probabilities",
        ])
        .assert_refused(&["regression"]);
    scratch
        .run(&["train", "builtin:iris", "--task", "svdd", "--probabilities"])
        .assert_refused(&["two classes or more"]);
    scratch
        .run(&["tune", "builtin:iris", "--probabilities"])
        .assert_refused(&["--model"]);
}

#[test]
fn a_class_of_one_row_and_a_nu_that_no_fold_can_take_give_them() {
    let x = DMatrix::from_fn(7, 1, |i, _| i as f64);
    for (spec, labels) in [
        (Spec::default(), [0, 0, 0, 0, 0, 0, 1]),
        (Spec::default().with_nu(6.0 / 7.0), [0, 0, 0, 0, 1, 1, 1]),
    ] {
        let data = rows(&x).with_labels(labels).unwrap();
        let model = train(&spec.with_probabilities(0), &data);
        let found = model.predict(&data).unwrap().probabilities().unwrap();
        assert!(
            found[(0, 1)] < 0.5 && found[(0, 1)] < found[(6, 1)],
            "{found}"
        );
    }
}
