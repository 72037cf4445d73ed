use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::*;
use crate::certify::Verdict;
use crate::gram::{Shape, VectorGram};
use crate::problem::{Form, Loss};
use crate::solver::{Limits, Outcome, solve};
use crate::vectors::Vectors;

const FIXTURE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../tests/fixtures/protocol-1"
);

/// Runs a shell script in `directory` as the solver of x = 1 (-), 3 (+), 4.5 (+). The folder is its `$0`.
fn run(script: &str, directory: &Path, settings: &Settings, limits: &Limits) -> Outcome {
    let gram = VectorGram::new(
        Arc::new(Vectors::dense(3, 1, vec![1.0, 3.0, 4.5])),
        Shape::Linear,
    );
    let problem = Problem::new(Arc::new(gram), vec![-1.0, 1.0, 1.0], Loss::Hinge, 10.0).unwrap();
    let command = ["sh", "-c", script].map(String::from);
    solve(
        &problem,
        &External::new("mine", &command, directory, settings).unwrap(),
        limits,
    )
    .unwrap()
}

fn plainly(script: &str) -> Outcome {
    run(
        script,
        Path::new(FIXTURE),
        &Settings::new(),
        &Limits::default(),
    )
}

#[test]
fn the_question_is_the_fixture() {
    let (copy, read) = (tempfile::tempdir().unwrap(), |folder: &Path, name| {
        fs::read(folder.join(name)).unwrap()
    });
    run(
        r#"cp "$0"/* ."#,
        copy.path(),
        &Settings::new(),
        &Limits::default(),
    );
    let described =
        |folder| serde_json::from_slice::<Value>(&read(folder, "problem.json")).unwrap();
    let mut expected = described(Path::new(FIXTURE));
    (expected["seed"], expected["trace"], expected["tolerance"]) =
        (json!(0), json!(false), Value::Null);
    assert_eq!(described(copy.path()), expected);
    assert_eq!(
        read(copy.path(), "samples.svm"),
        read(Path::new(FIXTURE), "samples.svm")
    );
}

