//! Landmarks against SMO on all of K, and the forecast that chooses between them.

use std::sync::Arc;

use serde_json::json;

use super::is_promising;
use crate::certify::{Verdict, certify};
use crate::gram::{Shape, VectorGram};
use crate::parallel::Threads;
use crate::problem::{Loss, Problem};
use crate::solver::fixtures::{GAUSSIAN, certified, problem, run};
use crate::solver::{Limits, Outcome, Status};
use crate::stop::Stop;

fn within(gap: f64) -> Limits {
    Limits::default().with_gap(gap)
}

fn terms(outcome: &Outcome) -> usize {
    let function = outcome.certificate.candidate();
    let coefficients = function.coefficients().unwrap();
    coefficients.iter().filter(|&&c| c != 0.0).count()
}

/// The same rows, with a third of the labels turned.
fn noisy(len: usize, width: usize, shape: Shape) -> Problem {
    let clean = problem(len, width, shape, Loss::Hinge, 1.0);
    let turned = |(i, y): (usize, &f64)| if i % 3 == 0 { -y } else { *y };
    let targets = clean.targets().iter().enumerate().map(turned).collect();
    clean.with_targets(targets).unwrap()
}

#[test]
fn few_landmarks_reach_the_optimum_of_all_rows_with_every_loss() {
    for (loss, has_bias) in [
        (Loss::Hinge, true),
        (Loss::Hinge, false),
        (Loss::SquaredHinge, true),
        (Loss::Squared, true),
        (Loss::EpsilonInsensitive(0.2), true),
    ] {
        let weights = (0..1200).map(|i| f64::from(i % 4) / 2.0).collect();
        let problem = problem(1200, 4, GAUSSIAN, loss, 1.0).with_bias(has_bias);
        let problem = problem.with_weights(weights).unwrap();
        let optimum = certified(&problem, "smo", json!({}), within(1e-7));
        let found = certified(
            &problem,
            "landmarks",
            json!({"hand_over": false}),
            within(1e-4),
        );
        let excess = found.certificate.primal / optimum.certificate.primal - 1.0;
        assert!((-1e-7..1e-4).contains(&excess), "{loss:?} {excess}");
        assert!(terms(&found) < 300, "{loss:?}");
    }
}

#[test]
fn too_few_landmarks_show_their_true_gap_or_hand_over() {
    let problem = noisy(900, 4, GAUSSIAN);
    let optimum = certified(&problem, "smo", json!({}), within(1e-7))
        .certificate
        .primal;
    let mut last = f64::INFINITY;
    for rank in [3, 12, 40] {
        let settings = json!({"max_rank": rank, "hand_over": false});
        let found = run(&problem, "landmarks", settings, within(1e-6));
        let certificate = &found.certificate;
        assert_eq!(
            (found.status, certificate.verdict, terms(&found)),
            (Status::Stalled, Verdict::Uncertified, rank)
        );
        assert!(
            certificate.dual < optimum && optimum < certificate.primal && certificate.gap < last
        );
        last = certificate.gap;
    }
    let found = certified(&problem, "landmarks", json!({"max_rank": 12}), within(1e-6));
    assert_eq!(found.detail(), Some("handed over at rank 12"));
    assert!(terms(&found) > 12);
}

#[test]
fn a_limit_leaves_the_answer_so_far() {
    let problem = noisy(900, 4, GAUSSIAN);
    let found = run(
        &problem,
        "landmarks",
        json!({}),
        within(1e-6).with_max_iterations(6),
    );
    assert_eq!(
        (found.status, found.iterations),
        (Status::IterationLimit, 6)
    );
    assert!(terms(&found) < 300 && found.certificate.gap < 0.5);
}

#[test]
fn auto_takes_landmarks_for_many_noisy_rows_on_any_number_of_threads() {
    let problem = noisy(24_000, 2, GAUSSIAN);
    let [one, three] = [1, 3].map(|count| {
        let threads = Threads::new(count, &Stop::new()).unwrap();
        threads.run(|| certified(&problem, "auto", json!({}), within(1e-3)))
    });
    assert!(one.detail().unwrap().starts_with("landmarks: rank") && terms(&one) <= 200);
    assert_eq!(one.certificate.candidate(), three.certificate.candidate());
    assert_eq!(one.certificate.proved, three.certificate.proved);
    let again = certify(&problem, &one.certificate.candidate(), 1e-3);
    assert_eq!(again.verdict, Verdict::Certified);
}

#[test]
fn a_slow_spectrum_few_rows_or_few_support_vectors_promise_nothing() {
    assert!(!is_promising(
        &noisy(24_000, 12, Shape::Gaussian { gamma: 1.0 }),
        1e-3
    ));
    assert!(!is_promising(&noisy(5000, 2, GAUSSIAN), 1e-3));
    let rows = noisy(24_000, 2, GAUSSIAN);
    let x = rows.gram().as_vector_gram().unwrap().parts().0;
    let sides = x.rows().map(|row| row.values[0].signum()).collect();
    let gram = VectorGram::new(Arc::new(x.clone()), GAUSSIAN);
    let separable = Problem::new(Arc::new(gram), sides, Loss::Hinge, 10.0).unwrap();
    assert!(!is_promising(&separable, 1e-3));
}
