//! The two bounds of weak duality, D(beta) <= optimum <= P(w, b), each proved for the very numbers that are handed back.

use super::evaluate::{Evaluated, Precision, evaluate_pair};
use super::few_terms::Apart;
use super::objective::{Objective, Penalty, half_diagonal};
use super::repair::FeasiblePoint;
use crate::error::Result;
use crate::gram::Definiteness;
use crate::numeric::{Ball, BallSum, UNIT, sum};
use crate::problem::Function;
use crate::stop::Stop;

/// The function that is judged.
pub(super) struct Primal {
    pub function: Function,
    pub bias: f64,
    pub width: f64,
    pub evaluated: Evaluated,
    /// P. It is infinite after an overflow, and unless a hard margin is proved to be met.
    pub value: Ball,
}

/// A feasible dual point, with its function w(beta).
pub(super) struct Dual {
    pub point: FeasiblePoint,
    pub evaluated: Evaluated,
    /// With this, `evaluated` has only its squared norm.
    pub apart: Option<Apart>,
    /// D = linear - quadratic / 2, in the two parts that scale differently along the point's ray.
    pub linear: Ball,
    pub quadratic: Ball,
    /// D, whose lower end bounds the optimum. For a hard margin it is that of the ray's best point.
    pub value: Ball,
}

/// The least y_i f(x_i).
#[derive(Clone, Copy)]
pub(super) struct LeastMargin {
    pub computed: f64,
    /// The true one is not below this.
    pub proved: f64,
}

pub(super) struct Bounds<'a> {
    pub objective: &'a Objective<'a>,
    pub primal: Primal,
    pub dual: Dual,
    pub precision: Precision,
}

impl<'a> Bounds<'a> {
    /// `beta` lies in its box. The function gets the best width, and the best bias unless it has one.
    pub fn at(
        objective: &'a Objective<'a>,
        function: Function,
        bias: Option<f64>,
        beta: Vec<f64>,
        precision: Precision,
        stop: &Stop,
    ) -> Result<Self> {
        let point = FeasiblePoint::near(objective, beta);
        let (of_function, of_point) =
            evaluate_pair(objective, &function, bias, &point, precision, stop)?;
        let (primal, dual) = rayon::join(
            || Primal::of(objective, function, bias, of_function),
            || Dual::of(objective, point, of_point),
        );
        let mut bounds = Self {
            objective,
            primal,
            dual,
            precision,
        };
        if let Some(charge) = bounds.indefiniteness() {
            bounds.dual.value = bounds.dual.value.widened(charge);
        }
        Ok(bounds)
    }

    /// The bounds for these multiples of the function and of the dual point, which are rounded and so evaluated afresh.
    pub fn at_multiples(&self, of_function: f64, of_point: f64, stop: &Stop) -> Result<Self> {
        let mut function = self.primal.function.clone();
        let (Function::Coefficients(coordinates) | Function::Weights(coordinates)) = &mut function;
        for coordinate in coordinates {
            *coordinate *= of_function;
        }
        let mut beta = self.dual.point.beta.clone();
        for (i, entry) in beta.iter_mut().enumerate() {
            *entry = self.objective.clip(i, *entry * of_point);
        }
        let bias = Some(self.primal.bias * of_function);
        Self::at(self.objective, function, bias, beta, self.precision, stop)
    }

    /// The multiple of the dual point with the greatest D; or 1, where that gains too little to be worth a pass over K.
    pub fn best_dual_multiple(&self) -> f64 {
        // A price fixes the point's sum, and so leaves it no ray.
        if self.objective.price().is_some() {
            return 1.0;
        }
        let linear = self.dual.linear.mid;
        let quadratic = self.dual.quadratic;
        // The curvature at its greatest, so that one lost in rounding does not send the point to infinity.
        let mut best = (linear / (quadratic.mid.max(0.0) + quadratic.radius)).max(0.0);
        if best > 1.0 {
            for (i, &beta) in self.dual.point.beta.iter().enumerate() {
                let (least, greatest) = self.objective.domain(i);
                if beta != 0.0 {
                    best = best.min(if beta > 0.0 { greatest } else { least } / beta);
                }
            }
        }
        let now = linear - quadratic.mid / 2.0;
        let gained = (best - 1.0) * (linear - (best + 1.0) * quadratic.mid / 2.0);
        let negligible = (1e-8 * now)
            .min(0.01 * (self.primal.value.mid - now))
            .max(4.0 * UNIT * now.abs());
        if best.is_finite() && quadratic.radius.is_finite() && gained > negligible {
            best
        } else {
            1.0
        }
    }

    pub fn least_margin(&self) -> LeastMargin {
        self.primal.least_margin(self.objective)
    }

