//! The cases that tell each right formula from its misprint, in the order of docs/misprints.md.

use dualgap::{Candidate, Certificate, Dataset, Limits, Loss, Verdict, builtin_backend, certify};
use nalgebra::{DMatrix, DVector};

use crate::support::*;

fn near(value: f64, expected: f64) -> bool {
    (value - expected).abs() < 1e-4
}

/// Points on a line, whose labels alternate from -1.
fn line(points: &[f64]) -> Dataset {
    vectors(&DMatrix::from_column_slice(points.len(), 1, points))
}

fn hard_margin(points: &[f64]) -> Certificate {
    certified(&spec("linear").with_cost(f64::INFINITY), &line(points))
        .certificate()
        .clone()
}

#[test]
fn the_bias_is_minus_the_mean_of_two_points_on_the_margin() {
    assert!(near(hard_margin(&[1.0, 3.0]).bias(), -2.0));
    // With the points off the margin, the formula would give -(-5 + 4) / 2.
    assert!(near(hard_margin(&[1.0, 3.0, -5.0, 4.0]).bias(), -2.0));
}

#[test]
fn the_dual_has_a_half_and_not_a_quarter() {
    let certificate = hard_margin(&[-1.0, 1.0]);
    assert!(near(certificate.dual(), 0.5) && near(certificate.primal(), 0.5));
    // With a quarter, alpha = (1, 1) would score 2 - 4 / 4 = 1, above the primal.
    let posed = spec("linear")
        .with_cost(10.0)
        .pose(&line(&[-1.0, 1.0]))
        .unwrap();
    assert!(
        certify(
            posed.problem(),
            &Candidate::new().with_beta(vec![-1.0, 1.0]),
            GAP
        )
        .dual()
            <= 0.5
    );
}

#[test]
fn the_lagrangian_adds_the_constraints() {
    // With a minus the dual would be -sum alpha - |w|^2 / 2, whose maximum is at 0.
    let certificate = hard_margin(&[-1.0, 1.0]);
    assert!(near(certificate.beta()[0], -0.5) && near(certificate.beta()[1], 0.5));
}

#[test]
fn the_margin_is_two_over_the_norm_and_not_over_its_square() {
    let norm = (2.0 * hard_margin(&[0.0, 4.0]).primal()).sqrt();
    assert!(near(2.0 / norm, 4.0) && !near(2.0 / norm.powi(2), 4.0));
}

#[test]
fn the_slacks_are_not_negative() {
    // Were they free, the objective would be |w|^2 / 2 + sum (1 - y f), which falls without end as b does.
    for backend in ["clarabel-primal", "smo"] {
        let outcome = solved(&spec("linear"), &line(&[0.0, 2.0, -1.0]), backend);
        assert_eq!(outcome.certificate().verdict(), Verdict::Certified);
        assert!(near(outcome.certificate().primal(), 0.5));
    }
}

#[test]
fn normalising_divides_by_a_square_root() {
    // Without the root the diagonal would be 1/25 and 1/4.
    let data = vectors(&matrix![3.0, 4.0; 2.0, 0.0]);
    for kernel in ["normalize(linear)", "normalize(linear + 0*laplacian)"] {
        assert_close(&values(kernel, &data), &matrix![1.0, 0.6; 0.6, 1.0], 1e-15);
    }
}

#[test]
fn the_semantic_matrix_is_applied_once_on_each_side() {
    let file = scratch_file("word,word,2\n");
    let kernel = format!("semantic(affinity='{}')", file.path().display());
    assert_eq!(values(&kernel, &texts(&["word", "word"]))[(0, 1)], 4.0);
}

#[test]
fn the_rbf_series_is_all_plus_over_k_factorial_sigma_to_the_2k() {
    // Alternating, k(x, x) would be exp(-2); over sigma^2 alone, exp(4 - 1) / 4.
    assert!(
        (values("taylor_map(sigma=2, order=20)", &line(&[2.0, 0.0]))[(0, 0)] - 1.0).abs() < 1e-14
    );
}

#[test]
fn kernel_regression_adds_half_lambda_to_the_diagonal() {
    // With three rows of one feature, X X' has no inverse.
    let (x, y, lambda) = (matrix![1.0; 2.0; 4.0], matrix![-1.0; 1.0; -1.0], 3.0);
    let (data, k) = (line(x.as_slice()), &x * x.transpose());
    assert_eq!(gram("linear", &data).spectrum().unwrap().rank(), 1);
    let ridge = spec("linear").with_loss(Loss::Squared).without_bias();
    let beta = DVector::from_column_slice(
        certified(&ridge.clone().with_lambda(lambda), &data)
            .certificate()
            .beta(),
    );
    assert!(((&k + DMatrix::identity(3, 3) * lambda / 2.0) * beta - &y).amax() < 1e-3);

    let least_squares = &k * k.clone().pseudo_inverse(1e-9).unwrap() * y;
    let model = ridge
        .with_lambda(0.0)
        .train(
            &data,
            &*builtin_backend("auto").unwrap(),
            &Limits::default(),
        )
        .unwrap();
    assert!((model.predict(&data).unwrap().values() - least_squares).amax() < 1e-9);
}

#[test]
fn the_plain_quadratic_map_is_another_kernel_with_another_fit() {
    let data = vectors(&matrix![0.0, 0.0, 0.0; 1.0, 1.0, 0.0]);
    let width = |map| gram(map, &data).features().unwrap().ncols();
    assert_eq!(
        (width("quadratic_map"), width("poly_map(degree=2)")),
        (3 * (3 + 3) / 2, (3 + 1) * (3 + 2) / 2)
    );
    // The two points' squared distance is 5 under the plain map and 8 under the kernel, and the optimum is 2 over it.
    let optimum = |kernel| {
        certified(&spec(kernel).with_cost(10.0), &data)
            .certificate()
            .primal()
    };
    assert!(near(optimum("quadratic_map"), 0.4) && near(optimum("(1 + linear)^2"), 0.25));
}
