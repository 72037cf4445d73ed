//! A penalised bias is a constant feature.

use std::fs;

use crate::common::{Scratch, assert_near, in_repository, number, numbers};

/// With x = 1 (-), 3 (+) and B = 2 both margins are met exactly: w = 1 and b = -2, whose weight is -1, so P = 1.
#[test]
fn two_points_have_the_closed_form() {
    let scratch = Scratch::new();
    scratch.file("two.svm", "-1 1:1\n1 1:3\n");
    let found = scratch.json(&[
        "solve",
        "two.svm",
        "-C",
        "10",
        "--penalised-bias",
        "2",
        "--gap",
        "1e-10",
        "--proof",
        "p",
    ]);
    assert_near(number(&found["primal"]), 1.0, 1e-9);
    assert_near(number(&found["intercept"]), -2.0, 1e-4);
    assert!(
        dualgap_check::check_path(scratch.path("p").as_ref(), &|_| {})
            .unwrap()
            .holds()
    );
    scratch
        .run(&["solve", "two.svm", "--penalised-bias", "0"])
        .assert_refused(&["penalised bias"]);
    scratch.file(
        "lab.toml",
        "solvers = 'smo'\ndata = { path = 'two.svm' }\nproblem = { C = 10, penalised_bias = 2 }",
    );
    scratch.json(&["run", "lab.toml", "--out", "out"]);
    let results: serde_json::Value =
        serde_json::from_slice(&fs::read(scratch.path("out/results.json")).unwrap()).unwrap();
    assert_near(number(&results["jobs"][0]["metrics"]["primal"]), 1.0, 1e-5);
}

#[test]
fn a_model_predicts_as_its_export_does() {
    let (scratch, data) = (
        Scratch::new(),
        in_repository("tests/fixtures/libsvm/responses.svm"),
    );
    scratch.file("new.svm", "0 1:0.7\n");
    for (kernel, value) in [
        ("linear", (|x| 0.7 * x) as fn(f64) -> f64),
        ("rbf(gamma=1)", |x| (-(x - 0.7).powi(2)).exp()),
    ] {
        let problem = [
            "--kernel",
            kernel,
            "--loss",
            "squared",
            "--penalised-bias",
            "3",
        ];
        scratch.json(
            &[
                &["train", &data, "--model", "m", "--export-libsvm", "e"],
                &problem[..],
            ]
            .concat(),
        );
        let exported = fs::read_to_string(scratch.path("e")).unwrap();
        let (header, vectors) = exported.split_once("\nSV\n").unwrap();
        let term = |line: &str| {
            let (coefficient, entry) = line.trim().split_once(" 1:").unwrap_or((line.trim(), "0"));
            coefficient.parse::<f64>().unwrap() * value(entry.parse().unwrap())
        };
        let rho: f64 = header.rsplit_once("rho ").unwrap().1.parse().unwrap();
        let predicted = numbers(&scratch.json(&["predict", "m", "new.svm"])["predictions"])[0];
        assert!(rho.abs() > 0.1);
        assert_near(
            vectors.lines().map(term).sum::<f64>() - rho,
            predicted,
            1e-12,
        );
    }
}

/// The entries 1 and 3 have the variance 1, in one feature.
#[test]
fn the_gamma_of_scale_is_printed() {
    let scratch = Scratch::new();
    scratch.file("two.svm", "-1 1:1\n1 1:3\n");
    for command in ["solve", "train"] {
        assert_eq!(
            numbers(&scratch.json(&[command, "two.svm", "--kernel", "rbf"])["resolved_gammas"]),
            [1.0]
        );
        assert!(
            scratch
                .run(&[command, "two.svm", "--kernel", "rbf"])
                .stdout
                .contains("`scale` is 1.0")
        );
    }
}
