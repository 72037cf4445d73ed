//! A folder of results, checked whole: the manifest against its config and its jobs, the answers against their data, the
//! proofs by the checker, and the report against the records. No solver runs, and no config's command.

mod answers;
mod findings;
mod manifest;
mod outputs;
mod search;
mod trust;

use std::path::PathBuf;

use dualgap_core::internal::error::{Result, refuse};

pub(crate) use findings::Verification;
pub(super) use search::Search;

use super::progress::Progress;
use crate::record::{Results, Store};

/// `places` are files and folders in which to look for the data first.
pub(crate) fn verify(
    store: &Store,
    places: &[PathBuf],
    progress: &dyn Progress,
) -> Result<Verification> {
    let results = Results::load(store, store.manifest()?)?;
    let mut found = Verification::default();
    let mut search = Search::new(store, &results.manifest, places);
    let jobs = answers::check(&mut found, store, &results, &mut search, progress)?;
    manifest::check(&mut found, &results, &jobs, &search);
    progress.stage("comparing the report", 1);
    outputs::check(&mut found, store, &results);
    progress.stage("", 0);
    if found.checked == 0 && found.is_verified() {
        refuse!(
            "{}: it holds no solution to check",
            store.folder().display()
        );
    }
    Ok(found)
}
