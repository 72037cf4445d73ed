//! The store loses nothing, however a run ends.

use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

use crate::common::PROGRAM;
use crate::lab::{Lab, MOONS, eventually};

#[test]
fn a_run_that_is_killed_at_random_moments_resumes_to_the_same_results() {
    let lab = Lab::with(&format!("seed = [0, 1, 2, 3, 4]\n{MOONS}"));
    lab.json("run lab.toml --out whole");
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let stored = || {
        lab.files("out/records")
            .into_iter()
            .map(|name| (lab.read(&format!("out/records/{name}")), name))
    };
    let (mut kept, mut cut_short) = (Vec::new(), 0);
    for round in 0..24 {
        let mut run = lab
            .command("run lab.toml --out out --jobs 2")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        // Moments are counted from progress, so that they fall into every stage on a machine of any speed.
        let progress = || lab.files("out/records").len() + lab.files("out/reviews").len();
        let goal = (progress() + random.random_range(0..6)).min(60);
        eventually("progress", || progress() >= goal);
        sleep(Duration::from_micros(random.random_range(0..8000)));
        match round % 3 {
            #[cfg(unix)]
            2 => crate::lab::signal(run.id(), nix::sys::signal::SIGTERM),
            _ => run.kill().unwrap(),
        }
        cut_short += usize::from(!run.wait().unwrap().success());
        let now: Vec<_> = stored().collect();
        assert!(
            kept.iter().all(|record| now.contains(record)),
            "a finished job was lost or done again"
        );
        kept = now;
    }
    assert!(cut_short > 0);
    assert_eq!(lab.run(), (40 - kept.len() as u64, kept.len() as u64));
    assert_eq!(lab.numbers("out"), lab.numbers("whole"));
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs a Unix shell")]
fn a_write_that_fails_keeps_the_finished_jobs() {
    let lab = Lab::with(
        "solvers = \"smo\"\n[[data]]\ngenerator = \"moons(noise=0.4)\"\n[problem]\nn = [10, 20, 6000]\n[report]\ndetails = 0",
    );
    // As on a full disk, a write fails half way: here that of the third solution, which is the first large file.
    let limited = "trap '' XFSZ; ulimit -f 20; exec \"$0\" run lab.toml --out out";
    let output = Command::new("sh")
        .args(["-c", limited, PROGRAM])
        .current_dir(lab.path(""))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write"));
    assert_eq!(lab.run(), (1, 2));
    assert!(
        lab.jobs("out")
            .iter()
            .all(|job| job["verdict"] == "certified")
    );
}

#[test]
fn a_damaged_record_or_a_lost_solution_is_done_again() {
    let lab = Lab::with(MOONS);
    lab.run();
    let (numbers, files) = (lab.numbers("out"), lab.files("out/records"));
    lab.write(&format!("out/records/{}", files[0]), "{\"schema\": 1, \"ke");
    std::fs::remove_file(lab.path(&format!("out/solutions/{}", files[1]))).unwrap();
    assert_eq!(lab.run(), (2, 6));
    assert_eq!(lab.numbers("out"), numbers);
}

#[test]
fn two_runs_on_one_folder_share_the_work() {
    let lab = Lab::with(&format!("seed = [0, 1]\n{MOONS}"));
    lab.json("run lab.toml --out alone");
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| lab.run()))
            .map(|run| run.join().unwrap())
    });
    assert_eq!(first.0 + second.0, 16);
    assert_eq!(lab.numbers("out"), lab.numbers("alone"));
}
