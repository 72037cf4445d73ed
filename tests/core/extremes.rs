//! Answers that are wrong in ways that rounding, underflow or a slightly indefinite K could hide.

use dualgap::nalgebra::DMatrix;
use dualgap::{Candidate, Dataset, Loss, Spec, Verdict, certify};

use crate::cases::{Case, LINEAR};
use crate::common::Scratch;

fn verdict(case: &Case, candidate: Candidate) -> Verdict {
    certify(case.posed().problem(), &candidate, 1e-6).verdict()
}

/// K passes its check with an eigenvalue of -1e-10. Large coefficients along that eigenvector change no value,
/// but lower |w|^2 by just what a function 1% too long has in excess.
#[test]
fn a_negative_eigenvalue_does_not_pay_for_a_poor_function() {
    let over = 1.0 + 1e-10;
    let k = [
        [1.0, -1.0, 0.0, 0.0],
        [-1.0, 1.0, 0.0, 0.0],
        [0.0, 0.0, 1.0, over],
        [0.0, 0.0, over, 1.0],
    ];
    let data = Dataset::from_rows(&DMatrix::from_row_slice(4, 4, k.as_flattened())).unwrap();
    let data = data
        .with_labels([-1, 1, 1, 1])
        .unwrap()
        .with_weights([1.0, 1.0, 0.0, 0.0])
        .unwrap();
    let posed = Spec::new("precomputed".parse().unwrap())
        .pose(&data)
        .unwrap();
    let judged = |coefficients: [f64; 4]| {
        let candidate = Candidate::new()
            .with_beta(vec![-0.5, 0.5, 0.0, 0.0])
            .with_coefficients(coefficients.into());
        certify(posed.problem(), &candidate, 1e-5).verdict()
    };
    let far = (0.01005 / (over - 1.0)).sqrt();
    assert_eq!(judged([-0.5, 0.5, 0.0, 0.0]), Verdict::Certified);
    assert_eq!(judged([-0.505, 0.505, far, -far]), Verdict::Uncertified);
}

/// Sum beta is off by less than any entry can take up. Times features near 2^53, that cancels all of w(beta), so D
/// would be 32. But w = 1 has P = 30.5.
#[test]
fn what_is_left_of_the_equality_does_not_cancel_far_features() {
    let (far, below_one) = (2_f64.powi(53), 1_f64.next_down());
    let mut case = Case::line(&[["0+"; 16], ["0-"; 16]].concat().join(" "), 1.0);
    case.points = (0..32)
        .map(|i| [if i == 0 { far + 2.0 } else { far }, 0.0])
        .collect();
    let beta = (0..32)
        .map(|i| case.targets[i] * if (6..24).contains(&i) { below_one } else { 1.0 })
        .collect();
    assert_eq!(
        verdict(
            &case,
            Candidate::new().with_beta(beta).with_weights(vec![0.0; 2])
        ),
        Verdict::Uncertified
    );
}

#[test]
fn an_objective_that_underflows_is_no_exact_zero() {
    let tiny = |loss, cost| Case {
        targets: vec![-1e-170, 1e-170],
        loss,
        ..Case::line("-1- 1+", cost)
    };
    let with_weights =
        |weights: [f64; 2]| Candidate::new().with_weights(weights.into()).with_bias(0.0);
    // The true P is 2e-40, and the optimum far less.
    assert_eq!(
        verdict(&tiny(Loss::Squared, 1e300), with_weights([0.0; 2])),
        Verdict::Uncertified
    );
    // The tube is met for nothing, so any w is wasted.
    let wide = tiny(Loss::EpsilonInsensitive(1.0), 1.0);
    assert_eq!(
        verdict(&wide, with_weights([0.0, 1e-170])),
        Verdict::Uncertified
    );
    assert_eq!(verdict(&wide, with_weights([0.0; 2])), Verdict::Certified);
}

#[test]
fn a_distance_that_underflows_is_no_witness() {
    for kernel in [
        LINEAR,
        "poly(degree=1, gamma=1, coef0=0)",
        "linear * linear",
    ] {
        let case = Case {
            kernel,
            ..Case::line("0- 1e-50+", f64::INFINITY)
        };
        assert_ne!(
            verdict(&case, Candidate::new().with_beta(vec![-1e-120, 1e-120])),
            Verdict::NotSeparable,
            "{kernel}"
        );
    }
}

#[test]
fn a_witness_holds_among_sparse_rows_that_share_no_feature() {
    let scratch = Scratch::new();
    let data = Dataset::read(scratch.file("sparse.svm", "1 1000:1\n1\n-1\n")).unwrap();
    let posed = Spec::default()
        .with_cost(f64::INFINITY)
        .pose(&data)
        .unwrap();
    let witness = Candidate::new().with_beta(vec![0.0, 1.0, -1.0]);
    assert_eq!(
        certify(posed.problem(), &witness, 1e-6).verdict(),
        Verdict::NotSeparable
    );
}

#[test]
fn an_optimum_of_zero_is_certified_by_every_backend() {
    for loss in [Loss::Squared, Loss::EpsilonInsensitive(0.25)] {
        let case = Case {
            targets: vec![0.7; 10],
            loss,
            ..Case::cloud(10, LINEAR)
        };
        case.backends()
            .into_iter()
            .for_each(|backend| assert_eq!(case.certified(backend, 1e-6).primal(), 0.0));
    }
}
