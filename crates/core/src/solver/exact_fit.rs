//! The epsilon-insensitive loss at a huge C, on rows that some function fits within the tube.
//!
//! The optimum then has no loss, and is the same at every C above its largest coefficient. But its support vectors lie
//! on the tube's edge, where the least error costs C times its size. So a related problem is solved: its tube is narrower
//! by delta, and its C is a few times the mass m = sum |beta_i|. By the exact penalty argument (Nocedal and Wright,
//! section 17.2), an answer to that within the gap g leaves no residual more than g P / (C - m) outside the narrow tube.
//! That is less than delta, so the answer has no loss in the true tube, and narrowing has cost it only delta m.
//!
//! Nothing here depends on the given C, so every huge one gets the same answer.

use std::ops::ControlFlow::{Break, Continue};

use super::capabilities::Capabilities;
use super::driver::{Driver, End, Route, half_range, radius_of, solve_related};
use crate::certify::certify;
use crate::error::Result;
use crate::problem::{Candidate, Form, Loss, Problem};

/// From this multiple of the natural C on, a C is huge.
const HUGE: f64 = 1e6;
/// The multiples of the natural C at which an exact fit is looked for.
const TRIALS: [f64; 4] = [1e3, 1e6, 1e9, 1e12];
/// Enough to tell which coefficients are at their bounds, and to size the rest.
const ROUGH_GAP: f64 = 1e-3;
/// The related problem's C, in masses.
const PENALTY: f64 = 8.0;

pub(super) struct ExactFit {
    /// Those that solve the related problems.
    pub routes: fn(&Problem) -> Vec<&'static dyn Route>,
}

fn least_weight(problem: &Problem) -> f64 {
    let weights = (0..problem.len()).map(|i| problem.weight(i));
    weights
        .filter(|&weight| weight > 0.0)
        .fold(f64::INFINITY, f64::min)
}

/// The C at which any one row's coefficient can move f across the targets.
fn natural_cost(problem: &Problem) -> f64 {
    half_range(problem) / radius_of(problem).powi(2) / least_weight(problem)
}

/// C over the natural C, for a problem with a tube whose C is huge.
pub(super) fn hugeness(problem: &Problem) -> Option<f64> {
    if !matches!(problem.loss(), Loss::EpsilonInsensitive(epsilon) if epsilon > 0.0) {
        return None;
    }
    let natural = natural_cost(problem);
    let multiple = problem.cost() / natural;
    (natural.is_normal() && multiple > HUGE).then_some(multiple)
}

impl ExactFit {
    fn solve(&self, related: &Problem, gap: f64, driver: &mut Driver) -> Result<Candidate> {
        let answer = solve_related(related, gap, &(self.routes)(related), driver)?;
        driver.snapshot(|| answer.clone());
        Ok(answer)
    }

    /// `mass` and `optimum` are those of a rough answer that has no coefficient near its bound.
    fn in_a_narrower_tube(
        &self,
        problem: &Problem,
        epsilon: f64,
        mass: f64,
        optimum: f64,
        driver: &mut Driver,
    ) -> Result<End> {
        let gap = driver.gap / 4.0;
        let delta = (gap * optimum / mass).clamp(0.0, epsilon);
        let related = problem.with_form(Form::SoftMargin {
            loss: Loss::EpsilonInsensitive(epsilon - delta),
            cost: (PENALTY * mass / least_weight(problem)).min(problem.cost()),
            has_bias: problem.has_bias(),
        })?;
        let answer = self.solve(&related, gap, driver)?;
        Ok(match driver.judge(answer) {
            Break(end) => end,
            Continue(_) => End::Stalled,
        })
    }
}

impl Route for ExactFit {
    fn name(&self) -> &str {
        "exact-fit"
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    fn run(&self, problem: &Problem, driver: &mut Driver) -> Result<End> {
        let Loss::EpsilonInsensitive(epsilon) = problem.loss() else {
            return Ok(End::Switch);
        };
        let natural = natural_cost(problem);
        // An earlier route's point is of the size of the huge C.
        driver.start = None;
        for cost in TRIALS.map(|multiple| multiple * natural) {
            if cost >= problem.cost() || driver.limit().is_some() {
                break;
            }
            let related = problem.with_cost(cost)?;
            let answer = self.solve(&related, ROUGH_GAP, driver)?;
            let rough = certify(&related, &answer, 0.5);
            driver.offer(answer, 1.0);
            let sizes = || rough.beta().iter().map(|beta| beta.abs());
            let mass: f64 = sizes().sum();
            let is_clear_of_bounds = sizes()
                .enumerate()
                .all(|(i, size)| size <= 0.9 * related.cost_of(i));
            if mass > 0.0 && is_clear_of_bounds && driver.limit().is_none() {
                return self.in_a_narrower_tube(problem, epsilon, mass, rough.dual(), driver);
            }
        }
        Ok(End::Switch)
    }
}
