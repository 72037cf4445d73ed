//! Our numbers beside the printed ones. A difference is reported as a difference.

use super::metrics::{mean, place_of};
use crate::record::exhibit::{Cell, Table, significant};
use crate::report::document::Section;
use crate::report::grid::{ResultGrid, Run};
use crate::report::words::{self, ABSENT, cell, count, list, spoken};

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Beside the published values").saying(
        "A value matches if ours is within the tolerance that the config states, or else rounds to the printed digits. \
         Over several seeds ours is the mean, with its standard error.",
    );
    let mut rows = Vec::new();
    let mut differing = Vec::new();
    let mut matching = 0;
    let all = &grid.manifest.presentation.published;
    for published in all {
        let runs: Vec<&Run> = grid
            .runs()
            .filter(|run| place_of(run).includes(&published.at))
            .collect();
        let ours = mean(&runs, &published.metric);
        let difference = ours.map(|(mean, _)| mean - published.value);
        let tolerance = published
            .tolerance
            .unwrap_or_else(|| half_last_digit(published.value));
        let metric = spoken(&published.metric);
        let at = published.at.describe();
        let finding = match ours {
            Some((mean, _)) if (mean - published.value).abs() <= tolerance * (1.0 + 1e-9) => {
                matching += 1;
                "matches"
            }
            Some((mean, _)) => {
                differing.push(format!(
                    "{at} ({metric} {} against {})",
                    significant(mean, 4),
                    published.value
                ));
                "differs"
            }
            None => "not measured",
        };
        rows.push(vec![
            Cell::text(if at.is_empty() { ABSENT } else { &at }),
            Cell::text(metric),
            Cell::shown(published.value, published.value.to_string()),
            cell(ours.map(|(mean, _)| mean), words::digits(5)),
            cell(ours.and_then(|(_, error)| error), words::digits(2)),
            cell(
                difference.map(|difference| {
                    if difference.abs() < 1e-12 {
                        0.0
                    } else {
                        difference
                    }
                }),
                words::digits(2),
            ),
            Cell::number(tolerance),
            Cell::text(finding),
            Cell::text(&published.source),
        ]);
    }
    if !all.is_empty() {
        let mut finding = format!(
            "Ours match {matching} of {}.",
            count(all.len(), "published value")
        );
        if !differing.is_empty() {
            finding += &format!(
                " They differ for {}.",
                list(differing.iter().map(String::as_str))
            );
        }
        if let unmeasured @ 1.. = all.len() - matching - differing.len() {
            finding += &format!(" No job measured {unmeasured} of them.");
        }
        section.findings.push(finding);
        let columns = [
            "problem",
            "metric",
            "published",
            "ours",
            "standard error",
            "difference",
            "tolerance",
            "finding",
            "source",
        ];
        section.tables.push(Table::new(
            "published",
            "Published values and ours",
            &columns,
            rows,
        ));
    }
    section
}

fn half_last_digit(value: f64) -> f64 {
    let decimals = value
        .to_string()
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    0.5 / 10f64.powi(decimals as i32)
}
