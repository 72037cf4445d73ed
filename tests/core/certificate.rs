//! The certificate on answers that no solver would give.

use dualgap::{Candidate, Verdict, certify};
use proptest::prelude::*;

use crate::cases::{Case, assert_near, cases, hinge_cases, seeded, within};
use crate::rational::{assert_proved, exact, objective, optimum, rational};

const ROWS: usize = 12;

/// Numbers of either sign over six orders of size.
fn wild() -> impl Strategy<Value = Vec<f64>> {
    (prop::collection::vec(-1.0..1.0, ROWS), -3..3)
        .prop_map(|(values, power)| values.iter().map(|x| x * 10_f64.powi(power)).collect())
}

fn candidate(case: &Case, beta: &[f64], coefficients: &[f64], bias: f64) -> Candidate {
    let candidate = Candidate::new()
        .with_beta(beta[..case.len()].into())
        .with_coefficients(coefficients[..case.len()].into());
    if case.has_bias {
        candidate.with_bias(bias)
    } else {
        candidate
    }
}

/// The optimum is w = 1, b = -2.
#[test]
fn a_hard_margins_verdict_is_about_the_function_as_given() {
    let posed = Case::line("1- 3+", f64::INFINITY).posed();
    let referee = posed.referee(&within(1e-6));
    for (w, verdict, factor, upper) in [
        (1.0, Verdict::Certified, 1.0, 0.5),
        (1.0 - 1e-9, Verdict::Certified, 1.0 + 1e-9, 0.5),
        (1.0 - 1e-5, Verdict::Uncertified, 1.0 / (1.0 - 1e-5), 0.5),
        (0.001, Verdict::Uncertified, 1000.0, 0.5),
        (1000.0, Verdict::Uncertified, 1.0, 500_000.0),
    ] {
        let function = Candidate::new()
            .with_weights(vec![w, 0.0])
            .with_bias(-2.0 * w);
        let alone = certify(
            posed.problem(),
            &function.clone().with_beta(vec![-0.5, 0.5]),
            1e-6,
        );
        for found in [alone, referee.certify(&function)] {
            assert_eq!(found.verdict(), verdict, "{found:?}");
            assert_eq!(
                found.gap() <= 1e-6,
                verdict == Verdict::Certified,
                "{found:?}"
            );
            assert_near(found.feasibility_factor().unwrap() / factor, 1.0, 1e-12, w);
            assert_near(found.proved().upper.unwrap() / upper, 1.0, 1e-12, w);
            let is_scaled = found.feasibility_factor() != Some(1.0);
            assert_eq!(found.caveats().len(), usize::from(is_scaled), "{w}");
            assert!(!(is_scaled && w > 1.0));
        }
    }
}

