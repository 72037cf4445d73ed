//! What sets the Huber, quantile and squared epsilon-insensitive losses apart. The other suites run on every loss.

use dualgap::{Loss, Verdict};
use proptest::prelude::*;

use crate::cases::{Case, GAUSSIAN, LINEAR, assert_near, hinge_cases, seeded};
use crate::rational::{assert_proved, exact, objective, optimum, rational};

/// Rows with ties and weights, and targets that are skewed.
fn regressions(most_rows: usize) -> impl Strategy<Value = Case> {
    let targets = prop::collection::vec(-4..12, most_rows);
    (hinge_cases(most_rows), targets).prop_map(|(mut case, drawn)| {
        for (y, k) in case.targets.iter_mut().zip(drawn) {
            *y = *y / 32.0 + f64::from(k * i32::abs(k)) / 16.0;
        }
        case
    })
}

/// A skewed regression on 40 rows.
fn cloud(kernel: &'static str, loss: Loss, cost: f64) -> Case {
    let mut case = Case::cloud(40, kernel);
    case.targets = Vec::from_iter((0..40).map(|i| case.points[i][0] + (i * i % 7) as f64 / 2.0));
    Case { loss, cost, ..case }
}

proptest! {
    #![proptest_config(seeded(60))]

    /// Koenker and Bassett 1978, theorem 3.4, which a penalty on w leaves true (Takeuchi, Le, Sears and Smola 2006).
    /// It holds for any w, since the bias is the best one.
    #[test]
    fn a_quantile_leaves_its_share_of_the_weight_below(case in regressions(30), q in 0.01..0.99) {
        let case = Case { loss: Loss::Quantile(q), has_bias: true, ..case };
        let total: f64 = case.weights.iter().sum();
        for backend in case.exact_backends() {
            let found = case.certified(backend, 1e-6);
            let share = |side: f64| {
                let is_there = |&i: &usize| side * (case.targets[i] - found.decision_values()[i]) > 1e-12;
                (0..case.len()).filter(is_there).map(|i| case.weights[i]).sum::<f64>() / total
            };
            prop_assert!(share(-1.0) <= q && share(1.0) <= 1.0 - q, "{}", backend);
        }
    }

    /// The parameters are no short binary numbers, so that each end of a box is rounded.
    #[test]
    fn a_dual_point_is_in_its_box_exactly(case in regressions(12), parameter in 0.01..0.99, is_huber: bool) {
        let loss = if is_huber { Loss::Huber(parameter) } else { Loss::Quantile(parameter) };
        let case = Case { loss, cost: case.cost * 0.3, ..case };
        let (least, greatest) = match is_huber {
            true => (exact(-2.0 * parameter), exact(2.0 * parameter)),
            false => (exact(parameter) - exact(1.0), exact(parameter)),
        };
        let found = case.certified("smo", 1e-6);
        prop_assert_eq!(found.kkt().box_violation, 0.0);
        for (&beta, &weight) in found.beta().iter().zip(&case.weights) {
            let cost = exact(case.cost) * exact(weight);
            prop_assert!(&cost * &least <= exact(beta) && exact(beta) <= cost * &greatest);
        }
    }
}

proptest! {
    #![proptest_config(seeded(15))]

    #[test]
    fn every_backend_encloses_each_exact_optimum(case in regressions(4).prop_map(rational), eighths in 1..8) {
        let size = f64::from(eighths) / 8.0;
        for loss in [Loss::Huber(size), Loss::Quantile(size), Loss::SquaredEpsilonInsensitive(size)] {
            let case = Case { loss, ..case.clone() };
            let optimum = optimum(&case).unwrap();
            for backend in case.exact_backends() {
                let found = case.certified(backend, 1e-7);
                assert_proved(&found, 1e-7, &optimum, &objective(&case, 0.0, &found).unwrap());
            }
        }
    }
}

#[test]
fn each_meets_an_older_loss_at_its_limit() {
    let absolute = Loss::EpsilonInsensitive(0.0);
    for kernel in [LINEAR, GAUSSIAN] {
        for (loss, cost, older) in [
            (Loss::SquaredEpsilonInsensitive(0.0), 3.0, Loss::Squared),
            (Loss::Huber(1e3), 3.0, Loss::Squared),
            (Loss::Huber(1e308), 3.0, Loss::Squared),
            (Loss::Huber(1e-8), 1.5e8, absolute),
            (Loss::Quantile(0.5), 6.0, absolute),
        ] {
            let due = cloud(kernel, older, 3.0).certified("auto", 1e-8).primal();
            let found = cloud(kernel, loss, cost).certified("auto", 1e-7).primal();
            assert_near(found / due, 1.0, 2e-7, (kernel, loss));
        }
    }
}

#[test]
fn an_outlier_pulls_no_harder_for_being_further_out() {
    for loss in [Loss::Huber(0.5), Loss::Quantile(0.3)] {
        let [near, far] = [50.0, 5000.0].map(|outlier| {
            let mut case = cloud(LINEAR, loss, 1.0);
            case.targets[7] = outlier;
            case.certified("auto", 1e-12)
        });
        for (near, far) in near.decision_values().iter().zip(far.decision_values()) {
            assert_near(*near, *far, 1e-3, loss);
        }
    }
}

#[test]
fn a_constant_that_has_no_loss_is_found_at_once() {
    let wide = cloud(GAUSSIAN, Loss::SquaredEpsilonInsensitive(9.0), 1.0);
    let flat = |loss| Case {
        targets: vec![0.7; 40],
        loss,
        ..wide.clone()
    };
    for case in [flat(Loss::Huber(0.1)), flat(Loss::Quantile(0.1)), wide] {
        let found = case.solved("auto", 1e-6);
        assert_eq!(found.verdict(), Verdict::Certified, "{found:?}");
        assert_eq!(found.proved().upper, Some(0.0));
    }
}
