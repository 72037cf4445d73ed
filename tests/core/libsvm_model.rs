//! `certify` on the models of LIBLINEAR, and on those that svm-train wrote with `-c 2 -e 1e-9` for data with repeated rows.

use std::fs;

use crate::common::{Ran, Scratch, assert_near, in_repository, number};

fn fixture(name: &str) -> String {
    fs::read_to_string(in_repository(&format!("tests/fixtures/libsvm/{name}"))).unwrap()
}

fn judge(data: &str, model: &str, options: &[&str]) -> Ran {
    let scratch = Scratch::new();
    let (data, model) = (scratch.file("data", data), scratch.file("the.model", model));
    scratch.run(
        &[
            &["certify", &data, "--libsvm-model", &model, "--json"],
            options,
        ]
        .concat(),
    )
}

#[track_caller]
fn assert_certified(data: &str, model: &str, options: &[&str], optimum: f64) {
    let found = judge(data, model, &[&["-C", "2"], options].concat()).json();
    assert_eq!(found["verdict"], "certified", "{found}");
    assert_near(number(&found["primal"]), optimum, 1e-5);
}

/// The optima are those that svm-train printed.
#[test]
fn its_models_are_certified_in_any_row_order() {
    let tube = ["--loss", "epsilon-insensitive", "--epsilon", "0.25"];
    let known = [
        ("repeats.svm", "rbf.model", &[][..], 9.027591),
        ("repeats.svm", "poly.model", &[], 7.926414),
        ("responses.svm", "tube.model", &tube, 7.195312),
    ];
    for (data, model, options, optimum) in known {
        let reversed: String = fixture(data)
            .lines()
            .rev()
            .flat_map(|line| [line, "\n"])
            .collect();
        assert_certified(&fixture(data), &fixture(model), options, optimum);
        assert_certified(
            &reversed,
            &fixture(model).replace('\n', "\r\n"),
            options,
            optimum,
        );
    }
}

#[test]
fn classes_that_were_renamed_for_libsvm_are_told_by_the_support_vectors() {
    for labels in ["label 0 1", "label 1 0"] {
        assert_certified(
            &fixture("repeats.svm"),
            &fixture("rbf.model").replace("label 2 7", labels),
            &[],
            9.027591,
        );
    }
}

/// Two rows at the distance d have the alphas 2 / d^2, and the boundary halfway.
#[test]
fn the_codes_of_a_factor_stand_for_its_levels_in_any_order() {
    let head = "svm_type c_svc\nkernel_type linear\n";
    let two = format!(
        "{head}nr_class 2\ntotal_sv 2\nrho -2\nlabel 1 2\nnr_sv 1 1\nSV\n0.5 1:1\n-0.5 1:3\n"
    );
    let verdict = |data: &str, model: &str| judge(data, model, &[]).json()["verdict"].clone();
    let data = |[a, b]: [&str; 2]| format!("x,label\n0.5,{a}\n1,{a}\n3,{b}\n4.5,{b}\n");
    for labels in [
        ["0", "1"],
        ["1", "0"],
        ["-1", "1"],
        ["2", "3"],
        ["1", "2"],
        ["yes", "no"],
    ] {
        assert_eq!(verdict(&data(labels), &two), "certified", "{labels:?}");
    }
    // This model has the data's own labels, and gives every row the wrong one.
    assert_eq!(verdict(&data(["2", "1"]), &two), "uncertified");
    let (rho, far) = (-4.0 / 3.0, 1.0 / 18.0);
    let three = format!(
        "{head}nr_class 3\ntotal_sv 3\nrho -2 {rho} -2.5\nlabel 1 2 3\nnr_sv 1 1 1\nSV\n0.5 {far} 1:1\n-0.5 0.125 1:3\n-{far} -0.125 1:7\n"
    );
    for [a, b, c] in [
        ["0", "1", "2"],
        ["ash", "elm", "oak"],
        ["low", "mid", "high"],
        ["1", "10", "2"],
        ["3", "1", "2"],
    ] {
        let found = judge(
            &format!("x,label\n0.5,{a}\n1,{a}\n3,{b}\n7,{c}\n8.5,{c}\n"),
            &three,
            &[],
        )
        .json();
        assert_eq!(found["verdict"], "certified", "{a}");
        assert!(
            found["notes"]
                .to_string()
                .contains(&format!("stand for `{a}`, `{b}`, `{c}`"))
        );
    }
}

