//! `solve`, `compare` and `certify`, on x = 1 (-) and x = 3 (+), where w = 1, b = -2 and alpha = 1/2.

use std::process::{Command, Stdio};

use serde_json::json;

use crate::common::{PROGRAM, Scratch, assert_near, dualgap, json, number};

fn two_points() -> Scratch {
    let scratch = Scratch::new();
    scratch.file("two.csv", "x,label\n3,yes\n1,no\n");
    scratch
}

#[test]
fn the_text_has_the_whole_certificate() {
    let scratch = two_points();
    scratch.file("exact.json", r#"{"alpha": [0.5, 0.5]}"#);
    let ran = scratch.run(&["certify", "two.csv", "-C", "4", "--solution", "exact.json"]);
    let text = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "positive `yes` (1)",
        "C = 4 (lambda = 0.25)",
        "verdict certified",
        "primal 0.5 in the lambda form 0.125",
        "bias -2;",
        "margin 1 to each side",
        "2 vectors: 2 free",
        "stationarity",
        "equality 0",
        "complementary slackness 0",
    ] {
        assert!(text.contains(expected), "{expected:?} is not in {text}");
    }
    assert_eq!(ran.status, 0);
}

#[test]
fn certify_takes_what_solve_prints_and_ends_with_1_on_a_wrong_answer() {
    let scratch = two_points();
    let solved = scratch.run(&["solve", "two.csv", "--json"]).stdout;
    assert_eq!(
        scratch
            .run_with_input(
                &["certify", "two.csv", "--solution", "-"],
                solved.as_bytes()
            )
            .status,
        0
    );
    let ran = scratch.run_with_input(
        &["certify", "two.csv", "--solution", "-", "--json"],
        br#"{"alpha": [0.4, 0.4]}"#,
    );
    assert_eq!(
        (ran.status, &ran.json()["verdict"]),
        (1, &json!("uncertified"))
    );
    scratch.file("cut.json", "{\"alpha\":\n[0.5,");
    scratch
        .run(&["certify", "two.csv", "--solution", "cut.json"])
        .assert_refused(&["cut.json", "line 2"]);
}

#[test]
fn the_options_reach_the_problem() {
    let scratch = two_points();
    // Without a bias the best w is 1/3, where only x = 1 pays. At C = 0.1 and a weight of 2, both alpha are 0.1.
    for (options, primal) in [
        ("--no-bias", 1.0 / 18.0 + 4.0 / 3.0),
        ("-C 0.1 --class-weights yes=2", 0.18),
        ("--scale minmax", 0.5),
    ] {
        let arguments: Vec<&str> = ["solve", "two.csv"]
            .into_iter()
            .chain(options.split(' '))
            .collect();
        assert_near(number(&scratch.json(&arguments)["primal"]), primal, 1e-5);
    }
}

#[test]
fn a_setting_reaches_only_the_solver_that_it_names() {
    let options = [
        "--solvers",
        "smo,clarabel-dual",
        "--set",
        "clarabel.max_iter=2",
        "--test-fraction",
        "0.25",
    ];
    let answer = json(&[&["compare", "generator:moons(rows=80)"], &options[..]].concat());
    assert_eq!(answer["runs"][0]["verdict"], "certified");
    assert_eq!(
        (
            &answer["runs"][1]["verdict"],
            &answer["runs"][1]["iterations"]
        ),
        (&json!("uncertified"), &json!(2))
    );
    assert_eq!(
        (&answer["agreement"], &answer["held_out_rows"]),
        (&json!("inconclusive"), &json!(20))
    );
    assert!(number(&answer["pairs"][0]["distance"]) <= number(&answer["pairs"][0]["bound"]));
}

#[test]
fn a_backend_that_declines_is_listed_with_its_reason() {
    let answer = two_points().json(&["compare", "two.csv", "-C", "inf"]);
    assert_eq!(
        (&answer["declined"][0]["solver"], &answer["agreement"]),
        (&json!("subgradient"), &json!("agree"))
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for arguments in [
        &["solve", "generator:moons"][..],
        &["solve", "generator:moons", "--json"],
        &["completions", "zsh"],
        &["--help"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = Command::new(PROGRAM)
            .args(arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert!(
            ended.status.success() && ended.stderr.is_empty(),
            "{ended:?}"
        );
    }
}

#[test]
fn completions_know_the_options() {
    assert!(
        dualgap(&["completions", "bash"])
            .stdout
            .contains("--class-weights")
    );
}
