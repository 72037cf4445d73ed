//! What a backend declares of itself.

use crate::problem::Problem;

/// The kinds of problem that a backend takes, and how it works. The default takes every loss and kernel in the C form.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The family of its method.
    pub method: Method,
    /// Whether it takes only kernels with explicit features, such as the linear one.
    pub needs_features: bool,
    /// Why it does not take the hard margin, if it does not.
    pub no_hard_margin: Option<&'static str>,
    /// Whether it also takes the [`Kind`](crate::Kind)s with a nu, whose duals have other equality rows.
    pub takes_nu: bool,
}

/// A family of methods, which says what to try when one falls short.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// It gains digits slowly, as ADMM and subgradient descent do.
    FirstOrder,
    /// An interior point method.
    InteriorPoint,
    /// Newton's method, whose steps do not depend on the features' scale.
    Newton,
    /// It chooses among other backends.
    Portfolio,
    /// A program of its own, which answers through files.
    External,
    /// Any other.
    #[default]
    Other,
}

impl Capabilities {
    /// Why a backend with these capabilities does not take the problem, if it does not.
    pub fn refusal(&self, problem: &Problem) -> Option<String> {
        if self.needs_features && problem.gram().features().is_none() {
            return Some("it needs explicit features, as the linear kernel has; use `smo`".into());
        }
        if problem.nu().is_some() && !self.takes_nu {
            return Some(format!(
                "it solves the C form, and not the equality rows of {}; use `smo`",
                problem.kind()
            ));
        }
        let reason = self.no_hard_margin?;
        problem.is_hard_margin().then(|| reason.into())
    }
}
