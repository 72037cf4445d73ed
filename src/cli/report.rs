//! `dualgap report`

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::{Result, refuse};
use serde_json::{Value, json};

use super::files::Files;
use super::output::{fields, table};
use super::{ExitCode, Global, progress, success_if};
use crate::record::{Manifest, Results, Store, slug};
use crate::report;

const AFTER_HELP: &str = "\
Examples:
  dualgap report results/tour
  dualgap report first-machine second-machine --out merged
  dualgap report results/new --against results/old
  dualgap report results/tour --solvers smo,osqp-dual --out two-solvers";

/// A terminal of the usual width shows this much of a table.
const COLUMNS_SHOWN: usize = 6;
const ROWS_SHOWN: usize = 20;
const LINE_WIDTH: usize = 100;

/// Rebuild a report from stored results, merge folders of them, or compare two
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct ReportCommand {
    /// Folders that `run` wrote. Several are merged into --out
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where to write [default: DIR itself, or with --against a folder inside it]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Compare DIR with these earlier results, run by run
    #[arg(long, value_name = "DIR")]
    against: Option<PathBuf>,
    /// Report on only these solvers, in --out. A name stands for all its settings
    #[arg(
        long,
        value_name = "NAMES",
        value_delimiter = ',',
        requires = "out",
        conflicts_with = "against"
    )]
    solvers: Vec<String>,
    /// Report on only this problem, in --out. It is named as in its figures' files; repeat it for several
    #[arg(
        long = "problem",
        value_name = "NAME",
        requires = "out",
        conflicts_with = "against"
    )]
    problems: Vec<String>,
    /// Also write the Markdown summary and its figures to this folder
    #[arg(long, value_name = "DIR")]
    summary: Option<PathBuf>,
}

impl ReportCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let check = |folder: &Path| {
            Files::default()
                .reporting(folder, self.summary.as_deref())?
                .check()
        };
        let is_part = !(self.solvers.is_empty() && self.problems.is_empty());
        let written = match (&self.folders[..], &self.against, &self.out) {
            ([folder], _, Some(out)) if is_part => self.part(folder, out)?,
            _ if is_part => {
                refuse!("--solvers and --problem choose from one folder; merge the several first")
            }
            ([new], Some(old), _) => self.difference(new, old)?,
            (_, Some(_), _) => {
                refuse!("--against compares one folder with one other; merge the several first")
            }
            ([folder], None, None) => {
                let manifest = Store::at(folder).manifest()?;
                check(folder)?;
                Reported::of(&Store::at(folder), manifest, self.summary.as_deref())?
            }
            (_, None, None) => {
                refuse!("several folders are merged into a new one; name it with --out")
            }
            (folders, None, Some(out)) => {
                check(out)?;
                let merged = Store::at(out);
                merged.absorb(&folders.iter().map(Store::at).collect::<Vec<_>>())?;
                Reported::of(&merged, merged.manifest()?, self.summary.as_deref())?
            }
        };
        global.print(|| written.json(json!({})), || written.text(""))?;
        Ok(written.exit_code())
    }

    fn part(&self, folder: &Path, out: &Path) -> Result<Reported> {
        let store = Store::at(folder);
        let mut results = Results::load(&store, store.manifest()?)?;
        report::keep_only(&mut results, &self.solvers, &self.problems)?;
        self.check_apart(out, "the choice")?;
        let report = report::Report::write(&Store::at(out), &results)?;
        if let Some(folder) = &self.summary {
            report.write_summary(folder)?;
        }
        Ok(Reported { results, report })
    }

    /// `what` is a report that no folder's records give.
    fn check_apart(&self, out: &Path, what: &str) -> Result<()> {
        if Store::at(out).manifest().is_ok() {
            refuse!(
                "{}: {what} would replace this folder's own report; give it a folder of its own",
                out.display()
            );
        }
        Files::default()
            .reporting(out, self.summary.as_deref())?
            .check()
    }

    fn difference(&self, new: &Path, old: &Path) -> Result<Reported> {
        let load = |folder| Results::load(&Store::at(folder), Store::at(folder).manifest()?);
        let results = load(new)?;
        let earlier = load(old)?;
        let name = |folder: &Path| {
            folder
                .file_name()
                .map_or("".into(), |name| name.to_string_lossy().into_owned())
        };
        let names =
            Some([name(new), name(old)]).filter(|[a, b]| a != b && !a.is_empty() && !b.is_empty());
        let [new_name, old_name] = names.unwrap_or_else(|| ["new".into(), "old".into()]);
        let out = self
            .out
            .clone()
            .unwrap_or_else(|| new.join(format!("against-{}", slug(&old_name))));
        self.check_apart(&out, "the comparison")?;
        let report =
            report::Report::write_difference([&results, &earlier], [&new_name, &old_name], &out)?;
        if let Some(folder) = &self.summary {
            report.write_summary(folder)?;
        }
        Ok(Reported { results, report })
    }
}

/// Results with their report.
pub(super) struct Reported {
    pub results: Results,
    pub report: report::Report,
}

impl Reported {
    pub fn of(store: &Store, manifest: Manifest, summary: Option<&Path>) -> Result<Self> {
        let _spinner = progress::spinner("writing the report");
        // The results are read under the claim too, so that of two runs the later report is the fuller.
        let _claim = store.claim("report", true)?;
        let results = Results::load(store, manifest)?;
        let report = report::Report::write(store, &results)?;
        if let Some(folder) = summary {
            report.write_summary(folder)?;
        }
        Ok(Self { results, report })
    }

    pub fn exit_code(&self) -> ExitCode {
        success_if(!self.results.has_contradiction())
    }

    pub fn json(&self, mut object: Value) -> Value {
        object["report"] = self.report.page.to_string_lossy().into();
        object["findings"] = self.report.findings().into();
        object
    }

    pub fn text(&self, jobs: &str) -> String {
        let findings: String = self
            .report
            .findings()
            .iter()
            .map(|finding| bulleted(finding))
            .collect();
        let first_table = self
            .report
            .first_table()
            .filter(|first| first.rows.len() <= ROWS_SHOWN)
            .map(|first| {
                let rows = first
                    .rows
                    .iter()
                    .map(|row| row.iter().map(|cell| cell.text.replace('–', "-")).collect());
                table(
                    &first.columns[..first.columns.len().min(COLUMNS_SHOWN)],
                    &rows.collect::<Vec<_>>(),
                ) + &format!("({})\n\n", first.title)
            });
        let places = fields(&[
            ("jobs", jobs.into()),
            ("report", self.report.page.display().to_string()),
        ]);
        format!("{}{findings}\n{places}", first_table.unwrap_or_default())
    }
}

fn bulleted(sentence: &str) -> String {
    let mut text = "-".to_owned();
    let mut width = 1;
    for word in sentence.split_whitespace() {
        let length = word.chars().count();
        if width > 1 && width + length >= LINE_WIDTH {
            text += "\n ";
            width = 1;
        }
        text.extend([" ", word]);
        width += 1 + length;
    }
    text + "\n"
}
