//! Whether the solvers give the same classifier.

use dualgap_core::internal::certify::Finding;

use crate::record::exhibit::{Axis, Cell, Figure, Matrix, Plot, Table};
use crate::record::{Key, ReviewedPair};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, group};
use crate::report::statistics::median;
use crate::report::words::{self, ABSENT, cell, count, list, percent};

const EXPLANATION: &str = "Strong convexity keeps each answer within a known distance of the optimum, so two answers \
    must lie within a proven bound of each other. They agree if both are certified and the bound holds; the pair is \
    inconclusive if a gap is too large to say anything; and a broken bound is a contradiction, which means a bug. \
    A point's sign is certified if the optimal function provably has the same sign there.";

/// Each pair of a problem's solvers that was compared.
fn pairs<'a>(row: &CaseRow<'a>) -> Vec<(&'a str, &'a str, &'a ReviewedPair)> {
    let key = |k: usize| -> &Key { &row.runs[k].records[0].key };
    let compared = |a: usize, b: usize| {
        let is_theirs = |pair: &&ReviewedPair| {
            [[key(a), key(b)], [key(b), key(a)]].contains(&[&pair.first, &pair.second])
        };
        Some((
            row.runs[a].solver,
            row.runs[b].solver,
            row.review?.pairs.iter().find(is_theirs)?,
        ))
    };
    (0..row.runs.len())
        .flat_map(|a| (a + 1..row.runs.len()).filter_map(move |b| compared(a, b)))
        .collect()
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let mut section = Section::new("Do they give the same classifier?").saying(EXPLANATION);
    let all: Vec<_> = grid.rows.iter().flat_map(pairs).collect();
    let answers = |row: &CaseRow| {
        row.runs
            .iter()
            .filter(|run| run.metric("gap").is_some())
            .count()
    };
    let unreviewed = grid
        .rows
        .iter()
        .filter(|row| answers(row) > 1 && row.review.is_none_or(|review| review.cause.is_some()));
    if let unreviewed @ [first, ..] = &unreviewed.collect::<Vec<_>>()[..] {
        let cause = first.review.and_then(|review| review.cause.as_deref());
        let cause = cause.unwrap_or("`dualgap run` on this folder does that");
        section.findings.push(format!(
            "The answers to {} were not compared: {cause}.",
            count(unreviewed.len(), "problem")
        ));
    }
    if all.is_empty() {
        return section;
    }
    if contradiction(grid).is_none() {
        section.findings.push(finding(
            &all.iter().map(|(_, _, pair)| *pair).collect::<Vec<_>>(),
        ));
    }
    if grid.rows.len() == 1 {
        return section;
    }
    let by_solvers = group(all, |(first, second, _)| (*first, *second));
    let by_solvers: Vec<_> = by_solvers
        .into_iter()
        .map(|(names, all)| (names, all.into_iter().map(|x| x.2).collect::<Vec<_>>()))
        .collect();
    let summary = |(first, second): (&str, &str), pairs: &[&ReviewedPair]| {
        let tally =
            |finding| Cell::count(pairs.iter().filter(|pair| pair.finding == finding).count());
        let least = |share: fn(&ReviewedPair) -> Option<f64>| {
            cell(
                pairs.iter().filter_map(|pair| share(pair)).reduce(f64::min),
                percent,
            )
        };
        let labels = [
            least(|pair| pair.same_training_labels),
            least(|pair| pair.same_held_out_labels),
        ];
        let names = [first, second].map(Cell::text);
        names
            .into_iter()
            .chain(
                [
                    Finding::Agree,
                    Finding::Inconclusive,
                    Finding::Contradiction,
                ]
                .map(tally),
            )
            .chain(labels)
            .collect()
    };
    let columns = [
        "solver",
        "other solver",
        "agree",
        "inconclusive",
        "contradiction",
        "same training labels, at worst",
        "same held-out labels, at worst",
    ];
    let table = Table::new(
        "agreement",
        "Problems by finding",
        &columns,
        by_solvers
            .iter()
            .map(|(names, pairs)| summary(*names, pairs))
            .collect(),
    );
    section.folds.push(Section {
        tables: vec![table],
        is_appendix: true,
        ..Section::new("Each pair of solvers")
    });
    let between = |a: &str, b: &str| {
        by_solvers
            .iter()
            .find(|(names, _)| [(a, b), (b, a)].contains(names))
            .map_or(&[][..], |(_, pairs)| pairs)
    };
    let agreeing = matrix(
        grid.solvers().collect(),
        Axis::linear("share of problems").between(0.0, 1.0),
        |a, b| {
            let pairs = between(a, b);
            let agree = between(a, b)
                .iter()
                .filter(|pair| pair.finding == Finding::Agree)
                .count();
            (!pairs.is_empty()).then(|| {
                Cell::shown(
                    agree as f64 / pairs.len() as f64,
                    format!("{agree}/{}", pairs.len()),
                )
            })
        },
    );
    let distances = matrix(grid.solvers().collect(), Axis::log("distance"), |a, b| {
        Some(distance_cell(median(
            between(a, b).iter().filter_map(|pair| pair.distance),
        )?))
    });
    section.figures = vec![
        Figure::new(
            "agreement",
            "Problems on which two solvers provably agree",
            agreeing,
        )
        .with_caption("Of the problems that both answered."),
        Figure::new(
            "distance",
            "Median distance between their functions",
            distances,
        )
        .with_caption("The norm of w₁ − w₂ in the kernel's feature space."),
    ];
    section
}

