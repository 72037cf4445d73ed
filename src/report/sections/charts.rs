//! The labels and axes that the sections' figures share.

use crate::record::Place;
use crate::record::exhibit::Axis;
use crate::report::grid::ResultGrid;

/// A gap at rounding level may be zero or below, which a logarithmic axis cannot show.
pub(super) const GAP_FLOOR: f64 = 1e-16;
pub(super) const GAP_LABEL: &str = "relative duality gap";
pub(super) const SECONDS_LABEL: &str = "time without certificate (s)";

/// An axis that is logarithmic where the values are positive and far apart.
pub(super) fn axis_for(label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
    let (least, most) = values
        .into_iter()
        .fold((f64::INFINITY, 0.0_f64), |(a, b), value| {
            (a.min(value), b.max(value))
        });
    if least > 0.0 && most > 30.0 * least {
        Axis::log(label)
    } else {
        Axis::linear(label)
    }
}

/// The gap that was asked for, if it is the same everywhere.
pub(super) fn asked_gap(grid: &ResultGrid) -> Option<f64> {
    let first = grid.rows.first()?.case.asked_gap;
    grid.rows
        .iter()
        .all(|row| row.case.asked_gap == first)
        .then_some(first)
}

/// `text`, and after it the panel's name if it has one.
pub(super) fn titled(text: &str, panel: &Place) -> String {
    if panel.levels().next().is_none() {
        text.into()
    } else {
        format!("{text}: {}", panel.describe())
    }
}
