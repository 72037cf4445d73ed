//! A file while it is being written. On Unix none is left behind, however the program ends.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{Builder, NamedTempFile, TempPath};

use crate::system::{self, Janitor};

const PREFIX: &str = ".draft-";

pub(super) enum Draft {
    /// It has no name until it is whole, so the system frees it with the process.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    /// For the systems and file systems that have no such files, as macOS, Windows and NFS.
    Named(NamedTempFile, Janitor),
}

impl Draft {
    pub fn create(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(folder) {
            return Ok(Self::Unnamed(file));
        }
        let file = Builder::new()
            .prefix(PREFIX)
            .make_in(folder, |name| File::create_new(name))?;
        let janitor = Janitor::of(file.path());
        Ok(Self::Named(file, janitor))
    }

    pub fn file(&self) -> &File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => file,
            Self::Named(file, _) => file.as_file(),
        }
    }

    /// Puts it in the place of `path`, which is in the `folder` that it was created in.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn persist(self, folder: &Path, path: &Path) -> io::Result<()> {
        match self {
            #[cfg(target_os = "linux")]
            Self::Unnamed(file) => {
                // A link cannot replace a file, but a rename can.
                let linked = Builder::new()
                    .prefix(PREFIX)
                    .make_in(folder, |name| unnamed::link(&file, name))?;
                rename(linked.into_temp_path(), path)
            }
            Self::Named(file, _janitor) => rename(file.into_temp_path(), path),
        }
    }
}

fn rename(mut draft: TempPath, path: &Path) -> io::Result<()> {
    system::rename(&draft, path)?;
    draft.disable_cleanup(true);
    Ok(())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle_of(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(
            CWD,
            handle_of(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    fn handle_of(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use crate::atomic_file::write_with;

    #[test]
    fn a_folder_shows_nothing_of_a_file_until_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let entries = || fs::read_dir(folder.path()).unwrap().count();
        let has_unnamed_files = super::unnamed::create(folder.path()).is_some();
        let path = folder.path().join("file");
        write_with(&path, |file| {
            file.write_all(&[7; 100_000])?;
            assert_eq!(entries(), usize::from(!has_unnamed_files));
            Ok(())
        })
        .unwrap();
        assert_eq!(entries(), 1);
        assert_eq!(fs::read(path).unwrap(), [7; 100_000]);
    }
}
