//! `--proof`, and the bounds in a certificate's JSON.

use crate::common::{Scratch, number};

fn holds(scratch: &Scratch, name: &str) -> bool {
    dualgap_check::check_path(scratch.path(name).as_ref(), &|_| {}).unwrap().holds()
}

#[test]
fn the_bounds_enclose_a_known_optimum_and_stand_in_the_file() {
    let scratch = Scratch::new();
    scratch.file("line.svm", "-1 1:1\n1 1:3\n");
    let solved = scratch.json(&["solve", "line.svm", "-C", "10", "--proof", "solved.json"]);
    assert!(number(&solved["proved"]["lower"]) <= 0.5 && 0.5 <= number(&solved["proved"]["upper"]));
    let file: serde_json::Value = serde_json::from_slice(&std::fs::read(scratch.path("solved.json")).unwrap()).unwrap();
    assert_eq!(
        [&file["lower"], &file["upper"], &file["solution"]],
        [&solved["proved"]["lower"], &solved["proved"]["upper"], &solved["solution"]]
    );

    scratch.file("answer.json", r#"{"weights": [2]}"#);
    let judged =
        scratch.json(&["certify", "line.svm", "-C", "10", "--solution", "answer.json", "--proof", "judged.json"]);
    assert!(judged["verdict"] == "uncertified" && holds(&scratch, "solved.json") && holds(&scratch, "judged.json"));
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
        assert!((0..3).all(|p| file["parts"][p]["upper"] == trained["parts"][p]["certificate"]["proved"]["upper"]));
        assert!(trained["verdict"] == "certified" && holds(&scratch, "wine.json"));
    }
}
