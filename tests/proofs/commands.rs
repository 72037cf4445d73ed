//! `--proof`, and the bounds in a certificate's JSON.

use crate::common::{Scratch, number};

fn holds(scratch: &Scratch, name: &str) -> bool {
    dualgap_check::check_path(scratch.path(name).as_ref(), &|_| {})
        .unwrap()
        .holds()
}

#[test]
fn the_bounds_enclose_a_known_optimum_and_stand_in_the_file() {
    let scratch = Scratch::new();
    scratch.file("line.svm", "-1 1:1\n1 1:3\n");
    let solved = scratch.json(&["solve", "line.svm", "-C", "10", "--proof", "solved.json"]);
    assert!(number(&solved["proved"]["lower"]) <= 0.5 && 0.5 <= number(&solved["proved"]["upper"]));
    let file: serde_json::Value =
        serde_json::from_slice(&std::fs::read(scratch.path("solved.json")).unwrap()).unwrap();
    assert_eq!(
        [&file["lower"], &file["upper"], &file["solution"]],
        [
            &solved["proved"]["lower"],
            &solved["proved"]["upper"],
            &solved["solution"]
        ]
    );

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
        let file: serde_json::Value =
            serde_json::from_slice(&std::fs::read(scratch.path("wine.json")).unwrap()).unwrap();
        assert!(
            (0..3).all(|p| file["parts"][p]["upper"]
                == trained["parts"][p]["certificate"]["proved"]["upper"])
        );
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
    let mut forged: serde_json::Value = serde_json::from_str(&text).unwrap();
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
        serde_json::from_slice::<serde_json::Value>(&std::fs::read(scratch.path(&path)).unwrap())
            .unwrap()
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
        assert!(
            (number(&proof["upper"]) / number(&solution["proved"]["upper"]) - 1.0).abs() < 1e-12
        );
    }
}
