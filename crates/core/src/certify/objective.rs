//! Every form's objective in one shape, from which its dual follows. It is read from the form's definition, and not from
//! what the solvers are given. With the residuals r_i = t_i - <w, phi_i> - b,
//!
//! ```text
//! P = |w|^2 / 2  +  p_b b  +  p_e e  +  sum C_i g((s r_i - e)+)
//! ```
//!
//! where s is the row's label, or the residual's own sign if the loss is two-sided. The bias b and the width e are each
//! fixed, or free at a price. Fenchel and Young's inequality bounds each row's term below by a linear one,
//!
//! ```text
//! C_i g((s r - e)+)  >=  beta r - e |beta| - C_i g*(|beta| / C_i),
//! ```
//!
//! for every beta of the sign s. Here g* is 0 up to 1 for g(x) = x, is x^2 / 4 for g(x) = x^2, and is 0 for a constraint.
//! Huber's g has the g* of x^2 up to 2 delta. The quantile's g is q x for s = 1 and (1 - q) x for s = -1, and its g* is 0 up
//! to that slope.
//! A free scalar drops out of the sum if beta pays its price: sum beta = p_b, and sum |beta| = p_e. The least over w is then
//!
//! ```text
//! D = sum [ t_i beta_i - e |beta_i| - C_i g*(|beta_i| / C_i) ] - |w(beta)|^2 / 2  <=  P,    with e = 0 if it is free.
//! ```
//!
//! A two-sided width is not negative, so that sum |beta| <= p_e is enough. With l the total weight:
//!
//! ```text
//!                 t          g            two-sided    p_b          e
//! hinges          y          x or x^2     no           0, or none   0
//! regression      y          x or x^2     yes          0, or none   epsilon, or 0
//! Huber           y          Huber's      yes          0, or none   0
//! quantile        y          by the sign  yes          0, or none   0
//! hard margin     y          constraint   no           0, or none   0
//! nu-SVC          0          x            no           0            -rho, at the price nu l
//! nu-SVR          y          x            yes          0            free, at the price C nu l
//! one-class       0          x            no           nu l         0
//! SVDD            K_ii / 2   x            no           1            0
//! ```
//!
//! Least squares is regression without |w|^2 / 2. Its only dual point here is 0, and `least_loss` does better.

use rayon::prelude::*;

use crate::gram::Gram;
use crate::numeric::{Ball, BallSum, two_sum};
use crate::problem::{DecisionRule, Form, Kind, Loss, Problem};

/// g: what a row pays for its excess.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Penalty {
    Linear,
    Squared,
    /// x^2 up to this delta, and its tangent beyond.
    Huber(f64),
    /// This q times a positive residual, and 1 - q times a negative one's size.
    Quantile(f64),
    Constraint,
}

impl Penalty {
    /// Whether g* is a square, which makes the dual strictly concave.
    #[inline]
    pub fn is_curved(self) -> bool {
        matches!(self, Self::Squared | Self::Huber(_))
    }
}

/// The scalars that are free beside w.
#[derive(Clone, Copy)]
pub(super) enum Scalars {
    None,
    /// At the price 0.
    Bias,
    PricedBias(Price),
    /// The price is the width's, and the bias has the price 0.
    BiasAndWidth(Price),
}

#[derive(Clone, Copy)]
pub(super) struct Price {
    /// What the alphas sum to.
    pub total: Ball,
    /// The total over C, which is the weight of the rows that may pay.
    pub weight: Ball,
}

enum Targets {
    Given,
    Zero,
    Enclosed(Vec<Ball>),
}

/// C, kept so that no rounding enters before a row's weight does.
#[derive(Clone, Copy)]
enum Cost {
    Times(f64),
    Over(Ball),
}

pub(super) struct Objective<'a> {
    pub problem: &'a Problem,
    pub penalty: Penalty,
    pub is_two_sided: bool,
    /// e, unless it is free.
    pub fixed_width: f64,
    pub scalars: Scalars,
    pub has_norm: bool,
    targets: Targets,
    cost: Cost,
}

