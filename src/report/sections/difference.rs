//! One folder of results against another: the same solver on the same problem, before and after.

use std::collections::HashMap;

use dualgap_core::internal::error::{Result, refuse};

use super::metrics::place_of;
use crate::record::SOLVE;
use crate::record::exhibit::{Axis, Cell, Chart, Colour, Figure, Mark, Plot, Series, Table};
use crate::report::document::{Document, Section};
use crate::report::grid::{ResultGrid, Run, group};
use crate::report::statistics::shifted_geometric_mean;
use crate::report::words::{self, cell, count, factor, list, spoken};

const MOST_CHANGES: usize = 200;

type Match<'r, 'a> = (&'r Run<'a>, &'r Run<'a>);

pub(in crate::report) fn between(
    new: &ResultGrid,
    old: &ResultGrid,
    [new_name, old_name]: [&str; 2],
) -> Result<Document> {
    let baseline: HashMap<_, _> = old.runs().map(|run| (place_of(run), run)).collect();
    let matches: Vec<Match> = new
        .runs()
        .filter_map(|run| Some((run, *baseline.get(&place_of(run))?)))
        .collect();
    if matches.is_empty() {
        refuse!(
            "{new_name} and {old_name} have no run in common: the names of data and solvers, and the levels of the grid, must match"
        );
    }
    let mut document = Document {
        title: format!("{new_name} against {old_name}"),
        question: String::new(),
        facts: vec![count(matches.len(), "run") + " in common"],
        findings: Vec::new(),
        sections: Vec::new(),
        solvers: new.manifest.solvers.clone(),
        configs: new
            .manifest
            .configs
            .iter()
            .chain(&old.manifest.configs)
            .cloned()
            .collect(),
    };
    document.configs.dedup();
    let estimated =
        |(grid, name)| super::trouble::estimated(grid).map(|finding| format!("{name}: {finding}"));
    document.findings.extend(
        [new, old]
            .into_iter()
            .zip([new_name, old_name])
            .filter_map(estimated),
    );
    document.add(changes(new, &matches, [new_name, old_name]));
    let measure = if new.manifest.task == SOLVE {
        "without the certificate"
    } else {
        "with any certificates"
    };
    document.add(times(&matches, [new_name, old_name], measure));
    let [only_new, only_old] =
        [new, old].map(|grid| grid.runs().count().saturating_sub(matches.len()));
    if only_new + only_old > 0 {
        document.findings.push(format!(
            "Left out: {} only in {new_name}, and {only_old} only in {old_name}.",
            count(only_new, "run")
        ));
    }
    let differ = |part: &str| {
        matches
            .iter()
            .any(|(new, old)| new.worst().job.get(part) != old.worst().job.get(part))
    };
    let mut causes: Vec<&str> = ["version", "data", "problem", "solver", "limits"]
        .into_iter()
        .filter(|part| differ(part))
        .collect();
    causes.extend(
        matches
            .iter()
            .any(|(new, old)| new.worst().stamp.machine != old.worst().stamp.machine)
            .then_some("machine"),
    );
    document.findings.extend(
        (!causes.is_empty()).then(|| format!("The two differ in their jobs' {}.", list(causes))),
    );
    Ok(document.settled())
}

fn changes(grid: &ResultGrid, matches: &[Match], [new_name, old_name]: [&str; 2]) -> Section {
    let mut section = Section::new("Changed verdicts");
    let changed: Vec<&Match> = matches
        .iter()
        .filter(|(new, old)| new.worst().conclusion() != old.worst().conclusion())
        .collect();
    let won = changed.iter().filter(|(new, _)| new.is_settled());
    let lost = changed.iter().filter(|(_, old)| old.is_settled());
    section.findings.push(match changed.len() {
        0 => format!("The verdict is the same in all {}.", count(matches.len(), "run")),
        some => format!(
            "The verdict differs in {some} of {}: {} certified only in {new_name}, and {} only in {old_name}.",
            count(matches.len(), "run"),
            won.count(),
            lost.count()
        ),
    });
    let rows = changed.iter().take(MOST_CHANGES).map(|(new, old)| {
        let sides = [old, new].into_iter().flat_map(|run| {
            [
                Cell::text(spoken(run.outcome())),
                cell(run.metric("gap"), words::gap),
            ]
        });
        grid.cells(&new.case.place)
            .into_iter()
            .chain([Cell::text(new.solver)])
            .chain(sides)
            .collect()
    });
    let columns: Vec<&str> = grid
        .axes
        .iter()
        .copied()
        .chain(["solver", old_name, "its gap", new_name, "its gap"])
        .collect();
    section.tables.extend((!changed.is_empty()).then(|| {
        Table::new(
            "changed-verdicts",
            "Runs whose verdict differs",
            &columns,
            rows.collect(),
        )
    }));
    section
}

fn times(matches: &[Match], [new_name, old_name]: [&str; 2], measure: &str) -> Section {
    let mut section = Section::new("Times").saying(format!(
        "A ratio is the time in {new_name} over that in {old_name}, as a geometric mean over the runs certified in both."
    ));
    let mut rows = Vec::new();
    let mut series = Vec::new();
    let mut ratios = Vec::new();
    for (solver, matches) in group(matches, |(new, _)| new.solver) {
        let both: Vec<_> = matches
            .iter()
            .filter_map(|(new, old)| {
                Some([old.seconds_to_certified()?, new.seconds_to_certified()?])
            })
            .collect();
        let ratio = shifted_geometric_mean(both.iter().map(|[old, new]| new / old), 0.0);
        ratios.extend(ratio.map(|ratio| format!("{} for {solver}", factor(ratio))));
        let certified = [
            matches.iter().filter(|(_, old)| old.is_settled()).count(),
            matches.iter().filter(|(new, _)| new.is_settled()).count(),
        ];
        rows.push(vec![
            Cell::text(solver),
            Cell::count(matches.len()),
            Cell::count(certified[0]),
            Cell::count(certified[1]),
            cell(ratio, words::digits(3)),
        ]);
        series.push(Series::new(solver, Mark::Points, both));
    }
    let columns = [
        "solver".into(),
        "runs".into(),
        format!("certified in {old_name}"),
        format!("certified in {new_name}"),
        format!("ratio of times {measure}"),
    ];
    section.tables.push(Table::new(
        "difference",
        "The solvers in both folders",
        &columns,
        rows,
    ));
    let all = || {
        series
            .iter()
            .flat_map(|series| series.points.iter().flatten().copied())
    };
    if let (Some(least), Some(most)) = (all().reduce(f64::min), all().reduce(f64::max)) {
        section.findings.push(format!(
            "The time in {new_name} over that in {old_name}, {measure}, is {}.",
            list(ratios)
        ));
        series.push(Series {
            colour: Colour::Black,
            ..Series::new("equal times", Mark::Dashed, [[least; 2], [most; 2]])
        });
        let [x, y] =
            [old_name, new_name].map(|name| Axis::log(format!("time in {name}, {measure} (s)")));
        let caption = format!("A run below the diagonal is faster in {new_name}.");
        section.figures.push(
            Figure::new(
                "time-against-time",
                "Time against time",
                Plot::Chart(Chart::new(x, y, series)),
            )
            .with_caption(caption),
        );
    }
    section
}
