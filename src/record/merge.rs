//! Several folders of results as one.

use dualgap_core::internal::atomic_file;
use dualgap_core::internal::error::Result;

use super::files::read_if_present;
use super::store::{MANIFEST, Store};

impl Store {
    /// Copies in what the others have and this store lacks, and widens the manifest to all of them.
    pub fn absorb(&self, others: &[Self]) -> Result<()> {
        let mut merged = self
            .folder()
            .join(MANIFEST)
            .exists()
            .then(|| self.manifest())
            .transpose()?;
        for other in others {
            let theirs = other.manifest()?;
            merged
                .get_or_insert_with(|| theirs.clone())
                .absorb(theirs)
                .map_err(|cause| cause.at(other.folder().display()))?;
        }
        let Some(merged) = merged else { return Ok(()) };
        for other in others {
            for key in merged.keys() {
                if let Some(record) = other.whole_record(key)?
                    && self.whole_record(key)?.is_none()
                {
                    self.put_record(
                        &record,
                        read_if_present(&other.solution_path(key))?.as_deref(),
                    )?;
                    if other.has_whole_proof(key)
                        && let Some(proof) = read_if_present(&other.proof_path(key))?
                    {
                        atomic_file::write(&self.proof_path(key), proof)?;
                    }
                }
            }
            for key in merged.cases.iter().filter_map(|case| case.review.as_ref()) {
                if let (None, Some(review)) = (self.review(key)?, other.review(key)?) {
                    self.put_review(&review)?;
                }
            }
        }
        self.put_input_paths(others.iter().flat_map(Self::input_paths))?;
        self.put_manifest(&merged)
    }
}
