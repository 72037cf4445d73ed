//! Regression at C = inf: minimise |w|^2 / 2, subject to |y_i - f_i| <= epsilon.
//!
//! The epsilon-insensitive loss is an exact penalty for those constraints (Han and Mangasarian 1979). An optimum at a finite
//! C that leaves every |beta_i| below its bound is the optimum at every larger C. So C rises until no row is at its bound,
//! and the certificate is that of the last problem.

use super::parts::Solving;
use super::{Spec, Trained, fit};
use crate::certify::Verdict;
use crate::data::Dataset;
use crate::error::{Result, refuse};
use crate::remedy::OptionName;

const GROWTH: f64 = 100.0;
/// Past this many times the range of the targets, C times their rounding outweighs any gap.
const LARGEST_COST: f64 = 1e12;

/// The model, and the spec with the C that it was fitted at. The C of `spec` is not looked at.
pub fn fit_hard_tube(spec: &Spec, data: &Dataset, solving: Solving) -> Result<(Trained, Spec)> {
    let targets = data.labelled()?.numbers()?;
    let least = targets.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = targets.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let range = if greatest > least {
        greatest - least
    } else {
        1.0
    };
    let mut cost = GROWTH * range;
    loop {
        let finite = spec.clone().with_cost(cost);
        let mut trained = fit(&finite, data, solving)?;
        if trained.bounded.is_empty() {
            trained.notes.push(format!(
                "C = inf was posed as C = {cost:.1e}, at which no row is at its bound."
            ));
            return Ok((trained, finite));
        }
        if trained.verdict() != Verdict::Certified || cost >= LARGEST_COST * range {
            refuse!(
                [OptionName::C.lower().saying("to a finite number")]
                "C = inf needs a function that is within epsilon of every target, but at C = {cost:.1e}, {} rows are \
                 still at their bound",
                trained.bounded.len()
            );
        }
        cost *= GROWTH;
    }
}
