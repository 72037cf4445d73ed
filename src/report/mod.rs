//! Tables, plots and pages, from records alone.

mod document;
mod grid;
mod output;
pub(crate) mod plot;
mod sections;
mod statistics;
mod views;
mod words;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use output::folder::{files_of_report, files_of_summary, page_in};
pub(crate) use output::inert;
pub(crate) use views::{figures_of, keep_only, runs_of};
pub(crate) use words::{count, list};

use dualgap_core::internal::error::Result;

use crate::record::exhibit::Table;
use crate::record::{Results, Store};
use document::Document;
use grid::ResultGrid;
use output::files::{self, Files};
use output::folder::replace;

/// Those files of these results' report that have one of these names. Nothing is written.
pub(crate) fn files_among(results: &Results, names: &BTreeSet<String>) -> Result<Files> {
    if names.is_empty() {
        return Ok(Files::new());
    }
    let document = sections::of(&ResultGrid::of(results));
    files::of_report(&document, Some(results), &|name| names.contains(name))
}

/// A report that has been written.
pub(crate) struct Report {
    pub page: PathBuf,
    document: Document,
}

impl Report {
    /// Writes the report of these results into their store's folder.
    pub fn write(store: &Store, results: &Results) -> Result<Self> {
        let document = sections::of(&ResultGrid::of(results));
        Self::put(document, Some(results), store.folder())
    }

    /// Writes into `folder` how the `new` results differ from the `old`.
    pub fn write_difference(
        [new, old]: [&Results; 2],
        names: [&str; 2],
        folder: &Path,
    ) -> Result<Self> {
        let document = sections::between(&ResultGrid::of(new), &ResultGrid::of(old), names)?;
        Self::put(document, None, folder)
    }

    fn put(document: Document, results: Option<&Results>, folder: &Path) -> Result<Self> {
        replace(folder, &files::of_report(&document, results, &|_| true)?)?;
        Ok(Self {
            page: page_in(folder),
            document,
        })
    }

    /// Writes the Markdown summary and its figures alone into `folder`.
    pub fn write_summary(&self, folder: &Path) -> Result<()> {
        replace(folder, &files::of_summary(&self.document)?)
    }

    pub fn findings(&self) -> &[String] {
        &self.document.findings
    }

    /// The table that says most.
    pub fn first_table(&self) -> Option<&Table> {
        self.document
            .sections
            .iter()
            .flat_map(|section| &section.tables)
            .find(|table| !["self-proved", "externals", "setting"].contains(&table.name.as_str()))
    }
}
