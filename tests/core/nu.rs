//! nu-SVC, nu-SVR, the one-class SVM and SVDD: closed forms, every backend, and their theorems.

use dualgap::{
    Candidate, Certificate, ErrorKind, Kind, Loss, Posed, Spec, Status, Task, Verdict,
    builtin_backend, builtin_backend_with, certify,
};
use dualgap_core::internal::certify::{Finding, agreement};
use proptest::prelude::*;

use crate::cases::{
    Case, GAUSSIAN, LINEAR, QUADRATIC, assert_near, cases, hinge_cases, seeded, within,
};

use crate::rational::{assert_proved, objective, optimum_with_nu, rational};

const KINDS: [Kind; 4] = [Kind::NuSvc, Kind::NuSvr, Kind::OneClass, Kind::Svdd];

fn spec(case: &Case, kind: Kind, nu: f64) -> Spec {
    let spec = Spec::new(case.kernel.parse().unwrap()).with_nu(nu);
    match kind {
        Kind::NuSvr => spec
            .with_loss(Loss::EpsilonInsensitive(0.1))
            .with_cost(case.cost),
        Kind::OneClass => spec.with_task(Task::OneClass),
        Kind::Svdd => spec.with_task(Task::Svdd),
        _ => spec,
    }
}

fn posed(case: &Case, kind: Kind, nu: f64) -> Posed {
    spec(case, kind, nu).pose(&case.data()).unwrap()
}

fn solved(posed: &Posed, backend: &str, gap: f64) -> Certificate {
    posed
        .solve(&*builtin_backend(backend).unwrap(), &within(gap))
        .unwrap()
        .certificate()
        .clone()
}

#[track_caller]
fn certified(posed: &Posed, backend: &str, gap: f64) -> Certificate {
    let found = solved(posed, backend, gap);
    let about = (backend, posed.problem().kind(), found.gap(), found.note());
    assert_eq!(found.verdict(), Verdict::Certified, "{about:?}");
    found
}

/// Each backend that takes the kinds, with a gap that it reaches.
fn backends() -> impl Iterator<Item = (&'static str, f64)> {
    let probe = posed(&Case::cloud(10, LINEAR), Kind::NuSvc, 0.5);
    let takes = move |name: &&str| {
        builtin_backend(name)
            .unwrap()
            .decline(probe.problem())
            .is_none()
    };
    let names = dualgap::builtin_backend_names().into_iter().filter(takes);
    names.map(|name| (name, if name == "subgradient" { 1e-3 } else { 1e-7 }))
}

fn greatest_nu(case: &Case) -> f64 {
    let weight = |class: f64| {
        (0..case.len())
            .filter(|&i| case.targets[i] == class)
            .map(|i| case.weights[i])
            .sum::<f64>()
    };
    2.0 * weight(1.0).min(weight(-1.0)) / (weight(1.0) + weight(-1.0))
}

/// The cloud, moved off the origin so that every kernel parts it from there, with uneven targets for a regression.
fn cloud(len: u32, kernel: &'static str, kind: Kind) -> Case {
    let mut case = Case::cloud(len, kernel);
    case.points.iter_mut().for_each(|point| point[1] += 3.0);
    if kind == Kind::NuSvr {
        case.targets
            .iter_mut()
            .zip(&case.points)
            .for_each(|(y, point)| *y += point[1].sin());
    }
    case
}

#[test]
fn closed_forms() {
    let tube = Case {
        targets: vec![0.0, 4.0],
        ..Case::line("1- 3+", 1.0)
    };
    let known = [
        // Each class's weight of 1 goes to its inner point, and the outer ones are too far to matter.
        (
            Case::line("-4- -1- 2+ 5+", 1.0),
            Kind::NuSvc,
            0.25,
            -1.125,
            vec![-3.0, -1.0, 1.0, 3.0],
        ),
        // A slope w needs a tube of 2 - w, which costs 2 - w.
        (tube, Kind::NuSvr, 0.5, 1.5, vec![1.0, 3.0]),
        // The weight of 3/2 goes to the points nearest to the origin.
        (
            Case::line("1- 2+ 5-", 1.0),
            Kind::OneClass,
            0.5,
            -2.0,
            vec![-2.0, 0.0, 6.0],
        ),
        (
            Case::line("0- 1+ 3- 4+", 1.0),
            Kind::Svdd,
            0.1,
            2.0,
            vec![0.0, 3.0, 3.0, 0.0],
        ),
    ];
    for (backend, gap) in backends() {
        for (case, kind, nu, optimum, decisions) in &known {
            let (found, about) = (
                certified(&posed(case, *kind, *nu), backend, gap),
                (backend, kind),
            );
            let (lower, upper) = (found.proved().lower.unwrap(), found.proved().upper.unwrap());
            assert!(
                lower <= *optimum && *optimum <= upper,
                "{about:?}: {lower}, {upper}"
            );
            for (&value, &expected) in found.decision_values().iter().zip(decisions) {
                assert_near(value, expected, 20.0 * gap.sqrt(), about);
            }
        }
    }
}

