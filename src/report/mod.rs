//! Tables, plots and pages, from records alone.

mod document;
mod grid;
mod output;
pub(crate) mod plot;
mod sections;
mod statistics;
mod words;

use std::path::{Path, PathBuf};

#[cfg(any(test, fuzzing))]
pub(crate) use output::page_of;
pub(crate) use output::{files_of_report, files_of_summary, inert, numbers_of, page_in};
pub(crate) use words::count;

use dualgap_core::internal::error::Result;

use crate::record::exhibit::Table;
use crate::record::{Results, Store};
use document::Document;
use grid::ResultGrid;

/// A report that has been written.
pub(crate) struct Report {
    pub page: PathBuf,
    document: Document,
}

impl Report {
    /// Writes the report of these results into their store's folder.
    pub fn write(store: &Store, results: &Results) -> Result<Self> {
        let document = sections::of(&ResultGrid::of(results));
        Ok(Self {
            page: output::write_report(&document, Some(results), store.folder())?,
            document,
        })
    }

    /// Writes into `folder` how the `new` results differ from the `old`.
    pub fn write_difference(
        [new, old]: [&Results; 2],
        names: [&str; 2],
        folder: &Path,
    ) -> Result<Self> {
        let document = sections::between(&ResultGrid::of(new), &ResultGrid::of(old), names)?;
        Ok(Self {
            page: output::write_report(&document, None, folder)?,
            document,
        })
    }

    /// Writes the Markdown summary and its figures alone into `folder`.
    pub fn write_summary(&self, folder: &Path) -> Result<()> {
        output::write_summary(&self.document, folder)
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
