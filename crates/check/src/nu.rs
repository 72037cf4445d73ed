//! The problems with a nu. With row weights s_i that sum to l, and m = nu l, P is |w|^2 / 2 plus
//!
//! ```text
//! nu-svc      sum s_i (rho - y_i f_i)+  -  m rho              with m at most twice the weight of either class
//! nu-svr      C sum s_i (|y_i - f_i| - epsilon)+  +  C m epsilon
//! one-class   sum s_i (-f_i)+  +  m b
//! svdd        sum s_i (K_ii / 2 - f_i)+ / m  +  b
//! ```
//!
//! Each c (z)+ is at least alpha z for 0 <= alpha <= c. Then b, rho and epsilon drop out if the alphas have these sums:
//! m / 2 in each class; 0, and at most C m in magnitude; m; and 1. What is left is D as in `problem`, whose gain is
//! 0; sum y_i beta_i; 0; and sum beta_i K_ii / 2.
//!
//! Floats seldom have a sum such as m. But the caps add up to at least that sum, so if a point in the box misses its sums
//! by r in all, a feasible one is within r of it in the 1-norm. That one's |w| is greater by at most r max |phi_i|, and its
//! gain is less by at most r max K_ii / 2.

use std::fmt;

use serde::Deserialize;

use crate::file::Solution;
use crate::number::{End, Exact, Interval, point, sum};
use crate::problem::{Loss, Problem};
use crate::space::Vector;
use crate::{Error, require};

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    NuSvc,
    NuSvr,
    OneClass,
    Svdd,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::NuSvc => "nu-SVC",
            Self::NuSvr => "nu-SVR",
            Self::OneClass => "one-class",
            Self::Svdd => "SVDD",
        })
    }
}

/// A problem that has a kind and a nu.
#[derive(Clone, Copy)]
pub struct NuProblem<'a> {
    pub problem: &'a Problem,
    pub kind: Kind,
    pub nu: f64,
}

impl NuProblem<'_> {
    pub fn validate(self) -> Result<(), Error> {
        let Self { problem, kind, nu } = self;
        require!(nu > 0.0 && nu <= 1.0, "`nu` must be above 0 and at most 1");
        require!(problem.bias, "{kind} has a bias");
        if kind == Kind::NuSvr {
            require!(
                problem.loss == Loss::EpsilonInsensitive,
                "{kind} has the epsilon-insensitive loss"
            );
            return Ok(());
        }
        require!(
            problem.loss == Loss::Hinge && problem.cost == 1.0,
            "{kind} has the hinge loss, and `C` is 1"
        );
        if kind == Kind::NuSvc {
            let (stated, capped) = (
                self.weight_of::<Exact>(None) * point(nu),
                self.share::<Exact>(),
            );
            let is_possible = stated.at_most(&(capped * point(1.0 + 1e-14))) == Some(true);
            require!(
                is_possible,
                "`nu` is above twice the smaller class's share, so P has no least value"
            );
        } else {
            require!(
                problem.targets.iter().all(|&y| y == 1.0),
                "the targets of {kind} are all 1"
            );
        }
        Ok(())
    }

    /// Whether the optimum is at most 0, where that of every other problem is at least 0.
    pub fn is_negative(self) -> bool {
        matches!(self.kind, Kind::NuSvc | Kind::OneClass)
    }

    fn rows_of(self, class: Option<f64>) -> impl Iterator<Item = usize> {
        self.problem
            .counted()
            .filter(move |&i| class.is_none_or(|class| self.problem.targets[i] == class))
    }

    fn weight_of<T: End>(self, class: Option<f64>) -> Interval<T> {
        sum(self.rows_of(class).map(|i| point(self.problem.weight(i))))
    }

    /// m
    fn share<T: End>(self) -> Interval<T> {
        let caps = [-1.0, 1.0].map(|class| self.weight_of::<T>(Some(class)) * point(2.0));
        let caps = caps.iter().filter(|_| self.kind == Kind::NuSvc);
        caps.fold(self.weight_of(None) * point(self.nu), |share, cap| {
            -&(-&share).max(&-cap)
        })
    }

    /// P. `diagonal` gives K_ii.
    pub fn primal<T: End>(
        self,
        w: &Vector<T>,
        at: &Solution,
        diagonal: impl Fn(usize) -> Interval<T>,
    ) -> Interval<T> {
        let [bias, rho, epsilon] =
            [at.bias, at.rho, at.epsilon].map(|number| point::<T>(number.unwrap_or(0.0)));
        let beyond = |i: usize| {
            let (y, f) = (point(self.problem.targets[i]), &w.values[i] + &bias);
            match self.kind {
                Kind::NuSvc => &rho - y * f,
                Kind::NuSvr => (y - f).abs() - &epsilon,
                Kind::OneClass => -&f,
                Kind::Svdd => diagonal(i) * point(0.5) - f,
            }
        };
        let loss = sum(self
            .rows_of(None)
            .map(|i| beyond(i).positive_part() * point(self.problem.weight(i))));
        &w.squared_norm * point(0.5)
            + match self.kind {
                Kind::NuSvc => loss - self.share() * rho,
                Kind::NuSvr => (loss + self.share() * epsilon) * point(self.problem.cost),
                Kind::OneClass => loss + self.share() * bias,
                Kind::Svdd => loss / self.share() + bias,
            }
    }

    /// What a point must meet beside the box of its loss, decided exactly.
    pub fn check_point(self, beta: &[f64]) -> Result<(), String> {
        let (share, size) = (self.share::<Exact>(), |i: usize| {
            point::<Exact>(beta[i].abs())
        });
        let is_over =
            |i: &usize| (size(*i) * &share).at_most(&point(self.problem.weight(*i))) != Some(true);
        let mass = || sum(self.rows_of(None).map(size));
        match self.kind {
            Kind::Svdd => self
                .rows_of(None)
                .find(is_over)
                .map_or(Ok(()), |i| Err(format!("alpha[{i}] is outside its box"))),
            Kind::NuSvr if mass().at_most(&(&share * point(self.problem.cost))) != Some(true) => {
                Err("the alphas' magnitudes sum to more than C nu l".into())
            }
            _ => Ok(()),
        }
    }

    /// At most D of a feasible point near `beta`, whose vector is `w`. It is not for nu-SVR, whose point is feasible as it is.
    pub fn dual<T: End>(
        self,
        beta: &[f64],
        w: &Vector<T>,
        diagonal: impl Fn(usize) -> Interval<T>,
    ) -> Interval<T> {
        let miss = |class: f64, total: Interval<T>| {
            (sum(self.rows_of(Some(class)).map(|i| point(beta[i].abs()))) - total).abs()
        };
        let miss = match self.kind {
            Kind::NuSvc => {
                miss(1.0, self.share() * point(0.5)) + miss(-1.0, self.share() * point(0.5))
            }
            Kind::Svdd => miss(1.0, point(1.0)),
            _ => miss(1.0, self.share()),
        };
        let diagonal: Vec<(f64, Interval<T>)> =
            self.rows_of(None).map(|i| (beta[i], diagonal(i))).collect();
        let longest = diagonal
            .iter()
            .fold(Interval::ZERO, |longest, (_, own)| longest.max(own));
        let moved = &miss * longest.sqrt();
        let squared_norm = &w.squared_norm + (w.squared_norm.sqrt() * point(2.0) + &moved) * &moved;
        if self.kind != Kind::Svdd {
            return squared_norm * point(-0.5);
        }
        let gain = sum(diagonal.iter().map(|(beta, own)| own * point(*beta))) - miss * longest;
        ((gain - squared_norm) * point(0.5)).positive_part()
    }
}
