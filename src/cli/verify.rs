//! `dualgap verify`

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::{Error, Result, refuse};
use serde_json::json;

use super::output::fields;
use super::run::StageBar;
use super::{ExitCode, Global, success_if};
use crate::experiment::{self, Verification};
use crate::record::Store;
use crate::report::count;

const AFTER_HELP: &str = "\
Examples:
  dualgap verify proof.json
  dualgap verify results/tour
  dualgap verify their-results --data downloads/

Exit status: 0 if all holds; 1 if a claim does not; otherwise 2 if something is malformed or could not be checked.";

/// Check a proof file with the independent checker, or every stored answer of a folder of results
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct VerifyCommand {
    /// A file that --proof wrote, or a folder that `run` wrote
    #[arg(value_name = "FILE|DIR")]
    path: PathBuf,
    /// A data file of its jobs, or a folder that has them, if they have moved
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
}

impl VerifyCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        if self.path.is_dir() {
            return folder(&self.path, &self.data, global);
        }
        if !self.data.is_empty() && self.path.exists() {
            refuse!("--data is for a folder of results: a proof file holds its own data");
        }
        let report = dualgap_check::check_path(&self.path, &dualgap_check::progress_on_stderr())
            .map_err(Error::new)?;
        global
            .print(|| json!(report), || report.to_string())
            .map(|()| success_if(report.holds()))
    }
}

fn folder(path: &Path, data: &[PathBuf], global: Global) -> Result<ExitCode> {
    let found = experiment::verify(&Store::at(path), data, &StageBar::default())?;
    let status = if !found.differences.is_empty() {
        1
    } else {
        2 * u8::from(!found.unchecked.is_empty())
    };
    let json = || {
        let mut object = json!(found);
        object["verified"] = (status == 0).into();
        object
    };
    global.print(json, || text(&found)).map(|()| status.into())
}

pub(super) fn text(found: &Verification) -> String {
    let unless_zero = |number: usize, words: &str| {
        if number > 0 {
            format!("{} {words}", count(number, "job"))
        } else {
            String::new()
        }
    };
    let finding = match (found.differences.len(), found.unchecked.len()) {
        (0, 0) => "every verdict and every number stands".into(),
        (0, unchecked) => format!(
            "not verified: {} could not be checked",
            count(unchecked, "job")
        ),
        (differences, _) => format!("not verified: {}", count(differences, "difference")),
    };
    fields(&[
        (
            "checked",
            format!("{} certified again", count(found.checked, "solution")),
        ),
        (
            "estimates",
            unless_zero(
                found.estimated,
                "stored bounds that were estimates, not proofs",
            ),
        ),
        (
            "no answer",
            unless_zero(found.without_answer, "declined, failed or did not run"),
        ),
        ("differs", found.differences.join("\n")),
        ("not checked", found.unchecked.join("\n")),
        ("finding", finding),
    ])
}
