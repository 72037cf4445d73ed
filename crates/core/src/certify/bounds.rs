//! The two bounds of weak duality, D(beta) <= optimum <= P(w, b), each proved for the very numbers that are handed back.

use super::conjugate::{domain, exact_cost, gain, greatest_loss, penalty};
use super::evaluate::{Evaluated, Precision, evaluate_pair};
use super::repair::FeasiblePoint;
use super::{nu, optimal_biases};
use crate::error::Result;
use crate::gram::Definiteness;
use crate::numeric::{Ball, BallSum, UNIT, sum};
use crate::problem::{DecisionRule, Function, Loss, Problem};

/// The function that is judged.
pub(super) struct Primal {
    pub function: Function,
    pub bias: f64,
    pub rule: DecisionRule,
    pub evaluated: Evaluated,
    /// P as computed, and a proved bound above the true one. Both are infinite unless a hard margin is proved to be met.
    pub objective: f64,
    pub upper: f64,
}

/// A feasible dual point, with its function w(beta).
pub(super) struct Dual {
    pub point: FeasiblePoint,
    pub evaluated: Evaluated,
    /// D = linear - quadratic / 2, in the two parts that scale differently along the point's ray.
    pub linear: Ball,
    pub quadratic: Ball,
    /// D as computed, and a proved bound below the true one. For a hard margin, both are of the ray's best point.
    pub objective: f64,
    pub lower: f64,
}

pub(super) struct Bounds {
    pub primal: Primal,
    pub dual: Dual,
    pub precision: Precision,
}

impl Bounds {
    /// `beta` lies in its box. Without a bias of its own, the function gets the best one.
    pub fn at(
        problem: &Problem,
        function: Function,
        bias: Option<f64>,
        beta: Vec<f64>,
        precision: Precision,
    ) -> Result<Self> {
        let (primal, mut dual) = if problem.nu().is_some() {
            nu::bounds(problem, function, bias, beta, precision)?
        } else {
            let point = FeasiblePoint::near(problem, beta);
            let (of_function, of_point) =
                evaluate_pair(&**problem.gram(), &function, &point, precision)?;
            rayon::join(
                || Primal::of(problem, function, bias, of_function),
                || Dual::of(problem, point, of_point),
            )
        };
        if primal.objective.is_finite() {
            dual.lower =
                (Ball::exact(dual.lower) - indefiniteness(problem, &primal, &dual)).lower();
        }
        Ok(Self {
            primal,
            dual,
            precision,
        })
    }

    /// The bounds for these multiples of the function and of the dual point, which are rounded and so evaluated afresh.
    pub fn at_multiples(&self, problem: &Problem, of_function: f64, of_point: f64) -> Result<Self> {
        let mut function = self.primal.function.clone();
        let (Function::Coefficients(coordinates) | Function::Weights(coordinates)) = &mut function;
        coordinates
            .iter_mut()
            .for_each(|coordinate| *coordinate *= of_function);
        let scaled = |(i, beta): (usize, &f64)| {
            let (lo, hi) = domain(problem, i);
            (beta * of_point).clamp(lo, hi)
        };
        let beta = self
            .dual
            .point
            .beta
            .iter()
            .enumerate()
            .map(scaled)
            .collect();
        Self::at(
            problem,
            function,
            Some(self.primal.bias * of_function),
            beta,
            self.precision,
        )
    }

    /// The multiple of the dual point with the greatest D; or 1, where that gains too little to be worth a pass over K.
    pub fn best_dual_multiple(&self, problem: &Problem) -> f64 {
        let Dual {
            point,
            linear,
            quadratic,
            ..
        } = &self.dual;
        let reach = |(i, &beta): (usize, &f64)| {
            let (lo, hi) = domain(problem, i);
            if beta == 0.0 {
                f64::INFINITY
            } else {
                (if beta > 0.0 { hi } else { lo }) / beta
            }
        };
        // The curvature at its greatest, so that one lost in rounding does not send the point to infinity.
        let best = (linear.mid / (quadratic.mid.max(0.0) + quadratic.radius)).max(0.0);
        let best = if best > 1.0 {
            point
                .beta
                .iter()
                .enumerate()
                .map(reach)
                .fold(best, f64::min)
        } else {
            best
        };
        let (now, gained) = (
            linear.mid - quadratic.mid / 2.0,
            (best - 1.0) * (linear.mid - (best + 1.0) * quadratic.mid / 2.0),
        );
        let negligible = (1e-8 * now)
            .min(0.01 * (self.primal.objective - now))
            .max(4.0 * UNIT * now.abs());
        if best.is_finite() && quadratic.radius.is_finite() && gained > negligible {
            best
        } else {
            1.0
        }
    }
}

