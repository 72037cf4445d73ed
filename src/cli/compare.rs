//! `dualgap compare`

use std::path::PathBuf;

use clap::Args;
use dualgap_core::certify::{Agreement, Finding, agreement};
use dualgap_core::data::{Dataset, split};
use dualgap_core::error::{Result, refuse};
use dualgap_core::gram::Gram;
use dualgap_core::solver::{self, Backend, Limits, Outcome};
use dualgap_core::train::Spec;
use serde_json::{Value, json};

use super::certificate_text::{objective, small};
use super::compare_report::{Attempt, Request};
use super::data_args::DataArgs;
use super::output::{fields, table};
use super::posing::Posing;
use super::problem_args::ProblemArgs;
use super::solve_args::SolveArgs;
use super::{Ending, Global, progress};
use crate::record::exhibit::significant;

/// Solve one problem with every backend, and see whether the answers are one decision rule
#[derive(Args)]
#[command(
    after_help = "Example:\n  dualgap compare builtin:wdbc --scale standard --kernel 'rbf(gamma=0.03)' --test-fraction 0.25"
)]
pub(super) struct Compare {
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help = format!("The backends [default: {}]", solver::routes().join(",")))]
    solvers: Vec<String>,
    /// Held-out rows, on which the answers' labels are compared too
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Hold out this share of DATA's rows, in place of --test
    #[arg(long, value_name = "X", conflicts_with = "test", allow_hyphen_values = true)]
    test_fraction: Option<f64>,
    /// The seed that picks the held-out rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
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

impl Compare {
    pub fn run(self, global: Global) -> Result<Ending> {
        let (spec, limits) = (self.problem.spec()?, self.solving.limits()?);
        let backends = self.solving.backends(&self.names()?)?;
        let (train, test) = self.rows(&spec)?;
        let posing = Posing::pose(&train, &spec)?;
        let joint = test.as_ref().map(|test| posing.posed.with_held_out(test)).transpose()?;
        let (attempts, report) = match &self.out {
            Some(out) => {
                let (attempts, written) = self.request(&spec, limits)?.run(&posing.posed.problem, out)?;
                (attempts, Some(written.report.page.display().to_string()))
            }
            None => (attempts(&posing, &backends, &limits)?, None),
        };
        let comparison = Comparison::of(&posing, joint.as_deref(), attempts, report)?;
        global.print(|| comparison.json(&posing), || comparison.text(&posing))?;
        Ok(Ending::done_if(comparison.agreement.finding != Finding::Contradiction))
    }

    fn request<'a>(&'a self, spec: &'a Spec, limits: Limits) -> Result<Request<'a>> {
        Ok(Request {
            data: &self.data.path,
            reading: self.data.options(spec.kernel.wants_text()),
            test: self.test.as_deref(),
            test_fraction: self.test_fraction,
            seed: self.seed,
            spec,
            limits,
            solvers: self.names()?.into_iter().map(|name| (name, self.solving.settings(name))).collect(),
        })
    }

    fn names(&self) -> Result<Vec<&str>> {
        let names: Vec<&str> = self.solvers.iter().map(|name| name.trim()).collect();
        if let Some(k) = (1..names.len()).find(|&k| names[..k].contains(&names[k])) {
            refuse!("--solvers: `{}` is named twice", names[k]);
        }
        Ok(if names.is_empty() { solver::routes() } else { names })
    }

    /// The training rows, and the held-out ones.
    fn rows(&self, spec: &Spec) -> Result<(Dataset, Option<Dataset>)> {
        let data = self.data.read(spec.kernel.wants_text())?;
        if let Some(fraction) = self.test_fraction.filter(|&fraction| fraction != 0.0) {
            let split = split::hold_out(&data, fraction, !spec.is_regression(&data), self.seed)?;
            let (train, test) = Dataset { samples: spec.kernel.splittable(&data.samples), ..data }.divide(&split);
            return Ok((train, Some(test)));
        }
        let test = self.test.as_ref().map(|path| self.data.file.read_like(path, &data.schema)).transpose()?;
        Ok((data, test))
    }
}

fn attempts(posing: &Posing, backends: &[Box<dyn Backend>], limits: &Limits) -> Result<Vec<Attempt>> {
    let (bar, mut attempts) = (progress::bar(backends.len(), ""), Vec::new());
    for backend in backends {
        bar.set_message(format!("solving with {}", backend.name()));
        let attempt = match backend.decline(&posing.posed.problem) {
            Some(reason) => Err(reason),
            None => Ok(posing.posed.solve(&**backend, limits)?),
        };
        attempts.push((backend.name().to_owned(), attempt));
        bar.inc(1);
    }
    Ok(attempts)
}

