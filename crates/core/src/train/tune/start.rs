//! What is kept of one solve for its neighbours: where to start, and how far it pays to go.

use std::sync::Arc;

use crate::certify::{Certificate, Verdict};
use crate::gram::Known;
use crate::problem::{Candidate, Problem};
use crate::train::parts::grow;

/// Below about this times (sum |beta|)^2 max K_ii, a solver in f64 cannot tell P from D.
const ROUNDING: f64 = 30.0 * f64::EPSILON;

pub(super) struct Start {
    /// The data's rows with a coefficient, rising.
    beta: Vec<(usize, f64)>,
    cost: f64,
    objective: f64,
    /// Its product with K at all rows, where that was kept.
    pub known: Option<Arc<Known>>,
}

impl Start {
    /// The problem's row k is the data's row `rows[k]`, and those rise.
    pub fn of(problem: &Problem, found: &Certificate, rows: &[usize]) -> Option<Self> {
        let entries = rows.iter().copied().zip(found.beta.iter().copied());
        (found.verdict == Verdict::Certified).then(|| Self {
            beta: entries.filter(|&(_, beta)| beta != 0.0).collect(),
            cost: problem.cost(),
            objective: found.primal.abs(),
            known: None,
        })
    }

    /// The point for a problem on these rising rows of the data.
    pub fn on(&self, problem: &Problem, rows: &[usize]) -> Warm {
        let mut entries = self.beta.iter().peekable();
        let mut beta = vec![0.0; rows.len()];
        for (beta, &row) in beta.iter_mut().zip(rows) {
            while entries.next_if(|entry| entry.0 < row).is_some() {}
            if let Some(entry) = entries.next_if(|entry| entry.0 == row) {
                *beta = entry.1;
            }
        }
        let growth = grow(problem, self.cost, &mut beta);
        Warm {
            mass: beta.iter().map(|beta| beta.abs()).sum(),
            objective: self.objective * growth,
            candidate: Candidate::new().with_beta(beta),
        }
    }
}

/// A [`Start`] for one problem, with about the sizes that its answer will have.
pub(super) struct Warm {
    pub candidate: Candidate,
    mass: f64,
    objective: f64,
}

impl Warm {
    /// The relative gap that brings w within `radius` of the optimum, or as near as f64 can. No |phi| is above `reach`.
    pub fn gap_for(&self, radius: f64, reach: f64) -> f64 {
        let floor = ROUNDING * (reach * self.mass).powi(2);
        (radius * radius).max(floor) / self.objective
    }
}
