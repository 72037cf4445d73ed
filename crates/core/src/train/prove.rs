//! Proof files for a posed problem, and for the parts of a model.

use super::pose::{Posed, Prepared};
use super::spec::Spec;
use super::targets::Targets;
use crate::certify::Certificate;
use crate::error::Result;
use crate::model::Sides;
use crate::proof::{Extent, Proof, Setting, claim};

impl Posed {
    /// The proof file of a certificate for this problem.
    pub fn proof(&self, certificate: &Certificate) -> Result<Proof> {
        Ok(self.prover()?(certificate))
    }

    /// [`proof`](Self::proof) in two steps. The first comes before the solve, and fails if the file could pass a limit of the checker.
    pub fn prover(&self) -> Result<impl FnOnce(&Certificate) -> Proof> {
        let labels = self.negative_label().zip(self.positive_label());
        let mut extent = Extent::default();
        extent.add(
            self.problem.len(),
            labels.map_or(0, |(a, b)| a.len() + b.len()),
        );
        let origin = self.source.origin(&self.transform);
        let gram = &**self.problem.gram();
        let setting = Setting::of(&self.transform.kernel, &self.samples, gram, origin, &extent)?;
        Ok(move |found: &Certificate| {
            setting.proof(claim(&self.problem, found, labels.map(Into::into)))
        })
    }
}

impl Prepared {
    /// What the parts' claims will share. It is an error if the file could pass a limit of the checker.
    pub fn setting(&self, spec: &Spec, targets: &Targets) -> Result<Setting> {
        let by_class = targets.rows_by_class();
        let mut extent = Extent::default();
        for sides in spec.multiclass.parts(targets.classes.len()) {
            let rows = match sides {
                Sides::Pair { negative, positive } => {
                    by_class[negative].len() + by_class[positive].len()
                }
                _ => self.samples.len(),
            };
            extent.add(rows, sides.describe(&targets.classes).len());
        }
        let origin = self.source.origin(&self.transform);
        Setting::of(
            &self.transform.kernel,
            &self.samples,
            &*self.gram,
            origin,
            &extent,
        )
    }
}
