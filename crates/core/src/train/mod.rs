//! From data to problems and models: posing, fitting, many classes and cross-validation.

mod advice;
mod budget;
mod calibrate;
mod divided;
mod fit;
mod folds;
mod goal;
mod grid;
mod parts;
mod pose;
mod prove;
mod scoring;
mod spec;
mod tune;
mod tuning;

pub use divided::{Divided, PosedPart};
pub use fit::Trained;
pub use grid::Grid;
pub use grid::kernels_of;
pub use parts::Solving;
pub use pose::Posed;
pub use spec::{ClassWeights, Spec, Task};
pub use tuning::{Trial, Tuning};
