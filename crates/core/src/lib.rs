//! The mathematics of [`dualgap`](https://docs.rs/dualgap): samples, kernels, problems, the certificate, solvers and models.
//!
//! Depend on this crate to solve and certify with few dependencies. The package `dualgap` exports the same names.
//! The modules are open to that package alone, and are no part of the promise to programs.

#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod atomic_file;
#[doc(hidden)]
pub mod certify;
#[doc(hidden)]
pub mod cluster;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod error;
#[doc(hidden)]
pub mod gram;
#[doc(hidden)]
pub mod kernel;
#[doc(hidden)]
pub mod model;
mod numeric;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod path;
#[doc(hidden)]
pub mod problem;
mod proof;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod read;
#[doc(hidden)]
pub mod solver;
#[doc(hidden)]
pub mod stop;
#[doc(hidden)]
pub mod train;
#[doc(hidden)]
pub mod vectors;

pub use analysis::{GramMatrix, Spectrum};
pub use certify::{Certificate, DualSource, Proved, Verdict, certify};
pub use cluster::Clustering;
pub use data::{Dataset, Missing, Note, Scaling, Warning};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, Repair};
pub use model::{Batches, CertificateSummary, Metric, Model, Multiclass, Part, Predictions};
/// The version of nalgebra whose matrices this crate takes and returns.
pub use nalgebra;
#[doc(hidden)]
pub use numeric::WatchedAllocator;
pub use parallel::Threads;
pub use path::{Breakpoint, ExactPath, PathEnd};
pub use problem::{Candidate, Kind, Loss, Problem};
pub use proof::Proof;
#[cfg(feature = "files")]
pub use read::{Decimal, Delimiter, Format, ReadOptions};
pub use solver::{
    Answer, Backend, Capabilities, Control, Limits, Method, Outcome, Referee, Status,
    builtin_backend, builtin_backend_names, builtin_backend_with, solve, solve_from,
};
pub use stop::Stop;
pub use train::{ClassWeights, Grid, Posed, Spec, Task, Trial, Tuning};
