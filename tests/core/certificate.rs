//! The certificate on answers that no solver would give.

use dualgap::{Candidate, Verdict, certify};
use proptest::prelude::*;

use crate::cases::{Case, assert_near, cases, hinge_cases, seeded};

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

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn weak_duality_holds_for_any_candidate(case in cases(ROWS), beta in wild(), coefficients in wild(), bias in -3.0..3.0) {
        let optimum = case.certified("clarabel-primal", 1e-8);
        let found = certify(case.posed().problem(), &candidate(&case, &beta, &coefficients, bias), 1e-6);
        prop_assert!(found.dual() <= optimum.primal() * (1.0 + 1e-12) && optimum.dual() <= found.primal() * (1.0 + 1e-12));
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
