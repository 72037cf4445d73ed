//! What our own dual methods share: the variables, their gradient, and the stages that end on the gap.

mod accuracy;
mod active_set;
mod arena;
mod cache;
mod centring;
mod dual;
mod gap;
mod matrix;
mod repeats;
mod slopes;
mod stages;
mod state;
pub(super) mod sums;

pub(super) use active_set::{ActiveSet, Extremes};
pub(super) use dual::Dual;
pub(super) use matrix::{Matrix, is_costly};
pub(super) use slopes::{is_free, slope_offsets, smooth_reach};
pub(super) use stages::{Finish, in_stages};
pub(super) use state::{Halt, OVERFLOW, SolveState, with_dual};
