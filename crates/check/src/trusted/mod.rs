//! All that a true "holds" depends on, for kernels of vectors: the pure function [`check::bounds`], and its arithmetic.
//!
//! Nothing here has state, threads, limits or input, and nothing here uses the rest of the crate. The lemmas are those
//! of `docs/proofs.md`. Each file uses only those before it in this order, which is also the order to read them in:
//! `rows`, `interval`, `double`, `big`, `kernel`, `problem`, `vectors`, `duality`, `check`.

pub mod big;
pub mod check;
mod double;
pub mod duality;
pub mod interval;
pub mod kernel;
pub mod problem;
pub mod rows;
pub mod vectors;
