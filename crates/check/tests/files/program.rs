//! The program's exit status and last line.

use std::path::Path;
use std::process::Command;

use super::*;

/// The status, and all that it printed.
fn run(test: &str, files: &[String], flags: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_dualgap-check"));
    for (k, contents) in files.iter().enumerate() {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{test}-{k}.json"));
        std::fs::write(&path, contents).unwrap();
        command.arg(path);
    }
    let done = command.args(flags).output().unwrap();
    let text = String::from_utf8([done.stderr, done.stdout].concat()).unwrap();
    (done.status.code().unwrap(), text)
}

#[test]
fn the_program_tells_by_its_status() {
    let run = |contents: String, flags: &[&str]| run("status", &[contents], flags);
    let (status, text) = run(FIXTURE.into(), &[]);
    let last = text.lines().last().unwrap();
    assert!(
        status == 0
            && last.starts_with("Every claim holds. Certified: 3 of 3 parts, to a gap of 1e-"),
        "{text}"
    );

    let (status, text) = run(
        with(&two_points(), json!({"upper": 0.4})).to_string(),
        &["--json"],
    );
    let report: Value = serde_json::from_str(&text).unwrap();
    assert!(status == 1 && report["parts"][0]["upper"]["finding"] == "false");

    let loose = with(
        &two_points(),
        json!({"verdict": "uncertified", "solution/weights": [1.01], "solution/bias": -2.02, "upper": 0.6}),
    );
    let status = |flags: &[&str]| run(loose.to_string(), flags).0;
    assert_eq!([status(&[]), status(&["--bounds-only"])], [1, 0]);
    assert_eq!(
        [status(&["--gap", "0.01"]), status(&["--gap", "0.02"])],
        [1, 0]
    );
    for flags in [
        &["--jsno"][..],
        &["--gap"],
        &["--gap", "1"],
        &["--gap", "nan"],
        &["--bounds-only", "--gap", "0.1"],
    ] {
        assert_eq!(status(flags), 2, "{flags:?}");
    }
    let (status, text) = run("{".into(), &[]);
    assert!(status == 2 && text.contains("status-0.json") && text.contains("line 1"));
}

#[test]
fn the_worst_of_many_files_sets_the_status() {
    let good = two_points().to_string();
    let forged = with(&two_points(), json!({"upper": 0.4})).to_string();
    for (files, expected, passed) in [
        ([good.clone(), good.clone(), FIXTURE.into()], 0, 3),
        ([forged.clone(), good.clone(), good.clone()], 1, 2),
        (["{".into(), forged, good], 2, 1),
    ] {
        let (status, text) = run("many", &files, &[]);
        assert_eq!(status, expected, "{text}");
        assert!(
            text.ends_with(&format!("{passed} of 3 files pass.\n")),
            "{text}"
        );
    }
}