impl<'a> Objective<'a> {
    pub fn of(problem: &'a Problem) -> Self {
        let (penalty, is_two_sided, fixed_width) = match problem.loss() {
            Loss::Hinge => (Penalty::Linear, false, 0.0),
            Loss::SquaredHinge => (Penalty::Squared, false, 0.0),
            Loss::Squared => (Penalty::Squared, true, 0.0),
            Loss::EpsilonInsensitive(epsilon) => (Penalty::Linear, true, epsilon),
            Loss::SquaredEpsilonInsensitive(epsilon) => (Penalty::Squared, true, epsilon),
            Loss::Huber(delta) => (Penalty::Huber(delta), true, 0.0),
            Loss::Quantile(q) => (Penalty::Quantile(q), true, 0.0),
        };
        let plain = Self {
            problem,
            penalty,
            is_two_sided,
            fixed_width,
            scalars: if problem.has_bias() {
                Scalars::Bias
            } else {
                Scalars::None
            },
            has_norm: true,
            targets: Targets::Given,
            cost: Cost::Times(1.0),
        };
        let weight = problem.nu_l();
        let price = |total: Ball| Price { total, weight };
        match problem.form() {
            Form::SoftMargin { cost, .. } => Self {
                cost: Cost::Times(cost),
                ..plain
            },
            Form::HardMargin { .. } => Self {
                penalty: Penalty::Constraint,
                ..plain
            },
            Form::LeastSquares { .. } => Self {
                has_norm: false,
                ..plain
            },
            Form::NuSvc { .. } => Self {
                scalars: Scalars::BiasAndWidth(price(weight)),
                targets: Targets::Zero,
                ..plain
            },
            Form::NuSvr { cost, .. } => Self {
                scalars: Scalars::BiasAndWidth(price(weight * cost)),
                cost: Cost::Times(cost),
                ..plain
            },
            Form::OneClass { .. } => Self {
                scalars: Scalars::PricedBias(price(weight)),
                targets: Targets::Zero,
                ..plain
            },
            Form::Svdd { .. } => Self {
                scalars: Scalars::PricedBias(price(1.0.into())),
                targets: Targets::Enclosed(half_diagonal(&**problem.gram())),
                cost: Cost::Over(weight),
                ..plain
            },
        }
    }

    pub fn len(&self) -> usize {
        self.problem.len()
    }

