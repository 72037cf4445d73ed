//! A scratch folder in which to run experiments.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::common::{PROGRAM, Scratch};

/// Two points, at 1 (-) and 3 (+). For C >= 1/2 the optimum is 1/2, and below that 2 C (1 - C).
pub const TWO_POINTS: &str = "-1 1:1\n+1 1:3\n";

/// Eight quick jobs with a seeded split.
pub const MOONS: &str = r#"solvers = ["smo", "clarabel-dual"]
[[data]]
generator = "moons(rows=40)"
test_fraction = 0.25
[problem]
kernel = ["linear", "rbf(gamma=1)"]
C = [0.1, 10]
[report]
details = 0
"#;

pub struct Lab {
    folder: Scratch,
}

impl Lab {
    /// With `config` as lab.toml, and two.svm beside it.
    pub fn with(config: &str) -> Self {
        let lab = Self {
            folder: Scratch::new(),
        };
        lab.write("lab.toml", config);
        lab.write("two.svm", TWO_POINTS);
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.root().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        self.folder.file(name, content);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} lacks {from}");
        self.write(name, self.read(name).replace(from, to));
    }

    /// The whole files in a folder, without the drafts that a killed run may leave.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
        names.sort();
        names
    }

    /// The program with these words as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command
            .args(line.split_whitespace())
            .current_dir(self.path(""));
        command
            .env("DUALGAP_CACHE", self.path("cache"))
            .env("DUALGAP_DATA", self.path("shelf"));
        for proxy in [
            "ALL_PROXY",
            "all_proxy",
            "HTTP_PROXY",
            "http_proxy",
            "HTTPS_PROXY",
            "https_proxy",
            "NO_PROXY",
            "no_proxy",
        ] {
            command.env_remove(proxy);
        }
        command
    }

    pub fn output(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// A line of shell, in which `dualgap` is the program.
    pub fn shell(&self, line: &str) -> Output {
        let line = format!("dualgap() {{ \"$0\" \"$@\"; }}; {line}");
        Command::new("sh")
            .args(["-c", &line, PROGRAM])
            .current_dir(self.path(""))
            .output()
            .unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        let output = self.output(&format!("{line} --json"));
        assert!(
            output.status.success(),
            "{line}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Runs lab.toml into out/, and gives how many jobs ran and how many were reused.
    pub fn run(&self) -> (u64, u64) {
        let jobs = &self.json("run lab.toml --out out")["jobs"];
        (
            jobs["ran"].as_u64().unwrap(),
            jobs["reused"].as_u64().unwrap(),
        )
    }

    pub fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.output(line);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(
            output.status.code(),
            Some(2),
            "expected {words:?}, but: {message}"
        );
        assert!(
            words.iter().all(|word| message.contains(word)),
            "{words:?} are not all in: {message}"
        );
    }

    pub fn results(&self, folder: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{folder}/results.json"))).unwrap()
    }

    pub fn jobs(&self, folder: &str) -> Vec<Value> {
        self.results(folder)["jobs"].as_array().unwrap().clone()
    }

    pub fn findings(&self, folder: &str) -> String {
        self.results(folder)["findings"].to_string()
    }

    /// All that a folder holds but times and memory.
    pub fn numbers(&self, folder: &str) -> Value {
        let timeless = |mut job: Value| {
            job["metrics"].as_object_mut().unwrap().retain(|name, _| {
                name != "load" && !name.ends_with("seconds") && !name.ends_with("_mb")
            });
            job["trace"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|point| point["seconds"] = Value::Null);
            let stored = self.read(&format!(
                "{folder}/solutions/{}.json",
                job["key"].as_str().unwrap()
            ));
            job["solution"] = serde_json::from_str::<Value>(&stored).unwrap()["solution"].take();
            job
        };
        json!([
            self.jobs(folder)
                .into_iter()
                .map(timeless)
                .collect::<Value>(),
            self.results(folder)["agreement"]
        ])
    }
}

/// An `[[external]]` table for a line of shell, in which `$0` is the problem's folder.
pub fn external(name: &str, line: &str) -> String {
    format!(
        "[[external]]\nname = {}\ncommand = [\"sh\", \"-c\", {}]\n",
        json!(name),
        json!(line)
    )
}

#[cfg(unix)]
pub fn signal(process: u32, signal: nix::sys::signal::Signal) {
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(process as i32), signal).unwrap();
}

/// The deadline only turns a hang into a failure.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(
            began.elapsed() < Duration::from_secs(60),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(2));
    }
}
