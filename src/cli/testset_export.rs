//! `dualgap testset --export`

use std::path::{Path, PathBuf};

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::{Error, ErrorKind, Result};
use dualgap_core::internal::solver::{self, Form, Limits, builtin_backend};
use serde_json::json;

use super::files::Files;
use super::output::fields;
use super::{ExitCode, Global, progress};
use crate::experiment::Plan;
use crate::experiment::testset::{self, Optimum, name_of};
use crate::record::not_ours;
use crate::report::count;

/// The gap that the exported enclosures aim at.
const ENCLOSURE_GAP: f64 = 1e-9;

/// A QP of more than `most_rows` is left out.
pub(super) fn export(
    plan: &Plan,
    form: Form,
    most_rows: Option<usize>,
    folder: &Path,
    global: Global,
) -> Result<ExitCode> {
    let cases = &plan.manifest.cases;
    let index = folder.join("optima.csv");
    let mut optima = earlier_export(&index)?;
    let mut outputs = Files::default().writing("--export", [&index]);
    for name in cases.iter().map(name_of) {
        let files = files_of(folder, name);
        let is_listed = optima.iter().any(|optimum| optimum.name == name);
        if let Some(file) = files.iter().find(|file| file.exists() && !is_listed) {
            return Err(not_ours(file));
        }
        outputs = outputs.writing("--export", files);
    }
    outputs.check()?;

    let bar = progress::bar(cases.len(), "exporting");
    let backend = builtin_backend("auto")?;
    let mut left_out = Vec::new();
    for case in cases {
        let name = name_of(case);
        let posed = plan.pose(case)?;
        let rows = posed.problem().len();
        let outcome = posed.solve(&*backend, &Limits::default().with_gap(ENCLOSURE_GAP))?;
        let proved = outcome.certificate().proved();
        optima.retain(|optimum| optimum.name != name);
        optima.push(Optimum {
            name: name.into(),
            rows,
            lower: proved.lower.unwrap_or(0.0),
            upper: proved.upper.unwrap_or(f64::INFINITY),
        });
        // The index says which files are ours, so it comes first, in case the export is cut short.
        write_index(&index, &optima)?;
        let [mps, npz, proof] = files_of(folder, name);
        posed.proof(outcome.certificate())?.save(proof)?;
        for path in [mps, npz] {
            let is_wanted = most_rows.is_none_or(|most| rows <= most);
            match is_wanted.then(|| solver::export(posed.problem(), form, &path)) {
                Some(Err(error)) if error.kind() != ErrorKind::TooLarge => return Err(error),
                Some(Ok(_)) => {}
                _ => left_out.push(path.display().to_string()),
            }
        }
        bar.inc(1);
    }
    drop(bar);

    let json = || json!({"problems": cases.len(), "optima": index.to_string_lossy(), "too_large": left_out});
    let text = || {
        let problems = count(cases.len(), "problem");
        fields(&[
            ("wrote", format!("{problems} to {}", folder.display())),
            (
                "optima",
                format!(
                    "{}; those of the dual QP have a minus sign",
                    index.display()
                ),
            ),
            ("too large", left_out.join("\n")),
        ])
    };
    global.print(json, text)?;
    Ok(ExitCode::SUCCESS)
}

fn files_of(folder: &Path, name: &str) -> [PathBuf; 3] {
    ["mps", "npz", "proof.json"].map(|ending| folder.join(format!("{name}.{ending}")))
}

/// The rows of the index that is there. It is an error if that holds anything but what an export writes.
fn earlier_export(index: &Path) -> Result<Vec<Optimum>> {
    if !index.exists() {
        return Ok(Vec::new());
    }
    let shipped = testset::optima();
    let is_shipped = |row: &Optimum| shipped.iter().any(|known| known.name == row.name);
    let rows = csv::Reader::from_path(index)
        .and_then(|mut file| file.deserialize().collect::<csv::Result<Vec<Optimum>>>());
    match rows {
        Ok(rows) if !rows.is_empty() && rows.iter().all(is_shipped) => Ok(rows),
        _ => Err(not_ours(index)),
    }
}

fn write_index(index: &Path, optima: &[Optimum]) -> Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for optimum in optima {
        table.serialize(optimum).map_err(Error::new)?;
    }
    atomic_file::write(index, table.into_inner().map_err(Error::new)?)
}
