//! Windows, where a job object does what a process group does.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::{Component, Path, Prefix};
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use win32job::{ExtendedLimitInfo, Job};
use winapi_util::{Handle, file};

use super::Identity;

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// A pipe or a console has none.
pub fn identity(file: &File) -> Option<Identity> {
    file::typ(file).ok().filter(file::Type::is_disk)?;
    let found = file::information(file).ok()?;
    Some((found.volume_serial_number(), found.file_index()))
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    // Opening a named pipe would connect to it.
    if is_named_device(path) {
        return None;
    }
    identity(Handle::from_path_any(path).ok()?.as_file())
}

/// A standard stream as a file.
pub fn duplicate(stream: impl AsHandle) -> Option<File> {
    stream.as_handle().try_clone_to_owned().ok().map(File::from)
}

/// Whether something is there that is no plain file, such as `NUL` or a pipe.
pub(crate) fn is_device(path: &Path) -> bool {
    is_named_device(path) || fs::metadata(path).is_ok_and(|found| !found.is_file())
}

fn is_named_device(path: &Path) -> bool {
    let whole = std::path::absolute(path).unwrap_or_default();
    matches!(
        whole.components().next(),
        Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::DeviceNS(_))
    )
}

/// No path names an open handle.
pub(crate) fn is_descriptor(_: &Path) -> bool {
    false
}

/// A new file takes its folder's access rules.
pub(crate) fn copy_owner(_: &Metadata, _: &File) {}

/// Replaces `to` in one step. A virus scanner or an indexer may hold either file for a moment, so it tries for a second.
pub(crate) fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let is_held = |cause: &io::Error| {
        matches!(
            cause.raw_os_error(),
            Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION)
        )
    };
    for doublings in 0..10 {
        match fs::rename(&from, &to) {
            Err(cause) if is_held(&cause) => sleep(Duration::from_millis(1 << doublings)),
            done => return done,
        }
    }
    fs::rename(from, to)
}

/// Nothing cleans up after a program that is killed, so its temporary file or folder stays.
pub(crate) struct Janitor;

impl Janitor {
    pub fn of(_: &Path) -> Self {
        Self
    }
}

/// A job object whose processes end with this value, or with this process, however that ends.
pub(crate) struct Group(Job);

impl Group {
    pub fn start() -> io::Result<Self> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        Ok(Self(job))
    }

    /// The child joins while it is still being loaded. Were it quicker, only the program's own job would hold its children.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        let mut child = command.spawn()?;
        if let Err(cause) = self.0.assign_process(child.as_raw_handle() as isize)
            && child.try_wait()?.is_none()
        {
            child.kill()?;
            return Err(cause.into());
        }
        Ok(child)
    }

    /// The console's Ctrl-C has reached them as it reached us.
    pub fn interrupt(&self) -> io::Result<()> {
        Ok(())
    }
}
