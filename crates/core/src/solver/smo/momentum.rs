//! Momentum across sweeps, for free sets that no working set holds.
//!
//! There pairs zigzag, and a sweep gains a share 1 / kappa of what is left. After each sweep the free variables go on
//! by k / (k + 3) of their last move, which makes that share about 1 / sqrt(kappa) (Nesterov 1983; Lin, Mairal and
//! Harchaoui, "A universal catalyst for first-order optimization", 2015). A sweep that ends lower than the last one is
//! undone, and k starts again (O'Donoghue and Candes, "Adaptive restart for accelerated gradient schemes", 2015).

use crate::numeric::Real;
use crate::solver::ascent::{Dual, Level, SolveState, is_free, smooth_reach};

/// A sweep's working sets hold this many times the free variables. Half of each is kept from the last, and going on
/// costs as much as half of such a sweep.
const SWEEP: f64 = 4.0;

#[derive(Default)]
pub(super) struct Momentum {
    /// The members' beta and gradient after the last sweep.
    last: Option<(Vec<f64>, Vec<f64>)>,
    sweeps: f64,
    /// The rounds since then, as a share of the free variables.
    covered: f64,
}

impl Momentum {
    /// Notes a round whose working set was this `share` of the free variables, and goes on if that ends a sweep.
    pub fn after_round<T: Real>(
        &mut self,
        run: &mut SolveState,
        level: &mut Level<T>,
        share: f64,
        bias: f64,
    ) {
        self.covered += share;
        if self.covered >= SWEEP {
            self.covered = 0.0;
            run.work += (self.push(&mut run.dual, level, bias) * level.len()) as u64;
        }
    }

    /// Returns how many variables it moved.
    fn push<T: Real>(&mut self, dual: &mut Dual, level: &mut Level<T>, bias: f64) -> usize {
        let members: Vec<usize> = (0..level.len()).collect();
        let (now, gradient) = (
            level.beta_of(dual, &members),
            members
                .iter()
                .map(|&m| level.gradient[m] + level.tilt_of(m) - bias)
                .collect::<Vec<f64>>(),
        );
        let Some((then, earlier_gradient)) = self.last.replace((now.clone(), gradient.clone()))
        else {
            return 0;
        };
        let gain = |m: usize| {
            let slope = gradient[m].midpoint(earlier_gradient[m]);
            (now[m] - then[m]) * slope
                - dual.terms[level.variables[m]].eps * (now[m].abs() - then[m].abs())
        };
        let next = if members.iter().map(|&m| gain(m)).sum::<f64>() >= 0.0 {
            self.sweeps += 1.0;
            extrapolated(
                dual,
                &level.variables,
                &now,
                &then,
                self.sweeps / (self.sweeps + 3.0),
            )
        } else {
            (self.sweeps, self.last) = (0.0, Some((then.clone(), earlier_gradient)));
            then
        };
        level
            .variables
            .iter()
            .zip(next)
            .for_each(|(&variable, beta)| dual.beta[variable] = beta);
        level.catch_up(dual, &members, &now)
    }
}

/// `now` + `share` (`now` - `then`) on the free variables, within their boxes and with the equality rows kept.
fn extrapolated(
    dual: &Dual,
    variables: &[usize],
    now: &[f64],
    then: &[f64],
    share: f64,
) -> Vec<f64> {
    let (term, mut next) = (|m: usize| &dual.terms[variables[m]], now.to_vec());
    // With two equality rows, the positive and the negative coefficients each keep their sum.
    let is_apart = |m: usize| dual.equalities.mass.is_some() && now[m] < 0.0;
    let free = (0..now.len()).filter(|&m| is_free(term(m), now[m]));
    for mut moving in <[Vec<usize>; 2]>::from(free.partition(|&m| is_apart(m))) {
        moving
            .iter()
            .for_each(|&m| next[m] += share * (now[m] - then[m]));
        let (group, mut held) = (moving.clone(), 0.0);
        // The nearest feasible point: those that leave their boxes stop there, and the others share the excess.
        loop {
            let excess = held + moving.iter().map(|&m| next[m] - now[m]).sum::<f64>();
            let (count, shift) = (
                moving.len(),
                dual.equalities
                    .sum
                    .map_or(0.0, |_| excess / moving.len() as f64),
            );
            moving.retain(|&m| {
                let ((bottom, top), wanted) = (smooth_reach(term(m), now[m]), next[m] - shift);
                next[m] = wanted.clamp(bottom, top);
                held += if next[m] == wanted {
                    0.0
                } else {
                    next[m] - now[m]
                };
                next[m] == wanted
            });
            if moving.is_empty() {
                group.iter().for_each(|&m| next[m] = now[m]);
            }
            if moving.is_empty() || moving.len() == count {
                break;
            }
        }
    }
    next
}
