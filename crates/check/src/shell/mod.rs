//! Around the proof: the file, the choice of precision, the limits, the threads and the words.

mod cost;
pub mod file;
mod findings;
pub mod judge;
mod part;
pub mod program;
pub mod report;
pub mod work;
