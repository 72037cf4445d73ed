//! Ctrl-C hands in the best answer so far, and Ctrl-Z stores no false timeout.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use nix::sys::signal::Signal::{SIGCONT, SIGINT, SIGKILL, SIGSTOP, SIGTERM};
use serde_json::{Value, json};

use crate::lab::{Lab, eventually, external, signal};

const ENDLESS: &str = "builtin:ionosphere --kernel rbf --solver subgradient --gap 1e-15 --max-iterations 1000000000000";

fn start(lab: &Lab, line: &str, more: &[&str]) -> Child {
    lab.command(line)
        .args(more)
        .arg("--json")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// Presses Ctrl-C when the command has worked for half a second, and gives what it then prints. If it had no answer by
/// then, it is tried again with more time.
fn interrupted(lab: &Lab, line: &str) -> Value {
    for hundredths in [50, 200, 800] {
        let child = start(lab, line, &[]);
        let ticks = || {
            let status = fs::read_to_string(format!("/proc/{}/stat", child.id())).ok()?;
            status.split(' ').nth(13)?.parse::<u32>().ok()
        };
        eventually("some work", || ticks() > Some(hundredths));
        signal(child.id(), SIGINT);
        let output = child.wait_with_output().unwrap();
        if output.status.code() != Some(130) {
            assert_eq!(output.status.code(), Some(1), "{line}");
            return serde_json::from_slice(&output.stdout).unwrap();
        }
    }
    panic!("{line} never had an answer to hand in")
}

#[test]
fn solve_hands_in_bounds_that_hold() {
    let lab = Lab::with("");
    let (answer, exact) = (
        interrupted(&lab, &format!("solve {ENDLESS}")),
        lab.json("solve builtin:ionosphere --kernel rbf"),
    );
    assert_eq!(
        [&answer["status"], &answer["verdict"]],
        ["interrupted", "uncertified"]
    );
    let [dual, optimum, primal] = [&answer["dual"], &exact["primal"], &answer["primal"]]
        .map(|number| number.as_f64().unwrap());
    assert!(
        dual <= optimum && optimum <= primal * (1.0 + 1e-6) && primal < 1.5 * optimum,
        "{dual} {optimum} {primal}"
    );
}

#[test]
fn train_saves_its_model_and_tune_keeps_its_scores() {
    let lab = Lab::with("");
    assert_eq!(
        interrupted(&lab, &format!("train {ENDLESS} --model model.json"))["verdict"],
        "uncertified"
    );
    assert!(
        lab.json("predict model.json builtin:ionosphere")["test"]["accuracy"].as_f64() > Some(0.85)
    );
    let tuning = interrupted(
        &lab,
        &format!("tune {ENDLESS} --threads 2 --model tuned.json"),
    );
    assert!(
        tuning["interrupted"] == true && tuning["best"]["score"].as_f64() > Some(0.8),
        "{tuning}"
    );
    assert!(!lab.path("tuned.json").exists());
}

#[test]
fn path_keeps_its_breakpoints() {
    let path = interrupted(
        &Lab::with(""),
        "path generator:gaussians(rows=6000,overlap=0.3) --kernel rbf(gamma=30) --threads 1",
    );
    assert_eq!(path["end"], "interrupted");
}

#[test]
fn an_external_solver_is_told_and_a_second_ctrl_c_ends_it() {
    let lab = Lab::with("");
    let polite = r#"trap 'echo {\"alpha\": [0.5, 0.5]} > $1/answer.json; exit 0' INT; touch began; sleep 600 & wait"#;
    lab.write("polite.sh", polite);
    let child = start(&lab, "solve two.svm --external", &["sh polite.sh"]);
    eventually("the solver's start", || lab.path("began").exists());
    signal(child.id(), SIGINT);
    assert!(child.wait_with_output().unwrap().status.success());

    lab.write(
        "deaf.sh",
        "trap '' INT; echo $$ > id; while true; do sleep 0.05; done",
    );
    let mut child = start(&lab, "solve two.svm --external", &["sh deaf.sh"]);
    eventually("the solver's start", || {
        fs::read_to_string(lab.path("id")).is_ok_and(|id| id.ends_with('\n'))
    });
    eventually("the program's end", || {
        signal(child.id(), SIGINT);
        child.try_wait().unwrap().is_some()
    });
    assert_eq!(child.wait().unwrap().signal(), Some(SIGINT as i32));
    let state = || fs::read_to_string(format!("/proc/{}/stat", lab.read("id").trim()));
    eventually("the solver's end", || {
        state().map_or(true, |state| state.contains(") Z "))
    });
}

#[test]
fn a_suspended_job_starts_afresh() {
    // The first try hangs for as long as the run is suspended, which is longer than its limit.
    let solver = r#"[ -e tried ] || { echo $PPID > worker; mv worker tried; sleep 600; }; echo '{"alpha": [0.5, 0.5]}' > $0/answer.json"#;
    let lab = Lab::with(&format!(
        "data = {{ path = 'two.svm' }}\nlimits = {{ seconds = 0.1 }}\n{}startup_limit = 0",
        external("mine", solver)
    ));
    let mut run = start(&lab, "run lab.toml --out out", &[]);
    eventually("the solver's start", || lab.path("tried").exists());
    let processes = [run.id(), lab.read("tried").trim().parse().unwrap()];
    processes
        .iter()
        .for_each(|&process| signal(process, SIGSTOP));
    std::thread::sleep(std::time::Duration::from_millis(3300));
    processes
        .iter()
        .rev()
        .for_each(|&process| signal(process, SIGCONT));
    assert!(run.wait().unwrap().success());
    assert_eq!(lab.jobs("out")[0]["verdict"], "certified");
}

#[test]
fn unfinished_work_replaces_no_file() {
    let lab = Lab::with("");
    let outputs = "--model model.json --proof proof.json --plot plot.svg";
    lab.json(&format!("train two.svm {outputs}"));
    let earlier = || ["model.json", "proof.json", "plot.svg"].map(|name| lab.read(name));
    let good = earlier();
    let saved = interrupted(&lab, &format!("train {ENDLESS} {outputs}"))["saved"].take();
    assert_eq!(
        saved,
        json!(["model.interrupted.json", "proof.interrupted.json"])
    );
    lab.json("predict model.interrupted.json builtin:ionosphere");
    interrupted(&lab, &format!("solve {ENDLESS} --proof proof.json"));
    interrupted(&lab, &format!("tune {ENDLESS} --threads 2 {outputs}"));
    assert!(
        lab.path("proof.interrupted-2.json").exists()
            && lab.path("plot.interrupted-3.svg").exists()
    );
    assert_eq!(earlier(), good);
}

#[test]
fn no_signal_leaves_a_draft_or_a_solvers_files() {
    let lab = Lab::with("");
    fs::create_dir(lab.path("tmp")).unwrap();
    let entries = || fs::read_dir(lab.path("tmp")).unwrap().count();
    lab.write("slow.sh", "touch began; sleep 600");
    for ending in [SIGTERM, SIGKILL] {
        let mut solve = lab.command("solve two.svm --external");
        let mut child = solve
            .arg("sh slow.sh")
            .env("TMPDIR", lab.path("tmp"))
            .spawn()
            .unwrap();
        eventually("the solver's start", || {
            fs::remove_file(lab.path("began")).is_ok()
        });
        assert_eq!(entries(), 1);
        signal(child.id(), ending);
        child.wait().unwrap();
        eventually("the removal of the solver's files", || entries() == 0);

        let mut child = start(
            &lab,
            "gram generator:gaussians(rows=4000) --no-check --to tmp/k.csv",
            &[],
        );
        eventually("a megabyte in the draft", || {
            let open = fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap();
            open.flatten()
                .any(|file| fs::metadata(file.path()).is_ok_and(|file| file.len() > 1 << 20))
        });
        signal(child.id(), ending);
        child.wait().unwrap();
        eventually("the removal of the draft", || entries() == 0);
    }
}
