//! `dualgap solve`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::Verdict;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::solver;

use super::data_args::DataArgs;
use super::external_args::ExternalCommand;
use super::instance::Instance;
use super::problem_args::ProblemArgs;
use super::proof_args::ProofArgs;
use super::solve_args::SolveArgs;
use super::{ExitCode, Global, interrupt, output, progress};
use crate::system::Descendants;

/// Solve one problem with one backend, and certify the answer
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap solve builtin:wdbc --scale standard --kernel 'rbf(gamma=0.03)' -C 10 --solver smo"
)]
pub(super) struct SolveCommand {
    #[arg(long, value_name = "NAME", default_value = "auto", help = format!("The backend: {}", solver::builtin_backend_names().join(", ")))]
    solver: String,
    /// In place of --solver, the command of a solver that speaks the file protocol, such as 'python3 mine.py'
    #[arg(long, value_name = "COMMAND", conflicts_with = "solver")]
    external: Option<ExternalCommand>,
    /// Show w, b and each point's alpha, margin, slack and role, as is done unasked for up to 20 rows
    #[arg(long)]
    explain: bool,
    /// Draw the answer with its support vectors and slacks, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    solving: SolveArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl SolveCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let spec = self.problem.spec()?;
        let limits = self.solving.limits()?;
        let backend = self.solving.backend(&self.solver, self.external.as_ref())?;
        let scripts = self.external.iter().flat_map(|external| &external.words);
        let files = self
            .data
            .files(spec.kernel())
            .reading(scripts)
            .writing("--proof", &self.proof.path)
            .plotting(&self.plot)?;
        files.check()?;
        let data = self.data.read_for(&spec)?;
        interrupt::catch()?;
        let _family = self.external.is_some().then(Descendants::adopt);
        let mut instance = dualgap_core::internal::stop::within(limits.time_limit, || {
            Instance::pose(&data, &spec)
        })?;
        instance.is_explained |= self.explain;
        let spinner = progress::spinner(format!("solving with {}", backend.name()));
        let posed = &instance.posed;
        let prover = self.proof.path.as_ref().map(|_| posed.prover());
        let prover = prover.transpose().map_err(|error| error.at("--proof"))?;
        let outcome = posed.referee(&limits).solve(&*backend)?;
        drop(spinner);
        let found = outcome.certificate();
        let places = files.places(found.verdict() == Verdict::Certified);
        if let (Some(path), Some(prove)) = (&self.proof.path, prover) {
            match found.verdict() {
                Verdict::Failed => {
                    output::remark("warning: --proof: nothing is written, since there is no answer")
                }
                _ => prove(found).save(places.of(path))?,
            }
        }
        if let Some(path) = &self.plot {
            instance.draw(&outcome, &places.of(path))?;
        }
        instance.print(&outcome, global)
    }
}
