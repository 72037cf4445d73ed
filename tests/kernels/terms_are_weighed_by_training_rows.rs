use nalgebra::DMatrix;

use crate::support::*;

const DOCUMENTS: [&str; 3] = ["car car road", "auto road", "road"];

/// The counts of car, auto and road.
fn counts() -> DMatrix<f64> {
    matrix![2.0, 0.0, 1.0; 0.0, 1.0, 1.0; 0.0, 0.0, 1.0]
}

fn idf() -> DMatrix<f64> {
    DMatrix::from_diagonal(
        &matrix![1.0; 1.0; 3.0]
            .column(0)
            .map(|holding: f64| (4.0 / (1.0 + holding)).ln() + 1.0),
    )
}

fn assert_features(kernel: &str, features: DMatrix<f64>) {
    assert_close(
        &values(kernel, &texts(&DOCUMENTS)),
        &(&features * features.transpose()),
        1e-14,
    );
}

#[test]
fn curly_apostrophes_are_straight_ones() {
    for kernel in ["bow", "bow(lowercase=false)"] {
        let found = values(kernel, &texts(&["don't go", "don’t go", "dont go"]));
        assert_eq!(found, matrix![2.0, 2.0, 1.0; 2.0, 2.0, 1.0; 1.0, 1.0, 2.0]);
    }
}

#[test]
fn term_frequencies_and_idf() {
    assert_features("bow(idf=true)", counts() * idf());
    assert_features("bow(tf=binary)", counts().map(|count| count.min(1.0)));
    assert_features(
        "bow(tf=log)",
        counts().map(|count| if count > 0.0 { 1.0 + count.ln() } else { 0.0 }),
    );
}

#[test]
fn affinities_from_a_file_in_each_layout() {
    let symmetric = matrix![1.0, 0.5, 0.0; 0.5, 1.0, 0.0; 0.0, 0.0, 1.0];
    let directed = matrix![1.0, 0.5, 0.0; 0.0, 1.0, 0.0; 0.0, 0.0, 1.0];
    for (content, affinities) in [
        ("car,auto,0.5", &symmetric),
        ("Related terms\nsep=;\ncar;auto;0,5", &symmetric),
        ("car,auto,0.5,\n", &symmetric),
        (
            "\u{feff}term;other;affinity\r\n\r\nCar; Auto ;0,5\r\n;;\r\n",
            &symmetric,
        ),
        ("car\tauto\t0.5\nauto\tcar\t0\n", &directed),
        (",car,auto\ncar,1,0.5\nauto,0,1\n", &directed),
        (
            "\"car\" \"auto\"\n\"car\" 1 0.5\n\"auto\" 0.5 1\n",
            &symmetric,
        ),
    ] {
        let file = scratch_file(content);
        assert_features(
            &format!("semantic(affinity='{}', idf=true)", file.path().display()),
            counts() * idf() * affinities,
        );
    }
}

#[test]
fn affinities_from_cooccurrence() {
    // Only a and b share two documents: of a's three and b's two.
    let p = 2.0 / 6.0f64.sqrt();
    let features = matrix![1.0, 1.0, 0.0; 1.0, 1.0, 1.0; 1.0, 0.0, 0.0]
        * matrix![1.0, p, 0.0; p, 1.0, 0.0; 0.0, 0.0, 1.0];
    assert_close(
        &values("semantic", &texts(&["a b", "a b c", "a"])),
        &(&features * features.transpose()),
        1e-14,
    );
}

#[test]
fn an_unseen_word_counts_in_the_norm_whatever_the_other_new_rows() {
    let gram = gram("normalize(bow(idf=true))", &texts(&DOCUMENTS));
    let expected = 1.0 / 1.0f64.hypot(4.0f64.ln() + 1.0);
    for other in ["zebra zebra yak", "road"] {
        let computed = gram.against(&texts(&[other, "road zebra"])).unwrap();
        assert!((computed[(1, 2)] - expected).abs() < 1e-15, "{computed}");
    }
}
