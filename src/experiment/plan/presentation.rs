//! What the config asks of the report, checked against the grid.

use std::collections::BTreeSet;

use dualgap_core::internal::error::{Error, Result};

use super::axis::level_of_toml;
use crate::experiment::config::{Config, Source};
use crate::record::{Case, Level, Place, Presentation, Published};

pub(super) fn presentation(
    config: &Config,
    cases: &[Case],
    solvers: &[String],
    source: &Source,
) -> Result<Presentation> {
    let report = &config.report;
    if !(report.shift >= 0.0 && report.shift.is_finite()) {
        return Err(source.error(
            "report.shift",
            "the shift is a finite number of seconds, 0 or above",
        ));
    }
    if let Some(name) = report
        .versus
        .iter()
        .flatten()
        .find(|name| !solvers.contains(name))
    {
        return Err(source.error("report.versus", Error::unknown("solver", name, solvers)));
    }
    let levels = |axis: &str| -> Vec<&str> {
        let on_cases = cases
            .iter()
            .filter_map(|case| Some(case.place.level(axis)?.0.as_str()));
        on_cases
            .chain(
                solvers
                    .iter()
                    .map(String::as_str)
                    .filter(|_| axis == "solver"),
            )
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    };
    let axes: BTreeSet<&str> = cases
        .iter()
        .flat_map(|case| case.place.levels())
        .map(|(axis, _)| axis)
        .chain(["solver"])
        .collect();
    let axes: Vec<&str> = axes.into_iter().collect();
    for (index, plot) in config.plot.0.iter().enumerate() {
        if let Some(per) = plot.per.as_deref().filter(|per| !axes.contains(per)) {
            return Err(source.error(
                &format!("plot.{index}.per"),
                Error::unknown("axis", per, &axes),
            ));
        }
    }
    let mut published = Vec::new();
    for (index, entry) in config.published.0.iter().enumerate() {
        let failed =
            |key: &str, cause: Error| source.error(&format!("published.{index}.{key}"), cause);
        if !entry.value.is_finite()
            || entry
                .tolerance
                .is_some_and(|tolerance| !(tolerance >= 0.0 && tolerance.is_finite()))
        {
            return Err(failed(
                "value",
                Error::new("a value is finite, and a tolerance is finite and 0 or above"),
            ));
        }
        if let Some(axis) = entry.at.keys().find(|axis| !axes.contains(&axis.as_str())) {
            return Err(failed("where", Error::unknown("axis", axis, &axes)));
        }
        let mut at = Place::default();
        for axis in cases[0]
            .place
            .levels()
            .map(|(axis, _)| axis)
            .chain(axes.iter().copied())
        {
            let Some(level) = entry
                .at
                .get(axis)
                .filter(|_| at.level(axis).is_none())
                .map(level_of_toml)
            else {
                continue;
            };
            let known = levels(axis);
            let bare = |text: &str| text.replace(' ', "");
            let found = known.iter().find(|known| {
                bare(known) == bare(&level.0)
                    || level
                        .number()
                        .is_some_and(|number| known.parse() == Ok(number))
            });
            let found =
                found.ok_or_else(|| failed("where", Error::unknown(axis, &level.0, &known)))?;
            at = at.with(axis, Level((*found).into()));
        }
        published.push(Published {
            metric: entry.metric.clone(),
            value: entry.value,
            tolerance: entry.tolerance,
            source: entry.source.clone(),
            at,
        });
    }
    Ok(Presentation {
        shift: report.shift,
        credit: report.credit.clone(),
        versus: report.versus.clone(),
        plots: config.plot.0.clone(),
        published,
    })
}
