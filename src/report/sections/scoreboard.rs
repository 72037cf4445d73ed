//! Who solved what, and how fast.

use dualgap_core::Verdict;

use super::charts::{asked_gap, axis_for};
use crate::record::exhibit::{
    Axis, Bar, Bars, Cell, Chart, Colour, Figure, Mark, Plot, Series, Table,
};
use crate::report::document::Section;
use crate::report::grid::{CaseRow, ResultGrid, Run, group};
use crate::report::statistics::{Spread, performance_profiles, shifted_geometric_mean};
use crate::report::words::{self, cell, count, duration, factor, list};

/// One solver over a set of problems.
pub(super) struct Score<'a> {
    pub solver: &'a str,
    pub certified: usize,
    pub mean_seconds: f64,
    /// The means of its fastest and of its slowest repeats.
    mean_range: [f64; 2],
    mean_with_certificate: Option<f64>,
    fastest_on: usize,
    false_claims: usize,
    seconds: Option<Spread>,
    peak_mb: Option<f64>,
}

/// The solvers on these problems, best first.
pub(super) fn scores<'a>(grid: &ResultGrid<'a>, rows: &[&CaseRow<'a>]) -> Vec<Score<'a>> {
    let score = |solver: &'a str| {
        let runs: Vec<&Run> = rows.iter().filter_map(|row| row.run(solver)).collect();
        let shift = grid.manifest.presentation.shift;
        let charged = runs.iter().map(|run| run.charged_seconds());
        let with_certificate = runs.iter().map(|run| {
            let seconds = run.seconds_with_certificate().unwrap_or(f64::INFINITY);
            seconds.min(run.case.time_limit)
        });
        let mean_at = |end: usize| {
            shifted_geometric_mean(runs.iter().map(|run| run.charged_range()[end]), shift)
        };
        Some(Score {
            solver,
            mean_range: [mean_at(0)?, mean_at(1)?],
            certified: runs.iter().filter(|run| run.is_settled()).count(),
            mean_seconds: shifted_geometric_mean(charged, shift)?,
            mean_with_certificate: shifted_geometric_mean(with_certificate, shift),
            fastest_on: rows
                .iter()
                .filter(|row| row.fastest().is_some_and(|run| run.solver == solver))
                .count(),
            false_claims: runs.iter().filter(|run| run.claims_falsely()).count(),
            seconds: Spread::of(runs.iter().filter_map(|run| run.seconds_to_certified())),
            peak_mb: runs
                .iter()
                .filter_map(|run| run.metric("peak_mb"))
                .reduce(f64::max),
        })
    };
    let mut scores: Vec<Score> = grid.solvers().filter_map(score).collect();
    scores.sort_by(|a, b| a.mean_seconds.total_cmp(&b.mean_seconds));
    scores
}

pub(super) fn section(grid: &ResultGrid) -> Section {
    let rows = grid.comparable();
    let scores = scores(grid, &rows);
    let mut section = Section::new("Who solved it, and how fast");
    if scores.is_empty() {
        return section;
    }
    section
        .findings
        .push(who_was_certified(grid, &rows, &scores));
    section
        .findings
        .extend(who_was_fastest(rows.len(), &scores));
    section.findings.extend(crowding(grid));
    if rows.len() == 1 {
        return section;
    }
    section.paragraphs.push(format!(
        "A run counts only if the certificate, which takes no solver's word, proves its gap. The mean time is a \
         geometric mean shifted by {}, in which any other run is charged its whole time limit. The median and the \
         quartiles are of the certified runs alone.",
        duration(grid.manifest.presentation.shift)
    ));
    section.tables.push(table(rows.len(), &scores));
    if scores.len() > 1 {
        section
            .figures
            .extend([profile(grid, &rows), mean_times(&scores)]);
    }
    section
}

