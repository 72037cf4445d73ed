//! What a Gram matrix says without any SVM: its spectrum, its distances, its clusters and its class means.

mod gram_matrix;
mod nearest_mean;
mod spectrum;

pub use gram_matrix::GramMatrix;
pub use nearest_mean::Baseline;
pub use spectrum::Spectrum;