impl Primal {
    fn of(problem: &Problem, function: Function, bias: Option<f64>, evaluated: Evaluated) -> Self {
        let bias = bias.unwrap_or_else(|| {
            let [least, greatest] = optimal_biases(problem, &evaluated.values);
            least.midpoint(greatest)
        });
        let mut primal = Self {
            function,
            bias,
            rule: DecisionRule::C,
            evaluated,
            objective: f64::INFINITY,
            upper: f64::INFINITY,
        };
        let half_norm = primal.evaluated.squared_norm * 0.5;
        if !problem.is_hard_margin() {
            let counted = || (0..problem.len()).filter(|&i| problem.weight(i) > 0.0);
            let paid = |i: usize| match greatest_loss(problem, i, primal.value(i)) {
                loss if loss.is_zero() => loss,
                loss => loss * exact_cost(problem, i),
            };
            let penalties =
                counted().map(|i| penalty(problem, i, primal.evaluated.values[i] + bias));
            (primal.objective, primal.upper) = (
                sum(penalties.chain([half_norm.mid])),
                BallSum::of(counted().map(paid).chain([half_norm])).upper(),
            );
        } else if primal.least_margin(problem).1 >= 1.0 {
            (primal.objective, primal.upper) = (half_norm.mid, half_norm.upper());
        }
        primal
    }

    /// f(x_i)
    #[inline]
    pub fn value(&self, i: usize) -> Ball {
        self.evaluated.value(i) + self.bias
    }

    /// The least y_i f(x_i) as computed, and a proved bound below the true one.
    pub fn least_margin(&self, problem: &Problem) -> (f64, f64) {
        let margins = (0..problem.len())
            .filter(|&i| problem.weight(i) > 0.0)
            .map(|i| self.value(i) * problem.targets()[i]);
        margins.fold((f64::INFINITY, f64::INFINITY), |(least, proved), margin| {
            (least.min(margin.mid), proved.min(margin.lower()))
        })
    }
}

impl Dual {
    fn of(problem: &Problem, point: FeasiblePoint, evaluated: Evaluated) -> Self {
        let (mut linear, mut quadratic) = (BallSum::default(), BallSum::default());
        quadratic.add(evaluated.squared_norm);
        for i in (0..problem.len()).filter(|&i| point.beta[i] != 0.0) {
            let parts = gain(problem, i, point.entry(i), point.beta[i].signum());
            linear.add(parts.0);
            quadratic.add(parts.1);
        }
        let (linear, quadratic) = (linear.wide().narrow(), quadratic.wide().narrow());
        let objective = linear - quadratic * 0.5;
        let (mut objective, mut lower) = (objective.mid, objective.lower());
        if problem.is_hard_margin() && linear.lower() > 0.0 {
            // Any multiple is feasible. It is exact here, since the point is handed back without it.
            let curvature = quadratic.upper().max(f64::MIN_POSITIVE);
            let multiple = (linear.mid / curvature).min(1e300 / linear.mid.max(1.0));
            let best = (linear - Ball::exact(curvature) * multiple * 0.5) * multiple;
            (objective, lower) = (best.mid.max(objective), best.lower().max(lower));
        }
        Self {
            point,
            evaluated,
            linear,
            quadratic,
            objective,
            lower,
        }
    }
}

/// The bounds hold for a checked K with its diagonal raised. If K itself has a negative eigenvalue, the lower bound is also
/// charged what that could add to the optimum anywhere in the box, and take from the function's own |w|^2 / 2.
fn indefiniteness(problem: &Problem, primal: &Primal, dual: &Dual) -> f64 {
    let deficit = match problem.gram().definiteness() {
        Definiteness::Checked {
            shift,
            least_eigenvalue,
            ..
        } if shift > 0.0 && least_eigenvalue < 0.0 => -least_eigenvalue,
        _ => return 0.0,
    };
    let beta = &dual.point.beta;
    let squared_reach = match problem.loss() {
        // At the optimum the alphas sum to 2 P.
        _ if problem.is_hard_margin() => {
            (sum(beta.iter().map(|beta| beta * beta)).sqrt() + 2.0 * primal.objective).powi(2)
        }
        // These have no box, but their dual is strongly concave, which holds the optimum near.
        Loss::SquaredHinge | Loss::Squared => {
            let concavity = 0.5
                / (0..problem.len())
                    .map(|i| problem.cost_of(i))
                    .fold(0.0, f64::max)
                - 2.0 * deficit;
            if concavity > 0.0 {
                2.0 * (primal.objective - dual.objective).abs() / concavity
            } else {
                f64::INFINITY
            }
        }
        Loss::Hinge | Loss::EpsilonInsensitive(_) => {
            sum(beta.iter().enumerate().map(|(i, beta)| {
                let (lo, hi) = domain(problem, i);
                (beta - lo).max(hi - beta).powi(2)
            }))
        }
    };
    deficit * (squared_reach + sum(primal.evaluated.coordinates.iter().map(|c| c * c))) / 2.0
}