fn who_was_certified(grid: &ResultGrid, rows: &[&CaseRow], scores: &[Score]) -> String {
    let target = asked_gap(grid).map_or("the asked gap".into(), |gap| {
        format!("a gap of {}", words::asked(gap))
    });
    let in_order = grid
        .solvers()
        .filter_map(|solver| scores.iter().find(|score| score.solver == solver));
    let mut by_count = group(in_order, |score| score.certified);
    by_count.sort_by_key(|(certified, _)| std::cmp::Reverse(*certified));
    let names = |scores: &[&Score]| list(scores.iter().map(|score| score.solver));
    let mut sentence = if rows.len() == 1 {
        match &by_count[..] {
            [(1, some), (_, others)] => {
                format!(
                    "Certified to {target}: {}. Not certified: {}.",
                    names(some),
                    names(others)
                )
            }
            [(1, all)] => format!("Certified to {target}: {}.", names(all)),
            _ => format!("No solver was certified to {target}."),
        }
    } else {
        let clauses = by_count.iter().map(|(certified, scores)| match *certified {
            0 => format!("{} on none", names(scores)),
            all if all == rows.len() => format!("{} on all {}", names(scores), words::grouped(all)),
            some => format!("{} on {}", names(scores), words::grouped(some)),
        });
        format!(
            "Certified to {target}, of {}: {}.",
            count(rows.len(), "problem"),
            clauses.collect::<Vec<_>>().join("; ")
        )
    };
    let is_inseparable = |row: &&&CaseRow| {
        row.runs
            .iter()
            .any(|run| run.worst().measured.verdict == Some(Verdict::NotSeparable))
    };
    if let inseparable @ 1.. = rows.iter().filter(is_inseparable).count() {
        sentence += &format!(
            " On {} the certified answer is that no hard margin exists.",
            count(inseparable, "problem")
        );
    }
    sentence
}

/// Whether other work competed for the cores.
fn crowding(grid: &ResultGrid) -> Option<String> {
    let records = || grid.runs().flat_map(|run| &run.records);
    let timed = records()
        .filter(|record| record.metric("load").is_some())
        .count();
    let crowded = records()
        .filter(|record| {
            record
                .metric("load")
                .is_some_and(|load| load >= record.stamp.machine.cores as f64)
        })
        .count();
    (10 * crowded > timed).then(|| {
        format!(
            "Other work wanted every core during {crowded} of {}, so their times are too long.",
            count(timed, "timed run")
        )
    })
}

fn who_was_fastest(problems: usize, scores: &[Score]) -> Option<String> {
    let [best, next, ..] = scores else {
        return None;
    };
    let time = duration(best.mean_seconds);
    let could_lead =
        |score: &&Score| score.certified > 0 && score.mean_range[0] < best.mean_range[1];
    let rivals: Vec<&str> = scores[1..]
        .iter()
        .filter(could_lead)
        .map(|score| score.solver)
        .collect();
    if !rivals.is_empty() && best.certified > 0 {
        return Some(format!(
            "No solver was clearly the fastest: the spread of the repeats could change the order of {}. Without the \
             certificate, the mean time of the first of them is from {} to {}.",
            list([best.solver].into_iter().chain(rivals)),
            duration(best.mean_range[0]),
            duration(best.mean_range[1]),
        ));
    }
    let ratio = factor(next.mean_seconds / best.mean_seconds);
    let with_certificate = format!(
        "without the certificate, and {} with it",
        duration(best.mean_with_certificate?)
    );
    let runner_up = match next.certified {
        0 => String::new(),
        _ if next.mean_seconds < 1.1 * best.mean_seconds => {
            format!(
                " Without the certificate, {} is within 10% of that.",
                next.solver
            )
        }
        all if all == problems => format!(
            " Next is {}, which takes {ratio} times as long without the certificate.",
            next.solver
        ),
        _ => format!(
            " Next is {}, at {ratio} times as long without the certificate, and with its failures charged.",
            next.solver
        ),
    };
    (best.certified > 0).then(|| match problems {
        1 => format!("The fastest to a certified answer was {}, in {time} {with_certificate}.{runner_up}", best.solver),
        _ => format!(
            "The fastest overall was {}, with a mean time of {time} {with_certificate}; it came first on {} of {}.{runner_up}",
            best.solver,
            words::grouped(best.fastest_on),
            count(problems, "problem")
        ),
    })
}

