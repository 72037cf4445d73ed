//! Cross-validation gives the scores of plain training on each fold.

use dualgap::nalgebra::DMatrix;
use dualgap::{
    Dataset, Grid, Loss, Metric, Multiclass, Spec, Task, Tuning, Verdict, builtin_backend,
};
use proptest::prelude::*;

use crate::samples::{Sample, rows, sample, seeded, spec, tight, train, with_kernel};

fn tune(spec: &Spec, data: &Dataset, grid: &Grid) -> dualgap::Result<Tuning> {
    spec.tune(data, grid, &*builtin_backend("auto").unwrap(), &tight())
}

/// With a fold for each row, the folds are known without the seed.
fn leave_one_out(spec: &Spec, sample: &Sample) -> f64 {
    let score = |i: usize| {
        let (rest, one) = (
            sample.select(&(0..sample.len()).filter(|&j| j != i).collect::<Vec<_>>()),
            sample.select(&[i]).data(),
        );
        train(spec, &rest.data())
            .predict(&one)
            .unwrap()
            .score(&one)
            .unwrap()
    };
    (0..sample.len()).map(score).sum::<f64>() / sample.len() as f64
}

proptest! {
    #![proptest_config(seeded(16))]

    /// A scaling that saw the held-out row would move the regression's score.
    #[test]
    fn warm_starts_and_shared_kernels_change_no_score(sample in sample(2..=3), spec in spec(&[Loss::Squared]), is_regression: bool) {
        let spec = spec.with_task(if is_regression { Task::Regression } else { Task::Classes });
        let tuning = tune(&spec, &sample.data(), &Grid::new([3.0, 0.2]).with_folds(sample.len())).unwrap();
        prop_assert_eq!(tuning.verdict(), Verdict::Certified);
        for (trial, cost) in tuning.trials().iter().zip([0.2, 3.0]) {
            prop_assert!((trial.score() - leave_one_out(&spec.clone().with_cost(cost), &sample)).abs() < 1e-3);
        }
    }

    #[test]
    fn the_choices_follow_their_rules(sample in sample(2..=2), seed: u64) {
        let kernels = ["linear", "rbf(gamma=2)"].map(|kernel| kernel.parse().unwrap());
        let grid = Grid::new([0.1, 1.0, 10.0]).with_kernels(kernels).with_folds(4).with_seed(seed);
        let tuning = tune(&Spec::default(), &sample.data(), &grid).unwrap();
        let best = tuning.trials().iter().map(|trial| trial.score()).fold(0.0, f64::max);
        let least_cost_from = |floor: f64| {
            let good = tuning.trials().iter().filter(|trial| trial.score() >= floor - 1e-12);
            good.map(|trial| trial.spec().cost()).fold(f64::INFINITY, f64::min)
        };
        prop_assert!((tuning.best().score() - best).abs() < 1e-12 && tuning.best().spec().cost() == least_cost_from(best));
        prop_assert_eq!(tuning.one_standard_error().spec().cost(), least_cost_from(best - tuning.best().standard_error()));
        let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        prop_assert_eq!(one_thread.install(|| tune(&Spec::default(), &sample.data(), &grid)), Ok(tuning));
    }
}

