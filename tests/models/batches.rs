//! Many classes: the same predictions in batches, by any route and on any threads.

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Limits, Model, Predictions, Stop, Threads, Verdict, builtin_backend};

use crate::common::{Scratch, numbers};
use crate::samples::{rows, train, with_kernel};

const CLASSES: usize = 40;

fn scattered(count: usize) -> DMatrix<f64> {
    DMatrix::from_fn(count, 3, |i, j| {
        2.0 * ((i % CLASSES * (j + 2)) as f64).sin() + 0.3 * ((i * i + j) as f64).cos()
    })
}

fn many_classes() -> Dataset {
    rows(&scattered(3 * CLASSES))
        .with_labels((0..3 * CLASSES).map(|i| i % CLASSES))
        .unwrap()
}

/// The value of a part of a linear model, or of one with the kernel rbf(gamma=0.5).
fn by_definition(model: &Model, part: usize, x: &DMatrix<f64>, i: usize) -> f64 {
    let (part, support) = (&model.parts()[part], model.support_vectors().unwrap());
    let of_kernel = part
        .coefficients()
        .into_iter()
        .map(|(k, c)| c * (-0.5 * (support.row(k) - x.row(i)).norm_squared()).exp());
    of_kernel
        .chain(part.weights().into_iter().map(|(j, w)| w * x[(i, j)]))
        .sum::<f64>()
        + part.bias()
}

#[test]
fn batches_give_the_predictions_of_one_pass_and_of_the_definition() {
    let (x, last) = (scattered(14_000), 13_999);
    for spec in [
        with_kernel("rbf(gamma=0.5)"),
        with_kernel("rbf(gamma=0.5)").with_nu(0.6),
        with_kernel("linear"),
    ] {
        let (model, new) = (train(&spec, &many_classes()), rows(&x));
        let batches: Vec<Predictions> = model
            .predict_batches(&new)
            .unwrap()
            .map(Result::unwrap)
            .collect();
        assert!(batches.len() > 1 && batches.iter().all(|batch| batch.values().is_empty()));
        assert_eq!(
            batches.iter().map(Predictions::len).sum::<usize>(),
            x.nrows()
        );
        let ends = x.select_rows(&Vec::from_iter((0..40).chain([last])));
        let whole = model.predict(&rows(&ends)).unwrap();
        assert_eq!(batches[0].scores().rows(0, 40), whole.scores().rows(0, 40));
        assert_eq!(batches[0].labels()[..40], whole.labels()[..40]);
        let tail = batches.last().unwrap();
        assert_eq!(tail.scores().row(tail.len() - 1), whole.scores().row(40));
        let (values, kept) = (whole.values(), rows(&ends));
        assert_eq!(
            model.predict_batches(&kept).unwrap().with_values().next(),
            Some(Ok(whole))
        );
        for (part, i) in (0..model.parts().len()).map(|part| (part, part % 41)) {
            assert!((values[(i, part)] - by_definition(&model, part, &ends, i)).abs() < 1e-10);
        }
    }
}

#[test]
fn a_row_that_overflows_is_named_by_its_place_in_the_data() {
    let saved = train(&with_kernel("linear"), &many_classes())
        .to_bytes()
        .unwrap();
    let mut file: serde_json::Value = serde_json::from_slice(&saved).unwrap();
    file["parts"][500]["function"]["features"]["weights"][0] = 1e300.into();
    let (model, mut x) = (
        Model::from_bytes(file.to_string().as_bytes()).unwrap(),
        scattered(14_000),
    );
    x.row_mut(13_990).fill(1e20);
    let failure = model
        .predict_batches(&rows(&x))
        .unwrap()
        .last()
        .unwrap()
        .unwrap_err()
        .to_string();
    assert!(failure.contains("row 13991"), "{failure}");
}

#[test]
fn no_digit_of_a_model_depends_on_the_threads_even_where_the_cache_is_short() {
    let x = DMatrix::from_fn(900, 45, |i, j| {
        ((i * (j + 1)) as f64).sin() + 0.2 * (i % 3 * j % 5) as f64
    });
    let large = rows(&x).with_labels((0..900).map(|i| i % 3)).unwrap();
    for (data, cache_mb) in [(many_classes(), 1000), (large, 1)] {
        let (spec, limits) = (
            with_kernel("rbf(gamma=0.05)"),
            Limits::default().with_cache_mb(cache_mb),
        );
        let fit = || {
            spec.train(&data, &*builtin_backend("auto").unwrap(), &limits)
                .unwrap()
        };
        let [one, five] = [1, 5].map(|count| Threads::new(count, &Stop::new()).unwrap().run(fit));
        assert!(one == five && one.verdict() == Verdict::Certified);
    }
}

#[test]
fn the_streamed_json_and_csv_hold_every_row_and_part() {
    let (scratch, x) = (Scratch::new(), scattered(14_000));
    let model = train(&with_kernel("rbf(gamma=0.5)"), &many_classes());
    model.save(scratch.path("m.json")).unwrap();
    let line = |i: usize| {
        format!(
            "{} 1:{} 2:{} 3:{}\n",
            i % CLASSES,
            x[(i, 0)],
            x[(i, 1)],
            x[(i, 2)]
        )
    };
    scratch.file("long.svm", String::from_iter((0..x.nrows()).map(line)));
    scratch.file("short.svm", String::from_iter([0, 13_999].map(line)));
    let (long, ends) = (
        scratch.json(&["predict", "m.json", "long.svm"]),
        model.predict(&rows(&x.select_rows(&[0, 13_999]))).unwrap(),
    );
    assert!(long["scores"].as_array().unwrap().len() == 14_000 && long["test"]["total"] == 14_000);
    assert_eq!(
        numbers(&long["scores"][13_999]),
        ends.scores().row(1).transpose().as_slice()
    );
    assert_eq!(long["predictions"][13_999], ends.labels()[1]);

    let short = scratch.json(&["predict", "m.json", "short.svm", "--parts", "--to", "p.csv"]);
    assert_eq!(short["parts"][779]["name"], "39 against 38");
    assert_eq!(
        numbers(&short["parts"][779]["decision"]),
        ends.values().column(779).as_slice()
    );
    let record = csv::Reader::from_path(scratch.path("p.csv"))
        .unwrap()
        .records()
        .last()
        .unwrap()
        .unwrap();
    assert_eq!(
        (record.len(), record[CLASSES + 780].parse()),
        (1 + CLASSES + 780, Ok(ends.values()[(1, 779)]))
    );
}
