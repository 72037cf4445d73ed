//! The two bounds.
//!
//! A side's price is no f64, so no vector of f64 need meet it. But a side's caps sum to at least its price. So a point
//! in the box whose sums are off by r in all has an exactly feasible one within r in the 1-norm, and D is bounded for
//! every point so near: w moves by at most r max |phi_i|, and the linear part by at most r max |aim_i|.

use super::levels::{bias_limits, quantile};
use super::{aims, half_diagonal, mass, rows_of, sides};
use crate::certify::bounds::{Dual, Primal};
use crate::certify::conjugate::exact_cost;
use crate::certify::evaluate::{Evaluated, Precision, evaluate_pair};
use crate::certify::repair::FeasiblePoint;
use crate::error::Result;
use crate::numeric::{Ball, BallSum, UNIT, sum};
use crate::problem::{DecisionRule, Function, Kind, Problem};

/// `beta` lies in its box. The function gets the best width, and the best bias unless it has one.
pub(in crate::certify) fn bounds(
    problem: &Problem,
    function: Function,
    bias: Option<f64>,
    beta: Vec<f64>,
    precision: Precision,
) -> Result<(Primal, Dual)> {
    let size = || BallSum::of(beta.iter().map(|beta| beta.abs().into()));
    let point = match problem.kind() {
        Kind::NuSvr if size().upper() <= mass(problem).lower() => {
            FeasiblePoint::near(problem, beta)
        }
        Kind::NuSvr => FeasiblePoint::as_it_is(vec![0.0; beta.len()]),
        _ => FeasiblePoint::as_it_is(beta),
    };
    let (of_function, of_point) = evaluate_pair(&**problem.gram(), &function, &point, precision)?;
    let aims = aims(problem);
    Ok(rayon::join(
        || primal(problem, &aims, function, bias, of_function),
        || dual(problem, &aims, point, of_point),
    ))
}

/// The upper end, or where rounding has no bound, the nearest thing to it that a file can hold.
fn far_end(ball: Ball) -> f64 {
    if ball.upper().is_finite() {
        ball.upper()
    } else {
        ball.mid.clamp(f64::MIN, f64::MAX)
    }
}

fn width_of(rule: DecisionRule) -> f64 {
    rule.epsilon().or(rule.rho().map(|rho| -rho)).unwrap_or(0.0)
}

/// How far a row lies beyond the bias, on the side where it pays.
fn outwards(problem: &Problem, i: usize, residual: Ball) -> Ball {
    match problem.kind() {
        Kind::NuSvr => Ball::new(residual.mid.abs(), residual.radius),
        _ => residual * problem.targets()[i],
    }
}

fn primal(
    problem: &Problem,
    aims: &[Ball],
    function: Function,
    bias: Option<f64>,
    evaluated: Evaluated,
) -> Primal {
    let (kind, counted) = (problem.kind(), || {
        (0..problem.len()).filter(|&i| problem.weight(i) > 0.0)
    });
    let residuals: Vec<Ball> = aims
        .iter()
        .enumerate()
        .map(|(i, &aim)| aim - evaluated.value(i))
        .collect();
    // A level clears the rounding of the rows that lie on it, since a small nu makes them dear.
    let bias = bias.unwrap_or_else(|| {
        let end = |r: &Ball| {
            if kind.is_unsupervised() {
                far_end(r.widened(4.0 * UNIT * r.mid.abs()))
            } else {
                r.mid
            }
        };
        let [least, greatest] =
            bias_limits(problem, &residuals.iter().map(end).collect::<Vec<_>>());
        least.midpoint(greatest)
    });
    let distances: Vec<Ball> = residuals
        .iter()
        .enumerate()
        .map(|(i, &r)| outwards(problem, i, r - bias))
        .collect();
    let best_width = || {
        let points = counted().map(|i| (far_end(distances[i]), problem.weight(i)));
        let [least, greatest] = quantile(points, problem.nu_l().mid);
        least.midpoint(greatest)
    };
    let rule = match kind {
        Kind::NuSvc => DecisionRule::NuSvc {
            rho: 0.0 - best_width(),
        },
        Kind::NuSvr => DecisionRule::NuSvr {
            epsilon: best_width().max(0.0),
        },
        Kind::Svdd => DecisionRule::Svdd {
            squared_radius: far_end((2.0 * bias + evaluated.squared_norm.mid).into()),
        },
        Kind::OneClass | Kind::C => DecisionRule::OneClass,
    };
    let width = width_of(rule);
    let fixed = [
        evaluated.squared_norm * 0.5,
        mass(problem) * if kind.is_unsupervised() { bias } else { width },
    ];
    let paid = |i: usize| match (Ball::exact(distances[i].upper()) - width).upper() {
        ..=0.0 => Ball::default(),
        beyond => exact_cost(problem, i) * beyond,
    };
    let penalties = counted().map(|i| problem.cost_of(i) * (distances[i].mid - width).max(0.0));
    let upper = BallSum::of(counted().map(paid).chain(fixed)).upper();
    let objective = if upper.is_finite() {
        sum(penalties.chain(fixed.map(|part| part.mid)))
    } else {
        upper
    };
    Primal {
        function,
        bias,
        rule,
        evaluated,
        objective,
        upper,
    }
}

