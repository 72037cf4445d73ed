//! Each part of a model is the model of its own two sides, and the stated rule combines them.

use dualgap::nalgebra::DMatrix;
use dualgap::{Limits, Loss, Multiclass, Scaling, Verdict, builtin_backend};
use proptest::prelude::*;

use dualgap_core::internal::train::{Solving, fit};

use crate::samples::{Sample, points, rows, sample, seeded, spec, train, values, with_kernel};

fn first_greatest(scores: &[f64]) -> String {
    scores
        .iter()
        .position(|score| scores.iter().all(|other| other <= score))
        .unwrap()
        .to_string()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn pairs_vote_and_the_first_label_wins_a_tie(sample in sample(3..=4), new in points(70), spec in spec(&[Loss::SquaredHinge])) {
        let spec = spec.with_scaling(Scaling::None);
        let model = train(&spec, &sample.data());
        let (predictions, classes) = (model.predict(&rows(&new)).unwrap(), model.classes().len());
        let mut votes = vec![vec![0.0; classes]; new.nrows()];
        let pairs = (0..classes).flat_map(|a| (a + 1..classes).map(move |b| [a, b]));
        for (pair, found) in pairs.zip(predictions.values().column_iter()) {
            let members: Vec<usize> = (0..sample.len()).filter(|&i| pair.contains(&sample.labels[i])).collect();
            prop_assert!((values(&train(&spec, &sample.select(&members).data()), &new).column(0) - found).amax() < 1e-2);
            found.iter().zip(&mut votes).for_each(|(&value, votes)| votes[pair[usize::from(value >= 0.0)]] += 1.0);
        }
        prop_assert_eq!(predictions.labels(), votes.iter().map(|votes| first_greatest(votes)).collect::<Vec<_>>());
    }

    #[test]
    fn against_the_rest_the_greatest_value_wins(sample in sample(3..=4), new in points(9), spec in spec(&[Loss::SquaredHinge])) {
        let predictions = train(&spec.clone().with_multiclass(Multiclass::OneVsRest), &sample.data()).predict(&rows(&new)).unwrap();
        let all = predictions.values();
        for (class, found) in all.column_iter().enumerate() {
            let alone = Sample { labels: sample.labels.iter().map(|&label| usize::from(label == class)).collect(), ..sample.clone() };
            prop_assert!((values(&train(&spec, &alone.data()), &new).column(0) - found).amax() < 1e-2);
        }
        let winners = all.row_iter().map(|row| first_greatest(row.transpose().as_slice()));
        prop_assert_eq!(predictions.labels(), winners.collect::<Vec<_>>());
    }
}

#[test]
fn one_failed_part_spoils_the_model() {
    let x = DMatrix::from_column_slice(6, 1, &[-9.0, -8.0, 0.0, 2.0, 1.0, 3.0]);
    let data = rows(&x)
        .with_labels(["far", "far", "mixed", "mixed", "with it", "with it"])
        .unwrap();
    let hard = with_kernel("linear").with_cost(f64::INFINITY);
    let model = hard
        .train(
            &data,
            &*builtin_backend("clarabel-primal").unwrap(),
            &Limits::default(),
        )
        .unwrap();
    assert_eq!(model.verdict(), Verdict::NotSeparable);
    assert!(
        model
            .predict(&data)
            .unwrap_err()
            .to_string()
            .contains("with it against mixed")
    );
}

#[test]
fn a_stop_leaves_the_parts_that_were_not_begun() {
    let x = dualgap::nalgebra::DMatrix::from_fn(600, 1, |i, _| i as f64);
    let data = crate::samples::rows(&x)
        .with_labels((0..600).map(|i| i / 2))
        .unwrap();
    let stop = dualgap::Stop::new();
    let solves = std::sync::atomic::AtomicUsize::new(0);
    let progress = |_| {
        solves.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        stop.request();
    };
    let backend = dualgap::builtin_backend("auto").unwrap();
    let limits = dualgap::Limits::default();
    let solving = Solving {
        progress: &progress,
        ..Solving::silent(&*backend, &limits)
    };
    let trained = dualgap::Threads::new(2, &stop)
        .unwrap()
        .run(|| fit(&Default::default(), &data, solving));
    assert_eq!(
        trained.err().map(|error| error.kind()),
        Some(dualgap::ErrorKind::Interrupted)
    );
    assert!(solves.into_inner() <= 2);
}
