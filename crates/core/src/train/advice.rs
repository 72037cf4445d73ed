//! The likely cause of a verdict other than "certified", and what to try.

use std::ops::RangeInclusive;

use crate::certify::Verdict;
use crate::gram::psd;
use crate::problem::{Kind, Problem};
use crate::remedy::{Advice, OptionName};
use crate::solver::{Method, Outcome, Status, builtin_backend};
use crate::vectors::Vectors;

/// Features are far from unit size past this factor, either way. Kernel values go as its square or worse.
const FEATURE_SIZE: f64 = 100.0;
/// C times the largest K_ii is the problem's one measure of stiffness. Outside this range backends lose digits.
const STIFFNESS: RangeInclusive<f64> = 1e-5..=1e6;

/// The likeliest first. A certified answer gets none. `unscaled` are the features, if they could be scaled and are not.
pub(super) fn advice(
    problem: &Problem,
    outcome: &Outcome,
    unscaled: Option<&Vectors>,
) -> Vec<Advice> {
    let found = outcome.certificate();
    match found.verdict() {
        Verdict::Certified => Vec::new(),
        Verdict::NotSeparable if problem.is_hard_margin() => vec![Advice::new(
            "a hard margin needs separable data",
            [OptionName::C.lower().saying("to a finite number")],
        )],
        Verdict::NotSeparable => vec![about_no_margin(problem)],
        Verdict::Uncertified
            if found.margin_ceiling().is_some() && distance_of_hulls(problem, outcome) <= 1e-5 =>
        {
            vec![about_no_margin(problem)]
        }
        Verdict::NotPsd => {
            let repairs = ["clip", "shift"].map(|how| OptionName::Repair.set(how));
            let is_repairable = psd::check_size(problem.len()).is_ok();
            vec![Advice::new(
                "only a kernel that is known to be positive semi-definite can be certified",
                if is_repairable {
                    repairs.to_vec()
                } else {
                    Vec::new()
                },
            )]
        }
        Verdict::Failed if outcome.status() != Status::Failed => Vec::new(),
        Verdict::Failed | Verdict::Uncertified => {
            let stiffness = if problem.kind().takes_cost() {
                about_stiffness(problem)
            } else {
                about_nu(problem, outcome)
            };
            let causes = [
                unscaled.and_then(about_features),
                stiffness,
                about_resolution(outcome),
                about_stopping(problem, outcome),
            ];
            causes.into_iter().flatten().collect()
        }
    }
}

fn largest_kernel_value(problem: &Problem) -> f64 {
    problem.gram().diagonal().into_iter().fold(0.0, f64::max)
}

/// How far apart a nu's reduced hulls are at most, over the longest sample. Other problems have none, and get NaN.
fn distance_of_hulls(problem: &Problem, outcome: &Outcome) -> f64 {
    if !problem.kind().is_homogeneous() {
        return f64::NAN;
    }
    let longest = largest_kernel_value(problem).max(f64::MIN_POSITIVE).sqrt();
    (2.0 * outcome.certificate().dual().abs()).sqrt() / problem.nu_l().mid / longest
}

/// A larger nu shrinks the hulls. That need not part them, and the greatest nu has no larger one.
fn about_no_margin(problem: &Problem) -> Advice {
    let greatest = problem.greatest_nu();
    let mut remedies = Vec::new();
    if problem.nu().is_some_and(|nu| nu < greatest * (1.0 - 1e-9)) {
        let rounded_down = (greatest * 1e4).floor() / 1e4;
        let purpose =
            format!("towards {rounded_down} to shrink the hulls, which may leave a margin");
        remedies.push(OptionName::Nu.raise().saying(purpose));
    }
    if problem.kind() != Kind::OneClass {
        return Advice::new(
            "without a margin the optimum is w = 0, so the function's signs mean nothing",
            remedies,
        );
    }
    remedies.push(OptionName::Task.set("svdd"));
    Advice::new(
        "the rows surround the origin, as centred data do under the linear kernel and never under rbf, \
         so the optimum is w = 0 and the function's signs mean nothing",
        remedies,
    )
}

