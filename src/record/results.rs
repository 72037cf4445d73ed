//! An experiment with all that its store holds of it.

use std::collections::HashMap;

use dualgap_core::internal::error::Result;
use rayon::prelude::*;

use super::{Case, Key, Manifest, Record, Review, SCHEMA, Store, VERSION};

pub(crate) struct Results {
    pub manifest: Manifest,
    pub records: HashMap<Key, Record>,
    pub reviews: HashMap<Key, Review>,
}

impl Results {
    pub fn load(store: &Store, manifest: Manifest) -> Result<Self> {
        let keys: Vec<&Key> = manifest.keys().collect();
        let records: Vec<_> = keys
            .par_iter()
            .map(|key| store.record(key))
            .collect::<Result<_>>()?;
        let keys: Vec<&Key> = manifest
            .cases
            .iter()
            .filter_map(|case| case.review.as_ref())
            .collect();
        let reviews: Vec<_> = keys
            .par_iter()
            .map(|key| store.review(key))
            .collect::<Result<_>>()?;
        Ok(Self {
            records: records
                .into_iter()
                .flatten()
                .map(|record| (record.key.clone(), record))
                .collect(),
            reviews: reviews
                .into_iter()
                .flatten()
                .map(|review| (review.key.clone(), review))
                .collect(),
            manifest,
        })
    }

    /// The case's review, unless it is missing or stale.
    pub fn review(&self, case: &Case) -> Option<&Review> {
        self.reviews
            .get(case.review.as_ref()?)
            .filter(|review| review.is_of(|key| self.records.get(key)))
    }

    /// Whether this version of the program has planned or run any of it, and so has written its report.
    pub fn is_of_this_version(&self) -> bool {
        let Manifest {
            schema, versions, ..
        } = &self.manifest;
        (*schema == SCHEMA && versions.starts_with(&format!("dualgap {VERSION},")))
            || self.records.values().any(Record::is_of_this_version)
    }

    pub fn has_contradiction(&self) -> bool {
        self.manifest
            .cases
            .iter()
            .filter_map(|case| self.review(case))
            .any(Review::has_contradiction)
    }
}
