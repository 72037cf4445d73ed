//! The problems of a model of many classes, posed one at a time, for judging somebody else's model.

use serde_json::Value;

use super::fit::as_parts;
use super::pose::Prepared;
use super::targets::Targets;
use super::{Posed, Spec};
use crate::certify::Certificate;
use crate::data::{Dataset, Samples};
use crate::error::Result;
use crate::gram::Subset;
use crate::model::Sides;
use crate::proof::{self, Proof, Setting};

/// Data of many classes, ready to be posed part by part.
pub struct Divided<'a> {
    spec: &'a Spec,
    targets: Targets,
    prepared: Prepared,
}

pub struct PosedPart {
    pub name: String,
    /// The data's rows that the problem has. `posed.samples` are all of them.
    pub rows: Vec<usize>,
    pub posed: Posed,
}

impl<'a> Divided<'a> {
    pub fn new(spec: &'a Spec, data: &Dataset) -> Result<Self> {
        let targets = Targets::of(spec, data)?;
        Ok(Self {
            spec,
            prepared: spec.bind(data, &targets)?,
            targets,
        })
    }
    pub fn classes(&self) -> &[String] {
        &self.targets.classes
    }

    /// All rows, as scaled.
    pub fn samples(&self) -> &Samples {
        &self.prepared.samples
    }

    pub fn sides(&self) -> Vec<Sides> {
        self.spec.multiclass.parts(self.classes().len())
    }

    pub fn pose(&self, sides: Sides) -> Result<PosedPart> {
        let (
            Prepared {
                transform,
                samples,
                gram,
                notes,
                seconds,
            },
            rows,
        ) = (&self.prepared, self.targets.rows_of(sides));
        let label = |side: usize| {
            sides
                .labels(self.classes())
                .map(|labels| labels[side].to_owned())
        };
        let gram = if rows.len() == gram.len() {
            gram.clone()
        } else {
            Subset::of(gram, &rows)
        };
        let posed = Posed {
            problem: self.targets.problem(self.spec, sides, &rows, gram)?,
            negative_label: label(0),
            positive_label: label(1),
            notes: notes.clone(),
            transform: transform.clone(),
            samples: samples.clone(),
            seconds: *seconds,
        };
        Ok(PosedPart {
            name: sides.describe(self.classes()),
            rows,
            posed,
        })
    }

    /// What makes a proof file of the parts' claims. It is an error if no file can hold the kernel.
    pub fn prover(&self) -> Result<impl FnOnce(Vec<Value>) -> Proof> {
        let Prepared {
            transform,
            samples,
            gram,
            ..
        } = &self.prepared;
        let setting = Setting::of(&transform.kernel, samples, &**gram)?;
        Ok(move |claims| setting.proof(as_parts(claims, samples.len())))
    }
}

impl PosedPart {
    pub fn claim(&self, found: &Certificate) -> Value {
        let labels = self
            .posed
            .negative_label
            .as_deref()
            .zip(self.posed.positive_label.as_deref());
        let mut claim = proof::claim(&self.posed.problem, found, labels.map(<[&str; 2]>::from));
        (claim["name"], claim["rows"]) = (self.name.clone().into(), self.rows.clone().into());
        claim
    }
}
