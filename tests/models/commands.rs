//! `train`, `predict` and `tune`, as a user runs them.

use std::fs;

use serde_json::json;

use crate::common::{Scratch, assert_near, in_repository, number, numbers};

#[test]
fn a_feature_unseen_in_training_counts_in_the_distance() {
    let scratch = Scratch::new();
    scratch.file("train.svm", "-1 1:0 2:1\n1 1:1 2:1\n");
    scratch.json(&[
        "train",
        "train.svm",
        "--kernel",
        "rbf(gamma=1)",
        "-C",
        "100",
        "--gap",
        "1e-12",
        "--model",
        "m.json",
    ]);
    // By symmetry b = 0, and f(x) = (k(x+, x) - k(x-, x)) / (1 - 1/e), which is 1 at x+.
    for (row, squared_distance) in [
        ("1 1:1 2:1", 0.0),
        ("1 1:1", 1.0),
        ("1 1:1 2:1 700:1.5", 2.25f64),
    ] {
        scratch.file("new.svm", row);
        let decision = numbers(&scratch.json(&["predict", "m.json", "new.svm"])["decision"]);
        assert_near(decision[0], (-squared_distance).exp(), 1e-6);
    }
}

#[test]
fn explicit_features_keep_their_places_in_a_narrower_or_wider_file() {
    let scratch = Scratch::new();
    scratch.file("train.svm", "-1 1:1 3:2\n1 2:1 3:-1\n-1 1:2\n1 1:-1 2:2\n");
    scratch.file("narrow.svm", "1 1:0.5\n");
    scratch.file("wide.svm", "1 1:0.5 2:1 3:1 5:2\n");
    for kernel in [
        "linear",
        "circle",
        "cosine + 2*linear",
        "circle + linear",
        "normalize(linear + 1)",
    ] {
        let decisions = ["clarabel-primal", "clarabel-dual"].map(|solver| {
            scratch.json(&[
                "train",
                "train.svm",
                "--kernel",
                kernel,
                "--loss",
                "squared-hinge",
                "--gap",
                "1e-10",
                "--solver",
                solver,
                "--model",
                "m.json",
            ]);
            ["narrow.svm", "wide.svm"]
                .map(|file| number(&scratch.json(&["predict", "m.json", file])["decision"][0]))
        });
        (0..2).for_each(|file| assert_near(decisions[0][file], decisions[1][file], 1e-3));
    }
}

#[test]
fn columns_are_matched_by_name_and_mistakes_are_counted() {
    let scratch = Scratch::new();
    scratch.file(
        "train.csv",
        "a,b,label\n0,0,\"no, never\"\n0,1,\"no, never\"\n4,0,yes\n4,1,yes\n",
    );
    scratch.file("new.csv", "label,b,a\nyes,0,4\nyes,4,0\nmaybe,0,4\n");
    let trained = scratch.json(&[
        "train",
        "train.csv",
        "--model",
        "m.json",
        "--test",
        "new.csv",
    ]);
    let confusion =
        json!({"labels": ["no, never", "yes", "maybe"], "counts": [[0, 0], [1, 1], [0, 1]]});
    assert_eq!(
        (&trained["test"]["correct"], &trained["test"]["confusion"]),
        (&json!(1), &confusion)
    );
    let ran = scratch.run(&["predict", "m.json", "new.csv"]);
    assert!(
        ran.stdout.starts_with("prediction,decision\nyes,")
            && ran.stdout.contains("\n\"no, never\",-"),
        "{ran:?}"
    );
    assert!(
        ran.stderr.contains("(1 of 3)") && ran.stderr.contains("`maybe` was not seen"),
        "{ran:?}"
    );
}

#[test]
fn a_model_of_version_1_still_predicts() {
    let scratch = Scratch::new();
    scratch.file("new.csv", "size\n0.5\n5\n9.5\n");
    let answer = scratch.json(&[
        "predict",
        &in_repository("tests/fixtures/model-1.json"),
        "new.csv",
    ]);
    assert_eq!(answer["predictions"], json!(["small", "medium", "large"]));
}

