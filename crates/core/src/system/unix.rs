//! Linux and macOS. A library may not take its host's signals, so small shells clean up after it.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, fchown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};

use super::Identity;

pub(crate) use std::fs::rename;

pub fn identity(file: &File) -> Option<Identity> {
    file.metadata().ok().map(|found| (found.dev(), found.ino()))
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    fs::metadata(path)
        .ok()
        .map(|found| (found.dev(), found.ino()))
}

/// A standard stream as a file.
pub fn duplicate(stream: impl AsFd) -> Option<File> {
    stream.as_fd().try_clone_to_owned().ok().map(File::from)
}

/// Whether something is there that is no plain file, such as `/dev/null` or a pipe.
pub(crate) fn is_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// Whether the path names a file that this process was given open.
pub(crate) fn is_descriptor(path: &Path) -> bool {
    let places = ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc/self/fd"];
    places.iter().any(|place| path.starts_with(place)) && path.exists()
}

pub(crate) fn copy_owner(from: &Metadata, to: &File) {
    // Only root may give a file away, and some file systems have no owners.
    let _ = fchown(to, Some(from.uid()), None);
    let _ = fchown(to, None, Some(from.gid()));
}

/// Removes a temporary file or folder if the program ends before it could, even by `kill -9`.
///
/// It is a shell that waits, in a process group of its own, for as long as this value lives.
pub(crate) struct Janitor(Option<Child>);

impl Janitor {
    /// Where no shell can be started, the work goes on without one.
    pub fn of(path: &Path) -> Self {
        // Nothing is ever written to its input, which closes when this process ends.
        let script = r#"trap '' HUP INT QUIT TERM; read -r _; rm -rf -- "$0""#;
        let shell = shell(script, 0)
            .arg(path)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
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

/// A process group that ends with this value, or with this process, however that ends.
///
/// In a group of its own, a solver's signals to its group miss us, and its children can be ended with it.
/// The leader is a shell that waits for our end of a pipe to close.
pub(crate) struct Group(Child);

impl Group {
    pub fn start() -> io::Result<Self> {
        let script =
            "trap '' HUP INT QUIT TERM TSTP USR1 USR2 ALRM PIPE; echo; read -r _; kill -s KILL 0";
        let mut leader = shell(script, 0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        // Its line says that it is deaf to those signals.
        let ready = leader
            .stdout
            .take()
            .map_or(Ok(()), |mut line| line.read_exact(&mut [0]));
        let group = Self(leader);
        ready.map(|()| group)
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        command.process_group(self.id()).spawn()
    }

    /// Hands on the terminal's Ctrl-C, which reaches our own group alone.
    pub fn interrupt(&self) -> io::Result<()> {
        self.signal("INT").map(drop)
    }

    fn id(&self) -> i32 {
        self.0.id() as i32
    }

    fn signal(&self, name: &str) -> io::Result<ExitStatus> {
        shell(&format!("kill -s {name} 0"), self.id()).status()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The solver may have stopped the leader, so it is not left to that. Without a new shell, the pipe must do.
        let _ = self.signal("KILL");
        let _ = self.0.wait();
    }
}

fn shell(script: &str, group: i32) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", script])
        .process_group(group)
        .stdin(Stdio::null())
        .stderr(Stdio::null());
    shell
}
