//! The forms of a problem. With f = <w, phi> + b and row weights s_i that sum to l, each minimises |w|^2 / 2 plus
//!
//! ```text
//! soft margin    C sum s_i loss(y_i, f_i)
//! hard margin    nothing, subject to y_i f_i >= 1
//! nu-SVC         -nu l rho  +  sum s_i (rho - y_i f_i)+                    over rho too
//! nu-SVR         C (nu l epsilon  +  sum s_i (|y_i - f_i| - epsilon)+)     over epsilon >= 0 too
//! one-class      nu l b  +  sum s_i (-f_i)+
//! SVDD           b  +  sum s_i (K_ii / 2 - f_i)+ / (nu l)
//! ```
//!
//! except least squares, which minimises sum s_i (y_i - f_i)^2 alone. SVDD's objective is half of
//! R^2 + sum s_i (|phi_i - w|^2 - R^2)+ / (nu l), for the ball with the centre w and R^2 = 2 b + |w|^2.
//!
//! The forms with a nu are those of Schölkopf, Smola, Williamson and Bartlett 2000; Schölkopf, Platt, Shawe-Taylor,
//! Smola and Williamson 2001; and Tax and Duin 2004. They are scaled as in Chang and Lin 2011, section 2.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::Loss;
use crate::error::{Result, refuse};

/// What is minimised. Each form holds the parameters that it has, and no others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Form {
    /// The cost is finite.
    SoftMargin {
        loss: Loss,
        cost: f64,
        has_bias: bool,
    },
    HardMargin {
        has_bias: bool,
    },
    /// It has no dual, and only training poses it.
    LeastSquares {
        has_bias: bool,
    },
    NuSvc {
        nu: f64,
    },
    NuSvr {
        nu: f64,
        cost: f64,
    },
    OneClass {
        nu: f64,
    },
    Svdd {
        nu: f64,
    },
}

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

impl Form {
    /// The form that a loss has at this C, which may be infinite.
    pub(crate) fn at_cost(loss: Loss, cost: f64, has_bias: bool) -> Result<Self> {
        check_cost(cost)?;
        loss.check()?;
        Ok(match loss {
            _ if cost.is_finite() => Self::SoftMargin {
                loss,
                cost,
                has_bias,
            },
            Loss::Hinge | Loss::SquaredHinge => Self::HardMargin { has_bias },
            Loss::Squared => Self::LeastSquares { has_bias },
            _ => refuse!(
                "C = inf is the hard margin, which the {} loss does not have",
                loss.name()
            ),
        })
    }

    pub(crate) fn nu_svr(nu: f64, cost: f64) -> Result<Self> {
        check_cost(cost)?;
        if cost.is_infinite() {
            refuse!("{} needs a finite C", Kind::NuSvr);
        }
        Ok(Self::NuSvr { nu, cost })
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self {
            Self::SoftMargin { .. } | Self::HardMargin { .. } | Self::LeastSquares { .. } => {
                Kind::C
            }
            Self::NuSvc { .. } => Kind::NuSvc,
            Self::NuSvr { .. } => Kind::NuSvr,
            Self::OneClass { .. } => Kind::OneClass,
            Self::Svdd { .. } => Kind::Svdd,
        }
    }

    /// The shape of a row's loss. Under a nu, where it begins is part of the answer.
    #[inline]
    pub fn loss(self) -> Loss {
        match self {
            Self::SoftMargin { loss, .. } => loss,
            Self::LeastSquares { .. } => Loss::Squared,
            Self::NuSvr { .. } => Loss::EpsilonInsensitive(0.0),
            Self::HardMargin { .. }
            | Self::NuSvc { .. }
            | Self::OneClass { .. }
            | Self::Svdd { .. } => Loss::Hinge,
        }
    }

    pub fn nu(self) -> Option<f64> {
        match self {
            Self::NuSvc { nu }
            | Self::NuSvr { nu, .. }
            | Self::OneClass { nu }
            | Self::Svdd { nu } => Some(nu),
            Self::SoftMargin { .. } | Self::HardMargin { .. } | Self::LeastSquares { .. } => None,
        }
    }

    pub fn has_bias(self) -> bool {
        match self {
            Self::SoftMargin { has_bias, .. }
            | Self::HardMargin { has_bias }
            | Self::LeastSquares { has_bias } => has_bias,
            Self::NuSvc { .. } | Self::NuSvr { .. } | Self::OneClass { .. } | Self::Svdd { .. } => {
                true
            }
        }
    }
}

impl Kind {
    /// Whether it learns without labels.
    pub fn is_unsupervised(self) -> bool {
        matches!(self, Self::OneClass | Self::Svdd)
    }

    /// Whether it has a C to choose.
    pub fn takes_cost(self) -> bool {
        matches!(self, Self::C | Self::NuSvr)
    }

    /// Whether the optimum is -|w|^2 / 2, which is 0 where nu leaves no margin.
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

pub fn check_cost(cost: f64) -> Result<()> {
    if cost.is_nan() || cost <= 0.0 {
        refuse!("C must be above 0, but is {cost}");
    }
    Ok(())
}

pub fn check_nu(nu: f64) -> Result<()> {
    if !(nu > 0.0 && nu <= 1.0) {
        refuse!("nu must be above 0 and at most 1, but is {nu}");
    }
    Ok(())
}

/// The greatest nu of nu-SVC, in which each class must hold half of nu l. These are the classes' total weights.
pub(crate) fn greatest_nu([negative, positive]: [f64; 2]) -> f64 {
    2.0 * negative.min(positive) / (negative + positive)
}

pub(crate) fn check_nu_of_classes(nu: f64, classes: [f64; 2]) -> Result<()> {
    let greatest = greatest_nu(classes);
    // The f64 nearest to the greatest nu may be just above it, and stands for it.
    if nu > greatest * (1.0 + 4.0 * f64::EPSILON) {
        refuse!(
            [crate::OptionName::Nu.lower()]
            "nu = {nu} is impossible: the greatest possible nu is {greatest}, twice the smaller class's share \
             ({} of {})",
            classes[0].min(classes[1]),
            classes[0] + classes[1]
        );
    }
    Ok(())
}
