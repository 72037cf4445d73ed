//! All that depends on the loss: P of a function, and the bound that a dual point gives.
//!
//! In its box, each beta_i has C_i loss(y_i, f) >= gain_i(beta_i) - beta_i f for every f. Sum that over the rows, and add
//! |w|^2 / 2. The bias drops out if sum beta_i = 0, and the least over w of what is left is
//!
//! ```text
//! D(beta) = sum gain_i(beta_i) - |sum beta_i phi(x_i)|^2 / 2  <=  optimum
//! ```

use std::fmt;

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::file::Solution;
use crate::nu::{Kind, NuProblem};
use crate::number::{End, Exact, Interval, Round, point, sum};
use crate::space::Vector;
use crate::{Error, require};

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    Hinge,
    SquaredHinge,
    Squared,
    EpsilonInsensitive,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Problem {
    pub kind: Option<Kind>,
    nu: Option<f64>,
    pub loss: Loss,
    epsilon: Option<f64>,
    #[serde(rename = "C", deserialize_with = "number_or_inf")]
    pub cost: f64,
    pub bias: bool,
    pub targets: Vec<f64>,
    pub weights: Option<Vec<f64>>,
}

fn number_or_inf<'a, D: Deserializer<'a>>(json: D) -> Result<f64, D::Error> {
    match Value::deserialize(json)? {
        text if text == "inf" => Ok(f64::INFINITY),
        other => other
            .as_f64()
            .ok_or_else(|| de::Error::custom("`C` must be a number or \"inf\"")),
    }
}

/// A point in the box. It is feasible as it stands, or once its sum is taken off any one of the `movable` entries.
pub struct DualPoint {
    pub beta: Vec<f64>,
    movable: Option<Vec<usize>>,
}

impl Problem {
    pub fn validate(&self) -> Result<(), Error> {
        let has_tube = self.loss == Loss::EpsilonInsensitive;
        require!(self.cost > 0.0, "`C` must be above 0");
        require!(
            self.cost.is_finite() || !has_tube,
            "`C` must be finite with the epsilon-insensitive loss"
        );
        require!(
            self.epsilon.is_some() == (has_tube && self.nu.is_none()),
            "`epsilon` goes with the epsilon-insensitive loss, and only with it; with a `nu` it is in the solution"
        );
        require!(self.epsilon.unwrap_or(0.0) >= 0.0, "`epsilon` is negative");
        require!(
            self.weights.iter().flatten().all(|&weight| weight >= 0.0),
            "a row's weight is negative"
        );
        require!(
            self.counted().next().is_some(),
            "no row has a weight above 0"
        );
        require!(
            !self.is_of_margin() || self.targets.iter().all(|y| y.abs() == 1.0),
            "a hinge's targets are -1 and 1"
        );
        require!(
            self.kind.is_some() == self.nu.is_some(),
            "`kind` and `nu` go together"
        );
        self.with_nu().map_or(Ok(()), NuProblem::validate)
    }

