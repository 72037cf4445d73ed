//! Judging that owes nothing to an answer's dual point.
//!
//! Any feasible dual point bounds the optimum from below, whoever found it. So where an answer's own is absent or poor, the
//! referee solves the problem itself and hands its point to the certificate, which trusts it no more than any other.

mod curve;
mod judge;
#[cfg(test)]
mod tests;
mod tighten;

pub use judge::Referee;
