//! The readers' own tests cover each dialect. These see that every command goes through those readers.

use serde_json::json;

use crate::common::{Scratch, assert_near, number};

/// The hulls' nearest points are (0.5, 1) and (1.75, 2.25), and the optimum is 2 over their squared distance.
const OPTIMUM: f64 = 0.64;
const EUROPEAN: &str = "Messung 3\r\n\r\n;a;b;Label\r\n0;0,5;1;nein\r\n1;2,5;1,5;oui\r\n2;0;0;nein\r\n3;0;4;oui\r\n;;;\r\n";
const SPARSE: &str = "-1 0:0.5 1:1\n1 1:1.5 0:2.5\n-1\n1 1:4\n";

#[test]
fn solve_reads_files_and_standard_input() {
    let scratch = Scratch::new();
    let utf16: Vec<u8> = format!("\u{feff}{EUROPEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for content in [
        &utf16,
        SPARSE.as_bytes(),
        include_bytes!("../fixtures/data/two-streams.svm.xz"),
    ] {
        assert_near(
            number(&scratch.json(&["solve", &scratch.file("data", content)])["primal"]),
            OPTIMUM,
            1e-6,
        );
        assert_near(
            number(
                &scratch
                    .run_with_input(&["solve", "-", "--json"], content)
                    .json()["primal"],
            ),
            OPTIMUM,
            1e-6,
        );
    }
}

#[test]
fn predict_reads_another_dialect_than_training_had() {
    let scratch = Scratch::new();
    scratch.json(&[
        "train",
        &scratch.file("european.csv", EUROPEAN),
        "--model",
        "model.json",
    ]);
    let answer = scratch.json(&[
        "predict",
        "model.json",
        &scratch.file("new.tsv", "B\t A\n4.5\t0\n0.5\t0\n"),
    ]);
    assert_eq!(answer["predictions"], json!(["oui", "nein"]));

    scratch.json(&[
        "train",
        &scratch.file("from-zero.svm", SPARSE),
        "--model",
        "model.json",
    ]);
    let answer = scratch.json(&["predict", "model.json", &scratch.file("new.svm", "0 1:4\n")]);
    assert_near(number(&answer["decision"][0]), 1.0, 1e-2);
}

#[test]
fn run_reads_them_too() {
    let scratch = Scratch::new();
    scratch.file("european.csv", EUROPEAN);
    scratch.file(
        "config.toml",
        "solvers = [\"smo\"]\n[[data]]\npath = \"european.csv\"\n",
    );
    scratch.json(&["run", "config.toml", "--out", "out"]);
    let results = std::fs::read(scratch.path("out/results.json")).unwrap();
    let results: serde_json::Value = serde_json::from_slice(&results).unwrap();
    assert_near(
        number(&results["jobs"][0]["metrics"]["primal"]),
        OPTIMUM,
        1e-6,
    );
}

#[test]
fn a_warning_comes_before_the_error_that_it_explains() {
    let scratch = Scratch::new();
    let file = scratch.file("cases.csv", "x,label\n1,Yes\n2,yes\n3,no\n");
    scratch
        .run(&["train", &file])
        .assert_refused(&["`Yes` and `yes`", "--task classes"]);
    scratch
        .run(&["solve", &file, "--task", "classes"])
        .assert_refused(&[
            "warning: ",
            "`Yes` and `yes`",
            "error: ",
            "there are 3 (1 of `Yes`, 1 of `no`, 1 of `yes`)",
        ]);
}

#[test]
fn a_measurement_in_the_last_column_is_a_response_or_a_question() {
    let scratch = Scratch::new();
    let row = |k: usize| {
        format!(
            "{},{},{}.25\n",
            ["b", "m"][k / 10],
            k / 10 * 9 + k % 3,
            k * 7 % 20
        )
    };
    let file = scratch.file(
        "d.csv",
        "diagnosis,radius,texture\n".to_owned() + &String::from_iter((0..20).map(row)),
    );
    for command in ["train", "tune", "gram", "baseline"] {
        scratch
            .run(&[command, &file])
            .assert_refused(&["d.csv", "`texture`", "--label"]);
    }
    let answer = scratch.json(&["train", &file, "--label", "diagnosis", "--test", &file]);
    assert_eq!(answer["test"]["accuracy"], 1.0);
    assert_eq!(answer["notes"][0], "the label is column `diagnosis`");
    let answer = scratch.json(&["train", &file, "--loss", "squared"]);
    assert_eq!(answer["classes"], json!([]));
}

