//! `dualgap verify`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::error::refuse;
use dualgap_core::{Model, Result};
use serde_json::json;

use super::{ExitCode, Global, output, success_if, verify_folder};
use crate::experiment::is_pack;
use crate::verification::{Verified, Verifier};

const AFTER_HELP: &str = "\
Examples:
  dualgap verify proof.json
  dualgap verify proof.json --data wdbc.csv --model model.json
  dualgap verify proofs/*.json --gap 1e-6
  dualgap verify results/tour
  dualgap verify their-results --data downloads/
  dualgap verify tour.zip

Exit status for proof files: 0 if every claim holds, every part is certified, and all else that was asked is met;
2 if a file is malformed or unreadable; otherwise 1.
For a folder or a pack: 1 if something differs; otherwise 2 if something could not be checked, and else 0.";

/// Check proof files with the independent checker, or every stored answer of a folder of results
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct VerifyCommand {
    /// Files that --proof wrote, one folder that `run` wrote, or one .zip that `pack` wrote
    #[arg(value_name = "FILE|DIR", required = true)]
    paths: Vec<PathBuf>,
    /// The data that a proof must be about. For a folder: a data file of its jobs, or a folder that has them, if they have moved
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// The saved model that a proof must be about
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Ask only that the stated bounds hold, whatever the verdict
    #[arg(long, conflicts_with = "gap")]
    bounds_only: bool,
    /// Ask for a proved gap of at most this in every part, in place of the file's own
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    gap: Option<f64>,
}

impl VerifyCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        if let Some(folder) = self
            .paths
            .iter()
            .find(|path| path.is_dir() || is_pack(path))
        {
            let kind = if folder.is_dir() { "folder" } else { "pack" };
            if self.paths.len() > 1 {
                refuse!("{} is a {kind}, which is verified alone", folder.display());
            } else if self.bounds_only || self.gap.is_some() || self.model.is_some() {
                refuse!(
                    "--bounds-only, --gap and --model are for proof files, and {} is a {kind}",
                    folder.display()
                );
            } else if !folder.is_dir() && !self.data.is_empty() {
                refuse!("--data: a pack brings its own data");
            }
            return verify_folder::run(folder, &self.data, global).map(ExitCode::from);
        }
        let verifier = self.verifier()?;
        let progress = dualgap_check::progress_on_stderr();
        let verify = |path: &PathBuf| verifier.verify_showing(path, &progress);
        if let [path] = &self.paths[..] {
            let found = verify(path)?;
            global.print(|| json!(found), || found.to_string())?;
            return Ok(success_if(found.passes()));
        }
        self.each(verify, global)
    }

    fn verifier(&self) -> Result<Verifier> {
        let mut verifier = Verifier::new();
        if self.bounds_only {
            verifier = verifier.bounds_only();
        }
        if let Some(gap) = self.gap {
            verifier = verifier.with_gap(gap).map_err(|error| error.at("--gap"))?;
        }
        if let Some(path) = &self.model {
            verifier = verifier.with_model(Model::load(path)?);
        }
        match &self.data[..] {
            [] => Ok(verifier),
            [path] => Ok(verifier.with_data_file(path)),
            _ => refuse!("a proof file is about one set of data, so give --data once"),
        }
    }

    /// A line for each file as it is done. A malformed one does not keep the others from being checked.
    fn each(
        &self,
        verify: impl Fn(&PathBuf) -> Result<Verified>,
        global: Global,
    ) -> Result<ExitCode> {
        let mut files = Vec::new();
        let mut statuses = Vec::new();
        for path in &self.paths {
            let name = path.to_string_lossy();
            match verify(path) {
                Ok(found) if global.json => {
                    statuses.push(u8::from(!found.passes()));
                    let mut object = json!(found);
                    object["file"] = name.into();
                    files.push(object);
                }
                Ok(found) => {
                    statuses.push(u8::from(!found.passes()));
                    let word = if found.passes() { "passes" } else { "FAILS" };
                    output::print_text(&format!("{name:?} {word}. {}", found.conclusion()))?;
                }
                Err(error) => {
                    statuses.push(2);
                    output::remark(format_args!("error: {error}"));
                    files.push(json!({"file": name, "passes": false, "error": error.to_string()}));
                }
            }
        }
        let passed = statuses.iter().filter(|&&status| status == 0).count();
        global.print(
            || json!({"passes": passed == statuses.len(), "files": files}),
            || format!("{passed} of {} files pass.", statuses.len()),
        )?;
        Ok(statuses.into_iter().max().unwrap_or(0).into())
    }
}
