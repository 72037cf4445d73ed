//! The exact regularisation path of the hinge loss (Hastie, Rosset, Tibshirani and Zhu, JMLR 5, 2004).
//!
//! The scaled coefficients lambda alpha_i are piecewise linear in lambda = 1 / C. They bend only where a point
//! joins or leaves the elbow, the set of points on the margin, so the breakpoints give the solution at every C.

mod basis;
mod exact_path;
mod follow;
mod samples;
mod settle;
mod state;
mod step;
#[cfg(test)]
mod tests;

pub use exact_path::{Breakpoint, ExactPath, PathEnd};
pub use samples::{PathSample, least_held_out_error};
