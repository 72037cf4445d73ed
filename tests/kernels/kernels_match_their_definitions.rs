use dualgap::{GramMatrix, Kernel, Spec};
use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::*;
use crate::twins::{Twin, compositions};

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn on_dense_and_on_sparse_rows(twin in compositions(), x in points(2..9)) {
        for data in [vectors(&x), sparse_vectors(&x)] {
            assert_close(&values(&twin.expression(), &data), &twin.matrix(&x, &x), 1e-10);
        }
    }

    #[test]
    fn between_new_rows_and_training_rows(twin in compositions(), x in points(5..9)) {
        // The new rows have a feature that no training row has.
        let (mut train, new) = (x.rows(0, 3).into_owned(), x.rows(3, 2).into_owned());
        train.column_mut(x.ncols() - 1).fill(0.0);
        train[(0, 0)] = 0.5;
        let computed = gram(&twin.expression(), &sparse_vectors(&train)).against(&sparse_vectors(&new)).unwrap();
        assert_close(&computed, &twin.matrix(&new, &train), 1e-10);
    }
}

#[test]
fn the_rbf_width_is_written_three_ways() {
    let x = matrix![1.0, 2.0; -0.5, 0.25; 3.0, -1.0];
    for kernel in [
        "rbf(gamma=1/8)",
        "rbf(gamma=2^-3)",
        "rbf(sigma=2)",
        "rbf(c=8)",
        "gaussian(linear + 3, sigma=2)",
    ] {
        assert_close(
            &values(kernel, &vectors(&x)),
            &Twin::Rbf(0.125).matrix(&x, &x),
            1e-14,
        );
    }
}

#[test]
fn a_bare_rbf_takes_its_width_from_the_training_rows() {
    // The four entries have variance 1, and there are two features.
    let (x, new) = (matrix![0.0, 2.0; 2.0, 0.0], matrix![5.0, 1.0; 0.0, 1.0]);
    for data in [vectors(&x), sparse_vectors(&x)] {
        assert_close(
            &gram("rbf", &data).against(&vectors(&new)).unwrap(),
            &Twin::Rbf(0.5).matrix(&new, &x),
            1e-14,
        );
    }
}

#[test]
fn the_rbf_is_accurate_far_from_the_origin() {
    let data = vectors(&matrix![1e8; 1e8 + 1.0]);
    for kernel in ["rbf(gamma=1)", "gaussian(2*linear, gamma=0.5)", "laplacian"] {
        assert!(
            (values(kernel, &data)[(0, 1)] - (-1.0f64).exp()).abs() < 1e-9,
            "{kernel}"
        );
    }
}

#[test]
fn a_users_own_kernel_composes_and_is_certified_after_its_check() {
    let own = Kernel::on_vectors("own", |x, z| x.iter().zip(z).map(|(x, z)| x * z).sum()).unwrap();
    let spec = Spec::new(Kernel::parse_with("(own + 1)^2", &[own]).unwrap());
    let x = matrix![1.0, 2.0; -0.5, 0.0; 3.0, -1.0];
    let computed = GramMatrix::new(&spec, &sparse_vectors(&x))
        .unwrap()
        .values()
        .unwrap();
    assert_close(&computed, &Twin::Poly(2, 1.0, 1.0).matrix(&x, &x), 1e-14);
    certified(&spec, &vectors(&x));
    assert!(
        serde_json::to_string(spec.kernel())
            .unwrap_err()
            .to_string()
            .contains("Rust function")
    );
}

#[test]
fn a_users_own_kernel_compares_texts() {
    let prefix =
        |a: &str, b: &str| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count() as f64;
    let spec = Spec::new(Kernel::on_texts("prefix", prefix).unwrap());
    let computed: DMatrix<f64> = GramMatrix::new(&spec, &texts(&["cart", "cat"]))
        .unwrap()
        .values()
        .unwrap();
    assert_eq!(computed, matrix![4.0, 2.0; 2.0, 3.0]);
}
