//! `dualgap compare`

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::error::{ErrorKind, Result, refuse};
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::solver::{self, Answer, Backend, Limits, Outcome};
use dualgap_core::internal::{stop, train};

use super::comparison::{Attempt, Comparison};
use super::data_args::DataArgs;
use super::external_args::ExternalCommand;
use super::instance::Instance;
use super::problem_args::ProblemArgs;
use super::progress::StageBar;
use super::report::Reported;
use super::solve_args::SolveArgs;
use super::{ExitCode, Global, progress, success_if};
use crate::experiment::{OneProblem, Plan, Runner, judge_stored, report_of};
use crate::record::{Ending, Record, Store};
use crate::system::Descendants;

/// Solve one problem with every backend, and see whether the answers are one decision rule
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap compare builtin:wdbc --scale standard --kernel 'rbf(gamma=0.03)' --test-fraction 0.25"
)]
pub(super) struct CompareCommand {
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help = format!("The backends [default: {}]", solver::routes().join(",")))]
    solvers: Vec<String>,
    /// Also run this solver, which speaks the file protocol: 'python3 mine.py', or with a name 'mine=python3 mine.py'
    #[arg(long = "external", value_name = "COMMAND")]
    externals: Vec<ExternalCommand>,
    /// Held-out rows, on which the answers' labels are compared too
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Hold out this share of DATA's rows, in place of --test
    #[arg(
        long,
        value_name = "X",
        conflicts_with = "test",
        allow_hyphen_values = true
    )]
    test_fraction: Option<f64>,

    /// Also write a report, with figures, to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    problem: ProblemArgs,
    #[command(flatten)]
    solving: SolveArgs,
    #[command(flatten)]
    data: DataArgs,
}

impl CompareCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let spec = self.problem.spec()?;
        let limits = self.solving.limits()?;
        let backends = self.solving.backends(&self.names()?, &self.externals)?;
        if let Some(out) = &self.out {
            self.data
                .files(spec.kernel())
                .reading(&self.test)
                .reading(self.externals.iter().flat_map(|external| &external.words))
                .reporting(out, None)?
                .check()?;
        }
        let (train, test) = self.data.read_with_test(
            &spec,
            self.test.as_deref(),
            self.test_fraction,
            self.solving.seed,
        )?;
        let instance = stop::within(limits.time_limit, || Instance::pose(&train, &spec))?;
        let joint = test
            .as_ref()
            .map(|test| train::with_held_out(&instance.posed, test))
            .transpose()?;
        let (attempts, report) = match &self.out {
            Some(out) => self.as_experiment(&instance, &backends, limits, out)?,
            None => {
                let _family = (!self.externals.is_empty()).then(Descendants::adopt);
                (attempts(&instance, &backends, &limits)?, None)
            }
        };
        let comparison = Comparison::of(&instance, joint.as_deref(), attempts, report)?;
        global.print(|| comparison.json(), || comparison.text())?;
        Ok(success_if(!comparison.has_contradiction()))
    }

    /// Runs each backend as a job of `run`, and gives the stored answers and the report's page.
    fn as_experiment(
        &self,
        instance: &Instance,
        backends: &[Box<dyn Backend>],
        limits: Limits,
        out: &Path,
    ) -> Result<(Vec<Attempt>, Option<String>)> {
        let solvers = backends.iter().map(|backend| {
            let name = backend.name();
            let external = self.externals.iter().find(|external| external.name == name);
            (
                name,
                external.map(|external| &external.words[..]),
                self.solving.settings(name),
            )
        });
        let problem = OneProblem {
            data: &self.data.path,
            reading: self.data.options_for(instance.spec),
            test: self.test.as_deref(),
            test_fraction: self.test_fraction,
            seed: self.solving.seed,
            spec: instance.spec,
            limits,
            solvers: solvers.collect(),
        };
        let plan = Plan::of(&problem.source()?, None)?;
        let store = Store::at(out);
        let bar = StageBar::default();
        let run = Runner {
            plan: &plan,
            store: &store,
            width: 1,
            progress: &bar,
        };
        run.complete(&run.survey(None, None)?)?;
        drop(bar);
        let Reported { results, report } = Reported::of(&store, plan.manifest, None)?;
        let mut attempts = Vec::new();
        for (slot, backend) in results.manifest.cases[0].slots.iter().zip(backends) {
            let Some(record) = results.records.get(&slot.repeats[0]) else {
                refuse!("{}: a record vanished during the run", out.display())
            };
            attempts.push(stored_attempt(
                instance, &**backend, record, &store, limits.gap,
            )?);
        }
        Ok((attempts, Some(report.page.display().to_string())))
    }

    fn names(&self) -> Result<Vec<&str>> {
        let names: Vec<&str> = self.solvers.iter().map(|name| name.trim()).collect();
        if let Some(k) = (1..names.len()).find(|&k| names[..k].contains(&names[k])) {
            refuse!("--solvers: `{}` is named twice", names[k]);
        }
        Ok(if names.is_empty() {
            solver::routes()
        } else {
            names
        })
    }
}

fn attempts(
    instance: &Instance,
    backends: &[Box<dyn Backend>],
    limits: &Limits,
) -> Result<Vec<Attempt>> {
    let bar = progress::bar(backends.len(), "");
    let referee = instance.posed.referee(limits);
    let mut attempts = Vec::new();
    for backend in backends {
        bar.set_message(format!("solving with {}", backend.name()));
        let declined = |reason: String| Attempt::Declined {
            solver: backend.name().into(),
            reason,
        };
        attempts.push(match backend.decline(instance.posed.problem()) {
            Some(reason) => declined(reason),
            None => match referee.solve(&**backend) {
                Ok(outcome) => Attempt::judged(report_of(&instance.posed, &outcome), outcome),
                Err(refusal) if refusal.kind() == ErrorKind::Declined => {
                    declined(refusal.to_string())
                }
                Err(error) => return Err(error),
            },
        });
        bar.inc(1);
    }
    Ok(attempts)
}

fn stored_attempt(
    instance: &Instance,
    backend: &dyn Backend,
    record: &Record,
    store: &Store,
    gap: f64,
) -> Result<Attempt> {
    let problem = instance.posed.problem();
    let name = backend.name();
    if record.has_solution() {
        let mut report = store.solution(&record.key)?;
        report.run.solver = name.into();
        let mut outcome = judge_stored(problem, &report, gap)?;
        outcome.set_solver(name, backend.capabilities().method);
        return Ok(Attempt::judged(report, outcome));
    }
    let cause = record.cause.as_ref().or(record.measured.notes.last());
    let cause = cause.map_or("no answer", String::as_str);
    if record.ending == Ending::Declined {
        return Ok(Attempt::Declined {
            solver: name.into(),
            reason: cause.into(),
        });
    }
    let seconds = record.metric("seconds").unwrap_or(f64::NAN);
    let outcome = Outcome::judge(problem, name, Answer::failed(cause), gap, seconds);
    Ok(Attempt::judged(
        report_of(&instance.posed, &outcome),
        outcome,
    ))
}
