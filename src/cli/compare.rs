//! `dualgap compare`

use std::path::{Path, PathBuf};

use clap::Args;
use dualgap_core::internal::certify::{Agreement, Finding, agreement};
use dualgap_core::internal::error::{ErrorKind, Result, refuse};
use dualgap_core::internal::gram::Gram;
use dualgap_core::internal::inside::EditOutcome;
use dualgap_core::internal::solver::{self, Answer, Backend, Limits, Method, Outcome};
use dualgap_core::internal::train;
use serde_json::{Value, json};

use super::certificate_text::{aid, objective, small};
use super::data_args::DataArgs;
use super::external_args::ExternalCommand;
use super::instance::Instance;
use super::output::{fields, table};
use super::problem_args::ProblemArgs;
use super::report::Reported;
use super::run::StageBar;
use super::solve_args::SolveArgs;
use super::{ExitCode, Global, progress, success_if};
use crate::experiment::{Descendants, OneProblem, Plan, Runner, judge_stored};
use crate::record::exhibit::significant;
use crate::record::{Ending, Store};

/// A solver's name with its judged answer, or with its reason to decline.
type Attempt = (String, std::result::Result<Outcome, String>);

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

struct Comparison {
    runs: Vec<Outcome>,
    /// Each backend that would not take the problem, with its reason.
    declined: Vec<(String, String)>,
    held_out: usize,
    agreement: Agreement,
    /// The page that `--out` asked for.
    report: Option<String>,
}

impl CompareCommand {
    pub fn run(self, global: Global) -> Result<ExitCode> {
        let (spec, limits) = (self.problem.spec()?, self.solving.limits()?);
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
        let instance = dualgap_core::internal::stop::within(limits.time_limit, || {
            Instance::pose(&train, &spec)
        })?;
        let joint = test
            .as_ref()
            .map(|test| train::with_held_out(&instance.posed, test))
            .transpose()?;
        let (attempts, report) = match &self.out {
            Some(out) => self.as_experiment(&instance, limits, out)?,
            None => {
                let _family = (!self.externals.is_empty()).then(Descendants::adopt);
                (attempts(&instance, &backends, &limits)?, None)
            }
        };
        let comparison = Comparison::of(&instance, joint.as_deref(), attempts, report)?;
        global.print(|| comparison.json(&instance), || comparison.text(&instance))?;
        Ok(success_if(
            comparison.agreement.finding != Finding::Contradiction,
        ))
    }

