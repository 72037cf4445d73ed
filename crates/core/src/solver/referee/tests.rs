use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::Referee;
use crate::certify::{DualSource, Verdict};
use crate::gram::{Shape, VectorGram};
use crate::problem::{Candidate, Loss, Problem};
use crate::solver::Limits;
use crate::vectors::Vectors;

/// x = 1 (-), 3 (+). The optimum is 1/2, at w = 1 and b = -2.
fn two_points(cost: f64) -> Problem {
    let gram = VectorGram::new(
        Arc::new(Vectors::dense(2, 1, vec![1.0, 3.0])),
        Shape::Linear,
    );
    Problem::new(Arc::new(gram), vec![-1.0, 1.0], Loss::Hinge, cost).unwrap()
}

fn line(w: f64) -> Candidate {
    Candidate::new().with_weights(vec![w]).with_bias(-2.0 * w)
}

#[test]
fn a_function_gets_its_true_distance_from_one_solve() {
    let solves = Arc::new(AtomicUsize::new(0));
    let counter = solves.clone();
    let referee = Referee::new(&two_points(10.0), &Limits::default()).kept_by(move |solve| {
        counter.fetch_add(1, Ordering::Relaxed);
        solve()
    });
    assert_eq!(
        referee
            .certify(&line(1.0).with_beta(vec![-0.5, 0.5]))
            .dual_source(),
        DualSource::Answer
    );
    assert_eq!(referee.certify(&line(f64::NAN)).verdict, Verdict::Failed);
    assert_eq!(solves.load(Ordering::Relaxed), 0);
    for (w, verdict) in [
        (1.0, Verdict::Certified),
        (1.00001, Verdict::Uncertified),
        (2.0, Verdict::Uncertified),
    ] {
        let found = referee.certify(&line(w));
        assert_eq!(
            (found.verdict, found.dual_source()),
            (verdict, DualSource::Referee)
        );
        assert_eq!(
            (found.own_verdict(), found.own_gap()),
            (Verdict::Uncertified, 1.0)
        );
        assert!(
            (found.gap - (1.0 - 1.0 / (w * w))).abs() < 1e-9,
            "{w}: {}",
            found.gap
        );
    }
    assert_eq!(solves.load(Ordering::Relaxed), 1);
}

#[test]
fn a_kept_point_is_not_trusted() {
    for kept in [
        json!({"alpha": [9, 0.1]}),
        json!({"alpha": [1e9, -1e9]}),
        json!({"alpha": [1]}),
        Value::Null,
    ] {
        let referee =
            Referee::new(&two_points(10.0), &Limits::default()).kept_by(move |_| kept.clone());
        let found = referee.certify(&line(1.001));
        assert!(found.verdict == Verdict::Uncertified && found.proved.lower <= Some(0.5));
    }
}

#[test]
fn there_is_no_solve_where_none_can_help_or_none_is_allowed() {
    let unwanted = |problem, limits| Referee::new(&problem, &limits).kept_by(|_| unreachable!());
    let infeasible = unwanted(two_points(f64::INFINITY), Limits::default()).certify(&line(-1.0));
    let forbidden =
        unwanted(two_points(10.0), Limits::default().with_referee_limit(0.0)).certify(&line(1.0));
    assert_eq!(
        [infeasible.verdict, forbidden.verdict],
        [Verdict::Uncertified; 2]
    );
}
