//! The hidden commands by which the program starts itself. They are no promise.

use std::path::PathBuf;

use clap::Subcommand;
use dualgap_core::internal::error::Result;

use super::ExitCode;
use super::output::print_text;
use super::progress::StageBar;
use super::report::Reported;
use crate::experiment::{self, Submission};
use crate::report::count;

#[derive(Subcommand)]
pub(super) enum Internal {
    /// One job, ordered on standard input
    Worker,
    /// One task of a submitted array
    SlurmTask { submission: PathBuf },
    /// The job that follows the array
    SlurmReport { submission: PathBuf },
}

impl Internal {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Worker => experiment::serve()?,
            Self::SlurmTask { submission } => {
                print_text(&format!(
                    "{} ran",
                    count(
                        Submission::open(&submission)?.do_task(&StageBar::default())?,
                        "job"
                    )
                ))?;
            }
            Self::SlurmReport { submission } => {
                let submission = Submission::open(&submission)?;
                let bar = StageBar::default();
                let run = submission.run(&bar);
                run.review()?;
                run.prove()?;
                print_text(&Reported::of(run.store, run.plan.manifest.clone(), None)?.text(""))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
