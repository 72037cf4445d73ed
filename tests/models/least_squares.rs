//! Kernel regression at lambda = 0.

use dualgap::nalgebra::{DMatrix, DVector};
use dualgap::{Limits, Loss, Spec, Verdict, builtin_backend};
use proptest::prelude::*;

use crate::samples::{points, rows, seeded, train, values, with_kernel};

fn unpenalised(kernel: &str) -> Spec {
    with_kernel(kernel)
        .with_loss(Loss::Squared)
        .with_lambda(0.0)
}

proptest! {
    #![proptest_config(seeded(24))]

    /// `poly(degree=1, coef0=0)` is the linear kernel without its features, so its K is singular.
    #[test]
    fn the_linear_kernel_gives_weighted_least_squares(
        x in points(12),
        new in points(4),
        y in prop::collection::vec(-5.0..5.0f64, 12),
        weights in prop::collection::vec(0.2..3.0f64, 12),
        has_bias: bool,
    ) {
        let design = |x: &DMatrix<f64>| if has_bias { x.clone().insert_column(3, 1.0) } else { x.clone() };
        let weighted = design(&x).transpose() * DMatrix::from_diagonal(&DVector::from_vec(weights.clone()));
        let w = (&weighted * design(&x)).cholesky().unwrap().solve(&(&weighted * DVector::from_vec(y.clone())));
        let data = rows(&x).with_labels(y).unwrap().with_weights(weights).unwrap();
        for kernel in ["linear", "poly(degree=1, coef0=0)", "0.5*poly(degree=1, coef0=0) + linear"] {
            let spec = if has_bias { unpenalised(kernel) } else { unpenalised(kernel).without_bias() };
            prop_assert!((values(&train(&spec, &data), &new).column(0) - design(&new) * &w).amax() < 1e-8, "{kernel}");
        }
    }
}

#[test]
fn a_gaussian_kernel_interpolates_and_averages_repeated_points() {
    let x = DMatrix::from_column_slice(4, 1, &[0.0, 1.0, 1.0, 3.0]);
    let model = train(
        &unpenalised("rbf(gamma=1)"),
        &rows(&x).with_labels([5, 1, 2, -4]).unwrap(),
    );
    assert!(
        (values(&model, &x) - DMatrix::from_column_slice(4, 1, &[5.0, 1.5, 1.5, -4.0])).amax()
            < 1e-10
    );
}

#[test]
fn a_feature_that_the_pseudo_inverse_loses_is_not_certified() {
    let x = DMatrix::from_row_slice(4, 2, &[1e9, 1e-9, 2e9, -1e-9, 3e9, -1e-9, 4e9, 1e-9]);
    let data = rows(&x).with_labels([1, -1, -1, 1]).unwrap();
    let model = unpenalised("linear")
        .train(
            &data,
            &*builtin_backend("auto").unwrap(),
            &Limits::default(),
        )
        .unwrap();
    let error = model.predict(&data).unwrap().score(&data).unwrap();
    assert_eq!(
        model.verdict() == Verdict::Certified,
        error < 1e-6,
        "y is the second feature, so the least error is 0"
    );
}
