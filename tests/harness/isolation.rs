//! A job that crashes, hangs or swells is a row, and leaves no process behind.

#![cfg(target_os = "linux")]

use std::fs;

use crate::lab::{Lab, eventually, external};

/// One child leaves the process group, and one is orphaned too.
const FAMILY: &str = "setsid sleep 600 & echo $! >> ids; (setsid sleep 600 & echo $! >> ids); echo $$ >> ids; exec sleep 600";

fn lab(limits: &str, solver: &str) -> Lab {
    let head = "solvers = [\"bad\", \"smo\"]\n[[data]]\npath = \"two.svm\"\n[report]\ndetails = 0";
    Lab::with(&format!(
        "{head}\n[limits]\n{limits}\n{}startup_limit = 0",
        external("bad", solver)
    ))
}

fn assert_row(lab: &Lab, verdict: &str, cause: &str) {
    lab.run();
    let jobs = lab.jobs("out");
    assert_eq!(
        [&jobs[0]["verdict"], &jobs[1]["verdict"]],
        [verdict, "certified"],
        "{}",
        jobs[0]
    );
    assert!(lab.read("out/report.html").contains(cause), "{}", jobs[0]);
}

fn assert_family_ends(lab: &Lab) {
    assert_eq!(lab.read("ids").lines().count(), 3);
    for id in lab.read("ids").lines() {
        let has_ended = || {
            fs::read_to_string(format!("/proc/{id}/stat"))
                .map_or(true, |state| state.contains(") Z "))
        };
        eventually(&format!("the end of process {id}"), has_ended);
    }
}

#[test]
fn a_hang_is_ended_with_all_its_descendants() {
    let lab = lab("seconds = 0.5", &format!("echo dualgap: start; {FAMILY}"));
    assert_row(&lab, "time_limit", "time limit");
    assert_family_ends(&lab);
}

#[test]
fn a_job_that_cannot_stop_itself_is_ended_from_outside() {
    assert_row(
        &lab("seconds = 0.2", "kill -STOP $PPID"),
        "time_limit",
        "ended while solving",
    );
}

#[test]
fn a_crash_is_a_row_with_its_cause() {
    assert_row(
        &lab("", "echo out of luck >&2; exit 3"),
        "failed",
        "out of luck",
    );
    assert_row(
        &lab("", "echo '{\"alpha\": [1]}' > $0/answer.json"),
        "failed",
        "failed",
    );
    assert_row(&lab("", "kill -KILL $PPID"), "crashed", "SIGKILL");
}

#[test]
fn a_descendants_memory_counts() {
    let swelling = "(text=x; for _ in $(seq 28); do text=$text$text; done; sleep 600; echo $text) > /dev/null; true";
    assert_row(
        &lab("memory_mb = 150", swelling),
        "memory_limit",
        "over the limit of 150 MB",
    );
}

#[test]
fn a_killed_run_takes_its_jobs_along() {
    let lab = lab("", FAMILY);
    fs::create_dir(lab.path("tmp")).unwrap();
    let mut run = lab
        .command("run lab.toml --out out")
        .env("TMPDIR", lab.path("tmp"))
        .spawn()
        .unwrap();
    eventually("the solver's start", || {
        fs::read_to_string(lab.path("ids")).is_ok_and(|ids| ids.lines().count() == 3)
    });
    run.kill().unwrap();
    run.wait().unwrap();
    assert_family_ends(&lab);
    eventually("the removal of the job's temporary files", || {
        lab.files("tmp").is_empty()
    });
    assert!(
        lab.files("out/records").is_empty(),
        "an interrupted job is not a result"
    );
}

#[test]
fn a_solver_that_signals_its_group_ends_only_itself() {
    // A shell's background jobs ignore INT, and hand that down.
    for signal in ["TERM", "USR1", "KILL"] {
        assert_row(&lab("", &format!("kill -s {signal} 0")), "failed", "signal");
    }
}

#[test]
fn an_external_solvers_children_end_with_solve() {
    let lab = lab("", "");
    lab.write("family.sh", FAMILY.replace("exec sleep 600", "kill 0"));
    assert_eq!(
        lab.shell("dualgap solve two.svm --external 'sh family.sh'")
            .status
            .code(),
        Some(1)
    );
    assert_family_ends(&lab);
}

#[test]
fn an_external_solvers_memory_is_its_own() {
    let peak_mb = |solver: &str| {
        // The worker holds these 32 MB of samples.
        let data = "data = { generator = 'gaussians(rows=2000, dimension=2000)' }\nreport = { details = 0 }";
        let lab = Lab::with(&format!("{data}\n{}", external("mine", solver)));
        lab.run();
        lab.jobs("out")[0]["metrics"]["peak_mb"].as_f64().unwrap()
    };
    assert!(peak_mb("sleep 0.3") < 10.0);
    assert!((150.0..170.0).contains(&peak_mb("dd if=/dev/zero of=/dev/null bs=150M count=1")));
}

#[test]
fn a_solver_that_is_ended_while_it_starts_is_not_called_slow() {
    let lab = lab("seconds = 0.2", "sleep 600; echo dualgap: start");
    lab.edit(
        "lab.toml",
        "details = 0",
        "details = 0\nversus = [['smo', 'bad']]",
    );
    assert_row(&lab, "startup_limit", "may still have been starting up");
    let findings = lab.findings("out");
    assert!(
        findings.contains("does not show that the solver is slow"),
        "{findings}"
    );
    assert!(
        !findings.contains("time limit") && !findings.contains("was faster"),
        "{findings}"
    );
}