/// The unit ball around (1, 0), from a file that counted from 0 and had the label 0 throughout.
#[test]
fn a_model_of_version_3_still_knows_its_first_index_and_its_inliers() {
    let scratch = Scratch::new();
    let model = in_repository("tests/fixtures/model-3.json");
    let answer = scratch.json(&[
        "predict",
        &model,
        &scratch.file("new", "0 0:1.5\n1 0:1 1:2\n"),
    ]);
    assert_eq!(answer["predictions"], json!(["1", "-1"]));
    assert_eq!(answer["test"]["accuracy"], 1.0);
    let shifted = scratch.file("shifted", "0 1:1.5\n".repeat(3));
    scratch
        .run(&["predict", &model, &shifted])
        .assert_refused(&["--first-index"]);
}

#[test]
fn a_model_that_falls_short_is_saved_and_says_so() {
    let scratch = Scratch::new();
    let cut_short = [
        "train",
        "builtin:iris",
        "--solver",
        "smo",
        "--kernel",
        "rbf(gamma=1)",
        "--max-iterations",
        "2",
        "--model",
        "m.json",
    ];
    assert_eq!(scratch.run(&cut_short).status, 1);
    assert!(
        scratch
            .run(&["predict", "m.json", "builtin:iris"])
            .stderr
            .contains("verdict is uncertified")
    );
    assert_eq!(
        scratch.json(&["train", "builtin:iris", "-C", "inf", "--model", "none.json"])["verdict"],
        "not_separable"
    );
    assert!(!scratch.root().join("none.json").exists());
}

#[test]
fn what_would_be_lost_or_misread_is_refused() {
    let scratch = Scratch::new();
    scratch.file("d.svm", "1 1:1\n2 1:2\n3 1:3\n");
    scratch
        .run(&["train", "d.svm", "--model", "./d.svm"])
        .assert_refused(&["overwritten"]);
    scratch
        .run(&["predict", "d.svm", "d.svm"])
        .assert_refused(&["d.svm", "not a model"]);
    for (options, cause) in [
        (["--scale", "minmax"], "svm-scale"),
        (["--kernel", "cosine"], "cosine"),
        (["--multiclass", "one-vs-rest"], "rest"),
    ] {
        scratch
            .run(
                &[
                    &["train", "d.svm", "--export-libsvm", "m.txt"],
                    &options[..],
                ]
                .concat(),
            )
            .assert_refused(&[cause]);
    }
    scratch
        .run(&["train", "builtin:iris", "--export-libsvm", "m.txt"])
        .assert_refused(&["whole number"]);
}

#[test]
fn tune_draws_its_grid_and_trains_its_choice() {
    let scratch = Scratch::new();
    let grid = [
        "--kernel",
        "rbf(gamma={1e-4,2})",
        "--kernel",
        "linear",
        "--lambda",
        "1,100",
    ];
    let answer = scratch.json(
        &[
            &[
                "tune",
                "generator:circles",
                "--plot",
                "grid.svg",
                "--model",
                "m.json",
            ],
            &grid[..],
        ]
        .concat(),
    );
    assert_eq!(
        (
            answer["grid"].as_array().unwrap().len(),
            &answer["best"]["kernel"]
        ),
        (6, &json!("rbf(gamma=2)"))
    );
    assert!(
        fs::read_to_string(scratch.path("grid.svg"))
            .unwrap()
            .contains("rbf(gamma=2)")
    );
    assert_eq!(
        dualgap::Model::load(scratch.path("m.json"))
            .unwrap()
            .kernel()
            .to_string(),
        "rbf(gamma=2)"
    );

    scratch.file(
        "few.csv",
        "x,label\n0,many\n1,many\n2,many\n7,rare\n8,rare\n",
    );
    assert!(
        scratch
            .run(&["tune", "few.csv", "--folds", "3"])
            .stderr
            .contains("`rare` has 2 rows")
    );
}
