//! At x = 1 and 2 the sigmoid's determinant is tanh 1 tanh 4 - tanh^2 2 < 0. Such matrices are caught or repaired.

use dualgap::{Dataset, GramMatrix, Kernel, Repair, Spec, Verdict};
use nalgebra::{DMatrix, DVector};

use crate::support::*;

fn counterexample() -> (Dataset, DMatrix<f64>) {
    (
        vectors(&matrix![1.0; 2.0]),
        matrix![1.0, 2.0; 2.0, 4.0].map(f64::tanh),
    )
}

#[test]
fn the_check_gives_its_witness() {
    let (data, matrix) = counterexample();
    assert_close(&values("sigmoid", &data), &matrix, 1e-15);
    let spectrum = gram("sigmoid", &data).spectrum().unwrap();
    let witness = DVector::from_column_slice(spectrum.witness().unwrap());
    assert!(!spectrum.is_psd() && spectrum.is_symmetric());
    assert!(
        (witness.dot(&(&matrix * &witness)) - matrix.symmetric_eigenvalues().min()).abs() < 1e-14
    );
    assert!(witness.dot(&(&matrix * &witness)) < -0.09);
}

#[test]
fn nothing_indefinite_or_asymmetric_is_certified() {
    let lopsided = Kernel::on_vectors("lopsided", |x, z| {
        x[0] * z[0] + 5.0 * f64::from(x == z) + x[0] - z[0]
    })
    .unwrap();
    let specs = [
        "sigmoid",
        "normalize(sigmoid)",
        "sigmoid + 0.01*linear",
        "gaussian(sigmoid)",
    ]
    .map(spec);
    for spec in specs.into_iter().chain([Spec::new(lopsided)]) {
        let outcome = solved(&spec, &counterexample().0, "auto");
        assert_eq!(
            outcome.certificate().verdict(),
            Verdict::NotPsd,
            "{}",
            spec.kernel()
        );
    }
}

#[test]
fn a_gaussian_whose_distances_are_lost_to_cancellation_is_psd_but_not_solved() {
    // k(x, x) is 1e16, and neighbours are 0.2 apart in feature space.
    let data = vectors(&DMatrix::from_fn(30, 1, |i, _| 1e4 + 1e-5 * i as f64));
    assert!(
        values("gaussian(linear^2)", &data)
            .symmetric_eigenvalues()
            .min()
            < -0.01
    );
    assert_eq!(
        solved(&spec("gaussian(linear^2)"), &data, "auto")
            .certificate()
            .verdict(),
        Verdict::Uncertified
    );
}

#[test]
fn clip_and_shift_repair_it() {
    let (data, matrix) = counterexample();
    let eigen = matrix.clone().symmetric_eigen();
    let (least, vector) = (
        eigen.eigenvalues.min(),
        eigen.eigenvectors.column(eigen.eigenvalues.imin()),
    );
    for (repair, direction) in [
        (Repair::Clip, vector * vector.transpose()),
        (Repair::Shift, DMatrix::identity(2, 2)),
    ] {
        let spec = spec("sigmoid").with_repair(repair);
        assert_close(
            &GramMatrix::new(&spec, &data).unwrap().values().unwrap(),
            &(&matrix - least * direction),
            1e-14,
        );
        certified(&spec, &data);
    }
}

#[test]
fn the_tolerance_is_relative() {
    for scale in [1e-200, 1e-12, 1.0, 1e12, 1e200] {
        let is_psd = |last: f64| {
            let matrix = matrix![1.0, 1.0; 1.0, last].scale(scale);
            gram("precomputed", &vectors(&matrix))
                .spectrum()
                .unwrap()
                .is_psd()
        };
        assert!(is_psd(1.0 - 1e-13) && !is_psd(1.0 - 1e-7), "at {scale:e}");
    }
}

#[test]
fn a_matrix_too_large_to_check_is_not_certified() {
    let data = vectors(&DMatrix::from_fn(10_001, 1, |i, _| 1e-3 * (i % 2) as f64));
    assert_eq!(
        solved(&spec("sigmoid"), &data, "auto")
            .certificate()
            .verdict(),
        Verdict::NotPsd
    );
}
