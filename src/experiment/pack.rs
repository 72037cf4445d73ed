//! A folder of results with its data and its solvers' sources, as one ZIP file that is verified on any machine.
//!
//! ```text
//! pack.json              the format and its version
//! results/               the jobs of the folder's last config, and their report
//! results/.inputs        leads to each of the files below, so that an unzipped pack verifies as any folder does
//! files/DIGEST/NAME      a data set or a solver's file, by the start of its SHA-256; or all the files of a kernel
//! ```

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Component, Path, PathBuf};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result, refuse};
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::inputs::{Content, digested_entries};
use super::job::Job;
use super::progress::Progress;
use super::verify::{Search, Verification, verify};
use crate::record::{Key, Results, Store};
use crate::report;

const HEADER: &str = "pack.json";
const FORMAT: &str = "dualgap-pack";
const VERSION: u32 = 1;
const RESULTS: &str = "results";
/// A pack may unpack to this many times its size, and this many bytes more. Numbers in text shrink about threefold.
const MOST_EXPANSION: u64 = 100;
const FREE_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

/// What a pack will hold.
#[derive(Default, Serialize)]
pub(crate) struct Pack {
    pub jobs: usize,
    pub proofs: usize,
    /// The names of the data's files, and of the kernels'.
    pub data: BTreeSet<String>,
    /// The names of the external solvers' files.
    pub sources: BTreeSet<String>,
    /// Each entry, and the file that it is read from.
    #[serde(skip)]
    entries: BTreeMap<String, PathBuf>,
    /// The entries that jobs read, each a file or a folder.
    #[serde(skip)]
    inputs: BTreeSet<String>,
}

pub(crate) fn is_pack(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
}

impl Pack {
    /// It is an error if a file of a job is not found as the job had it. `places` are looked in first.
    pub fn of(store: &Store, places: &[PathBuf]) -> Result<Self> {
        let results = Results::load(store, store.manifest()?)?;
        let jobs = jobs_of(&results)?;
        if jobs.is_empty() {
            refuse!("{}: it holds no finished job", store.folder().display());
        }
        let mut pack = Self {
            jobs: jobs.len(),
            proofs: jobs
                .keys()
                .filter(|key| store.proof_path(key).is_file())
                .count(),
            ..Self::default()
        };
        let of_report = report::files_of_report(store.folder())?;
        for path in store.files_of(&results.manifest).iter().chain(&of_report) {
            if let (Ok(name), true) = (path.strip_prefix(store.folder()), path.is_file()) {
                let entry = format!("{RESULTS}/{}", entry_of(name)?);
                pack.entries.insert(entry, path.clone());
            }
        }

        let mut search = Search::new(store, &results.manifest, places);
        let mut problems = HashSet::new();
        for job in jobs.values() {
            if problems.insert(job.problem_key()) {
                pack.add_problem(job, &mut search)?;
            }
        }
        for (name, content) in sources_of(&jobs) {
            let copy = search.copies_of(content).into_iter().next();
            let Some(path) = copy.or_else(|| search.file_named(name.as_ref(), content)) else {
                refuse!(
                    "a solver's file `{name}` was not found as it was when its jobs ran; run them again, or name a copy \
                     of it with --data"
                )
            };
            let name = pack.add_by_digest(content, &path)?;
            pack.sources.insert(name);
        }
        Ok(pack)
    }

    fn add_problem(&mut self, job: &Job, search: &mut Search) -> Result<()> {
        let inputs = search.inputs_of(job)?;
        for content in job.data.files() {
            // A config may know one content by two names, and its verification then wants both.
            for path in search.copies_of(content) {
                let name = self.add_by_digest(content, &path)?;
                self.data.insert(name);
            }
        }
        let folder = Key::of(&serde_json::json!(job.files));
        for name in job.problem.kernel().files() {
            let inside = entry_of(name).map_err(|error| error.at("a kernel's file"))?;
            self.add(
                format!("files/{folder}/{inside}"),
                &inputs.folder.join(name),
            )?;
            self.data.insert(inside);
        }
        Ok(())
    }

