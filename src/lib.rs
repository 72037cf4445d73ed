//! A testbed that solves support vector machines by several routes and certifies every answer.
//!
//! A [`Spec`] says what to learn, and a [`Dataset`] from what. Together they pose a [`Problem`], which any [`Backend`]
//! solves and the [`Certificate`] judges; or they train a [`Model`], with every solve inside it certified.
//!
//! ```
//! use dualgap::nalgebra::DMatrix;
//! use dualgap::{Dataset, Grid, Limits, Spec, Verdict, builtin_backend};
//!
//! let rows = [[0.0, 0.1], [0.2, 0.0], [1.0, 1.1], [0.9, 1.0], [0.0, 1.0], [0.1, 0.9], [1.0, 0.0], [1.1, 0.2]];
//! let x = DMatrix::from_row_slice(8, 2, rows.as_flattened());
//! let data = Dataset::from_rows(&x)?.with_labels(["even"; 4].into_iter().chain(["odd"; 4]))?;
//! let spec = Spec::new("rbf(gamma=2)".parse()?).with_cost(10.0);
//! let (backend, limits) = (builtin_backend("auto")?, Limits::default());
//!
//! // One problem, with bounds on its optimum that owe nothing to the solver.
//! let outcome = spec.pose(&data)?.solve(&*backend, &limits)?;
//! let certificate = outcome.certificate();
//! assert_eq!(certificate.verdict(), Verdict::Certified);
//! assert!(certificate.primal() - certificate.dual() <= 1e-6 * certificate.primal());
//!
//! // A model, with C chosen by cross-validation.
//! let tuning = spec.tune(&data, &Grid::new([0.1, 1.0, 10.0]).with_folds(4), &*backend, &limits)?;
//! let model = tuning.best().spec().train(&data, &*backend, &limits)?;
//! let new = Dataset::from_rows(&DMatrix::from_row_slice(2, 2, &[0.1, 0.1, 0.9, 0.1]))?;
//! assert_eq!(model.predict(&new)?.labels(), ["even", "odd"]);
//! # Ok::<(), dualgap::Error>(())
//! ```

mod cli;
mod exhibits;
mod experiment;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
#[doc(hidden)]
pub mod hosted;
mod record;
mod report;
mod system;
mod verification;

pub use cli::run_program;
pub use dualgap_core::internal::certify::certify;
/// The version of nalgebra whose matrices this crate takes and returns.
pub use dualgap_core::nalgebra;
pub use dualgap_core::{
    Answer, Backend, Batches, Breakpoint, Candidate, Capabilities, Certificate, CertificateSummary,
    Change, ClassWeights, Clustering, Control, Dataset, Decimal, DecisionRule, Delimiter,
    DualSource, Error, ErrorKind, ExactPath, Format, GramMatrix, Grid, Kernel, Kind, Kkt, Limits,
    Loss, Method, Metric, Missing, Model, Multiclass, Note, OptionName, Outcome, Part, PathEnd,
    PathSample, Posed, Predictions, Problem, Proof, Proved, ReadOptions, Referee, Remedy, Repair,
    Result, Scaling, Spec, Spectrum, Spelling, Status, Stop, Support, Task, Threads, TracePoint,
    Trial, Tuning, Verdict, Warning, builtin_backend, builtin_backend_names, builtin_backend_with,
    solve, solve_from,
};

pub use verification::{Verified, Verifier};

/// The manual's Rust code runs as doctests.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
