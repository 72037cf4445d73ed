//! `dualgap run`

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::{Error, Result};

use serde_json::json;

use super::dry_run::dry_run;
use super::files::Files;
use super::output::{fields, print_text, remark};
use super::progress::StageBar;
use super::report::Reported;
use super::{ExitCode, Global, progress, success_if};
use crate::experiment::{self, JobState, Plan, Rerun, Runner, Shard, Source, Tally, Verification};
use crate::record::{Ending, Results, Store, slug};
use crate::report::count;

const AFTER_HELP: &str = "\
Examples:
  dualgap run
  dualgap run experiments/conditioning.toml --out results/conditioning

Finished jobs are kept, so a second run does only what is missing or changed.
A config with [[external]] runs the commands that it names.";

/// Run an experiment and write its report; with no config, the tour
#[derive(Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct RunCommand {
    /// The experiment, in TOML
    config: Option<PathBuf>,
    /// The folder for the results and the report [default: results/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Jobs to run side by side, which disturbs their timings
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// Do only the I-th of N parts of the grid, with I from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// List the jobs and the refusals, and solve nothing
    #[arg(long)]
    dry_run: bool,
    /// Run stored jobs again
    #[arg(long, value_name = "WHICH")]
    rerun: Option<Rerun>,
    /// Check every stored solution afresh, as `verify` does, and solve nothing
    #[arg(long, conflicts_with_all = ["dry_run", "rerun", "shard", "slurm", "summary"])]
    recertify: bool,
    /// Submit the missing jobs as a Slurm array, and a job that then builds the report
    #[arg(long, conflicts_with_all = ["jobs", "summary"])]
    slurm: bool,
    /// With --slurm, return only when the report is built
    #[arg(long, requires = "slurm")]
    wait: bool,
    /// Also write the Markdown summary and its figures to this folder
    #[arg(long, value_name = "DIR")]
    summary: Option<PathBuf>,
    /// Print the JSON Schema of a config
    #[arg(long, conflicts_with = "config")]
    schema: bool,
}

impl RunCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        if self.schema {
            return print_text(&format!("{:#}", experiment::json_schema()))
                .map(|()| ExitCode::SUCCESS);
        }
        let source = self.config.as_deref().map_or_else(
            || Source::from_text("the tour", experiment::TOUR),
            Source::read,
        )?;
        let plan = Plan::of(&source, global.threads.map(usize::from))?;
        let name = if self.config.is_some() {
            slug(&plan.manifest.name)
        } else {
            "tour".into()
        };
        let store = Store::at(
            self.out
                .clone()
                .unwrap_or_else(|| Path::new("results").join(name)),
        );
        let bar = StageBar::default();
        let run = Runner {
            plan: &plan,
            store: &store,
            width: self.jobs.into(),
            progress: &bar,
        };
        if self.recertify {
            return recertify(&run, global);
        }
        let survey = run.survey(self.shard, self.rerun)?;
        if self.dry_run {
            return dry_run(&run, &survey, global);
        }
        let files = Files::default()
            .reading(&self.config)
            .reading(plan.input_paths());
        files
            .reporting(store.folder(), self.summary.as_deref())?
            .check()?;
        if self.slurm && survey.iter().any(|job| job.is_due) {
            return submit(&run, &survey, self.wait, global);
        }
        let tally = run.complete(&survey)?;
        drop(bar);

        let written = Reported::of(&store, plan.manifest, self.summary.as_deref())?;
        refuse_if_nothing_was_posed(&written.results)?;
        let jobs = tally_text(
            tally,
            written
                .results
                .records
                .values()
                .filter(|record| record.has_failed())
                .count(),
        );
        global.print(
            || written.json(json!({"jobs": tally})),
            || written.text(&jobs),
        )?;
        Ok(written.exit_code())
    }
}

/// One problem that cannot be posed is a row. If none can, the input is at fault.
fn refuse_if_nothing_was_posed(results: &Results) -> Result<()> {
    let records = || {
        results
            .manifest
            .keys()
            .filter_map(|key| results.records.get(key))
    };
    match records().next().and_then(|first| first.cause.as_ref()) {
        Some(cause) if records().all(|record| record.ending == Ending::Invalid) => {
            Err(Error::new(cause))
        }
        _ => Ok(()),
    }
}

pub(super) fn tally_text(Tally { total, ran, reused }: Tally, failed: usize) -> String {
    let mut text = format!("{total} in all: {ran} ran, {reused} reused");
    if ran + reused < total {
        text += &format!(", {} in other shards", total - ran - reused);
    }
    if failed > 0 && reused > 0 {
        text += &format!("\n{failed} without an answer; --rerun failed tries those again");
    }
    text
}

fn recertify(run: &Runner, global: Global) -> Result<ExitCode> {
    let found = experiment::verify(run.store, &run.plan.input_paths(), run.progress)?;
    let Verification {
        checked,
        estimated,
        differences,
        unchecked,
        ..
    } = &found;
    let json = || json!({"recertified": checked, "changes": differences, "estimated": estimated, "unchecked": unchecked, "on_trust": found.on_trust});
    global.print(json, || super::verify_folder::text(&found))?;
    Ok(success_if(found.is_verified()))
}

fn submit(run: &Runner, survey: &[JobState], wait: bool, global: Global) -> Result<ExitCode> {
    let due: Vec<&JobState> = survey.iter().filter(|job| job.is_due).collect();
    let spinner = progress::spinner(if wait {
        "waiting for Slurm"
    } else {
        "submitting to Slurm"
    });
    let submitted = experiment::submit(run, &due, wait)?;
    drop(spinner);
    for note in &submitted.notes {
        remark(format_args!("warning: {note}"));
    }
    let page = crate::report::page_in(run.store.folder());
    let reused = survey.len() - due.len();
    let jobs = json!({"total": run.plan.entries().len(), "ran": 0, "reused": reused, "submitted": due.len()});
    let text = || {
        fields(&[
            ("jobs", format!("{} submitted, {reused} reused", due.len())),
            (
                "array",
                format!(
                    "Slurm's job {}, with {}",
                    submitted.array,
                    count(submitted.tasks, "task")
                ),
            ),
            ("logs", submitted.logs.display().to_string()),
            (
                "report",
                format!("{}, by Slurm's job {}", page.display(), submitted.report),
            ),
        ])
    };
    global.print(
        || json!({"jobs": jobs, "slurm": submitted, "report": page.to_string_lossy()}),
        text,
    )?;
    Ok(success_if(
        !(wait && Results::load(run.store, run.plan.manifest.clone())?.has_contradiction()),
    ))
}
