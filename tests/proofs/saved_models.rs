//! `certify --model`: a saved model is judged afresh, whatever its file says of it.

use serde_json::{Value, json};

use crate::common::{Scratch, in_repository, number};
use crate::edited;
use crate::ties::{READING, cases, table, train};

fn certify(scratch: &Scratch, data: &str, model: &str) -> Value {
    let ran = scratch.run(&[
        "certify",
        data,
        "--model",
        model,
        "--proof",
        "again.json",
        "--json",
    ]);
    assert!(ran.status < 2, "{}", ran.stderr);
    assert_eq!(ran.json()["verdict"] == "certified", ran.status == 0);
    ran.json()
}

#[test]
fn every_kind_of_model_is_certified_again() {
    let scratch = Scratch::new();
    for (data, options) in cases(&scratch) {
        train(&scratch, data, &options);
        assert_eq!(
            certify(&scratch, data, "model.json")["verdict"],
            "certified",
            "{options:?}"
        );
        let ran = scratch.run(&[
            "verify",
            "again.json",
            "--data",
            data,
            "--model",
            "model.json",
        ]);
        assert_eq!(ran.status, 0, "{options:?}: {}", ran.stdout);
        edited(&scratch, "model.json", "moved.json", |model| {
            let bias = &mut model["parts"][0]["bias"];
            *bias = json!(number(bias) + 2.0);
        });
        // Beside a penalised bias there is no free one to move.
        let is_free = !options.contains(&"--penalised-bias");
        let expected = if is_free { "uncertified" } else { "failed" };
        assert_eq!(
            certify(&scratch, data, "moved.json")["verdict"],
            expected,
            "{options:?}"
        );
        assert_eq!(
            scratch
                .run(&["verify", "again.json", "--bounds-only"])
                .status,
            0,
            "{options:?}"
        );
    }
}

#[test]
fn the_rows_may_come_in_another_order() {
    let scratch = Scratch::new();
    // The last row repeats the first with another class.
    let table = table() + "0;0;red;elm;1;n\n";
    scratch.file("trees.csv", &table);
    train(
        &scratch,
        "trees.csv",
        &[
            &READING[..],
            &["--kernel", "rbf(gamma=0.5)", "--scale", "standard"],
        ]
        .concat(),
    );
    let mut lines: Vec<&str> = table.lines().collect();
    lines[1..].reverse();
    scratch.file("reversed.csv", lines.join("\n"));
    assert_eq!(
        certify(&scratch, "reversed.csv", "model.json")["verdict"],
        "certified"
    );
    let ran = scratch.run(&[
        "verify",
        "again.json",
        "--data",
        "reversed.csv",
        "--model",
        "model.json",
    ]);
    assert_eq!(ran.status, 0, "{}", ran.stdout);

    scratch.file("fewer.csv", lines[..12].join("\n"));
    scratch.file("renamed.csv", table.replace("oak", "yew"));
    let refused = |arguments: &[&str], words: &[&str]| {
        scratch
            .run(&[&["certify", "--model", "model.json"], arguments].concat())
            .assert_refused(words);
    };
    refused(&["fewer.csv"], &["fewer.csv", "support vector"]);
    refused(&["renamed.csv"], &["classes", "yew"]);
    refused(&["trees.csv", "-C", "3"], &["--model"]);
    refused(&["trees.csv", "--label", "colour"], &["--model"]);
}

#[test]
fn a_models_own_margin_and_gap_are_judged() {
    let scratch = Scratch::new();
    scratch.file("trees.csv", table());
    train(
        &scratch,
        "trees.csv",
        &[
            &READING[..],
            &["--kernel", "rbf(gamma=0.5)", "--nu", "0.4", "--gap", "1e-3"],
        ]
        .concat(),
    );
    assert_eq!(
        certify(&scratch, "trees.csv", "model.json")["asked_gap"],
        1e-3
    );
    edited(&scratch, "model.json", "wide.json", |model| {
        let rho = &mut model["parts"][1]["reading"]["rho"];
        *rho = json!(2.0 * number(rho));
    });
    let found = certify(&scratch, "trees.csv", "wide.json");
    assert!(
        found["parts"][0]["verdict"] == "certified"
            && found["parts"][1]["verdict"] == "uncertified"
    );
    let ran = scratch.run(&[
        "verify",
        "again.json",
        "--bounds-only",
        "--model",
        "wide.json",
    ]);
    assert_eq!(ran.status, 0, "{}", ran.stdout);
}

#[test]
fn the_library_judges_the_stored_model_of_a_fixture() {
    let model = dualgap::Model::load(in_repository("tests/fixtures/tied/model.json")).unwrap();
    let data = model
        .read(in_repository("tests/fixtures/tied/trees.csv"))
        .unwrap();
    let found = model.certify(&data, &dualgap::Limits::default()).unwrap();
    assert_eq!(found.len(), 3);
    for (found, part) in found.iter().zip(model.parts()) {
        assert_eq!(found.verdict(), dualgap::Verdict::Certified);
        assert!((found.primal() / part.certificate().primal.unwrap() - 1.0).abs() < 1e-12);
    }
}
