//! The `smo` backend: sequential minimal optimisation on the one dual form.
//!
//! From the inside out: `pairs` takes the steps, and `face` Newton's where pairs zigzag; `descent` runs them on working
//! sets and shrinks; `ascent::stages` tightens the tolerance until the gap is met; and `phases` picks the precision.
//! Where f64 stalls, `rounding` has the last word.

mod choice;
mod descent;
mod face;
mod momentum;
mod options;
mod pace;
mod pairs;
mod phases;
mod rounding;
mod rows;
mod scans;
#[cfg(test)]
mod tests;

pub(super) use phases::Smo;