    /// Gives the file's name.
    fn add_by_digest(&mut self, content: &Content, path: &Path) -> Result<String> {
        let name = entry_of(path.file_name().unwrap_or("folder".as_ref()).as_ref())?;
        self.add(format!("files/{:.16}/{name}", content.sha256), path)?;
        Ok(name)
    }

    fn add(&mut self, entry: String, path: &Path) -> Result<()> {
        let mut pending = vec![(entry.clone(), path.to_owned())];
        self.inputs.insert(entry);
        while let Some((entry, path)) = pending.pop() {
            if path.is_dir() {
                let inside =
                    digested_entries(&path).map_err(|cause| Error::io(&path, "read", cause));
                for (name, path) in inside? {
                    pending.push((format!("{entry}/{name}"), path));
                }
                self.entries.insert(format!("{entry}/"), path);
            } else {
                self.entries.insert(entry, path);
            }
        }
        Ok(())
    }

    /// The files that it reads.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.values().filter(|path| path.is_file())
    }

    /// The same folder gives the same bytes, so that a paper can cite their digest.
    pub fn write(&self, to: &Path, progress: &dyn Progress) -> Result<()> {
        let header = Header {
            format: FORMAT.into(),
            version: VERSION,
        };
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated);
        progress.stage("packing", self.entries.len());
        atomic_file::write_with(to, |out| {
            let mut archive = ZipWriter::new_stream(out);
            archive.start_file(HEADER, options)?;
            serde_json::to_writer(&mut archive, &header)?;
            archive.start_file(format!("{RESULTS}/{}", Store::INPUTS), options)?;
            for entry in &self.inputs {
                writeln!(archive, "../{entry}")?;
            }
            for (entry, path) in &self.entries {
                if entry.ends_with('/') {
                    archive.add_directory(entry, SimpleFileOptions::DEFAULT)?;
                } else {
                    let unreadable = |cause| io::Error::other(Error::io(path, "read", cause));
                    let mut file = File::open(path).map_err(unreadable)?;
                    let is_large = file.metadata()?.len() >= 1 << 31;
                    archive.start_file(entry, options.large_file(is_large))?;
                    io::copy(&mut file, &mut archive)?;
                }
                progress.stepped();
            }
            archive.finish()?;
            Ok(())
        })?;
        progress.stage("", 0);
        Ok(())
    }
}

fn jobs_of(results: &Results) -> Result<BTreeMap<&Key, Job>> {
    let mut jobs = BTreeMap::new();
    for (key, record) in &results.records {
        let Ok(job) = Job::deserialize(&record.job) else {
            refuse!("the record of job {key} is damaged, or of version 0.1; run it again")
        };
        jobs.insert(key, job);
    }
    Ok(jobs)
}

/// The external solvers' files, each with its name in the config.
fn sources_of<'a>(jobs: &'a BTreeMap<&Key, Job>) -> Vec<(&'a str, &'a Content)> {
    let mut seen = HashSet::new();
    let sources = jobs.values().flat_map(|job| job.solver.sources());
    sources
        .filter(|(name, content)| seen.insert((*name, &content.sha256)))
        .collect()
}

/// A relative path as every system's ZIP reader takes it.
fn entry_of(path: &Path) -> Result<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, part.as_os_str().to_str()) {
            (Component::CurDir, _) => {}
            (Component::Normal(_), Some(name)) if !name.contains(['\\', '\n']) => parts.push(name),
            _ => refuse!(
                "`{}` cannot be packed; give it a plain name under the config's folder, and run its jobs again",
                path.display()
            ),
        }
    }
    Ok(parts.join("/"))
}

