use std::sync::Arc;

use super::PathEnd;
use super::follow::follow;
use super::state::State;
use crate::certify::{Verdict, certify};
use crate::gram::{Shape, VectorGram, whole};
use crate::problem::{Candidate, Loss, Problem};
use crate::solver::Limits;
use crate::vectors::Vectors;

/// Points of a 4 by 3 lattice, each three times over, with labels that disagree.
fn lattice(shape: Shape) -> Problem {
    let values = (0..36)
        .flat_map(|k| [f64::from(k % 4), f64::from(k % 3)])
        .collect();
    let labels = (0..36)
        .map(|k| if k % 4 + k % 3 + k % 5 > 4 { 1.0 } else { -1.0 })
        .collect();
    let gram = VectorGram::new(Arc::new(Vectors::dense(36, 2, values)), shape);
    Problem::new(Arc::new(gram), labels, Loss::Hinge, 1.0).unwrap()
}

#[test]
fn a_spoiled_point_is_solved_afresh_and_the_path_goes_on() {
    for problem in [
        lattice(Shape::Linear),
        lattice(Shape::Gaussian { gamma: 0.5 }),
    ] {
        let kernel = whole(&**problem.gram()).unwrap();
        let mut state = State::new(&problem, &kernel);
        state.start();
        state.lambda /= 20.0;
        for a in state.scaled.iter_mut() {
            *a *= 0.7;
        }
        let verdict = |state: &State| {
            let candidate =
                Candidate::new().with_beta(state.scaled.iter().map(|a| a / state.lambda).collect());
            certify(
                &problem.with_cost(1.0 / state.lambda).unwrap(),
                &candidate,
                1e-11,
            )
            .verdict
        };
        assert_eq!(verdict(&state), Verdict::Uncertified);
        state.settle();
        assert_eq!(verdict(&state), Verdict::Certified);
        state.step(state.lambda / 2.0);
        assert_eq!(verdict(&state), Verdict::Certified);
    }
}

#[test]
fn ties_and_repeats_need_no_fresh_solve() {
    for shape in [Shape::Linear, Shape::Gaussian { gamma: 0.5 }] {
        let path = follow(
            &lattice(shape),
            f64::INFINITY,
            &Limits {
                gap: 1e-9,
                ..Limits::default()
            },
        )
        .unwrap();
        assert_eq!((path.end, path.resolves), (PathEnd::Complete, 0));
        assert!(path.breakpoints().len() > 3);
    }
}
