//! The task `map`: one SVM through its kernel, and again through the kernel's explicit feature map.

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::gram::{Shape, check_dense_size, whole};
use dualgap_core::internal::inside::InsidePosed;
use dualgap_core::internal::inside::InsideProblem;
use dualgap_core::internal::problem::class_of;
use dualgap_core::internal::solver::Outcome;
use dualgap_core::internal::train::{Posed, Spec};
use schemars::JsonSchema;
use serde::Deserialize;

use super::context::{JobContext, JobTask};
use crate::record::Measured;
use crate::record::exhibit::{
    Axis, Cell, Chart, Exhibit, Figure, Mark, Plot, Series, Table, significant,
};

/// A `poly` kernel beside its exact map, or an `rbf` beside its Taylor maps.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MapTask {
    /// The orders of the Taylor maps: 1 to 8 by default.
    #[serde(default)]
    orders: Vec<u32>,
}

/// One map against the kernel.
struct MapTrial {
    order: u32,
    features: usize,
    /// Of any entry of K, over the greatest entry.
    error: f64,
    /// The share of training rows that both rules put on the same side.
    same_side: f64,
    outcome: Outcome,
}

fn solved(spec: &Spec, job: &JobContext) -> Result<(Posed, Outcome)> {
    let posed = spec.pose(job.train)?;
    posed
        .solve(job.backend, &job.limits)
        .map(|outcome| (posed, outcome))
}

impl JobTask for MapTask {
    fn run(&self, job: &JobContext) -> Result<Measured> {
        check_dense_size(
            (job.train.len() as f64).powi(2),
            "the Gram matrix",
            "lower n",
        )?;
        let (posed, by_kernel) = solved(job.spec, job)?;
        let exact = whole(&**posed.problem().gram())?;
        let greatest = exact
            .iter()
            .fold(0.0, |greatest, value| value.abs().max(greatest));
        let compare = |(order, map): (u32, String)| {
            let (posed, outcome) = solved(&job.spec.clone().with_kernel(map.parse()?), job)?;
            let gram = posed.problem().gram();
            let error = whole(&**gram)?
                .iter()
                .zip(&exact)
                .map(|(a, b)| (a - b).abs())
                .fold(0.0, f64::max)
                / greatest;
            let values = outcome
                .certificate()
                .decision_values()
                .iter()
                .zip(by_kernel.certificate().decision_values());
            let same_side = values
                .filter(|(a, b)| class_of(**a) == class_of(**b))
                .count() as f64
                / gram.len() as f64;
            let features = gram
                .features()
                .map_or(0, |features| features.vectors.width());
            Ok(MapTrial {
                order,
                features,
                error,
                same_side,
                outcome,
            })
        };
        let maps = self.maps(posed.transform().kernel.as_shape())?;
        let comparisons: Vec<MapTrial> = maps.into_iter().map(compare).collect::<Result<_>>()?;

        let outcomes = comparisons
            .iter()
            .map(|comparison| &comparison.outcome)
            .chain([&by_kernel]);
        let failing = outcomes
            .map(|outcome| outcome.certificate().verdict())
            .find(|&verdict| verdict != Verdict::Certified);
        let mut measured = Measured {
            verdict: Some(failing.unwrap_or(Verdict::Certified)),
            exhibit: exhibit(&comparisons, &by_kernel),
            ..Measured::default()
        };
        let last = &comparisons[comparisons.len() - 1];
        measured.metrics.set("features", last.features as f64);
        measured.metrics.set("map_seconds", last.outcome.seconds());
        measured.metrics.set("kernel_seconds", by_kernel.seconds());
        measured.metrics.set(
            "map_over_kernel_seconds",
            last.outcome.seconds() / by_kernel.seconds(),
        );
        measured.metrics.set("kernel_error", last.error);
        measured.metrics.set("label_agreement", last.same_side);
        Ok(measured)
    }
}

impl MapTask {
    /// Each with its degree or order. There is at least one.
    fn maps(&self, shape: Option<Shape>) -> Result<Vec<(u32, String)>> {
        Ok(match shape {
            Some(Shape::Polynomial {
                degree,
                gamma,
                coef0,
            }) => {
                vec![(
                    degree,
                    format!("poly_map(degree={degree}, gamma={gamma:?}, coef0={coef0:?})"),
                )]
            }
            Some(Shape::Gaussian { gamma }) => {
                let orders = if self.orders.is_empty() {
                    (1..=8).collect()
                } else {
                    self.orders.clone()
                };
                orders
                    .into_iter()
                    .map(|order| (order, format!("taylor_map(gamma={gamma:?}, order={order})")))
                    .collect()
            }
            _ => refuse!("the task `map` takes a `poly` or an `rbf` kernel"),
        })
    }
}

fn exhibit(comparisons: &[MapTrial], by_kernel: &Outcome) -> Exhibit {
    let optimum = by_kernel.certificate().primal();
    let objective_error =
        |map: &MapTrial| (map.outcome.certificate().primal() - optimum).abs() / optimum;
    let last = &comparisons[comparisons.len() - 1];
    let finding = format!(
        "At order {} the map has {} features, and gives K to within {} of its greatest entry. Its SVM labels {}% of \
         the rows as the kernel's does, in {} times the time, without the certificates.",
        last.order,
        last.features,
        significant(last.error, 2),
        significant(100.0 * last.same_side, 4),
        significant(last.outcome.seconds() / by_kernel.seconds(), 2),
    );
    if comparisons.len() == 1 {
        return Exhibit {
            findings: vec![finding],
            ..Exhibit::default()
        };
    }
    let row = |map: &MapTrial| {
        let numbers = [
            map.error,
            objective_error(map),
            map.same_side,
            map.outcome.seconds(),
        ]
        .map(Cell::number);
        let verdict = Cell::text(map.outcome.certificate().verdict().to_string());
        [map.order as usize, map.features]
            .map(Cell::count)
            .into_iter()
            .chain(numbers)
            .chain([verdict])
            .collect()
    };
    let columns = [
        "order",
        "features",
        "error in K",
        "error in the optimum",
        "same labels",
        "seconds without certificate",
        "verdict",
    ];
    let table = Table::new(
        "maps",
        "Each map against the kernel",
        &columns,
        comparisons.iter().map(row).collect(),
    );
    let line = |name: &str, error: &dyn Fn(&MapTrial) -> f64| {
        Series::new(
            name,
            Mark::LineAndPoints,
            comparisons.iter().map(|map| [map.order.into(), error(map)]),
        )
    };
    let lines = vec![
        line("worst entry of K", &|map| map.error),
        line("SVM's optimum", &objective_error),
    ];
    let chart = Chart::new(
        Axis::linear("order of the Taylor map"),
        Axis::log("relative error"),
        lines,
    );
    let figure = Figure::new(
        "error-against-order",
        "The Taylor map against the RBF",
        Plot::Chart(chart),
    )
    .with_caption(
        "The error in the optimum is resolved only down to the gap that the solves reached.",
    );
    Exhibit {
        findings: vec![finding],
        tables: vec![table],
        figures: vec![figure],
    }
}
