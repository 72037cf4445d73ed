//! From data to problems and models: posing, fitting, many classes and cross-validation.

mod advice;
mod budget;
mod calibrate;
mod divided;
mod fit;
mod folds;
mod grid;
mod hard_tube;
mod options;
mod origin;
mod parts;
mod pose;
mod prove;
mod saved;
mod scoring;
mod spec;
mod splits;
mod targets;
mod tie;
mod trained;
mod tune;
mod tuning;

pub use divided::{Divided, PosedPart};
pub use fit::fit;
pub use grid::kernels_of;
pub use grid::{FoldCount, Grid};
pub use hard_tube::fit_hard_tube;
pub use options::{LossName, Options};
pub use parts::{Solving, Start};
pub use pose::{Posed, assess, with_held_out};
pub use saved::Saved;
pub use spec::{ClassWeights, Spec, Task};
pub use tie::Statement;
pub use trained::Trained;
pub use tune::cross_validate;
pub use tuning::{Trial, Tuning};