    fn with_nu(&self) -> Option<NuProblem<'_>> {
        self.kind.zip(self.nu).map(|(kind, nu)| NuProblem {
            problem: self,
            kind,
            nu,
        })
    }

    /// What bounds the optimum from below without a dual point.
    pub fn floor(&self) -> Option<f64> {
        (!self.with_nu().is_some_and(NuProblem::is_negative)).then_some(0.0)
    }

    fn is_of_margin(&self) -> bool {
        matches!(self.loss, Loss::Hinge | Loss::SquaredHinge)
    }

    pub fn is_hard_margin(&self) -> bool {
        self.cost.is_infinite() && self.is_of_margin()
    }

    pub fn is_least_squares(&self) -> bool {
        self.cost.is_infinite() && self.loss == Loss::Squared
    }

    pub fn weight(&self, i: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[i])
    }

    /// The rows with a weight above 0.
    pub fn counted(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|&i| self.weight(i) > 0.0)
    }

    /// C_i, for a finite C.
    fn cost_of<T: End>(&self, i: usize) -> Interval<T> {
        point(self.cost) * point(self.weight(i))
    }

    fn loss<T: End>(&self, i: usize, f: Interval<T>) -> Interval<T> {
        let y = self.targets[i];
        let residual = point(y) - f;
        // 1 - y f is y (y - f), as y is -1 or 1.
        let hinge = || {
            if y > 0.0 {
                residual.positive_part()
            } else {
                (-&residual).positive_part()
            }
        };
        match self.loss {
            Loss::Hinge => hinge(),
            Loss::SquaredHinge => hinge().square(),
            Loss::Squared => residual.square(),
            Loss::EpsilonInsensitive => {
                (residual.abs() - point(self.epsilon.unwrap_or(0.0))).positive_part()
            }
        }
    }

    /// P(w, bias). Both ends are infinite where a hard margin is surely missed.
    pub fn primal<T: End>(
        &self,
        w: &Vector<T>,
        at: &Solution,
        diagonal: impl Fn(usize) -> Interval<T>,
    ) -> Interval<T> {
        if let Some(problem) = self.with_nu() {
            return problem.primal(w, at, diagonal);
        }
        let bias = at.bias.unwrap_or(0.0);
        let loss = sum(self
            .counted()
            .map(|i| self.loss(i, &w.values[i] + point(bias)) * point(self.weight(i))));
        let penalty = &w.squared_norm * point(0.5);
        match self.is_hard_margin() {
            false if self.is_least_squares() => loss,
            false => penalty + loss * point(self.cost),
            true if loss.is_zero() => penalty,
            true if loss.is_positive() => point(f64::INFINITY),
            true => Interval {
                hi: T::from_f64(f64::INFINITY),
                ..penalty
            },
        }
    }

    fn is_in_box(&self, i: usize, beta: f64) -> bool {
        let is_capped =
            self.cost.is_finite() && matches!(self.loss, Loss::Hinge | Loss::EpsilonInsensitive);
        let is_capped = is_capped && self.kind != Some(Kind::Svdd);
        let is_short =
            || !is_capped || point::<Exact>(beta.abs()).at_most(&self.cost_of(i)) == Some(true);
        beta == 0.0
            || (self.weight(i) > 0.0
                && (!self.is_of_margin() || beta * self.targets[i] > 0.0)
                && is_short())
    }

    /// Decides feasibility exactly, and says why if there is none. A box holds 0, so a move towards 0 stays in it.
    pub fn dual_point(&self, alpha: Option<&[f64]>) -> Result<DualPoint, String> {
        let signed = |(alpha, y): (&f64, &f64)| {
            if self.is_of_margin() {
                alpha * y
            } else {
                *alpha
            }
        };
        let beta: Vec<f64> = alpha
            .ok_or("there is no dual point")?
            .iter()
            .zip(&self.targets)
            .map(signed)
            .collect();
        if let Some(i) = (0..beta.len()).find(|&i| !self.is_in_box(i, beta[i])) {
            return Err(format!("alpha[{i}] is outside its box"));
        }
        self.with_nu()
            .map_or(Ok(()), |problem| problem.check_point(&beta))?;
        let excess = sum(beta.iter().map(|&entry| point::<Exact>(entry))).to_f64();
        if !self.bias || excess.is_zero() || self.with_other_sums().is_some() {
            return Ok(DualPoint {
                beta,
                movable: None,
            });
        }
        let absorbs =
            |b: f64| (0.0 <= excess.lo && excess.hi <= b) || (b <= excess.lo && excess.hi <= 0.0);
        let movable: Vec<usize> = (0..beta.len()).filter(|&j| absorbs(beta[j])).collect();
        if movable.is_empty() {
            return Err(format!(
                "the dual point misses its equality by {:e}, which no one entry can take",
                excess.hi
            ));
        }
        Ok(DualPoint {
            beta,
            movable: Some(movable),
        })
    }

    /// Of the problems with a nu, only nu-SVR has the one equality sum beta_i = 0, and so the dual of its loss at epsilon = 0.
    fn with_other_sums(&self) -> Option<NuProblem<'_>> {
        self.with_nu().filter(|problem| problem.kind != Kind::NuSvr)
    }

    fn gain<T: End>(&self, i: usize, beta: Interval<T>) -> Interval<T> {
        let linear = &beta * point(self.targets[i]);
        match self.loss {
            Loss::EpsilonInsensitive => linear - beta.abs() * point(self.epsilon.unwrap_or(0.0)),
            Loss::SquaredHinge | Loss::Squared if self.cost.is_finite() => {
                linear - beta.square() / (self.cost_of(i) * point(4.0))
            }
            _ => linear,
        }
    }

    /// The best bound among the feasible points. `w` is sum beta_i phi(x_i), and `diagonal` gives K_jj.
    pub fn dual<T: End>(
        &self,
        at: &DualPoint,
        w: &Vector<T>,
        diagonal: impl Fn(usize) -> Interval<T>,
    ) -> Interval<T> {
        if let Some(problem) = self.with_other_sums() {
            return problem.dual(&at.beta, w, diagonal);
        }
        let beta = |i: usize| point(at.beta[i]);
        let gain = sum(self.counted().map(|i| self.gain(i, beta(i))));
        let Some(movable) = &at.movable else {
            return self.bound(gain, w.squared_norm.clone()).positive_part();
        };
        let excess = sum(self.counted().map(beta));
        let moved = |&j: &usize| {
            let gain = &gain + (self.gain(j, beta(j) - &excess) - self.gain(j, beta(j)));
            self.bound(
                gain,
                &w.squared_norm
                    + (excess.square() * diagonal(j) - &excess * &w.values[j] * point(2.0)),
            )
        };
        movable
            .iter()
            .map(moved)
            .fold(Interval::ZERO, |best, next| best.max(&next))
    }

    /// D. Every multiple t >= 0 of a hard margin's point is feasible, and gives t gain - t^2 squared_norm / 2.
    fn bound<T: End>(&self, gain: Interval<T>, squared_norm: Interval<T>) -> Interval<T> {
        if !self.is_hard_margin() {
            return gain - squared_norm * point(0.5);
        }
        let (above, below) = (gain.square(), squared_norm * point(2.0));
        let lo = match above.is_positive() {
            false => T::ZERO,
            true if below.hi > T::ZERO => above.lo.div(&below.hi, Round::Down),
            true => T::from_f64(f64::MAX),
        };
        Interval {
            lo,
            ..above / below
        }
    }

    /// The least squared loss of one constant on some counted rows.
    pub fn scatter<T: End>(&self, rows: &[usize]) -> Interval<T> {
        let moment = |power| self.moment::<T>(rows, power);
        (moment(2) - moment(1).square() / moment(0)).positive_part()
    }

    fn moment<T: End>(&self, rows: &[usize], power: u32) -> Interval<T> {
        sum(rows
            .iter()
            .map(|&i| point(self.targets[i]).power(power) * point(self.weight(i))))
    }

    /// What the gap is relative to.
    pub fn gap_scale(&self, lower: f64, upper: f64) -> Interval<Exact> {
        let rows: Vec<usize> = self.counted().collect();
        match self.is_least_squares() {
            false if self.floor().is_none() => point(upper.max(0.0)) - point(lower),
            false => point(upper),
            true if self.bias => self.scatter(&rows),
            true => self.moment(&rows, 2),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = self
            .with_nu()
            .map(|NuProblem { kind, nu, .. }| format!("{kind}, nu = {nu:?}"))
            .unwrap_or_default();
        match self.loss {
            Loss::Hinge if self.kind.is_some() => write!(out, "{kind}"),
            _ if self.kind.is_some() => write!(out, "{kind}, C = {:?}", self.cost),
            _ if self.is_hard_margin() => write!(out, "hard margin"),
            _ if self.is_least_squares() => write!(out, "least squares"),
            Loss::Hinge => write!(out, "hinge loss, C = {:?}", self.cost),
            Loss::SquaredHinge => write!(out, "squared hinge loss, C = {:?}", self.cost),
            Loss::Squared => write!(out, "squared loss, C = {:?}", self.cost),
            Loss::EpsilonInsensitive => {
                write!(
                    out,
                    "{:?}-insensitive loss, C = {:?}",
                    self.epsilon.unwrap_or(0.0),
                    self.cost
                )
            }
        }?;
        let weighted = if self.weights.is_some() {
            "weighted "
        } else {
            ""
        };
        write!(
            out,
            ", {} bias, {} {weighted}rows",
            if self.bias { "a" } else { "no" },
            self.counted().count()
        )
    }
}
