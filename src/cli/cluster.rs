//! `dualgap cluster`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::Result;
use serde_json::json;

use super::matrix_args::{self, MatrixArgs};
use super::{ExitCode, Global, progress};
use crate::exhibits::clusters::ClusterStudy;
use crate::report::plot;

/// Group the samples by spectral clustering, with any kernel as their affinity
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap cluster 'generator:circles(noise=0.04)' --kernel 'rbf(gamma=50)' --clusters 2 --plot rings.svg"
)]
pub(super) struct ClusterCommand {
    /// The number of clusters
    #[arg(long, value_name = "K")]
    clusters: usize,
    /// For the starts of the eigensolver and of k-means
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Write each row's cluster, one to a line
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Draw the clusters, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    matrix: MatrixArgs,
}

impl ClusterCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        self.matrix
            .files()?
            .writing("--to", &self.to)
            .plotting(&self.plot)?
            .check()?;
        let matrix = self.matrix.matrix(&self.matrix.read_for_clusters()?)?;
        let spinner = progress::spinner("clustering");
        let study = ClusterStudy::of(&matrix, self.clusters, self.seed)?;
        let (exhibit, clustering) = (study.exhibit(), &study.clustering);
        if let Some(path) = &self.to {
            let assignments = clustering.assignments();
            atomic_file::write_with(path, |file| {
                assignments
                    .iter()
                    .try_for_each(|cluster| writeln!(file, "{cluster}"))
            })?;
        }
        self.plot
            .as_deref()
            .map_or(Ok(()), |path| plot::save(&exhibit.figures[0], path))?;
        drop(spinner);

        let json = || {
            let mut object = json!({
                "kernel": matrix.kernel().to_string(),
                "assignments": clustering.assignments(),
                "eigenvalues": clustering.eigenvalues(),
                "notes": matrix_args::all_notes(&matrix).into_iter().chain(clustering.notes().iter().map(Into::into)).collect::<Vec<_>>(),
            });
            study
                .metrics()
                .into_iter()
                .for_each(|(name, value)| object[name] = value.into());
            object
        };
        global.print(json, || matrix_args::text(&matrix, &exhibit))?;
        Ok(ExitCode::SUCCESS)
    }
}
