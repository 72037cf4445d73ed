use dualgap::Dataset;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::structures;
use crate::support::*;
use crate::twins::compositions;

/// By nalgebra's eigenvalues, and then by the library's own check.
fn assert_psd(kernel: &str, data: &Dataset) {
    let gram = gram(kernel, data);
    let matrix = gram.values().unwrap();
    assert_close(&matrix, &matrix.transpose(), 1e-13);
    let eigenvalues = matrix.symmetric_eigenvalues();
    assert!(
        eigenvalues.min() >= -1e-11 * eigenvalues.max(),
        "{kernel}: {eigenvalues}"
    );
    assert!(gram.spectrum().unwrap().is_psd(), "{kernel}");
}

fn composed(parts: &'static [&'static str]) -> impl Strategy<Value = String> {
    let rules = [
        "A",
        "A + 0.5*B",
        "A*B",
        "(A + 1)^2",
        "normalize(A)",
        "exp(normalize(A + B))",
        "gaussian(A, gamma=0.1)",
    ];
    let pick = proptest::sample::select;
    (
        pick(rules.to_vec()),
        pick(parts.to_vec()),
        pick(parts.to_vec()),
    )
        .prop_map(|(rule, a, b)| rule.replace('A', a).replace('B', b))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn random_compositions_on_vectors(twin in compositions(), x in points(2..14)) {
        assert_psd(&twin.expression(), &vectors(&x));
    }

    #[test]
    fn maps(kernel in composed(&["poly_map", "quadratic_map", "taylor_map", "circle_map", "cosine_map"]), x in points(2..9)) {
        assert_psd(&kernel, &vectors(&x));
    }

    #[test]
    fn on_texts(
        kernel in composed(&["bow", "bow(idf=true, tf=log)", "semantic", "spectrum(length=2)", "subsequence(length=3)"]),
        strings in vec("[abé ]{0,14}", 2..12),
    ) {
        assert_psd(&kernel, &texts(&strings));
    }

    #[test]
    fn on_trees(kernel in composed(&["subset_tree", "subset_tree(decay=1)"]), trees in vec(structures::tree(), 2..10)) {
        assert_psd(&kernel, &texts(&trees.iter().map(ToString::to_string).collect::<Vec<_>>()));
    }

    #[test]
    fn on_graphs(kernel in composed(&["wl", "wl(iterations=0)"]), graphs in vec(structures::graph(), 2..8)) {
        assert_psd(&kernel, &structures::dataset(&graphs));
    }
}
