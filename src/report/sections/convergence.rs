//! How each solver closes in on one problem's optimum.

use dualgap_core::internal::solver::TracePoint;

use super::charts::{GAP_FLOOR, GAP_LABEL, SECONDS_LABEL};
use crate::record::exhibit::{Axis, Chart, Figure, Mark, Plot, Series};
use crate::report::grid::CaseRow;

/// A line with more points than this is marked only now and then.
const MOST_MARKED: usize = 30;

/// What an axis shows of a trace.
struct Quantity {
    name: &'static str,
    label: &'static str,
    caption: &'static str,
    of: fn(&TracePoint) -> Option<f64>,
}

const ACROSS: [Quantity; 2] = [
    Quantity {
        name: "time",
        label: SECONDS_LABEL,
        caption: "Iterates are certified off the clock. Those of a built-in solver are from a second, traced run.",
        of: |point| Some(point.seconds),
    },
    Quantity {
        name: "iterations",
        label: "iterations",
        caption: "An iteration is each solver's own: a pair update, a Newton step, an ADMM step or a pass.",
        of: |point| Some(point.iteration as f64),
    },
];

const UP: [Quantity; 3] = [
    Quantity {
        name: "Gap",
        label: GAP_LABEL,
        caption: "",
        of: |point| Some(point.gap),
    },
    Quantity {
        name: "Primal suboptimality",
        label: "primal suboptimality, (P − P*) / |P*|",
        caption: " The best dual objective that is known stands for P*.",
        of: |point| point.primal_suboptimality,
    },
    Quantity {
        name: "Dual suboptimality",
        label: "dual suboptimality, (D* − D(α)) / |D*|",
        caption: " The best dual objective that is known stands for D*. A solver without a dual point has no line.",
        of: |point| point.dual_suboptimality,
    },
];

pub(super) fn figures(row: &CaseRow) -> Vec<Figure> {
    UP.iter()
        .flat_map(|y| ACROSS.iter().filter_map(|x| figure(row, x, y)))
        .collect()
}

fn figure(row: &CaseRow, x: &Quantity, y: &Quantity) -> Option<Figure> {
    let mut series = Vec::new();
    for run in &row.runs {
        let place = |point| {
            Some([
                (x.of)(point).filter(|&x| x > 0.0)?,
                (y.of)(point)?.max(GAP_FLOOR),
            ])
        };
        let points: Vec<_> = run.records[0]
            .measured
            .trace
            .iter()
            .filter_map(place)
            .collect();
        match points.len() {
            0 => {}
            1..=MOST_MARKED => series.push(Series::new(run.solver, Mark::LineAndPoints, points)),
            _ => series.push(Series::new(run.solver, Mark::Line, points)),
        }
    }
    series.first()?;
    let chart = Chart::new(Axis::log(x.label), Axis::log(y.label), series)
        .with_horizontal_rule("asked gap", row.case.asked_gap);
    let title = format!("{} against {}", y.name, x.name);
    Some(
        Figure::new(&title, &title, Plot::Chart(chart))
            .with_caption(format!("{}{}", x.caption, y.caption)),
    )
}
