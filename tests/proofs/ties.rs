//! `verify --data` and `--model`: a proof is about the data and the model that the user holds.

use dualgap::{Dataset, Limits, Model, Scaling, Spec, Verifier, builtin_backend};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::common::{Scratch, in_repository};
use crate::edited;

/// Three classes, a category, weights and a column to leave out.
pub fn table() -> String {
    let row = |i: usize| {
        let [class, colour] = [["ash", "elm", "oak"][i % 3], ["red", "tan"][i / 3 % 2]];
        let x = (i % 3) as f64 + (i * i % 11) as f64 / 7.0;
        format!(
            "{x};{};{colour};{class};{};n{}\n",
            i * 5 % 13,
            1 + i % 2,
            i % 4
        )
    };
    format!(
        "x;y;colour;tree;w;note\n{}",
        String::from_iter((0..24).map(row))
    )
}

pub const READING: [&str; 6] = ["--label", "tree", "--weights", "w", "--ignore", "note"];

pub fn train(scratch: &Scratch, data: &str, options: &[&str]) {
    let files = [
        "train",
        data,
        "--model",
        "model.json",
        "--proof",
        "proof.json",
    ];
    let trained = scratch.json(&[&files, options].concat());
    assert_eq!(trained["verdict"], "certified", "{options:?}");
}

fn verify(scratch: &Scratch, proof: &str, data: &str, model: &str) -> Value {
    let ran = scratch.run(&["verify", proof, "--data", data, "--model", model, "--json"]);
    assert!(ran.status < 2, "{}", ran.stderr);
    let found = ran.json();
    assert_eq!(found["passes"], ran.status == 0);
    found
}

