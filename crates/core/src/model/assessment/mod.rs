//! Predictions against the true labels.

mod assessor;
mod confusion;
mod metric;
mod ranking;
mod reliability;
mod scores;

pub use assessor::Assessor;
pub use confusion::Confusion;
pub use metric::Metric;
pub use ranking::Ranking;
pub use scores::{Assessment, ByClass, ClassScores};
