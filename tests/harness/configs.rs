//! What a config means, and what is said about a bad one.

use std::fs;

use serde_json::{Value, json};

use crate::lab::{Lab, TWO_POINTS};

const HEAD: &str = "solvers = [\"smo\"]\n[[data]]\npath = \"two.svm\"\n";

fn planned(lab: &Lab) -> Vec<Value> {
    lab.json("run lab.toml --dry-run")["plan"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn an_error_names_the_line_and_the_nearest_key() {
    let tails: [(&str, &[&str]); 16] = [
        (
            "[problem]\nkernal = \"linear\"",
            &["line 5", "`kernal`", "`kernel`"],
        ),
        ("test_fracton = 0.5", &["line 4", "`test_fraction`"]),
        ("delimiter = \"coma\"", &["line 4", "`comma`"]),
        (
            "[problem]\nkernel = [\n\"linear\",\n\"rbf(gama=1)\"]",
            &["line 7", "gamma"],
        ),
        ("[problem]\nC = [1,\n0]", &["line 6", "above 0"]),
        ("[problem]\nC = nan", &["line 5", "a number"]),
        ("[problem]\nC = []", &["line 5", "empty"]),
        ("[problem]\nC = 1\nlambda = 1", &["line 6", "not both"]),
        (
            "[problem]\nC = { from = 1, to = 10, per_decad = 2 }",
            &["line 5", "`per_decade`"],
        ),
        ("[problem]\nscale = \"standart\"", &["line 5", "`standard`"]),
        (
            "[problem]\nepsilon = 0.5",
            &["line 5", "epsilon-insensitive"],
        ),
        ("[limits]\nseconds = 0", &["line 5", "above 0"]),
        (
            "[[solver]]\nname = \"x\"\nbackend = \"clarabel-dual\"\nsettings = { stok = true }",
            &["line 7", "`stock`"],
        ),
        (
            "[[data]]\npath = \"absent.svm\"",
            &["line 5", "absent.svm", "DUALGAP_DATA"],
        ),
        (
            "[[data]]\nname = \"two\"\nbuiltin = \"wdbc\"",
            &["two data sets are called `two`"],
        ),
        (
            "[[published]]\nmetric = \"gap\"\nvalue = 1\nwhere = { C = 7 }",
            &["line 7", "`7`"],
        ),
    ];
    for (tail, words) in tails {
        Lab::with(&format!("{HEAD}{tail}\n"))
            .refuses("run lab.toml", &[&["lab.toml"], words].concat());
    }
    Lab::with(&HEAD.replace("smo", "clarabel-duel"))
        .refuses("run lab.toml", &["line 1", "`clarabel-dual`"]);
}

#[test]
fn bad_data_is_refused_by_its_line_before_any_job() {
    let lab = Lab::with(HEAD);
    lab.write("two.svm", "-1 1:1\n+1 1:nan\n");
    lab.refuses("run lab.toml --out out", &["two.svm, line 2"]);
    assert!(!lab.path("out").exists());
    lab.write("two.svm", "+1 1:1\n+1 1:2\n");
    lab.refuses("run lab.toml --out out", &["two.svm", "class"]);
}

#[test]
fn a_grid_past_the_limit_is_refused_before_it_is_built() {
    let range = "{ from = 1e2, to = 1e9, per_decade = 5000 }";
    for config in [
        format!("{HEAD}[problem]\nC = {{ from = 1e-300, to = 1e300, per_decade = 1e15 }}"),
        format!("{HEAD}[problem]\nC = {range}\nn = {range}"),
        format!("repeats = 9223372036854775807\n{HEAD}"),
    ] {
        Lab::with(&config).refuses("run lab.toml --dry-run", &["lab.toml", "100000"]);
    }
}

#[test]
fn ranges_unions_and_settings_multiply_out() {
    let lab = Lab::with(
        r#"seed = [1, 2]
        [[data]]
        path = "two.svm"
        [[problem]]
        C = { from = 1e-3, to = 1e-1, per_decade = 1 }
        [[problem]]
        loss = ["hinge", "epsilon-insensitive"]
        epsilon = [0.1, 0.2]
        C = 0.1
        [[solver]]
        name = "s"
        backend = "smo"
        settings = { stock = [true, false] }"#,
    );
    let jobs = planned(&lab);
    let first = jobs
        .iter()
        .filter(|job| job["solver"] == "s (stock=true)" && job["problem"]["seed"] == 2.0);
    let found: Vec<Value> = first
        .map(|job| json!([job["problem"]["C"], job["problem"]["epsilon"]]))
        .collect();
    assert_eq!(
        json!(found),
        json!([
            [0.001, null],
            [0.01, null],
            [0.1, null],
            [0.1, 0.1],
            [0.1, 0.2]
        ])
    );
    assert_eq!(jobs.len(), 5 * 2 * 2);
    assert!(!lab.path("results").exists());
}

#[test]
fn a_dry_run_lists_refusals() {
    let lab = Lab::with(
        "solvers = [\"smo\", \"subgradient\"]\n[[data]]\npath = \"two.svm\"\n[problem]\nC = inf\nn = [2, 3]",
    );
    let refusals: Vec<String> = planned(&lab)
        .iter()
        .map(|job| job["refusal"].to_string())
        .collect();
    assert_eq!(refusals[0], "null");
    assert!(
        refusals[1].contains("hard margin") && refusals[2].contains("only 2 training rows"),
        "{refusals:?}"
    );
}

#[test]
fn costs_losses_and_weights_reach_the_problem() {
    let lab = Lab::with(
        r#"solvers = "smo"
        [[data]]
        path = "weighted.csv"
        [[problem]]
        lambda = 10
        weights = ["none", "w"]
        [[problem]]
        C = 0.1
        weights = ["none", "w"]
        class_weights = { a = 1.5, b = 1.5 }
        [[problem]]
        C = 0.1
        weights = ["none", "w"]
        loss = "squared-hinge"
        [report]
        details = 0"#,
    );
    lab.write("weighted.csv", "x,w,label\n1,2,a\n3,2,b\n");
    lab.run();
    // The squared hinge: min w^2 / 2 + 2 C (1 - w)^2 = 2 C / (1 + 4 C).
    let (hinge, squared) = (
        |c: f64| 2.0 * c * (1.0 - c),
        |c: f64| 2.0 * c / (1.0 + 4.0 * c),
    );
    let expected = [
        hinge(0.1),
        hinge(0.2),
        hinge(0.15),
        hinge(0.3),
        squared(0.1),
        squared(0.2),
    ];
    assert_eq!(lab.jobs("out").len(), expected.len());
    for (job, expected) in lab.jobs("out").iter().zip(expected) {
        assert!(
            (job["metrics"]["primal"].as_f64().unwrap() - expected).abs() < 1e-6,
            "{job}"
        );
        assert_eq!(job["metrics"]["features"], 1.0);
    }
}

#[test]
fn a_path_is_beside_the_config_and_else_under_the_data_folder() {
    let lab = Lab::with("");
    lab.write("study/a.toml", HEAD.replace("two.svm", "set.svm"));
    lab.write("shelf/set.svm", format!("{TWO_POINTS}+1 1:4\n"));
    let rows = || {
        lab.json("run study/a.toml --out out");
        lab.jobs("out")[0]["metrics"]["rows"].clone()
    };
    assert_eq!(rows(), 3.0);
    lab.write("study/set.svm", TWO_POINTS);
    assert_eq!(rows(), 2.0);
}

#[test]
fn classes_can_be_chosen_and_scored_on_a_test_file() {
    let lab = Lab::with(
        "solvers = \"smo\"\n[[data]]\npath = \"a.csv\"\ntest = \"b.csv\"\nclasses = [1, 2, 3]\npositive = [2, 3]",
    );
    lab.write("a.csv", "x,label\n0,1\n4,2\n5,3\n9,4\n");
    lab.write("b.csv", "x,label\n1,1\n3,1\n3,3\n6,2\n0,4\n");
    lab.run();
    let metrics = &lab.jobs("out")[0]["metrics"];
    assert_eq!(
        [
            &metrics["rows"],
            &metrics["train_error"],
            &metrics["test_error"]
        ],
        [3.0, 0.0, 0.25]
    );
}

#[test]
fn the_shipped_schema_is_the_programs() {
    let shipped = fs::read(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/experiments/schema.json"
    ))
    .unwrap();
    let printed = Lab::with("").output("run --schema").stdout;
    assert!(
        shipped == printed,
        "run: dualgap run --schema > experiments/schema.json"
    );
}

#[test]
fn nu_is_an_axis_in_the_place_of_c() {
    let with = |problem: &str| {
        Lab::with(&format!(
            "solvers = 'smo'\n[[data]]\ngenerator = 'moons(rows=20)'\n[problem]\n{problem}"
        ))
    };
    // C multiplies only nu-SVR.
    let lab = with("nu = [0.2, 0.4]\nloss = ['hinge', 'epsilon-insensitive']\nC = [1, 10, 100]");
    assert_eq!(lab.json("run lab.toml --dry-run")["jobs"]["total"], 8);
    for (problem, cause) in [
        ("nu = [0.5, 1.5]", "at most 1"),
        ("nu = 0.5\nC = 2", "has no C"),
        ("nu = 0.5\nloss = 'squared'", "not the squared loss"),
        (
            "nu = 0.5\nloss = 'epsilon-insensitive'\nepsilon = 1",
            "not both",
        ),
        ("task = 'svdd'\nbias = false", "free bias"),
    ] {
        with(problem).refuses("run lab.toml", &["lab.toml, line", cause]);
    }
}