fn table(problems: usize, scores: &[Score]) -> Table {
    let row = |score: &Score| {
        let seconds = |pick: fn(Spread) -> f64| cell(score.seconds.map(pick), words::digits(3));
        vec![
            Cell::text(score.solver),
            Cell::shown(
                score.certified as f64,
                format!("{} of {problems}", score.certified),
            ),
            Cell::count(score.false_claims),
            Cell::count(score.fastest_on),
            cell(Some(score.mean_seconds), words::digits(3)),
            cell(Some(score.mean_seconds / scores[0].mean_seconds), factor),
            cell(score.mean_with_certificate, words::digits(3)),
            seconds(|spread| spread.lower),
            seconds(|spread| spread.median),
            seconds(|spread| spread.upper),
            cell(score.peak_mb, words::digits(3)),
        ]
    };
    let columns = [
        "solver",
        "certified",
        "claimed, not certified",
        "fastest on",
        "mean time (s)",
        "relative to best",
        "mean with certificate (s)",
        "lower quartile (s)",
        "median (s)",
        "upper quartile (s)",
        "peak memory (MB)",
    ];
    Table::new(
        "solvers",
        "The solvers, best first; a time is without the certificate unless it says so",
        &columns,
        scores.iter().map(row).collect(),
    )
}

fn profile(grid: &ResultGrid, rows: &[&CaseRow]) -> Figure {
    let times: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.runs.iter().map(Run::seconds_to_certified).collect())
        .collect();
    let profiles = performance_profiles(&times);
    let end = 1.5
        * profiles
            .iter()
            .flatten()
            .map(|[ratio, _]| *ratio)
            .fold(2.0, f64::max);
    let series = rows[0].runs.iter().zip(profiles).map(|(run, mut corners)| {
        if corners.first().is_none_or(|[ratio, _]| *ratio > 1.0) {
            corners.insert(0, [1.0, 0.0]);
        }
        corners.push([end, corners[corners.len() - 1][1]]);
        Series::new(run.solver, Mark::Steps, corners)
    });
    let x = Axis::log("time over the fastest, τ, without certificate").between(1.0, end);
    let chart = Chart::new(
        x,
        Axis::linear("share of problems certified").between(-0.02, 1.02),
        series.collect(),
    );
    let target = asked_gap(grid).map_or("the asked gap".into(), words::asked);
    Figure::new("performance-profile", "Performance profile", Plot::Chart(chart)).with_caption(format!(
        "The share of problems that a solver certifies to {target} within τ times the fastest solver's time (Dolan and \
         Moré). Higher is better: the left edge shows speed, and the right edge reliability."
    ))
}

fn mean_times(scores: &[Score]) -> Figure {
    let bar = |score: &Score| Bar {
        name: score.solver.into(),
        colour: Colour::Of(score.solver.into()),
        cell: Cell::shown(score.mean_seconds, duration(score.mean_seconds)),
        spread: (score.mean_range[0] < score.mean_range[1]).then_some(score.mean_range),
    };
    let bars = Bars {
        axis: axis_for(
            "mean time without certificate (s)",
            scores.iter().map(|score| score.mean_seconds),
        ),
        bars: scores.iter().map(bar).collect(),
    };
    Figure::new("mean-time", "Time to a certified gap", Plot::Bars(bars)).with_caption(
        "The shifted geometric mean. A run that is not certified is charged its time limit. A line runs from the mean of the fastest repeats to that of the slowest.",
    )
}