/// Data, and options, of every kind of model.
pub fn cases(scratch: &Scratch) -> Vec<(&'static str, Vec<&'static str>)> {
    scratch.file("trees.csv", table());
    scratch.file("gaps.csv", table().replacen(";5;", ";;", 1));
    scratch.file(
        "k.csv",
        "a,b,c,d,label\n2,1,0,0,u\n1,2,0,0,u\n0,0,2,1,v\n0,0,1,2,v\n",
    );
    scratch.file(
        "texts.csv",
        "text,label\nred fox ran,a\nred hen sat,a\nold dog ran,b\nold cat sat,b\nold red cat,b\n",
    );
    scratch.file(
        "line.svm",
        "1.5 0:1 2:1\n2 0:2\n4.5 0:3 1:1\n5 0:5 2:0.5\n5.25 0:4 1:2\n0 1:1\n",
    );
    let of_trees = |options: &[&'static str]| ("trees.csv", [&READING, options].concat());
    let of_gaps = |options: &[&'static str]| ("gaps.csv", [&READING, options].concat());
    vec![
        of_trees(&[
            "--scale",
            "standard",
            "--kernel",
            "rbf",
            "--class-weights",
            "balanced",
        ]),
        of_trees(&[
            "--scale",
            "minmax",
            "--multiclass",
            "one-vs-rest",
            "--penalised-bias",
            "2",
        ]),
        of_trees(&["--kernel", "rbf(gamma=0.5)", "--nu", "0.4"]),
        of_trees(&["--kernel", "rbf(gamma=0.5)", "-C", "inf"]),
        of_trees(&[
            "--kernel",
            "poly_map(degree=2)",
            "--scale",
            "standard",
            "--probabilities",
        ]),
        of_trees(&["--kernel", "laplacian(gamma=0.5)", "--task", "svdd"]),
        of_gaps(&["--missing", "drop"]),
        of_gaps(&["--missing", "impute", "--kernel", "rbf(gamma=0.1)"]),
        ("k.csv", vec!["--kernel", "precomputed"]),
        ("texts.csv", vec!["--kernel", "bow"]),
        (
            "texts.csv",
            vec![
                "--kernel",
                "gaussian(spectrum(length=2), gamma=0.1) + subsequence(length=2)",
            ],
        ),
        ("line.svm", vec!["--loss", "squared", "--lambda", "0"]),
        (
            "line.svm",
            vec![
                "--loss",
                "epsilon-insensitive",
                "--nu",
                "0.5",
                "--kernel",
                "rbf(gamma=0.2)",
            ],
        ),
    ]
}

#[test]
fn every_kind_of_model_is_tied_to_its_proof_and_its_data() {
    let scratch = Scratch::new();
    for (data, options) in cases(&scratch) {
        train(&scratch, data, &options);
        let found = verify(&scratch, "proof.json", data, "model.json");
        assert_eq!(found["passes"], true, "{options:?}: {found}");
        assert_eq!(
            scratch
                .run(&["verify", "proof.json", "--model", "model.json"])
                .status,
            0
        );
        let text = std::fs::read_to_string(scratch.path(data)).unwrap();
        let other = text
            .replacen("old cat", "odd cat", 1)
            .replacen("0,0,2,1", "0,0,3,1", 1);
        scratch.file(
            data,
            other
                .replacen(";10;", ";11;", 1)
                .replacen("0:3", "0:3.5", 1),
        );
        let found = verify(&scratch, "proof.json", data, "model.json");
        assert!(
            found["data"]["tied"] == false && found["model"]["tied"] == true,
            "{options:?}: {found}"
        );
        scratch.file(data, text);
    }
}

#[test]
fn other_rows_labels_and_weights_are_noticed() {
    let scratch = Scratch::new();
    scratch.file("trees.csv", table());
    train(
        &scratch,
        "trees.csv",
        &[&READING[..], &["--scale", "standard"]].concat(),
    );
    let found = verify(&scratch, "proof.json", "trees.csv", "model.json");
    assert_eq!(
        found["data"]["detail"],
        "all 24 rows; labels from `tree`; weights from `w`; without `note`; standard scaling"
    );
    assert!(found["samples"] == 24 && found["parts"][2]["rows"] == 16);
    let digest = Sha256::digest(std::fs::read(scratch.path("proof.json")).unwrap());
    assert_eq!(
        found["sha256"],
        String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")))
    );

    for (other, cause) in [
        (
            table() + "1;1;red;ash;1;n\n",
            "24 rows, and the data give 25",
        ),
        (table().replacen(";5;", ";5.000000001;", 1), "row 2 is not"),
        (table().replacen("red;elm", "red;ash", 1), "label of row 2"),
        (table().replacen("red;elm", "red;oak", 1), "are not the 15"),
        (table().replace("oak", "yew"), "`yew` against `ash`"),
        (table().replacen("elm;2", "elm;3", 1), "weight of row 2"),
        (table().replacen("x;y", "y;x", 1), "other columns"),
        (table().replacen("tree", "kind", 1), "tree"),
    ] {
        scratch.file("other.csv", other);
        let found = verify(&scratch, "proof.json", "other.csv", "model.json");
        let detail = found["data"]["detail"].as_str().unwrap();
        assert!(
            found["passes"] == false && detail.contains(cause),
            "{cause}: {detail}"
        );
        assert!(
            found["conclusion"]
                .as_str()
                .unwrap()
                .contains("NOT TIED to the given data")
        );
    }
    scratch
        .run(&["verify", "proof.json", "--data", "absent.csv"])
        .assert_refused(&["absent.csv"]);
}

#[test]
fn held_out_rows_are_counted() {
    let scratch = Scratch::new();
    let spec = Spec::default().with_scaling(Scaling::Standard);
    let (data, _) = spec
        .hold_out(Dataset::read("builtin:iris").unwrap(), 0.2, 7)
        .unwrap();
    let backend = builtin_backend("auto").unwrap();
    let (model, proof) = spec
        .train_with_proof(&data, &*backend, &Limits::default())
        .unwrap();
    model.save(scratch.path("model.json")).unwrap();
    proof.save(scratch.path("proof.json")).unwrap();
    let found = verify(&scratch, "proof.json", "builtin:iris", "model.json");
    let detail = found["data"]["detail"].as_str().unwrap();
    assert!(
        found["passes"] == true && detail.starts_with("120 of 150 rows, with 30 held out"),
        "{found}"
    );
}

/// The JSON pointer of each number, text and flag.
fn leaves(json: &Value, at: String) -> Vec<String> {
    let below = |(key, value): (String, &Value)| leaves(value, format!("{at}/{key}"));
    match json {
        Value::Null => Vec::new(),
        Value::Array(all) => (0..)
            .map(|k: usize| k.to_string())
            .zip(all)
            .flat_map(below)
            .collect(),
        Value::Object(all) => all
            .keys()
            .cloned()
            .zip(all.values())
            .flat_map(below)
            .collect(),
        _ => vec![at],
    }
}

fn alter(leaf: &mut Value) {
    *leaf = match &*leaf {
        Value::Number(whole) if whole.is_u64() => json!(whole.as_u64().unwrap() + 1),
        Value::Number(number) => json!(number.as_f64().unwrap() * 1.001 + 1e-3),
        Value::Bool(flag) => json!(!flag),
        text => json!(format!("{}2", text.as_str().unwrap())),
    };
}

/// Alters each field of the model in turn. Whatever still ties must predict what the model did.
#[test]
fn a_model_that_ties_predicts_with_the_proved_function() {
    let scratch = Scratch::new();
    scratch.file("trees.csv", table());
    for options in [
        &["--kernel", "rbf", "--nu", "0.4"][..],
        &["--penalised-bias", "1"],
    ] {
        train(
            &scratch,
            "trees.csv",
            &[&READING, &["--scale", "standard"][..], options].concat(),
        );
        let predictions = |model: &Model| {
            let found = model
                .predict(&model.read(scratch.path("trees.csv")).ok()?)
                .ok()?;
            Some(format!("{:?} {:?}", found.labels(), found.values()))
        };
        let model = Model::load(scratch.path("model.json")).unwrap();
        let json: Value = serde_json::from_slice(&model.to_bytes().unwrap()).unwrap();
        let mut noticed = 0;
        for pointer in leaves(&json, String::new()) {
            let mut json = json.clone();
            alter(json.pointer_mut(&pointer).unwrap());
            let Ok(altered) = Model::from_bytes(json.to_string().as_bytes()) else {
                continue;
            };
            let verifier = Verifier::new().with_model(altered.clone());
            if verifier
                .verify(scratch.path("proof.json"))
                .unwrap()
                .passes()
            {
                assert_eq!(predictions(&altered), predictions(&model), "{pointer}");
            } else {
                noticed += 1;
            }
        }
        assert!(noticed > 30, "{noticed}");
    }
}

/// Alters each field of the proof in turn. What may pass is a remark, a weaker claim, or another true one: a greater C where no
/// row is at its bound, or a dual point whose excess the checker takes off again.
#[test]
fn an_altered_proof_is_noticed() {
    let scratch = Scratch::new();
    let proof = in_repository("tests/fixtures/tied/proof-3.json");
    let json: Value = serde_json::from_slice(&std::fs::read(&proof).unwrap()).unwrap();
    scratch.file("proof.json", json.to_string());
    let model = Model::load(in_repository("tests/fixtures/tied/model.json")).unwrap();
    let verifier = Verifier::new()
        .with_model(model)
        .with_data_file(in_repository("tests/fixtures/tied/trees.csv"));
    assert!(verifier.verify(&proof).unwrap().passes());
    for pointer in leaves(&json, String::new()) {
        edited(&scratch, "proof.json", "altered.json", |json| {
            alter(json.pointer_mut(&pointer).unwrap())
        });
        if verifier
            .verify(scratch.path("altered.json"))
            .is_ok_and(|found| found.passes())
        {
            let remarks = [
                "/program",
                "/expression",
                "/name",
                "/gap",
                "/problem/C",
                "/solution/alpha/",
                "/origin/options/",
                "/origin/reading/",
                "/origin/columns/",
            ];
            assert!(
                remarks.iter().any(|remark| pointer.contains(remark)),
                "{pointer}"
            );
        }
    }
}

#[test]
fn earlier_versions_verify_and_cannot_be_tied() {
    let scratch = Scratch::new();
    for version in [1, 2] {
        let proof = in_repository(&format!("crates/check/tests/fixtures/proof-{version}.json"));
        let alone = scratch.run(&["verify", &proof]);
        assert!(
            alone.status == 0 && alone.stdout.contains("cannot be tied"),
            "{}",
            alone.stdout
        );
        let tied = scratch.run(&["verify", &proof, "--data", "builtin:iris"]);
        assert!(
            tied.status == 1 && tied.stdout.contains(&format!("version {version}")),
            "{}",
            tied.stdout
        );
    }
}

#[test]
fn a_repaired_matrix_is_not_what_the_model_predicts_with() {
    let scratch = Scratch::new();
    scratch.file(
        "k.csv",
        "a,b,c,label\n1,0.9,0.1,u\n0.9,1,0.9,v\n0.1,0.9,1,u\n",
    );
    train(
        &scratch,
        "k.csv",
        &["--kernel", "precomputed", "--repair", "clip"],
    );
    let found = verify(&scratch, "proof.json", "k.csv", "model.json");
    assert!(
        found["data"]["tied"] == true && found["model"]["tied"] == false,
        "{found}"
    );
}
