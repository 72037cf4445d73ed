//! Proof files for a posed problem and for a model.

use super::parts::Solving;
use super::{Posed, Spec};
use crate::certify::Certificate;
use crate::data::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::proof::{Proof, Setting, claim};
use crate::solver::{Backend, Limits};

impl Posed {
    /// The proof file of a certificate for this problem.
    pub fn proof(&self, certificate: &Certificate) -> Result<Proof> {
        Ok(self.prover()?(certificate))
    }

    /// [`proof`](Self::proof) in two steps, of which the one that can fail comes before the solve.
    pub fn prover(&self) -> Result<impl FnOnce(&Certificate) -> Proof> {
        let setting = Setting::of(
            &self.transform.kernel,
            &self.samples,
            &**self.problem.gram(),
        )?;
        let labels = self
            .negative_label
            .as_deref()
            .zip(self.positive_label.as_deref())
            .map(<[&str; 2]>::from);
        Ok(move |certificate: &Certificate| {
            setting.proof(claim(&self.problem, certificate, labels))
        })
    }
}

impl Spec {
    /// [`train`](Self::train), with a proof file for the very functions that the model holds.
    pub fn train_with_proof(
        &self,
        data: &Dataset,
        backend: &dyn Backend,
        limits: &Limits,
    ) -> Result<(Model, Proof)> {
        let trained = super::fit(
            self,
            data,
            Solving {
                wants_proof: true,
                ..Solving::silent(backend, limits)
            },
        )?;
        Ok((trained.model, trained.proof.expect("it was asked for")))
    }
}