#[test]
fn the_routes_take_every_kind_and_the_others_say_why_not() {
    let takers: Vec<&str> = backends().map(|(name, _)| name).collect();
    assert!(
        [
            "auto",
            "smo",
            "clarabel-dual",
            "clarabel-primal",
            "subgradient"
        ]
        .iter()
        .all(|name| takers.contains(name))
    );
    let posed = posed(&Case::cloud(10, LINEAR), Kind::Svdd, 0.5);
    let error = posed
        .solve(&*builtin_backend("coordinate").unwrap(), &within(1e-6))
        .unwrap_err();
    assert!(
        error.kind() == ErrorKind::Declined && error.to_string().contains("SVDD"),
        "{error}"
    );
}

#[test]
fn every_backend_reaches_one_optimum_with_every_kernel_and_with_weights() {
    for (kernel, kind) in [LINEAR, QUADRATIC, GAUSSIAN]
        .into_iter()
        .flat_map(|kernel| KINDS.map(|kind| (kernel, kind)))
    {
        let plain = cloud(30, kernel, kind);
        for case in [
            Case {
                weights: [1.0, 0.0, 2.3].repeat(10),
                ..plain.clone()
            },
            plain,
        ] {
            let posed = posed(&case, kind, 0.7);
            let optimum = certified(&posed, "smo", 1e-10).primal();
            for (backend, gap) in backends() {
                assert_near(
                    certified(&posed, backend, gap).primal() / optimum,
                    1.0,
                    1.01 * gap,
                    (backend, kind, kernel),
                );
            }
        }
    }
}

#[test]
fn exact_answers_agree_and_certify_the_signs_off_the_boundary() {
    for kind in [Kind::NuSvc, Kind::OneClass, Kind::Svdd] {
        let posed = posed(&cloud(60, QUADRATIC, kind), kind, 0.61);
        let answers = ["smo", "clarabel-primal"].map(|backend| certified(&posed, backend, 1e-9));
        let pair = agreement(posed.problem(), &[&answers[0], &answers[1]], None)
            .pairs
            .remove(0);
        let on_it = answers[0]
            .decision_values()
            .iter()
            .filter(|value| value.abs() < 1e-9)
            .count() as f64
            / 60.0;
        let sure = pair.certified_signs.unwrap().training;
        assert!(
            pair.finding == Finding::Agree && (0.8..=1.0 - on_it).contains(&sure),
            "{kind}: {sure}"
        );
    }
}

/// Large enough for working sets, shrinking and single precision.
#[test]
fn each_technique_of_smo_keeps_the_sums() {
    for kind in KINDS {
        let posed = posed(&cloud(700, GAUSSIAN, kind), kind, 0.7);
        let optimum = certified(&posed, "smo", 1e-9).primal();
        for setting in [
            ("block_size", "32"),
            ("blocks", "false"),
            ("shrinking", "false"),
            ("precision", "double"),
        ] {
            let outcome = posed
                .solve(
                    &*builtin_backend_with("smo", &[setting]).unwrap(),
                    &within(1e-6),
                )
                .unwrap();
            let found = outcome.certificate();
            assert_eq!(
                (outcome.status(), found.verdict()),
                (Status::Converged, Verdict::Certified),
                "{kind} {setting:?}"
            );
            assert_near(found.primal() / optimum, 1.0, 1.01e-6, (kind, setting));
        }
    }
}

#[test]
fn the_greatest_nu_is_solved_and_named_when_it_is_passed() {
    // 0.4 as an f64 is a little above 2/5.
    let case = Case::line("0+ 1+ 2- 3- 4- 5- 6- 7- 8- 9-", 1.0);
    for (backend, gap) in backends() {
        // Both positives and the two nearest negatives: w = -4.
        assert_near(
            certified(&posed(&case, Kind::NuSvc, 0.4), backend, gap).primal(),
            -8.0,
            8.1 * gap,
            backend,
        );
        for kind in [Kind::NuSvr, Kind::OneClass, Kind::Svdd] {
            certified(&posed(&case, kind, 1.0), backend, gap.max(1e-6));
        }
    }
    let error = spec(&case, Kind::NuSvc, 0.41)
        .pose(&case.data())
        .err()
        .unwrap();
    assert!(
        error.to_string().contains("greatest possible nu is 0.4,"),
        "{error}"
    );
}

