//! Data from a URL, fetched once into a cache and known by its SHA-256.

use std::env;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::PathBuf;
use std::time::Duration;

use dualgap_core::atomic_file;
use dualgap_core::error::{Error, Result, refuse};

use crate::record::{digest_stream, slug};

const MOST_BYTES: u64 = 16 << 30;

/// The last part of a URL's path.
pub(super) fn file_name(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url).rsplit('/').next().unwrap_or(url)
}

/// The cached file, which is downloaded first if it is missing or damaged.
pub(super) fn fetch(url: &str, sha256: &str) -> Result<PathBuf> {
    if !(url.starts_with("https://") || url.starts_with("http://")) {
        refuse!("a url starts with https:// or http://; for a local file use `path`");
    }
    let name = file_name(url).split('.').map(slug).collect::<Vec<_>>();
    let folder = cache_folder()?.join(sha256);
    let path = folder.join(name[name.len().saturating_sub(3)..].join("."));
    if File::open(&path).and_then(digest_stream).is_ok_and(|found| found == sha256) {
        return Ok(path);
    }
    let failed = |cause: &dyn std::fmt::Display| Error::new(format_args!("cannot download {url}: {cause}"));
    let settings = ureq::Agent::config_builder().timeout_connect(Some(Duration::from_secs(30)));
    let settings = settings
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(3600)));
    let response = settings.build().new_agent().get(url).call().map_err(|cause| failed(&cause))?;
    let mut body = response.into_body().into_with_config().limit(MOST_BYTES).reader();
    let mut receive = || -> io::Result<(File, String)> {
        let cache = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(cache)?;
        let mut draft = tempfile::tempfile_in(cache)?;
        io::copy(&mut body, &mut draft)?;
        draft.rewind()?;
        let found = digest_stream(&draft)?;
        draft.rewind()?;
        Ok((draft, found))
    };
    let (mut draft, found) = receive().map_err(|cause| failed(&cause))?;
    if found != sha256 {
        refuse!("{url} has the SHA-256 {found}, not {sha256}; nothing was kept");
    }
    atomic_file::write_with(&path, |file| io::copy(&mut draft, file).map(drop))?;
    Ok(path)
}

fn cache_folder() -> Result<PathBuf> {
    let set = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let usual = || Some(set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")))?.join("dualgap"));
    let folder =
        set("DUALGAP_CACHE").or_else(usual).ok_or_else(|| Error::new("set DUALGAP_CACHE to a folder for downloads"))?;
    std::path::absolute(folder).map_err(Error::new)
}
