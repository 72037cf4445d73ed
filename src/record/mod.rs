//! Versioned jobs and results, and their store.

pub(crate) mod exhibit;
mod job;
mod key;
mod machine;
mod manifest;
mod results;
mod review;
mod store;

pub(crate) use job::{Conclusion, Ending, Measured, Metrics, Record, Stamp};
pub(crate) use key::{Key, digest, digest_stream};
pub(crate) use machine::Machine;
pub(crate) use manifest::{
    Case, Level, Manifest, MetricPlot, Place, Presentation, Published, Slot,
};
pub(crate) use results::Results;
pub(crate) use review::{Member, Review, ReviewedPair};
pub(crate) use store::{Store, not_ours, read_versioned};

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
