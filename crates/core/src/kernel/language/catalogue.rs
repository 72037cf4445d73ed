//! The kernels that have a name, with their parameters and defaults.

use std::path::PathBuf;

use super::arguments::Arguments;
use super::token::Token;
use crate::error::{Error, Result, refuse};
use crate::kernel::custom::Custom;
use crate::kernel::text::{Affinity, Frequency, Words};

pub(super) const MAX_POWER: u32 = 1000;

#[rustfmt::skip]
pub(super) const NAMES: [&str; 22] = [
    "linear", "poly", "rbf", "laplacian", "cosine", "circle", "sigmoid", "precomputed",
    "circle_map", "cosine_map", "poly_map", "quadratic_map", "taylor_map",
    "bow", "semantic", "spectrum", "subsequence", "subset_tree", "wl",
    "exp", "normalize", "gaussian",
];

/// The gamma of exp(-gamma |x - z|^2).
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Width {
    Gamma(f64),
    /// Taken from the spread of the training rows.
    Scale,
}

/// A kernel that is not made of others.
#[derive(Debug, Clone, PartialEq)]
pub enum Base {
    Linear,
    Polynomial {
        degree: u32,
        gamma: f64,
        coef0: f64,
    },
    Rbf(Width),
    Laplacian {
        gamma: f64,
    },
    Cosine,
    Circle,
    Sigmoid {
        gamma: f64,
        coef0: f64,
    },
    Precomputed,
    PolynomialMap {
        degree: u32,
        gamma: f64,
        coef0: f64,
    },
    QuadraticMap,
    TaylorMap {
        gamma: f64,
        order: u32,
    },
    /// The bag of words; with affinities, the semantic kernel.
    Words(Words),
    Spectrum {
        length: usize,
    },
    Subsequence {
        length: usize,
        decay: f64,
    },
    SubsetTree {
        decay: f64,
    },
    WeisfeilerLehman {
        iterations: usize,
    },
    Custom(Custom),
}

/// What a kernel compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Vectors,
    Matrix,
    Texts,
    Graphs,
}

impl Input {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vectors => "vectors of numbers",
            Self::Matrix => "the rows of a Gram matrix",
            Self::Texts => "texts",
            Self::Graphs => "graphs",
        }
    }
}

impl Base {
    pub(super) fn named(name: &str, arguments: &mut Arguments) -> Result<Self> {
        Ok(match name {
            "linear" => Self::Linear,
            "poly" | "poly_map" => {
                let degree = arguments.whole("degree", 3, 1..=MAX_POWER)?;
                let gamma = arguments.positive("gamma", 1.0)?;
                let rule = "0 or above, or the kernel is not positive semi-definite";
                let coef0 = arguments.number("coef0", 1.0, rule, |coef0| coef0 >= 0.0)?;
                match name {
                    "poly" => Self::Polynomial {
                        degree,
                        gamma,
                        coef0,
                    },
                    _ => Self::PolynomialMap {
                        degree,
                        gamma,
                        coef0,
                    },
                }
            }
            "rbf"
                if matches!(
                    arguments.get("gamma"),
                    Some(Token::Name("scale") | Token::Quoted("scale"))
                ) =>
            {
                Self::Rbf(Width::Scale)
            }
            "rbf" => Self::Rbf(gamma_of(arguments)?.map_or(Width::Scale, Width::Gamma)),
            "laplacian" => Self::Laplacian {
                gamma: arguments.positive("gamma", 1.0)?,
            },
            "cosine" | "cosine_map" => Self::Cosine,
            "circle" | "circle_map" => Self::Circle,
            "sigmoid" => Self::Sigmoid {
                gamma: arguments.positive("gamma", 1.0)?,
                coef0: arguments.number("coef0", 0.0, "a number", f64::is_finite)?,
            },
            "precomputed" => Self::Precomputed,
            "quadratic_map" => Self::QuadraticMap,
            "taylor_map" => Self::TaylorMap {
                gamma: gamma_of(arguments)?.unwrap_or(1.0),
                order: arguments.whole("order", 4, 0..=MAX_POWER)?,
            },
            "bow" => Self::Words(words(arguments, None)?),
            "semantic" => {
                let affinity = match arguments.get("affinity") {
                    Some(Token::Quoted(path)) => Affinity::File(PathBuf::from(path)),
                    Some(_) => refuse!(
                        "affinity must be a file's path in quotes, as in affinity=\"terms.csv\""
                    ),
                    None => Affinity::Cooccurrence {
                        neighbours: arguments.whole("neighbours", 10, 0..=1000)? as usize,
                    },
                };
                Self::Words(words(arguments, Some(affinity))?)
            }
            "spectrum" => Self::Spectrum {
                length: arguments.whole("length", 3, 1..=100)? as usize,
            },
            "subsequence" => {
                let length = arguments.whole("length", 2, 1..=100)?;
                let decay = decay(arguments, 0.5)?;
                if decay.powi(2 * length as i32) < 1e-150 {
                    refuse!(
                        "a match weighs decay^(2 length), which underflows; raise decay or lower length"
                    );
                }
                Self::Subsequence {
                    length: length as usize,
                    decay,
                }
            }
            "subset_tree" => Self::SubsetTree {
                decay: decay(arguments, 0.4)?,
            },
            "wl" => Self::WeisfeilerLehman {
                iterations: arguments.whole("iterations", 3, 0..=100)? as usize,
            },
            _ => return Err(Error::unknown("kernel", name, &NAMES)),
        })
    }

    pub fn input(&self) -> Input {
        match self {
            Self::Precomputed => Input::Matrix,
            Self::Words(_)
            | Self::Spectrum { .. }
            | Self::Subsequence { .. }
            | Self::SubsetTree { .. } => Input::Texts,
            Self::WeisfeilerLehman { .. } => Input::Graphs,
            Self::Custom(Custom::Vectors(_)) => Input::Vectors,
            Self::Custom(Custom::Texts(_)) => Input::Texts,
            _ => Input::Vectors,
        }
    }
}

/// A Gaussian's width, which is written three ways: gamma = 1/c = 1/(2 sigma^2).
pub(super) fn gamma_of(arguments: &mut Arguments) -> Result<Option<f64>> {
    let given: Vec<&str> = ["gamma", "sigma", "c"]
        .into_iter()
        .filter(|name| arguments.get(name).is_some())
        .collect();
    let gamma = match given[..] {
        [] => return Ok(None),
        ["gamma"] => arguments.positive("gamma", 1.0)?,
        ["sigma"] => 0.5 / arguments.positive("sigma", 1.0)?.powi(2),
        ["c"] => 1.0 / arguments.positive("c", 1.0)?,
        _ => refuse!("give only one of gamma, sigma and c: gamma = 1/c = 1/(2 sigma^2)"),
    };
    if !gamma.is_normal() {
        refuse!("this width makes gamma {gamma:e}, which is out of range");
    }
    Ok(Some(gamma))
}

fn decay(arguments: &mut Arguments, default: f64) -> Result<f64> {
    arguments.number("decay", default, "above 0 and at most 1", |decay| {
        decay > 0.0 && decay <= 1.0
    })
}

fn words(arguments: &mut Arguments, affinity: Option<Affinity>) -> Result<Words> {
    let frequencies = [
        ("count", Frequency::Count),
        ("binary", Frequency::Binary),
        ("log", Frequency::Log),
    ];
    Ok(Words {
        frequency: arguments.choice("tf", &frequencies)?,
        idf: arguments.flag("idf", false)?,
        lowercase: arguments.flag("lowercase", true)?,
        affinity,
    })
}
