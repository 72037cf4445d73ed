//! The `newton` backend: a semismooth Newton augmented Lagrangian method on explicit features.
//!
//! `route` finds the features, `method` has the mathematics, `envelope` the smoothed losses and the passes over the rows,
//! `rows` reads those, and `system` has the Newton equations.

mod chunk;
mod envelope;
mod method;
mod route;
mod row;
mod rows;
mod size;
mod system;
#[cfg(test)]
mod tests;

pub(super) use method::{Resumed, Round};
pub(super) use route::Newton;
pub(super) use size::Size;
