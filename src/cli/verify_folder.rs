//! `dualgap verify` of a folder of results, or of its pack.

use std::path::{Path, PathBuf};

use dualgap_core::internal::error::Result;
use serde_json::json;

use super::Global;
use super::output::fields;
use super::progress::StageBar;
use crate::experiment::{self, Verification};
use crate::record::Store;
use crate::report::count;

/// Prints the findings, and gives the exit status.
pub(super) fn run(folder: &Path, data: &[PathBuf], global: Global) -> Result<u8> {
    let progress = StageBar::default();
    let found = if folder.is_dir() {
        experiment::verify(&Store::at(folder), data, &progress)?
    } else {
        experiment::verify_pack(folder, &progress)?
    };
    drop(progress);
    let json = || {
        let mut object = json!(found);
        object["verified"] = found.is_verified().into();
        object
    };
    global.print(json, || text(&found))?;
    Ok(match (&found.differences[..], &found.unchecked[..]) {
        ([], []) => 0,
        ([], _) => 2,
        _ => 1,
    })
}

pub(super) fn text(found: &Verification) -> String {
    let unless_zero = |number: usize, noun: &str, words: &str| match number {
        0 => String::new(),
        _ => format!("{} {words}", count(number, noun)),
    };
    let finding = match (found.differences.len(), found.unchecked.len()) {
        (0, 0) => format!(
            "verified, but for what is not checked: {} of {} certified, and nothing differs",
            found.certified,
            count(found.checked, "answer")
        ),
        (0, unchecked) => format!(
            "not verified: {} could not be checked",
            count(unchecked, "item")
        ),
        (differences, _) => format!("not verified: {}", count(differences, "difference")),
    };
    let on_trust: Vec<&str> = found
        .on_trust
        .iter()
        .map(|item| item.what.as_str())
        .collect();
    fields(&[
        ("answers", format!("{} judged again", found.checked)),
        (
            "proofs",
            unless_zero(found.proofs, "file", "accepted by the checker"),
        ),
        (
            "report",
            unless_zero(found.report_files, "file", "as the records give them"),
        ),
        (
            "sources",
            unless_zero(found.sources, "file", "as the jobs name them"),
        ),
        (
            "estimates",
            unless_zero(
                found.estimated,
                "job",
                "of version 0.1, whose bounds are no proofs",
            ),
        ),
        (
            "no answer",
            unless_zero(
                found.without_answer,
                "job",
                "declined, failed or did not run",
            ),
        ),
        ("differs", found.differences.join("\n")),
        ("cannot check", found.unchecked.join("\n")),
        ("not checked", on_trust.join("\n")),
        ("finding", finding),
    ])
}
