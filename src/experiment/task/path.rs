//! `task = "path"`: the exact regularisation path.

use std::time::Instant;

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::path::{PathEnd, least_held_out_error};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use crate::exhibits;
use crate::record::Measured;

/// Follows the hinge loss's solution over every C. The grid's C and its solvers play no part.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PathTask {
    /// How far to go. Without it, the path is followed to its end.
    #[serde(rename = "largest_C")]
    largest_cost: Option<f64>,
}

impl JobTask for PathTask {
    fn check(&self) -> Result<()> {
        match self.largest_cost {
            Some(cost) if cost.is_nan() || cost <= 0.0 => {
                refuse!("largest_C must be above 0, but is {cost}")
            }
            _ => Ok(()),
        }
    }

    fn run(&self, job: &JobContext) -> Result<Measured> {
        let began = Instant::now();
        let posed = job.spec.pose(job.train)?;
        let path = posed.path(self.largest_cost.unwrap_or(f64::INFINITY), &job.limits)?;
        let seconds = began.elapsed().as_secs_f64();
        let samples = path.samples(&posed, job.train, job.test)?;
        let is_cut_short = matches!(path.end(), PathEnd::TimeLimit | PathEnd::IterationLimit);
        let verdict = if path.is_certified() && !is_cut_short {
            Verdict::Certified
        } else {
            Verdict::Uncertified
        };
        let mut measured = Measured {
            claim: Some(path.end().claim()),
            verdict: Some(verdict),
            exhibit: exhibits::path::exhibit(&path, &posed, &samples),
            notes: posed.notes().to_vec(),
            ..Measured::default()
        };
        let (best_cost, test_error) =
            least_held_out_error(&samples).unwrap_or((f64::NAN, f64::NAN));
        let metrics = [
            ("breakpoints", path.breakpoints().len() as f64),
            (
                "last_C",
                path.breakpoints()
                    .last()
                    .map_or(f64::NAN, |last| last.cost()),
            ),
            ("gap", path.worst_gap()),
            ("best_C", best_cost),
            ("test_error", test_error),
            ("seconds", seconds),
        ];
        for (name, value) in metrics {
            measured.metrics.set(name, value);
        }
        Ok(measured)
    }
}