    /// Runs each solver as a job of `run`, and gives the stored answers and the report's page.
    fn as_experiment(
        &self,
        instance: &Instance,
        limits: Limits,
        out: &Path,
    ) -> Result<(Vec<Attempt>, Option<String>)> {
        let plan = Plan::of_one(OneProblem {
            data: &self.data.path,
            reading: self.data.options_for(instance.spec),
            test: self.test.as_deref(),
            test_fraction: self.test_fraction,
            seed: self.solving.seed,
            spec: instance.spec,
            limits,
            solvers: self
                .names()?
                .into_iter()
                .map(|name| (name, self.solving.settings(name)))
                .collect(),
            externals: (self.externals.iter())
                .map(|ExternalCommand { name, words }| {
                    (&name[..], &words[..], self.solving.settings(name))
                })
                .collect(),
        })?;
        let (store, bar, problem) = (
            Store::at(out),
            StageBar::default(),
            instance.posed.problem(),
        );
        let run = Runner {
            plan: &plan,
            store: &store,
            width: 1,
            progress: &bar,
        };
        run.complete(&run.survey(None, None)?)?;
        drop(bar);
        let Reported { results, report } = Reported::of(&store, plan.manifest, None)?;
        let attempts = results.manifest.cases[0].slots.iter().map(|slot| {
            let Some(record) = results.records.get(&slot.repeats[0]) else {
                refuse!("{}: a record vanished during the run", out.display())
            };
            let cause = record
                .cause
                .as_ref()
                .or(record.measured.notes.last())
                .map_or("no answer", String::as_str);
            let attempt = match record.ending {
                Ending::Declined => Err(cause.into()),
                _ if record.has_solution() => {
                    let mut judged =
                        judge_stored(problem, &store.solution(&record.key)?, limits.gap)?;
                    let is_external = self
                        .externals
                        .iter()
                        .any(|external| external.name == slot.solver);
                    let method = if is_external {
                        Method::External
                    } else {
                        solver::builtin_backend(&slot.solver)?.capabilities().method
                    };
                    judged.set_solver(&slot.solver, method);
                    Ok(judged)
                }
                _ => Ok(Outcome::judge(
                    problem,
                    &slot.solver,
                    Answer::failed(cause),
                    limits.gap,
                    record.metric("seconds").unwrap_or(f64::NAN),
                )),
            };
            Ok((slot.solver.clone(), attempt))
        });
        Ok((
            attempts.collect::<Result<_>>()?,
            Some(report.page.display().to_string()),
        ))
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
    let (bar, mut attempts) = (progress::bar(backends.len(), ""), Vec::new());
    let referee = instance.posed.referee(limits);
    for backend in backends {
        bar.set_message(format!("solving with {}", backend.name()));
        let attempt = match backend.decline(instance.posed.problem()) {
            Some(reason) => Err(reason),
            None => match referee.solve(&**backend) {
                Err(refusal) if refusal.kind() == ErrorKind::Declined => Err(refusal.to_string()),
                solved => Ok(solved?),
            },
        };
        attempts.push((backend.name().to_owned(), attempt));
        bar.inc(1);
    }
    Ok(attempts)
}

impl Comparison {
    fn of(
        instance: &Instance,
        joint: Option<&dyn Gram>,
        attempts: Vec<Attempt>,
        report: Option<String>,
    ) -> Result<Self> {
        let problem = instance.posed.problem();
        let (mut runs, mut declined) = (Vec::new(), Vec::new());
        for (name, attempt) in attempts {
            match attempt {
                Ok(outcome) => runs.push(outcome),
                Err(reason) => declined.push((name, reason)),
            }
        }
        if let ([], [(name, reason), ..]) = (&runs[..], &declined[..]) {
            refuse!("no backend takes this problem; {name}: {reason}");
        }
        let _spinner = progress::spinner("comparing the answers");
        let answers: Vec<_> = runs.iter().map(Outcome::certificate).collect();
        let agreement = agreement(problem, &answers, joint);
        Ok(Self {
            runs,
            declined,
            held_out: joint.map_or(0, |joint| joint.len() - problem.len()),
            agreement,
            report,
        })
    }

    fn json(&self, instance: &Instance) -> Value {
        let mut pairs = json!(self.agreement.pairs);
        for (k, pair) in self.agreement.pairs.iter().enumerate() {
            pairs[k]["solvers"] = json!(pair.answers.map(|answer| self.runs[answer].solver()));
        }
        let declined = self
            .declined
            .iter()
            .map(|(solver, reason)| json!({"solver": solver, "reason": reason}));
        json!({
            "agreement": self.agreement.finding,
            "report": self.report,
            "pairs": pairs,
            "held_out_rows": self.held_out,
            "notes": instance.notes().into_iter().chain(self.agreement.notes.iter().map(Into::into)).collect::<Vec<_>>(),
            "declined": declined.collect::<Vec<_>>(),
            "runs": self.runs.iter().map(|run| instance.json(run)).collect::<Vec<_>>(),
        })
    }

