//! Samples with their labels: schemas, generators, splits and scaling. The readers of files are in `read`.

mod dataset;
#[cfg_attr(not(feature = "files"), allow(dead_code))]
mod doubts;
mod from_memory;
mod generate;
mod grouping;
pub(crate) mod labels;
pub mod limits;
pub mod memory;
mod note;
mod provenance;
mod samples;
mod scaling;
pub(crate) mod schema;
pub(crate) mod spelling;
pub mod split;
mod stored;
mod truth;

pub use dataset::Dataset;
pub use generate::{Generator, generate};
pub use grouping::Grouping;
pub use labels::{Classes, Labels};
pub use note::{Note, Warning, excerpt, listed};
pub(crate) use provenance::{HeldOut, Provenance};
pub use samples::{Graph, Samples, Texts};
pub use scaling::{Scaler, Scaling};
pub use schema::{Missing, Schema};
pub use spelling::same_label;
pub use split::Split;

#[cfg(test)]
pub(crate) mod tests;
