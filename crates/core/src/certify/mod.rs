//! The certificate. It takes a problem and a candidate, and proves bounds on the optimum. docs/proofs.md has the argument.
//!
//! For any function (w, b) and any feasible dual point beta, weak duality gives
//! D(beta) <= optimum <= P(w, b). So the gap (P - D) / P bounds the function's relative error,
//! whoever produced it. Nothing here knows of a solver, its state, or the lowering to a QP.
//!
//! `objective` has the derivation, `bounds` carries it out in balls, and `judge` has the order of the steps.

mod agreement;
mod bounds;
mod certificate;
mod condense;
mod evaluate;
mod few_terms;
mod hard_margin;
mod judge;
mod kkt;
mod least_loss;
mod normal_equations;
mod objective;
mod off_support;
mod optimum;
mod repair;
mod restate;
mod scalars;
mod signs;
#[cfg(test)]
mod tests;
mod verdict;

pub use agreement::{Agreement, Finding, agreement};
pub use certificate::{Certificate, DualSource, Proved};
pub(crate) use hard_margin::HULLS_NEARLY_MEET;
pub use judge::certify;
pub(crate) use judge::check_shape;
pub use kkt::{BoundStatus, Kkt, Support, bound_statuses};
pub(crate) use optimum::{Enclosure, Geometry, Moves, Optimum, sharpen_kinks};
pub(crate) use repair::repair;
pub use scalars::optimal_biases;
pub use verdict::Verdict;
