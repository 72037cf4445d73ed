//! The report's files beside those that the records give.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use super::findings::Verification;
use crate::record::{Record, Results, Store};
use crate::report::{self, list};

/// Means and fits are computed with the system's logarithm, whose last digits differ between systems.
const ROUNDING_OF_A_MEAN: f64 = 1e-9;

pub(super) fn check(found: &mut Verification, store: &Store, results: &Results) {
    let folder = store.folder();
    let mut present = BTreeSet::new();
    for name in entries(folder) {
        if name == "figures" || name == "tables" {
            present.extend(entries(&folder.join(&name)).map(|file| format!("{name}/{file}")));
        } else if !Store::ENTRIES.contains(&name.as_str()) {
            present.insert(name);
        }
    }
    present.retain(|name| !name.starts_with('.'));
    let expected = match report::files_among(results, &present) {
        Ok(files) => files,
        Err(cause) => return found.unchecked.push(format!("the report: {cause}")),
    };

    let is_ours = results.is_of_this_version();
    let is_estimated = results.records.values().any(Record::has_estimated_bounds);
    let mut differing = Vec::new();
    for (name, expected) in &expected {
        let stored = fs::read(folder.join(name)).unwrap_or_default();
        if is_alike(&stored, expected) {
            found.report_files += 1;
        } else if is_ours || (!is_estimated && has_other_jobs(name, &stored, expected)) {
            differing.push(name);
        } else {
            found.trust("the page, summary, tables and figures, where another version of dualgap wrote them differently; `dualgap report` rebuilds them");
        }
    }
    if !differing.is_empty() {
        // The numbers themselves are named first.
        differing.sort_by_key(|name| (name.starts_with("figures/"), name.contains('/')));
        found.differences.push(format!(
            "the records do not give {}; `dualgap report` rebuilds the report from them",
            list(differing)
        ));
    }
    let others = list(present.iter().filter(|name| !expected.contains_key(*name)));
    if !others.is_empty() {
        found.trust(format!("what is no part of the report: {others}"));
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

/// The same bytes, or the same text around numbers that differ in their last digits.
fn is_alike(stored: &[u8], expected: &[u8]) -> bool {
    if stored == expected {
        return true;
    }
    let (Ok(stored), Ok(expected)) = (str::from_utf8(stored), str::from_utf8(expected)) else {
        return false;
    };
    let [stored, expected] =
        [stored, expected].map(|text| Vec::from_iter(text.split_inclusive([',', '\n'])));
    let is_near = |a: &str, b: &str| {
        let [x, y] = [a, b].map(|field| field.trim_end_matches([',', '\n']).parse::<f64>());
        let has_same_end = a.chars().last() == b.chars().last();
        has_same_end
            && matches!((x, y), (Ok(x), Ok(y)) if (x - y).abs() <= ROUNDING_OF_A_MEAN * y.abs())
    };
    stored.len() == expected.len()
        && stored
            .iter()
            .zip(expected)
            .all(|(&a, b)| a == b || is_near(a, b))
}

/// Every version gives the same rows in these two files, whatever its wording of the rest.
fn has_other_jobs(name: &str, stored: &[u8], expected: &[u8]) -> bool {
    let rows = |bytes: &[u8]| {
        let file: Value = serde_json::from_slice(bytes).unwrap_or_default();
        [file["jobs"].clone(), file["agreement"].clone()]
    };
    name == "results.csv" || (name == "results.json" && rows(stored) != rows(expected))
}
