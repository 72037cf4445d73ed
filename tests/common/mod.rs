//! Runs the built program.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_dualgap");

/// How a run of the program ended.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The one object on stdout, of a run that ended with 0 or 1.
    #[track_caller]
    pub fn json(&self) -> Value {
        assert!(matches!(self.status, 0 | 1), "{self:?}");
        serde_json::from_str(&self.stdout).unwrap_or_else(|cause| panic!("{cause} in {self:?}"))
    }

    /// Asserts exit status 2, nothing on stdout, and each of the words on stderr.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        assert!(
            self.status == 2 && self.stdout.is_empty(),
            "not refused: {self:?}"
        );
        assert!(
            words.iter().all(|word| self.stderr.contains(word)),
            "{words:?} are not all in {:?}",
            self.stderr
        );
    }
}

fn finish(command: &mut Command, input: &[u8]) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The program may refuse before it has read everything.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        status: output.status.code().unwrap_or(-1),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

/// Runs the program in the repository's root.
pub fn dualgap(arguments: &[impl AsRef<OsStr>]) -> Ran {
    finish(
        Command::new(PROGRAM)
            .args(arguments)
            .current_dir(env!("CARGO_MANIFEST_DIR")),
        b"",
    )
}

/// Runs the program with `--json`, and returns the object.
#[track_caller]
pub fn json(arguments: &[&str]) -> Value {
    dualgap(&[arguments, &["--json"]].concat()).json()
}

/// A file of the repository, such as `data/iris.csv` or `tests/fixtures/...`.
pub fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn numbers(value: &Value) -> Vec<f64> {
    value
        .as_array()
        .unwrap_or_else(|| panic!("{value} is not a list"))
        .iter()
        .map(number)
        .collect()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not {expected} within {tolerance:e}"
    );
}

/// A folder that is removed when this is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    /// The full path of a name in the folder.
    pub fn path(&self, name: &str) -> String {
        self.root().join(name).to_str().unwrap().into()
    }

    /// Writes a file, and returns its full path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = PathBuf::from(self.path(name));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self.path(name)
    }

    /// Runs the program in the folder.
    pub fn run(&self, arguments: &[impl AsRef<OsStr>]) -> Ran {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[impl AsRef<OsStr>], input: &[u8]) -> Ran {
        finish(
            Command::new(PROGRAM)
                .args(arguments)
                .current_dir(self.root()),
            input,
        )
    }

    /// Runs the program in the folder with `--json`, and returns the object.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).json()
    }
}
