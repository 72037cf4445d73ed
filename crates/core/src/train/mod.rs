//! From data to problems and models: posing, fitting, many classes and cross-validation.

mod advice;
mod budget;
mod calibrate;
mod divided;
mod fit;
mod folds;
mod grid;
mod options;
mod parts;
mod pose;
mod prove;
mod scoring;
mod spec;
mod targets;
mod tune;
mod tuning;

pub use divided::{Divided, PosedPart};
pub use fit::{Trained, fit};
pub use grid::Grid;
pub use grid::kernels_of;
pub use options::Options;
pub use parts::Solving;
pub use pose::{Posed, assess, with_held_out};
pub use spec::{ClassWeights, Spec, Task};
pub use tune::cross_validate;
pub use tuning::{Trial, Tuning};
