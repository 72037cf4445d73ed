//! The bounds on a cross-validation's score, against the exact optimum of every fold.
//!
//! The rows lie on a small lattice. So they repeat, fall on the boundary, and leave biases that are not unique.

use dualgap::nalgebra::DMatrix;
use dualgap::{Dataset, Grid, Limits, Loss, Metric, Spec, builtin_backend};
use num_traits::{Signed, ToPrimitive, Zero};
use proptest::prelude::*;
use proptest::sample::select;

use crate::cases::{Case, LINEAR, QUADRATIC, seeded};
use crate::rational::{Exact, exact, optimal_functions};

const QUANTILE: f64 = 0.75;

/// The rows to train on, and those to test.
type Split = (Vec<usize>, Vec<usize>);

fn lattice(rows: usize) -> impl Strategy<Value = Vec<[f64; 2]>> {
    let point = (-2..=2, 0..=1).prop_map(|(a, b)| [f64::from(a), f64::from(b)]);
    prop::collection::vec(point, rows)
}

/// The labels alternate.
fn case(rows: usize, losses: &[Loss]) -> impl Strategy<Value = Case> {
    let responses = prop::collection::vec(select(vec![-1.0, 0.0, 0.125, 2.0]), rows);
    let weights = prop_oneof![
        Just(vec![1.0; rows]),
        prop::collection::vec(select(vec![0.5, 1.0, 3.0]), rows)
    ];
    let problem = (
        select(vec![LINEAR, QUADRATIC]),
        select(losses.to_vec()),
        select(vec![0.03125, 0.5, 1.0, 64.0]),
        prop::bool::weighted(0.8),
    );
    (lattice(rows), responses, weights, problem).prop_map(
        move |(points, targets, weights, problem)| {
            let (kernel, loss, cost, has_bias) = problem;
            let mut case = Case {
                points,
                targets,
                weights,
                kernel,
                loss,
                cost,
                has_bias,
            };
            if case.is_of_margin() {
                case.targets = (0..rows).map(|i| [1.0, -1.0][i % 2]).collect();
            }
            case
        },
    )
}

fn leaving_out(rows: usize, at_a_time: usize) -> Vec<Split> {
    let split = |fold: usize| (0..rows).partition(|i| i / at_a_time != fold);
    (0..rows / at_a_time).map(split).collect()
}

/// The values at the test rows without a bias, and the least and the greatest optimal bias.
fn optimal_values(case: &Case, (train, test): &Split) -> (Vec<Exact>, [Exact; 2]) {
    let (beta, biases) = optimal_functions(&case.select(train));
    let value = |&i: &usize| {
        train
            .iter()
            .zip(&beta)
            .map(|(&j, beta)| exact(case.k(i, j)) * beta)
            .sum()
    };
    (test.iter().map(value).collect(), biases)
}

/// The least and the greatest score of a fold's optimal models, and whether one of them is 0 at a test row.
fn fold_range(case: &Case, split: &Split, metric: Metric) -> ([Exact; 2], bool) {
    let (values, [least, greatest]) = optimal_values(case, split);
    let rows = || split.1.iter().zip(&values);
    let kink = |(&i, value): (&usize, &Exact)| {
        exact(if case.is_of_margin() {
            0.0
        } else {
            case.targets[i]
        }) - value
    };
    let mut biases = Vec::from_iter(rows().map(kink).filter(|b| least <= *b && *b <= greatest));
    let has_tie = !biases.is_empty();
    biases.extend([least, greatest]);
    let score = |bias: &Exact| {
        let mut total = Exact::zero();
        let mut mass = Exact::zero();
        for (&i, value) in rows() {
            let f = value + bias;
            // Each fold tests one row of each class, whose weight then cancels.
            let weight = exact(if metric == Metric::BalancedAccuracy {
                1.0
            } else {
                case.weights[i]
            });
            total += &weight
                * match metric {
                    Metric::Mae => (exact(case.targets[i]) - f).abs(),
                    Metric::Pinball => {
                        let residual = exact(case.targets[i]) - f;
                        exact(QUANTILE - f64::from(residual.is_negative())) * residual
                    }
                    _ => exact(f64::from(f.is_negative() == (case.targets[i] < 0.0))),
                };
            mass += weight;
        }
        total / mass
    };
    let scores = Vec::from_iter(biases.iter().map(score));
    (
        [scores.iter().min(), scores.iter().max()].map(|end| end.unwrap().clone()),
        has_tie,
    )
}

fn proved(spec: &Spec, data: &Dataset, grid: &Grid, limits: &Limits) -> [f64; 2] {
    let tuning = spec
        .tune(data, grid, &*builtin_backend("auto").unwrap(), limits)
        .unwrap();
    let [lower, upper] = tuning.best().proved().unwrap();
    assert!((lower..=upper).contains(&tuning.best().score()));
    [lower, upper]
}

