//! A path as its breakpoints, and the solution at any C between them.

use std::fmt::{self, Display};

use crate::certify::{Certificate, certify};
use crate::error::Result;
use crate::problem::{Candidate, Problem};
use crate::solver::Status;

/// The solutions of one problem at every C, from [`Posed::path`].
#[derive(Clone)]
pub struct ExactPath {
    pub(crate) problem: Problem,
    pub(super) asked_gap: f64,
    /// By falling lambda. The last is no breakpoint if the path is whole or reached its largest C, but its end.
    pub(crate) knots: Vec<Breakpoint>,
    pub(crate) end: PathEnd,
    /// How often rounding made it solve afresh.
    pub(crate) resolves: usize,
}

/// A certified solution at which the path bends.
#[derive(Debug, Clone)]
pub struct Breakpoint {
    pub(super) lambda: f64,
    pub(super) gap: f64,
    pub(crate) elbow: usize,
    /// The rows whose lambda beta_i is not that of the breakpoint before, with the new value.
    pub(super) changes: Vec<(usize, f64)>,
}

/// Why a path goes no further.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PathEnd {
    /// It is whole: beyond the last breakpoint the function no longer changes.
    Complete,
    /// It reached the largest C that was asked for.
    LargestCost,
    /// Beyond the last breakpoint, rounding exceeds the gap that was asked for.
    Resolution,
    /// It ran out of time.
    TimeLimit,
    /// It has as many breakpoints as the limit on iterations.
    IterationLimit,
    /// It was asked to [`Stop`](crate::Stop).
    Interrupted,
}

impl PathEnd {
    /// In a backend's terms.
    pub fn claim(self) -> Status {
        match self {
            Self::Complete | Self::LargestCost => Status::Converged,
            Self::Resolution => Status::Stalled,
            Self::TimeLimit => Status::TimeLimit,
            Self::IterationLimit => Status::IterationLimit,
            Self::Interrupted => Status::Interrupted,
        }
    }
}

impl Display for PathEnd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Complete => "the path is whole: at any larger C the function is the same",
            Self::LargestCost => "the path was followed to the largest C that was asked for",
            Self::Resolution => {
                "the path ends where rounding exceeds the gap; a larger gap or scaled features may take it further"
            }
            Self::TimeLimit => "the path ends at the time limit",
            Self::IterationLimit => "the path ends at the limit on iterations",
            Self::Interrupted => "the path ends where it was interrupted",
        })
    }
}

impl Breakpoint {
    /// 1 / C
    pub fn lambda(&self) -> f64 {
        self.lambda
    }

    /// C
    pub fn cost(&self) -> f64 {
        1.0 / self.lambda
    }

    /// The certified relative duality gap.
    pub fn gap(&self) -> f64 {
        self.gap
    }

    /// The number of points on the margin just beyond this C. A point that depends on the others is not counted.
    pub fn elbow(&self) -> usize {
        self.elbow
    }
}

impl ExactPath {
    /// The problem whose C varies.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// How often rounding made it solve afresh.
    pub fn resolves(&self) -> usize {
        self.resolves
    }

    /// The breakpoints by falling lambda, and then the path's end where that is none.
    pub fn knots(&self) -> &[Breakpoint] {
        &self.knots
    }

    /// The breakpoints, by rising C. There are none if w = 0 is optimal at every C.
    pub fn breakpoints(&self) -> &[Breakpoint] {
        let has_end = matches!(self.end, PathEnd::Complete | PathEnd::LargestCost);
        &self.knots[..self.knots.len() - usize::from(has_end)]
    }

    /// The largest certified gap of any breakpoint.
    pub fn worst_gap(&self) -> f64 {
        self.breakpoints()
            .iter()
            .map(Breakpoint::gap)
            .fold(0.0, f64::max)
    }

    /// Why the path goes no further.
    pub fn end(&self) -> PathEnd {
        self.end
    }

    /// The solution at this C, by interpolation, with its own certificate.
    ///
    /// Beyond the end of a path that is not whole, it is the last solution that was found, and is judged as such.
    pub fn at(&self, cost: f64) -> Result<Certificate> {
        Ok(certify(
            &self.problem.with_cost(cost)?,
            &self.candidate(cost),
            self.asked_gap,
        ))
    }

    /// False only if not even the path's start could be certified.
    pub fn is_certified(&self) -> bool {
        !self.knots.is_empty()
    }

    /// What [`at`](Self::at) has the certificate judge.
    pub fn candidate(&self, cost: f64) -> Candidate {
        let lambda = 1.0 / cost;
        let over =
            |scaled: &[f64], lambda: f64| scaled.iter().map(|a| a / lambda).collect::<Vec<f64>>();
        let passed = self.knots.partition_point(|knot| knot.lambda > lambda);
        let mut upper = vec![0.0; self.problem.len()];
        for knot in self.knots.iter().take(passed.max(1)) {
            knot.apply(&mut upper);
        }
        let Some(above) = self.knots[..passed].last() else {
            // Up to the first breakpoint, alpha is in proportion to C.
            return Candidate::new().with_beta(if lambda > 0.0 {
                over(&upper, lambda)
            } else {
                upper
            });
        };
        let Some(below) = self.knots.get(passed) else {
            return Candidate::new().with_beta(over(&upper, above.lambda));
        };
        let mut lower = upper.clone();
        below.apply(&mut lower);
        let fraction = (lambda - below.lambda) / (above.lambda - below.lambda);
        let between: Vec<f64> = lower
            .iter()
            .zip(&upper)
            .map(|(lower, upper)| lower + fraction * (upper - lower))
            .collect();
        if below.lambda > 0.0 {
            return Candidate::new().with_beta(over(&between, lambda));
        }
        // The function is that of the last breakpoint, whose coefficients are smaller and so more accurate.
        let last = over(&upper, above.lambda);
        let beta = if lower.iter().all(|&a| a == 0.0) {
            last.clone()
        } else if lambda > 0.0 {
            over(&between, lambda)
        } else {
            // What remains at lambda = 0 is a witness that there is no hard margin.
            lower
        };
        Candidate::new().with_beta(beta).with_coefficients(last)
    }
}

impl Breakpoint {
    fn apply(&self, scaled: &mut [f64]) {
        for &(i, value) in &self.changes {
            scaled[i] = value;
        }
    }
}
