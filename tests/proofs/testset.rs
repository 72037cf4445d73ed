//! The standard test set and its shipped optima.

use crate::common::{Scratch, json, number};

#[test]
fn every_problem_has_a_narrow_enclosure() {
    let (listed, config) = (
        json(&["testset", "--list"]),
        include_str!("../../experiments/testset.toml"),
    );
    let problems = listed["problems"].as_array().unwrap();
    assert!(problems.len() >= 60 && problems.len() == config.matches("[[data]]").count());
    for optimum in problems.iter().map(|problem| &problem["optimum"]) {
        assert!(
            (0.0..=1e-7).contains(&(1.0 - number(&optimum["lower"]) / number(&optimum["upper"]))),
            "{optimum}"
        );
    }
}

#[test]
fn an_export_proves_the_shipped_optima_again() {
    let (scratch, only) = (
        Scratch::new(),
        "iris,wine,promoters-spectrum,gaussians-all-bounded,orange-quintic",
    );
    assert_eq!(
        scratch.json(&["testset", "--only", only, "--export", "set"])["too_large"],
        serde_json::json!([])
    );
    for shipped in json(&["testset", "--only", only, "--list"])["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|problem| &problem["optimum"])
    {
        let stem = format!("set/{}", shipped["name"].as_str().unwrap());
        let checked = scratch.json(&["verify", &format!("{stem}.proof.json")]);
        let own = &checked["parts"][0]["proved"];
        assert!(
            checked["holds"] == true
                && number(&own["lower"]) <= number(&shipped["upper"])
                && number(&shipped["lower"]) <= number(&own["upper"]),
            "{stem}"
        );
        assert!(
            std::fs::read(scratch.path(&format!("{stem}.npz")))
                .unwrap()
                .starts_with(b"PK")
        );
    }
}

#[test]
fn an_outside_solver_is_ranked_beside_ours() {
    let scratch = Scratch::new();
    let ranked = scratch.json(&[
        "testset",
        "--only",
        "iris-setosa",
        "--solvers",
        "smo",
        "--external",
        r#"mine=false "it's""#,
    ]);
    assert!(
        ranked["jobs"]["ran"] == 2 && ranked["departures"] == serde_json::json!([]),
        "{ranked}"
    );
    assert!(
        std::fs::read_to_string(scratch.path("results/testset/results.json"))
            .unwrap()
            .contains(r#""mine""#)
    );
    scratch
        .run(&["testset", "--only", "wbdc-linear"])
        .assert_refused(&["--only", "wdbc-linear"]);
}
