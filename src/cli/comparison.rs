//! Several backends' answers to one problem, as `compare` prints them.

use dualgap_core::internal::certify::{Agreement, Finding, agreement};
use dualgap_core::internal::error::{Result, refuse};
use dualgap_core::internal::gram::Gram;
use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::solver::Outcome;
use serde_json::{Value, json};

use super::certificate_text::{aid, objective, small};
use super::instance::{InContext, Instance};
use super::output::{fields, table};
use super::progress;
use crate::record::exhibit::significant;

pub(super) enum Attempt {
    Judged(Box<(SolveReport, Outcome)>),
    Declined { solver: String, reason: String },
}

impl Attempt {
    pub fn judged(report: SolveReport, outcome: Outcome) -> Self {
        Self::Judged(Box::new((report, outcome)))
    }
}

pub(super) struct Comparison<'a> {
    instance: &'a Instance<'a>,
    runs: Vec<(InContext<'a>, Outcome)>,
    /// Each backend that would not take the problem, with its reason.
    declined: Vec<(String, String)>,
    held_out: usize,
    agreement: Agreement,
    /// The page that `--out` asked for.
    page: Option<String>,
}

impl<'a> Comparison<'a> {
    pub fn of(
        instance: &'a Instance,
        joint: Option<&dyn Gram>,
        attempts: Vec<Attempt>,
        page: Option<String>,
    ) -> Result<Self> {
        let problem = instance.posed.problem();
        let mut runs = Vec::new();
        let mut declined = Vec::new();
        for attempt in attempts {
            match attempt {
                Attempt::Judged(judged) => {
                    let (report, outcome) = *judged;
                    runs.push((instance.in_context(report, &outcome), outcome));
                }
                Attempt::Declined { solver, reason } => declined.push((solver, reason)),
            }
        }
        if let ([], [(name, reason), ..]) = (&runs[..], &declined[..]) {
            refuse!("no backend takes this problem; {name}: {reason}");
        }
        let _spinner = progress::spinner("comparing the answers");
        let answers: Vec<_> = runs
            .iter()
            .map(|(_, outcome)| outcome.certificate())
            .collect();
        let agreement = agreement(problem, &answers, joint);
        let held_out = joint.map_or(0, |joint| joint.len() - problem.len());
        Ok(Self {
            instance,
            runs,
            declined,
            held_out,
            agreement,
            page,
        })
    }

    pub fn has_contradiction(&self) -> bool {
        self.agreement.finding == Finding::Contradiction
    }

    fn solver(&self, run: usize) -> &str {
        &self.runs[run].0.report.run.solver
    }

    pub fn json(&self) -> Value {
        let mut pairs = json!(self.agreement.pairs);
        for (k, pair) in self.agreement.pairs.iter().enumerate() {
            pairs[k]["solvers"] = json!(pair.answers.map(|run| self.solver(run)));
        }
        let mut notes = self.instance.notes();
        notes.extend(self.agreement.notes.iter().map(Into::into));
        let declined = self
            .declined
            .iter()
            .map(|(solver, reason)| json!({"solver": solver, "reason": reason}));
        json!({
            "agreement": self.agreement.finding,
            "report": self.page,
            "pairs": pairs,
            "held_out_rows": self.held_out,
            "notes": notes,
            "declined": declined.collect::<Value>(),
            "runs": Vec::from_iter(self.runs.iter().map(|(run, _)| run)),
        })
    }

    pub fn text(&self) -> String {
        let held_out = match self.held_out {
            0 => String::new(),
            rows => format!("{rows} more rows"),
        };
        let Agreement { finding, notes, .. } = &self.agreement;
        let meaning = match finding {
            Finding::Agree => "every answer has its proof, and each pair is within its bound",
            Finding::Inconclusive if self.runs.len() < 2 => "there is only one answer",
            Finding::Inconclusive => "no bound is broken, but not every answer is certified",
            Finding::Contradiction => {
                "two answers break a proven bound; one of them has a fault, or is to another problem"
            }
        };
        let agreement = format!("{finding}: {meaning}\n{}", notes.join("\n"));
        let mut sections = vec![
            self.instance.text() + &fields(&[("held out", held_out)]),
            self.runs_table(),
            self.remarks(),
            self.pairs_table(),
            fields(&[("agreement", agreement.trim_end().into())]),
            fields(&[("report", self.page.clone().unwrap_or_default())]),
        ];
        sections.retain(|section| !section.is_empty());
        sections.join("\n")
    }

    fn runs_table(&self) -> String {
        let shown = |value: Option<f64>, show: fn(f64) -> String| value.map_or("-".into(), show);
        let seconds = |seconds: f64| format!("{seconds:.4}");
        let mut rows = Vec::new();
        for (
            InContext {
                report, intercept, ..
            },
            outcome,
        ) in &self.runs
        {
            let SolveReport { run, findings, .. } = report;
            let has_bias = self.instance.posed.problem().has_bias();
            let bias = if has_bias {
                outcome.certificate().bias()
            } else {
                *intercept
            };
            rows.push(vec![
                run.solver.clone(),
                run.status.to_string(),
                findings.verdict.to_string(),
                shown(findings.gap, small),
                shown(findings.primal, objective),
                shown(findings.dual, objective),
                shown(bias.is_finite().then_some(bias), |bias| {
                    significant(bias, 5)
                }),
                findings.support_vectors().unwrap_or(0).to_string(),
                run.iterations.to_string(),
                shown(run.seconds.solve, seconds),
                shown(run.seconds.certify, seconds),
            ]);
        }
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
        table(&header, &rows)
    }

    /// Each sentence once, after the solvers that it is about.
    fn remarks(&self) -> String {
        let mut remarks: Vec<(String, String)> = Vec::new();
        let mut add = |solver: &str, sentence: String| match remarks
            .iter_mut()
            .find(|(_, said)| *said == sentence)
        {
            Some((solvers, _)) => *solvers += &format!(", {solver}"),
            None => remarks.push((solver.into(), sentence)),
        };
        for (InContext { report, advice, .. }, outcome) in &self.runs {
            let aid = aid(outcome.certificate()).map(|aid| format!("the dual point is {aid}"));
            for sentence in aid.iter().chain(&report.findings.note).chain(advice) {
                add(&report.run.solver, sentence.clone());
            }
        }
        for (solver, reason) in &self.declined {
            add(solver, format!("declined: {reason}"));
        }
        remarks
            .iter()
            .map(|(solvers, sentence)| format!("{solvers}: {sentence}\n"))
            .collect()
    }

    fn pairs_table(&self) -> String {
        if self.agreement.pairs.is_empty() {
            return String::new();
        }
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
        if self.held_out > 0 {
            header.extend(["held out: same", "certified"]);
        }
        header.push("finding");
        let mut rows = Vec::new();
        for pair in &self.agreement.pairs {
            let shares = [pair.same_label, pair.certified_signs];
            let mut row = pair.answers.map(|run| self.solver(run).to_owned()).to_vec();
            row.extend([small(pair.distance), small(pair.bound)]);
            row.extend(shares.map(|shares| percent(shares.map(|shares| shares.training))));
            if self.held_out > 0 {
                row.extend(shares.map(|shares| percent(shares.and_then(|shares| shares.held_out))));
            }
            row.push(pair.finding.to_string());
            rows.push(row);
        }
        table(&header, &rows)
    }
}
