//! The files of stored jobs on this machine. Names and places are only hints: a file counts if its SHA-256 is the job's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, vec};

use dualgap_core::internal::error::{Result, refuse};

use crate::experiment::config::Source;
use crate::experiment::download;
use crate::experiment::inputs::{Content, DATA_FOLDER, Inputs};
use crate::experiment::job::Job;
use crate::record::{Manifest, Store};

pub(in crate::experiment) struct Search {
    folders: Vec<PathBuf>,
    /// The candidates that have not been looked at.
    untried: vec::IntoIter<PathBuf>,
    inputs: Inputs,
}

impl Search {
    pub fn new(store: &Store, manifest: &Manifest, places: &[PathBuf]) -> Self {
        let absolute = |path: &PathBuf| std::path::absolute(path).ok();
        let hints: Vec<PathBuf> = places
            .iter()
            .chain(&store.input_paths())
            .filter_map(absolute)
            .collect();
        let around = [".", "..", "../.."].map(|way| store.folder().join(way));
        let usual = [PathBuf::from(".")]
            .into_iter()
            .chain(around)
            .chain(env::var_os(DATA_FOLDER).map(PathBuf::from));
        let folders: Vec<PathBuf> = places
            .iter()
            .cloned()
            .chain(usual)
            .filter_map(|path| absolute(&path))
            .filter(|path| path.is_dir())
            .collect();

        let mut names: BTreeSet<PathBuf> = manifest
            .configs
            .iter()
            .flat_map(|text| named_in(text))
            .collect();
        let bare: Vec<PathBuf> = names
            .iter()
            .chain(&store.input_paths())
            .filter_map(|name| Some(name.file_name()?.into()))
            .collect();
        names.extend(bare);
        names.retain(|name| name.file_name().is_some());
        let by_name = folders
            .iter()
            .flat_map(|folder| names.iter().map(|name| folder.join(name)));
        let is_named = |path: &&PathBuf| {
            path.is_file()
                || path
                    .file_name()
                    .is_some_and(|name| names.contains(Path::new(name)))
        };
        let untried: Vec<PathBuf> = hints
            .iter()
            .filter(is_named)
            .cloned()
            .chain(by_name)
            .collect();
        let above = hints
            .iter()
            .flat_map(|hint| hint.ancestors().skip(1))
            .map(PathBuf::from);
        Self {
            folders: folders.iter().cloned().chain(above).collect(),
            untried: untried.into_iter(),
            inputs: Inputs::default(),
        }
    }

    /// Where this content was found.
    pub fn path_of(&self, content: &Content) -> Option<&Path> {
        self.inputs.path(content).ok()
    }

    /// Every candidate that has this content, in the order of their paths.
    pub fn copies_of(&mut self, content: &Content) -> Vec<PathBuf> {
        for candidate in self.untried.by_ref() {
            let _ = self.inputs.register(&candidate);
        }
        self.inputs.copies_of(content)
    }

    /// A file of this name that has this content, as one of two copies may.
    pub fn file_named(&self, name: &Path, content: &Content) -> Option<PathBuf> {
        let names = [name, name.file_name().map_or(name, Path::new)];
        let mut candidates = self
            .folders
            .iter()
            .flat_map(|folder| names.map(|name| folder.join(name)));
        candidates.find(|path| {
            Inputs::default()
                .register(path)
                .is_ok_and(|found| found == *content)
        })
    }

    /// The job's data, and a folder from which its kernel finds the files that it names.
    pub fn inputs_of(&mut self, job: &Job) -> Result<Inputs> {
        const ADVICE: &str = "name the file or its folder with --data";
        for content in job.data.files() {
            while self.inputs.path(content).is_err() {
                let Some(candidate) = self.untried.next() else {
                    refuse!(
                        "no file with its data's SHA-256, {}, was found; {ADVICE}",
                        content.sha256
                    )
                };
                let _ = self.inputs.register(&candidate);
            }
        }
        let names = job.problem.kernel().files();
        let has_kernel_files = |folder: &&PathBuf| {
            names.iter().all(|name| {
                let wanted = job.files.get(&*name.to_string_lossy());
                wanted.is_some() && self.inputs.register(&folder.join(name)).ok().as_ref() == wanted
            })
        };
        let Some(folder) = self
            .folders
            .iter()
            .filter(|folder| folder.is_dir())
            .find(has_kernel_files)
        else {
            refuse!(
                "the files of the kernel `{}` were not found as they were; {ADVICE}",
                job.problem.kernel()
            )
        };
        let mut inputs = self.inputs.clone();
        inputs.folder.clone_from(folder);
        Ok(inputs)
    }
}

/// The data files of a config, or the words of the command line that stands in its place in a folder of 0.2. Nothing is downloaded.
fn named_in(text: &str) -> Vec<PathBuf> {
    let Ok(config) = Source::from_text("", text).and_then(|source| source.parse()) else {
        let words = text
            .strip_prefix('#')
            .and_then(shlex::split)
            .unwrap_or_default();
        return words
            .iter()
            .map(|word| PathBuf::from(word.strip_prefix("--test=").unwrap_or(word)))
            .collect();
    };
    let mut names = Vec::new();
    for data in config.data.0 {
        if let (Some(url), Some(sha256)) = (&data.url, &data.sha256) {
            names.extend(download::place_in_cache(url, &sha256.to_ascii_lowercase()));
        }
        names.extend(data.path.into_iter().chain(data.test).map(PathBuf::from));
    }
    names
}
