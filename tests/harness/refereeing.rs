//! External solvers without a dual point: their verdicts, curves and clocks.
//!
//! On two.svm with C >= 1/2, the function w (x - 2) with w >= 1 is 1 - 1/w^2 from the optimum.

use serde_json::{Value, json};

use crate::common::{assert_near, number};
use crate::lab::{Lab, external};

const HEAD: &str = "data = { path = 'two.svm' }\nreport = { details = 0 }\n";
const EXACT: &str =
    r#"echo '{"weights": [1], "bias": -2, "version": "mine 3.1"}' > $0/answer.json"#;

/// A solver whose w is 1 + `excess`, an expression of awk in `asked`, which is the problem's `key` or else `default`.
fn following(key: &str, default: &str, excess: &str, more: &str) -> String {
    let asked = format!(r#"asked=$(sed -n 's/.*"{key}":\([0-9][^,]*\),.*/\1/p' $1/problem.json)"#);
    let answer = format!(r#"printf "{{\"weights\": [%.17g]{more}}}", 1 + {excess}, asked"#);
    format!(
        "{asked}\necho run >> log\nawk -v asked=${{asked:-{default}}} 'BEGIN {{ {answer} }}' > $1/answer.json"
    )
}

fn assert_curve(job: &Value, excesses: &[f64]) {
    let trace = job["trace"].as_array().unwrap();
    assert_eq!(trace.len(), excesses.len(), "{job}");
    for (point, excess) in trace.iter().zip(excesses) {
        assert_near(number(&point["gap"]), 1.0 - (1.0 + excess).powi(-2), 1e-9);
        assert_eq!(point["own_gap"], 1.0);
    }
}

fn run_script(script: &str, keys: &str) -> (Lab, Value) {
    let lab = Lab::with(&format!(
        "{HEAD}{}{keys}",
        external("mine", "sh mine.sh $0")
    ));
    lab.write("mine.sh", script);
    lab.run();
    let job = lab.jobs("out").remove(0);
    (lab, job)
}

#[test]
fn a_function_alone_is_certified_kept_apart_and_verified() {
    let lab = Lab::with(&format!(
        "repeats = 2\nsolvers = 'smo'\n{HEAD}{}",
        external("mine", EXACT)
    ));
    lab.run();
    let words = |job: &Value| {
        json!([
            job["verdict"],
            job["dual_source"],
            job["own_verdict"],
            job["solver_version"]
        ])
    };
    let jobs = lab.jobs("out");
    assert_eq!(
        words(&jobs[0]),
        json!(["certified", "answer", "certified", null])
    );
    assert_eq!(
        words(&jobs[3]),
        json!(["certified", "referee", "uncertified", "mine 3.1"])
    );
    assert_eq!(lab.files("out/referee").len(), 1);
    assert!(
        lab.findings("out")
            .contains("needed the referee's dual point: mine (1 of its 1)")
    );
    assert_eq!(lab.json("verify out")["checked"], 4);
    let record = format!("out/records/{}.json", jobs[3]["key"].as_str().unwrap());
    lab.edit(
        &record,
        r#""dual_source":"referee""#,
        r#""dual_source":"answer""#,
    );
    lab.json("report out");
    assert_eq!(lab.output("verify out").status.code(), Some(1));
}

#[test]
fn streamed_iterates_are_a_curve_and_a_bad_line_is_named() {
    let line = |w: &str, k: u32| {
        format!(
            r#"echo '{{"weights": [{w}], "iterations": {k}, "seconds": {k}e-6}}' >> $1/trace.jsonl"#
        )
    };
    let script = |second: String| [line("2", 1), second, EXACT.replace("$0", "$1")].join("\n");
    assert_curve(&run_script(&script(line("1.5", 2)), "").1, &[1.0, 0.5, 0.0]);
    for (second, cause) in [
        (line("NaN", 2), "JSON"),
        (line("1, 1", 2), "2 entries"),
        (line("1", 0), "fall"),
    ] {
        let (lab, job) = run_script(&script(second), "");
        assert_eq!(job["verdict"], "certified");
        assert!(
            ["trace.jsonl, line 2", cause]
                .iter()
                .all(|word| lab.findings("out").contains(word)),
            "{job}"
        );
    }
}

#[test]
fn a_long_trace_is_thinned() {
    let lines = r#"seq 20000 | sed 's/.*/{"weights": [2], "iterations": &, "seconds": 0}/' > $1/trace.jsonl"#;
    let job = run_script(&format!("{lines}\n{}", EXACT.replace("$0", "$1")), "").1;
    assert!((100..200).contains(&job["trace"].as_array().unwrap().len()));
}

#[test]
fn a_tolerance_is_tightened_until_the_gap_is_met_or_nothing_is_gained() {
    let offer = r#", \"tolerance\": %g"#;
    let job = run_script(&following("tolerance", "1e-4", "asked", offer), "").1;
    assert_eq!(job["verdict"], "certified");
    assert_curve(&job, &[1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7]);
    let (lab, job) = run_script(
        &following("tolerance", "1e-4", "0.01", offer),
        "curve = 'none'",
    );
    assert_eq!(
        (job["verdict"].as_str(), lab.read("log").lines().count()),
        (Some("uncertified"), 4)
    );
}

#[test]
fn a_black_box_gets_its_curve_from_reruns() {
    let job = run_script(
        &following(
            "max_iterations",
            "8",
            "1 / asked",
            r#", \"iterations\": %d"#,
        ),
        "curve = 'iterations'",
    )
    .1;
    assert_curve(&job, &[1.0, 0.5, 0.25, 0.125]);
    assert_eq!(job["trace"][2]["iteration"], 4);
    let job = run_script(
        &following("gap", "1", "asked / 4", r#", \"seconds\": %g"#),
        "curve = 'gap'",
    )
    .1;
    assert_curve(
        &job,
        &[1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6].map(|gap| gap / 4.0),
    );
}

#[test]
fn a_slow_start_is_off_the_clock_and_a_false_time_is_flagged() {
    let answer = r#"echo '{"weights": [1], "seconds": 1e-6}' > $1/answer.json"#;
    let script = format!("sleep 2.8; echo dualgap: start; sleep 0.5; echo dualgap: stop; {answer}");
    let (lab, job) = run_script(&script, "[limits]\nseconds = 0.7");
    let metrics = &job["metrics"];
    assert_eq!(
        (job["verdict"].as_str(), &metrics["seconds"]),
        (Some("certified"), &metrics["measured_seconds"])
    );
    assert!(number(&metrics["own_seconds"]) < number(&metrics["seconds"]));
    assert!(number(&metrics["seconds"]) < number(&metrics["process_seconds"]));
    assert!(lab.findings("out").contains("differs much"));
}

#[test]
fn a_solver_is_told_the_seed_and_may_decline() {
    let script = r#"cp $1/problem.json .; echo '{"declined": "too small"}' > $1/answer.json"#;
    let lab = Lab::with(&format!(
        "seed = 7\n{HEAD}{}",
        external("mine", "sh mine.sh $0")
    ));
    lab.write("mine.sh", script);
    lab.run();
    assert_eq!(lab.jobs("out")[0]["verdict"], "declined");
    assert!(lab.read("problem.json").contains(r#""seed":7"#));
    assert_eq!(
        lab.shell("dualgap solve two.svm --seed 8 --external 'sh mine.sh'")
            .status
            .code(),
        Some(2)
    );
    assert!(lab.read("problem.json").contains(r#""seed":8"#));
}

#[test]
fn compare_and_train_take_an_external_solver() {
    let lab = Lab::with("");
    lab.write("mine.sh", EXACT.replace("$0", "$1"));
    let json = |line: &str| {
        serde_json::from_slice::<Value>(&lab.shell(&format!("dualgap {line} --json")).stdout)
            .unwrap()
    };
    for out in ["", "--out out"] {
        let found = json(&format!(
            "compare two.svm --solvers smo --external 'mine=sh mine.sh' {out}"
        ));
        let run = &found["runs"][1];
        assert_eq!(
            [&found["agreement"], &run["solver"], &run["dual_source"]],
            ["agree", "mine", "referee"]
        );
    }
    let found = json("train two.svm --external 'sh mine.sh' --proof proof.json");
    assert_eq!(
        [
            &found["verdict"],
            &found["parts"][0]["certificate"]["dual_source"]
        ],
        ["certified", "referee"]
    );
    assert!(
        dualgap_check::check_path(&lab.path("proof.json"), &|_| {})
            .unwrap()
            .holds()
    );
    assert_eq!(
        json("solve two.svm --external 'sh mine.sh' --referee-limit 0")["verdict"],
        "uncertified"
    );
}
