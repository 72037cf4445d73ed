//! Proof files for the stored answers of an experiment.

use dualgap_core::internal::error::Result;
use dualgap_core::internal::train::Posed;

use super::Plan;
use super::worker::judge_stored;
use crate::record::{Case, Key, Store};

impl Plan {
    /// The case's problem, as each of its jobs poses it.
    pub fn pose(&self, case: &Case) -> Result<Posed> {
        let job = &self.jobs[&case.slots[0].repeats[0]];
        job.problem
            .pose(&job.data.load(&self.inputs, &job.problem, job.seed)?.train)
    }

    /// Gives each stored answer its proof file, if the config asks for them. Repeats share the first one's.
    pub fn write_proofs(&self, store: &Store) -> Result<()> {
        for case in self.manifest.cases.iter().filter(|_| self.wants_proofs) {
            let is_due = |key: &&Key| store.has_solution(key) && !store.has_whole_proof(key);
            let due: Vec<&Key> = case
                .slots
                .iter()
                .map(|slot| &slot.repeats[0])
                .filter(is_due)
                .collect();
            if due.is_empty() {
                continue;
            }
            let posed = self.pose(case)?;
            for key in due {
                let outcome = judge_stored(posed.problem(), &store.solution(key)?, case.asked_gap)?;
                let proof = posed
                    .proof(outcome.certificate())
                    .map_err(|cause| cause.at(case.place.describe()))?;
                proof.save(store.proof_path(key))?;
            }
        }
        Ok(())
    }
}
