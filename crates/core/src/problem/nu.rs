//! The problems in which nu sets the share of margin errors (Schölkopf, Smola, Williamson and Bartlett 2000; Schölkopf,
//! Platt, Shawe-Taylor, Smola and Williamson 2001; Tax and Duin 2004), scaled as in Chang and Lin 2011, section 2.
//!
//! With f = <w, phi> + b, row weights s_i that sum to l, and m = nu l, each minimises |w|^2 / 2 plus
//!
//! ```text
//! nu-SVC      -m rho  +  sum s_i (rho - y_i f_i)+                     over rho too
//! nu-SVR       C (m epsilon  +  sum s_i (|y_i - f_i| - epsilon)+)     over epsilon >= 0 too
//! one-class    m b  +  sum s_i (-f_i)+
//! SVDD         b  +  sum s_i (K_ii / 2 - f_i)+ / m
//! ```
//!
//! The last is half of R^2 + sum s_i (|phi_i - w|^2 - R^2)+ / m, for the ball with the centre w and R^2 = 2 b + |w|^2.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Candidate, Function, Loss, Problem};
use crate::error::{Result, refuse};
use crate::gram::Gram;
use crate::numeric::{Ball, BallSum, sum};

/// Which of the SVM problems is posed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Any loss, weighed by C against the norm.
    #[default]
    C,
    /// Two classes, with the margin rho as a result.
    NuSvc,
    /// Regression, with the tube's epsilon as a result.
    NuSvr,
    /// The hyperplane that parts most rows from the origin.
    OneClass,
    /// The smallest ball that holds most rows.
    Svdd,
}

impl Kind {
    /// Whether it learns without labels.
    pub fn is_unsupervised(self) -> bool {
        matches!(self, Self::OneClass | Self::Svdd)
    }

    /// Whether the user gives a C.
    #[doc(hidden)]
    pub fn takes_cost(self) -> bool {
        matches!(self, Self::C | Self::NuSvr)
    }

    /// Whether the optimum is -|w|^2 / 2, which is 0 where nu leaves no margin.
    #[doc(hidden)]
    pub fn is_homogeneous(self) -> bool {
        matches!(self, Self::NuSvc | Self::OneClass)
    }
}

impl Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::C => "the C form",
            Self::NuSvc => "nu-SVC",
            Self::NuSvr => "nu-SVR",
            Self::OneClass => "the one-class SVM",
            Self::Svdd => "SVDD",
        })
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Nu {
    kind: Kind,
    nu: f64,
    share: Ball,
}

pub fn check_nu(nu: f64) -> Result<()> {
    if nu > 0.0 && nu <= 1.0 {
        Ok(())
    } else {
        refuse!("nu must be above 0 and at most 1, but is {nu}")
    }
}

/// Each class must hold half of nu l. These are the classes' total weights.
pub(crate) fn check_nu_of_classes(nu: f64, [negative, positive]: [f64; 2]) -> Result<()> {
    let (lighter, total) = (negative.min(positive), negative + positive);
    let greatest = 2.0 * lighter / total;
    if nu > greatest * (1.0 + 4.0 * f64::EPSILON) {
        refuse!(
            "nu = {nu} is impossible: the greatest possible nu is {greatest}, twice the smaller class's share \
             ({lighter} of {total}); pass a smaller nu, or balanced class weights"
        );
    }
    Ok(())
}

impl Problem {
    /// A problem of a kind that has a nu. Only nu-SVR reads `cost`, and a kind without labels has the targets 1.
    pub(crate) fn of_nu(
        gram: Arc<dyn Gram>,
        targets: Vec<f64>,
        weights: Option<Vec<f64>>,
        (kind, nu): (Kind, f64),
        cost: f64,
    ) -> Result<Self> {
        assert!(kind != Kind::C && gram.len() == targets.len());
        check_nu(nu)?;
        let (loss, cost) = if kind == Kind::NuSvr {
            (Loss::EpsilonInsensitive(0.0), cost)
        } else {
            (Loss::Hinge, 1.0)
        };
        let (weights, unsettled) = (
            weights.map(Arc::from),
            Some(Nu {
                kind,
                nu,
                share: Ball::default(),
            }),
        );
        let problem = Self {
            gram,
            targets: targets.into(),
            loss,
            cost,
            weights,
            has_bias: true,
            span: None,
            nu: unsettled,
        };
        let problem = problem.checked()?;
        let weight_of = |counts: &dyn Fn(f64) -> bool| {
            BallSum::of(
                (0..problem.len())
                    .filter(|&i| counts(problem.targets[i]))
                    .map(|i| problem.weight(i).into()),
            )
        };
        let mut share = weight_of(&|_| true) * nu;
        if !(1e-100..=1e100).contains(&share.mid) {
            refuse!(
                "nu times the total weight must be from 1e-100 to 1e100, but is {:e}",
                share.mid
            );
        }
        if kind == Kind::NuSvc {
            let classes = [-1.0, 1.0].map(|class| weight_of(&|y| y == class));
            check_nu_of_classes(nu, classes.map(|class| class.mid))?;
            // The f64 nearest to the greatest nu may be just above it, and stands for it.
            share = classes
                .iter()
                .fold(share, |share, &class| share.min(class * 2.0));
        }
        let cost = if kind == Kind::Svdd {
            1.0 / share.mid
        } else {
            cost
        };
        Self {
            cost,
            nu: Some(Nu { kind, nu, share }),
            ..problem
        }
        .checked()
    }

    /// Which problem it is.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.nu.map_or(Kind::C, |nu| nu.kind)
    }

    /// nu, which the C form does not have.
    pub fn nu(&self) -> Option<f64> {
        self.nu.map(|nu| nu.nu)
    }

    /// m = nu l, exactly. For nu-SVC it is at most twice the weight of either class.
    pub(crate) fn share(&self) -> Ball {
        self.nu.map_or(Ball::default(), |nu| nu.share)
    }

    /// An answer with LIBSVM's coefficients and bias, as an answer to this problem.
    ///
    /// LIBSVM divides those of nu-SVC by the margin rho. That is undone here, since the alphas must sum to nu l.
    /// For every other kind the two scales are one.
    pub fn from_libsvm_scale(&self, mut answer: Candidate) -> Candidate {
        let mass = answer
            .beta()
            .or(answer.coefficients())
            .map(|beta| sum(beta.iter().map(|beta| beta.abs())));
        let Some(rho) = mass
            .map(|mass| self.share().mid / mass)
            .filter(|rho| rho.is_normal())
        else {
            return answer;
        };
        if self.kind() == Kind::NuSvc {
            let function = answer
                .function
                .iter_mut()
                .flat_map(|(Function::Coefficients(all) | Function::Weights(all))| all);
            answer
                .beta
                .iter_mut()
                .flatten()
                .chain(function)
                .chain(&mut answer.bias)
                .for_each(|number| *number *= rho);
        }
        answer
    }
}
