//! What the verification of a folder found.

use serde::Serialize;

use super::trust::{ALWAYS, Trusted};

#[derive(Serialize)]
pub(crate) struct Verification {
    /// The answers that were judged afresh.
    pub checked: usize,
    /// Of those, the ones whose stored verdict stands, and is a proof of the gap or that there is no margin.
    pub certified: usize,
    /// The proof files whose claims the checker proved.
    pub proofs: usize,
    /// The files of the report that are what the records give.
    pub report_files: usize,
    /// In a pack, the solvers' files that are those that their jobs name.
    pub sources: usize,
    /// Jobs of version 0.1, whose bounds were estimates.
    pub estimated: usize,
    /// Jobs that were declined, failed or have not run, and so claim nothing.
    pub without_answer: usize,
    /// A sentence for each stored claim that does not hold.
    pub differences: Vec<String>,
    /// A sentence for each thing that should have been checked and could not, with the cause.
    pub unchecked: Vec<String>,
    /// What nothing in the folder can bear out.
    pub on_trust: Vec<Trusted>,
}

impl Default for Verification {
    fn default() -> Self {
        let always = ALWAYS.iter().map(|&(what, fields)| Trusted {
            what: what.into(),
            fields,
        });
        Self {
            checked: 0,
            certified: 0,
            proofs: 0,
            report_files: 0,
            sources: 0,
            estimated: 0,
            without_answer: 0,
            differences: Vec::new(),
            unchecked: Vec::new(),
            on_trust: always.collect(),
        }
    }
}

impl Verification {
    pub fn is_verified(&self) -> bool {
        self.differences.is_empty() && self.unchecked.is_empty()
    }

    pub(super) fn trust(&mut self, what: impl Into<String>) {
        let what = what.into();
        if self.on_trust.iter().all(|known| known.what != what) {
            self.on_trust.push(Trusted { what, fields: &[] });
        }
    }
}
