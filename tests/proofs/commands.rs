//! `--proof`, and the bounds in a certificate's JSON.

use serde_json::Value;

use crate::common::{Scratch, number};

fn holds(scratch: &Scratch, name: &str) -> bool {
    dualgap_check::check_path(scratch.path(name).as_ref(), &|_| {})
        .unwrap()
        .holds()
}

#[track_caller]
fn assert_is_a_little_wider(claim: &Value, proved: &Value) {
    let [lower, upper, gap] = ["lower", "upper", "gap"].map(|key| number(&claim[key]));
    assert!(lower < number(&proved["lower"]) && number(&proved["upper"]) < upper);
    assert!(upper - lower <= gap * upper);
}

#[test]
fn the_bounds_enclose_a_known_optimum_and_stand_in_the_file() {
    let scratch = Scratch::new();
    scratch.file("line.svm", "-1 1:1\n1 1:3\n");
    let solved = scratch.json(&["solve", "line.svm", "-C", "10", "--proof", "solved.json"]);
    assert!(number(&solved["proved"]["lower"]) <= 0.5 && 0.5 <= number(&solved["proved"]["upper"]));
    let file: Value =
        serde_json::from_slice(&std::fs::read(scratch.path("solved.json")).unwrap()).unwrap();
    assert_eq!(file["solution"], solved["solution"]);
    assert_is_a_little_wider(&file, &solved["proved"]);

    scratch.file("answer.json", r#"{"weights": [2]}"#);
    let judged = scratch.json(&[
        "certify",
        "line.svm",
        "-C",
        "10",
        "--solution",
        "answer.json",
        "--proof",
        "judged.json",
    ]);
    assert!(
        judged["verdict"] == "uncertified"
            && holds(&scratch, "solved.json")
            && holds(&scratch, "judged.json")
    );
}

#[test]
fn a_model_of_many_classes_has_a_part_for_each_problem() {
    let scratch = Scratch::new();
    for how in ["one-vs-one", "one-vs-rest"] {
        let options = [
            "--kernel",
            "rbf",
            "--scale",
            "standard",
            "--class-weights",
            "balanced",
            "--multiclass",
            how,
            "--proof",
            "wine.json",
        ];
        let trained = scratch.json(&[&["train", "builtin:wine"], &options[..]].concat());
        let file: Value =
            serde_json::from_slice(&std::fs::read(scratch.path("wine.json")).unwrap()).unwrap();
        for p in 0..3 {
            assert_is_a_little_wider(
                &file["parts"][p],
                &trained["parts"][p]["certificate"]["proved"],
            );
        }
        assert!(trained["verdict"] == "certified" && holds(&scratch, "wine.json"));
    }
}

#[test]
fn verify_tells_a_true_file_from_a_forged_and_a_malformed_one() {
    let scratch = Scratch::new();
    scratch.json(&[
        "solve",
        "builtin:wdbc",
        "--scale",
        "standard",
        "--proof",
        "true.json",
    ]);
    let text = std::fs::read_to_string(scratch.path("true.json")).unwrap();
    let mut forged: Value = serde_json::from_str(&text).unwrap();
    forged["upper"] = (0.999 * number(&forged["upper"])).into();
    scratch.file("forged.json", forged.to_string());
    scratch.file("cut.json", &text[..text.len() / 2]);
    let status = |name| scratch.run(&["verify", name]).status;
    assert_eq!(
        ["true.json", "forged.json", "cut.json", "absent.json"].map(status),
        [0, 1, 2, 2]
    );
}

#[test]
fn a_config_can_ask_for_a_proof_of_each_answer() {
    let (scratch, config) = (
        Scratch::new(),
        "solvers = ['smo', 'clarabel-dual']\n[data]\ngenerator = 'moons(rows=40)'\ntest_fraction = 0.25",
    );
    scratch.file("plain.toml", config);
    scratch.file("proved.toml", format!("proof = true\n{config}"));
    scratch.json(&["run", "plain.toml", "--out", "out"]);
    assert_eq!(
        scratch.json(&["run", "proved.toml", "--out", "out"])["jobs"]["reused"],
        2
    );
    let read = |path: String| {
        serde_json::from_slice::<Value>(&std::fs::read(scratch.path(&path)).unwrap()).unwrap()
    };
    for key in read("out/results.json".into())["jobs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|job| job["key"].as_str().unwrap())
    {
        assert!(holds(&scratch, &format!("out/proofs/{key}.json")));
        let [proof, solution] =
            ["proofs", "solutions"].map(|kind| read(format!("out/{kind}/{key}.json")));
        assert_is_a_little_wider(&proof, &solution["proved"]);
    }
}

#[test]
fn verify_succeeds_only_for_what_was_asked() {
    let scratch = Scratch::new();
    let solve = |options: &[&str]| {
        scratch.json(&[&["solve", "builtin:wdbc", "--scale", "standard"], options].concat())
    };
    solve(&["--gap", "1e-2", "--solver", "smo", "--proof", "loose.json"]);
    solve(&[
        "--solver",
        "subgradient",
        "--max-iterations",
        "1",
        "--referee-limit",
        "0",
        "--proof",
        "poor.json",
    ]);
    for (arguments, status) in [
        (&["loose.json"][..], 0),
        (&["loose.json", "--gap", "1e-2"], 0),
        (&["loose.json", "--gap", "1e-12"], 1),
        (&["poor.json"], 1),
        (&["poor.json", "--bounds-only"], 0),
        (&["loose.json", "loose.json"], 0),
        (&["poor.json", "loose.json"], 1),
        (&["poor.json", "loose.json", "--bounds-only"], 0),
        (&["absent.json", "poor.json", "loose.json"], 2),
        (&["loose.json", "--gap", "2"], 2),
        (&["loose.json", "."], 2),
    ] {
        assert_eq!(
            scratch.run(&[&["verify"], arguments].concat()).status,
            status,
            "{arguments:?}"
        );
    }
    let text = scratch.run(&["verify", "loose.json"]).stdout;
    assert!(
        text.ends_with("Certified: 1 of 1 part, to a gap of 1e-2. Nothing is taken on trust.\n"),
        "{text}"
    );
    let both = scratch.json(&["verify", "poor.json", "loose.json"]);
    assert!(both["passes"] == false && both["files"][1]["passes"] == true);
    // A linear problem needs no more than f64.
    assert_eq!(both["files"][1]["parts"][0]["bits"], 53);
}

#[test]
fn a_hard_margins_proof_is_about_the_function_that_was_given() {
    let scratch = Scratch::new();
    scratch.file("line.svm", "-1 1:1\n1 1:3\n");
    for (w, status) in [(1.0, 0), (1000.0, 1), (0.001, 1)] {
        scratch.file(
            "w.json",
            format!(r#"{{"weights": [{w}], "bias": {}}}"#, -2.0 * w),
        );
        scratch.json(&[
            "certify",
            "line.svm",
            "-C",
            "inf",
            "--solution",
            "w.json",
            "--proof",
            "p.json",
        ]);
        assert_eq!(scratch.run(&["verify", "p.json"]).status, status, "{w}");
        assert_eq!(
            scratch.run(&["verify", "p.json", "--gap", "0.1"]).status,
            status,
            "{w}"
        );
        assert_eq!(
            scratch.run(&["verify", "p.json", "--bounds-only"]).status,
            0,
            "{w}"
        );
    }
}

#[test]
fn a_proof_past_the_checkers_limits_is_refused_before_the_solve() {
    let scratch = Scratch::new();
    let rows = String::from_iter((0..2400).map(|i| format!("c{},{i}.5\n", i / 2)));
    scratch.file("many.csv", format!("label,x\n{rows}"));
    // A solver that fails at once would end the run with another message.
    let train = [
        "train",
        "many.csv",
        "--external",
        "false",
        "--proof",
        "p.json",
    ];
    scratch.run(&train).assert_refused(&["objects", "2500000"]);

    scratch.file("line.svm", "-1 1:1\n1 1:3\n");
    let nested = (0..28).fold("linear".to_owned(), |inner, _| {
        format!("0.5*normalize({inner})^2+1")
    });
    let ran = scratch.run(&[
        "solve", "line.svm", "--kernel", &nested, "--proof", "p.json",
    ]);
    ran.assert_refused(&["nesting", "127"]);
    assert!(!scratch.root().join("p.json").exists());
}
