//! Removes a temporary file or folder if the program ends before it could, even by `kill -9`.
//!
//! A signal handler could not do that, and a library may not take its host's signals.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Nothing is ever written to its input, which closes when this process ends.
const SCRIPT: &str = r#"trap '' HUP INT QUIT TERM; read -r _; rm -rf -- "$0""#;

/// A shell that waits, in a process group of its own, for as long as this value lives.
pub(crate) struct Janitor(Option<Child>);

impl Janitor {
    /// Where no shell can be started, the work goes on without one.
    pub fn of(path: &Path) -> Self {
        let shell = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .arg(path)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        Self(shell.ok())
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            // The only failure is that it has ended already.
            let _ = shell.kill();
            let _ = shell.wait();
        }
    }
}
