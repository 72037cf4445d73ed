//! A posed problem as `solve`, `compare` and `certify` describe it, and the printing of one judged answer.

use std::path::Path;

use dualgap_core::internal::certify::Verdict;
use dualgap_core::internal::data::{Dataset, Note};
use dualgap_core::internal::error::Result;
use dualgap_core::internal::inside::InsidePosed;
use dualgap_core::internal::kernel::FittedKernel;

use dualgap_core::internal::report::SolveReport;
use dualgap_core::internal::solver::Outcome;
use dualgap_core::internal::train::{Posed, Spec};
use serde::Serialize;
use serde_json::{Value, json};

use super::output::table_text;
use super::{ExitCode, Global, certificate_text, describe, output, progress, success_if};
use crate::exhibits::boundary::{self, Rule};
use crate::exhibits::points::{Explanation, FEW_ROWS};

use crate::experiment::report_of;
use crate::report::plot;

/// Data, what is to be learned from them, and the problem that this makes.
pub(super) struct Instance<'a> {
    pub data: &'a Dataset,
    pub spec: &'a Spec,
    pub posed: Posed,
    /// Whether an answer is printed with w, b and each point.
    pub is_explained: bool,
}

/// The report of a solve, with what a command knows beside it.
#[derive(Serialize)]
pub(super) struct InContext<'a> {
    #[serde(flatten)]
    pub report: SolveReport,
    pub advice: Vec<String>,
    notes: Vec<Note>,
    problem: &'a Spec,
    resolved_gammas: Vec<f64>,
    pub intercept: f64,
    rows: usize,
}

impl<'a> Instance<'a> {
    pub fn pose(data: &'a Dataset, spec: &'a Spec) -> Result<Self> {
        let _spinner = progress::spinner("posing the problem");
        Ok(Self {
            data,
            spec,
            posed: spec.pose(data)?,
            is_explained: data.len() <= FEW_ROWS,
        })
    }

    pub fn notes(&self) -> Vec<Note> {
        self.data
            .notes()
            .iter()
            .cloned()
            .chain(self.posed.notes().iter().map(Note::from))
            .collect()
    }

    /// The lines that open a command's text.
    pub fn text(&self) -> String {
        let targets = self.posed.problem().targets();
        let labels = match (self.posed.positive_label(), self.posed.negative_label()) {
            _ if self.spec.kind().is_unsupervised() => {
                "none are used; a decision value below 0 is an outlier's".into()
            }
            (Some(positive), Some(negative)) => {
                let count = targets.iter().filter(|&&y| y > 0.0).count();
                format!(
                    "positive `{positive}` ({count}), negative `{negative}` ({})",
                    targets.len() - count
                )
            }
            _ => "numbers, for regression".into(),
        };

        output::fields(&[
            ("data", describe::size(self.data)),
            ("labels", labels),
            ("problem", self.spec.describe(self.data.weights().is_some())),
            ("gamma", gamma_text(&self.posed.transform().kernel)),
            ("notes", output::notes(&self.notes())),
        ])
    }

    /// The object of `solve --json`.
    pub fn json(&self, outcome: &Outcome) -> Value {
        json!(self.in_context(report_of(&self.posed, outcome), outcome))
    }

    pub fn in_context(&self, report: SolveReport, outcome: &Outcome) -> InContext<'a> {
        InContext {
            report,
            advice: super::flags::worded(&self.posed.advice(outcome)),
            notes: self.notes(),
            problem: self.spec,
            resolved_gammas: self.posed.transform().kernel.resolved_gammas(),
            intercept: self.posed.intercept(outcome.certificate()),
            rows: self.data.len(),
        }
    }

    /// Saves the picture of an answer.
    pub fn draw(&self, outcome: &Outcome, path: &Path) -> Result<()> {
        let rule = Rule::of_answer(&self.posed, outcome.certificate(), self.data);
        let rule = rule.filter(|_| outcome.certificate().verdict() != Verdict::NotSeparable);
        let Some(figure) = rule.and_then(|rule| rule.picture().or_else(|| rule.profile())) else {
            output::remark("warning: --plot: nothing is drawn, since there is no decision rule");
            return Ok(());
        };
        plot::save(&boundary::titled(figure, self.spec), path)
    }

    /// Prints one answer with its whole certificate. Only a certified one ends well.
    pub fn print(&self, outcome: &Outcome, global: Global) -> Result<ExitCode> {
        let explanation = self
            .is_explained
            .then(|| Explanation::of(&self.posed, outcome.certificate(), self.data))
            .flatten();
        let text = || {
            let tables = explanation.iter().flat_map(Explanation::tables);
            let tables: String = tables
                .map(|table| format!("\n{}\n{}", table.title, table_text(&table)))
                .collect();
            format!(
                "{}\n{}{tables}",
                self.text(),
                certificate_text::text(&self.posed, outcome)
            )
        };
        let json = || {
            let mut object = self.json(outcome);
            if let Some(explanation) = &explanation {
                object["explanation"] = json!(explanation);
            }
            object
        };
        global.print(json, text)?;
        Ok(success_if(
            outcome.certificate().verdict() == Verdict::Certified,
        ))
    }
}

/// What `gamma=scale` came to, in full, so that another program can be given the same kernel.
pub(super) fn gamma_text(kernel: &FittedKernel) -> String {
    let gammas: Vec<String> = kernel
        .resolved_gammas()
        .iter()
        .map(|gamma| format!("{gamma:?}"))
        .collect();
    if gammas.is_empty() {
        String::new()
    } else {
        format!("`scale` is {} on this data", gammas.join(" and "))
    }
}
