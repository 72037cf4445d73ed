//! A saved model is the fitted one, and predicts each row from that row alone.

use std::fs;

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Kernel, Model, Spec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::samples::{
    LOSSES, points, rows, sample, seeded, spec, train, train_by, values, with_kernel,
};

fn reloaded(model: &Model) -> Model {
    let file = tempfile::NamedTempFile::new().unwrap();
    model.save(file.path()).unwrap();
    Model::load(file.path()).unwrap()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_saved_model_predicts_the_same_bits(
        sample in sample(2..=3),
        spec in spec(&LOSSES),
        solver in select(vec!["auto", "smo"]),
        new in points(7),
    ) {
        let model = train_by(solver, &spec, &sample.data());
        prop_assert_eq!(reloaded(&model).predict(&rows(&new)), model.predict(&rows(&new)));
    }

    #[test]
    fn no_row_depends_on_the_others(sample in sample(2..=3), spec in spec(&LOSSES), mut new in points(70)) {
        new.row_mut(69).fill(1e9);
        let model = train(&spec, &sample.data());
        let together = values(&model, &new);
        for i in [0, 33, 68] {
            let alone = values(&model, &new.select_rows(&[i]));
            prop_assert_eq!(alone.row(0), together.row(i));
        }
    }

    #[test]
    fn a_model_is_the_function_that_was_certified(sample in sample(2..=2), spec in spec(&LOSSES), solver in select(vec!["smo", "clarabel-primal", "clarabel-dual"])) {
        let (backend, limits) = (dualgap::builtin_backend(solver).unwrap(), dualgap::Limits::default());
        let outcome = spec.pose(&sample.data()).unwrap().solve(&*backend, &limits).unwrap();
        let judged = DMatrix::from_column_slice(sample.len(), 1, outcome.certificate().decision_values());
        prop_assert!((values(&spec.train(&sample.data(), &*backend, &limits).unwrap(), &sample.x) - judged).amax() < 1e-3);
    }
}

#[test]
fn text_models_keep_their_vocabulary() {
    let texts = [
        "cheap pills now",
        "lunch at noon",
        "cheap lunch offer",
        "see you at lunch",
    ];
    let data = Dataset::from_texts(texts)
        .with_labels(["spam", "ham", "spam", "ham"])
        .unwrap();
    for kernel in [
        "normalize(bow(idf=true))",
        "bow + spectrum(length=2)",
        "(bow + 1)^2",
        "normalize(subsequence(length=2))",
    ] {
        for solver in ["auto", "smo"] {
            let model = reloaded(&train_by(
                solver,
                &with_kernel(kernel).with_cost(10.0),
                &data,
            ));
            let alone = model
                .predict(&Dataset::from_texts(["cheap pills today"]))
                .unwrap();
            let among = model
                .predict(&Dataset::from_texts([
                    "wholly new words",
                    "cheap pills today",
                    "",
                ]))
                .unwrap();
            assert_eq!(alone.labels(), ["spam"], "{kernel}");
            assert!(
                (alone.values()[0] - among.values()[1]).abs() < 1e-12,
                "{kernel}"
            );
            assert_eq!(
                model.predict(&data).unwrap().score(&data),
                Ok(1.0),
                "{kernel}"
            );
        }
    }
}

/// Up to version 2, a word with a curly apostrophe was a term of its own.
#[test]
fn a_vocabulary_that_tells_apostrophes_apart_keeps_its_weights() {
    let data = Dataset::from_texts(["it's", "curly"])
        .with_labels(["straight", "bent"])
        .unwrap();
    let saved = train(&with_kernel("bow"), &data).to_bytes().unwrap();
    let old = String::from_utf8(saved).unwrap().replace("curly", "it’s");
    let model = Model::from_bytes(old.as_bytes()).unwrap();
    let found = model
        .predict(&Dataset::from_texts(["it's", "it’s"]))
        .unwrap();
    assert_eq!(found.labels(), ["straight", "bent"]);
}

#[test]
fn a_damaged_or_newer_file_is_refused() {
    let data = rows(&DMatrix::from_column_slice(3, 1, &[0.0, 1.0, 2.0]))
        .with_labels(["a", "b", "c"])
        .unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    train(&with_kernel("rbf(gamma=1)"), &data)
        .save(file.path())
        .unwrap();
    let good = fs::read_to_string(file.path()).unwrap();
    for (text, cause) in [
        (
            good.replacen("\"version\":", "\"version\":9", 1),
            "has version 9",
        ),
        (good.replace("\"rows\":[0,1]", "\"rows\":[0,7]"), "part 1"),
        (
            good.replace("[\"a\",\"b\",\"c\"]", "[\"a\",\"b\"]"),
            "2 classes",
        ),
        (good[..good.len() / 2].to_owned(), "damaged"),
        ("1 1:2".to_owned(), "not a model"),
    ] {
        fs::write(file.path(), text).unwrap();
        let message = Model::load(file.path()).unwrap_err().to_string();
        assert!(
            message.contains(cause) && message.contains(file.path().to_str().unwrap()),
            "{message}"
        );
    }
}

#[test]
fn an_own_kernel_predicts_but_is_not_saved() {
    let x = DMatrix::from_column_slice(2, 1, &[1.0, 3.0]);
    let spec =
        Spec::new(Kernel::on_vectors("least", |x, z| x[0].min(z[0])).unwrap()).with_cost(10.0);
    let model = train(&spec, &rows(&x).with_labels(["low", "high"]).unwrap());
    assert_eq!(model.predict(&rows(&x)).unwrap().labels(), ["low", "high"]);
    assert!(
        model
            .predict(&rows(&x.transpose()))
            .unwrap_err()
            .to_string()
            .contains("2 features")
    );
    let folder = tempfile::tempdir().unwrap();
    assert!(
        model
            .save(folder.path().join("model.json"))
            .unwrap_err()
            .to_string()
            .contains("least")
    );
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}