#[test]
fn our_own_exports_are_certified_as_what_they_were_trained_as() {
    let scratch = Scratch::new();
    for (data, options) in [
        ("three.svm", "-C 2"),
        ("repeats.svm", "--loss squared-hinge"),
        ("repeats.svm", "--no-bias"),
        ("three.svm", "--penalised-bias 2"),
        ("three.svm", "--nu 0.8"),
        ("responses.svm", "--loss epsilon-insensitive --epsilon 0.25"),
        ("responses.svm", "--loss epsilon-insensitive --nu 0.5"),
        ("responses.svm", "--loss squared"),
    ] {
        let data = scratch.file("data", fixture(data));
        let options = Vec::from_iter(options.split(' '));
        for kernel in ["linear", "poly(degree=2)", "rbf(gamma=0.5)"] {
            let train = [
                "train",
                &data,
                "--kernel",
                kernel,
                "--gap",
                "1e-8",
                "--export-libsvm",
                "model",
            ];
            scratch.json(&[&train[..], &options].concat());
            let found = scratch
                .json(&[&["certify", &data, "--libsvm-model", "model"], &options[..]].concat());
            assert_eq!(found["verdict"], "certified", "{kernel} {options:?}");
        }
    }
    let data = scratch.file("data", fixture("three.svm"));
    scratch.json(&["train", &data, "-C", "0.01", "--export-libsvm", "model"]);
    assert_eq!(
        scratch.json(&["certify", &data, "--libsvm-model", "model"])["verdict"],
        "uncertified"
    );
}

#[test]
fn a_precomputed_kernels_model_names_its_rows() {
    let model = "svm_type c_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 2\nlabel 1 -1\nnr_sv 1 1\nSV\n0.5 0:2\n-0.5 0:1\n";
    assert_certified("a,b,label\n1,3,-1\n3,9,1\n", model, &[], 0.5);
}

fn assert_parts(found: &serde_json::Value, optima: [f64; 3]) {
    assert_eq!(found["verdict"], "certified", "{found}");
    assert_eq!(found["parts"].as_array().unwrap().len(), 3);
    (0..3).for_each(|k| assert_near(number(&found["parts"][k]["primal"]), optima[k], 1e-5));
}

#[test]
fn each_pair_of_three_classes_is_judged() {
    let (data, model) = (fixture("three.svm"), fixture("three.model"));
    assert_parts(
        &judge(&data, &model, &["-C", "2"]).json(),
        [8.986638, 5.980125, 7.903365],
    );
    let found = judge(
        &data,
        &model.replace("rho -0.31", "rho -0.41"),
        &["-C", "2"],
    )
    .json();
    let verdicts = [
        &found["verdict"],
        &found["parts"][0]["verdict"],
        &found["parts"][1]["verdict"],
    ];
    assert_eq!(verdicts, ["uncertified", "uncertified", "certified"]);
    judge(&fixture("repeats.svm"), &model, &[]).assert_refused(&["the.model", "classes"]);
}

/// svm-train had `-s 1 -n 0.6`, `-s 2 -n 0.45` and `-s 4 -n 0.5 -c 2`. It printed minus each optimum, that of nu-SVC over
/// rho squared, with C = 1 / rho.
#[test]
fn its_models_with_a_nu_are_judged_at_that_nu() {
    let (data, model) = (fixture("three.svm"), fixture("nu-three.model"));
    let printed = [
        (2.169608, 1.249336),
        (2.164281, 1.056007),
        (1.985568, 0.806933),
    ];
    let found = judge(&data, &model, &["--nu", "0.6"]).json();
    assert_eq!(found["verdict"], "certified");
    let mut optima = Vec::from_iter((0..3).map(|k| number(&found["parts"][k]["primal"])));
    let mut expected = printed.map(|(objective, cost): (f64, f64)| -objective / (cost * cost));
    optima.sort_by(f64::total_cmp);
    expected.sort_by(f64::total_cmp);
    (0..3).for_each(|k| assert_near(optima[k], expected[k], 1e-5));
    assert_eq!(
        judge(&data, &model, &["--nu", "0.7"]).json()["verdict"],
        "uncertified"
    );
    judge(&data, &model, &[]).assert_refused(&["the.model", "--nu"]);
    judge(&data, &model, &["--task", "svdd"]).assert_refused(&["the.model", "SVDD"]);

    let (data, model) = (fixture("repeats.svm"), fixture("one-class.model"));
    let found = judge(&data, &model, &["--nu", "0.45"]).json();
    assert_eq!(
        [&found["verdict"], &found["kind"]],
        ["certified", "one-class"]
    );
    assert_near(number(&found["primal"]), -4.200153, 1e-5);
    judge(&data, &model, &[]).assert_refused(&["the.model", "--nu"]);

    let (data, model) = (fixture("responses.svm"), fixture("nu-tube.model"));
    assert_certified(
        &data,
        &model,
        &["--loss", "epsilon-insensitive", "--nu", "0.5"],
        8.853907,
    );
    let at_its_epsilon = judge(
        &data,
        &model,
        &["-C", "2", "--loss", "epsilon-insensitive", "--epsilon", "1"],
    )
    .json();
    assert_eq!(
        [&at_its_epsilon["verdict"], &at_its_epsilon["kind"]],
        ["certified", "c"]
    );
}

