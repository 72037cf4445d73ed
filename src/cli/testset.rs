//! `dualgap testset`

use std::path::PathBuf;

use clap::Args;

use dualgap_core::internal::error::Result;
use dualgap_core::internal::solver::{Form, Limits};
use serde_json::json;
use toml::Table;

use super::external_args::ExternalCommand;
use super::files::Files;
use super::output::{print_text, remark, table};
use super::progress::StageBar;
use super::report::Reported;
use super::run::tally_text;
use super::{ExitCode, Global, success_if, testset_export};
use crate::experiment::testset::{self, Optimum, name_of};
use crate::experiment::{Plan, Runner};
use crate::record::{Case, Store};

const EXAMPLES: &str = "\
Examples:
  dualgap testset --external 'mine=python3 mine.py'
  dualgap testset --list
  dualgap testset --only wdbc --export problems";
/// Past this a dense QP takes gigabytes, so it is written only for a problem that is asked for.
const MOST_QP_ROWS: usize = 2000;

/// Rank your solver beside ours on the standard test set; or list or export its problems
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TestsetCommand {
    /// A solver that speaks the file protocol, such as 'mine=python3 mine.py'. May be repeated
    #[arg(long, value_name = "[NAME=]COMMAND")]
    external: Vec<ExternalCommand>,
    /// The built-in solvers beside it [default: auto,smo,clarabel-primal,clarabel-dual]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    solvers: Vec<String>,
    /// Only the problems whose names hold one of these
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    only: Vec<String>,
    /// The relative duality gap to reach [default: 1e-6]
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    gap: Option<f64>,
    /// For each solve [default: 5]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    time_limit: Option<f64>,
    /// The folder for the results and the report
    #[arg(long, value_name = "DIR", default_value = "results/testset")]
    out: PathBuf,
    /// List the problems, each with the proved bounds on its optimum
    #[arg(long, group = "instead")]
    list: bool,
    /// Print the config that would run, to adapt for `run`
    #[arg(long, group = "instead")]
    config: bool,
    /// Write each problem to this folder as MPS and .npz, with a proof file of its optimum
    #[arg(long, value_name = "DIR", group = "instead")]
    export: Option<PathBuf>,
    /// Which QP to export
    #[arg(long, default_value = "dual", requires = "export")]
    form: Form,
}

impl TestsetCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let source = testset::source(&self.only, self.changes()?)?;
        let plan = Plan::of(&source, global.threads.map(usize::from))?;
        match &self.export {
            _ if self.config => print_text(&source.text).map(|()| ExitCode::SUCCESS),
            _ if self.list => list(&plan, global),
            Some(folder) => testset_export::export(
                &plan,
                self.form,
                self.only.is_empty().then_some(MOST_QP_ROWS),
                folder,
                global,
            ),
            None => rank(plan, &Store::at(&self.out), global),
        }
    }

    fn changes(&self) -> Result<Table> {
        Limits::default()
            .with_gap(self.gap.unwrap_or(0.5))
            .with_time_limit(self.time_limit)
            .check()?;
        let mut changes = Table::new();
        if !self.solvers.is_empty() {
            changes.insert("solvers".into(), self.solvers.clone().into());
        }
        if let Some(gap) = self.gap {
            changes.insert("gap".into(), gap.into());
        }
        if let Some(seconds) = self.time_limit {
            changes.insert("limits".into(), toml::toml!(seconds = seconds).into());
        }
        let mut externals = Vec::new();
        for ExternalCommand { name, words } in self.external.iter().cloned() {
            externals.push(Table::from_iter([
                ("name".into(), name.into()),
                ("command".into(), words.into()),
            ]));
        }
        if !externals.is_empty() {
            changes.insert("external".into(), externals.into());
        }
        Ok(changes)
    }
}

fn rank(plan: Plan, store: &Store, global: Global) -> Result<ExitCode> {
    Files::default()
        .reading(plan.input_paths())
        .reporting(store.folder(), None)?
        .check()?;
    let tally = {
        let run = Runner {
            plan: &plan,
            store,
            width: 1,
            progress: &StageBar::default(),
        };
        run.complete(&run.survey(None, None)?)?
    };
    let written = Reported::of(store, plan.manifest, None)?;
    let departures = testset::departures(&written.results);
    for departure in &departures {
        remark(format_args!("warning: {departure}"));
    }
    let jobs = tally_text(tally, 0);
    global.print(
        || written.json(json!({"jobs": tally, "departures": departures})),
        || written.text(&jobs),
    )?;
    Ok(success_if(
        departures.is_empty() && !written.results.has_contradiction(),
    ))
}

fn list(plan: &Plan, global: Global) -> Result<ExitCode> {
    let optima = testset::optima();
    let with_optimum = |case| {
        Some((
            case,
            optima.iter().find(|known| known.name == name_of(case))?,
        ))
    };
    let listed: Vec<(&Case, &Optimum)> = plan
        .manifest
        .cases
        .iter()
        .filter_map(with_optimum)
        .collect();
    let json = || {
        let entry = |(case, optimum): &(&Case, &Optimum)| json!({"problem": case.place.to_json(), "optimum": optimum});
        json!({"problems": listed.iter().map(entry).collect::<Vec<_>>()})
    };
    let row = |(
        case,
        Optimum {
            name,
            rows,
            lower,
            upper,
        },
    ): &(&Case, &Optimum)| {
        let level = |axis| {
            case.place
                .level(axis)
                .map_or(String::new(), |level| level.0.clone())
        };
        vec![
            name.clone(),
            rows.to_string(),
            level("kernel"),
            level("C"),
            format!("{lower:?}"),
            format!("{upper:?}"),
        ]
    };
    let header = [
        "problem",
        "rows",
        "kernel",
        "C",
        "optimum: at least",
        "at most",
    ];
    global
        .print(json, || {
            table(&header, &listed.iter().map(row).collect::<Vec<_>>())
        })
        .map(|()| ExitCode::SUCCESS)
}