#[test]
fn every_kind_has_the_score_of_plain_training_within_its_bounds() {
    const ROWS: usize = 150;
    // Three classes that overlap and differ in their spread, so that their margins differ too.
    let entry = |i: usize, j: usize| {
        let class = (i % 3) as f64;
        ((i * i + 31 * j * i) as f64).sin() * (0.4 + class) + class * [1.0, -0.5][j]
    };
    let those = |kept: &[usize], label: fn(usize) -> i32| {
        let x = DMatrix::from_fn(kept.len(), 2, |k, j| entry(kept[k], j));
        rows(&x)
            .with_labels(kept.iter().map(|&i| label(i)))
            .unwrap()
    };
    let class: fn(usize) -> i32 = |i| (i % 3) as i32;
    let inlier: fn(usize) -> i32 = |i| [1, 1, -1][i % 3];
    let plain = with_kernel("rbf(gamma=2)");
    let with_nu = || plain.clone().with_nu(0.4);
    let against_the_rest = |spec: Spec| spec.with_multiclass(Multiclass::OneVsRest);
    let tube = with_nu().with_loss(Loss::EpsilonInsensitive(0.1));
    let (test, training): (Vec<usize>, Vec<usize>) = (0..ROWS).partition(|i| i % 4 == 0);
    for (spec, label, metric) in [
        (with_nu(), class, Metric::Accuracy),
        (against_the_rest(with_nu()), class, Metric::Accuracy),
        (against_the_rest(with_nu()), class, Metric::Auc),
        (against_the_rest(plain.clone()), class, Metric::F1),
        (
            against_the_rest(plain.clone()),
            class,
            Metric::AveragePrecision,
        ),
        (tube.with_task(Task::Regression), class, Metric::Rmse),
        (
            with_nu().with_task(Task::OneClass),
            inlier,
            Metric::Accuracy,
        ),
        (with_nu().with_task(Task::Svdd), inlier, Metric::Auc),
    ] {
        let held_out = those(&test, label);
        let predictions = train(&spec, &those(&training, label)).predict(&held_out);
        let score = predictions.unwrap().metric(metric, &held_out).unwrap();
        let grid = Grid::new([1.0]).with_splits([(training.clone(), test.clone())]);
        let data = those(&Vec::from_iter(0..ROWS), label);
        let tuning = tune(&spec, &data, &grid.with_metric(metric)).unwrap();
        let [lower, upper] = tuning.best().proved().unwrap();
        let about = format!("{spec:?}: {score} and [{lower}, {upper}]");
        assert!((lower - 1e-9..upper + 1e-9).contains(&score), "{about}");
        assert!((tuning.best().score() - score).abs() < 1e-4, "{about}");
    }
}

#[test]
fn the_standard_error_is_that_of_the_folds_mean() {
    // With no feature, the fit is the mean of the other rows, and the errors are 3, 1.5 and 4.5.
    let data = rows(&DMatrix::zeros(3, 1)).with_labels([0, 1, 5]).unwrap();
    let tuning = tune(
        &Spec::default().with_loss(Loss::Squared),
        &data,
        &Grid::new([1.0]).with_folds(3),
    )
    .unwrap();
    assert!((tuning.best().score() - 3.0).abs() < 1e-4);
    assert!((tuning.best().standard_error() - 1.5 / 3f64.sqrt()).abs() < 1e-4);
}

#[test]
fn a_precomputed_kernel_is_split_by_rows_and_columns() {
    let x = DMatrix::from_fn(12, 3, |i, j| ((7 * i + 3 * j * j) as f64).sin());
    let score = |spec: Spec, x: &DMatrix<f64>| {
        let data = rows(x).with_labels((0..12).map(|i| i * i % 7)).unwrap();
        tune(
            &spec.with_loss(Loss::Squared),
            &data,
            &Grid::new([1.0]).with_folds(3),
        )
        .unwrap()
        .best()
        .score()
    };
    assert!(
        (score(with_kernel("precomputed"), &(&x * x.transpose()))
            - score(with_kernel("linear"), &x))
        .abs()
            < 1e-3
    );
}

#[test]
fn a_class_too_small_for_the_folds_is_named() {
    let data = rows(&DMatrix::from_fn(4, 1, |i, _| i as f64))
        .with_labels(["many", "many", "many", "rare"])
        .unwrap();
    assert!(
        tune(&Spec::default(), &data, &Grid::new([1.0]).with_folds(2))
            .unwrap_err()
            .to_string()
            .contains("`rare`")
    );
}

/// Where no coefficient is at its bound, the answer at one C is all but the answer at the next.
#[test]
fn a_warm_start_that_is_nearly_optimal_is_finished() {
    let (data, grid) = (
        Dataset::read("builtin:wine").unwrap(),
        Grid::new([3.0, 10.0, 30.0, 100.0, 300.0]),
    );
    let spec = with_kernel("rbf(gamma=0.3)").with_scaling(dualgap::Scaling::Standard);
    let tuning = spec
        .tune(
            &data,
            &grid,
            &*builtin_backend("smo").unwrap(),
            &dualgap::Limits::default(),
        )
        .unwrap();
    assert_eq!(tuning.verdict(), Verdict::Certified);
}
