//! Two solvers head to head, where the config asks for it.

use super::charts::titled;
use crate::record::exhibit::{Axis, Cell, Figure, Matrix, Plot, Table, significant};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, along};
use crate::report::statistics::{median, shifted_geometric_mean};
use crate::report::words::{ABSENT, cell, count, factor};

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Head to head").saying(
        "Each ratio is the second solver's time to a certified gap over the first's, both without the certificate, so \
         above 1 the first is faster. \
         A run that is not certified is charged its time limit, and problems that neither \
         certified, or on which one was ended off its clock, are left out.",
    );
    let mut table = Vec::new();
    for pair @ [first, second] in &grid.manifest.presentation.versus {
        let mut ratios: Vec<(f64, &CaseRow)> = grid
            .comparable()
            .into_iter()
            .filter_map(|row| Some((ratio(row, pair)?, row)))
            .collect();
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (Some(least), Some(most)) = (ratios.first(), ratios.last()) else {
            continue;
        };
        let wins = ratios.iter().filter(|(ratio, _)| *ratio > 1.0).count();
        let sides = [
            (first, wins, *most),
            (second, ratios.len() - wins, (1.0 / least.0, least.1)),
        ];
        let leads = sides.into_iter().filter(|(_, wins, _)| *wins > 0).map(
            |(solver, wins, (ratio, row))| {
                let is_exact = pair
                    .iter()
                    .all(|solver| row.run(solver).is_some_and(|run| run.is_settled()));
                let at_least = if is_exact { "" } else { "at least " };
                let place = row.place.describe();
                format!(
                    "{solver} was faster on {wins} (at best {at_least}{} times, at {place})",
                    factor(ratio)
                )
            },
        );
        let leads = leads.collect::<Vec<_>>().join(", and ");
        let rule = dividing_line(grid, first, &ratios, wins).unwrap_or_default();
        section.findings.push(format!(
            "{first} against {second}, on {} and without the certificate: {leads}.{rule}",
            count(ratios.len(), "problem")
        ));
        let mean = shifted_geometric_mean(ratios.iter().map(|(ratio, _)| *ratio), 0.0);
        let counts = [
            Cell::text(first),
            Cell::text(second),
            Cell::count(wins),
            Cell::count(ratios.len() - wins),
        ];
        table.push(
            counts
                .into_iter()
                .chain([mean, Some(least.0), Some(most.0)].map(|ratio| cell(ratio, factor)))
                .collect(),
        );
        if let [down, across, ..] = grid.numeric_axes()[..] {
            section.figures.extend(maps(grid, pair, down, across));
        }
    }
    let columns = [
        "first",
        "second",
        "first faster on",
        "second faster on",
        "geometric mean ratio",
        "least ratio",
        "greatest ratio",
    ];
    section.tables.extend((!table.is_empty()).then(|| {
        Table::new(
            "head-to-head",
            "Ratios of time, without the certificate",
            &columns,
            table,
        )
    }));
    section
}

/// The threshold on the quotient of two numeric axes that best tells where the first solver wins, if it does so well.
fn dividing_line(
    grid: &ResultGrid,
    first: &str,
    ratios: &[(f64, &CaseRow)],
    wins: usize,
) -> Option<String> {
    let [one, other] = grid.numeric_axes()[..] else {
        return None;
    };
    let best = |(above, below): (&str, &str)| {
        let steps = along(ratios, |(_, row)| {
            Some(row.number(above)? / row.number(below)?)
        });
        // Raising the threshold past a step turns its wins into errors of the rule, and its losses into hits.
        let mut hits = wins;
        let mut best = None;
        for two in steps.windows(2) {
            let won = two[0].1.iter().filter(|(ratio, _)| *ratio > 1.0).count();
            hits = hits + (two[0].1.len() - won) - won;
            best = best
                .filter(|(most, _)| *most >= hits)
                .or(Some((hits, two[1].0)));
        }
        best.map(|(hits, threshold)| {
            (
                hits,
                format!("{above} / {below} is {} or more", factor(threshold)),
            )
        })
    };
    let (hits, rule) = [(one, other), (other, one)]
        .into_iter()
        .filter_map(best)
        .max_by_key(|(hits, _)| *hits)?;
    let is_telling = 5 * hits >= 4 * ratios.len() && hits > wins.max(ratios.len() - wins);
    is_telling.then(|| format!(" The rule that {first} wins where {rule} fits {hits} of them."))
}

fn ratio(row: &CaseRow, [first, second]: &[String; 2]) -> Option<f64> {
    let first = row.run(first)?;
    let second = row.run(second)?;
    let are_timed = !first.was_ended_off_the_clock() && !second.was_ended_off_the_clock();
    (are_timed && (first.is_settled() || second.is_settled()))
        .then(|| second.charged_seconds() / first.charged_seconds())
}

/// The median ratio over two numeric axes.
fn maps(grid: &ResultGrid, pair: &[String; 2], down: &str, across: &str) -> Vec<Figure> {
    let map = |(panel, rows): (_, Vec<&CaseRow>)| {
        let [downs, acrosses] =
            [down, across].map(|axis| along(rows.iter().copied(), |row| row.number(axis)));
        let cells = downs.iter().flat_map(|(_, rows)| {
            acrosses.iter().map(move |(x, _)| {
                let here = rows.iter().filter(|row| row.number(across) == Some(*x));
                median(here.filter_map(|row| ratio(row, pair)))
                    .map_or(Cell::text(ABSENT), |ratio| {
                        Cell::shown(ratio, factor(ratio))
                    })
            })
        });
        let cells: Vec<Cell> = cells.collect();
        let [rows, columns] = [&downs, &acrosses]
            .map(|steps| steps.iter().map(|(x, _)| significant(*x, 6)).collect());
        let matrix = Matrix {
            row_label: down.into(),
            column_label: across.into(),
            rows,
            columns,
            cells,
            scale: Axis::log("ratio of times, without the certificate"),
            outlined: Vec::new(),
        };
        let title = titled(&format!("Time of {} over {}", pair[1], pair[0]), &panel);
        Figure::new(&title, &title, Plot::Matrix(matrix))
            .with_caption(format!("Above 1, {} is faster.", pair[0]))
    };
    grid.panels(&[down, across], 2)
        .into_iter()
        .map(map)
        .collect()
}
