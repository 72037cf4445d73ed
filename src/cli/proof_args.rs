//! The option that asks for a proof file.

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::solver::Outcome;
use dualgap_core::internal::train::Posed;

#[derive(Args)]
pub(super) struct ProofArgs {
    /// Write the problem, its data, the answer and its bounds to a file that `dualgap verify` checks
    #[arg(id = "proof", long, value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl ProofArgs {
    /// The outcome that `judged` gives, with its proof saved. A kernel that no file can hold is refused before.
    pub fn saving(
        &self,
        posed: &Posed,
        judged: impl FnOnce() -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(path) = &self.path else {
            return judged();
        };
        let (prove, outcome) = (
            posed.prover().map_err(|error| error.at("--proof"))?,
            judged()?,
        );
        prove(outcome.certificate()).save(path).map(|()| outcome)
    }
}
