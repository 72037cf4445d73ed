//! `dualgap run --dry-run`

use dualgap_core::internal::error::Result;
use serde_json::json;

use super::output::table;
use super::{ExitCode, Global, progress};
use crate::experiment::{JobState, Runner};
use crate::report::count;

pub(super) fn dry_run(run: &Runner, survey: &[JobState], global: Global) -> Result<ExitCode> {
    let spinner = progress::spinner("posing the problems");
    let refusals = run.refusals(survey)?;
    drop(spinner);
    let due = survey.iter().filter(|job| job.is_due).count();
    let stored = survey.len() - due;
    let json = || {
        let mut plan = Vec::new();
        for (JobState { entry, is_due, .. }, refusal) in survey.iter().zip(&refusals) {
            plan.push(json!({
                "problem": entry.case.place.to_json(),
                "solver": entry.solver,
                "key": entry.key,
                "due": is_due,
                "refusal": refusal,
            }));
        }
        let total = run.plan.entries().len();
        json!({"jobs": {"total": total, "ran": 0, "reused": stored, "due": due}, "plan": plan})
    };
    let text = || {
        let mut axes = run.plan.manifest.varying_axes();
        axes.retain(|&axis| axis != "data");
        axes.insert(0, "data");
        let mut rows = Vec::new();
        for (job, refusal) in survey.iter().zip(&refusals) {
            let levels = axes.iter().map(|axis| job.entry.case.place.level(axis));
            let mut row = Vec::from_iter(
                levels.map(|level| level.map_or("-".into(), |level| level.0.clone())),
            );
            row.push(job.entry.solver.into());
            row.push(match refusal {
                Some(reason) => format!("refused: {reason}"),
                None if job.is_due => "to run".into(),
                None => "stored".into(),
            });
            rows.push(row);
        }
        axes.extend(["solver", "state"]);
        let jobs = count(survey.len(), "job");
        let refused = refusals.iter().flatten().count();
        format!(
            "{}\n{jobs}: {due} to run, {stored} stored; {refused} refused",
            table(&axes, &rows)
        )
    };
    global.print(json, text)?;
    Ok(ExitCode::SUCCESS)
}
