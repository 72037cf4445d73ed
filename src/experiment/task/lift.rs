//! The task `lift`: two classes in the plane, before and after the circle map (a, b) -> (a, b, a^2 + b^2).

use dualgap_core::internal::certify::{Certificate, Verdict};
use dualgap_core::internal::data::{Dataset, Scaling};
use dualgap_core::internal::error::{Error, Result, refuse};
use dualgap_core::internal::inside::InsideDataset;
use dualgap_core::internal::train;
use dualgap_core::internal::train::Posed;
use dualgap_core::internal::vectors::Vectors;
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use crate::exhibits::boundary::Rule;
use crate::record::Measured;
use crate::record::exhibit::{Axis, Chart, Field, Figure, Plot, significant};

/// A linear SVM in the plane, and another after the circle map.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LiftTask {}

struct Classifier {
    posed: Posed,
    certificate: Certificate,
}

impl Classifier {
    fn of(kernel: &str, job: &JobContext) -> Result<Self> {
        let posed = job
            .spec
            .clone()
            .with_kernel(kernel.parse()?)
            .pose(job.train)?;
        Ok(Self {
            certificate: posed.solve(job.backend, &job.limits)?.certificate().clone(),
            posed,
        })
    }

    fn at(&self, rows: &Dataset) -> Result<Vec<f64>> {
        self.posed.decision_values(&self.certificate, rows)
    }

    fn error(&self, train: &Dataset) -> Result<f64> {
        Ok(train::assess(&self.posed, self.certificate.decision_values(), train)?.error())
    }

    /// With its caption.
    fn in_the_plane(&self, train: &Dataset) -> Option<(Chart, String)> {
        self.posed.positive_label()?;
        match Rule::of_answer(&self.posed, &self.certificate, train)?.picture()? {
            Figure {
                plot: Plot::Chart(chart),
                caption,
                ..
            } => Some((chart, caption)),
            _ => None,
        }
    }

    /// The points of `plane`, lifted and seen along the level direction of the separating plane, which is then a line.
    fn edge_on(&self, plane: &Chart) -> Result<Chart> {
        // f = w_a a + w_b b + w_h (a^2 + b^2) + bias is known from its values at four points.
        let probes = Vectors::dense(4, 2, vec![0.0, 0.0, 1.0, 0.0, -1.0, 0.0, 0.0, 1.0]);
        let f = self.at(&Dataset::new("four points", probes.into(), None))?;
        let bias = f[0];
        let w_h = f[1].midpoint(f[2]) - f[0];
        let w_a = f[1] - bias - w_h;
        let w_b = f[3] - bias - w_h;
        let (sine, cosine) = w_b.atan2(w_a).sin_cos();
        let mut series = plane.series.clone();
        for point in series.iter_mut().flat_map(|series| &mut series.points) {
            let [a, b] = *point;
            *point = [a * cosine + b * sine, a * a + b * b];
        }
        let points: Vec<[f64; 2]> = series
            .iter()
            .flat_map(|series| series.points.clone())
            .collect();
        let field = Field::around(&points, 40);
        let values = field
            .lattice()
            .into_iter()
            .map(|[along, height]| w_a.hypot(w_b) * along + w_h * height + bias);
        let chart = Chart::new(
            Axis::linear("(a, b) along the plane's slope"),
            Axis::linear("a² + b²"),
            series,
        );
        Ok(Chart {
            field: Some(field.with_values(values)),
            ..chart
        })
    }
}

impl JobTask for LiftTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        if job.spec.scale() != Scaling::None || *job.spec.kernel() != Default::default() {
            refuse!("the task `lift` brings its own kernels, and takes no scaling");
        }
        let flat = Classifier::of("linear", job)?;
        let lifted = Classifier::of("circle_map", job)?;
        let drawn = |rule: &Classifier| {
            rule.in_the_plane(job.train).ok_or_else(|| {
                Error::new(
                    "the task `lift` takes two classes in the plane, and a solver that answers",
                )
            })
        };
        let ((before, caption), (after, _)) = (drawn(&flat)?, drawn(&lifted)?);
        let figures = [
            ("before-the-lift", "Before the lift: the best line", before),
            (
                "after-the-lift",
                "After the lift: the best plane, edge on",
                lifted.edge_on(&after)?,
            ),
            ("back-in-the-plane", "Back in the plane: a circle", after),
        ];
        let verdicts = [flat.certificate.verdict(), lifted.certificate.verdict()];
        let verdict = verdicts
            .into_iter()
            .find(|&verdict| verdict != Verdict::Certified)
            .unwrap_or(Verdict::Certified);
        let rows = job.train.len();
        let mut measured = Measured {
            verdict: Some(verdict),
            ..Measured::default()
        };
        let errors = [flat.error(job.train)?, lifted.error(job.train)?];
        let [before, after] = errors.map(|error| (error * rows as f64).round());
        measured.exhibit.findings.push(format!(
            "In the plane the linear SVM is wrong on {before} of {rows} training rows. After the lift to (a, b, a² + b²) \
             it is wrong on {after}, with a margin of {}.",
            significant(lifted.certificate.margin(), 3)
        ));
        let figure = |(name, title, chart)| {
            Figure::new(name, title, Plot::Chart(chart)).with_caption(&caption)
        };
        measured.exhibit.figures = figures.map(figure).into();
        measured.metrics.set("error_before", errors[0]);
        measured.metrics.set("error_after", errors[1]);
        Ok(measured)
    }
}