/// Returns the bounds at the default limits.
fn assert_enclosed(case: &Case, at_a_time: usize, metric: Metric) -> [f64; 2] {
    let splits = leaving_out(case.len(), at_a_time);
    let folds = Vec::from_iter(splits.iter().map(|split| fold_range(case, split, metric)));
    let mean = |end: usize| {
        folds.iter().map(|fold| &fold.0[end]).sum::<Exact>() / exact(folds.len() as f64)
    };
    let [least, greatest] = [0, 1].map(mean);
    let grid = Grid::new([case.cost]).with_metric(metric);
    let grid = if at_a_time == 1 {
        grid.with_leave_one_out()
    } else {
        grid.with_splits(splits)
    };
    let stock = Limits::default();
    // An answer far from the optimum has true bounds too.
    let all_limits = [
        stock,
        stock.with_gap(0.3),
        stock.with_max_iterations(1),
        stock.with_max_iterations(3),
    ];
    let found = all_limits.map(|limits| proved(&case.spec(), &case.data(), &grid, &limits));
    let [nearest_least, nearest_greatest] = [&least, &greatest].map(|end| end.to_f64().unwrap());
    for [lower, upper] in found {
        let holds = match metric {
            Metric::Mae | Metric::Pinball => {
                exact(lower) <= least && (upper == f64::INFINITY || greatest <= exact(upper))
            }
            _ => lower <= nearest_least && nearest_greatest <= upper,
        };
        assert!(holds, "[{least}, {greatest}] is not in [{lower}, {upper}]");
    }
    let [lower, upper] = found[0];
    if metric.is_error() && at_a_time == 1 {
        assert!(
            upper - lower < nearest_greatest - nearest_least + 1e-2,
            "[{lower}, {upper}]"
        );
    } else if !metric.is_error() && !folds.iter().any(|fold| fold.1) {
        assert_eq!([lower, upper], [nearest_least; 2]);
    }
    found[0]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_bounds_on_an_accuracy_hold_exactly(case in case(6, &[Loss::Hinge, Loss::Hinge, Loss::SquaredHinge])) {
        assert_enclosed(&case, 1, Metric::Accuracy);
        assert_enclosed(&case, 2, Metric::Accuracy);
        assert_enclosed(&case, 2, Metric::BalancedAccuracy);
    }

    #[test]
    fn the_bounds_on_an_error_hold_exactly(case in case(4, &[Loss::EpsilonInsensitive(0.25), Loss::Squared])) {
        assert_enclosed(&case, 1, Metric::Mae);
        assert_enclosed(&case, 2, Metric::Mae);
    }

    #[test]
    fn the_bounds_hold_under_a_loss_that_is_curved_in_parts(case in case(4, &[Loss::Huber(0.25), Loss::SquaredEpsilonInsensitive(0.25)])) {
        assert_enclosed(&case, 1, Metric::Mae);
        assert_enclosed(&case, 2, Metric::Mae);
    }

    #[test]
    fn the_bounds_on_a_pinball_loss_hold_exactly(case in case(4, &[Loss::Quantile(QUANTILE)])) {
        assert_enclosed(&case, 1, Metric::Pinball);
        assert_enclosed(&case, 2, Metric::Pinball);
    }
}

