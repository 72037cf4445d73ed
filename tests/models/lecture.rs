//! An answer written out point by point, and its pictures.

use std::fs;

use serde_json::Value;

use crate::common::{Scratch, assert_near, number};

const SIX: &str = "a,b,label\n1,1,no\n0,1,no\n1,0,no\n3,3,yes\n4,3,yes\n3,4,yes\n";

fn explained(data: &str, options: &[&str]) -> Value {
    let scratch = Scratch::new();
    scratch.file("data.csv", data);
    scratch.json(&[&["solve", "data.csv", "--gap", "1e-10"], options].concat())["explanation"]
        .take()
}

fn assert_column(found: &Value, list: &str, field: &str, expected: &[f64]) {
    let rows = found[list].as_array().unwrap();
    assert_eq!(rows.len(), expected.len());
    assert!(
        rows.iter()
            .zip(expected)
            .all(|(row, value)| (number(&row[field]) - value).abs() < 1e-4),
        "{field}: {found}"
    );
}

fn roles(found: &Value) -> Vec<&str> {
    found["points"]
        .as_array()
        .unwrap()
        .iter()
        .map(|point| point["role"].as_str().unwrap())
        .collect()
}

#[test]
fn a_small_problem_is_written_out_as_by_hand() {
    let hard = explained(SIX, &["-C", "inf"]);
    assert_column(&hard, "w", "weight", &[0.5, 0.5]);
    assert_near(number(&hard["b"]), -2.0, 1e-4);
    assert_column(&hard, "points", "alpha", &[0.25, 0.0, 0.0, 0.25, 0.0, 0.0]);
    assert_column(&hard, "points", "margin", &[1.0, 1.5, 1.5, 1.0, 1.5, 1.5]);
    assert_eq!(
        roles(&hard),
        ["free", "none", "none", "free", "none", "none"]
    );

    // f = x/2 with slacks of 1/2 at -1 and 1, whose alphas of 1/8 give half of w. The outer two give the rest.
    let soft = explained("x,label\n-2,no\n-1,no\n1,yes\n2,yes\n", &["-C", "0.125"]);
    assert_column(&soft, "points", "alpha", &[0.0625, 0.125, 0.125, 0.0625]);
    assert_column(&soft, "points", "slack", &[0.0, 0.5, 0.5, 0.0]);
    assert_eq!(roles(&soft), ["free", "bounded", "bounded", "free"]);

    // The flattest line within 1/2 of (0, 0) and (2, 2).
    let tube = explained(
        "x,y\n0,0\n1,1\n2,2\n",
        &["--loss", "epsilon-insensitive", "--epsilon", "0.5"],
    );
    assert_column(&tube, "points", "residual", &[-0.5, 0.0, 0.5]);
    assert_column(&tube, "points", "alpha", &[-0.25, 0.0, 0.25]);
    assert_eq!(
        explained(SIX, &["--kernel", "rbf(gamma=1)"])["w"],
        Value::Null
    );
}

#[test]
fn a_larger_problem_is_written_out_when_asked() {
    let data = SIX.to_owned() + &"5,5,yes\n".repeat(15);
    assert_eq!(explained(&data, &[]), Value::Null);
    assert_eq!(roles(&explained(&data, &["--explain"])).len(), 21);
}

/// A feature's name, read as a formula at (a, b).
fn value_of(name: &str, [a, b]: [f64; 2]) -> f64 {
    let square = a * a + b * b;
    let factor = |text: &str| match text {
        "a" => a,
        "b" => b,
        "|x|²" => square,
        "exp(-0.25|x|²)" => (-0.25 * square).exp(),
        _ if text.starts_with('√') => value_of(&text['√'.len_utf8()..], [a, b]).sqrt(),
        _ => match [("/|x|", 0), ("²", 2), ("³", 3), ("^4", 4)]
            .iter()
            .find(|(end, _)| text.ends_with(end))
        {
            Some((end, 0)) => value_of(text.trim_end_matches(end), [a, b]) / square.sqrt(),
            Some((end, power)) => value_of(text.trim_end_matches(end), [a, b]).powi(*power),
            None => text.parse().unwrap_or_else(|_| panic!("{name}")),
        },
    };
    name.split('·').map(factor).product()
}

#[test]
fn the_names_of_mapped_features_are_their_formulas() {
    let rows = [
        [1.0, 0.5],
        [-0.7, 1.2],
        [0.3, -1.1],
        [1.5, 1.3],
        [-1.2, -0.4],
    ];
    let lines = rows
        .iter()
        .zip(["p", "q", "q", "p", "p"])
        .map(|([a, b], label)| format!("{a},{b},{label}\n"));
    let data = "a,b,label\n".to_owned() + &lines.collect::<String>();
    for kernel in [
        "linear",
        "circle_map",
        "cosine_map",
        "quadratic_map",
        "poly_map(degree=3, gamma=0.5, coef0=2)",
        "poly_map(degree=2, coef0=0)",
        "taylor_map(gamma=0.25, order=4)",
        "3*(2*quadratic_map + 1) + circle_map + 0.5*linear",
    ] {
        let found = explained(&data, &["--kernel", kernel, "--no-bias"]);
        let at = |row: [f64; 2]| {
            let terms = found["w"].as_array().unwrap().iter();
            terms
                .map(|term| {
                    number(&term["weight"]) * value_of(term["feature"].as_str().unwrap(), row)
                })
                .sum::<f64>()
        };
        assert_column(&found, "points", "f", &rows.map(at));
    }
    let words = explained(
        "text,label\ngood film,yes\nbad film,no\n",
        &["--kernel", "bow", "--column", "text"],
    );
    let names: Vec<_> = words["w"]
        .as_array()
        .unwrap()
        .iter()
        .map(|term| &term["feature"])
        .collect();
    assert_eq!(names, ["good", "film", "bad"]);
}

#[test]
fn every_kind_of_problem_has_a_picture() {
    let scratch = Scratch::new();
    scratch.file("two.csv", SIX.to_owned() + "3.5,3.5,no\n");
    scratch.file("three.csv", SIX.to_owned() + "0,4,maybe\n0,5,maybe\n");
    scratch.file("line.csv", "x,y\n0,0\n1,1\n2,2\n3,9\n");
    for (line, words) in [
        (
            "solve two.csv",
            &["free support", "bounded support", "slacks", "margins"][..],
        ),
        (
            "train two.csv",
            &["free support", "bounded support", "slacks", "margins"],
        ),
        (
            "train three.csv",
            &["class maybe", "boundary", "free support"],
        ),
        ("train three.csv --test three.csv", &["true label"]),
        (
            "solve line.csv --loss epsilon-insensitive",
            &["tube", "slacks", "bounded support"],
        ),
        ("train builtin:diabetes --loss squared", &["y = f(x)"]),
        ("solve builtin:ionosphere", &["row", "slacks", "f = 1"]),
        ("train builtin:iris", &["true label"]),
    ] {
        for file in ["rule.svg", "rule.pdf"] {
            scratch.json(&line.split(' ').chain(["--plot", file]).collect::<Vec<_>>());
        }
        let drawn = fs::read_to_string(scratch.path("rule.svg")).unwrap();
        assert!(words.iter().all(|word| drawn.contains(word)), "{line}");
        assert!(
            fs::read(scratch.path("rule.pdf"))
                .unwrap()
                .starts_with(b"%PDF")
        );
    }
    scratch
        .run(&["solve", "two.csv", "--plot", "rule.eps"])
        .assert_refused(&["rule.eps", ".pdf"]);
}
