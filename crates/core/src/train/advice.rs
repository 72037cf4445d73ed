//! The likely cause of a verdict other than "certified", and what to try.

use super::Posed;
use crate::certify::Verdict;
use crate::data::Scaling;
use crate::problem::Kind;
use crate::solver::{Method, Outcome, Status};

/// Features are far from unit size past this factor, either way. Kernel values go as its square or worse.
const FEATURE_SIZE: f64 = 100.0;
/// C times the largest K_ii is the problem's one measure of stiffness. Outside this range backends lose digits.
const STIFFNESS: std::ops::RangeInclusive<f64> = 1e-5..=1e6;

impl Posed {
    /// Sentences, the likeliest first. A certified answer gets none.
    pub fn advice(&self, outcome: &Outcome) -> Vec<String> {
        match outcome.certificate.verdict {
            Verdict::Certified => Vec::new(),
            Verdict::NotSeparable | Verdict::Uncertified if self.may_lack_margin(outcome) => {
                let other = if self.problem.kind() == Kind::OneClass {
                    ", or try --task svdd"
                } else {
                    ""
                };
                vec![format!("pass a larger --nu{other}")]
            }
            Verdict::NotSeparable => {
                vec!["a hard margin needs separable data; pass a finite -C".into()]
            }
            Verdict::NotPsd => {
                vec!["use another kernel, or pass --repair clip or --repair shift".into()]
            }
            Verdict::Failed if outcome.status != Status::Failed => Vec::new(),
            Verdict::Failed | Verdict::Uncertified => {
                let stiffness = if self.problem.kind().takes_cost() {
                    self.about_stiffness()
                } else {
                    self.about_nu(outcome)
                };
                [
                    self.about_features(),
                    stiffness,
                    about_resolution(outcome),
                    about_stopping(outcome),
                ]
                .into_iter()
                .flatten()
                .collect()
            }
        }
    }

    fn may_lack_margin(&self, outcome: &Outcome) -> bool {
        outcome.certificate.margin_ceiling.is_some() && self.reach_of_hulls(outcome) <= 1e-5
    }

    /// How far apart a nu's reduced hulls are at most, over the longest sample. Other problems have none, and get NaN.
    fn reach_of_hulls(
        &self,
        Outcome {
            certificate: found, ..
        }: &Outcome,
    ) -> f64 {
        if !self.problem.kind().is_homogeneous() {
            return f64::NAN;
        }
        let longest = self
            .problem
            .gram()
            .diagonal()
            .into_iter()
            .fold(f64::MIN_POSITIVE, f64::max)
            .sqrt();
        (2.0 * found.dual.abs()).sqrt() / self.problem.nu_l().mid / longest
    }

    fn about_nu(&self, outcome: &Outcome) -> Option<String> {
        let cause = "nu is so small that the margin is near 0, and f(x) is a small difference of large terms";
        (self.reach_of_hulls(outcome) <= 1e-3).then(|| format!("{cause}; try a larger --nu"))
    }

    fn about_features(&self) -> Option<String> {
        let vectors = self
            .samples
            .as_vectors()
            .filter(|_| self.transform.scaler.method() == Scaling::None)?;
        let largest = vectors
            .values()
            .iter()
            .fold(0.0, |largest, value| value.abs().max(largest));
        let is_odd = largest > FEATURE_SIZE || (largest > 0.0 && largest < 1.0 / FEATURE_SIZE);
        is_odd.then(|| {
            format!(
                "features are as large as {largest:.1e}, far from unit size; try --scale standard"
            )
        })
    }

    fn about_stiffness(&self) -> Option<String> {
        let (cost, kernel) = (
            self.problem.cost(),
            self.problem
                .gram()
                .diagonal()
                .into_iter()
                .fold(0.0, f64::max),
        );
        let (size, remedy) = match cost * kernel {
            _ if self.problem.is_hard_margin() => {
                return Some("a hard margin is ill-conditioned where the classes almost touch; try a finite -C".into());
            }
            stiffness if STIFFNESS.contains(&stiffness) || kernel == 0.0 => return None,
            ..1.0 => ("so small that |w| is lost beside the loss", "a larger -C"),
            _ if kernel > cost => (
                "so large that f(x) is a small difference of large terms",
                "normalize(...) around the kernel",
            ),
            _ => (
                "so large that f(x) is a small difference of large terms",
                "a smaller -C",
            ),
        };
        Some(format!(
            "C times the largest kernel value is {:.1e}, {size}; try {remedy}",
            cost * kernel
        ))
    }
}

fn about_resolution(outcome: &Outcome) -> Option<String> {
    let found = &outcome.certificate;
    let reachable = 10f64.powf((found.gap.abs() + found.allowance).log10().ceil());
    (found.allowance > outcome.asked_gap / 2.0 && reachable < 1.0).then(|| {
        format!(
            "rounding leaves no room for the gap asked; this answer meets --gap {reachable:.0e}"
        )
    })
}

fn about_stopping(outcome: &Outcome) -> Option<String> {
    let is_first_order = outcome.method == Method::FirstOrder;
    let other = if outcome.method == Method::InteriorPoint {
        "auto"
    } else {
        "clarabel-primal"
    };
    Some(match outcome.status {
        Status::TimeLimit => "the time ran out; raise --time-limit".into(),
        Status::IterationLimit | Status::Stalled if is_first_order => {
            "first-order methods gain digits slowly; ask a larger --gap, or try --solver auto"
                .into()
        }
        Status::IterationLimit => "the iterations ran out; raise --max-iterations".into(),
        Status::Converged => {
            "the backend stopped at its own tolerance, which is looser than the gap asked".into()
        }
        Status::Stalled | Status::Failed | Status::Infeasible => {
            format!("this backend got no further; try --solver {other}")
        }
        Status::Unknown | Status::Interrupted => return None,
    })
}
