//! Biases, agreement and certified signs, on points along a line where the answers are known.

use std::sync::Arc;

use super::objective::Objective;
use super::signs::optimal_bias_limits;
use super::*;
use crate::gram::{Definiteness, Gram, Shape, StoredGram, VectorGram};
use crate::numeric::{Ball, sum};
use crate::problem::{Candidate, Loss, Problem};
use crate::vectors::Vectors;

fn line(points: &[f64]) -> Arc<dyn Gram> {
    Arc::new(VectorGram::new(
        Arc::new(Vectors::dense(points.len(), 1, points.to_vec())),
        Shape::Linear,
    ))
}

fn hinge(points: &[f64], labels: &[f64], cost: f64) -> Problem {
    Problem::new(line(points), labels.to_vec(), Loss::Hinge, cost).unwrap()
}

fn judged(problem: &Problem, beta: &[f64], weight: f64, bias: f64) -> Certificate {
    certify(
        problem,
        &Candidate::new()
            .with_beta(beta.to_vec())
            .with_weights(vec![weight])
            .with_bias(bias),
        1e-6,
    )
}

#[test]
fn the_bias_interval_is_where_a_search_finds_the_least_loss() {
    let values: Vec<f64> = (0..12).map(|i| f64::from(i * 7 % 12) / 4.0 - 1.5).collect();
    let labels: Vec<f64> = (0..12)
        .map(|i| if i % 5 < 2 { 1.0 } else { -1.0 })
        .collect();
    for loss in [
        Loss::Hinge,
        Loss::SquaredHinge,
        Loss::Squared,
        Loss::EpsilonInsensitive(0.25),
        Loss::SquaredEpsilonInsensitive(0.25),
        Loss::SquaredEpsilonInsensitive(3.0),
        Loss::Huber(0.0625),
        Loss::Huber(0.9),
        Loss::Huber(1e300),
        Loss::Quantile(0.25),
        Loss::Quantile(0.9),
    ] {
        for weights in [
            vec![1.0; 12],
            (0..12).map(|i| f64::from(i % 4) / 3.0).collect(),
        ] {
            let problem = Problem::new(line(&values), labels.clone(), loss, 2.0)
                .unwrap()
                .with_weights(weights)
                .unwrap();
            let total = |b: f64| {
                sum((0..12).map(|i| problem.cost_of(i) * loss.value(labels[i], values[i] + b)))
            };
            let searched = (-4000..4000)
                .map(|k| total(f64::from(k) / 1000.0))
                .fold(f64::INFINITY, f64::min);
            let [least, greatest] = optimal_biases(&problem, &values);
            assert!(
                total(least).max(total(greatest)) <= searched + 1e-12,
                "{loss:?}"
            );
            assert!(
                total(least - 1e-3).min(total(greatest + 1e-3)) > total(least) + 1e-9,
                "{loss:?}"
            );
        }
    }
}

#[test]
fn malformed_answers_fail_with_the_reason() {
    let problem = hinge(&[1.0, 3.0], &[-1.0, 1.0], 10.0);
    for (candidate, reason) in [
        (Candidate::new(), "no alpha"),
        (Candidate::new().with_beta(vec![0.5]), "1 entries"),
        (Candidate::new().with_beta(vec![-0.5, f64::NAN]), "entry 2"),
        (
            Candidate::new()
                .with_weights(vec![1.0])
                .with_bias(f64::INFINITY),
            "bias",
        ),
        (Candidate::new().with_weights(vec![1e300]), "overflow"),
    ] {
        let found = certify(&problem, &candidate, 0.5);
        assert!(
            found.verdict == Verdict::Failed && found.note.unwrap().contains(reason),
            "{reason}"
        );
    }
}

