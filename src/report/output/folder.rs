//! Putting a report's files into a folder, without replacing any that is not ours.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result};
use rayon::prelude::*;

use super::files::{ARTICLE, CSV, Files, JSON, PAGE, README, SUMMARY};
use crate::record::{Store, not_ours, slug};

/// Lists the files of the last report, so that the next removes its leftovers and nothing of the user's.
const LISTING: &str = ".report-files";

pub(crate) fn page_in(folder: &Path) -> PathBuf {
    folder.join(PAGE)
}

/// The files that a report in `folder` would replace, or the first of them that is not ours.
pub(crate) fn files_of_report(folder: &Path) -> Result<Vec<PathBuf>> {
    let manifest = Store::at(folder).check_ownership()?;
    claimed(folder, &[PAGE, SUMMARY, CSV, JSON, ARTICLE])
        .map(|files| [files, vec![manifest]].concat())
}

/// [`files_of_report`], for a summary.
pub(crate) fn files_of_summary(folder: &Path) -> Result<Vec<PathBuf>> {
    if folder.join(PAGE).exists() {
        return Err(Error::in_file(
            folder,
            "this holds a whole report; give the summary a folder of its own",
        ));
    }
    claimed(folder, &[README])
}

/// These names and the last report's. The names of figures and tables are not known yet, so a first report wants none.
fn claimed(folder: &Path, names: &[&str]) -> Result<Vec<PathBuf>> {
    let inside = |kind: &'static str| {
        let entries = fs::read_dir(folder.join(kind))
            .into_iter()
            .flatten()
            .flatten();
        entries.map(move |entry| format!("{kind}/{}", entry.file_name().to_string_lossy()))
    };
    let mut unknown: Vec<String> = inside("figures")
        .chain(inside("tables"))
        .filter(|name| is_figure_or_table(name))
        .collect();
    let earlier = listing(folder);
    unknown.retain(|_| earlier.is_empty());
    check_ownership(
        folder,
        names
            .iter()
            .copied()
            .chain(unknown.iter().map(String::as_str)),
    )?;
    let listed = earlier
        .iter()
        .map(String::as_str)
        .filter(|name| is_figure_or_table(name));
    Ok([LISTING]
        .iter()
        .chain(names)
        .copied()
        .chain(listed)
        .map(|name| folder.join(name))
        .collect())
}

fn listing(folder: &Path) -> BTreeSet<String> {
    fs::read_to_string(folder.join(LISTING))
        .unwrap_or_default()
        .lines()
        .map(String::from)
        .collect()
}

/// A file is ours if the listing has it. A copy of a whole folder of results may lack that hidden file.
fn check_ownership<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
    // Another run may be writing its report, and lists each file before it writes it.
    let present: Vec<&str> = names
        .filter(|name| folder.join(name).symlink_metadata().is_ok())
        .collect();
    let earlier = listing(folder);
    let is_copy = earlier.is_empty()
        && [PAGE, SUMMARY, CSV, JSON]
            .iter()
            .all(|name| folder.join(name).exists())
        && Store::at(folder).manifest().is_ok();
    present
        .iter()
        .find(|name| !is_copy && !earlier.contains(**name))
        .map_or(Ok(()), |name| Err(not_ours(&folder.join(name))))
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|stored| stored == bytes)
}

pub(in crate::report) fn replace(folder: &Path, files: &Files) -> Result<()> {
    let put = |name: &str, bytes: &[u8]| {
        if holds(&folder.join(name), bytes) {
            Ok(())
        } else {
            atomic_file::write(&folder.join(name), bytes)
        }
    };
    check_ownership(folder, files.keys().map(String::as_str))?;
    for leftover in listing(folder)
        .iter()
        .filter(|name| !files.contains_key(*name) && is_figure_or_table(name))
    {
        // One that is gone already, or cannot be removed, harms nothing.
        let _ = fs::remove_file(folder.join(leftover));
    }
    put(
        LISTING,
        files
            .keys()
            .map(|name| format!("{name}\n"))
            .collect::<String>()
            .as_bytes(),
    )?;
    files
        .par_iter()
        .try_for_each(|(name, bytes)| put(name, bytes))
}

/// The listing may come from another machine, so it is not trusted to stay inside the folder.
fn is_figure_or_table(name: &str) -> bool {
    let file = name
        .strip_prefix("figures/")
        .or_else(|| name.strip_prefix("tables/"));
    file.is_some_and(|file| {
        file.split(['.', '-'])
            .all(|word| word.is_empty() || slug(word) == word)
    })
}
