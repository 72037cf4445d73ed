//! Single problems, each with its own tables and figures.

use super::charts::SECONDS_LABEL;
use super::{agreement, convergence};
use crate::record::exhibit::{Axis, Cell, Chart, Exhibit, Figure, Mark, Plot, Series, Table};
use crate::record::{Member, SOLVE};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, Run, stem_of};
use crate::report::words::{self, ABSENT, cell, count, spoken};

/// Beyond those that the config asks for.
const MOST_CONTRADICTIONS: usize = 10;

pub(super) fn section(grid: &ResultGrid) -> Section {
    let rows = || grid.rows.iter().filter(|row| !row.runs.is_empty());
    let contradicted = rows()
        .filter(|row| row.is_contradicted() && !row.case.detailed)
        .take(MOST_CONTRADICTIONS);
    let shown = contradicted.chain(rows().filter(|row| row.case.detailed));
    let mut folds: Vec<Section> = shown
        .map(|row| problem(grid, row))
        .filter(|fold| !fold.is_empty())
        .collect();
    if grid.rows.len() == 1 {
        return folds.into_iter().next().unwrap_or_default();
    }
    // The one with most to show starts open.
    if let Some(richest) = folds.iter_mut().rev().max_by_key(|fold| fold.figures.len()) {
        richest.is_open = true;
    }
    for fold in &mut folds {
        fold.is_appendix = !fold.is_open && grid.manifest.task == SOLVE;
    }
    let mut section = Section::new("Problem by problem");
    let shown = grid.rows.iter().filter(|row| row.case.detailed).count();
    if shown < grid.rows.len() {
        let all = count(grid.rows.len(), "problem");
        section.paragraphs.push(format!(
            "{shown} of the {all}, spread over the grid. The config sets how many, as details under [report]."
        ));
    }
    Section { folds, ..section }
}

fn problem(grid: &ResultGrid, row: &CaseRow) -> Section {
    let name = stem_of(&grid.short_name(row));
    let mut section = Section::new(row.place.describe());
    if grid.manifest.task == SOLVE {
        section.show(&solved(row), &name);
    }
    for run in &row.runs {
        let mut exhibit = run.records[0].measured.exhibit.clone();
        let mut prefix = name.clone();
        if row.runs.len() > 1 {
            let titles = exhibit
                .tables
                .iter_mut()
                .map(|table| &mut table.title)
                .chain(exhibit.figures.iter_mut().map(|figure| &mut figure.title));
            for text in titles.chain(&mut exhibit.findings) {
                *text = format!("{}: {text}", run.solver);
            }
            prefix = format!("{prefix}-{}", run.solver);
        }
        section.show(&exhibit, &prefix);
    }
    section
}

fn solved(row: &CaseRow) -> Exhibit {
    let mut exhibit = Exhibit {
        tables: vec![verdicts(row), conditions(row)],
        ..Exhibit::default()
    };
    let size = |name| row.runs.iter().find_map(|run| run.metric(name));
    let features = size("features").map_or_else(String::new, |width| {
        format!(" and {}", count(width as usize, "feature"))
    });
    let rows = size("rows").map_or_else(String::new, |rows| {
        format!("; {}{features}", count(rows as usize, "training row"))
    });
    exhibit
        .findings
        .push(format!("The problem: {}{rows}.", row.case.place.describe()));
    for run in &row.runs {
        let record = run.worst();
        for note in record.cause.iter().chain(&record.measured.notes) {
            let is_common = row
                .runs
                .iter()
                .all(|other| other.worst().measured.notes.contains(note));
            let note = if is_common {
                format!("Note: {note}")
            } else {
                format!("{}: {note}", run.solver)
            };
            exhibit
                .findings
                .extend((!exhibit.findings.contains(&note)).then_some(note));
        }
    }
    exhibit
        .findings
        .extend(row.review.iter().flat_map(|review| &review.notes).cloned());
    exhibit.figures.extend(convergence::figures(row));
    let members = row.runs.iter().filter_map(|run| {
        Some((
            run.solver,
            row.review?
                .members
                .iter()
                .find(|member| member.key == run.records[0].key)?,
        ))
    });
    let members: Vec<(&str, &Member)> = members.collect();
    exhibit.figures.extend(kkt_picture(&members));
    if let Some((table, figure)) = agreement::of_problem(row) {
        exhibit.tables.push(table);
        exhibit.figures.push(figure);
    }
    exhibit
        .figures
        .extend(members.iter().filter_map(|(solver, member)| {
            let title = format!("{solver} ({})", spoken(member.verdict));
            let picture = member.boundary.clone()?;
            Some(Figure {
                name: format!("{}-{solver}", picture.name),
                title,
                ..picture
            })
        }));
    exhibit
}

