//! What is asked of a site, and how its answers are read, with mock commands. `.ci/checks/slurm.sh` has the real ones.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Output;

use serde_json::Value;

use crate::lab::{Lab, MOONS};

/// Submits four problems with two solvers each. Gives the outcome, and the arguments of each call of sbatch.
fn submitted(slurm: &str, sbatch: &str) -> (Output, Vec<String>) {
    let lab = Lab::with(&format!("{MOONS}[slurm]\n{slurm}"));
    let partitions =
        "printf 'Welcome\\nshort* 30:00\\nlong 2-00:00:00\\nhour 1:00:00\\nany infinite\\n'";
    for (name, script) in [
        ("sbatch", format!("echo \"$*\" >> \"$CALLS\"\n{sbatch}")),
        ("sinfo", partitions.into()),
    ] {
        lab.write(&format!("{name}.sh"), script);
        // A file that this process has written may still be open in a child of another test, and could then not be run.
        lab.shell(&format!(
            "mkdir -p bin; (echo '#!/bin/sh'; cat {name}.sh) > bin/{name}"
        ));
        fs::set_permissions(
            lab.path(&format!("bin/{name}")),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
    let mut command = lab.command("run lab.toml --out 100%a --slurm --json");
    let output = command
        .env_clear()
        .env("PATH", lab.path("bin"))
        .env("CALLS", lab.path("calls"))
        .output()
        .unwrap();
    (
        output,
        lab.read("calls").lines().map(String::from).collect(),
    )
}

#[test]
fn a_banner_is_no_refusal() {
    for answer in [
        "echo 17",
        "echo '2026 brings new quotas'; echo '17;cluster'; echo 'Bye'",
        "echo 'Submitted batch job 17'",
    ] {
        let (output, calls) = submitted("", answer);
        assert_eq!(
            serde_json::from_slice::<Value>(&output.stdout).unwrap()["slurm"]["array"],
            "17",
            "{output:?}"
        );
        assert!(calls[1].contains("--dependency=afterany:17 "));
    }
    let (output, calls) = submitted("", "echo 'invalid account' >&2; exit 1");
    assert!(
        String::from_utf8_lossy(&output.stderr).contains("refused the job: invalid account")
            && calls.len() == 1
    );
}

#[test]
fn a_task_has_whole_problems_and_its_log_is_no_pattern() {
    let (_, calls) = submitted("", "echo 1");
    assert!(
        calls[0].contains("--array=1-4 ") && calls[0].contains("/100%%a/slurm/1/task-%a.log "),
        "{calls:?}"
    );
}

#[test]
fn the_default_time_keeps_to_the_partition() {
    // Two jobs of 3 * 376 s, and 10 minutes.
    let cases = [
        ("", "--time=30 "),
        ("partition = 'long'", "--time=48 "),
        ("partition = 'any'", "--time=48 "),
        (
            "partition = 'long'\noptions = ['-p', 'hour,short']",
            "--time=30 ",
        ),
        ("partition = 'hour'\ntasks = 1", "--time=60 "),
        ("time = '5:00:00'", "--time=5:00:00 "),
    ];
    for (slurm, time) in cases {
        let (_, calls) = submitted(slurm, "echo 1");
        assert!(
            calls
                .iter()
                .all(|call| call.contains(time) && call.matches("--time=").count() == 1),
            "{slurm}: {calls:?}"
        );
    }
}

#[test]
fn memory_is_not_asked_for_where_the_site_forbids_it() {
    let site = "case $* in *--mem=*) echo 'sbatch: error: --mem is not allowed here' >&2; exit 1;; esac; echo 1";
    let (output, calls) = submitted("", site);
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stderr).contains("--mem=8500M"),
        "{output:?}"
    );
    assert_eq!(
        calls
            .iter()
            .map(|call| call.contains("--mem="))
            .collect::<Vec<_>>(),
        [true, false, false]
    );
    assert_eq!(submitted("options = ['--mem-per-cpu=2G']", site).1.len(), 2);
    assert_eq!(submitted("memory_mb = 100", site).0.status.code(), Some(2));
}
