//! Metrics, groups and one's own folds.

use std::fs;

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Grid, Loss, Metric, Spec, Tuning, Warning, builtin_backend};
use proptest::prelude::*;
use serde_json::json;

use crate::common::{Scratch, assert_near, number, numbers};
use crate::samples::{rows, sample, seeded, tight, train, with_kernel};

fn tune(spec: &Spec, data: &Dataset, grid: &Grid) -> dualgap::Result<Tuning> {
    spec.tune(data, grid, &*builtin_backend("auto").unwrap(), &tight())
}

/// The model f(x) = x, in `m.json`.
fn identity_model() -> Scratch {
    let scratch = Scratch::new();
    scratch.file("train.csv", "x,label\n-1,no\n1,yes\n");
    scratch.json(&["train", "train.csv", "--model", "m.json"]);
    scratch
}

/// One row in ten is `rare`, and the feature says little about which.
fn rare_class(rare: &str, common: &str) -> String {
    let row = |i: u32| {
        format!(
            "{},{},{}\n",
            i / 10,
            f64::from(i * 7).sin(),
            if i.is_multiple_of(10) { rare } else { common }
        )
    };
    (0..100)
        .map(row)
        .fold("ward,x,label\n".into(), |table, row| table + &row)
}

#[test]
fn two_classes_have_the_figures_that_are_worked_out_by_hand() {
    let scratch = identity_model();
    scratch.file(
        "new.csv",
        "x,label\n4,yes\n3,no\n2,yes\n2,no\n-1,yes\n-2,no\n-3,no\n",
    );
    let test = &scratch.json(&[
        "predict",
        "m.json",
        "new.csv",
        "--roc",
        "r.svg",
        "--precision-recall",
        "p.svg",
    ])["test"];
    for (name, expected) in [
        ("precision", 2.0 / 4.0),
        ("recall", 2.0 / 3.0),
        ("f1", 4.0 / 7.0),
        ("balanced_accuracy", (2.0 / 3.0 + 2.0 / 4.0) / 2.0),
        ("auc", (4.0 + 2.5 + 2.0) / 12.0),
        ("average_precision", (1.0 + 2.0 / 4.0 + 3.0 / 5.0) / 3.0),
    ] {
        assert_near(number(&test[name]), expected, 1e-12);
    }
    assert_near(
        number(&test["by_class"][0]["average_precision"]),
        (1.0 + 1.0 + 3.0 / 5.0 + 4.0 / 6.0) / 4.0,
        1e-12,
    );
    assert!(
        fs::read_to_string(scratch.path("r.svg"))
            .unwrap()
            .contains("yes: AUC 0.708")
    );
    assert!(
        fs::read_to_string(scratch.path("p.svg"))
            .unwrap()
            .contains("yes: average precision 0.700")
    );
    assert_eq!(
        &scratch.json(&["train", "train.csv", "--test", "new.csv"])["test"],
        test
    );
    let warned = scratch.run(&["predict", "m.json", "new.csv"]).stderr;
    assert!(
        warned.contains("no better than the 57.143% of always naming the largest class, `no`"),
        "{warned}"
    );
    assert!(
        !scratch
            .run(&["predict", "m.json", "train.csv"])
            .stderr
            .contains("warning")
    );
}

