//! The tasks that need a Gram matrix and no solver: `gram`, `cluster` and `baseline`.

use dualgap_core::internal::analysis::{self, GramMatrix};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::gram::psd;
use dualgap_core::internal::inside::InsideDataset;
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use crate::exhibits;
use crate::exhibits::clusters::ClusterStudy;
use crate::record::Measured;
use crate::record::exhibit::Exhibit;

/// The PSD check and the spectrum.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GramTask {
    /// How far below zero an eigenvalue may be, as a share of the greatest: 1e-10 by default.
    tolerance: Option<f64>,
}

/// Spectral clustering.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClusterTask {
    /// How many: by default as many as there are classes.
    clusters: Option<std::num::NonZeroUsize>,
}

/// The nearest class mean in feature space.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct BaselineTask {}

fn measured(matrix: &GramMatrix, metrics: Vec<(&str, f64)>, exhibit: Exhibit) -> Measured {
    let mut measured = Measured {
        notes: matrix.notes().to_vec(),
        exhibit,
        ..Measured::default()
    };
    for (name, value) in metrics {
        measured.metrics.set(name, value);
    }
    measured
}

impl JobTask for GramTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        let matrix = GramMatrix::new(job.spec, job.train)?;
        let spectrum = matrix.spectrum_within(self.tolerance.unwrap_or(psd::TOLERANCE))?;
        let counts = vec![
            ("psd", f64::from(spectrum.is_psd())),
            ("rank", spectrum.rank() as f64),
        ];
        Ok(measured(
            &matrix,
            [counts, spectrum.metrics()].concat(),
            exhibits::spectrum::exhibit(&spectrum),
        ))
    }

    fn check(&self) -> Result<()> {
        self.tolerance.map_or(Ok(()), psd::check_tolerance)
    }
}

impl JobTask for ClusterTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        let clusters = match self.clusters {
            Some(clusters) => clusters.get(),
            None => job
                .train
                .labelled()?
                .classes()?
                .counts()
                .iter()
                .filter(|&&count| count > 0)
                .count(),
        };
        let matrix = GramMatrix::new(job.spec, job.train)?;
        let study = ClusterStudy::of(&matrix, clusters, job.seed)?;
        Ok(measured(&matrix, study.metrics(), study.exhibit()))
    }
}

impl JobTask for BaselineTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        let matrix = GramMatrix::new(job.spec, job.train)?;
        let baseline = analysis::Baseline::of(&matrix, job.test)?;
        let scores = [
            ("leave_one_out_error", Some(&baseline.leave_one_out)),
            ("test_error", baseline.test.as_ref()),
        ];
        let errors = scores
            .into_iter()
            .filter_map(|(name, score)| Some((name, score?.error())));
        Ok(measured(
            &matrix,
            errors.collect(),
            exhibits::baseline::exhibit(&baseline),
        ))
    }
}
