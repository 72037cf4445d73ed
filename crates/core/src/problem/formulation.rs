//! The one dual that every problem takes, in signed coefficients beta_i = y_i alpha_i:
//!
//! ```text
//! maximise  sum [ t_i beta_i - eps |beta_i| - d_i beta_i^2 / 2 ] - beta' K beta / 2
//! over      lo_i <= beta_i <= hi_i,  perhaps with sum beta_i = s,  perhaps with sum |beta_i| = m
//! ```
//!
//! The first row's multiplier is the bias b. The second's is a free part of eps: the tube of nu-SVR, or minus the margin
//! of nu-SVC. The two together fix the sums of the positive and of the negative coefficients (Chang and Lin 2011, section 2).
//!
//! Backends solve this form. The certificate does not read it, so that a wrong row here is caught.

use super::{Kind, Loss, Problem};
use crate::numeric::sum;

/// A problem as its solvers see it, beside K.
#[derive(Debug, Clone, PartialEq)]
pub struct Formulation {
    pub terms: Vec<Term>,
    pub equalities: Equalities,
}

/// The right side of each equality row that there is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Equalities {
    /// Of sum beta_i.
    pub sum: Option<f64>,
    /// Of sum |beta_i|.
    pub mass: Option<f64>,
}

impl Equalities {
    /// The least and the greatest value that the bias may take: the multiplier of a missing row is 0.
    pub fn bias_range(self) -> (f64, f64) {
        if self.sum.is_some() {
            (f64::NEG_INFINITY, f64::INFINITY)
        } else {
            (0.0, 0.0)
        }
    }

    /// The nearest value that the bias may take.
    pub fn allowed_bias(self, bias: f64) -> f64 {
        if self.sum.is_some() { bias } else { 0.0 }
    }

    /// With a mass row: what the positive coefficients sum to, and what the negative ones do.
    pub fn side_sums(self) -> Option<[f64; 2]> {
        self.sum
            .zip(self.mass)
            .map(|(sum, mass)| [sum.midpoint(mass), sum.midpoint(-mass)])
    }

    /// How far a point is above the first row's right side.
    pub fn excess(self, beta: &[f64]) -> f64 {
        self.sum
            .map_or(0.0, |total| sum(beta.iter().copied()) - total)
    }
}

/// One sample's box and its part of the objective.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Term {
    pub t: f64,
    pub lo: f64,
    pub hi: f64,
    pub eps: f64,
    pub d: f64,
}

impl Term {
    /// The terms of beta's positive part and of its negative part.
    pub fn parts(self) -> [Self; 2] {
        [Self { lo: 0.0, ..self }, Self { hi: 0.0, ..self }]
    }

    /// For a box that has one sign: 0 if that is positive, and 1 if it is negative.
    #[inline]
    pub fn side(&self) -> usize {
        usize::from(self.hi <= 0.0)
    }

    /// This sample's part of the Lagrangian, at the residual t - f.
    #[inline]
    pub fn gain(&self, beta: f64, residual: f64) -> f64 {
        beta * (residual - self.d * beta / 2.0) - self.eps * beta.abs()
    }

    /// The beta with the greatest gain. That gain is the sample's loss, and the beta is minus the loss's slope.
    #[inline]
    pub fn argmax(&self, residual: f64) -> f64 {
        let beyond = residual - residual.clamp(-self.eps, self.eps);
        match beyond {
            0.0 => 0.0,
            _ if self.d > 0.0 => (beyond / self.d).max(self.lo).min(self.hi),
            _ if beyond > 0.0 => self.hi,
            _ => self.lo,
        }
    }
}

impl Problem {
    pub(crate) fn formulation(&self) -> Formulation {
        let terms = (0..self.len())
            .map(|i| self.term_at_cost(i, self.cost_of(i)))
            .collect();
        Formulation {
            terms,
            equalities: self.equalities(),
        }
    }

    pub(crate) fn equalities(&self) -> Equalities {
        let (sum, mass) = match self.kind() {
            Kind::C => (self.has_bias().then_some(0.0), None),
            Kind::NuSvc | Kind::NuSvr => (Some(0.0), Some(self.cost() * self.nu_l().mid)),
            Kind::OneClass => (Some(self.nu_l().mid), None),
            Kind::Svdd => (Some(1.0), None),
        };
        Equalities { sum, mass }
    }

    /// Sample `i`'s term if its cost were `c`.
    #[inline]
    pub(crate) fn term_at_cost(&self, i: usize, c: f64) -> Term {
        let t = self.targets[i];
        let toward_label = |reach: f64| if t > 0.0 { (0.0, reach) } else { (-reach, 0.0) };
        let either_way = |reach: f64| (-reach, reach);
        let ((lo, hi), eps, d) = match self.loss() {
            _ if c == 0.0 => ((0.0, 0.0), 0.0, 0.0),
            Loss::Hinge => (toward_label(c), 0.0, 0.0),
            Loss::SquaredHinge => (toward_label(f64::INFINITY), 0.0, 0.5 / c),
            Loss::Squared => (either_way(f64::INFINITY), 0.0, 0.5 / c),
            Loss::EpsilonInsensitive(eps) => (either_way(c), eps, 0.0),
            Loss::SquaredEpsilonInsensitive(eps) => (either_way(f64::INFINITY), eps, 0.5 / c),
            Loss::Huber(delta) => (either_way(2.0 * c * delta), 0.0, 0.5 / c),
            Loss::Quantile(q) => ((c * (q - 1.0), c * q), 0.0, 0.0),
        };
        let t = match self.kind() {
            Kind::C | Kind::NuSvr => t,
            Kind::NuSvc | Kind::OneClass => 0.0,
            Kind::Svdd => self.kernel_block(&[i], &[i])[0] / 2.0,
        };
        Term { t, lo, hi, eps, d }
    }
}
