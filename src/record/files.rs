//! Single files of a folder of results.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SCHEMA;

/// The refusal to replace a file that a folder had before we came.
pub(crate) fn not_ours(path: &Path) -> Error {
    Error::in_file(
        path,
        "this is not an earlier output of dualgap, so it is not replaced; choose another folder",
    )
}

/// The file's content, or what is wrong with it; `None` if there is no file. A newer version is an error.
pub(crate) fn read_versioned<T: DeserializeOwned>(
    path: &Path,
) -> Result<Option<std::result::Result<T, String>>> {
    #[derive(Deserialize)]
    struct Versioned {
        schema: u64,
    }
    let Some(bytes) = read_if_present(path)? else {
        return Ok(None);
    };
    if let Ok(Versioned { schema }) = serde_json::from_slice(&bytes)
        && schema > SCHEMA.into()
    {
        let cause = format!(
            "its schema is {schema}, and this dualgap reads up to {SCHEMA}: use a newer dualgap"
        );
        return Err(Error::in_file(path, cause));
    }
    Ok(Some(
        serde_json::from_slice(&bytes).map_err(|cause| format!("damaged: {cause}")),
    ))
}

pub(super) fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::in_file(path, format_args!("cannot read: {cause}"))),
    }
}

pub(super) fn write(path: &Path, content: &impl Serialize) -> Result<()> {
    atomic_file::write_with(path, |file| Ok(serde_json::to_writer(file, content)?))
}

pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::in_file(
            path,
            format_args!("cannot replace: {cause}"),
        )),
        _ => Ok(()),
    }
}