type Column<'a> = (&'a str, &'a dyn Fn(&Run) -> Cell);

/// A table with a row for each run, of which columns without any value are left out.
fn run_table(row: &CaseRow, name: &str, title: &str, columns: &[Column]) -> Table {
    let used: Vec<_> = columns
        .iter()
        .filter(|(_, cell)| row.runs.iter().any(|run| cell(run).text != ABSENT))
        .collect();
    let names: Vec<&str> = used.iter().map(|(name, _)| *name).collect();
    Table::new(
        name,
        title,
        &names,
        row.runs
            .iter()
            .map(|run| used.iter().map(|(_, cell)| cell(run)).collect())
            .collect(),
    )
}

fn metric(name: &'static str, show: impl Fn(f64) -> String) -> impl Fn(&Run) -> Cell {
    move |run| cell(run.metric(name), &show)
}

fn verdicts(row: &CaseRow) -> Table {
    let repeated = |run: &Run| run.seconds().filter(|seconds| seconds.count > 1);
    let columns: [Column; 12] = [
        ("solver", &|run| Cell::text(run.solver)),
        ("claim", &|run| {
            Cell::text(run.worst().measured.claim.map_or(ABSENT.into(), spoken))
        }),
        ("verdict", &|run| Cell::text(spoken(run.outcome()))),
        ("gap", &metric("gap", words::gap)),
        (SECONDS_LABEL, &metric("seconds", words::digits(3))),
        ("least (s)", &|run| {
            cell(repeated(run).map(|seconds| seconds.least), words::digits(3))
        }),
        ("most (s)", &|run| {
            cell(repeated(run).map(|seconds| seconds.most), words::digits(3))
        }),
        (
            "certificate (s)",
            &metric("certify_seconds", words::digits(3)),
        ),
        (
            "iterations",
            &metric("iterations", |count| words::grouped(count as usize)),
        ),
        ("primal", &metric("primal", words::digits(9))),
        ("dual", &metric("dual", words::digits(9))),
        ("test error", &metric("test_error", words::percent)),
    ];
    run_table(row, "verdicts", "Claim, verdict, gap and time", &columns)
}

fn conditions(row: &CaseRow) -> Table {
    let columns: [Column; 8] = [
        ("solver", &|run| Cell::text(run.solver)),
        ("stationarity", &metric("stationarity", words::gap)),
        ("complementary slackness", &metric("slackness", words::gap)),
        ("rounding allowance", &metric("allowance", words::gap)),
        ("bias", &metric("bias", words::digits(6))),
        ("margin", &metric("margin", words::digits(6))),
        (
            "support vectors",
            &metric("support_vectors", words::digits(9)),
        ),
        ("primal, λ form", &metric("primal_lambda", words::digits(9))),
    ];
    run_table(
        row,
        "conditions",
        "The parts of the gap, and the rule",
        &columns,
    )
}

fn kkt_picture(members: &[(&str, &Member)]) -> Option<Figure> {
    let series = members.iter().filter(|(_, member)| !member.kkt.is_empty());
    let series: Vec<_> = series
        .map(|(solver, member)| Series::new(*solver, Mark::Points, member.kkt.iter().copied()))
        .collect();
    series.first()?;
    let chart = Chart::new(Axis::linear("margin y f(x)"), Axis::linear("α / C"), series)
        .with_vertical_rule("margin 1", 1.0);
    Some(Figure::new("kkt", "The KKT picture", Plot::Chart(chart)).with_caption(
        "At the optimum of the hinge loss every point lies on a step: α = C inside the margin, α = 0 beyond it, and \
         anything between only on it. Solvers that agree cover each other. With C = ∞, α is over its largest value. \
         With a ν, the margin is that of the decision values, to which 1 is added where there are no labels.",
    ))
}
