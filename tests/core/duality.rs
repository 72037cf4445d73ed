//! Strong duality, and the agreement of the backends with each other and with exact arithmetic.

use dualgap::Verdict;
use proptest::prelude::*;

use crate::cases::{Case, assert_near, cases, hinge_cases, seeded};
use crate::rational::{assert_proved, exact, objective, optimum, rational};

#[test]
fn the_oracle_knows_the_closed_forms() {
    assert_eq!(optimum(&Case::line("1- 3+", 10.0)), Some(exact(0.5)));
    assert_eq!(optimum(&Case::line("0- 1+", 0.25)), Some(exact(0.46875)));
    assert_eq!(optimum(&Case::line("0+ 1- 2+", f64::INFINITY)), None);
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn every_backends_bounds_enclose_the_exact_optimum(case in cases(4).prop_map(rational)) {
        let optimum = optimum(&case).unwrap();
        for backend in case.backends() {
            let is_rough = backend == "subgradient";
            let gap = if is_rough { 1e-3 } else { 1e-7 };
            let found = if is_rough { case.solved(backend, gap) } else { case.certified(backend, gap) };
            assert_proved(&found, gap, &optimum, &objective(&case, 0.0, &found).unwrap());
        }
    }

    #[test]
    fn separability_is_decided_as_in_exact_arithmetic(case in hinge_cases(6).prop_map(rational)) {
        let case = Case { cost: f64::INFINITY, ..case };
        let optimum = optimum(&case);
        for backend in case.exact_backends() {
            match &optimum {
                Some(optimum) => {
                    let found = case.certified(backend, 1e-7);
                    assert_proved(&found, 1e-7, optimum, &objective(&case, 0.0, &found).expect("it meets the margin"));
                }
                None => prop_assert_eq!(case.solved(backend, 1e-7).verdict(), Verdict::NotSeparable, "{}", backend),
            }
        }
    }

    /// Strong convexity puts each function within sqrt(2 (P - D)) of the optimal one.
    #[test]
    fn primal_and_dual_routes_give_one_function_for_each_loss(case in cases(16)) {
        let answers: Vec<_> = case.exact_backends().into_iter().map(|backend| (backend, case.certified(backend, 1e-7))).collect();
        let first = &answers[0].1;
        let radius = (2e-7 * first.primal()).sqrt();
        for (backend, found) in &answers {
            assert_near(found.primal(), first.dual(), 2.01e-7 * first.primal(), backend);
            for (i, (f, g)) in found.decision_values().iter().zip(first.decision_values()).enumerate() {
                assert_near(f - found.bias(), g - first.bias(), 2.0 * radius * case.k(i, i).sqrt() + 1e-12, backend);
            }
        }
    }

    /// The primal route looks among all weight vectors, and ends in the span of the samples, at w(beta).
    #[test]
    fn the_representer_theorem(case in cases(12)) {
        let found = case.certified("clarabel-primal", 1e-9);
        let radius = (2e-9 * found.primal()).sqrt();
        for (i, spanned) in case.image(found.beta()).into_iter().enumerate() {
            assert_near(found.decision_values()[i] - found.bias(), spanned, radius * case.k(i, i).sqrt() + 1e-12, i);
        }
    }
}

/// The samples lie on a line, and the last row, of weight zero, reads the function across it.
#[test]
fn the_optimal_weights_have_no_part_outside_the_span_of_the_samples() {
    let points = vec![[1.0, 2.0], [-2.0, -4.0], [0.0, 0.0], [2.0, -1.0]];
    let probed = Case {
        points,
        weights: vec![1.0, 1.0, 1.0, 0.0],
        ..Case::line("0+ 0- 0+ 0+", 1.0)
    };
    for backend in probed.exact_backends() {
        let found = probed.certified(backend, 1e-9);
        assert_near(found.decision_values()[3], found.bias(), 1e-9, backend);
    }
}
