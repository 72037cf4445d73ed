//! `dualgap baseline`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::analysis;
use dualgap_core::error::Result;
use serde_json::json;

use super::matrix_args::{self, MatrixArgs};
use super::{Ending, Global, progress};
use crate::exhibits;

/// Classify by the nearest class mean in a kernel's feature space, which needs no solver
#[derive(Args)]
#[command(after_help = "Example:\n  dualgap baseline builtin:promoters --kernel 'normalize(spectrum(length=4))'")]
pub(super) struct Baseline {
    /// Further rows to classify
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    #[command(flatten)]
    matrix: MatrixArgs,
}

impl Baseline {
    pub fn run(self, global: Global) -> Result<Ending> {
        let data = self.matrix.read()?;
        let test = self.test.map(|path| self.matrix.data.file.read_like(&path, &data.schema)).transpose()?;
        let matrix = self.matrix.matrix(&data)?;
        let spinner = progress::spinner("measuring distances to the class means");
        let baseline = analysis::Baseline::of(&matrix, test.as_ref())?;
        drop(spinner);

        let json = || {
            let mut object = json!(baseline);
            object["kernel"] = matrix.kernel().to_string().into();
            object["notes"] = json!(matrix_args::all_notes(&matrix));
            object
        };
        global.print(json, || matrix_args::text(&matrix, &exhibits::baseline::exhibit(&baseline)))?;
        Ok(Ending::Done)
    }
}
