//! The one dual form that every loss takes, in signed coefficients beta_i = y_i alpha_i:
//!
//! ```text
//! maximise  sum [ t_i beta_i - eps |beta_i| - d_i beta_i^2 / 2 ] - beta' K beta / 2
//! over      lo_i <= beta_i <= hi_i,  and sum beta_i = 0 if there is a bias
//! ```
//!
//! Backends solve this form. The certificate does not read it, so that a wrong row here is caught.

use super::{Loss, Problem};

/// One sample's part of the form.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Term {
    pub t: f64,
    pub lo: f64,
    pub hi: f64,
    pub eps: f64,
    pub d: f64,
}

impl Problem {
    pub(crate) fn term(&self, i: usize) -> Term {
        self.term_at_cost(i, self.cost_of(i))
    }

    /// Sample `i`'s term if its cost were `c`.
    #[inline]
    pub(crate) fn term_at_cost(&self, i: usize, c: f64) -> Term {
        let t = self.targets[i];
        let toward_label = |reach: f64| if t > 0.0 { (0.0, reach) } else { (-reach, 0.0) };
        let ((lo, hi), eps, d) = match self.loss {
            _ if c == 0.0 => ((0.0, 0.0), 0.0, 0.0),
            Loss::Hinge => (toward_label(c), 0.0, 0.0),
            Loss::SquaredHinge => (toward_label(f64::INFINITY), 0.0, 0.5 / c),
            Loss::Squared => ((f64::NEG_INFINITY, f64::INFINITY), 0.0, 0.5 / c),
            Loss::EpsilonInsensitive(epsilon) => ((-c, c), epsilon, 0.0),
        };
        Term { t, lo, hi, eps, d }
    }

    pub(crate) fn terms(&self) -> Vec<Term> {
        (0..self.len()).map(|i| self.term(i)).collect()
    }
}