/// A metric by its definition, of rows that each have a value, a target and a weight.
fn by_definition(metric: Metric, rows: &[(Exact, f64, f64)]) -> Exact {
    let total = |term: &dyn Fn(&Exact, f64) -> Exact| -> Exact {
        rows.iter()
            .map(|(f, y, weight)| term(f, *y) * exact(*weight))
            .sum()
    };
    let mass = |holds: &dyn Fn(&Exact, f64) -> bool| total(&|f, y| exact(f64::from(holds(f, y))));
    let positives = || mass(&|_, y| y > 0.0);
    let over_positives = |term: &dyn Fn(&Exact) -> Exact| {
        total(&|f, y| if y > 0.0 { term(f) } else { Exact::zero() }) / positives()
    };
    let squares = || total(&|f, y| (f - exact(y)).pow(2));
    match metric {
        Metric::Accuracy => mass(&|f, y| f.is_negative() == (y < 0.0)) / mass(&|_, _| true),
        Metric::F1 => {
            let found = mass(&|f, y| y > 0.0 && !f.is_negative());
            found * exact(2.0) / (positives() + mass(&|f, _| !f.is_negative()))
        }
        Metric::Auc => over_positives(&|own| {
            let below = mass(&|f, y| y < 0.0 && f < own) + mass(&|f, y| y < 0.0 && f <= own);
            below / exact(2.0) / mass(&|_, y| y < 0.0)
        }),
        Metric::AveragePrecision => {
            over_positives(&|own| mass(&|f, y| y > 0.0 && f >= own) / mass(&|f, _| f >= own))
        }
        Metric::Mse => squares() / mass(&|_, _| true),
        _ => {
            let mean = total(&|_, y| exact(y)) / mass(&|_, _| true);
            match total(&|_, y| (exact(y) - &mean).pow(2)) {
                none if none.is_zero() => exact(f64::from(squares().is_zero())),
                spread => exact(1.0) - squares() / spread,
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_bounds_on_the_other_metrics_hold_exactly(case in case(11, &[Loss::Hinge, Loss::Hinge, Loss::EpsilonInsensitive(0.25)])) {
        let split: Split = (0..case.len()).partition(|&i| i < 4);
        let (values, [least, greatest]) = optimal_values(&case, &split);
        let biases = [(&least + &greatest) / exact(2.0), least, greatest];
        let metrics: &[Metric] = match case.is_of_margin() {
            true => &[Metric::Accuracy, Metric::F1, Metric::Auc, Metric::AveragePrecision],
            false => &[Metric::Mse, Metric::R2],
        };
        let stock = Limits::default();
        for (&metric, limits) in metrics.iter().flat_map(|metric| [(metric, stock), (metric, stock.with_max_iterations(1))]) {
            let grid = Grid::new([case.cost]).with_metric(metric).with_splits([split.clone()]);
            let [lower, upper] = proved(&case.spec(), &case.data(), &grid, &limits);
            for bias in &biases {
                let row = |(&i, value): (&usize, &Exact)| (value + bias, case.targets[i], case.weights[i]);
                let score = by_definition(metric, &Vec::from_iter(split.1.iter().zip(&values).map(row)));
                prop_assert!((lower..=upper).contains(&score.to_f64().unwrap()), "{metric}: {score} is not in [{lower}, {upper}]");
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn the_bounds_hold_for_every_vote_of_three_classes(points in lattice(7), cost in select(vec![0.125, 4.0])) {
        let rows = points.len();
        let mut ends = [0.0; 2];
        for (train, test) in leaving_out(rows, 1) {
            // Each pair's vote, at its least and its greatest bias.
            let votes = [[0, 1], [0, 2], [1, 2]].map(|pair| {
                let targets = (0..rows).map(|i| if i % 3 == pair[1] { 1.0 } else { -1.0 }).collect();
                let weights = vec![1.0; rows];
                let case = Case { points: points.clone(), targets, weights, kernel: QUADRATIC, loss: Loss::Hinge, cost, has_bias: true };
                let own = train.iter().copied().filter(|i| pair.contains(&(i % 3))).collect();
                let (values, biases) = optimal_values(&case, &(own, test.clone()));
                biases.map(|bias| pair[usize::from(!(bias + &values[0]).is_negative())])
            });
            let is_right = |choice: usize| {
                let count = |class: usize| (0..3).filter(|&p| votes[p][choice >> p & 1] == class).count();
                (0..3).rev().max_by_key(|&class| count(class)) == Some(test[0] % 3)
            };
            ends[0] += f64::from((0..8).all(is_right));
            ends[1] += f64::from((0..8).any(is_right));
        }
        let x = DMatrix::from_fn(rows, 2, |i, j| points[i][j]);
        let data = Dataset::from_rows(&x).unwrap().with_labels((0..rows).map(|i| i % 3)).unwrap();
        let grid = Grid::new([cost]).with_leave_one_out();
        let [lower, upper] = proved(&Spec::new(QUADRATIC.parse().unwrap()), &data, &grid, &Limits::default());
        prop_assert!(lower <= ends[0] / rows as f64 && ends[1] / rows as f64 <= upper);
        prop_assert!(lower < upper || ends[0] == ends[1]);
    }
}

#[test]
fn a_bias_that_is_not_unique_keeps_the_bounds_apart() {
    // Every row is at its bound, so any bias from about -1 to 1 is optimal, and gives both test rows one label.
    let case = Case::line("1+ 0- 2+ 0- 1+ 0-", 0.03125);
    let [lower, upper] = assert_enclosed(&case, 2, Metric::Accuracy);
    assert!(lower <= 0.5 && upper == 1.0);
}

#[test]
fn all_rows_of_a_fold_have_the_same_bias() {
    // Any bias from about -1 to 1 is optimal, but none gets more than two of the last four rows right.
    let case = Case::line("1+ 0- 0+ 2- 0+ 2-", 0.03125);
    let grid = Grid::new([case.cost]).with_splits([(vec![0, 1], vec![2, 3, 4, 5])]);
    let bounds = proved(&case.spec(), &case.data(), &grid, &Limits::default());
    assert_eq!(bounds, [0.0, 0.5]);
}

#[test]
fn a_row_on_the_boundary_is_left_open() {
    // Without the row at 1, the boundary passes through it.
    let case = Case::line("2+ 0- 2+ 0- 1+", 64.0);
    assert_eq!(assert_enclosed(&case, 1, Metric::Accuracy), [0.8, 1.0]);
}
