//! The problems of a model of many classes, posed one at a time, for judging a model that is given.

use serde_json::Value;

use super::origin::Source;
use super::pose::Prepared;
use super::targets::Targets;
use super::{Posed, Spec};
use crate::certify::Certificate;
use crate::data::{Dataset, Samples};
use crate::error::Result;
use crate::gram::Subset;
use crate::kernel;
use crate::model::{Sides, Transform};
use crate::proof::{self, Proof};

/// Data of many classes, ready to be posed part by part.
pub struct Divided<'a> {
    pub(super) spec: &'a Spec,
    pub(super) targets: Targets,
    pub(super) prepared: Prepared,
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

    /// With a scaling and a kernel that were learned before.
    pub(super) fn with_transform(
        spec: &'a Spec,
        data: &Dataset,
        transform: &Transform,
    ) -> Result<Self> {
        let targets = Targets::of(spec, data)?;
        let prepare = || {
            let samples = transform.samples_of(data)?;
            let (gram, notes) = kernel::checked(transform.kernel.gram(&samples)?, spec.repair)?;
            Ok(Prepared {
                transform: transform.clone(),
                samples,
                gram,
                notes,
                seconds: 0.0,
                source: Source::of(spec, data).into(),
            })
        };
        let prepared = prepare().map_err(|error| Transform::in_data(error, data))?;
        Ok(Self {
            spec,
            targets,
            prepared,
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
        let Prepared {
            transform,
            samples,
            gram,
            notes,
            seconds,
            source,
        } = &self.prepared;
        let rows = self.targets.rows_of(sides);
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
            source: source.clone(),
        };
        Ok(PosedPart {
            name: sides.describe(self.classes()),
            rows,
            posed,
        })
    }

    /// What makes a proof file of the parts' claims. It is an error if the file could pass the checker's limits.
    pub fn prover(&self) -> Result<impl FnOnce(Vec<Value>) -> Proof> {
        let setting = self.prepared.setting(self.spec, &self.targets)?;
        Ok(|claims| setting.proof_of_parts(claims))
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
        claim["name"] = self.name.clone().into();
        claim["rows"] = self.rows.clone().into();
        claim
    }
}
