//! Proof files: a problem with its data, an answer and its bounds. docs/proof-files.md is the format's reference.

mod claim;
mod file;
mod limits;

pub use claim::claim;
pub use file::{Proof, Setting};
pub(crate) use limits::Extent;
