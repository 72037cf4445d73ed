//! The records arranged as problems by solvers.

use std::collections::HashMap;
use std::hash::Hash;

use super::statistics::{Spread, median};
use crate::record::exhibit::Cell;
use crate::record::{
    Case, Conclusion, Ending, Level, Manifest, Place, Record, Results, Review, slug,
};
use dualgap_core::{Status, Verdict};

/// After the name of a metric that is also an axis: the value that was found, beside the one that was asked for.
pub(super) const FOUND: &str = "_found";

/// How the files of the problem with this short name begin. It leaves room for the rest of their names.
pub(super) fn stem_of(short_name: &str) -> String {
    format!("{:.44}", slug(short_name))
        .trim_end_matches('-')
        .into()
}
/// No clock here resolves less, and a ratio of times needs a divisor.
const LEAST_SECONDS: f64 = 1e-6;

pub(super) struct ResultGrid<'a> {
    pub manifest: &'a Manifest,
    pub rows: Vec<CaseRow<'a>>,
    /// The axes on which the rows differ.
    pub axes: Vec<&'a str>,
}

/// One problem.
pub(super) struct CaseRow<'a> {
    pub case: &'a Case,
    /// Its levels on the axes that vary; of a lone problem, its data and kernel.
    pub place: Place,
    /// Those that have a record, in the order of the solvers.
    pub runs: Vec<Run<'a>>,
    pub review: Option<&'a Review>,
}

/// One solver on one problem, with all its repeats.
pub(super) struct Run<'a> {
    pub solver: &'a str,
    pub case: &'a Case,
    pub records: Vec<&'a Record>,
}

impl<'a> ResultGrid<'a> {
    pub fn of(results: &'a Results) -> Self {
        let manifest = &results.manifest;
        let axes = manifest.varying_axes();
        let row = |case: &'a Case| {
            let slots = manifest
                .solvers
                .iter()
                .filter_map(|solver| case.slots.iter().find(|slot| slot.solver == *solver));
            let runs = slots.map(|slot| {
                let records = slot
                    .repeats
                    .iter()
                    .filter_map(|key| results.records.get(key))
                    .collect();
                Run {
                    solver: &slot.solver,
                    case,
                    records,
                }
            });
            let place = if axes.is_empty() {
                case.place.on(&["data", "kernel"])
            } else {
                case.place.on(&axes)
            };
            CaseRow {
                case,
                place,
                runs: runs.filter(|run| !run.records.is_empty()).collect(),
                review: results.review(case),
            }
        };
        Self {
            manifest,
            rows: manifest.cases.iter().map(row).collect(),
            axes,
        }
    }

    pub fn solvers(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.manifest.solvers.iter().map(String::as_str)
    }

    pub fn runs(&self) -> impl Iterator<Item = &Run<'a>> {
        self.rows.iter().flat_map(|row| &row.runs)
    }

    /// The problems on which solvers can be compared: validly posed, and tried by every one.
    pub fn comparable(&self) -> Vec<&CaseRow<'a>> {
        let is_posed = |row: &CaseRow| {
            row.runs
                .iter()
                .all(|run| run.worst().ending != Ending::Invalid)
        };
        self.rows
            .iter()
            .filter(|row| row.runs.len() == self.manifest.solvers.len() && is_posed(row))
            .collect()
    }

    pub fn levels(&self, axis: &str) -> Vec<&'a Level> {
        let levels = self
            .manifest
            .cases
            .iter()
            .filter_map(|case| case.place.level(axis));
        group(levels, |&level| level)
            .into_iter()
            .map(|(level, _)| level)
            .collect()
    }

    /// The varying axes along which a line makes sense.
    pub fn numeric_axes(&self) -> Vec<&'a str> {
        let is_numeric = |axis: &&str| {
            let numbers: Option<Vec<f64>> = self
                .levels(axis)
                .iter()
                .map(|level| level.number())
                .collect();
            numbers.is_some_and(|numbers| {
                numbers.iter().filter(|number| number.is_finite()).count() > 1
            })
        };
        self.axes
            .iter()
            .copied()
            .filter(|&axis| axis != "seed" && axis != "data")
            .filter(is_numeric)
            .collect()
    }

    /// The comparable problems in at most `most` panels, by the axes other than `along`.
    /// Seeds are pooled, and then the axes with the most levels, until the panels are few enough.
    pub fn panels(&self, along: &[&str], most: usize) -> Vec<(Place, Vec<&CaseRow<'a>>)> {
        let mut by: Vec<&str> = self
            .axes
            .iter()
            .copied()
            .filter(|axis| *axis != "seed" && !along.contains(axis))
            .collect();
        by.sort_by_cached_key(|axis| self.levels(axis).len());
        loop {
            let panels = group(self.comparable(), |row| row.place.on(&by));
            if panels.len() <= most || by.pop().is_none() {
                return panels;
            }
        }
    }

    /// A problem's name in files and tables: its data's, with as much of its place as tells it from the others.
    pub fn short_name(&self, row: &CaseRow) -> String {
        let data = row.case.place.level("data");
        let alike: Vec<&CaseRow> = self
            .rows
            .iter()
            .filter(|other| other.case.place.level("data") == data)
            .collect();
        let differs = |axis: &&str| {
            alike
                .iter()
                .any(|other| other.case.place.level(axis) != row.case.place.level(axis))
        };
        let axes: Vec<&str> = ["data"]
            .into_iter()
            .chain(self.axes.iter().copied().filter(differs))
            .collect();
        row.case.place.on(&axes).describe()
    }

    /// The leading cells of a table's row, under the columns [`Self::axes`].
    pub fn cells(&self, place: &Place) -> Vec<Cell> {
        self.axes
            .iter()
            .map(|axis| level_cell(place.level(axis)))
            .collect()
    }
}

