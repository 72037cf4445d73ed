//! A report's content, before it takes the form of a page or of files.

use std::collections::HashSet;

use crate::record::exhibit::{Exhibit, Figure, Table};
use crate::record::slug;

pub(crate) struct Document {
    pub title: String,
    pub question: String,
    /// Short facts under the title, such as the number of jobs.
    pub facts: Vec<String>,
    pub findings: Vec<String>,
    pub sections: Vec<Section>,
    pub solvers: Vec<String>,
    pub configs: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Section {
    pub title: String,
    pub paragraphs: Vec<String>,
    pub tables: Vec<Table>,
    pub figures: Vec<Figure>,
    /// Shown on demand.
    pub folds: Vec<Section>,
    /// Of a fold: whether it starts open.
    pub is_open: bool,
    /// Too long or too minor for the Markdown summary.
    pub is_appendix: bool,
    /// What this section adds to the findings that open the report.
    pub findings: Vec<String>,
}

impl Section {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn saying(mut self, paragraph: impl Into<String>) -> Self {
        self.paragraphs.push(paragraph.into());
        self
    }

    /// Adds a job's own exhibit, with `prefix` before the names of its files.
    pub fn show(&mut self, exhibit: &Exhibit, prefix: &str) {
        let named = |name: &str| format!("{prefix}-{name}");
        self.paragraphs.extend_from_slice(&exhibit.findings);
        self.tables.extend(exhibit.tables.iter().map(|table| Table {
            name: named(&table.name),
            ..table.clone()
        }));
        self.figures
            .extend(exhibit.figures.iter().map(|figure| Figure {
                name: named(&figure.name),
                ..figure.clone()
            }));
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty() && self.figures.is_empty() && self.folds.is_empty()
    }

    /// Makes every table's and figure's name a distinct, harmless stem for its files.
    fn settle_names(&mut self, taken: &mut HashSet<(bool, String)>) {
        let tables = self.tables.iter_mut().map(|table| (true, &mut table.name));
        for (is_table, name) in tables.chain(
            self.figures
                .iter_mut()
                .map(|figure| (false, &mut figure.name)),
        ) {
            let stem = slug(name);
            let mut candidates =
                std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
            *name = candidates
                .find(|candidate| taken.insert((is_table, candidate.clone())))
                .unwrap_or_default();
        }
        for fold in &mut self.folds {
            fold.settle_names(taken);
        }
    }
}

impl Document {
    /// Adds a section's findings, and the section unless it has nothing to show.
    pub fn add(&mut self, mut section: Section) {
        self.findings.append(&mut section.findings);
        if !section.is_empty() {
            self.sections.push(section);
        }
    }

    pub fn settled(mut self) -> Self {
        let mut taken = HashSet::new();
        for section in &mut self.sections {
            section.settle_names(&mut taken);
        }
        self
    }

    /// The sections and their folds, in reading order.
    pub fn parts(&self) -> impl Iterator<Item = &Section> {
        self.sections
            .iter()
            .flat_map(|section| std::iter::once(section).chain(&section.folds))
    }
}
