//! Versioned jobs and results, and their store.

mod claim;
pub(crate) mod exhibit;
mod files;
mod job;
mod key;
mod machine;
mod manifest;
mod merge;
mod place;
mod results;
mod review;
mod store;

pub(crate) use files::{not_ours, read_versioned};
pub(crate) use job::{Conclusion, Ending, Measured, Metrics, Record, Stamp};
pub(crate) use key::{Key, digest, digest_stream};
pub(crate) use machine::Machine;
pub(crate) use manifest::{Case, Manifest, MetricPlot, Presentation, Published, Slot};
pub(crate) use place::{Level, Place};
pub(crate) use results::Results;
pub(crate) use review::{Member, Review, ReviewedPair};
pub(crate) use store::Store;

/// The version of records, reviews and manifests. 2 brought the problems with a nu, and 3 the ending `startup_limit`.
pub(crate) const SCHEMA: u32 = 3;
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The task whose jobs are one solver on one problem.
pub(crate) const SOLVE: &str = "solve";
/// Opens the note of a job that has its answer, and not its curve.
pub(crate) const NO_TRACE: &str = "there is no trace";

/// A name as part of a file's name: lower-case ASCII letters, digits and single hyphens, so that it cannot steer a path.
pub(crate) fn slug(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let joined: String = words
        .collect::<Vec<_>>()
        .join("-")
        .to_ascii_lowercase()
        .chars()
        .take(80)
        .collect();
    if joined.is_empty() {
        "unnamed".into()
    } else {
        joined
    }
}
