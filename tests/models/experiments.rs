//! The tasks `train` and `tune` in a config.

use std::fs;

use crate::common::{Scratch, assert_near, number};

/// The named column of the results' first row.
fn metrics<const N: usize>(scratch: &Scratch, config: &str, names: [&str; N]) -> [f64; N] {
    scratch.file("config.toml", config);
    scratch.json(&["run", "config.toml", "--out", "out"]);
    let mut results = csv::Reader::from_path(scratch.path("out/results.csv")).unwrap();
    let (header, row) = (
        results.headers().unwrap().clone(),
        results.records().next().unwrap().unwrap(),
    );
    names.map(|name| {
        row[header.iter().position(|column| column == name).expect(name)]
            .parse()
            .unwrap()
    })
}

#[test]
fn the_exact_error_is_summed_over_the_true_distribution() {
    let scratch = Scratch::new();
    scratch.file("train.csv", "a,b,label\n-1,-1,0\n-1,1,0\n1,-1,1\n1,1,1\n");
    scratch.file(
        "truth.csv",
        "a,b,prob,marginal\n-1,-1,0.1,1\n1,-1,0.8,1\n-1,1,0.7,2\n1,1,1,4\n",
    );
    let config = "task = 'train'\nsolvers = ['smo']\n[options]\ntruth = 'truth.csv'\n[[data]]\npath = 'train.csv'\n";
    let [exact, bayes] = metrics(&scratch, config, ["exact_error", "bayes_error"]);
    assert_near(exact, (0.1 + 0.2 + 2.0 * 0.7) / 8.0, 1e-12);
    assert_near(bayes, (0.1 + 0.2 + 2.0 * 0.3) / 8.0, 1e-12);
    assert!(
        fs::read_to_string(scratch.path("out/report.html"))
            .unwrap()
            .contains("Bayes boundary")
    );
}

#[test]
fn a_config_tunes_as_the_command_does() {
    let scratch = Scratch::new();
    let config = "task = 'tune'\nsolvers = ['auto']\nseed = 3\n[options]\nC = [0.001, 1]\nfolds = 3\n[[data]]\nbuiltin = 'iris'\n";
    let best = &scratch.json(&[
        "tune",
        "builtin:iris",
        "-C",
        "0.001,1",
        "--folds",
        "3",
        "--seed",
        "3",
    ])["best"];
    assert_eq!(
        metrics(&scratch, config, ["cv_accuracy", "best_C"]),
        ["score", "C"].map(|key| best[key].as_f64().unwrap())
    );
}

#[test]
fn a_config_takes_metrics_groups_curves_and_probabilities_as_the_command_does() {
    let scratch = Scratch::new();
    let row = |i: u32| {
        format!(
            "g{},{},{}\n",
            i / 6,
            f64::from(i * 7).sin() + f64::from(i.is_multiple_of(3)),
            i.is_multiple_of(3)
        )
    };
    scratch.file(
        "d.csv",
        String::from_iter(
            ["ward,x,label\n".into()]
                .into_iter()
                .chain((0..90).map(row)),
        ),
    );
    let config = "task = 'tune'\nsolvers = ['auto']\n[options]\nC = [0.1, 1]\nmetric = 'average-precision'\ncurves = true\n\
                  probabilities = true\n[[data]]\npath = 'd.csv'\ngroups = 'ward'\n";
    let command =
        "tune d.csv -C 0.1,1 --metric average-precision --groups ward --probabilities --test d.csv";
    let answer = scratch.json(&Vec::from_iter(command.split(' ')));
    let test = &answer["model"]["test"];
    let expected = [
        &answer["best"]["score"],
        &test["auc"],
        &test["probabilities"]["log_loss"],
    ]
    .map(number);
    let names = ["cv_average_precision", "test_auc", "test_log_loss"];
    assert_eq!(
        metrics(&scratch, &format!("{config}test = 'd.csv'\n"), names),
        expected
    );
    let page = fs::read_to_string(scratch.path("out/report.html")).unwrap();
    assert!(
        [
            "false positive rate",
            "Precision against recall",
            "Reliability"
        ]
        .iter()
        .all(|text| page.contains(text))
    );

    // Whole wards of 6 rows are held out: 3 of them, where a share by rows would be 20 rows.
    let [accuracy] = metrics(
        &scratch,
        &format!("{config}test_fraction = 0.22\n"),
        ["test_accuracy"],
    );
    assert!(
        fs::read_to_string(scratch.path("out/report.html"))
            .unwrap()
            .contains(&format!("({} of 18)", (18.0 * accuracy).round()))
    );
}