pub(super) fn level_cell(level: Option<&Level>) -> Cell {
    match level.map(|level| (level, level.number())) {
        Some((level, Some(number))) if level.0.len() > 10 => Cell::number(number),
        Some((level, Some(number))) => Cell::shown(number, &level.0),
        Some((level, None)) => Cell::text(&level.0),
        None => Cell::text(super::words::ABSENT),
    }
}

impl<'a> CaseRow<'a> {
    pub fn run(&self, solver: &str) -> Option<&Run<'a>> {
        self.runs.iter().find(|run| run.solver == solver)
    }

    /// The run that was certified soonest.
    pub fn fastest(&self) -> Option<&Run<'a>> {
        let settled = self.runs.iter().filter(|run| run.is_settled());
        settled.min_by(|a, b| a.charged_seconds().total_cmp(&b.charged_seconds()))
    }

    pub fn is_contradicted(&self) -> bool {
        self.review.is_some_and(Review::has_contradiction)
    }

    pub fn number(&self, axis: &str) -> Option<f64> {
        self.case
            .place
            .level(axis)?
            .number()
            .filter(|number| number.is_finite())
    }
}

impl<'a> Run<'a> {
    /// The repeat that speaks for all: the first that is not certified, or else the first.
    pub fn worst(&self) -> &'a Record {
        self.records
            .iter()
            .find(|record| !record.is_settled())
            .unwrap_or(&self.records[0])
    }

    pub fn is_settled(&self) -> bool {
        self.worst().is_settled()
    }

    pub fn was_ended_off_the_clock(&self) -> bool {
        self.worst().ending == Ending::StartupLimit
    }

    /// Its verdict or its ending. An answer that fell short because a limit cut it is known by that limit.
    pub fn outcome(&self) -> String {
        let record = self.worst();
        match (record.conclusion(), record.measured.claim) {
            (
                Conclusion::Judged(Verdict::Uncertified),
                Some(limit @ (Status::TimeLimit | Status::IterationLimit)),
            ) => limit.to_string(),
            (conclusion, _) => conclusion.to_string(),
        }
    }

    /// The solver's own name, and the settings that vary: `osqp (rho=1)` is `osqp` at rho = 1.
    pub fn variant(&self) -> (&'a str, Place) {
        let of_job = self.records[0].job["solver"]
            .as_object()
            .and_then(|kinds| kinds.values().next());
        let split = || {
            let (name, listed) = self.solver.strip_suffix(')')?.rsplit_once(" (")?;
            let mut settings = Place::default();
            for setting in listed.split(", ") {
                let (key, level) = setting.split_once('=')?;
                of_job?["settings"].get(key)?;
                settings = settings.with(key, Level(level.into()));
            }
            Some((name, settings))
        };
        split().unwrap_or((self.solver, Place::default()))
    }

    /// The least and the most of [`charged_seconds`](Self::charged_seconds) over the repeats.
    pub fn charged_range(&self) -> [f64; 2] {
        match self.seconds() {
            Some(seconds) if self.is_settled() => {
                [seconds.least, seconds.most].map(|end| end.min(self.case.time_limit))
            }
            _ => [self.case.time_limit; 2],
        }
    }

    pub fn claims_falsely(&self) -> bool {
        self.worst().claims_solved() && !self.is_settled()
    }

    pub fn seconds(&self) -> Option<Spread> {
        Spread::of(
            self.records
                .iter()
                .filter_map(|record| Some(record.metric("seconds")?.max(LEAST_SECONDS))),
        )
    }

    pub fn seconds_to_certified(&self) -> Option<f64> {
        self.seconds()
            .filter(|_| self.is_settled())
            .map(|seconds| seconds.median)
    }

    /// The same, with the time that the certificate then took.
    pub fn seconds_with_certificate(&self) -> Option<f64> {
        let whole =
            |record: &&Record| Some(record.metric("seconds")? + record.metric("certify_seconds")?);
        median(self.records.iter().filter_map(whole)).filter(|_| self.is_settled())
    }

    /// The time to a certified answer, with a failure counted at the limit. No success costs more than a failure.
    pub fn charged_seconds(&self) -> f64 {
        self.seconds_to_certified()
            .map_or(self.case.time_limit, |seconds| {
                seconds.min(self.case.time_limit)
            })
    }

    /// Times and memory are medians over the repeats; the rest is the same in each, or else the worst's.
    pub fn metric(&self, name: &str) -> Option<f64> {
        if name == "load" || name.ends_with("seconds") || name.ends_with("_mb") {
            return median(self.records.iter().filter_map(|record| record.metric(name)));
        }
        self.worst().metric(name)
    }
}

/// The items by key, in the order in which the keys first appear.
pub(super) fn group<T, K: Eq + Hash + Clone>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut groups = Vec::<(K, Vec<T>)>::new();
    let mut places = HashMap::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[place].1.push(item);
    }
    groups
}

/// The items by a number of theirs, rising. Those without it are left out.
pub(super) fn along<T>(
    items: impl IntoIterator<Item = T>,
    number: impl Fn(&T) -> Option<f64>,
) -> Vec<(f64, Vec<T>)> {
    let groups = group(items, |item| number(item).map(f64::to_bits));
    let mut groups: Vec<_> = groups
        .into_iter()
        .filter_map(|(bits, items)| Some((f64::from_bits(bits?), items)))
        .collect();
    groups.sort_by(|a, b| a.0.total_cmp(&b.0));
    groups
}
