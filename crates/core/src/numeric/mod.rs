//! The numeric core: vector instructions chosen at run time, blocked products, exp, compensated sums, balls.
//!
//! Each routine is written once, over [`Lanes`], and compiled for every instruction set.

mod aligned;
#[allow(unsafe_code)]
mod allocator;
mod ball;
#[cfg(test)]
pub(crate) mod ball_tests;

mod cholesky;
mod compensated;
mod decay;
#[allow(unsafe_code)]
mod dispatch;
mod double_double;
mod elementwise;
mod lanes;
#[cfg(target_arch = "aarch64")]
#[allow(unsafe_code)]
mod neon;
mod outer;
#[allow(unsafe_code)]
mod prefetch;
mod products;
mod real;
mod reductions;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod register;
mod rounding;
#[cfg(test)]
mod tests;
mod tiled_cholesky;
#[allow(unsafe_code)]
mod whole;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86;

pub(crate) use aligned::Aligned;
pub use allocator::WatchedAllocator;
pub(crate) use ball::{Ball, Midpoint};
pub(crate) use cholesky::Cholesky;
pub(crate) use compensated::{Sum, exact_sum, sum, two_sum};
pub(crate) use decay::Decay;
pub(crate) use dispatch::{Isa, Routine};
pub(crate) use double_double::{BallSum, WideBall};
pub(crate) use elementwise::{Gaussian, Polynomial, Tanh};
pub(crate) use lanes::{Lanes, WIDEST, padded};
pub(crate) use outer::OuterProducts;
pub(crate) use prefetch::{prefetch, prefetch_all};
pub(crate) use products::{
    DENSE_STRETCH, DENSE_VECTORS, DenseProducts, Offsets, ROW_GROUP, SPARSE_VECTORS, SparseProducts,
};
pub(crate) use real::Real;
pub(crate) use reductions::{ColumnDots, Combine, RowDots, dot, subtract_row};
pub(crate) use rounding::{FAR_FROM_UNDERFLOW, TINY, UNIT, compounded, roundings};
pub(crate) use tiled_cholesky::TiledCholesky;
pub(crate) use whole::{Packing, WholeProducts};