    /// The bounds hold for a checked K with its diagonal raised. If K itself has a negative eigenvalue, the lower bound is
    /// also charged what that could add to the optimum anywhere in the box, and take from the function's own |w|^2 / 2.
    fn indefiniteness(&self) -> Option<f64> {
        let objective = self.objective;
        let primal = self.primal.value.mid;
        let deficit = match objective.gram().definiteness() {
            Definiteness::Checked {
                shift,
                least_eigenvalue,
                ..
            } if shift > 0.0 => -least_eigenvalue,
            _ => return None,
        };
        if deficit <= 0.0 || primal.is_infinite() || !objective.has_norm {
            return None;
        }
        let beta = &self.dual.point.beta;
        let squares = |vector: &[f64]| sum(vector.iter().map(|entry| entry * entry));
        // A strongly concave dual holds the optimum near.
        let by_concavity = || {
            let costs = objective.rows().map(|i| objective.cost(i).mid);
            match 0.5 / costs.fold(0.0, f64::max) - 2.0 * deficit {
                ..=0.0 => f64::INFINITY,
                concavity => 2.0 * (primal - self.dual.value.mid).abs() / concavity,
            }
        };
        let by_box = || {
            sum(objective.rows().map(|i| {
                let (least, greatest) = objective.domain(i);
                (beta[i] - least).max(greatest - beta[i]).powi(2)
            }))
        };
        let squared_reach = match objective.penalty {
            // At the optimum the alphas sum to 2 P.
            Penalty::Constraint => (squares(beta).sqrt() + 2.0 * primal).powi(2),
            Penalty::Squared => by_concavity(),
            Penalty::Huber(_) => by_concavity().min(by_box()),
            Penalty::Linear | Penalty::Quantile(_) => by_box(),
        };
        Some(deficit * (squared_reach + squares(&self.primal.evaluated.coordinates)) / 2.0)
    }
}

impl Primal {
    pub fn of(
        objective: &Objective,
        function: Function,
        bias: Option<f64>,
        evaluated: Evaluated,
    ) -> Self {
        let bias = bias.unwrap_or_else(|| objective.best_bias(|i| evaluated.value(i)));
        let residual = |i: usize| objective.residual(i, evaluated.value(i), bias);
        let width = objective.best_width(residual);
        let mut total = BallSum::default();
        for i in objective.rows() {
            total.add(objective.loss(i, residual(i), width));
        }
        total.add(objective.price_of(bias, width));
        if objective.has_norm {
            total.add(evaluated.squared_norm * 0.5);
        }
        let mut primal = Self {
            function,
            bias,
            width,
            evaluated,
            value: total.wide().narrow(),
        };
        let is_infeasible =
            objective.is_hard_margin() && primal.least_margin(objective).proved < 1.0;
        if is_infeasible || !primal.value.mid.is_finite() {
            primal.value = f64::INFINITY.into();
        }
        primal
    }

    pub fn residual(&self, objective: &Objective, i: usize) -> Ball {
        objective.residual(i, self.evaluated.value(i), self.bias)
    }

    fn least_margin(&self, objective: &Objective) -> LeastMargin {
        let mut least = LeastMargin {
            computed: f64::INFINITY,
            proved: f64::INFINITY,
        };
        for i in objective.rows() {
            let margin = (self.evaluated.value(i) + self.bias) * objective.label(i);
            least.computed = least.computed.min(margin.mid);
            least.proved = least.proved.min(margin.lower());
        }
        least
    }
}

impl Dual {
    pub fn of(objective: &Objective, point: FeasiblePoint, mut evaluated: Evaluated) -> Self {
        // Exact products, since an offset that all targets share cancels in this sum.
        let mut linear = BallSum::default();
        for (i, coefficient) in point.terms() {
            let target = objective.target(i);
            linear.add_product(target.mid, coefficient);
            if target.radius != 0.0 {
                linear.add(Ball::new(0.0, target.radius) * coefficient);
            }
            if objective.fixed_width != 0.0 {
                linear.add_product(-objective.fixed_width * point.beta[i].signum(), coefficient);
            }
        }
        let mut linear = linear.wide().narrow();
        if point.distance > 0.0 {
            // On the way to the feasible point, w moves by at most r max |phi_i|, and the linear part by r max |t_i|.
            let greatest = |entry: &dyn Fn(usize) -> Ball| {
                let magnitudes = objective.rows().map(|i| entry(i).magnitude());
                Ball::exact(magnitudes.fold(0.0, f64::max))
            };
            let halves = half_diagonal(objective.gram());
            let moved = (greatest(&|i| halves[i]) * 2.0).sqrt() * point.distance;
            let squared = evaluated.squared_norm;
            evaluated.squared_norm =
                squared.widened(((squared.sqrt() * 2.0 + moved) * moved).upper());
            linear = linear.widened((greatest(&|i| objective.target(i)) * point.distance).upper());
        }
        let curvatures = objective
            .rows()
            .map(|i| objective.curvature(i, point.entry(i)));
        let quadratic = if objective.penalty.is_curved() {
            BallSum::of(curvatures.chain([evaluated.squared_norm]))
        } else {
            evaluated.squared_norm
        };
        let mut value = linear - quadratic * 0.5;
        if objective.is_hard_margin() && linear.lower() > 0.0 {
            // Any multiple is feasible. It is exact here, since the point is handed back without it.
            let curvature = quadratic.upper().max(f64::MIN_POSITIVE);
            let multiple = (linear.mid / curvature).min(1e300 / linear.mid.max(1.0));
            let best = (linear - Ball::exact(curvature) * multiple * 0.5) * multiple;
            value = Ball::down_to(best.mid.max(value.mid), best.lower().max(value.lower()));
        }
        Self {
            point,
            evaluated,
            apart: None,
            linear,
            quadratic,
            value,
        }
    }
}
