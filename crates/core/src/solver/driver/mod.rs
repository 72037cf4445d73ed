//! The one driver of our own backends. It owns the best answer, the limits, the witness and the change of route.
//!
//! A [`Route`] only iterates. It tells the [`Driver`] of its points, asks it for the limits, and says how it [`End`]ed.

mod incumbent;
mod offset;
mod progress;
mod route;
mod state;
mod witness;

pub(super) use offset::half_range;
pub(super) use progress::Progress;
pub(super) use route::{Alone, Route, drive, solve_related};
pub(super) use state::{Driver, End};
pub(super) use witness::radius_of;