/// Verifies the pack's folder, and that its sources are those of its jobs. None of them runs.
pub(crate) fn verify_pack(path: &Path, progress: &dyn Progress) -> Result<Verification> {
    let file = File::open(path).map_err(|cause| Error::io(path, "open", cause))?;
    let size = file.metadata().map_or(0, |about| about.len());
    let scratch = tempfile::tempdir().map_err(|cause| Error::io(path, "unpack", cause))?;
    let room = FREE_BYTES.saturating_add(size.saturating_mul(MOST_EXPANSION));
    unpack(file, scratch.path(), room).map_err(|cause| Error::in_file(path, cause))?;

    let store = Store::at(scratch.path().join(RESULTS));
    let checked = || {
        let mut found = verify(&store, &[], progress)?;
        let results = Results::load(&store, store.manifest()?)?;
        let mut search = Search::new(&store, &results.manifest, &[]);
        let home = std::path::absolute(scratch.path()).map_err(Error::new)?;
        // A record that holds no job has been named already.
        for (name, content) in sources_of(&jobs_of(&results).unwrap_or_default()) {
            let is_inside = |copy: &PathBuf| copy.starts_with(&home);
            if search.copies_of(content).iter().any(is_inside) {
                found.sources += 1;
            } else {
                found.differences.push(format!(
                    "a solver's file `{name}` is missing, or is not the one that its jobs name"
                ));
            }
        }
        Ok(found)
    };
    checked().map_err(|error: Error| error.at(path.display()))
}

/// Writes only plain files and folders, all inside `folder`, and of at most `room` bytes together.
fn unpack(file: impl Read + io::Seek, folder: &Path, room: u64) -> io::Result<()> {
    let fault = |cause: String| Err(io::Error::other(cause));
    let mut archive = ZipArchive::new(io::BufReader::new(file))?;
    let header = archive.by_name(HEADER).ok();
    match header.and_then(|entry| serde_json::from_reader(entry.take(1 << 16)).ok()) {
        Some(Header { format, version }) if format == FORMAT && version > VERSION => {
            return fault(format!(
                "its version is {version}, and this dualgap reads up to {VERSION}: use a newer dualgap"
            ));
        }
        Some(Header { format, .. }) if format == FORMAT => {}
        _ => return fault("this is not a file that `dualgap pack` wrote".into()),
    }
    let mut total = 0_u64;
    for index in 0..archive.len() {
        total = total.saturating_add(archive.by_index_raw(index)?.size());
    }
    if total > room {
        return fault(format!(
            "it would unpack to {} MB; if you trust it, unzip it and verify its folder `{RESULTS}`",
            total / 1_000_000
        ));
    }
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        let is_plain = entry_of(name.as_ref()).is_ok();
        let Some(path) = entry.enclosed_name().filter(|_| is_plain) else {
            return fault(format!("its entry {name:?} is not a plain relative name"));
        };
        let path = folder.join(path);
        let size = entry.size();
        let mut copy = || {
            if entry.is_dir() {
                return fs::create_dir_all(&path);
            }
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            // Reading on to the end has the checksum compared.
            let mut bounded = (&mut entry).take(size + 1);
            match io::copy(&mut bounded, &mut File::create_new(&path)?)? {
                written if written == size => Ok(()),
                _ => Err(io::Error::other("its size is not as stated")),
            }
        };
        if let Err(cause) = copy() {
            return fault(format!("its entry {name:?} cannot be unpacked: {cause}"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = r#"{"format": "dualgap-pack", "version": 1}"#;

    fn unpacked(header: &str, name: &str, room: u64) -> std::result::Result<Vec<u8>, String> {
        let mut archive = ZipWriter::new(io::Cursor::new(Vec::new()));
        for (name, content) in [(HEADER, header.as_bytes()), (name, &[7; 1000])] {
            archive
                .start_file(name, SimpleFileOptions::DEFAULT)
                .unwrap();
            archive.write_all(content).unwrap();
        }
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().join("inside");
        let found = unpack(archive.finish().unwrap(), &folder, room);
        assert!(!scratch.path().join("a").exists());
        found
            .and_then(|()| fs::read(folder.join(name)))
            .map_err(|cause| cause.to_string())
    }

    #[test]
    fn only_a_pack_of_a_known_version_with_plain_names_and_a_fair_size_is_unpacked() {
        assert_eq!(unpacked(OURS, "files/a", 2000).unwrap(), [7; 1000]);
        for (header, name, room, cause) in [
            (OURS, "a", 1000, "would unpack to"),
            (OURS, "../a", 2000, "not a plain relative name"),
            (&OURS.replace('1', "2"), "a", 2000, "its version is 2"),
            ("{}", "a", 2000, "not a file that `dualgap pack` wrote"),
        ] {
            let said = unpacked(header, name, room).unwrap_err();
            assert!(said.contains(cause), "{said}");
        }
    }
}
