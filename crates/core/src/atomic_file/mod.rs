//! Files that are either whole or untouched, whenever the program ends.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::system::{self, duplicate, identity, identity_at, is_descriptor, is_device};
use draft::Draft;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Replaces `path` with these bytes.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| file.write_all(bytes.as_ref()))
}

/// Replaces `path` with what `fill` writes, making its folder where that is missing. The file keeps its mode.
///
/// An [`Error`] that `fill` wraps in an I/O error comes back as it was.
pub fn write_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    replace(path, fill).map_err(|cause| {
        cause
            .downcast()
            .unwrap_or_else(|cause| Error::io(path, "write", cause))
    })
}

/// The file that writing `path` would replace, by a path without links or `..`, or the reason why it cannot be written.
/// A device or a pipe has none. Nothing is left behind.
pub fn target(path: &Path) -> Result<Option<PathBuf>> {
    let probe = || {
        if path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        if is_device(path) {
            return Ok(None);
        }
        let target = resolve(path, MOST_LINKS)?;
        if stream(path)?.is_none() {
            // A rename would pass over a file's own protection.
            target
                .exists()
                .then(|| File::options().append(true).open(&target))
                .transpose()?;
            // Only a drive that is not there has none.
            let folder = target.ancestors().skip(1).find(|folder| folder.exists());
            tempfile::tempfile_in(folder.ok_or(io::ErrorKind::NotFound)?)?;
        }
        Ok(Some(target))
    };
    probe().map_err(|cause| Error::io(path, "write", cause))
}

/// Whether writing `path` adds to a device, a pipe or a file that the shell has opened, and so replaces nothing.
pub fn is_stream(path: &Path) -> bool {
    // Opening a pipe would wait for its reader.
    is_device(path) || matches!(stream(path), Ok(Some(_)))
}

fn replace(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if let Some(stream) = stream(path)? {
        return buffered(&stream, fill);
    }
    let path = resolve(path, MOST_LINKS)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let draft = Draft::create(folder)?;
    if let Ok(earlier) = fs::metadata(&path) {
        system::copy_owner(&earlier, draft.file());
        // Some file systems have no modes.
        let _ = draft.file().set_permissions(earlier.permissions());
    }
    buffered(draft.file(), fill)?;
    draft.file().sync_data()?;
    draft.persist(folder, &path)
}

/// A device, a pipe, or a file that the shell has opened for us. A rename would displace it, or lose what it holds.
fn stream(path: &Path) -> io::Result<Option<File>> {
    if let Some(found) = identity_at(path) {
        let standard = [duplicate(io::stdout()), duplicate(io::stderr())];
        let is_it = |open: &File| identity(open) == Some(found);
        if let Some(open) = standard.into_iter().flatten().find(is_it) {
            return Ok(Some(open));
        }
    }
    (is_device(path) || is_descriptor(path))
        .then(|| File::options().append(true).open(path))
        .transpose()
}

/// Like [`fs::canonicalize`], for a path whose end, or whose link's end, need not exist yet.
fn resolve(path: &Path, links: usize) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(part);
        // A root is no link, and a drive's name alone is not its root.
        if !matches!(part, Component::Normal(_)) {
            continue;
        }
        match fs::symlink_metadata(&resolved) {
            Ok(found) if found.is_symlink() => {
                let links = links
                    .checked_sub(1)
                    .ok_or_else(|| io::Error::other("its links go round in a circle"))?;
                resolved = resolve(&resolved.with_file_name(fs::read_link(&resolved)?), links)?;
            }
            Err(cause) if cause.kind() != io::ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
    }
    Ok(resolved)
}

fn buffered(file: &File, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    fill(&mut writer)?;
    writer.flush()
}
