//! Samples and labels: readers, built-in sets, generators, splits and scaling.

mod builtin;
mod dataset;
mod generate;
mod graphs;
mod input;
mod labels;
mod libsvm;
pub mod limits;
mod lines;
mod memory;
mod number;
mod options;
mod read;
mod samples;
mod scaling;
mod schema;
pub mod split;
mod stored;
mod table;

pub use builtin::builtin;
pub use dataset::Dataset;
pub use dataset::WARNING;
pub use generate::{Generator, generate};
pub use labels::{Classes, Labels, same_label};
pub use options::{Decimal, Delimiter, Format, Missing, ReadOptions};
pub use read::{read, read_like, read_like_with};
pub use samples::{Graph, Samples, Texts};
pub use scaling::Scaler;
pub use scaling::Scaling;
pub use schema::Schema;
pub use split::Split;

/// The start of a user's text, short and printable enough for a message.
pub fn excerpt(text: &str) -> String {
    let mut shown: String = text.chars().take(40).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(40).is_some() {
        shown.push_str("...");
    }
    shown
}

#[cfg(test)]
mod tests;
