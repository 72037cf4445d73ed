use std::f64::consts::TAU;

use nalgebra::DMatrix;
use proptest::prelude::*;

use crate::support::*;

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_nearest_mean_is_that_of_the_explicit_features(x in points(10..16)) {
        let (train, new) = (vectors(&x.rows(0, 7).into_owned()), vectors(&x.rows(7, 3).into_owned()));
        let features = gram("poly_map(degree=2)", &vectors(&x)).features().unwrap();
        let means = [[0, 2, 4, 6].as_slice(), &[1, 3, 5]].map(|rows| features.select_rows(rows).row_mean());
        for (i, label) in gram("poly(degree=2)", &train).nearest_class_mean(&new).unwrap().iter().enumerate() {
            let [negative, positive] = [0, 1].map(|class| (features.row(7 + i) - &means[class]).norm());
            assert!(if label == "1" { positive <= negative + 1e-9 } else { negative <= positive + 1e-9 });
        }
    }
}

/// Row i lies on ring i % 3.
fn rings(len: usize) -> DMatrix<f64> {
    let angle = |i: usize| TAU * i as f64 / len as f64;
    DMatrix::from_fn(len, 2, |i, j| {
        (1 + i % 3) as f64 * [angle(i).cos(), angle(i).sin()][j]
    })
}

#[test]
fn rings_are_found_by_the_dense_and_by_the_iterative_solver() {
    for len in [150, 600] {
        let clustering = gram("rbf(gamma=20)", &vectors(&rings(len)))
            .cluster(3, 0)
            .unwrap();
        assert_eq!(
            clustering.assignments(),
            (0..len).map(|i| i % 3).collect::<Vec<_>>()
        );
        assert!(clustering.notes().is_empty(), "{:?}", clustering.notes());
    }
}

#[test]
fn the_eigenvalues_are_those_of_the_normalised_affinity() {
    let gram = gram(
        "linear + 3*rbf(gamma=1)",
        &vectors(&rings(420).map(|x| x + x * x / 9.0)),
    );
    let mut affinity = gram.values().unwrap().map(|value| value.max(0.0));
    affinity.fill_diagonal(0.0);
    let roots = affinity.column_sum().map(f64::sqrt);
    let normalised = affinity.map_with_location(|i, j, value| value / roots[i] / roots[j]);
    let mut expected: Vec<f64> = normalised.symmetric_eigenvalues().iter().copied().collect();
    expected.sort_by(|a, b| b.total_cmp(a));
    let clustering = gram.cluster(5, 0).unwrap();
    assert!(
        clustering
            .eigenvalues()
            .iter()
            .zip(expected)
            .all(|(ours, expected)| (ours - expected).abs() < 1e-6)
    );
    assert!(clustering.notes()[0].contains("Negative"));
}

#[test]
fn doubtful_clusters_are_said_to_be_so() {
    let notes = |x, clusters| {
        gram("rbf(gamma=20)", &vectors(x))
            .cluster(clusters, 0)
            .unwrap()
            .notes()
            .concat()
    };
    let (three, mut with_outlier) = (rings(150), rings(150));
    with_outlier[(0, 0)] = 1e3;
    assert!(notes(&three, 2).contains("one choice among several"));
    assert!(notes(&with_outlier, 3).contains("no affinity"));
    assert!(
        gram("rbf(gamma=1e9)", &vectors(&three))
            .cluster(2, 0)
            .unwrap_err()
            .to_string()
            .contains("wider")
    );
}
