//! `dualgap export`. HiGHS reads the same files in .ci/checks/adapters.sh.

use std::fs;

use crate::common::{Scratch, in_repository};

fn exported(options: &[&str]) -> String {
    let scratch = Scratch::new();
    scratch.file("three.csv", "x,weight,label\n1,1,-1\n9,0,1\n3,2,1\n");
    scratch.json(
        &[
            &[
                "export",
                "three.csv",
                "--weights",
                "weight",
                "-C",
                "5",
                "--to",
                "qp.mps",
            ],
            options,
        ]
        .concat(),
    );
    fs::read_to_string(scratch.path("qp.mps")).unwrap()
}

#[test]
fn each_form_is_its_fixture() {
    let tube = [
        "--form",
        "primal",
        "--loss",
        "epsilon-insensitive",
        "--epsilon",
        "0.25",
    ];
    for (name, options) in [
        ("primal", &["--form", "primal"][..]),
        ("dual", &["--form", "dual"]),
        ("tube", &tube),
    ] {
        assert_eq!(
            exported(options),
            fs::read_to_string(in_repository(&format!("tests/fixtures/mps/{name}.mps"))).unwrap()
        );
    }
}

#[test]
fn what_is_no_convex_qp_or_too_large_is_refused() {
    let scratch = Scratch::new();
    let run = |data: &str, kernel: &str, to: &str| {
        scratch.run(&[
            "export", data, "--kernel", kernel, "--form", "dual", "--to", to,
        ])
    };
    scratch.file("k.csv", "a,b,label\n1,2,1\n2,1,-1\n");
    run("k.csv", "precomputed", "qp.mps").assert_refused(&["k.csv", "semi-definite"]);
    run("k.csv", "linear", "./k.csv").assert_refused(&["--to", "k.csv", "is an input"]);
    run("generator:circles(rows=50000)", "rbf(gamma=1)", "qp.mps")
        .assert_refused(&["50000 rows", "smo"]);
}
