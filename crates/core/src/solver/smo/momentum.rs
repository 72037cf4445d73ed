//! Momentum across sweeps, for free sets that no working set holds.
//!
//! There pairs zigzag, and a sweep gains a fraction 1 / kappa of what is left. After each sweep the free variables go on
//! by k / (k + 3) of their last move, which makes that fraction about 1 / sqrt(kappa) (Nesterov 1983; Lin, Mairal and
//! Harchaoui, "A universal catalyst for first-order optimization", 2015). A sweep that ends lower than the last one is
//! undone, and k starts again (O'Donoghue and Candes, "Adaptive restart for accelerated gradient schemes", 2015).

use crate::error::Result;
use crate::numeric::Real;
use crate::problem::Term;
use crate::solver::ascent::{ActiveSet, Dual, SolveState, sums};

/// A sweep's working sets hold this many times the free variables. Half of each is kept from the last, and going on
/// costs as much as half of such a sweep.
const SWEEP: f64 = 4.0;

#[derive(Default)]
pub(super) struct Momentum {
    /// The members' beta and gradient after the last sweep.
    last: Option<(Vec<f64>, Vec<f64>)>,
    sweeps: f64,
    /// The rounds since then, as a fraction of the free variables.
    covered: f64,
}

impl Momentum {
    /// Notes a round whose working set was this `fraction` of the free variables, and goes on if that ends a sweep.
    pub fn after_round<T: Real>(
        &mut self,
        state: &mut SolveState,
        active: &mut ActiveSet<T>,
        fraction: f64,
        bias: f64,
    ) -> Result<()> {
        self.covered += fraction;
        if self.covered >= SWEEP {
            self.covered = 0.0;
            state.work += (self.push(&mut state.dual, active, bias)? * active.len()) as u64;
        }
        Ok(())
    }

    /// Returns how many variables it moved.
    fn push<T: Real>(
        &mut self,
        dual: &mut Dual,
        active: &mut ActiveSet<T>,
        bias: f64,
    ) -> Result<usize> {
        let members: Vec<usize> = (0..active.len()).collect();
        let now = active.beta_of(dual, &members);
        let gradient: Vec<f64> = members
            .iter()
            .map(|&m| active.gradient[m] + active.multiplier_term(m) - bias)
            .collect();
        let Some((then, earlier_gradient)) = self.last.replace((now.clone(), gradient.clone()))
        else {
            return Ok(0);
        };
        let terms: Vec<Term> = active.variables.iter().map(|&i| dual.terms[i]).collect();
        let gain = |m: usize| {
            let slope = gradient[m].midpoint(earlier_gradient[m]);
            (now[m] - then[m]) * slope - terms[m].eps * (now[m].abs() - then[m].abs())
        };
        let next = if members.iter().map(|&m| gain(m)).sum::<f64>() >= 0.0 {
            self.sweeps += 1.0;
            let momentum = self.sweeps / (self.sweeps + 3.0);
            let further = |(now, then): (&f64, &f64)| now + momentum * (now - then);
            let wanted: Vec<f64> = now.iter().zip(&then).map(further).collect();
            sums::project(dual.equalities, &terms, &now, &wanted)
        } else {
            self.sweeps = 0.0;
            self.last = Some((then.clone(), earlier_gradient));
            then
        };
        for (&variable, beta) in active.variables.iter().zip(next) {
            dual.beta[variable] = beta;
        }
        active.catch_up(dual, &members, &now)
    }
}
