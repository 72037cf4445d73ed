//! The KKT conditions, without thresholds. For a feasible dual point
//!
//! ```text
//! P - D = |w - w(beta)|^2 / 2 + sum_i slackness_i
//! ```
//!
//! exactly, and no term is negative. The first is stationarity, and the others are each point's
//! complementary slackness. Divided by the gap's own scale, P in the C form, one tolerance serves every C.

use serde::Serialize;

use super::bounds::Bounds;
use super::hard_margin::Scaling;
use super::objective::{Objective, Scalars};
use super::repair::Repair;
use crate::numeric::sum;
use crate::problem::Problem;

const WORST_POINTS: usize = 5;
const SUPPORT_THRESHOLD: f64 = 1e-6;

/// The parts of a gap, and how infeasible the answer was before anything was mended.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Kkt {
    /// |w - w(beta)|^2 / 2, over P.
    pub stationarity: f64,
    /// The sum of the points' slackness, over P.
    pub complementary_slackness: f64,
    /// How far the least margin, as returned, is below 1. It is 0 for a soft margin, whose slack is recomputed.
    pub primal_violation: f64,
    /// The greatest distance of the returned dual point outside its box.
    pub box_violation: f64,
    /// The returned dual point's |sum alpha y|, or with a nu its greatest distance from a sum that is asked of it.
    pub equality_violation: f64,
    /// The points with the most slackness, worst first.
    pub worst_points: Vec<WorstPoint>,
}

#[derive(Debug, Clone, Serialize)]
pub struct WorstPoint {
    /// Counted from 1.
    pub row: usize,
    pub alpha: f64,
    /// y f(x) for the two hinges, and the residual y - f(x) for the other losses.
    pub margin: f64,
    /// Over P.
    pub slackness: f64,
}

/// Support vectors by kind.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Support {
    pub free: usize,
    pub bounded: usize,
    /// An alpha counts as zero below this share of the largest, and as bounded within this share of its bound.
    pub threshold: f64,
}

impl Kkt {
    /// `values` are the decision values.
    pub(super) fn of(
        bounds: &Bounds,
        repaired: &Repair,
        scaling: Option<Scaling>,
        values: &[f64],
    ) -> Self {
        let Bounds {
            objective,
            primal,
            dual,
            ..
        } = bounds;
        let beta = &dual.point.beta;
        let scale = Some(bounds.scale())
            .filter(|scale| scale.is_normal())
            .unwrap_or(1.0);
        // The slack in each row's inequality: for the hinge, (C - alpha)(1 - m)+ + alpha (m - 1)+.
        let mut slackness = vec![0.0; beta.len()];
        for i in objective.rows() {
            let residual = primal.residual(objective, i);
            let conjugate = objective.curvature(i, beta[i].into()).mid / 2.0;
            let below = beta[i] * residual.mid - beta[i].abs() * primal.width - conjugate;
            slackness[i] = (objective.loss(i, residual, primal.width).mid - below) / scale;
        }
        // A tube pays for the part of its price that the point leaves unused.
        let of_no_row = match objective.scalars {
            Scalars::BiasAndWidth(price) if objective.is_two_sided => {
                primal.width * (price.total.mid - sum(beta.iter().map(|beta| beta.abs())))
            }
            _ => 0.0,
        };
        let squared_distance = match dual.apart {
            Some(apart) => apart.squared_distance,
            None => primal.evaluated.squared_distance(&dual.evaluated),
        };
        Self {
            stationarity: squared_distance.mid / 2.0 / scale,
            complementary_slackness: sum(slackness.iter().copied()) + of_no_row / scale,
            primal_violation: scaling.map_or(0.0, |scaling| (1.0 - scaling.given_margin).max(0.0)),
            box_violation: repaired.box_violation,
            equality_violation: repaired.equality_violation,
            worst_points: worst_points(objective, beta, values, &slackness),
        }
    }
}

fn worst_points(
    objective: &Objective,
    beta: &[f64],
    values: &[f64],
    slackness: &[f64],
) -> Vec<WorstPoint> {
    let mut worst: Vec<usize> = Vec::new();
    for i in (0..slackness.len()).filter(|&i| slackness[i] > 0.0) {
        let place = worst.partition_point(|&other| slackness[other] >= slackness[i]);
        worst.insert(place, i);
        worst.truncate(WORST_POINTS);
    }
    let describe = |i: usize| {
        let y = objective.problem.targets()[i];
        let is_regression = objective.is_two_sided;
        WorstPoint {
            row: i + 1,
            alpha: if is_regression {
                beta[i]
            } else {
                beta[i].abs()
            },
            margin: if is_regression {
                y - values[i]
            } else {
                y * values[i]
            },
            slackness: slackness[i],
        }
    };
    worst.into_iter().map(describe).collect()
}

/// Where a dual coefficient stands in its box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BoundStatus {
    Zero,
    Free,
    Bounded,
}

pub fn bound_statuses(problem: &Problem, beta: &[f64]) -> Vec<BoundStatus> {
    Objective::of(problem).bound_statuses(beta)
}

impl Objective<'_> {
    pub fn bound_statuses(&self, beta: &[f64]) -> Vec<BoundStatus> {
        let largest = beta.iter().map(|beta| beta.abs()).fold(0.0, f64::max);
        let status = |(i, &beta): (usize, &f64)| {
            let (least, greatest) = self.domain(i);
            let bound = if beta > 0.0 { greatest } else { -least };
            match beta.abs() {
                size if size <= SUPPORT_THRESHOLD * largest.min(bound) => BoundStatus::Zero,
                size if size >= (1.0 - SUPPORT_THRESHOLD) * bound => BoundStatus::Bounded,
                _ => BoundStatus::Free,
            }
        };
        beta.iter().enumerate().map(status).collect()
    }
}

impl Support {
    pub(super) fn of(objective: &Objective, beta: &[f64]) -> Self {
        let statuses = objective.bound_statuses(beta);
        let count = |kind: BoundStatus| statuses.iter().filter(|&&other| other == kind).count();
        Self {
            free: count(BoundStatus::Free),
            bounded: count(BoundStatus::Bounded),
            threshold: SUPPORT_THRESHOLD,
        }
    }
}
