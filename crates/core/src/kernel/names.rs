//! A name for each explicit feature. Where the feature has a formula, the name is that, such as `√2·x1·x2`.
//!
//! The columns are laid out as `algebra` and `vector::features` lay them out.

use super::fitted::{FittedKernel, Learned};
use super::language::{Base, Expression};
use super::vector::monomials;

type Namer<'a> = Box<dyn Fn(usize) -> String + 'a>;

/// The kernel scale x.z + offset, over the features that `name` names. A constant has none.
struct Affine<'a> {
    name: Option<Namer<'a>>,
    scale: f64,
    offset: f64,
}

impl FittedKernel {
    /// Names each column of the explicit features, given the names of the samples' own columns.
    pub fn feature_namer<'a>(&'a self, input: &'a dyn Fn(usize) -> String) -> Option<Namer<'a>> {
        Affine::of(&self.kernel().expression, &mut self.learned.iter(), input)?.into_namer()
    }
}

impl<'a> Affine<'a> {
    fn linear(name: impl Fn(usize) -> String + 'a) -> Self {
        Self {
            name: Some(Box::new(name)),
            scale: 1.0,
            offset: 0.0,
        }
    }

    fn constant(offset: f64) -> Self {
        Self {
            name: None,
            scale: 0.0,
            offset,
        }
    }

    fn of(
        expression: &'a Expression,
        learned: &mut std::slice::Iter<'a, Learned>,
        input: &'a dyn Fn(usize) -> String,
    ) -> Option<Self> {
        let mut each = |parts: &'a [Expression]| -> Option<Vec<Self>> {
            parts
                .iter()
                .map(|part| Self::of(part, learned, input))
                .collect()
        };
        match expression {
            Expression::Constant(value) => Some(Self::constant(*value)),
            Expression::Sum(parts) => Some(Self::sum(each(parts)?)),
            Expression::Product(parts) => each(parts)?
                .into_iter()
                .try_fold(Self::constant(1.0), Self::times),
            Expression::Power(of, 1) => Self::of(of, learned, input),
            Expression::Power(of, degree) => Some(Self::constant(
                Self::of(of, learned, input)?
                    .value()?
                    .powf((*degree).into()),
            )),
            Expression::Exp(of) => {
                Some(Self::constant(Self::of(of, learned, input)?.value()?.exp()))
            }
            Expression::Normalize(of) => {
                let name = Self::of(of, learned, input)?.into_namer()?;
                Some(Self::linear(move |j| format!("{}/|φ|", name(j))))
            }
            Expression::Gaussian { .. } => None,
            Expression::Base { base, .. } => Self::base(base, learned.next()?, input),
        }
    }

    fn base(base: &Base, learned: &'a Learned, input: &'a dyn Fn(usize) -> String) -> Option<Self> {
        let listed =
            |names: &'a [String]| Self::linear(move |j| names.get(j).cloned().unwrap_or_default());
        Some(match (base, learned) {
            (Base::Linear, _) => Self::linear(input),
            (Base::Cosine, _) => Self::linear(move |j| format!("{}/|x|", input(j))),
            (Base::Circle, &Learned::Width(width)) => Self::linear(move |j| {
                if j == width as usize {
                    "|x|²".into()
                } else {
                    input(j)
                }
            }),
            (
                &Base::PolynomialMap {
                    degree,
                    gamma,
                    coef0,
                },
                _,
            ) => Self::linear(move |j| {
                let powers = monomials::powers(j, degree as usize);
                let weight = |&(variable, power): &(usize, usize)| {
                    (if variable == 0 { coef0 } else { gamma }).powi(power as i32)
                        / factorial(power)
                };
                let square =
                    factorial(degree as usize) * powers.iter().map(weight).product::<f64>();
                times_root(square, monomial(&powers, input))
            }),
            (Base::QuadraticMap, _) => {
                Self::linear(move |j| monomial(&monomials::powers(j + 1, 2), input))
            }
            (&Base::TaylorMap { gamma, order }, _) => Self::linear(move |j| {
                let powers = monomials::powers(j, order as usize);
                let proper = powers.iter().filter(|(variable, _)| *variable > 0);
                let square = proper
                    .map(|&(_, power)| (2.0 * gamma).powi(power as i32) / factorial(power))
                    .product();
                product(
                    times_root(square, monomial(&powers, input)),
                    format!("exp(-{}|x|²)", short(gamma)),
                )
            }),
            (_, Learned::Vocabulary(vocabulary)) => listed(vocabulary.terms()),
            (_, Learned::Substrings(substrings)) => listed(substrings),
            (_, Learned::NodeLabels(_)) => Self::linear(|j| format!("subtree pattern {}", j + 1)),
            _ => return None,
        })
    }

    fn value(self) -> Option<f64> {
        self.name.is_none().then_some(self.offset)
    }

    fn times(self, other: Self) -> Option<Self> {
        let (factor, rest) = if self.name.is_none() {
            (self.offset, other)
        } else {
            (other.value()?, self)
        };
        Some(Self {
            scale: factor * rest.scale,
            offset: factor * rest.offset,
            ..rest
        })
    }

    fn sum(parts: Vec<Self>) -> Self {
        let offset = parts.iter().map(|part| part.offset).sum();
        let mut parts: Vec<(Namer, f64)> = parts
            .into_iter()
            .filter_map(|part| Some((part.name?, part.scale)))
            .collect();
        if parts.len() < 2 {
            return parts
                .pop()
                .map_or(Self::constant(offset), |(name, scale)| Self {
                    name: Some(name),
                    scale,
                    offset,
                });
        }
        let in_turns = move |j: usize| {
            let (name, scale) = &parts[j % parts.len()];
            times_root(*scale, name(j / parts.len()))
        };
        Self {
            offset,
            ..Self::linear(in_turns)
        }
    }

    fn into_namer(self) -> Option<Namer<'a>> {
        let name = self.name?;
        let scale = self.scale;
        let offset = self.offset;
        Some(Box::new(move |j| {
            match j.checked_sub(usize::from(offset > 0.0)) {
                Some(j) => times_root(scale, name(j)),
                None => times_root(offset, "1".into()),
            }
        }))
    }
}

fn factorial(n: usize) -> f64 {
    (1..=n).map(|k| k as f64).product()
}

/// Variable 0 is the constant.
fn monomial(powers: &[(usize, usize)], input: &dyn Fn(usize) -> String) -> String {
    let factor = |&(variable, power): &(usize, usize)| match power {
        1 => input(variable - 1),
        2 => input(variable - 1) + "²",
        3 => input(variable - 1) + "³",
        _ => format!("{}^{power}", input(variable - 1)),
    };
    powers
        .iter()
        .filter(|(variable, _)| *variable > 0)
        .map(factor)
        .fold("1".into(), product)
}

fn product(first: String, second: String) -> String {
    match (first.as_str(), second.as_str()) {
        ("1", _) => second,
        (_, "1") => first,
        _ => format!("{first}·{second}"),
    }
}

fn times_root(square: f64, name: String) -> String {
    let [root, square] = [square.sqrt(), square].map(short);
    product(
        if root.len() <= square.len() {
            root
        } else {
            format!("√{square}")
        },
        name,
    )
}

/// To six digits.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e6).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
