//! The best answer so far, by some measure of how far it falls short.

use crate::certify::{Certificate, Verdict};
use crate::problem::Candidate;

/// The certificate's measure. The first field that differs decides.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) struct Shortfall {
    /// With its allowance.
    pub gap: f64,
    /// Points that break a hard margin all have the gap 1, and are ranked as witnesses.
    margin_ceiling: f64,
    /// At a huge C every gap rounds to 1.
    primal: f64,
}

impl Shortfall {
    pub fn of(found: &Certificate) -> Self {
        let gap = match found.verdict() {
            Verdict::Failed => f64::INFINITY,
            Verdict::Certified | Verdict::NotSeparable => 0.0,
            _ => (found.gap().abs() + found.allowance()).min(f64::MAX),
        };
        Self {
            gap,
            margin_ceiling: found.margin_ceiling().unwrap_or(0.0),
            primal: found.primal(),
        }
    }
}

pub(super) struct Incumbent<M>(Option<(M, Candidate)>);

impl<M: PartialOrd + Copy> Incumbent<M> {
    pub const NONE: Self = Self(None);

    /// The later of two equals wins.
    pub fn offer(&mut self, measure: M, candidate: Candidate) {
        if !self.measure().is_some_and(|kept| kept < measure) {
            self.0 = Some((measure, candidate));
        }
    }

    pub fn measure(&self) -> Option<M> {
        self.0.as_ref().map(|(measure, _)| *measure)
    }

    pub fn take(&mut self) -> Option<Candidate> {
        self.0.take().map(|(_, candidate)| candidate)
    }
}
