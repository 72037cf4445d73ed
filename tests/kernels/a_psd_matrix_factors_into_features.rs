use proptest::prelude::*;

use crate::support::*;
use crate::twins::compositions;

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn of_any_kernel(twin in compositions(), x in points(2..12)) {
        let features = gram(&twin.expression(), &vectors(&x)).features().unwrap();
        assert_close(&(&features * features.transpose()), &twin.matrix(&x, &x), 1e-9);
    }

    #[test]
    fn of_a_bare_matrix_with_its_rank(x in points(6..12)) {
        let matrix = &x * x.transpose();
        let gram = gram("precomputed", &vectors(&matrix));
        let features = gram.features().unwrap();
        assert_close(&(&features * features.transpose()), &matrix, 1e-12);
        assert_eq!(gram.spectrum().unwrap().rank(), x.rank(1e-7));
    }
}

#[test]
fn the_rank_counts_small_eigenvalues_that_are_above_rounding() {
    // The 30 raw features differ in scale, so that the eigenvalues span twelve orders of magnitude.
    assert_eq!(
        gram("linear", &dualgap::Dataset::read("builtin:wdbc").unwrap())
            .spectrum()
            .unwrap()
            .rank(),
        30
    );
}

#[test]
fn an_indefinite_matrix_has_none() {
    let refusal = gram("precomputed", &vectors(&matrix![1.0, 2.0; 2.0, 1.0]))
        .features()
        .unwrap_err();
    assert!(
        refusal.to_string().contains("not positive semi-definite"),
        "{refusal}"
    );
}
