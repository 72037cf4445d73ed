//! A folder of results. Every file in it is whole or absent, and is named by its content's key.
//!
//! ```text
//! .inputs                where the jobs' files lay, seen from this folder
//! experiment.json        the manifest
//! records/KEY.json       a job is done once this exists
//! solutions/KEY.json     its answer, written before the record
//! proofs/KEY.json        its proof file, if the config asks for one
//! reviews/KEY.json       agreement between the answers to one problem
//! referee/KEY.json       the referee's own answer to one problem
//! claims/KEY             locked while some process works on KEY
//! ```

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result};
use dualgap_core::internal::report::SolveReport;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::claim::Claim;
use super::files::{not_ours, read_versioned, remove, write};
use super::{Key, Manifest, Record, Review, SCHEMA};

pub(super) const MANIFEST: &str = "experiment.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub const INPUTS: &str = ".inputs";
    /// The names of all that a store keeps in its folder.
    pub const ENTRIES: [&str; 8] = [
        MANIFEST,
        Self::INPUTS,
        "records",
        "solutions",
        "proofs",
        "reviews",
        "referee",
        "claims",
    ];

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn path(&self, kind: &str, key: &Key) -> PathBuf {
        self.folder.join(kind).join(format!("{key}.json"))
    }

    pub(super) fn solution_path(&self, key: &Key) -> PathBuf {
        self.path("solutions", key)
    }

    pub fn has_solution(&self, key: &Key) -> bool {
        self.solution_path(key).is_file()
    }

    pub fn has_review(&self, key: &Key) -> bool {
        self.path("reviews", key).is_file()
    }

    pub fn proof_path(&self, key: &Key) -> PathBuf {
        self.path("proofs", key)
    }

    /// A proof that is cut short or overwritten counts as missing, so that the next run replaces it.
    pub fn has_whole_proof(&self, key: &Key) -> bool {
        #[derive(Deserialize)]
        struct Head {
            format: String,
        }
        let bytes = fs::read(self.proof_path(key)).unwrap_or_default();
        serde_json::from_slice(&bytes).is_ok_and(|head: Head| head.format == "dualgap-proof")
    }

    pub fn solution(&self, key: &Key) -> Result<SolveReport> {
        let path = self.solution_path(key);
        read_versioned(&path)?
            .unwrap_or(Err("there is no such file".into()))
            .map_err(|cause| Error::in_file(&path, cause))
    }

    pub fn manifest(&self) -> Result<Manifest> {
        let path = self.folder.join(MANIFEST);
        let absent = || {
            Error::in_file(
                &self.folder,
                format_args!("not a folder of results: it has no {MANIFEST}"),
            )
        };
        read_versioned(&path)?
            .ok_or_else(absent)?
            .map_err(|damage| Error::in_file(&path, damage))
    }

    /// A damaged record counts as missing, so that the next run replaces it.
    pub fn record(&self, key: &Key) -> Result<Option<Record>> {
        let record: Option<Record> =
            read_versioned(&self.path("records", key))?.and_then(std::result::Result::ok);
        Ok(record.filter(|record| record.key == *key))
    }

    /// The record, unless its solution has been lost or cut short.
    pub fn whole_record(&self, key: &Key) -> Result<Option<Record>> {
        let is_whole = |record: &Record| match record.has_estimated_bounds() {
            // The first release's solutions have another shape, and are only ever copied.
            true => matches!(
                read_versioned::<IgnoredAny>(&self.solution_path(key)),
                Ok(Some(Ok(_)))
            ),
            false => self.solution(key).is_ok(),
        };
        Ok(self
            .record(key)?
            .filter(|record| !record.has_solution() || is_whole(record)))
    }

    pub fn review(&self, key: &Key) -> Result<Option<Review>> {
        Ok(read_versioned(&self.path("reviews", key))?.and_then(std::result::Result::ok))
    }

    /// The manifest's path. What lies there must be a manifest, or a damaged one beside its records.
    pub fn check_ownership(&self) -> Result<PathBuf> {
        let path = self.folder.join(MANIFEST);
        let is_foreign = path.is_file()
            && matches!(read_versioned::<Manifest>(&path)?, Some(Err(_)))
            && self.keys().is_empty();
        if is_foreign {
            Err(not_ours(&path))
        } else {
            Ok(path)
        }
    }

    /// Every job that has a record, a solution or a proof here, also those of earlier configs.
    pub fn keys(&self) -> BTreeSet<Key> {
        let files = ["records", "solutions", "proofs"]
            .into_iter()
            .flat_map(|kind| fs::read_dir(self.folder.join(kind)))
            .flatten()
            .flatten();
        files
            .filter_map(|file| {
                Key::try_from(file.file_name().to_str()?.strip_suffix(".json")?.to_owned()).ok()
            })
            .collect()
    }

    /// The files that this manifest's jobs may have here.
    pub fn files_of(&self, manifest: &Manifest) -> Vec<PathBuf> {
        let of_job = |key| ["records", "solutions", "proofs"].map(|kind| self.path(kind, key));
        let reviews = manifest.cases.iter().flat_map(|case| &case.review);
        manifest
            .keys()
            .flat_map(of_job)
            .chain(reviews.map(|key| self.path("reviews", key)))
            .collect()
    }

    /// Where the jobs' files lay. These are only hints, since a job knows a file by its content.
    pub fn input_paths(&self) -> Vec<PathBuf> {
        fs::read_to_string(self.folder.join(Self::INPUTS))
            .unwrap_or_default()
            .lines()
            .map(|line| self.folder.join(line))
            .collect()
    }

    /// Adds to [`Self::input_paths`]. They are kept relative, so that they hold when the results and the data move together.
    pub fn put_input_paths(&self, paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
        let unwritable = |cause| Error::io(&self.folder, "write", cause);
        let home = fs::create_dir_all(&self.folder)
            .and_then(|()| self.folder.canonicalize())
            .map_err(unwritable)?;
        let line = |path: PathBuf| {
            // A link's own name may have the extension that a reader goes by.
            let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
            let (ups, rest) = home
                .ancestors()
                .enumerate()
                .find_map(|(ups, above)| Some((ups, path.strip_prefix(above).ok()?)))?;
            let rest = rest.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            Some(format!("{}{rest}\n", "../".repeat(ups)))
        };
        let file = self.folder.join(Self::INPUTS);
        let earlier = self.input_paths();
        let known: BTreeSet<String> = earlier.into_iter().filter_map(line).collect();
        let new: BTreeSet<String> = paths
            .into_iter()
            .filter_map(line)
            .filter(|line| !known.contains(line))
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        atomic_file::write(
            &file,
            fs::read_to_string(&file).unwrap_or_default() + &String::from_iter(new),
        )
    }

    pub fn put_manifest(&self, manifest: &Manifest) -> Result<()> {
        let path = self.folder.join(MANIFEST);
        // This refuses a folder that a newer version has filled.
        let stored = read_versioned::<Manifest>(&path)?;
        if stored.is_some_and(|stored| stored.is_ok_and(|stored| stored == *manifest)) {
            return Ok(());
        }
        write(&path, manifest)
    }

    pub fn put_record(&self, record: &Record, solution: Option<&[u8]>) -> Result<()> {
        let path = self.path("records", &record.key);
        let solution_path = self.solution_path(&record.key);
        // An earlier record goes first, so that no interruption leaves it beside this run's solution.
        remove(&path)?;
        remove(&self.proof_path(&record.key))?;
        match solution {
            Some(solution) => atomic_file::write(&solution_path, solution)?,
            None => remove(&solution_path)?,
        }
        write(&path, record)
    }

    pub fn put_review(&self, review: &Review) -> Result<()> {
        write(&self.path("reviews", &review.key), review)
    }

    /// The referee's answer to a problem, which the first process to ask makes, while any other waits.
    ///
    /// Nothing rests on the file, since the certificate checks what it holds. So a fault here only costs a solve.
    pub fn referee_solution(
        &self,
        key: &Key,
        solve: &dyn Fn() -> serde_json::Value,
    ) -> serde_json::Value {
        let _claim = self.claim(&key.to_string(), true);
        let path = self.path("referee", key);
        if let Ok(Some(Ok(kept))) = read_versioned(&path) {
            return kept;
        }
        let made = serde_json::json!({"schema": SCHEMA, "solution": solve()});
        let _ = write(&path, &made);
        made
    }

    /// Claims `name`, a key or a fixed word. While another process holds it, this waits, or else gives `None`.
    pub fn claim(&self, name: &str, wait: bool) -> Result<Option<Claim>> {
        Claim::take(&self.folder.join("claims"), name, wait)
    }
}