fn about_nu(problem: &Problem, outcome: &Outcome) -> Option<Advice> {
    (distance_of_hulls(problem, outcome) <= 1e-3).then(|| {
        Advice::new(
            "nu is so small that the margin is near 0, and f(x) is a small difference of large terms",
            [OptionName::Nu.raise()],
        )
    })
}

fn about_features(unscaled: &Vectors) -> Option<Advice> {
    let largest = unscaled
        .values()
        .iter()
        .fold(0.0, |largest, value| value.abs().max(largest));
    let is_odd = largest > FEATURE_SIZE || (largest > 0.0 && largest < 1.0 / FEATURE_SIZE);
    is_odd.then(|| {
        Advice::new(
            format_args!("features are as large as {largest:.1e}, far from unit size"),
            [OptionName::Scale.set("standard")],
        )
    })
}

fn about_stiffness(problem: &Problem) -> Option<Advice> {
    if problem.is_least_squares() {
        return None;
    }
    if problem.is_hard_margin() {
        return Some(Advice::new(
            "a hard margin is ill-conditioned where the classes almost touch",
            [OptionName::C.lower().saying("to a finite number")],
        ));
    }
    let kernel = largest_kernel_value(problem);
    let stiffness = problem.cost() * kernel;
    if STIFFNESS.contains(&stiffness) || kernel == 0.0 {
        return None;
    }
    let (size, remedy) = if stiffness < 1.0 {
        (
            "so small that |w| is lost beside the loss",
            OptionName::C.raise(),
        )
    } else {
        (
            "so large that f(x) is a small difference of large terms",
            OptionName::C.lower(),
        )
    };
    let mut remedies = vec![remedy];
    if stiffness >= 1.0 && kernel > problem.cost() {
        remedies.insert(
            0,
            OptionName::Kernel
                .give()
                .saying("with normalize(...) around it"),
        );
    }
    let cause = format!("C times the largest kernel value is {stiffness:.1e}, {size}");
    Some(Advice::new(cause, remedies))
}

fn about_resolution(outcome: &Outcome) -> Option<Advice> {
    let found = outcome.certificate();
    let reachable = 10f64.powf((found.gap().abs() + found.allowance()).log10().ceil());
    (found.allowance() > outcome.asked_gap() / 2.0 && reachable < 1.0).then(|| {
        let gap = OptionName::Gap.set(format_args!("{reachable:.0e}"));
        Advice::new(
            "rounding leaves no room for the gap asked",
            [gap.saying("to ask what this answer meets")],
        )
    })
}

fn about_stopping(problem: &Problem, outcome: &Outcome) -> Option<Advice> {
    let solver = |name: &str| {
        let takes_it =
            builtin_backend(name).is_ok_and(|backend| backend.decline(problem).is_none());
        (takes_it && name != outcome.solver()).then(|| OptionName::Solver.set(name))
    };
    Some(match outcome.status() {
        Status::TimeLimit => Advice::new("the time ran out", [OptionName::TimeLimit.raise()]),
        Status::IterationLimit | Status::Stalled if outcome.method() == Method::FirstOrder => {
            let remedies = [OptionName::Gap.raise()].into_iter().chain(solver("auto"));
            Advice::new("first-order methods gain digits slowly", remedies)
        }
        Status::IterationLimit => Advice::new(
            "the iterations ran out",
            [OptionName::MaxIterations.raise()],
        ),
        Status::Converged => Advice::new(
            "the backend stopped at its own tolerance, which is looser than the gap asked",
            [],
        ),
        Status::Stalled | Status::Failed | Status::Infeasible => {
            let is_interior = outcome.method() == Method::InteriorPoint;
            let other = if is_interior {
                "auto"
            } else {
                "clarabel-primal"
            };
            Advice::new("this backend got no further", solver(other))
        }
        Status::Unknown | Status::Interrupted | Status::StartupLimit => return None,
    })
}