#[test]
fn a_nu_that_leaves_no_margin_is_said_to() {
    for (kernel, kind) in [
        (LINEAR, Kind::NuSvc),
        (QUADRATIC, Kind::NuSvc),
        (LINEAR, Kind::OneClass),
    ] {
        let posed = posed(&Case::cloud(200, kernel), kind, 0.05);
        for backend in ["auto", "smo", "clarabel-dual", "clarabel-primal"] {
            let found = solved(&posed, backend, 1e-6);
            assert_eq!(
                found.verdict(),
                Verdict::NotSeparable,
                "{backend} {kernel} {kind}: {:?}",
                found.note()
            );
            assert!(found.note().unwrap().contains("the margin is 0"));
        }
    }
    // The Gaussian kernel parts any distinct points, but here by less than rounding.
    let close = Case {
        points: Vec::from_iter((0..200).map(|k| [f64::from(k) / 100.0, 0.0])),
        ..Case::cloud(200, GAUSSIAN)
    };
    let found = solved(&posed(&close, Kind::NuSvc, 0.05), "auto", 1e-6);
    assert!(
        found.verdict() != Verdict::Certified && found.note().unwrap().contains("the margin is 0")
    );
    // A margin that is small beside the data is a margin all the same.
    let narrow = posed(
        &Case::line("0- 1700000000000- 1700000000001+", 1.0),
        Kind::NuSvc,
        0.5,
    );
    assert!(
        backends()
            .all(|(backend, _)| solved(&narrow, backend, 1e-6).verdict() != Verdict::NotSeparable)
    );
}