#[test]
fn more_classes_have_the_mean_of_their_figures() {
    let line = |x: &[f64]| rows(&DMatrix::from_column_slice(x.len(), 1, x));
    let model = train(
        &with_kernel("linear"),
        &line(&[0.0, 10.0, 20.0])
            .with_labels(["a", "b", "c"])
            .unwrap(),
    );
    // The votes are (2, 1, 0), (1, 2, 0) twice, and (0, 1, 2).
    let new = line(&[0.0, 7.0, 8.0, 20.0])
        .with_labels(["a", "a", "b", "c"])
        .unwrap();
    let metric = |metric| model.predict(&new).unwrap().metric(metric, &new);
    assert_near(metric(Metric::BalancedAccuracy).unwrap(), 2.5 / 3.0, 1e-12);
    assert_near(
        metric(Metric::F1).unwrap(),
        (2.0 / 3.0 + 2.0 / 3.0 + 1.0) / 3.0,
        1e-12,
    );
    assert_near(
        metric(Metric::Auc).unwrap(),
        (3.5 / 4.0 + 2.5 / 3.0 + 1.0) / 3.0,
        1e-12,
    );
    assert!(
        metric(Metric::Mae)
            .unwrap_err()
            .to_string()
            .contains("for regression")
    );
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn own_folds_score_as_plain_training_on_them_does(sample in sample(2..=3), is_weighted: bool) {
        let classes = sample.labels.iter().max().unwrap() + 1;
        let fold_of = |i: usize| [10, 9][i / classes % 2];
        let those = |keeps: &dyn Fn(usize) -> bool| {
            let kept = Vec::from_iter((0..sample.len()).filter(|&i| keeps(i)));
            sample.select(&kept).data().with_weights(kept.iter().map(|&i| if is_weighted { 0.5 + (i % 5) as f64 } else { 1.0 })).unwrap()
        };
        let data = those(&|_| true).with_folds((0..sample.len()).map(fold_of)).unwrap();
        for metric in [Metric::Accuracy, Metric::BalancedAccuracy, Metric::Auc, Metric::AveragePrecision, Metric::F1, Metric::Rmse, Metric::Mae] {
            let spec = with_kernel("rbf(gamma=0.5)").with_loss(if metric.is_error() { Loss::Squared } else { Loss::SquaredHinge });
            let tuning = tune(&spec, &data, &Grid::new([0.1, 10.0]).with_metric(metric)).unwrap();
            prop_assert!(tuning.fold_of_row().iter().enumerate().all(|(i, &fold)| fold == fold_of(i) - 8));
            let plain = |spec: &Spec| [9, 10].map(|fold| {
                let test = those(&|i| fold_of(i) == fold);
                train(spec, &those(&|i| fold_of(i) != fold)).predict(&test).unwrap().metric(metric, &test).unwrap()
            });
            for trial in tuning.trials() {
                prop_assert!((trial.score() - plain(trial.spec()).iter().sum::<f64>() / 2.0).abs() < 1e-3);
                let lead = tuning.best().score() - trial.score();
                prop_assert!(lead.abs() < 1e-9 || (lead < 0.0) == metric.is_error());
            }
        }
    }

    #[test]
    fn groups_stay_whole_and_a_rare_class_is_spread(sizes in prop::collection::vec(1..9usize, 12..30), seed: u64) {
        let groups = Vec::from_iter(sizes.iter().enumerate().flat_map(|(group, &size)| vec![group; size]));
        let is_rare = |i: usize| groups[i] < 4 && (i == 0 || groups[i - 1] != groups[i]);
        let data = rows(&DMatrix::from_fn(groups.len(), 1, |i, _| i as f64)).with_labels((0..groups.len()).map(is_rare));
        let grid = Grid::new([0.01]).with_folds(4).with_seed(seed);
        let tuning = tune(&Spec::default(), &data.unwrap().with_groups(&groups).unwrap(), &grid).unwrap();
        let folds = tuning.fold_of_row();
        prop_assert!((1..groups.len()).all(|i| groups[i - 1] != groups[i] || folds[i - 1] == folds[i]));
        let mut of_rare = Vec::from_iter((0..groups.len()).filter(|&i| is_rare(i)).map(|i| folds[i]));
        of_rare.sort_unstable();
        prop_assert_eq!(of_rare, [1, 2, 3, 4]);
        let rows_in = [1, 2, 3, 4].map(|fold| folds.iter().filter(|&&own| own == fold).count());
        prop_assert!(rows_in.iter().max().unwrap() - rows_in.iter().min().unwrap() <= 16);
    }
}

#[test]
fn a_column_of_groups_or_folds_is_no_feature_and_is_not_needed_again() {
    let scratch = Scratch::new();
    scratch.file("d.csv", rare_class("sick", "fine"));
    scratch.file("new.csv", "x\n0.3\n");
    let decision = |option: &str| {
        let tuned = scratch.json(&[
            "tune",
            "d.csv",
            option,
            "ward",
            "--class-weights",
            "balanced",
            "--model",
            "m.json",
        ]);
        (
            scratch.json(&["predict", "m.json", "new.csv"])["decision"].clone(),
            numbers(&tuned["fold_of_row"]),
        )
    };
    let [ignored, grouped, own] = ["--ignore", "--groups", "--fold-column"].map(decision);
    assert!(grouped.0 == ignored.0 && own.0 == ignored.0);
    assert!(
        grouped
            .1
            .chunks(10)
            .all(|ward| ward.iter().all(|&fold| fold == ward[0]))
    );
    assert_eq!(
        own.1,
        Vec::from_iter((0..100).map(|i| f64::from(i / 10 + 1)))
    );
}

