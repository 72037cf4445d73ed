//! The KKT conditions, without thresholds. For a feasible dual point
//!
//! ```text
//! P - D = |w - w(beta)|^2 / 2 + sum_i slackness_i
//! ```
//!
//! exactly, and no term is negative. The first is stationarity, and the others are each point's
//! complementary slackness. Divided by the gap's own scale, P in the C form, one tolerance serves every C.

use serde::Serialize;

use super::bounds::{Bounds, Primal};
use super::conjugate::{domain, slackness};
use super::nu;
use super::repair::Repair;
use crate::numeric::sum;
use crate::problem::Problem;

const WORST_POINTS: usize = 5;
const SUPPORT_THRESHOLD: f64 = 1e-6;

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

/// How infeasible the answer was, before anything was mended.
pub(super) struct Violations {
    primal: f64,
    of_box: f64,
    of_equality: f64,
}

impl Violations {
    pub fn of(problem: &Problem, as_given: &Primal, repaired: &Repair) -> Self {
        let primal = if problem.is_hard_margin() {
            (1.0 - as_given.least_margin(problem).0).max(0.0)
        } else {
            0.0
        };
        Self {
            primal,
            of_box: repaired.box_violation,
            of_equality: repaired.equality_violation,
        }
    }
}

impl Kkt {
    /// `values` are the decision values.
    pub(super) fn of(
        problem: &Problem,
        bounds @ Bounds { primal, dual, .. }: &Bounds,
        violations: Violations,
        values: &[f64],
    ) -> Self {
        let (scale, beta) = (
            Some(bounds.scale())
                .filter(|scale| scale.is_normal())
                .unwrap_or(1.0),
            &dual.point.beta,
        );
        let (mut slack, of_no_row) = match problem.nu() {
            Some(_) => nu::slackness(problem, primal, beta),
            None => (
                (0..problem.len())
                    .map(|i| slackness(problem, i, beta[i], values[i]))
                    .collect(),
                0.0,
            ),
        };
        slack.iter_mut().for_each(|slack| *slack /= scale);
        Self {
            stationarity: primal.evaluated.squared_distance(&dual.evaluated).mid / 2.0 / scale,
            complementary_slackness: sum(slack.iter().copied()) + of_no_row / scale,
            primal_violation: violations.primal,
            box_violation: violations.of_box,
            equality_violation: violations.of_equality,
            worst_points: worst_points(problem, beta, values, &slack),
        }
    }
}

fn worst_points(problem: &Problem, beta: &[f64], values: &[f64], slack: &[f64]) -> Vec<WorstPoint> {
    let mut worst: Vec<usize> = Vec::new();
    for i in (0..slack.len()).filter(|&i| slack[i] > 0.0) {
        worst.insert(worst.partition_point(|&other| slack[other] >= slack[i]), i);
        worst.truncate(WORST_POINTS);
    }
    let describe = |i: usize| {
        let y = problem.targets()[i];
        let (alpha, margin) = if problem.loss().is_of_margin() {
            (beta[i].abs(), y * values[i])
        } else {
            (beta[i], y - values[i])
        };
        WorstPoint {
            row: i + 1,
            alpha,
            margin,
            slackness: slack[i],
        }
    };
    worst.into_iter().map(describe).collect()
}

/// Where a dual coefficient stands in its box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Standing {
    Zero,
    Free,
    Bounded,
}

pub fn standings(problem: &Problem, beta: &[f64]) -> Vec<Standing> {
    let largest = beta.iter().map(|beta| beta.abs()).fold(0.0, f64::max);
    let standing = |(i, &beta): (usize, &f64)| {
        let (lo, hi) = domain(problem, i);
        let bound = if beta > 0.0 { hi } else { -lo };
        match beta.abs() {
            size if size <= SUPPORT_THRESHOLD * largest.min(bound) => Standing::Zero,
            size if size >= (1.0 - SUPPORT_THRESHOLD) * bound => Standing::Bounded,
            _ => Standing::Free,
        }
    };
    beta.iter().enumerate().map(standing).collect()
}

pub(super) fn support(problem: &Problem, beta: &[f64]) -> Support {
    let standings = standings(problem, beta);
    let count = |kind| {
        standings
            .iter()
            .filter(|&&standing| standing == kind)
            .count()
    };
    Support {
        free: count(Standing::Free),
        bounded: count(Standing::Bounded),
        threshold: SUPPORT_THRESHOLD,
    }
}
