//! Work against accuracy: what each further digit costs.

use super::charts::GAP_LABEL;
use crate::record::exhibit::{Axis, Chart, Figure, Mark, Plot, Series};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run};
use crate::report::statistics::shifted_geometric_mean;

pub(super) fn section(grid: &ResultGrid) -> Section {
    let rows = grid.comparable();
    let mut section = Section::new("Work against accuracy").saying(
        "A solver that is first to three digits need not be first to six. Times to the looser gaps come from traced \
         runs, whose snapshots were certified afterwards, off the clock.",
    );
    let tightest = rows
        .iter()
        .map(|row| row.case.asked_gap)
        .fold(0.0, f64::max);
    let gaps: Vec<f64> = (1..=14)
        .map(|digits| 10f64.powi(-digits))
        .filter(|&gap| gap >= 0.999 * tightest)
        .collect();
    if rows.len() < 2
        || gaps.len() < 2
        || grid
            .runs()
            .all(|run| run.records[0].measured.trace.is_empty())
    {
        return section;
    }
    let runs = |solver| rows.iter().filter_map(move |row| row.run(solver));
    let figure = |name, title, y: Axis, value: &dyn Fn(Vec<&Run>, f64) -> Option<f64>| {
        let series = grid.solvers().map(|solver| {
            let points = gaps
                .iter()
                .filter_map(|&gap| Some([gap, value(runs(solver).collect(), gap)?]));
            Series::new(solver, Mark::LineAndPoints, points)
        });
        Figure::new(
            name,
            title,
            Plot::Chart(Chart::new(Axis::log(GAP_LABEL), y, series.collect())),
        )
    };
    let mean_time = |runs: Vec<&Run>, gap| {
        let charged = runs.iter().map(|run| {
            seconds_to(run, gap)
                .unwrap_or(f64::INFINITY)
                .min(run.case.time_limit)
        });
        shifted_geometric_mean(charged, grid.manifest.presentation.shift)
    };
    let share = |runs: Vec<&Run>, gap| {
        Some(runs.iter().filter_map(|run| seconds_to(run, gap)).count() as f64 / runs.len() as f64)
    };
    let reached = Axis::linear("share of problems").between(-0.02, 1.02);
    section.figures = vec![
        figure("work-against-accuracy", "Time to reach a gap", Axis::log("mean time without certificate (s)"), &mean_time).with_caption(
            "The shifted geometric mean over all problems. A gap that is never reached costs the time limit.",
        ),
        figure("share-against-accuracy", "Problems that reach a gap", reached, &share)
            .with_caption("The share of problems on which a solver reached each gap at some point."),
    ];
    section
}

/// The time of the first snapshot within this gap, or of the timed run if that is sooner.
fn seconds_to(run: &Run, gap: f64) -> Option<f64> {
    let traced = run.records[0]
        .measured
        .trace
        .iter()
        .find(|point| point.gap <= gap)
        .map(|point| point.seconds);
    let is_within = run.is_settled()
        || run
            .metric("gap")
            .is_some_and(|reached| (0.0..=gap).contains(&reached));
    let timed = run
        .seconds()
        .filter(|_| is_within)
        .map(|seconds| seconds.median);
    traced.into_iter().chain(timed).reduce(f64::min)
}