/// The objective of the fixture's answer, which is certified, for samples that are asked about as the fixture has it.
fn exchanged(protocol: &str, form: Form, points: &[f64], targets: &[f64]) -> f64 {
    let copy = tempfile::tempdir().unwrap();
    let fixture = Path::new(FIXTURE).with_file_name(protocol);
    let samples = Arc::new(Vectors::dense(points.len(), 1, points.into()));
    let gram = Arc::new(VectorGram::new(samples, Shape::Linear));
    let problem = Problem::of(form, gram, targets.into(), None).unwrap();
    fs::copy(fixture.join("answer.json"), copy.path().join("answer.json")).unwrap();
    let command = ["sh", "-c", r#"cp "$0"/* . && cp answer.json "$0""#].map(String::from);
    let solver = External::new("mine", &command, copy.path(), &Settings::new()).unwrap();
    let found = solve(&problem, &solver, &Limits::default())
        .unwrap()
        .certificate;
    assert_eq!(found.verdict, Verdict::Certified);
    for name in ["problem.json", "samples.svm"] {
        assert_eq!(
            fs::read(copy.path().join(name)).unwrap(),
            fs::read(fixture.join(name)).unwrap(),
            "{name}"
        );
    }
    found.primal
}

/// The weight of 0.75 in each class goes to x = 1 and x = 3, so w = 1.5.
#[test]
fn a_problem_with_a_nu_is_asked_in_protocol_2() {
    let form = Form::NuSvc { nu: 0.5 };
    let primal = exchanged("protocol-2", form, &[1.0, 3.0, 4.5], &[-1.0, 1.0, 1.0]);
    assert!((primal + 1.125).abs() < 1e-12);
}

/// Both coefficients are at their cap of 1/2, so w = 1 and each residual is 1.
#[test]
fn the_huber_loss_is_asked_in_protocol_3() {
    let form = Form::at_cost(Loss::Huber(0.5), 0.5, true).unwrap();
    assert_eq!(
        exchanged("protocol-3", form, &[1.0, 3.0], &[0.0, 4.0]),
        1.25
    );
}

#[test]
fn k_is_sent_on_request() {
    let copy = tempfile::tempdir().unwrap();
    run(
        r#"cp "$0"/* ."#,
        copy.path(),
        &Settings::from([("input".into(), json!("kernel"))]),
        &Limits::default(),
    );
    let expected = [1.0, 3.0, 4.5, 3.0, 9.0, 13.5, 4.5, 13.5, 20.25].map(f64::to_le_bytes);
    assert_eq!(
        fs::read(copy.path().join("kernel.f64")).unwrap(),
        expected.as_flattened()
    );
}

#[test]
fn the_fixtures_answer_is_certified() {
    let outcome = plainly(r#"cp answer.json "$0""#);
    assert_eq!(
        (outcome.certificate.verdict, outcome.certificate.primal),
        (Verdict::Certified, 0.5)
    );
    assert_eq!(
        (
            outcome.status,
            outcome.iterations,
            outcome.exchange.unwrap().times.own
        ),
        (Status::Converged, 7, Some(0.25))
    );
}

#[test]
fn a_false_claim_stands_beside_the_verdict() {
    let outcome =
        plainly(r#"echo '{"alpha": [1, 0, 1], "status": "converged"}' > "$0"/answer.json"#);
    assert_eq!(
        (outcome.status, outcome.certificate.verdict),
        (Status::Converged, Verdict::Uncertified)
    );
}

#[test]
fn garbage_is_a_failed_answer_with_its_cause() {
    let answers = [
        ("not json", "line 1"),
        ("[1, 2]", "expected an object"),
        (r#"{"alpha": [1]}"#, "has 1 entries"),
        (r#"{"alpha": [NaN, 0, 0]}"#, "line 1"),
        (r#"{"alpha": "many"}"#, "`alpha`"),
        (r#"{"alpha": [1, 1, 0], "bais": 1}"#, "`bias`"),
        (r#"{"alpha": [1, 1, 0], "seconds": -1}"#, "negative"),
        (r#"{"alpha": [1, 1, 0], "status": "great"}"#, "converged"),
        (r#"{"alpha": [1, 1, 0], "protocol": 4}"#, "protocol 4"),
        (
            r#"{"status": "failed", "message": "no licence"}"#,
            "no licence",
        ),
    ];
    let writers =
        answers.map(|(answer, cause)| (format!(r#"echo '{answer}' > "$0"/answer.json"#), cause));
    let others = [
        ("true", "left no answer.json"),
        ("echo one >&2; echo two >&2; exit 3", "3: two"),
        ("kill -9 $$", "signal"),
    ];
    for (script, cause) in writers
        .into_iter()
        .chain(others.map(|(script, cause)| (script.into(), cause)))
    {
        let found = plainly(&script).certificate;
        assert_eq!(found.verdict, Verdict::Failed, "{script}");
        assert!(
            found.note.as_ref().unwrap().contains(cause),
            "{script}: {:?}",
            found.note
        );
    }
}

#[test]
fn a_hanging_solver_is_ended() {
    let limits = Limits {
        time_limit: Some(0.01),
        ..Limits::default()
    };
    let outcome = run(
        "echo dualgap: start; exec sleep 100",
        Path::new(""),
        &Settings::new(),
        &limits,
    );
    assert_eq!(
        (outcome.status, outcome.certificate.verdict),
        (Status::TimeLimit, Verdict::Failed)
    );
}

#[test]
fn a_solver_that_is_ended_off_its_clock_has_not_met_the_time_limit() {
    let limits = Limits::default().with_time_limit(0.5);
    let settings = Settings::from([("startup_limit".into(), json!(0))]);
    for (script, cause) in [
        ("exec sleep 100", "without having printed"),
        (
            "echo dualgap: start; echo dualgap: stop; exec sleep 100",
            "on its clock",
        ),
    ] {
        let outcome = run(script, Path::new(""), &settings, &limits);
        assert_eq!(outcome.status(), Status::StartupLimit);
        assert!(outcome.detail().unwrap().contains(cause), "{outcome:?}");
    }
}
