//! A kernel as a tree of closure rules over named kernels.

use std::fmt::{self, Display};

use super::catalogue::Base;
use super::token::Token;

/// Each `written` keeps the parameters that the user chose to give, so that reports show the user's own terms.
#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    /// A number, 0 or above.
    Constant(f64),
    Base {
        base: Base,
        written: String,
    },
    Sum(Vec<Expression>),
    Product(Vec<Expression>),
    Power(Box<Expression>, u32),
    Exp(Box<Expression>),
    Normalize(Box<Expression>),
    Gaussian {
        of: Box<Expression>,
        gamma: f64,
        written: String,
    },
}

impl Expression {
    /// The named kernels from left to right, each as it is written.
    pub fn bases(&self) -> Vec<(&Base, &str)> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Base { base, written } => vec![(base, written)],
            Self::Sum(parts) | Self::Product(parts) => parts.iter().flat_map(Self::bases).collect(),
            Self::Power(of, _)
            | Self::Exp(of)
            | Self::Normalize(of)
            | Self::Gaussian { of, .. } => of.bases(),
        }
    }

    /// Bit d is set if the kernel, as a polynomial in x, has terms of degree d. None if it is no polynomial of degree below 64.
    pub fn degrees(&self) -> Option<u64> {
        let product = |a: u64, b: u64| {
            (0..u64::BITS)
                .filter(|d| a >> d & 1 == 1)
                .try_fold(0, |set, d| b.checked_mul(1 << d).map(|more| set | more))
        };
        let power =
            |base: u64, degree: u32| (1..degree).try_fold(base, |set, _| product(set, base));
        match self {
            Self::Constant(_) => Some(0b1),
            Self::Base {
                base: Base::Linear, ..
            } => Some(0b10),
            Self::Base {
                base: Base::QuadraticMap,
                ..
            } => Some(0b110),
            Self::Base {
                base:
                    Base::Polynomial { degree, coef0, .. } | Base::PolynomialMap { degree, coef0, .. },
                ..
            } => power(0b10 | u64::from(*coef0 > 0.0), *degree),
            Self::Sum(parts) => parts
                .iter()
                .try_fold(0, |set, part| part.degrees().map(|more| set | more)),
            Self::Product(parts) => parts
                .iter()
                .try_fold(0b1, |set, part| product(set, part.degrees()?)),
            Self::Power(of, degree) => power(of.degrees()?, *degree),
            _ => None,
        }
    }

    fn precedence(&self) -> u8 {
        match self {
            Self::Sum(_) => 0,
            Self::Product(_) => 1,
            Self::Power(..) => 2,
            _ => 3,
        }
    }

    fn operand(&self, part: &Self) -> String {
        if part.precedence() <= self.precedence() {
            format!("({part})")
        } else {
            part.to_string()
        }
    }
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], by| {
            parts
                .iter()
                .map(|part| self.operand(part))
                .collect::<Vec<_>>()
                .join(by)
        };
        formatter.pad(&match self {
            Self::Constant(number) => Token::Number(*number).to_string(),
            Self::Base { written, .. } => written.clone(),
            Self::Sum(parts) => joined(parts, " + "),
            Self::Product(parts) => joined(parts, "*"),
            Self::Power(of, power) => format!("{}^{power}", self.operand(of)),
            Self::Exp(of) => format!("exp({of})"),
            Self::Normalize(of) => format!("normalize({of})"),
            Self::Gaussian { of, written, .. } if written.is_empty() => format!("gaussian({of})"),
            Self::Gaussian { of, written, .. } => format!("gaussian({of}, {written})"),
        })
    }
}
