//! A posed problem as `solve`, `compare` and `certify` describe it, and the printing of one judged answer.

use dualgap_core::certify::Verdict;
use dualgap_core::data::{Dataset, Note, Scaling};
use dualgap_core::error::Result;
use dualgap_core::problem::Loss;
use dualgap_core::solver::Outcome;
use dualgap_core::train::{ClassWeights, Posed, Spec};
use serde_json::{Value, json};

use super::{ExitCode, Global, certificate_text, describe, output, progress, success_if};
use crate::record::exhibit::significant;

/// Data, what is to be learned from them, and the problem that this makes.
pub(super) struct Instance<'a> {
    pub data: &'a Dataset,
    pub spec: &'a Spec,
    pub posed: Posed,
}

impl<'a> Instance<'a> {
    pub fn pose(data: &'a Dataset, spec: &'a Spec) -> Result<Self> {
        let _spinner = progress::spinner("posing the problem");
        Ok(Self { data, spec, posed: spec.pose(data)? })
    }

    pub fn notes(&self) -> Vec<Note> {
        self.data.notes.iter().cloned().chain(self.posed.notes.iter().map(Note::from)).collect()
    }

    /// The lines that open a command's text.
    pub fn text(&self) -> String {
        let targets = self.posed.problem.targets();
        let labels = match (&self.posed.positive_label, &self.posed.negative_label) {
            (Some(positive), Some(negative)) => {
                let count = targets.iter().filter(|&&y| y > 0.0).count();
                format!("positive `{positive}` ({count}), negative `{negative}` ({})", targets.len() - count)
            }
            _ => "numbers, for regression".into(),
        };

        output::fields(&[
            ("data", describe::size(self.data)),
            ("labels", labels),
            ("problem", self.problem_text()),
            ("notes", output::notes(&self.notes())),
        ])
    }

    fn problem_text(&self) -> String {
        let Spec { kernel, cost, loss, scale, class_weights, bias, .. } = self.spec;
        let parts = [
            Some(format!("kernel {kernel}")),
            Some(match loss {
                _ if cost.is_infinite() => "hard margin".into(),
                Loss::EpsilonInsensitive(epsilon) => format!("{} loss with epsilon = {epsilon}", loss.name()),
                _ => format!("{} loss", loss.name()),
            }),
            cost.is_finite()
                .then(|| format!("C = {} (lambda = {})", significant(*cost, 6), significant(1.0 / cost, 6))),
            (*scale != Scaling::None).then(|| format!("{} scaling", scale.name())),
            (*class_weights != ClassWeights::Equal).then(|| format!("class weights {class_weights}")),
            self.data.weights.is_some().then(|| "sample weights".into()),
            (!bias).then(|| "no bias".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// The object of `solve --json`.
    pub fn json(&self, outcome: &Outcome) -> Value {
        let mut object = outcome.to_json(&self.posed.problem);
        object["positive_label"] = json!(self.posed.positive_label);
        object["negative_label"] = json!(self.posed.negative_label);
        object["advice"] = json!(self.posed.advice(outcome));
        object["notes"] = json!(self.notes());
        object["problem"] = json!(self.spec);
        object["rows"] = json!(self.data.len());
        object
    }

    /// Prints one answer with its whole certificate. Only a certified one ends well.
    pub fn print(&self, outcome: &Outcome, global: Global) -> Result<ExitCode> {
        let text = || format!("{}\n{}", self.text(), certificate_text::text(&self.posed, outcome));
        global.print(|| self.json(outcome), text)?;
        Ok(success_if(outcome.certificate.verdict == Verdict::Certified))
    }
}