#[test]
fn an_unproven_matrix_is_never_certified_and_a_negative_eigenvalue_is_allowed_for() {
    let judge = |definiteness, cost| {
        let gram = Arc::new(StoredGram::new(2, vec![1.0, -1.0, -1.0, 1.0], definiteness));
        let problem = Problem::new(gram, vec![-1.0, 1.0], Loss::Hinge, cost).unwrap();
        certify(&problem, &Candidate::new().with_beta(vec![-0.5, 0.5]), 1e-6)
    };
    let shifted = Definiteness::Checked {
        shift: 1e-12,
        least_eigenvalue: -1e-12,
        is_raised: false,
        is_repaired: false,
    };
    for (definiteness, cost, verdict) in [
        (Definiteness::ByConstruction, 1.0, Verdict::Certified),
        (Definiteness::Unproven, 1.0, Verdict::NotPsd),
        (shifted, 1.0, Verdict::Certified),
        (shifted, 1e4, Verdict::Uncertified),
    ] {
        let found = judge(definiteness, cost);
        assert_eq!(found.verdict, verdict);
        let is_said = found.caveats().concat().contains("K + 1.0e-12 Diag(K)");
        assert_eq!(is_said, definiteness == shifted);
        assert_eq!(found.diagonal_shift() == 1e-12, is_said);
    }
}

#[test]
fn a_stop_spares_the_functions_own_pass_and_ends_the_rest() {
    let n = 4000;
    let points = Vectors::dense(n, 1, (0..n).map(|i| i as f64).collect());
    let gram = VectorGram::new(Arc::new(points), Shape::Gaussian { gamma: 30.0 });
    let labels: Vec<f64> = (0..n).map(|i| [-1.0, 1.0][i % 2]).collect();
    let problem = Problem::new(Arc::new(gram), labels.clone(), Loss::Hinge, 2.0).unwrap();
    let stop = crate::Stop::new();
    stop.request();
    let stopped = |candidate: &Candidate, gap: f64| {
        let threads = crate::Threads::new(1, &stop).unwrap();
        threads.run(|| certify(&problem, candidate, gap))
    };
    // K is the identity to 1e-13, so every alpha is 1 and the optimum is n / 2.
    let best = Candidate::new().with_beta(labels);
    assert_eq!(stopped(&best, 1e-6).verdict, Verdict::Certified);
    let found = stopped(&best.with_coefficients(vec![0.0; n]), 1e-6);
    assert_eq!(
        [found.proved.lower, found.proved.upper],
        [Some(0.0), Some(8000.0)]
    );
    assert!(found.note.unwrap().contains("stopped"));
}

#[test]
fn pairs_agree_or_are_inconclusive_or_contradict() {
    let problem = hinge(&[1.0, 3.0], &[-1.0, 1.0], 10.0);
    let (exact, loose) = (
        judged(&problem, &[-0.5, 0.5], 1.0, -2.0),
        judged(&problem, &[-0.5, 0.5], 1.5, -3.0),
    );
    let of_another_problem = judged(
        &hinge(&[1.0, 2.0], &[-1.0, 1.0], 10.0),
        &[-2.0, 2.0],
        2.0,
        -3.0,
    );
    let pair = |other: &Certificate| agreement(&problem, &[&exact, other], None).pairs.remove(0);
    assert_eq!(pair(&exact).finding, Finding::Agree);
    assert_eq!(pair(&of_another_problem).finding, Finding::Contradiction);
    // P - D = 1.125 - 0.5, so r = sqrt(1.25).
    let loose = pair(&loose);
    assert_eq!(
        (loose.finding, loose.distance),
        (Finding::Inconclusive, 0.5)
    );
    assert!((loose.bound - 1.25_f64.sqrt()).abs() < 1e-6);
}

#[test]
fn a_sign_is_certified_only_away_from_the_optimal_boundary() {
    let problem = hinge(&[1.0, 3.0], &[-1.0, 1.0], 10.0);
    // Its boundary is at 2.0005, and the optimum's at 2: the two differ at the held-out 2.0002.
    let near = judged(&problem, &[-0.5, 0.5], 1.001, -1.001 * 2.0005);
    let (exact, joint) = (
        judged(&problem, &[-0.5, 0.5], 1.0, -2.0),
        line(&[1.0, 3.0, 0.0, 2.0002, 2.5, 9.0]),
    );
    let pair = agreement(&problem, &[&exact, &near], Some(&*joint))
        .pairs
        .remove(0);
    for shares in [pair.same_label, pair.certified_signs] {
        assert_eq!(
            shares.map(|shares| (shares.training, shares.held_out)),
            Some((1.0, Some(0.75)))
        );
    }
}