/// The function is the same, but for a bias that takes the offset exactly.
#[test]
fn an_offset_in_the_targets_costs_the_bounds_nothing() {
    let case = Case {
        targets: vec![0.0, 1.0, 2.0, 3.0],
        loss: dualgap::Loss::EpsilonInsensitive(0.25),
        ..Case::line("0+ 3+ 6+ 9+", 64.0)
    };
    let mut late = case.clone();
    for y in &mut late.targets {
        *y += 2_f64.powi(40);
    }
    let answer = case
        .certified("smo", 1e-10)
        .candidate()
        .with_bias(0.25 + 2_f64.powi(40));
    let found = certify(late.posed().problem(), &answer, 1e-8);
    assert_eq!(found.verdict(), Verdict::Certified, "{found:?}");
    assert_proved(
        &found,
        1e-8,
        &optimum(&case).unwrap(),
        &objective(&late, 0.0, &found).unwrap(),
    );
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_proved_bounds_of_any_candidate_hold_exactly(
        case in cases(4).prop_map(rational), beta in wild(), coefficients in wild(), bias in -3.0..3.0
    ) {
        let found = certify(case.posed().problem(), &candidate(&case, &beta, &coefficients, bias), 1e-6);
        assert_proved(&found, 1e-6, &optimum(&case).unwrap(), &objective(&case, 0.0, &found).unwrap());
    }

    /// Any multiple of the optimal function, a little disturbed.
    #[test]
    fn a_hard_margins_bounds_hold_exactly_at_any_scale(
        case in hinge_cases(4).prop_map(rational), noise in wild(), scale in prop::sample::select(&[1e-3, 1.0 - 1e-5, 1.0 - 1e-8, 1.0, 1.001, 7.0][..])
    ) {
        let case = Case { cost: f64::INFINITY, ..case };
        let Some(optimum) = optimum(&case) else { return Ok(()) };
        let best = case.certified("smo", 1e-10);
        let scaled: Vec<f64> = best.beta().iter().zip(&noise).map(|(beta, noise)| scale * beta * (1.0 + 1e-14 * noise)).collect();
        let found = certify(case.posed().problem(), &candidate(&case, best.beta(), &scaled, scale * best.bias()), 1e-6);
        assert_proved(&found, 1e-6, &optimum, &objective(&case, 0.0, &found).expect("it meets the margin"));
        prop_assert!(exact(case.squared_norm(&scaled) / 2.0 * (1.0 - 1e-12)) <= exact(found.proved().upper.unwrap()));
        prop_assert_eq!(found.verdict() == Verdict::Certified, (scale - 1.0_f64).abs() < 1e-6);
    }

    #[test]
    fn weak_duality_holds_for_any_candidate(case in cases(ROWS), beta in wild(), coefficients in wild(), bias in -3.0..3.0) {
        let best = case.certified("clarabel-primal", 1e-8).proved();
        let found = certify(case.posed().problem(), &candidate(&case, &beta, &coefficients, bias), 1e-6);
        prop_assert!(found.proved().lower.unwrap() <= best.upper.unwrap() && best.lower.unwrap() <= found.proved().upper.unwrap());
        assert_near(found.primal() / case.primal(&coefficients[..case.len()], found.bias()), 1.0, 1e-9, "P by definition");
    }

    /// P - D = |w - w(alpha)|^2 / 2 + sum (C - alpha)(1 - m)+ + alpha (m - 1)+, and no term is negative.
    #[test]
    fn the_kkt_identity(case in hinge_cases(ROWS), beta in wild(), coefficients in wild(), bias in -3.0..3.0) {
        let found = certify(case.posed().problem(), &candidate(&case, &beta, &coefficients, bias), 1e-6);
        let apart: Vec<f64> = found.beta().iter().zip(&coefficients).map(|(beta, c)| c - beta).collect();
        let mut total = case.squared_norm(&apart) / 2.0;
        for (i, y) in case.targets.iter().enumerate() {
            let (alpha, margin) = (y * found.beta()[i], y * found.decision_values()[i]);
            prop_assert!((0.0..=case.cost_of(i)).contains(&alpha));
            total += (case.cost_of(i) - alpha) * (1.0 - margin).max(0.0) + alpha * (margin - 1.0).max(0.0);
        }
        assert_near(found.primal() - found.dual(), total, 1e-9 * found.primal(), "the gap");
    }

    /// Whatever dual point comes with it, a function that is truly worse than the gap allows must not pass.
    #[test]
    fn a_spoiled_solution_is_never_certified(case in cases(ROWS), noise in wild(), shift in -1.0..1.0, stretch in 0.9..2.0) {
        let best = case.certified("clarabel-dual", 1e-9);
        let spoiled: Vec<f64> = best.beta().iter().zip(&noise).map(|(beta, noise)| beta + noise / 100.0).collect();
        let inflated: Vec<f64> = best.beta().iter().map(|beta| beta * stretch).collect();
        let moved = best.bias() + if case.has_bias { shift } else { 0.0 };
        for (coefficients, bias) in [(&spoiled[..], best.bias()), (&inflated, best.bias()), (best.beta(), moved)] {
            let excess = 1.0 - best.primal() / case.primal(coefficients, bias);
            for beta in [best.beta(), &spoiled, &inflated] {
                let found = certify(case.posed().problem(), &candidate(&case, beta, coefficients, bias), 1e-6);
                prop_assert!(found.gap() >= excess - 1e-12);
                prop_assert!(excess <= 1e-6 || found.verdict() == Verdict::Uncertified);
            }
        }
    }
}