#[test]
fn outliers_are_the_rows_without_the_label_that_training_had() {
    let scratch = Scratch::new();
    let cloud = |centre: f64, label: &str, rows: u32| {
        let row = |k: u32| {
            format!(
                "{},{},{label}\n",
                centre + f64::from(k % 7) / 9.0,
                f64::from(k % 5) / 9.0
            )
        };
        String::from_iter((0..rows).map(row))
    };
    for (usual, fault) in [("0", "1"), ("-1", "1"), ("1", "-1"), ("ok", "broken")] {
        let good = scratch.file("good.csv", format!("a,b,label\n{}", cloud(0.0, usual, 35)));
        let faults = format!("a,b,label\n{}", cloud(9.0, fault, 4));
        let both = scratch.file("both.csv", format!("{faults}0.3,0.2,{usual}\n"));
        let train = [
            "train",
            &good,
            "--task",
            "svdd",
            "--nu",
            "0.1",
            "--model",
            "model.json",
        ];
        assert_eq!(
            scratch.json(&[&train[..], &["--test", &both]].concat())["test"]["accuracy"],
            1.0
        );
        assert_eq!(
            scratch.json(&["predict", "model.json", &both])["test"]["accuracy"],
            1.0
        );
        let answer = scratch.json(&["predict", "model.json", &scratch.file("bad.csv", faults)]);
        assert_eq!(answer["outliers"]["count"], 4);
        let accuracy = if fault == "-1" {
            json!(1.0)
        } else {
            json!(null)
        };
        assert_eq!(answer["test"]["accuracy"], accuracy);
        assert!(answer["test"]["balanced_accuracy"].is_null());
    }
}

/// At so small a C every fold names the large class, so the recalls are 1 and 0.
#[test]
fn a_constant_rule_has_the_balanced_accuracy_of_chance_in_any_folds() {
    let scratch = Scratch::new();
    for (labels, chance) in [
        ("aaaaaaaaaaaaaaaaaabb", 0.5),
        ("aaaaaaaaaaaaaaabbccc", 1.0 / 3.0),
    ] {
        let rows = labels
            .chars()
            .enumerate()
            .map(|(k, label)| format!("{},{label}\n", k % 7));
        let file = scratch.file("d.csv", "x,label\n".to_owned() + &String::from_iter(rows));
        for folds in ["2", "5", "20"] {
            let tune = ["tune", &file, "-C", "1e-4", "--folds", folds, "--metric"];
            let answer = scratch.json(&[&tune[..], &["balanced-accuracy"]].concat());
            assert_near(number(&answer["best"]["score"]), chance, 1e-12);
            for metric in ["f1", "auc", "average-precision"]
                .into_iter()
                .filter(|_| folds != "2")
            {
                scratch
                    .run(&[&tune[..], &[metric]].concat())
                    .assert_refused(&["no row of the class", "--folds"]);
            }
        }
    }
}

#[test]
fn a_model_remembers_how_its_training_file_counted() {
    let scratch = Scratch::new();
    let train = scratch.file("train.svm", "-1 0:1 1:5 2:1\n1 0:5 1:1 2:1\n");
    let test = scratch.file("test.svm", "-1 1:1 2:5\n1 1:5 2:1\n");
    scratch.json(&["train", &train, "--model", "model.json"]);
    for command in [
        &["predict", "model.json", &test][..],
        &["train", &train, "--test", &test],
    ] {
        scratch
            .run(command)
            .assert_refused(&["test.svm", "--first-index 1"]);
        let answer = scratch.json(&[command, &["--first-index", "1"]].concat());
        assert_eq!(answer["test"]["accuracy"], 1.0);
    }
}

