//! `dualgap export`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::gram::Definiteness;
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::solver::{self, Form};
use serde_json::json;

use super::data_args::DataArgs;
use super::problem_args::ProblemArgs;
use super::{ExitCode, Global, output, progress};

/// Write the problem's primal or dual QP as an MPS or .npz file, for other solvers
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap export builtin:ionosphere --kernel 'rbf(gamma=0.1)' --form dual --to dual.mps"
)]
pub(super) struct ExportCommand {
    /// Which QP. Both are minimised, so the dual's optimum is the primal's with a minus sign
    #[arg(long)]
    form: Form,
    /// The file to write: NumPy arrays for qpbenchmark if it ends in .npz, and otherwise MPS
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    #[command(flatten)]
    data: DataArgs,
    #[command(flatten)]
    problem: ProblemArgs,
}

impl ExportCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let spec = self.problem.spec()?;
        self.data
            .files(spec.kernel())
            .writing("--to", [&self.to])
            .check()?;
        let data = self.data.read_for(&spec)?;
        let spinner = progress::spinner(format!("writing {}", self.to.display()));
        let posed = spec.pose(&data)?;
        if posed.problem().gram().definiteness() == Definiteness::Unproven {
            refuse!(
                "{}: K is not positive semi-definite, so there is no convex QP; see --repair",
                data.name()
            );
        }
        let solver::Exported {
            variables,
            constraints,
        } = solver::export(posed.problem(), self.form, &self.to)?;
        drop(spinner);
        let form = self.form.name();
        let file = self.to.display().to_string();
        let json = || json!({"file": file, "form": form, "variables": variables, "constraints": constraints, "positive_label": posed.positive_label()});
        let text = || {
            output::fields(&[
                ("wrote", file.clone()),
                (
                    "QP",
                    format!("{form}; variables: {variables}, constraints: {constraints}"),
                ),
                (
                    "optimum",
                    format!(
                        "{}that of {}",
                        if self.form == Form::Dual {
                            "minus "
                        } else {
                            ""
                        },
                        spec.kind()
                    ),
                ),
                (
                    "positive",
                    posed.positive_label().unwrap_or_default().to_owned(),
                ),
                (
                    "notes",
                    output::notes(
                        &[
                            data.notes().to_vec(),
                            posed.notes().iter().map(Into::into).collect(),
                        ]
                        .concat(),
                    ),
                ),
            ])
        };
        global.print(json, text).map(|()| ExitCode::SUCCESS)
    }
}
