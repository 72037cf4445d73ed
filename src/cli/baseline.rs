//! `dualgap baseline`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::analysis;
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::{CheckLabels, InsideDataset};
use dualgap_core::internal::model::Confusion;
use serde_json::json;

use super::matrix_args::{self, MatrixArgs};
use super::{ExitCode, Global, progress};
use crate::exhibits;

/// Classify by the nearest class mean in a kernel's feature space, which needs no solver
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap baseline builtin:promoters --kernel 'normalize(spectrum(length=4))'"
)]
pub(super) struct BaselineCommand {
    /// Further rows to classify
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    #[command(flatten)]
    matrix: MatrixArgs,
}

impl BaselineCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let data = self.matrix.read()?;
        data.check_label_column()?;
        let test = self
            .test
            .map(|path| self.matrix.data.file.read_like(&path, data.schema()))
            .transpose()?;
        let matrix = self.matrix.matrix(&data)?;
        let spinner = progress::spinner("measuring distances to the class means");
        let baseline = analysis::Baseline::of(&matrix, test.as_ref())?;
        drop(spinner);

        let json = || {
            let score =
                |score: &Confusion| json!({"correct": score.correct(), "total": score.total()});
            json!({
                "leave_one_out": score(&baseline.leave_one_out),
                "test": baseline.test.as_ref().map(score),
                "predictions": baseline.predictions,
                "kernel": matrix.kernel().to_string(),
                "notes": matrix_args::all_notes(&matrix),
            })
        };
        global.print(json, || {
            matrix_args::text(&matrix, &exhibits::baseline::exhibit(&baseline))
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
