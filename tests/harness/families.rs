//! On every system, a job's limits cover its solver's children, and they end with it.
//!
//! This test program plays the solver and its child, so that no shell is needed. The child holds a lock while it lives.

use std::env;
use std::fs::{self, File};
use std::hint::black_box;
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;

use crate::lab::{Lab, eventually};

const IS_CHILD: &str = "DUALGAP_TEST_IS_CHILD";
const AS_A_SOLVER: [&str; 3] = ["families::solver", "--ignored", "--nocapture"];

#[test]
#[ignore = "the other tests run it as their solver"]
fn solver() {
    let Ok(megabytes) = fs::read_to_string("megabytes") else {
        return;
    };
    if env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(AS_A_SOLVER).env(IS_CHILD, "1").status().unwrap();
        return;
    }
    let lock = File::create("lock").unwrap();
    lock.lock().unwrap();
    fs::write("started", "").unwrap();
    println!("\ndualgap: start");
    let _block = black_box(vec![1_u8; megabytes.parse::<usize>().unwrap() << 20]);
    sleep(Duration::from_secs(600));
}

fn lab(limits: &str, megabytes: &str) -> Lab {
    let program = env::current_exe().unwrap();
    let command = json!([&[program.to_str().unwrap()][..], &AS_A_SOLVER].concat());
    let lab = Lab::with(&format!(
        "data = {{ path = 'two.svm' }}\nreport = {{ details = 0 }}\nlimits = {{ {limits} }}\n\
         [[external]]\nname = 'family'\ncommand = {command}"
    ));
    lab.write("megabytes", megabytes);
    lab
}

fn assert_child_ends(lab: &Lab) {
    let lock = File::open(lab.path("lock")).unwrap();
    eventually("the end of the solver's child", || lock.try_lock().is_ok());
}

#[test]
fn a_limit_ends_the_solver_with_its_child() {
    for (limits, megabytes, verdict) in [
        ("seconds = 0.2", "0", "time_limit"),
        ("memory_mb = 200", "300", "memory_limit"),
    ] {
        let lab = lab(limits, megabytes);
        lab.run();
        let job = &lab.jobs("out")[0];
        assert_eq!(job["verdict"], verdict, "{job}");
        assert_child_ends(&lab);
    }
}

#[test]
fn a_killed_program_takes_the_solvers_child_along() {
    let program = env::current_exe().unwrap();
    let solver = format!("\"{}\" {}", program.display(), AS_A_SOLVER.join(" "));
    for words in [
        &["run", "lab.toml", "--out", "out"][..],
        &["solve", "two.svm", "--external", &solver],
    ] {
        let lab = lab("", "0");
        let mut run = lab
            .command("")
            .args(words)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the solver's start", || lab.path("started").exists());
        run.kill().unwrap();
        run.wait().unwrap();
        assert_child_ends(&lab);
    }
}
