//! The mathematics of [`dualgap`](https://docs.rs/dualgap): samples, kernels, problems, the certificate, solvers and models.
//!
//! Depend on this crate to solve and certify with few dependencies. The package `dualgap` exports the same names.

// The lint cannot tell the public names from those of `internal`.
#![allow(missing_docs)]

mod analysis;
mod atomic_file;
mod certify;
mod cluster;
mod data;
mod error;
mod gram;
mod inside;
#[doc(hidden)]
pub mod internal;
mod kernel;
mod model;
mod numeric;
mod parallel;
mod path;
mod problem;
mod proof;
#[cfg(feature = "files")]
mod read;
mod remedy;
mod report;
mod solver;
mod stop;
mod system;
mod train;
mod vectors;

pub use analysis::{GramMatrix, Spectrum};
pub use certify::{Certificate, DualSource, Kkt, Proved, Support, Verdict, certify};
pub use cluster::Clustering;
pub use data::{Dataset, Missing, Note, Scaling, Warning};
pub use error::{Error, ErrorKind, Result};
pub use kernel::{Kernel, Repair};
pub use model::{Batches, CertificateSummary, Metric, Model, Multiclass, Part, Predictions};
/// The version of nalgebra whose matrices this crate takes and returns.
pub use nalgebra;
pub use parallel::Threads;
pub use path::{Breakpoint, ExactPath, PathEnd, PathSample};
pub use problem::{Candidate, DecisionRule, Kind, Loss, Problem};
pub use proof::Proof;
#[cfg(feature = "files")]
pub use read::{Decimal, Delimiter, Format, ReadOptions};
pub use remedy::{Advice, Change, OptionName, Remedy, Spelling};
pub use solver::{
    Answer, Backend, Capabilities, Control, Limits, Method, Outcome, Referee, Status, TracePoint,
    builtin_backend, builtin_backend_names, builtin_backend_with, solve, solve_from,
};
pub use stop::Stop;
pub use train::{ClassWeights, Grid, Posed, Spec, Task, Trial, Tuning};
