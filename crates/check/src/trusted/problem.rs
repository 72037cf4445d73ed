//! A problem with its solution and its claims, and what the lemmas ask of them. Every number is finite.

use std::collections::BTreeMap;

use super::big::Exact;
use super::interval::{End, Interval, point, sum};
use super::kernel::Kernel;
use super::rows::{Fault, Rows, require};

/// What the problems of a file share. `samples` is empty if only given leaves stand in the kernel.
pub struct Setting {
    pub len: usize,
    pub samples: Rows,
    pub kernel: Kernel,
}

/// The problems of the manual's table. `Squared` with an epsilon above 0 is its `squared-epsilon-insensitive`.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Hinge,
    SquaredHinge,
    Squared,
    EpsilonInsensitive,
    Huber,
    Quantile,
    HardMargin,
    LeastSquares,
    NuSvc,
    NuSvr,
    OneClass,
    Svdd,
}

use Form::*;

/// Each list has an entry for each of `rows`, which are places in the samples.
pub struct Problem {
    pub form: Form,
    /// 1 in a form that has no C.
    pub cost: f64,
    /// 1 in a form that has no nu.
    pub nu: f64,
    /// Each of these three is 0 in a form that does not have it.
    pub epsilon: f64,
    pub delta: f64,
    pub quantile: f64,
    pub has_bias: bool,
    pub rows: Vec<usize>,
    pub targets: Vec<f64>,
    pub weights: Vec<f64>,
}

/// w
pub enum Function {
    Coefficients(Vec<f64>),
    /// By the columns of the explicit features.
    Weights(BTreeMap<usize, f64>),
}

/// A problem, a solution, and the claims about them. What a solution does not have is 0.
pub struct Part {
    pub problem: Problem,
    pub function: Option<Function>,
    pub bias: f64,
    pub rho: f64,
    pub epsilon: f64,
    pub alpha: Option<Vec<f64>>,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    /// The gap to which it claims to be certified.
    pub gap: Option<f64>,
}

impl Problem {
    pub fn has_classes(&self) -> bool {
        [Hinge, SquaredHinge, HardMargin, NuSvc, OneClass, Svdd].contains(&self.form)
    }

    /// Whether the optimum is at most 0, where that of every other problem is at least 0 (Lemma 6).
    pub fn is_negative(&self) -> bool {
        matches!(self.form, NuSvc | OneClass)
    }

    /// The places of the rows with a weight above 0.
    pub fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&i| self.weights[i] > 0.0)
    }

    /// The sum of v_i term(i) over those rows.
    pub fn weighted<T: End>(&self, term: impl Fn(usize) -> Interval<T>) -> Interval<T> {
        sum(self.counted().map(|i| term(i) * point(self.weights[i])))
    }

    /// The sum of |values_i| over the rows with this target.
    pub fn mass<T: End>(&self, values: &[f64], target: f64) -> Interval<T> {
        let rows = self.counted().filter(|&i| self.targets[i] == target);
        sum(rows.map(|i| point(values[i].abs())))
    }

    fn nu_l<T: End>(&self) -> Interval<T> {
        sum(self.weights.iter().map(|&weight| point(weight))) * point(self.nu)
    }

    /// nu l, which for nu-SVC is cut to twice the weight of either class.
    pub fn m<T: End>(&self) -> Interval<T> {
        let cap = |class: f64| self.mass(&self.weights, class) * point(2.0);
        match self.form {
            NuSvc => self.nu_l().min(&cap(-1.0)).min(&cap(1.0)),
            _ => self.nu_l(),
        }
    }
}

impl Part {
    pub fn validate(&self) -> Result<(), Fault> {
        let problem = &self.problem;
        let Problem { form, nu, .. } = *problem;
        let [targets, weights] = [&problem.targets, &problem.weights];
        let mut lists = vec![targets, weights];
        lists.extend(&self.alpha);
        if let Some(Function::Coefficients(coefficients)) = &self.function {
            lists.push(coefficients);
        }
        let are_whole = lists.iter().all(|list| list.len() == problem.rows.len());
        require(are_whole, "a list lacks one entry for each row")?;
        require(problem.cost > 0.0, "`C` must be above 0")?;
        let has_none = matches!(form, NuSvc | OneClass | Svdd);
        require(!has_none || problem.cost == 1.0, "`C` is 1 for this kind")?;
        require(nu > 0.0 && nu <= 1.0, "`nu` must be above 0 and at most 1")?;
        let least = problem.epsilon.min(self.epsilon).min(problem.delta);
        require(least >= 0.0, "`epsilon` or `delta` is negative")?;
        let is_share = (0.0..=1.0).contains(&problem.quantile);
        require(is_share, "`quantile` must be from 0 to 1")?;
        require(weights.iter().all(|&v| v >= 0.0), "a weight is negative")?;
        require(problem.counted().count() > 0, "no row has a weight above 0")?;
        let are_signs = !problem.has_classes() || targets.iter().all(|y| y.abs() == 1.0);
        require(are_signs, "a hinge's targets are -1 and 1")?;
        let are_ones = !matches!(form, OneClass | Svdd) || targets.iter().all(|&y| y == 1.0);
        require(are_ones, "the targets of one-class and SVDD are all 1")?;
        let is_free = problem.has_bias || self.bias == 0.0;
        require(is_free, "the solution has a bias, but the problem has none")?;
        let most = || problem.m::<Exact>() * point(1.0 + 1e-14);
        let is_possible = form != NuSvc || problem.nu_l().is_surely_at_most(&most());
        require(is_possible, "`nu` is above twice the smaller class's share")
    }
}