/// The finding that goes before all others.
pub(super) fn contradiction(grid: &ResultGrid) -> Option<String> {
    let places = list(
        grid.rows
            .iter()
            .filter(|row| row.is_contradicted())
            .map(|row| row.place.describe()),
    );
    (!places.is_empty()).then(|| {
        format!("Contradiction: two answers break their proven bound on {places}. Do not rely on these results.")
    })
}

fn finding(pairs: &[&ReviewedPair]) -> String {
    let agreeing: Vec<&&ReviewedPair> = pairs
        .iter()
        .filter(|pair| pair.finding == Finding::Agree)
        .collect();
    if agreeing.is_empty() {
        return "No two answers contradict each other, but no pair is accurate enough to prove that they agree.".into();
    }
    let labels = agreeing
        .iter()
        .flat_map(|pair| [pair.same_training_labels, pair.same_held_out_labels])
        .flatten();
    let labels = match labels.reduce(f64::min) {
        Some(1.0) => ", and label every point alike".into(),
        Some(least) => format!(
            ", and label at least {} of the points alike",
            percent(least)
        ),
        None => String::new(),
    };
    let rest = match pairs.len() - agreeing.len() {
        0 => String::new(),
        rest => format!(
            " For {} more, a gap is too large to tell.",
            words::grouped(rest)
        ),
    };
    format!(
        "No two answers contradict each other. Certified answers agree within their proven bound in {}{labels}.{rest}",
        count(agreeing.len(), "pair")
    )
}

fn distance_cell(distance: f64) -> Cell {
    Cell::shown(distance.max(super::charts::GAP_FLOOR), words::gap(distance))
}

fn matrix(solvers: Vec<&str>, scale: Axis, cell: impl Fn(&str, &str) -> Option<Cell>) -> Plot {
    let cells = solvers
        .iter()
        .flat_map(|a| solvers.iter().map(move |b| (a, b)));
    let cells = cells
        .map(|(a, b)| {
            if a == b {
                Cell::text("")
            } else {
                cell(a, b).unwrap_or_else(|| Cell::text(ABSENT))
            }
        })
        .collect();
    let names: Vec<String> = solvers.into_iter().map(String::from).collect();
    let (row_label, column_label) = Default::default();
    Plot::Matrix(Matrix {
        row_label,
        column_label,
        rows: names.clone(),
        columns: names,
        cells,
        scale,
        outlined: Vec::new(),
    })
}

/// One problem's pairs, as a table and as a matrix.
pub(super) fn of_problem(row: &CaseRow) -> Option<(Table, Figure)> {
    let pairs = Some(pairs(row)).filter(|pairs| !pairs.is_empty())?;
    let line = |&(first, second, pair): &(&str, &str, &ReviewedPair)| {
        let shares = [
            pair.same_training_labels,
            pair.same_held_out_labels,
            pair.certified_signs,
        ]
        .map(|share| cell(share, percent));
        let lengths = [pair.distance, pair.bound].map(|length| cell(length, words::gap));
        [first, second, &pair.finding.to_string()]
            .map(Cell::text)
            .into_iter()
            .chain(lengths)
            .chain(shares)
            .collect()
    };
    let columns = [
        "solver",
        "other solver",
        "finding",
        "distance",
        "proven bound",
        "same training labels",
        "same held-out labels",
        "certified signs",
    ];
    let table = Table::new(
        "agreement",
        "Agreement of the decision rules",
        &columns,
        pairs.iter().map(line).collect(),
    );
    let plot = matrix(
        row.runs.iter().map(|run| run.solver).collect(),
        Axis::log("distance"),
        |a, b| {
            let (_, _, pair) = pairs
                .iter()
                .find(|(first, second, _)| [(a, b), (b, a)].contains(&(first, second)))?;
            let mut cell = distance_cell(pair.distance?);
            cell.text.extend(
                pair.same_training_labels
                    .map(|share| format!("\n{}", percent(share))),
            );
            Some(cell)
        },
    );
    let caption = "The distance between two solvers' functions, and under it the share of training points that they label alike.";
    Some((
        table,
        Figure::new("agreement", "Agreement", plot).with_caption(caption),
    ))
}
