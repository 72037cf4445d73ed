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
            Self::Power(of, _) | Self::Exp(of) | Self::Normalize(of) | Self::Gaussian { of, .. } => of.bases(),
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
        if part.precedence() <= self.precedence() { format!("({part})") } else { part.to_string() }
    }
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: &[Self], by| parts.iter().map(|part| self.operand(part)).collect::<Vec<_>>().join(by);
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
