//! One problem with its solution and its claims, from how a file writes it to what `trusted` takes.

use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::error::{Error, require};
use crate::trusted::problem::{Form, Function, Part, Problem};

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Loss {
    Hinge,
    SquaredHinge,
    Squared,
    EpsilonInsensitive,
    SquaredEpsilonInsensitive,
    Huber,
    Quantile,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    NuSvc,
    NuSvr,
    OneClass,
    Svdd,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenProblem {
    kind: Option<Kind>,
    nu: Option<f64>,
    loss: Loss,
    epsilon: Option<f64>,
    delta: Option<f64>,
    quantile: Option<f64>,
    /// None for "inf".
    #[serde(rename = "C", deserialize_with = "number_or_inf")]
    cost: Option<f64>,
    bias: bool,
    targets: Vec<f64>,
    weights: Option<Vec<f64>>,
}

fn number_or_inf<'a, D: Deserializer<'a>>(json: D) -> Result<Option<f64>, D::Error> {
    match Value::deserialize(json)? {
        Value::Number(cost) if cost.as_f64().is_some() => Ok(cost.as_f64()),
        text if text == "inf" => Ok(None),
        _ => Err(de::Error::custom("`C` must be a number or \"inf\"")),
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields)]
pub struct Solution {
    bias: Option<f64>,
    alpha: Option<Vec<f64>>,
    coefficients: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    weight_columns: Option<Vec<usize>>,
    rho: Option<f64>,
    epsilon: Option<f64>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Certified,
    Uncertified,
    NotSeparable,
    NotPsd,
    Failed,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenPart {
    pub name: String,
    pub rows: Vec<usize>,
    pub problem: WrittenProblem,
    pub solution: Option<Solution>,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub verdict: Option<Verdict>,
    pub gap: Option<f64>,
    pub feasibility_factor: Option<f64>,
    #[expect(dead_code, reason = "it is only allowed here")]
    pub labels: Option<IgnoredAny>,
}

fn rises_below(indices: &[usize], end: usize) -> bool {
    indices.is_sorted_by(|a, b| a < b) && indices.last().is_none_or(|&last| last < end)
}

impl WrittenProblem {
    /// Refuses a problem that a file of this version cannot have.
    pub fn check_version(&self, version: u64) -> Result<(), Error> {
        require!(
            version >= 2 || self.kind.is_none(),
            "a problem with a `kind` needs version 2"
        );
        let is_later = matches!(
            self.loss,
            Loss::SquaredEpsilonInsensitive | Loss::Huber | Loss::Quantile
        );
        require!(version >= 3 || !is_later, "this `loss` needs version 3");
        Ok(())
    }

    fn form(&self) -> Result<Form, Error> {
        let has_tube = matches!(
            self.loss,
            Loss::EpsilonInsensitive | Loss::SquaredEpsilonInsensitive
        );
        require!(
            self.kind.is_some() == self.nu.is_some(),
            "`kind` and `nu` go together"
        );
        require!(
            self.bias || self.nu.is_none(),
            "a problem with a `nu` has a bias"
        );
        require!(
            self.epsilon.is_some() == (has_tube && self.nu.is_none()),
            "`epsilon` goes with the epsilon-insensitive losses, and only with them; with a `nu` it is in the solution"
        );
        require!(
            self.delta.is_some() == (self.loss == Loss::Huber),
            "`delta` goes with the Huber loss, and only with it"
        );
        require!(
            self.quantile.is_some() == (self.loss == Loss::Quantile),
            "`quantile` goes with the quantile loss, and only with it"
        );
        let fault = match (self.kind, self.loss, self.cost) {
            (None, Loss::Hinge | Loss::SquaredHinge, None) => return Ok(Form::HardMargin),
            (None, Loss::Squared, None) => return Ok(Form::LeastSquares),
            (None | Some(Kind::NuSvr), _, None) => "`C` must be finite with this loss",
            (None, Loss::Hinge, _) => return Ok(Form::Hinge),
            (None, Loss::SquaredHinge, _) => return Ok(Form::SquaredHinge),
            (None, Loss::Squared | Loss::SquaredEpsilonInsensitive, _) => return Ok(Form::Squared),
            (None, Loss::Huber, _) => return Ok(Form::Huber),
            (None, Loss::Quantile, _) => return Ok(Form::Quantile),
            (None, Loss::EpsilonInsensitive, _) => return Ok(Form::EpsilonInsensitive),
            (Some(Kind::NuSvr), Loss::EpsilonInsensitive, _) => return Ok(Form::NuSvr),
            (Some(Kind::NuSvr), ..) => "nu-SVR has the epsilon-insensitive loss",
            (Some(Kind::NuSvc), Loss::Hinge, Some(1.0)) => return Ok(Form::NuSvc),
            (Some(Kind::OneClass), Loss::Hinge, Some(1.0)) => return Ok(Form::OneClass),
            (Some(Kind::Svdd), Loss::Hinge, Some(1.0)) => return Ok(Form::Svdd),
            (Some(_), ..) => "this `kind` has the hinge loss, and `C` is 1",
        };
        Err(Error::new(fault))
    }
}

impl Solution {
    /// `features` is the number of the kernel's explicit features, if it has any.
    fn take_function(&mut self, features: Option<usize>) -> Result<Option<Function>, Error> {
        let Some(weights) = self.weights.take() else {
            require!(
                self.weight_columns.is_none(),
                "`weight_columns` needs `weights`"
            );
            return Ok(self.coefficients.take().map(Function::Coefficients));
        };
        require!(
            self.coefficients.is_none(),
            "both `weights` and `coefficients` are given"
        );
        let width = features
            .ok_or_else(|| Error::new("`weights` needs a kernel with explicit features"))?;
        let count = self.weight_columns.as_ref().map_or(width, Vec::len);
        require!(
            weights.len() == count,
            "`weights` has {} entries for {count} features",
            weights.len()
        );
        let columns = self
            .weight_columns
            .take()
            .unwrap_or_else(|| (0..width).collect());
        require!(
            rises_below(&columns, width),
            "`weight_columns` must rise, and be below {width}"
        );
        Ok(Some(Function::Weights(
            columns.into_iter().zip(weights).collect(),
        )))
    }
}

impl WrittenPart {
    pub fn read(self, samples: usize, features: Option<usize>) -> Result<Part, Error> {
        let mut solution = self.solution.unwrap_or_default();
        let mut sorted = self.rows.clone();
        sorted.sort_unstable();
        let rows = sorted.len();
        require!(rows > 0, "there are no rows");
        require!(
            rises_below(&sorted, samples),
            "`rows` must be distinct, and below {samples}"
        );
        for (name, list) in [
            ("targets", Some(&self.problem.targets)),
            ("problem.weights", self.problem.weights.as_ref()),
            ("alpha", solution.alpha.as_ref()),
            ("coefficients", solution.coefficients.as_ref()),
        ] {
            let len = list.map_or(rows, Vec::len);
            require!(len == rows, "`{name}` has {len} entries for {rows} rows");
        }
        let form = self.problem.form()?;
        let function = solution.take_function(features)?;
        require!(
            function.is_some() || self.upper.is_none(),
            "`upper` needs a function"
        );
        require!(
            solution.alpha.is_none() || form != Form::LeastSquares,
            "least squares has no `alpha`"
        );
        require!(
            solution.rho.is_some() == (form == Form::NuSvc && function.is_some()),
            "`solution.rho` goes with a function for nu-SVC, and only with it"
        );
        require!(
            solution.epsilon.is_some() == (form == Form::NuSvr && function.is_some()),
            "`solution.epsilon` goes with a function for nu-SVR, and only with it"
        );
        require!(
            self.feasibility_factor
                .is_none_or(|factor| factor >= 1.0 && form == Form::HardMargin),
            "`feasibility_factor` goes only with a hard margin, and is 1 or above"
        );
        let is_certified = self.verdict == Some(Verdict::Certified);
        require!(
            self.gap.is_some() || !is_certified,
            "`certified` needs a `gap`"
        );
        require!(self.gap.unwrap_or(0.0) >= 0.0, "`gap` is negative");
        let part = Part {
            problem: Problem {
                form,
                cost: self.problem.cost.unwrap_or(1.0),
                nu: self.problem.nu.unwrap_or(1.0),
                epsilon: self.problem.epsilon.unwrap_or(0.0),
                delta: self.problem.delta.unwrap_or(0.0),
                quantile: self.problem.quantile.unwrap_or(0.0),
                has_bias: self.problem.bias,
                rows: self.rows,
                targets: self.problem.targets,
                weights: self.problem.weights.unwrap_or_else(|| vec![1.0; rows]),
            },
            function,
            bias: solution.bias.unwrap_or(0.0),
            rho: solution.rho.unwrap_or(0.0),
            epsilon: solution.epsilon.unwrap_or(0.0),
            alpha: solution.alpha,
            lower: self.lower,
            upper: self.upper,
            gap: if is_certified { self.gap } else { None },
        };
        part.validate().map_err(Error::new)?;
        Ok(part)
    }
}