/// The optima are those that LIBLINEAR printed.
#[test]
fn liblinear_is_judged_on_its_own_problem() {
    let scratch = Scratch::new();
    let stored = |name: &str| fixture(&format!("../liblinear/{name}.model"));
    let judge = |data: &str, model: &str, options: &[&str]| {
        let (data, model) = (scratch.file("data", data), scratch.file("the.model", model));
        scratch.run(
            &[
                &[
                    "certify",
                    &data,
                    "--liblinear-model",
                    &model,
                    "-C",
                    "0.5",
                    "--json",
                ],
                options,
            ]
            .concat(),
        )
    };
    let (three, model) = (fixture("three.svm"), stored("three"));
    assert_parts(
        &judge(&three, &model, &["--proof", "proof.json"]).json(),
        [4.143609, 3.621001, 2.549443],
    );
    assert!(
        dualgap_check::check_path(scratch.path("proof.json").as_ref(), &|_| {})
            .unwrap()
            .holds()
    );
    let tube = ["--loss", "epsilon-insensitive", "--epsilon", "0.25"];
    let squared_tube = ["--loss", "squared-epsilon-insensitive", "--epsilon", "0.25"];
    for (data, model, options, optimum) in [
        ("repeats.svm", "hinge", &[][..], 3.092207),
        ("responses.svm", "tube", &tube, 2.4375),
        ("responses.svm", "squared-tube", &squared_tube, 2.766190),
    ] {
        let found = judge(&fixture(data), &stored(model), options).json();
        assert_eq!(
            [&found["verdict"], &found["dual_source"]],
            ["certified", "referee"]
        );
        assert_near(number(&found["primal"]), optimum, 1e-5);
    }
    judge(&fixture("responses.svm"), &stored("tube"), &[])
        .assert_refused(&["the.model", "--epsilon"]);
    judge(&fixture("responses.svm"), &stored("squared-tube"), &tube)
        .assert_refused(&["the.model", "--loss squared-epsilon-insensitive"]);
    judge(&three, &fixture("three.model"), &[]).assert_refused(&["--libsvm-model"]);
    judge(
        &fixture("responses.svm"),
        &stored("tube").replace("nr_feature 1\nbias 1", "nr_feature 2\nbias -1"),
        &tube,
    )
    .assert_refused(&["the.model", "features that the data lack"]);
    let faults = [
        ("L2LOSS_SVC", "LR", "line 1"),
        ("nr_feature 3", "nr_feature 4", "line 4"),
        ("0 0 0", "0 0", "line 8"),
    ];
    for (from, to, place) in faults {
        judge(&three, &model.replace(from, to), &[]).assert_refused(&["the.model", place]);
    }
}

#[test]
fn another_c_or_another_bias_is_not_certified() {
    let (data, model) = (fixture("repeats.svm"), fixture("rbf.model"));
    assert_eq!(
        judge(&data, &model, &["-C", "3"]).json()["verdict"],
        "uncertified"
    );
    assert_eq!(
        judge(
            &data,
            &model.replace("rho -0.36", "rho -0.46"),
            &["-C", "2"]
        )
        .json()["verdict"],
        "uncertified"
    );
}

#[test]
fn a_bad_model_is_refused_by_line_and_cause() {
    let (data, model) = (fixture("repeats.svm"), fixture("rbf.model"));
    let faults = [
        ("c_svc", "r2", ["line 1", "svm_type"]),
        ("gamma 0.5", "gama 0.5", ["line 3", "`gamma`"]),
        ("gamma 0.5", "gamma nan", ["line 3", "finite"]),
        ("gamma 0.5\n", "", ["no line", "gamma"]),
        ("nr_class 2", "nr_class 3", ["line 4", "3 classes"]),
        ("total_sv 9", "total_sv 10", ["line 5", "9 support vectors"]),
        ("1:-1 2:2", "1:-1 2:", ["line 13", "number"]),
        ("1:-1 2:2", "1:-1 1:2", ["line 13", "twice"]),
        ("1:-1 2:2", "1:-1 2:3", ["line 13", "no row"]),
        ("1:-1 2:2", "1:2 2:0.25", ["line 17", "more often"]),
    ];
    for (from, to, [place, cause]) in faults {
        judge(&data, &model.replace(from, to), &[]).assert_refused(&["the.model", place, cause]);
    }
    judge(&fixture("responses.svm"), &fixture("tube.model"), &[])
        .assert_refused(&["the.model", "--epsilon"]);
}
