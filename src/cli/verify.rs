//! `dualgap verify`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::error::{Error, Result, refuse};
use serde_json::json;

use super::{ExitCode, Global, success_if, verify_folder};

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
            return verify_folder::run(&self.path, &self.data, global).map(ExitCode::from);
        }
        if !self.data.is_empty() && self.path.exists() {
            refuse!("--data is for a folder of results: a proof file holds its own data");
        }
        let report = dualgap_check::check_path(&self.path, &dualgap_check::progress_on_stderr())
            .map_err(Error::new)?;
        global
            .print(|| json!(report), || report.to_string())
            .map(|()| success_if(report.passes()))
    }
}