    pub fn gram(&self) -> &'a dyn Gram {
        &**self.problem.gram()
    }

    /// The rows that count: those with a weight.
    pub fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&i| self.weight(i) > 0.0)
    }

    #[inline]
    pub fn weight(&self, i: usize) -> f64 {
        self.problem.weight(i)
    }

    /// s of a one-sided loss.
    #[inline]
    pub fn label(&self, i: usize) -> f64 {
        self.problem.targets()[i]
    }

    /// t_i
    #[inline]
    pub fn target(&self, i: usize) -> Ball {
        match &self.targets {
            Targets::Given => self.problem.targets()[i].into(),
            Targets::Zero => Ball::default(),
            Targets::Enclosed(targets) => targets[i],
        }
    }

    /// Whether every target is 0. The optimum is then -|w|^2 / 2, which is 0 where there is no margin.
    pub fn is_homogeneous(&self) -> bool {
        matches!(self.targets, Targets::Zero)
    }

    pub fn is_hard_margin(&self) -> bool {
        self.penalty == Penalty::Constraint
    }

    /// C_i
    #[inline]
    pub fn cost(&self, i: usize) -> Ball {
        match (self.cost, self.weight(i)) {
            (Cost::Times(cost), 1.0) => cost.into(),
            (Cost::Times(cost), weight) => Ball::exact(cost) * weight,
            (Cost::Over(divisor), weight) => Ball::exact(weight) / divisor,
        }
    }

    /// The greatest size of a negative beta_i and of a positive one: C_i times g's steepest slope, if g has one.
    #[inline]
    pub fn caps(&self, i: usize) -> Option<[Ball; 2]> {
        let cost = self.cost(i);
        match self.penalty {
            Penalty::Linear => Some([cost; 2]),
            Penalty::Huber(delta) => Some([cost * delta * 2.0; 2]),
            Penalty::Quantile(q) => Some([cost * (Ball::exact(1.0) - q), cost * q]),
            Penalty::Squared | Penalty::Constraint => None,
        }
    }

    /// The least and the greatest feasible beta_i. An end that is no f64 is rounded inwards.
    #[inline]
    pub fn domain(&self, i: usize) -> (f64, f64) {
        let [below, above] = match (self.penalty, self.cost) {
            (Penalty::Linear, Cost::Times(cost))
                if self.weight(i) == 1.0 && 0.0 < cost && cost < f64::MAX =>
            {
                [cost; 2]
            }
            _ => match self.rounded_caps(i) {
                Some(caps) => caps,
                None => return (0.0, 0.0),
            },
        };
        if self.is_two_sided {
            (-below, above)
        } else if self.label(i) > 0.0 {
            (0.0, above)
        } else {
            (-below, -0.0)
        }
    }

    /// The caps, rounded inwards, unless the row has no cost.
    fn rounded_caps(&self, i: usize) -> Option<[f64; 2]> {
        Some(match self.caps(i) {
            _ if self.cost(i).lower() <= 0.0 => return None,
            Some(caps) => caps.map(|cap| match cap.mid {
                // What overflows is above this.
                f64::INFINITY => f64::MAX / 2.0,
                _ => cap.lower().max(0.0),
            }),
            None => [f64::INFINITY; 2],
        })
    }

    #[inline]
    pub fn clip(&self, i: usize, beta: f64) -> f64 {
        let (least, greatest) = self.domain(i);
        beta.clamp(least, greatest)
    }

    /// r_i. A large offset that the target and the bias share cancels without a rounding.
    #[inline]
    pub fn residual(&self, i: usize, value: Ball, bias: f64) -> Ball {
        let target = self.target(i);
        let (difference, lost) = two_sum(target.mid, -bias);
        Ball::new(difference, target.radius) - value + lost
    }

    /// s r_i
    #[inline]
    pub fn outwards(&self, i: usize, residual: Ball) -> Ball {
        let side = if self.is_two_sided {
            residual.mid
        } else {
            self.label(i)
        };
        if side < 0.0 { -residual } else { residual }
    }

    /// C_i g((s r_i - e)+). A constraint counts as met.
    #[inline]
    pub fn loss(&self, i: usize, residual: Ball, width: f64) -> Ball {
        let outwards = self.outwards(i, residual);
        if outwards.upper() <= width {
            return Ball::default();
        }
        let excess = (outwards - width).positive_part();
        match self.penalty {
            Penalty::Linear => excess * self.cost(i),
            Penalty::Squared => excess * excess * self.cost(i),
            Penalty::Huber(delta) => {
                let within = excess.min(delta.into());
                let beyond = (excess - delta).positive_part();
                (within * within + beyond * delta * 2.0) * self.cost(i)
            }
            // Rounding can leave the residual's sign open.
            Penalty::Quantile(q) => {
                let [above, below] = [residual, -residual].map(Ball::positive_part);
                (above * q + below * (Ball::exact(1.0) - q)) * self.cost(i)
            }
            Penalty::Constraint => Ball::default(),
        }
    }

    /// 2 C_i g*(|beta| / C_i) for a beta of the domain. Like |w(beta)|^2, it grows with the square along a ray.
    #[inline]
    pub fn curvature(&self, i: usize, beta: Ball) -> Ball {
        if self.penalty.is_curved() && !beta.is_zero() {
            beta * (beta / self.cost(i)) * 0.5
        } else {
            Ball::default()
        }
    }

    /// The price that is not 0, if there is one.
    pub fn price(&self) -> Option<Price> {
        match self.scalars {
            Scalars::None | Scalars::Bias => None,
            Scalars::PricedBias(price) | Scalars::BiasAndWidth(price) => Some(price),
        }
    }

    /// p_b b + p_e e
    pub fn price_of(&self, bias: f64, width: f64) -> Ball {
        match self.scalars {
            Scalars::None | Scalars::Bias => Ball::default(),
            Scalars::PricedBias(price) => price.total * bias,
            Scalars::BiasAndWidth(price) => price.total * width,
        }
    }

    /// With a price the objective falls apart into one sum for each sign s, in the level b + s e. They share it equally.
    pub fn sides(&self) -> Vec<Side> {
        let (signs, price): (&[f64], _) = match self.scalars {
            Scalars::None | Scalars::Bias => return Vec::new(),
            Scalars::PricedBias(price) => (&[1.0], price),
            Scalars::BiasAndWidth(price) => (&[1.0, -1.0], price),
        };
        let share = 1.0 / signs.len() as f64;
        let side = |&sign: &f64| Side {
            sign,
            rows: self
                .rows()
                .filter(|&i| self.is_two_sided || self.label(i) == sign)
                .collect(),
            price: Price {
                total: price.total * share,
                weight: price.weight * share,
            },
        };
        signs.iter().map(side).collect()
    }

    /// The scalars in the terms of the problem's own kind.
    pub fn rule(&self, bias: f64, width: f64, squared_norm: f64) -> DecisionRule {
        match self.problem.kind() {
            Kind::C => DecisionRule::C,
            Kind::NuSvc => DecisionRule::NuSvc { rho: 0.0 - width },
            Kind::NuSvr => DecisionRule::NuSvr { epsilon: width },
            Kind::OneClass => DecisionRule::OneClass,
            Kind::Svdd => DecisionRule::Svdd {
                squared_radius: (2.0 * bias + squared_norm).clamp(f64::MIN, f64::MAX),
            },
        }
    }

    /// The least of sum weight_i (y_i - c)^2 over these rows: over all c if `is_centred`, and else at c = 0.
    pub fn scatter(&self, rows: &[usize], is_centred: bool) -> Ball {
        let targets = self.problem.targets();
        let origin = if is_centred { targets[rows[0]] } else { 0.0 };
        let total = |term: fn(Ball) -> Ball| {
            let weighted = |&i: &usize| term(Ball::exact(targets[i]) - origin) * self.weight(i);
            BallSum::of(rows.iter().map(weighted))
        };
        let squares = total(|y| y * y);
        if is_centred {
            squares - total(|y| y).powi(2) / total(|_| 1.0.into())
        } else {
            squares
        }
    }
}

/// The rows that pay for residuals of one sign.
pub(super) struct Side {
    pub sign: f64,
    pub rows: Vec<usize>,
    pub price: Price,
}

/// K_ii / 2 at every row.
pub(super) fn half_diagonal(gram: &dyn Gram) -> Vec<Ball> {
    (0..gram.len())
        .into_par_iter()
        .with_min_len(256)
        .map(|i| gram.enclose_closely(i, i).narrow() * 0.5)
        .collect()
}
