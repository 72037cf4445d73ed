//! `dualgap gram`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use dualgap_core::internal::analysis::GramMatrix;
use dualgap_core::internal::atomic_file;
use dualgap_core::internal::data::{Dataset, split};
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::gram::psd;
use dualgap_core::internal::inside::EditDataset;
use nalgebra::DMatrix;
use serde_json::json;

use super::matrix_args::{self, MatrixArgs};
use super::{ExitCode, Global, progress, success_if};
use crate::exhibits;
use crate::record::exhibit::Exhibit;
use crate::report::plot;

/// Check that a kernel's Gram matrix is positive semi-definite, and show its spectrum
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap gram builtin:ionosphere --kernel 'sigmoid(gamma=0.1)' --plot spectrum.svg"
)]
pub(super) struct GramCommand {
    /// Write the matrix, as bare numbers with commas between them
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// Write the distances in feature space
    #[arg(long, value_name = "FILE")]
    distances_to: Option<PathBuf>,
    /// Write features F with K = F F': the explicit ones, or else a pivoted Cholesky factor
    #[arg(long, value_name = "FILE")]
    features_to: Option<PathBuf>,
    /// Draw the spectrum, as .svg, .png or .pdf
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// How far below zero an eigenvalue may be, as a share of the greatest
    #[arg(
        long,
        value_name = "X",
        default_value = "1e-10",
        allow_negative_numbers = true
    )]
    tolerance: f64,
    /// Only write the files, without the check, which takes n^3 steps
    #[arg(long, conflicts_with_all = ["plot", "tolerance"])]
    no_check: bool,
    /// Take a random sample of this many rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rows: Option<u32>,
    /// For that sample
    #[arg(long, value_name = "N", default_value_t = 0, requires = "rows")]
    seed: u64,
    #[command(flatten)]
    matrix: MatrixArgs,
}

impl GramCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let files = self
            .matrix
            .files()?
            .writing("--to", &self.to)
            .writing("--distances-to", &self.distances_to);
        files
            .writing("--features-to", &self.features_to)
            .plotting(&self.plot)?
            .check()?;
        psd::check_tolerance(self.tolerance)?;
        let data = self.sampled(self.matrix.read_unless_bare()?)?;
        if let (Err(too_large), false) = (psd::check_size(data.len()), self.no_check) {
            refuse!(
                "{}: {too_large}; sample them with --rows, or write the matrix with --no-check",
                data.name()
            );
        }
        let began = Instant::now();
        let matrix = self.matrix.matrix(&data)?;
        let spinner = progress::spinner("working on the matrix");
        let values = (self.to.is_some() || !self.no_check)
            .then(|| matrix.values())
            .transpose()?;
        let seconds = values.is_some().then(|| began.elapsed().as_secs_f64());
        values
            .zip(self.to.as_deref())
            .map_or(Ok(()), |(values, path)| write(path, &values))?;
        let spectrum = (!self.no_check)
            .then(|| matrix.spectrum_within(self.tolerance))
            .transpose()?;
        let unchecked = || Exhibit {
            findings: vec!["The matrix was not checked.".into()],
            ..Exhibit::default()
        };
        let exhibit = spectrum
            .as_ref()
            .map_or_else(unchecked, exhibits::spectrum::exhibit);
        let contents = [GramMatrix::distances, GramMatrix::features];
        for (path, content) in [&self.distances_to, &self.features_to]
            .into_iter()
            .zip(contents)
        {
            path.as_deref()
                .map_or(Ok(()), |path| write(path, &content(&matrix)?))?;
        }
        self.plot
            .as_deref()
            .map_or(Ok(()), |path| plot::save(&exhibit.figures[0], path))?;
        drop(spinner);

        let json = || {
            let mut object = spectrum
                .as_ref()
                .map_or_else(|| json!({ "rows": data.len() }), |found| found.to_json());
            object["kernel"] = matrix.kernel().to_string().into();
            object["seconds"] = json!({ "matrix": seconds });
            object["notes"] = json!(matrix_args::all_notes(&matrix));
            object
        };
        global.print(json, || matrix_args::text(&matrix, &exhibit))?;
        Ok(success_if(
            spectrum.is_none_or(|spectrum| spectrum.is_psd()),
        ))
    }

    fn sampled(&self, data: Dataset) -> Result<Dataset> {
        let Some(rows) = self.rows.filter(|&rows| (rows as usize) < data.len()) else {
            return Ok(data);
        };
        let data = data.splittable_for(&self.matrix.kernel()?);
        let mut sample = data.select(&split::subsample(&data, rows as usize, false, self.seed));
        sample.add_note(
            format!(
                "A sample of {rows} of the {} rows, which can refute PSD but not prove it.",
                data.len()
            )
            .into(),
        );
        Ok(sample)
    }
}

fn write(path: &Path, matrix: &DMatrix<f64>) -> Result<()> {
    atomic_file::write_with(path, |file| {
        matrix.row_iter().try_for_each(|row| {
            row.iter().enumerate().try_for_each(|(j, value)| {
                write!(file, "{}{value:?}", if j > 0 { "," } else { "" })
            })?;
            writeln!(file)
        })
    })
}
