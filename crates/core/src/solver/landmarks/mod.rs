//! The `landmarks` backend: Newton's method in the span of a few rows, judged on the true problem.
//!
//! A function in that span is an ordinary kernel expansion, so its P is the true problem's. The dual's constraints do
//! not mention K, so its dual point is feasible there too. With R = K - K(., Z) K(Z, Z)^-1 K(Z, .) for the landmarks Z,
//!
//! ```text
//! true gap = gap in the span + beta' R beta / 2.
//! ```
//!
//! `choice` picks landmarks that shorten the second term, `route` takes turns at the two terms, and `forecast` tells
//! whether that will be quicker than SMO.

mod choice;
mod forecast;
mod route;
#[cfg(test)]
mod tests;

pub(super) use forecast::is_promising;
pub(super) use route::OnLandmarks;
