//! `dualgap pack`

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, Result, refuse};
use serde_json::json;

use super::files::Files;
use super::output::fields;
use super::progress::StageBar;
use super::{ExitCode, Global};
use crate::experiment::{Pack, is_pack};
use crate::record::{Store, digest_stream};
use crate::report::{count, list};

const AFTER_HELP: &str = "\
Examples:
  dualgap pack results/tour --to tour.zip
  dualgap verify tour.zip";

/// Put a folder of results, its data and its solvers' sources into one file, which `verify` checks anywhere
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct PackCommand {
    /// A folder that `run` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE.zip")]
    to: PathBuf,
    /// A file of the jobs, or a folder that has them, if they have moved
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
}

impl PackCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let to = &self.to;
        if !is_pack(to) || atomic_file::is_stream(to) {
            refuse!(
                "--to: {}: a pack is a plain file whose name ends in .zip",
                to.display()
            );
        }
        let pack = Pack::of(&Store::at(&self.folder), &self.data)?;
        Files::default()
            .reading(pack.files())
            .writing("--to", [to])
            .check()?;
        pack.write(to, &StageBar::default())?;
        let sha256 = File::open(to)
            .and_then(digest_stream)
            .map_err(|cause| Error::io(to, "read", cause))?;
        let json = || {
            let mut object = json!(pack);
            object["file"] = to.to_string_lossy().into();
            object["sha256"] = sha256.as_str().into();
            object
        };
        let named = |names: &BTreeSet<String>| list(names.iter());
        let text = || {
            let proofs = match pack.proofs {
                0 => "none; `proof = true` in the config makes them".into(),
                proofs => count(proofs, "file"),
            };
            fields(&[
                ("results", count(pack.jobs, "job")),
                ("proofs", proofs),
                ("data", named(&pack.data)),
                ("sources", named(&pack.sources)),
                ("saved", to.display().to_string()),
                ("SHA-256", sha256.clone()),
            ])
        };
        global.print(json, text)?;
        Ok(ExitCode::SUCCESS)
    }
}
