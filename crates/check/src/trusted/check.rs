//! From problems and their solutions to two bounds each, and from those to whether the claims hold (the Theorem).

use super::big::Exact;
use super::duality::{Obstacle, dual, dual_point, primal};
use super::interval::{End, Interval, point};
use super::kernel::Kernel;
use super::problem::{Form, Part, Problem, Setting};
use super::vectors::{Vectors, Workers};

const INF: f64 = f64::INFINITY;

pub struct Bounds<T> {
    /// Its low end is at most the optimum.
    pub lower: Interval<T>,
    /// It holds P of the function.
    pub upper: Interval<T>,
    pub obstacle: Option<Obstacle>,
}

/// The bounds of each part. There are none if a lemma does not apply, or if the workers fail.
pub fn bounds<T: End>(all: &Setting, parts: &[&Part], by: &impl Workers) -> Option<Vec<Bounds<T>>> {
    let kernel = &all.kernel;
    all.samples.validate().and(kernel.validate()).ok()?;
    kernel.is_psd_by_construction().then_some(())?;
    let rows = &all.samples.rows;
    let phi = |i: usize| Vec::from_iter(rows[i].iter().map(|&(j, x)| (j, point(x))));
    let vectors = |part: &Part, beta: &[f64]| match kernel {
        Kernel::Linear => Vectors::of_features(&phi, part, beta, by),
        _ => Vectors::of_gram(all, part, beta, by),
    };
    parts.iter().map(|part| Bounds::of(part, vectors)).collect()
}

impl<T: End> Bounds<T> {
    /// `vectors` evaluates the part and a dual point in the space of a PSD kernel.
    pub fn of(part: &Part, vectors: impl Fn(&Part, &[f64]) -> Option<Vectors<T>>) -> Option<Self> {
        let problem = &part.problem;
        part.validate().ok()?;
        let beta = dual_point(part);
        let vectors = vectors(part, &beta.clone().unwrap_or(vec![0.0; problem.rows.len()]))?;
        let dual = beta.and_then(|beta| dual(problem, &beta, &vectors));
        let floor = point(if problem.is_negative() { -INF } else { 0.0 });
        let upper = part.function.as_ref().map(|_| primal(part, &vectors));
        Some(Self {
            lower: dual.as_ref().unwrap_or(&floor).max(&floor),
            upper: upper.unwrap_or(point(INF)),
            obstacle: dual.err(),
        })
    }

    /// Whether they prove every claim of the part.
    pub fn confirm(&self, part: &Part) -> bool {
        let lower = part.lower.unwrap_or(-INF);
        let upper = part.upper.unwrap_or(INF);
        let is_near = |gap: f64| is_within(&part.problem, lower, upper, gap);
        lower <= self.lower.to_f64().lo
            && self.upper.to_f64().hi <= upper
            && part.gap.is_none_or(is_near)
    }
}

/// Whether `upper` - `lower` is at most `gap` times the scale, exactly.
pub fn is_within(problem: &Problem, lower: f64, upper: f64, gap: f64) -> bool {
    let allowed = || scale(problem, lower, upper) * point(gap);
    let are_finite = lower.is_finite() && upper.is_finite();
    are_finite && (point(upper) - point(lower)).is_surely_at_most(&allowed())
}

/// What a gap is relative to. For least squares, that is the loss of the best constant, or of 0 without a bias.
pub fn scale(problem: &Problem, lower: f64, upper: f64) -> Interval<Exact> {
    let moment = |k: u32| problem.weighted(|i| point(problem.targets[i]).power(k));
    match problem.form {
        Form::LeastSquares if problem.has_bias => moment(2) - moment(1).square() / moment(0),
        Form::LeastSquares => moment(2),
        _ if problem.is_negative() => point(upper.max(0.0)) - point(lower),
        _ => point(upper),
    }
}
