//! Models with a nu: training, files, tuning, and tables without labels.

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Grid, Kind, Limits, Loss, Model, Spec, Task, builtin_backend};

use crate::common::{Scratch, assert_near, in_repository, number, numbers};
use crate::samples::{rows, train, values, with_kernel};

fn specs(kernel: &str) -> [Spec; 4] {
    let spec = with_kernel(kernel).with_nu(0.4);
    let tube = spec
        .clone()
        .with_loss(Loss::EpsilonInsensitive(0.0))
        .with_cost(3.0);
    [
        spec.clone(),
        tube,
        spec.clone().with_task(Task::OneClass),
        spec.with_task(Task::Svdd),
    ]
}

fn points() -> DMatrix<f64> {
    DMatrix::from_fn(30, 2, |i, j| {
        3.0 + ((i * i + 7 * j * i) as f64).sin() + 1.5 * (i % 2 * j) as f64
    })
}

fn labelled(x: &DMatrix<f64>) -> Dataset {
    rows(x).with_labels((0..x.nrows()).map(|i| i % 2)).unwrap()
}

#[test]
fn a_saved_model_has_version_2_and_the_certified_decision_values() {
    let (x, backend) = (points(), builtin_backend("auto").unwrap());
    for spec in ["linear", "rbf(gamma=0.5)", "poly(degree=2, gamma=0.1)"]
        .into_iter()
        .flat_map(specs)
    {
        let limits = Limits::default().with_gap(1e-9);
        let bytes = spec
            .train(&labelled(&x), &*backend, &limits)
            .unwrap()
            .to_bytes()
            .unwrap();
        assert!(bytes.starts_with(br#"{"format":"dualgap-model","version":3,"#));
        let (model, outcome) = (
            Model::from_bytes(&bytes).unwrap(),
            spec.pose(&labelled(&x)).unwrap().solve(&*backend, &limits),
        );
        let judged =
            DMatrix::from_column_slice(30, 1, outcome.unwrap().certificate().decision_values());
        assert!(
            model.kind() == spec.kind() && (values(&model, &x) - judged).amax() < 1e-8,
            "{spec:?}"
        );
    }
}

/// The ball of the square with corners (0, 0) and (2, 2).
#[test]
fn the_stored_model_of_version_2_predicts() {
    let model = Model::load(in_repository("tests/fixtures/model-2-svdd.json")).unwrap();
    let found = values(
        &model,
        &DMatrix::from_row_slice(2, 2, &[1.0, 1.0, 4.0, 1.0]),
    );
    assert_eq!(model.kind(), Kind::Svdd);
    [
        (found[0], 2.0),
        (found[1], -7.0),
        (model.parts()[0].squared_radius().unwrap(), 2.0),
    ]
    .into_iter()
    .for_each(|(value, expected)| assert_near(value, expected, 1e-6));
}

#[test]
fn a_weight_of_two_is_a_repeated_row() {
    let (x, twice) = (points(), Vec::from_iter((0..30).chain(0..8)));
    let weighted = labelled(&x)
        .with_weights((0..30).map(|i| if i < 8 { 2.0 } else { 1.0 }))
        .unwrap();
    for spec in specs("rbf(gamma=0.5)") {
        let [a, b] = [&weighted, &labelled(&x.select_rows(&twice))]
            .map(|data| values(&train(&spec, data), &x));
        assert!((a - b).amax() < 1e-2, "{spec:?}");
    }
}

#[test]
fn libsvm_is_given_the_models_that_it_has() {
    let scratch = Scratch::new();
    let data = in_repository("tests/fixtures/libsvm/repeats.svm");
    for (options, svm_type) in [
        (&["--nu", "0.6"][..], "nu_svc"),
        (&["--nu", "0.6", "--loss", "epsilon-insensitive"], "nu_svr"),
        (&["--nu", "0.6", "--task", "one-class"], "one_class"),
    ] {
        scratch.json(
            &[
                &[
                    "train",
                    &data,
                    "--kernel",
                    "rbf(gamma=0.5)",
                    "--export-libsvm",
                    "m",
                ],
                options,
            ]
            .concat(),
        );
        assert!(
            std::fs::read_to_string(scratch.path("m"))
                .unwrap()
                .starts_with(&format!("svm_type {svm_type}\n"))
        );
        let found = scratch.json(
            &[
                &["certify", &data, "--libsvm-model", "m", "--gap", "1e-5"],
                options,
            ]
            .concat(),
        );
        assert_eq!(found["verdict"], "certified", "{svm_type}");
    }
    scratch
        .run(&["train", &data, "--task", "svdd", "--export-libsvm", "m"])
        .assert_refused(&["no SVDD"]);
}

#[test]
fn a_table_needs_no_labels_and_loses_no_feature() {
    let scratch = Scratch::new();
    let table = |header: &str, last: &dyn Fn(usize) -> String| {
        (0..40).fold(format!("{header}\n"), |text, i| {
            format!("{text}{},{}.5{}\n", i % 7, i * i % 11, last(i))
        })
    };
    let decisions = |name: &str, text: String| {
        scratch.file(name, text);
        let warnings = scratch
            .run(&[
                "train", name, "--task", "svdd", "--nu", "0.2", "--model", "m",
            ])
            .stderr;
        let found = scratch.json(&["predict", "m", name]);
        assert!(
            found["test"].is_null() && found["outliers"]["count"].as_u64() <= Some(8),
            "{found}"
        );
        (numbers(&found["decision"]), warnings)
    };
    let (bare, warnings) = decisions("bare.csv", table("a,b", &|_| String::new()));
    assert_eq!(warnings, "");
    assert_eq!(
        decisions(
            "named.csv",
            table("a,b,label", &|i| format!(",{}.25", i * 3))
        ),
        (bare.clone(), warnings)
    );
    scratch.file("unclear.csv", table("a,b,kind", &|i| format!(",{}", i % 3)));
    let asked = scratch
        .run(&["train", "unclear.csv", "--task", "svdd"])
        .stderr;
    assert!(
        asked.contains("pass --label kind") && asked.contains("pass --no-label"),
        "{asked}"
    );
    // The second column counts: the centre's distance to a row depends on it.
    assert_ne!(bare[0], bare[7]);
}

#[test]
fn tuning_over_nu_scores_each_as_it_would_alone() {
    let (data, backend, limits) = (
        Dataset::read("builtin:iris").unwrap(),
        builtin_backend("auto").unwrap(),
        Limits::default(),
    );
    let spec = with_kernel("rbf(gamma=0.5)");
    let tuning = spec
        .tune(
            &data,
            &Grid::new([1.0]).with_nus([0.9, 0.1, 0.4]),
            &*backend,
            &limits,
        )
        .unwrap();
    for (trial, nu) in tuning.trials().iter().zip([0.1, 0.4, 0.9]) {
        let alone = spec
            .clone()
            .with_nu(nu)
            .tune(&data, &Grid::new([1.0]), &*backend, &limits)
            .unwrap();
        assert_eq!(
            (trial.spec().nu(), trial.score()),
            (Some(nu), alone.best().score())
        );
    }
    assert!(
        tuning.best().score() > 0.9
            && tuning.one_standard_error().spec().nu() >= tuning.best().spec().nu()
    );
}

#[test]
fn a_model_without_labels_is_tuned_on_marked_outliers() {
    let scratch = Scratch::new();
    let row = |i: u32| {
        let (angle, is_outlier) = (f64::from(i * i), i.is_multiple_of(10));
        let reach = if is_outlier {
            5.0
        } else {
            f64::from(i % 7) / 7.0
        };
        format!(
            "{} 1:{} 2:{}\n",
            if is_outlier { "-1" } else { "+1" },
            reach * angle.cos(),
            reach * angle.sin()
        )
    };
    scratch.file("marked", (0..200).map(row).collect::<String>());
    let found = scratch.json(&["tune", "marked", "--task", "svdd", "--nu", "0.01,0.12,0.6"]);
    assert!(
        found["best"]["nu"] == 0.12 && number(&found["best"]["score"]) > 0.95,
        "{found}"
    );
    scratch
        .run(&["tune", "builtin:iris", "--task", "svdd", "--nu", "0.1,0.2"])
        .assert_refused(&["-1 for an outlier"]);
}

#[test]
fn what_does_not_go_with_a_nu_is_refused() {
    let scratch = Scratch::new();
    // Eight and five rows have room for 10/13, but not once a fold has gone.
    scratch.file(
        "lopsided",
        (0..13)
            .map(|i| format!("{} 1:{i}\n", i / 8))
            .collect::<String>(),
    );
    scratch.file("square.csv", "a,b,label\n2,1,x\n1,2,y\n");
    scratch.json(&[
        "train",
        "square.csv",
        "--kernel",
        "precomputed",
        "--task",
        "svdd",
        "--model",
        "m",
    ]);
    for (line, words) in [
        ("solve absent --nu 0", &["nu must be above 0"][..]),
        ("solve absent --nu nan", &["nu must be above 0"]),
        ("tune absent --nu 0.5,1.01", &["nu must", "at most 1"]),
        ("solve absent --nu 0.1,0.2", &["one nu"]),
        ("solve absent --nu 0.5 -C 1", &["nu-SVC has no C"]),
        (
            "solve absent --nu 0.5 --loss squared",
            &["not the squared loss"],
        ),
        ("solve absent --task one-class --no-bias", &["free bias"]),
        (
            "solve absent --task svdd --class-weights balanced",
            &["no classes"],
        ),
        (
            "train builtin:wine --nu 0.9",
            &["against", "greatest possible nu is 0.806"],
        ),
        (
            "tune lopsided --nu 0.2,0.76",
            &["without fold", "greatest possible nu"],
        ),
        ("path lopsided --nu 0.5", &["nu-SVC"]),
        ("predict m square.csv", &["k(x, x)"]),
    ] {
        scratch
            .run(&Vec::from_iter(line.split(' ')))
            .assert_refused(words);
    }
}