    fn text(&self, instance: &Instance) -> String {
        let held_out = if self.held_out > 0 {
            format!("{} more rows", self.held_out)
        } else {
            String::new()
        };
        let meaning = match self.agreement.finding {
            Finding::Agree => "every answer has its proof, and each pair is within its bound",
            Finding::Inconclusive if self.runs.len() < 2 => "there is only one answer",
            Finding::Inconclusive => "no bound is broken, but not every answer is certified",
            Finding::Contradiction => {
                "two answers break a proven bound; one of them has a fault, or is to another problem"
            }
        };
        let notes: String = self
            .agreement
            .notes
            .iter()
            .map(|note| format!("\n{note}"))
            .collect();
        let sections = [
            instance.text() + &fields(&[("held out", held_out)]),
            self.runs_table(instance),
            self.remarks(instance),
            self.pairs_table(),
            fields(&[(
                "agreement",
                format!("{}: {meaning}{notes}", self.agreement.finding),
            )]),
            fields(&[("report", self.report.clone().unwrap_or_default())]),
        ];
        sections
            .into_iter()
            .filter(|section| !section.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn runs_table(&self, instance: &Instance) -> String {
        let row = |run: &Outcome| {
            let found = run.certificate();
            vec![
                run.solver().to_owned(),
                run.status().to_string(),
                found.verdict().to_string(),
                small(found.gap()),
                objective(found.primal()),
                objective(found.dual()),
                if found.bias().is_nan() {
                    "-".into()
                } else {
                    significant(
                        if instance.posed.problem().has_bias() {
                            found.bias()
                        } else {
                            instance.posed.intercept(found)
                        },
                        5,
                    )
                },
                (found.support().free + found.support().bounded).to_string(),
                run.iterations().to_string(),
                format!("{:.4}", run.seconds()),
                format!("{:.4}", run.certify_seconds()),
            ]
        };
        let header = [
            "solver",
            "claim",
            "verdict",
            "gap",
            "primal",
            "dual",
            "bias",
            "SVs",
            "iterations",
            "solve (s)",
            "certificate (s)",
        ];
        table(&header, &self.runs.iter().map(row).collect::<Vec<_>>())
    }

    /// Each sentence once, after the solvers that it is about.
    fn remarks(&self, instance: &Instance) -> String {
        let of_runs = self.runs.iter().flat_map(|run| {
            let aid = aid(run.certificate()).map(|aid| format!("the dual point is {aid}"));
            let sentences = aid
                .into_iter()
                .chain(run.certificate().note().map(str::to_owned))
                .chain(super::flags::worded(&instance.posed.advice(run)));
            sentences.map(|sentence| (run.solver(), sentence))
        });
        let mut remarks: Vec<(String, String)> = Vec::new();
        for (solver, sentence) in of_runs.chain(
            self.declined
                .iter()
                .map(|(name, why)| (name.as_str(), format!("declined: {why}"))),
        ) {
            match remarks.iter_mut().find(|(_, said)| *said == sentence) {
                Some((solvers, _)) => *solvers += &format!(", {solver}"),
                None => remarks.push((solver.to_owned(), sentence)),
            }
        }
        remarks
            .iter()
            .map(|(solvers, sentence)| format!("{solvers}: {sentence}\n"))
            .collect()
    }

    fn pairs_table(&self) -> String {
        // Rounded down, so that 100% means every row.
        let percent = |share: Option<f64>| {
            share.map_or("-".into(), |share| {
                format!("{:.1}%", (share * 1e3).floor() / 10.0)
            })
        };
        let mut header = vec![
            "pair",
            "",
            "|w1 - w2|",
            "bound",
            "same label",
            "certified sign",
        ];
        header.extend(
            ["held out: same", "certified"]
                .iter()
                .filter(|_| self.held_out > 0),
        );
        header.push("finding");
        let mut rows = Vec::new();
        for pair in &self.agreement.pairs {
            let shares = [pair.same_label, pair.certified_signs];
            let mut row = pair
                .answers
                .map(|answer| self.runs[answer].solver().to_owned())
                .to_vec();
            row.extend([small(pair.distance), small(pair.bound)]);
            row.extend(shares.map(|shares| percent(shares.map(|shares| shares.training))));
            row.extend(
                shares
                    .iter()
                    .filter(|_| self.held_out > 0)
                    .map(|shares| percent(shares.and_then(|s| s.held_out))),
            );
            row.push(pair.finding.to_string());
            rows.push(row);
        }
        if rows.is_empty() {
            String::new()
        } else {
            table(&header, &rows)
        }
    }
}