#[test]
fn describe_says_what_was_read() {
    let scratch = Scratch::new();
    let file = scratch.file("t.csv", "colour,x,kind\nred,1,a\nblue,2,b\nred,3,a\n");
    let answer = scratch.json(&["describe", &file]);
    assert_eq!(
        (&answer["rows"], &answer["features"]),
        (&json!(3), &json!(3))
    );
    assert_eq!(
        answer["classes"],
        json!([{"label": "a", "rows": 2}, {"label": "b", "rows": 1}])
    );
    let text = scratch.run(&["describe", &file]).stdout;
    assert!(
        text.contains("colour=blue, colour=red, x") && text.contains("the label is column `kind`"),
        "{text}"
    );
}

#[test]
fn test_labels_that_training_never_saw_give_no_silent_score() {
    let scratch = Scratch::new();
    let train = scratch.file("train.csv", "x,label\n0,no\n2,yes\n");
    let (all, some) = (
        scratch.file("all.csv", "0,no.\n2,yes.\n"),
        scratch.file("some.csv", "0,no\n2,maybe\n"),
    );
    scratch
        .run(&["train", &train, "--test", &all])
        .assert_refused(&["all.csv", "`yes.`", "`yes`"]);
    let misspelt = scratch.file("misspelt.csv", "0,no\n2,Yes\n");
    scratch
        .run(&["train", &train, "--test", &misspelt])
        .assert_refused(&["`Yes`", "`yes`"]);
    let ran = scratch.run(&[
        "train",
        &train,
        "--test",
        &some,
        "--model",
        "model.json",
        "--json",
    ]);
    assert!(ran.stderr.contains("no label `maybe`") && ran.json()["test"]["accuracy"] == 0.5);
    let ran = scratch.run(&["predict", "model.json", &all, "--json"]);
    assert!(ran.stderr.contains("warning: no score") && ran.json()["test"].is_null());
    assert_eq!(ran.json()["predictions"], json!(["no", "yes"]));
}

/// The optimum of two points at a distance d is 2 / d^2, with the coefficients 2 / d^2.
#[test]
fn a_libsvm_model_finds_its_rows_by_rounded_values_or_serial_numbers() {
    let scratch = Scratch::new();
    let verdict = |data: &str, kernel: &str, rho: f64, support: &str| {
        let head = format!(
            "svm_type c_svc\nkernel_type {kernel}\nnr_class 2\ntotal_sv 2\nrho {rho}\nlabel 1 -1\nSV\n"
        );
        let (data, model) = (
            scratch.file("data", data),
            scratch.file("model", head + support),
        );
        scratch.json(&["certify", &data, "--libsvm-model", &model])["verdict"].clone()
    };
    for [high, low] in [
        ["3.1234568", "1.1234568"],
        ["3.1234567", "1.1234568"],
        ["3.12346", "1.12346"],
    ] {
        let support = format!("0.5 1:{high}\n-0.5 1:{low}\n");
        assert_eq!(
            verdict(
                "-1 1:1.123456789\n1 1:3.123456789\n1 1:3.1235\n",
                "linear",
                2.123456789,
                &support
            ),
            "certified"
        );
    }
    assert_eq!(
        verdict(
            "1 0:2 1:3 2:9\n-1 0:1 1:1 2:3\n",
            "precomputed",
            2.0,
            "0.5 0:2\n-0.5 0:1\n"
        ),
        "certified"
    );
}

#[test]
fn an_exported_model_has_no_subnormal_number() {
    let scratch = Scratch::new();
    let data = scratch.file("data", "-1 1:1 2:1e-310\n1 1:3\n");
    scratch.json(&[
        "train",
        &data,
        "--kernel",
        "rbf(gamma=1)",
        "--export-libsvm",
        "model",
    ]);
    assert!(
        std::fs::read_to_string(scratch.path("model"))
            .unwrap()
            .contains("1:1.0 2:0.0 ")
    );
}