/// Any of the kinds, on a lattice with ties, repeated points and weights, at any share of the greatest nu.
fn problems() -> impl Strategy<Value = (Case, Kind, f64)> {
    (
        hinge_cases(14),
        cases(14),
        prop::sample::select(&KINDS[..]),
        1..=20,
    )
        .prop_map(|(classes, any, kind, share)| {
            let greatest = if kind == Kind::NuSvc {
                greatest_nu(&classes)
            } else {
                1.0
            };
            (
                if kind == Kind::NuSvr { any } else { classes },
                kind,
                greatest * f64::from(share) / 20.0,
            )
        })
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Schölkopf, Smola, Williamson and Bartlett 2000, propositions 1 and 5.
    #[test]
    fn nu_is_between_the_shares_of_margin_errors_and_of_support_vectors((case, kind, nu) in problems()) {
        let found = solved(&posed(&case, kind, nu), "auto", 1e-9);
        // The theorem asks for a margin, or a tube.
        prop_assume!(found.verdict() == Verdict::Certified && found.epsilon().is_none_or(|epsilon| epsilon > 1e-3));
        let share = |counts: &dyn Fn(usize) -> bool| {
            (0..case.len()).filter(|&i| counts(i)).map(|i| case.weights[i]).sum::<f64>() / case.weights.iter().sum::<f64>()
        };
        let shortfall = |i: usize| match (kind, case.targets[i], found.decision_values()[i]) {
            (Kind::NuSvc, y, f) => 1.0 - y * f,
            (Kind::NuSvr, y, f) => (y - f).abs() - found.epsilon().unwrap(),
            (.., f) => -f,
        };
        prop_assert!(share(&|i| shortfall(i) > 1e-6) <= nu + 1e-12);
        prop_assert!(share(&|i| found.beta()[i] != 0.0) >= nu - 1e-12);
    }

    #[test]
    fn every_problem_is_settled((case, kind, nu) in problems()) {
        let found = solved(&posed(&case, kind, nu), "auto", 1e-6);
        // A ball around one point has the optimum 0, to which no gap can be relative.
        let is_a_point = kind == Kind::Svdd && found.primal().abs() < 1e-12;
        prop_assert!(matches!(found.verdict(), Verdict::Certified | Verdict::NotSeparable) || is_a_point, "{found:?}");
    }

    /// Their proposition 6.
    #[test]
    fn nu_svc_is_the_c_form_at_the_c_that_it_implies(case in hinge_cases(14), share in 0.05..1.0) {
        let found = solved(&posed(&case, Kind::NuSvc, share * greatest_nu(&case)), "smo", 1e-9);
        prop_assume!(found.verdict() == Verdict::Certified);
        let (rho, plain) = (found.rho().unwrap(), Case { has_bias: true, ..case });
        let plain = Case { cost: 1.0 / rho, ..plain };
        let coefficients: Vec<f64> = found.beta().iter().map(|beta| beta / rho).collect();
        let optimum = plain.certified("clarabel-dual", 1e-7).primal();
        assert_near(plain.primal(&coefficients, found.bias() / rho) / optimum, 1.0, 1e-6, &plain);
    }

    /// Their proposition 2.
    #[test]
    fn nu_svr_is_the_c_form_at_the_epsilon_that_it_finds(case in cases(14), nu in 0.05..1.0) {
        let found = certified(&posed(&case, Kind::NuSvr, nu), "smo", 1e-9);
        let plain = Case { loss: Loss::EpsilonInsensitive(found.epsilon().unwrap()), has_bias: true, ..case };
        let optimum = plain.solved("smo", 1e-9).primal();
        assert_near(plain.primal(found.beta(), found.bias()), optimum, 1e-7 * found.primal(), &plain);
    }

    /// Schölkopf, Platt, Shawe-Taylor, Smola and Williamson 2001, section 3: the ball's decision is 2 / (nu l) times the plane's.
    #[test]
    fn svdd_is_the_one_class_svm_where_the_diagonal_is_constant(case in hinge_cases(14), nu in 0.05..0.95) {
        let case = Case { kernel: GAUSSIAN, ..case };
        let [ball, plane] = [Kind::Svdd, Kind::OneClass].map(|kind| solved(&posed(&case, kind, nu), "smo", 1e-11));
        let share = nu * case.weights.iter().sum::<f64>();
        for (ball, plane) in ball.decision_values().iter().zip(plane.decision_values()) {
            assert_near(*ball, 2.0 * plane / share, 1e-4, &case);
        }
    }

    /// Two answers cannot both have the optimal rule's sign at a row, and differ there.
    #[test]
    fn a_rough_answer_contradicts_no_exact_one((case, kind, nu) in problems(), noise in prop::collection::vec(-0.02..0.02, 14)) {
        let posed = posed(&case, kind, nu);
        let exact = solved(&posed, "smo", 1e-9);
        let moved = exact.beta().iter().zip(&noise).map(|(beta, noise)| beta + noise).collect();
        let rough = certify(posed.problem(), &exact.candidate().with_coefficients(moved).with_bias(exact.bias() + noise[0]), 1e-9);
        let pair = agreement(posed.problem(), &[&exact, &rough], None).pairs.remove(0);
        prop_assert_ne!(pair.finding, Finding::Contradiction);
        prop_assert!(pair.certified_signs.zip(pair.same_label).is_none_or(|(sure, same)| sure.training <= same.training));
    }

    /// Whatever the answer is, its bounds hold the optimum, and its KKT terms add up to its gap.
    #[test]
    fn weak_duality_holds_for_any_answer(
        (case, kind, nu) in problems(), numbers in prop::collection::vec(-2.0..2.0, 29), has_bias: bool
    ) {
        let (posed, n) = (posed(&case, kind, nu), case.len());
        let optimum = solved(&posed, "clarabel-dual", 1e-9).proved();
        let answer = Candidate::new().with_beta(numbers[..n].to_vec()).with_coefficients(numbers[n..2 * n].to_vec());
        let found = certify(posed.problem(), &if has_bias { answer.with_bias(numbers[28]) } else { answer }, 1e-6);
        prop_assert!(found.proved().lower <= optimum.upper && optimum.lower <= found.proved().upper);
        let (stationarity, slackness) = (found.kkt().stationarity, found.kkt().complementary_slackness);
        prop_assert!(stationarity.min(slackness) >= -1e-12);
        assert_near(stationarity + slackness, found.gap(), 1e-9, kind);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// For the best answer and for any other.
    #[test]
    fn the_proved_bounds_hold_exactly(
        case in hinge_cases(4).prop_map(rational), kind in prop::sample::select(&KINDS[..]), share in 0.1..1.0,
        numbers in prop::collection::vec(-2.0..2.0, 9)
    ) {
        let case = if kind == Kind::NuSvr && case.len() > 3 { case.select(&[0, 1, 2]) } else { case };
        let nu = share * if kind == Kind::NuSvc { greatest_nu(&case) } else { 1.0 };
        let posed = posed(&case, kind, nu);
        let optimum = optimum_with_nu(&case, kind, nu);
        let n = case.len();
        let any = Candidate::new().with_beta(numbers[..n].to_vec()).with_coefficients(numbers[n..2 * n].to_vec());
        let judged = |answer: Candidate| certify(posed.problem(), &answer, 1e-9);
        for found in [solved(&posed, "smo", 1e-9), judged(any.clone()), judged(any.with_bias(numbers[8]))] {
            assert_proved(&found, 1e-9, &optimum, &objective(&case, nu, &found).unwrap());
        }
    }
}