/// Each offset may move by 1/8, and so may the optimal biases.
#[test]
fn the_proved_limits_of_a_regressions_bias_are_just_outside_the_optimal_ones() {
    let targets = vec![0.0, 1.0, 4.0, 11.0];
    let offsets = Vec::from_iter(targets.iter().map(|&y| Ball::new(y, 0.125)));
    for (loss, [least, greatest]) in [
        (Loss::SquaredEpsilonInsensitive(2.0), [14.0 / 3.0; 2]),
        (Loss::SquaredEpsilonInsensitive(6.0), [5.0, 6.0]),
        (Loss::Huber(0.5), [1.5, 3.5]),
        (Loss::Huber(2.0), [2.5; 2]),
        (Loss::Huber(99.0), [4.0; 2]),
        (Loss::Quantile(0.25), [0.0, 1.0]),
        (Loss::Quantile(0.6), [4.0; 2]),
    ] {
        let problem = Problem::new(line(&[0.0; 4]), targets.clone(), loss, 1.0).unwrap();
        let [below, above] = optimal_bias_limits(&Objective::of(&problem), &offsets);
        for room in [least - 0.125 - below, above - greatest - 0.125] {
            assert!(0.0 < room && room < 1e-9, "{loss:?}: {below}, {above}");
        }
    }
}

#[test]
fn what_is_not_unique_is_said() {
    let notes = |problem: Problem, beta: &[f64], weight, bias| {
        agreement(&problem, &[&judged(&problem, beta, weight, bias)], None).notes
    };
    assert!(
        notes(
            hinge(&[1.0, 3.0], &[-1.0, 1.0], 10.0),
            &[-0.5, 0.5],
            1.0,
            -2.0
        )
        .is_empty()
    );
    assert!(
        notes(
            hinge(&[0.0, 1.0], &[-1.0, 1.0], 0.1),
            &[-0.1, 0.1],
            0.1,
            0.0
        )[0]
        .starts_with("b is not unique")
    );
    let repeated = hinge(&[0.0, 0.0, 2.0, 2.0], &[-1.0, -1.0, 1.0, 1.0], 1.0);
    assert!(
        notes(repeated, &[-0.5, 0.0, 0.25, 0.25], 1.0, -1.0)[0].starts_with("alpha is not unique")
    );
}

/// Most rows are no support vectors. Some of those have a loss, since the function is far from optimal.
#[test]
fn rough_values_leave_the_bounds_as_they_are_and_every_value_in_its_ball() {
    let len = 2400;
    let points = Vec::from_iter((0..2 * len).map(|k| ((k * k) as f64).sin() * 2.0));
    let labels = Vec::from_iter(points.chunks(2).map(|x| x[0].signum()));
    let beta = Vec::from_iter((0..len).map(|i| if i % 4 == 0 { 0.03 * labels[i] } else { 0.0 }));
    let gram = VectorGram::new(
        Arc::new(Vectors::dense(len, 2, points)),
        Shape::Gaussian { gamma: 0.5 },
    );
    let mut problem = Problem::new(Arc::new(gram), labels.clone(), Loss::Hinge, 1.0).unwrap();
    let candidate = Candidate::new().with_beta(beta.clone());
    let plain = certify(&problem, &candidate, 1e-6);
    problem.allows_rough_values = true;
    let rough = certify(&problem, &candidate, 1e-6);
    assert_eq!(rough.proved(), plain.proved());
    // The bias is the middle of an interval, whose ends may be those of rough rows.
    assert!((rough.bias() - plain.bias()).abs() < 1e-6);

    let support = Vec::from_iter((0..len).step_by(4));
    let coefficients = Vec::from_iter(support.iter().map(|&j| beta[j]));
    let (mut in_f32, mut with_a_loss) = (0, 0);
    for i in (0..len).step_by(17) {
        let close =
            crate::gram::products_closely(&**problem.gram(), &[i], &support, &[&coefficients])
                .unwrap();
        let [plain_value, value] = [&plain, &rough].map(|found| found.evaluated.value(i));
        for value in [plain_value, value] {
            assert!((value.mid - close[0].values[0]).abs() <= value.radius + close[0].errors[0]);
        }
        let has_loss = labels[i] * plain.decision_values()[i] < 1.0;
        assert!(plain_value.radius < 1e-11 && (value.radius < 1e-11 || !has_loss));
        in_f32 += usize::from(value.radius > 1e-11);
        with_a_loss += usize::from(has_loss && beta[i] == 0.0);
    }
    assert!(in_f32 > 30 && with_a_loss > 5, "{in_f32} {with_a_loss}");
}