#[test]
fn a_score_that_the_largest_class_explains_is_warned_of() {
    let scratch = Scratch::new();
    scratch.file("d.csv", rare_class("fraud", "ok"));
    let run = |options: &[&str]| scratch.run(&[&["tune", "d.csv", "--json"], options].concat());
    let ran = run(&[]);
    assert!(
        ran.stderr.contains("no better than the 0.9000")
            && ran.stderr.contains("0 of the 10 rows of `fraud`"),
        "{ran:?}"
    );
    assert!(
        run(&["--metric", "f1"])
            .stderr
            .contains("pass --positive fraud for the rare one")
    );
    let ran = run(&["--metric", "f1", "--positive", "fraud"]);
    assert_eq!(
        (&ran.json()["best"]["score"], &*ran.stderr),
        (&json!(0.0), "")
    );
    let notes = |path: &str| {
        tune(
            &Spec::default(),
            &Dataset::read(path).unwrap(),
            &Grid::new([1.0]),
        )
        .unwrap()
        .notes()
        .to_vec()
    };
    assert_eq!(
        notes(&scratch.path("d.csv"))[0].warning(),
        Some(Warning::LargestClass)
    );
    assert_eq!(notes("builtin:iris"), []);
}

#[test]
fn what_cannot_be_scored_or_drawn_is_refused() {
    let scratch = identity_model();
    scratch.file("d.csv", rare_class("1", "0"));
    scratch.file("apart.csv", "g,x,label\n1,0,a\n1,1,a\n2,2,b\n3,3,b\n");
    scratch.file("gap.csv", "g,x,label\n1,0,a\n,1,a\n2,2,b\n3,3,b\n");
    scratch.file("bare.csv", "x\n1\n");
    for (arguments, cause) in [
        (
            "tune d.csv --groups ward --folds 11",
            "fewer groups (10) than folds (11)",
        ),
        ("tune d.csv --fold-column ward --folds 3", "10 of their own"),
        (
            "tune d.csv --fold-column ward --groups x",
            "no groups to deal",
        ),
        ("tune d.csv --groups wards", "did you mean `ward`"),
        (
            "tune d.csv --groups label --label label",
            "two options name the column",
        ),
        (
            "tune generator:circles --groups 1",
            "names a table's column",
        ),
        (
            "tune apart.csv --groups g --folds 2",
            "`a` is in too few groups",
        ),
        ("tune apart.csv --fold-column g", "`a` is in one fold only"),
        ("tune gap.csv --groups g --folds 2", "line 3, column `g`"),
        (
            "tune d.csv --metric auc --folds 11",
            "tests no row of the class `1`",
        ),
        ("tune d.csv --metric mae", "for regression"),
        ("tune d.csv --metric f1 --loss squared", "for classes"),
        ("tune d.csv --positive 1", "the metric is accuracy"),
        (
            "tune d.csv --metric f1 --positive 2",
            "unknown positive class",
        ),
        ("train d.csv --roc r.svg", "pass --test"),
        (
            "train d.csv --test d.csv --loss squared --roc r.svg",
            "regression",
        ),
        (
            "train d.csv --test d.csv --roc r.svg --precision-recall r.svg",
            "writes there too",
        ),
        (
            "predict m.json bare.csv --precision-recall r.svg",
            "no labels",
        ),
        (
            "predict m.json train.csv --reliability r.svg",
            "--probabilities",
        ),
    ] {
        scratch
            .run(&Vec::from_iter(arguments.split(' ')))
            .assert_refused(&[cause]);
    }
}

/// Every row is soon at a bound and out of the passes, while the sum of the coefficients is not yet 0.
#[test]
fn rare_positives_at_a_small_cost_are_solved() {
    let is_rare = |i: usize| i.is_multiple_of(30);
    let x = DMatrix::from_fn(1100, 4, |i, j| {
        ((i * (j + 1)) as f64).sin() + f64::from(is_rare(i))
    });
    let (data, limits) = (
        rows(&x).with_labels((0..1100).map(is_rare)).unwrap(),
        tight().with_max_iterations(1_000_000),
    );
    for (solver, cost) in [
        ("auto", 1e-3),
        ("auto", 1e-4),
        ("coordinate", 1e-3),
        ("coordinate", 1e-4),
    ] {
        let model = Spec::default()
            .with_cost(cost)
            .train(&data, &*builtin_backend(solver).unwrap(), &limits)
            .unwrap();
        assert_eq!(
            model.verdict(),
            dualgap::Verdict::Certified,
            "{solver} at {cost}"
        );
    }
}
