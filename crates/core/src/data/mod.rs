//! Samples with their labels: schemas, generators, splits and scaling. The readers of files are in `read`.

mod dataset;
mod from_memory;
mod generate;
mod grouping;
pub(crate) mod labels;
pub mod limits;
pub mod memory;
mod note;
mod samples;
mod scaling;
pub(crate) mod schema;
pub mod split;
mod stored;

pub use dataset::Dataset;
pub use generate::{Generator, generate};
pub use grouping::Grouping;
pub use labels::{Classes, Labels, same_label};
pub use note::{Note, Warning, excerpt};
pub use samples::{Graph, Samples, Texts};
pub use scaling::{Scaler, Scaling};
pub use schema::{Missing, Schema};
pub use split::Split;

#[cfg(test)]
pub(crate) mod tests;
