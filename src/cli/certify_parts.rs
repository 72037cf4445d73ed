//! A model of any number of functions, judged one by one: a certificate for each, and the gravest verdict.

use std::path::Path;

use dualgap_core::internal::model::worst_verdict;
use dualgap_core::internal::train::{Divided, PosedPart};
use dualgap_core::{Dataset, DualSource, Outcome, Result, Spec, Verdict};
use serde_json::json;

use super::certificate_text::{objective, small};
use super::instance::Instance;
use super::output::{self, fields, table};
use super::{ExitCode, Global, describe, progress, success_if};

pub(super) struct Parts<'a> {
    pub model: &'a Path,
    pub data: &'a Dataset,
    pub spec: &'a Spec,
    pub divided: &'a Divided<'a>,
    pub asked_gap: f64,
    pub proof: Option<&'a Path>,
}

impl Parts<'_> {
    /// `judge` poses and judges the part of a number.
    pub fn certify(
        &self,
        judge: impl Fn(usize) -> Result<(PosedPart, Outcome)>,
        global: Global,
    ) -> Result<ExitCode> {
        let Self { data, spec, .. } = *self;
        let prover = self.proof.map(|_| self.divided.prover()).transpose();
        let prover = prover.map_err(|error| error.at("--proof"))?;
        let count = self.divided.sides().len();
        let bar = progress::bar(count, "certifying");
        let mut claims = Vec::new();
        let mut objects = Vec::new();
        let mut rows = Vec::new();
        let mut remarks = vec![output::notes(data.notes())];
        let mut verdict = Verdict::Certified;
        let mut gap = f64::NAN;
        let mut source = DualSource::Answer;
        for p in 0..count {
            let (part, outcome) = judge(p)?;
            let found = outcome.certificate();
            claims.extend(prover.is_some().then(|| part.claim(found)));
            verdict = worst_verdict([verdict, found.verdict()].into_iter());
            gap = gap.max(found.gap());
            if found.dual_source() == DualSource::Referee {
                source = DualSource::Referee;
            }
            let sentences = found
                .note()
                .map(String::from)
                .into_iter()
                .chain(found.caveats());
            remarks.extend(sentences.map(|sentence| format!("{}: {sentence}", part.name)));
            rows.push(vec![
                part.name.clone(),
                found.verdict().to_string(),
                small(found.gap()),
                small(found.own_gap()),
                objective(found.primal()),
                objective(found.dual()),
            ]);
            let instance = Instance {
                data,
                spec,
                posed: part.posed,
                is_explained: false,
            };
            let mut object = instance.json(&outcome);
            object["name"] = part.name.into();
            object["rows"] = part.rows.len().into();
            objects.push(object);
            bar.inc(1);
        }
        drop(bar);
        if let Some((prove, path)) = prover.zip(self.proof) {
            prove(claims).save(path)?;
        }
        let json = || {
            json!({
                "verdict": verdict, "gap": gap, "asked_gap": self.asked_gap, "dual_source": source,
                "notes": data.notes(), "problem": spec, "rows": data.len(), "parts": objects,
            })
        };
        let text = || {
            let [gap, asked] = [gap, self.asked_gap].map(small);
            let head = fields(&[
                ("data", describe::size(data)),
                ("problem", spec.describe(data.weights().is_some())),
                ("notes", remarks.join("\n").trim().into()),
                ("answer", self.model.display().to_string()),
                (
                    "verdict",
                    format!("{verdict}; the largest gap is {gap}, and {asked} was asked"),
                ),
            ]);
            let header = ["part", "verdict", "gap", "by itself", "primal", "dual"];
            format!("{head}\n{}", table(&header, &rows))
        };
        global.print(json, text)?;
        Ok(success_if(verdict == Verdict::Certified))
    }
}
