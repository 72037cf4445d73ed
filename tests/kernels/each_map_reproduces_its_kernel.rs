use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::*;
use crate::twins::Twin;

fn products(map: &str, data: &dualgap::Dataset) -> DMatrix<f64> {
    let features = gram(map, data).features().unwrap();
    &features * features.transpose()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn exactly(x in points(2..8), degree in 1..8, gamma in 0.1..2.0, coef0 in prop_oneof![Just(0.0), 0.1..2.0]) {
        let polynomial = format!("poly_map(degree={degree}, gamma={gamma}, coef0={coef0})");
        for (map, twin) in [("circle_map", Twin::Circle), ("cosine_map", Twin::Cosine), (&polynomial, Twin::Poly(degree, gamma, coef0))] {
            assert_close(&products(map, &vectors(&x)), &twin.matrix(&x, &x), 1e-12);
            assert_close(&products(map, &sparse_vectors(&x)), &twin.matrix(&x, &x), 1e-12);
        }
    }

    /// By Lagrange's remainder the error is at most (2 gamma |x| |z|)^(order + 1) / (order + 1)!.
    #[test]
    fn the_taylor_map_converges_to_the_rbf(x in points(2..6), gamma in 0.05..0.25) {
        let exact = Twin::Rbf(gamma).matrix(&x, &x);
        let reach = 2.0 * gamma * x.row_iter().map(|row| row.norm_squared()).fold(0.0, f64::max);
        let (mut bound, mut last) = (1.0, f64::INFINITY);
        for order in 0..=14 {
            bound *= reach / f64::from(order + 1);
            let error = (products(&format!("taylor_map(gamma={gamma}, order={order})"), &vectors(&x)) - &exact).amax();
            assert!(error <= bound.min(last) + 1e-14, "order {order}: {error}");
            last = error;
        }
        assert!(last < 1e-7);
    }
}

#[test]
fn the_features_in_the_plane() {
    let (data, root) = (vectors(&matrix![2.0, 3.0; 0.0, 0.0]), 2.0f64.sqrt());
    let features = |map| gram(map, &data).features().unwrap();
    assert_eq!(
        features("circle_map"),
        matrix![2.0, 3.0, 13.0; 0.0, 0.0, 0.0]
    );
    assert_eq!(
        features("quadratic_map"),
        matrix![2.0, 4.0, 3.0, 6.0, 9.0; 0.0, 0.0, 0.0, 0.0, 0.0]
    );
    let weighted =
        matrix![1.0, 2.0 * root, 4.0, 3.0 * root, 6.0 * root, 9.0; 1.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    assert_close(&features("poly_map(degree=2)"), &weighted, 1e-15);
}
