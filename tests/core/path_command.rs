//! `dualgap path`

use std::fs;

use crate::common::{Scratch, assert_near, dualgap, json, number};

const MOONS: [&str; 4] = [
    "path",
    "generator:moons(rows=80, noise=0.3)",
    "--kernel",
    "rbf(gamma=2)",
];

#[test]
fn its_answer_at_one_c_is_that_of_solve() {
    let found = json(&[&MOONS[..], &["--at", "3"]].concat());
    let direct = json(&[&["solve"], &MOONS[1..], &["-C", "3", "--gap", "1e-10"]].concat());
    assert_eq!(
        (&found["verdict"], &found["solver"]),
        (&"certified".into(), &"path".into())
    );
    assert_near(
        number(&found["primal"]) / number(&direct["primal"]),
        1.0,
        1e-9,
    );
}

#[test]
fn it_lists_the_breakpoints_up_to_c_and_draws_them() {
    let scratch = Scratch::new();
    let found = scratch.json(
        &[
            &MOONS[..],
            &["-C", "10", "--test-fraction", "0.25", "--out", "plots"],
        ]
        .concat(),
    );
    assert_eq!(found["end"], "largest_cost");
    let points = found["breakpoints"].as_array().unwrap();
    assert!(
        points.len() > 30
            && points
                .iter()
                .all(|point| number(&point["C"]) < 10.0 && number(&point["gap"]) < 1e-10)
    );
    for (figure, words) in [
        ("coefficients", "class"),
        ("elbow", "margin"),
        ("error", "held out"),
    ] {
        assert!(
            fs::read_to_string(scratch.path(&format!("plots/path-{figure}.svg")))
                .unwrap()
                .contains(words)
        );
    }
}

#[test]
fn its_errors_are_those_of_a_trained_model() {
    let (scratch, test) = (Scratch::new(), "generator:moons(rows=50, noise=0.4)");
    let found = json(&[&MOONS[..], &["-C", "10", "--test", test]].concat());
    let last = found["errors"].as_array().unwrap().last().unwrap();
    assert_near(number(&last["C"]), 10.0, 1e-12);
    for (key, rows) in [("held_out_error", test), ("training_error", MOONS[1])] {
        let trained = scratch.json(
            &[
                &["train"],
                &MOONS[1..],
                &["-C", "10", "--model", "m.json", "--test", rows],
            ]
            .concat(),
        );
        assert_near(
            number(&last[key]),
            1.0 - number(&trained["test"]["correct"]) / number(&trained["test"]["total"]),
            1e-12,
        );
    }
}

#[test]
fn what_has_no_path_is_refused() {
    dualgap(&[&MOONS[..], &["--at", "0"]].concat()).assert_refused(&["--at"]);
    dualgap(&["path", "generator:moons(rows=20000)"]).assert_refused(&["20000", "tune"]);
    dualgap(&["path", MOONS[1], "--kernel", "sigmoid(gamma=2, coef0=-1)"])
        .assert_refused(&["semi-definite"]);
}