fn dual(problem: &Problem, aims: &[Ball], point: FeasiblePoint, mut evaluated: Evaluated) -> Dual {
    let support = (0..problem.len()).filter(|&i| point.beta[i] != 0.0);
    let mut linear = BallSum::of(support.map(|i| aims[i] * point.entry(i)));
    let off = if problem.kind() == Kind::NuSvr {
        0.0
    } else {
        distance_to_feasible(problem, &point.beta)
    };
    if off > 0.0 {
        let greatest = |of: &[Ball]| {
            let counted = of
                .iter()
                .enumerate()
                .filter(|&(i, _)| problem.weight(i) > 0.0);
            Ball::exact(
                counted
                    .map(|(_, entry)| entry.magnitude())
                    .fold(0.0, f64::max),
            )
        };
        let half_longest = if problem.kind() == Kind::Svdd {
            greatest(aims)
        } else {
            greatest(&half_diagonal(&**problem.gram()))
        };
        let (moved, squared) = ((half_longest * 2.0).sqrt() * off, evaluated.squared_norm);
        evaluated.squared_norm = squared.widened(((squared.sqrt() * 2.0 + moved) * moved).upper());
        linear = linear.widened((greatest(aims) * off).upper());
    }
    let quadratic = evaluated.squared_norm;
    let objective = linear - quadratic * 0.5;
    Dual {
        point,
        evaluated,
        linear,
        quadratic,
        objective: objective.mid,
        lower: objective.lower(),
    }
}

/// At least the sum over the sides of |sum alpha - price|.
fn distance_to_feasible(problem: &Problem, beta: &[f64]) -> f64 {
    let price = mass(problem) * (1.0 / sides(problem).len() as f64);
    let off = |&side: &f64| {
        BallSum::of(
            rows_of(problem, side)
                .map(|i| (side * beta[i]).into())
                .chain([-price]),
        )
    };
    BallSum::of(
        sides(problem)
            .iter()
            .map(off)
            .map(|off| off.magnitude().into()),
    )
    .upper()
}

/// Each row's part of P - D, and the part that is no row's: epsilon times the mass that nu-SVR's point leaves unused.
pub(in crate::certify) fn slackness(
    problem: &Problem,
    primal: &Primal,
    beta: &[f64],
) -> (Vec<f64>, f64) {
    let width = width_of(primal.rule);
    let of_row = |(i, aim): (usize, Ball)| {
        let residual = aim - primal.value(i);
        let beyond = outwards(problem, i, residual).mid - width;
        problem.cost_of(i) * beyond.max(0.0) - beta[i] * residual.mid + beta[i].abs() * width
    };
    let unused = mass(problem).mid - sum(beta.iter().map(|beta| beta.abs()));
    (
        aims(problem).into_iter().enumerate().map(of_row).collect(),
        primal.rule.epsilon().unwrap_or(0.0) * unused,
    )
}