impl Comparison {
    fn of(posing: &Posing, joint: Option<&dyn Gram>, attempts: Vec<Attempt>, report: Option<String>) -> Result<Self> {
        let problem = &posing.posed.problem;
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
        Ok(Self { runs, declined, held_out: joint.map_or(0, |joint| joint.len() - problem.len()), agreement, report })
    }

    fn json(&self, posing: &Posing) -> Value {
        let mut pairs = json!(self.agreement.pairs);
        for (k, pair) in self.agreement.pairs.iter().enumerate() {
            pairs[k]["solvers"] = json!(pair.answers.map(|answer| &self.runs[answer].solver));
        }
        let declined = self.declined.iter().map(|(solver, reason)| json!({"solver": solver, "reason": reason}));
        json!({
            "agreement": self.agreement.finding,
            "report": self.report,
            "pairs": pairs,
            "held_out_rows": self.held_out,
            "notes": posing.notes().into_iter().chain(&self.agreement.notes).collect::<Vec<_>>(),
            "declined": declined.collect::<Vec<_>>(),
            "runs": self.runs.iter().map(|run| posing.json(run)).collect::<Vec<_>>(),
        })
    }

    fn text(&self, posing: &Posing) -> String {
        let held_out = if self.held_out > 0 { format!("{} more rows", self.held_out) } else { String::new() };
        let meaning = match self.agreement.finding {
            Finding::Agree => "every answer has its proof, and each pair is within its bound",
            Finding::Inconclusive if self.runs.len() < 2 => "there is only one answer",
            Finding::Inconclusive => "no bound is broken, but not every answer is certified",
            Finding::Contradiction => {
                "two answers break a proven bound; one of them has a fault, or is to another problem"
            }
        };
        let notes: String = self.agreement.notes.iter().map(|note| format!("\n{note}")).collect();
        let sections = [
            posing.text() + &fields(&[("held out", held_out)]),
            self.runs_table(),
            self.remarks(posing),
            self.pairs_table(),
            fields(&[("agreement", format!("{}: {meaning}{notes}", self.agreement.finding))]),
            fields(&[("report", self.report.clone().unwrap_or_default())]),
        ];
        sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
    }

    fn runs_table(&self) -> String {
        let row = |run: &Outcome| {
            let found = &run.certificate;
            vec![
                run.solver.clone(),
                run.status.to_string(),
                found.verdict.to_string(),
                small(found.gap),
                objective(found.primal),
                objective(found.dual),
                if found.bias.is_nan() { "-".into() } else { significant(found.bias, 5) },
                (found.support.free + found.support.bounded).to_string(),
                run.iterations.to_string(),
                format!("{:.4}", run.solve_seconds),
            ]
        };
        let header = ["solver", "claim", "verdict", "gap", "primal", "dual", "bias", "SVs", "iterations", "seconds"];
        table(&header, &self.runs.iter().map(row).collect::<Vec<_>>())
    }

    /// Each sentence once, after the solvers that it is about.
    fn remarks(&self, posing: &Posing) -> String {
        let of_runs = self.runs.iter().flat_map(|run| {
            let sentences = run.certificate.note.clone().into_iter().chain(posing.posed.advice(run));
            sentences.map(|sentence| (&run.solver, sentence))
        });
        let mut remarks: Vec<(String, String)> = Vec::new();
        for (solver, sentence) in
            of_runs.chain(self.declined.iter().map(|(name, why)| (name, format!("declined: {why}"))))
        {
            match remarks.iter_mut().find(|(_, said)| *said == sentence) {
                Some((solvers, _)) => *solvers += &format!(", {solver}"),
                None => remarks.push((solver.clone(), sentence)),
            }
        }
        remarks.iter().map(|(solvers, sentence)| format!("{solvers}: {sentence}\n")).collect()
    }

    fn pairs_table(&self) -> String {
        // Rounded down, so that 100% means every row.
        let percent =
            |share: Option<f64>| share.map_or("-".into(), |share| format!("{:.1}%", (share * 1e3).floor() / 10.0));
        let mut header = vec!["pair", "", "|w1 - w2|", "bound", "same label", "certified sign"];
        header.extend(["held out: same", "certified"].iter().filter(|_| self.held_out > 0));
        header.push("finding");
        let mut rows = Vec::new();
        for pair in &self.agreement.pairs {
            let shares = [pair.same_label, pair.certified_signs];
            let mut row = pair.answers.map(|answer| self.runs[answer].solver.clone()).to_vec();
            row.extend([small(pair.distance), small(pair.bound)]);
            row.extend(shares.map(|shares| percent(shares.map(|shares| shares.training))));
            row.extend(
                shares.iter().filter(|_| self.held_out > 0).map(|shares| percent(shares.and_then(|s| s.held_out))),
            );
            row.push(pair.finding.to_string());
            rows.push(row);
        }
        if rows.is_empty() { String::new() } else { table(&header, &rows) }
    }
}
