//! The one rule for outputs. Before any work, each can be written, and is neither an input nor another output.

use std::path::{Path, PathBuf};
use std::{fs, io};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::system::{duplicate, identity, identity_at};

use super::{interrupt, output};
use crate::report::{self, plot};

/// All that a command reads, and all that it writes with the option that names it.
#[derive(Default)]
pub(super) struct Files {
    inputs: Vec<PathBuf>,
    outputs: Vec<(&'static str, PathBuf)>,
}

/// The names under which a command's outputs are written.
pub(super) struct Places {
    mark: Option<String>,
}

impl Places {
    /// `path`, or for `model.json` a name such as `model.interrupted.json`.
    pub fn of(&self, path: &Path) -> PathBuf {
        let Some(mark) = self.mark.as_ref().filter(|_| !atomic_file::is_stream(path)) else {
            return path.into();
        };
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{mark}"));
        if let Some(extension) = path.extension() {
            name.push(".");
            name.push(extension);
        }
        path.with_file_name(name)
    }
}

impl Files {
    pub fn reading(mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.inputs
            .extend(paths.into_iter().map(|path| path.as_ref().into()));
        self
    }

    pub fn writing(
        mut self,
        option: &'static str,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Self {
        self.outputs
            .extend(paths.into_iter().map(|path| (option, path.as_ref().into())));
        self
    }

    pub fn plotting(self, path: &Option<PathBuf>) -> Result<Self> {
        path.as_deref()
            .map(plot::check_file_name)
            .transpose()
            .map(|_| self.writing("--plot", path))
    }

    /// A report's folder, and its summary's. It is an error if either has somebody else's file in the way.
    pub fn reporting(self, folder: &Path, summary: Option<&Path>) -> Result<Self> {
        let summary = summary.map(report::files_of_summary).transpose()?;
        Ok(self
            .writing("--out", report::files_of_report(folder)?)
            .writing("--summary", summary.iter().flatten()))
    }

    /// Where the outputs go. Those of work that Ctrl-C left unfinished replace nothing: if one would, all get a mark in
    /// their names, so that a model and its proof stay a pair.
    pub fn places(&self, is_finished: bool) -> Places {
        let mut places = Places { mark: None };
        if is_finished || !interrupt::STOP.is_requested() {
            return places;
        }
        let is_taken = |path: PathBuf| path.exists() && !atomic_file::is_stream(&path);
        for number in 1.. {
            if !self
                .outputs
                .iter()
                .any(|(_, path)| is_taken(places.of(path)))
            {
                break;
            }
            places.mark = Some(match number {
                1 => "interrupted".into(),
                _ => format!("interrupted-{number}"),
            });
        }
        if let Some(mark) = &places.mark {
            output::remark(format_args!(
                "warning: the work is unfinished, so the earlier files are kept; any new ones have `.{mark}` in their names"
            ));
        }
        places
    }

    pub fn check(&self) -> Result<()> {
        let mut targets: Vec<(&str, PathBuf)> = Vec::new();
        for (option, path) in &self.outputs {
            let Some(target) = atomic_file::target(path).map_err(|error| error.at(option))? else {
                continue;
            };
            let shown = path.display();
            if self
                .inputs
                .iter()
                .any(|input| is_same_file(input, &target) || is_part_of(input, &target))
            {
                refuse!(
                    "{option}: {shown}: this is an input of the command, and would be overwritten"
                );
            }
            let clashes = |other: &Path| {
                folded(other).starts_with(folded(&target))
                    || folded(&target).starts_with(folded(other))
                    || is_same_file(other, &target)
            };
            if let Some((other, _)) = targets.iter().find(|(_, other)| clashes(other)) {
                refuse!(
                    "{option}: {shown}: {other} writes there too; give each output a place of its own"
                );
            }
            targets.push((option, target));
        }
        Ok(())
    }
}

/// The first may be `-`, for standard input.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let first = if a == Path::new("-") {
        duplicate(io::stdin()).and_then(|input| identity(&input))
    } else {
        identity_at(a)
    };
    first.is_some() && first == identity_at(b)
}

/// The usual file systems of Windows and macOS take names that differ only in case for one.
fn folded(path: &Path) -> PathBuf {
    if cfg!(any(windows, target_os = "macos")) {
        path.to_string_lossy().to_lowercase().into()
    } else {
        path.into()
    }
}

/// Whether `file` is one of the texts that make up a folder of graphs.
fn is_part_of(folder: &Path, file: &Path) -> bool {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().contains(".txt"))
        .any(|entry| is_same_file(&entry.path(), file))
}
