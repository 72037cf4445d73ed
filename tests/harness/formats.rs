//! Files of schemas 1 to 3 stay readable, and newer ones are refused.

use std::fs;
use std::path::Path;

use crate::lab::Lab;

/// A lab with the stored experiment in out/, and its config.
fn stored() -> Lab {
    stored_as("results-1")
}

fn stored_as(name: &str) -> Lab {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name);
    let lab = Lab::with(&fs::read_to_string(fixture.join("config.toml")).unwrap());
    lab.write(
        "out/experiment.json",
        fs::read(fixture.join("experiment.json")).unwrap(),
    );
    for kind in ["records", "reviews", "solutions"] {
        for file in fs::read_dir(fixture.join(kind))
            .unwrap()
            .map(Result::unwrap)
        {
            lab.write(
                &format!("out/{kind}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
    }
    lab
}

#[test]
fn a_folder_of_schema_1_opens() {
    let lab = stored();
    lab.json("report out");
    let verdicts: Vec<_> = lab
        .jobs("out")
        .iter()
        .map(|job| job["verdict"].clone())
        .collect();
    assert_eq!(verdicts, ["certified", "certified", "failed"]);
    assert_eq!(lab.results("out")["agreement"][0]["finding"], "agree");
    assert_eq!(lab.json("run lab.toml --dry-run")["jobs"]["total"], 3);
}

#[test]
fn the_estimates_of_version_0_1_are_not_verified_until_they_are_run_again() {
    let lab = stored();
    let output = lab.output("verify out");
    let text = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(2), "{text}");
    assert_eq!(
        text.matches("estimated, by version 0.1; run it again")
            .count(),
        2
    );
    lab.json("report out");
    assert!(
        lab.findings("out")
            .contains("The bounds of 2 jobs are estimates")
    );
    lab.json("report out --out copy");
    assert_eq!(lab.files("copy/solutions").len(), 2);

    // The version is part of a job's key, so these are new jobs, and the old records stay beside them.
    assert_eq!(lab.json("run lab.toml --out out")["jobs"]["ran"], 3);
    assert!(!lab.findings("out").contains("estimates"));
    let found = lab.json("verify out");
    assert_eq!([&found["checked"], &found["estimated"]], [2, 2]);
}

#[test]
fn a_folder_of_schema_2_verifies_without_the_page_that_its_version_wrote() {
    let lab = stored_as("results-2");
    assert_eq!(lab.json("verify out")["checked"], 4);
    lab.json("report out");
    assert!(
        lab.findings("out")
            .contains("share of support vectors in 2 of 2")
    );
    lab.edit("out/summary.md", "## Findings", "## In other words");
    assert!(
        lab.json("verify out")["on_trust"]
            .to_string()
            .contains("another version")
    );
    lab.edit("out/results.csv", "converged", "stalled");
    assert_eq!(lab.output("verify out").status.code(), Some(1));
}

#[test]
fn a_folder_of_schema_3_opens_and_is_what_is_written() {
    let lab = stored_as("results-3");
    assert_eq!(lab.json("verify out")["checked"], 1);
    lab.json("report out");
    assert_eq!(lab.jobs("out")[1]["verdict"], "startup_limit");
    lab.json("compare two.svm --solvers smo --out fresh");
    assert!(lab.read("fresh/experiment.json").contains("\"schema\":3"));
}

#[test]
fn a_newer_schema_is_refused() {
    for file in [
        "experiment.json".to_owned(),
        format!("records/{}", stored().files("out/records")[0]),
    ] {
        let lab = stored();
        lab.edit(&format!("out/{file}"), "\"schema\":1", "\"schema\":4");
        let shown = file.replace('/', std::path::MAIN_SEPARATOR_STR);
        lab.refuses("report out", &[&shown, "schema is 4"]);
    }
    Lab::with("schema = 2\nnew_key = 1").refuses("run lab.toml", &["line 1", "schema 1"]);
    Lab::with("").refuses("report .", &["not a folder of results"]);
}
