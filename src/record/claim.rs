//! Locks by which several processes share the work on one folder.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::system::{identity, identity_at};

/// The sole right to work on something. The system takes it back however its holder ends.
pub(crate) struct Claim {
    path: PathBuf,
    _locked: File,
}

impl Claim {
    pub(super) fn take(folder: &Path, name: &str, wait: bool) -> Result<Option<Self>> {
        let path = folder.join(name);
        let unwritable = |cause| Error::in_file(&path, format_args!("cannot write: {cause}"));
        fs::create_dir_all(folder).map_err(unwritable)?;
        loop {
            // Windows locks no file that is open only for appending.
            let file = File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(&path)
                .map_err(unwritable)?;
            match if wait {
                file.lock().map_err(TryLockError::Error)
            } else {
                file.try_lock()
            } {
                Err(TryLockError::WouldBlock) => return Ok(None),
                // The last holder has removed this file, and a third process may have locked a new one.
                Ok(()) if !is_at(&file, &path) => {}
                // Some cluster file systems have no locks. Work may then be done twice, but files stay whole.
                _ => {
                    return Ok(Some(Self {
                        path,
                        _locked: file,
                    }));
                }
            }
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A file left behind is harmless, since only its lock means anything.
        // On Windows, a file that is being removed can keep others from opening its name.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn is_at(file: &File, path: &Path) -> bool {
    identity(file) == identity_at(path)
}
