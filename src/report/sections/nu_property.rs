//! Whether nu lies between the shares of margin errors and of support vectors, as its theorem says.

use dualgap_core::Verdict;

use super::charts::titled;
use crate::record::Conclusion;
use crate::record::exhibit::{Axis, Chart, Colour, Figure, Mark, Plot, Series};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, along};
use crate::report::statistics::mean_and_error;
use crate::report::words::{count, list, percent};

const MOST_PANELS: usize = 12;
/// A support vector is counted from a threshold on, so a share can miss by about that much.
const THRESHOLD: f64 = 1e-5;

/// A problem's nu, and its shares of margin errors and of support vectors by its certified answer with the least gap.
fn shares(row: &CaseRow) -> Option<[f64; 3]> {
    let certified = row
        .runs
        .iter()
        .filter(|run| run.worst().conclusion() == Conclusion::Judged(Verdict::Certified));
    let gaps = certified.filter_map(|run| Some((run.metric("gap")?, run)));
    let (_, best) = gaps.min_by(|a, b| a.0.total_cmp(&b.0))?;
    // Where its tube has closed, nu-SVR does not use all of its nu.
    let nu = row
        .case
        .place
        .level("nu")?
        .number()
        .filter(|_| best.metric("found_epsilon").is_none_or(|e| e > 0.0))?;
    Some([
        nu,
        best.metric("margin_error_share")?,
        best.metric("support_share")?,
    ])
}

fn mean_width<'a>(rows: impl IntoIterator<Item = &'a CaseRow<'a>>) -> Option<String> {
    let widths = rows
        .into_iter()
        .filter_map(shares)
        .map(|[_, errors, support]| support - errors);
    mean_and_error(&Vec::from_iter(widths)).map(|(mean, _)| percent(mean))
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("The ν-property");
    let all: Vec<[f64; 3]> = grid.rows.iter().filter_map(shares).collect();
    let Some(overall) = mean_width(grid.rows.iter()) else {
        return section;
    };
    let at_size =
        |(n, rows): (f64, Vec<&CaseRow>)| Some(format!("{} at n = {n}", mean_width(rows)?));
    let by_size = Vec::from_iter(
        along(&grid.rows, |row| row.number("n"))
            .into_iter()
            .filter_map(at_size),
    );
    let held = all
        .iter()
        .filter(|&&[nu, errors, support]| errors <= nu + THRESHOLD && nu <= support + THRESHOLD)
        .count();
    section.findings.push(format!(
        "ν is at least the share of margin errors and at most the share of support vectors in {held} of {}. \
         On average the two shares differ by {}.",
        count(all.len(), "certified problem"),
        if by_size.len() > 1 { list(by_size) } else { overall }
    ));
    for (panel, rows) in grid.panels(&["nu"], MOST_PANELS) {
        let steps = along(rows, |row| shares(row).map(|[nu, ..]| nu));
        let line = |k: usize| {
            let mean = move |rows: &[&CaseRow]| {
                mean_and_error(&Vec::from_iter(
                    rows.iter().filter_map(|row| Some(shares(row)?[k])),
                ))
            };
            steps
                .iter()
                .filter_map(move |(nu, rows)| Some([*nu, mean(rows)?.0]))
        };
        let series = vec![
            Series::new("support vectors", Mark::LineAndPoints, line(2)),
            Series {
                colour: Colour::Black,
                ..Series::new("ν", Mark::Dashed, line(0))
            },
            Series::new("margin errors", Mark::LineAndPoints, line(1)),
        ];
        let title = titled("Shares against ν", &panel);
        let chart = Chart::new(Axis::linear("ν"), Axis::linear("share of the rows"), series);
        section.figures.extend(
            (steps.len() > 1)
                .then(|| Figure::new(titled("nu-property", &panel), &title, Plot::Chart(chart))),
        );
    }
    section
}
