//! The routes through general QP libraries, which share one lowering.

#[cfg(feature = "clarabel")]
mod clarabel;
mod export;
// The way back from a QP serves the libraries alone.
#[cfg_attr(not(any(feature = "clarabel", feature = "osqp")), allow(dead_code))]
mod lowering;
mod mps;
#[cfg(feature = "files")]
mod npz;
#[cfg(feature = "osqp")]
mod osqp;
#[cfg_attr(not(any(feature = "clarabel", feature = "osqp")), allow(dead_code))]
mod program;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
mod route;
#[cfg_attr(not(any(feature = "clarabel", feature = "osqp")), allow(dead_code))]
mod size;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
mod sparse_dual;

#[cfg(feature = "clarabel")]
pub(super) use self::clarabel::{Clarabel, interior_point};
#[cfg(feature = "osqp")]
pub(super) use self::osqp::Osqp;
pub use export::{Exported, export};
pub use lowering::Form;
#[cfg(any(feature = "clarabel", feature = "osqp"))]
pub(super) use route::Through;

#[cfg(not(feature = "clarabel"))]
pub(super) fn interior_point() -> Option<&'static dyn super::driver::Route> {
    None
}
