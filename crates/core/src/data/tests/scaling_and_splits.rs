use super::*;
use crate::data::{Scaling, split};

fn dense(width: usize, values: &[f64]) -> Dataset {
    Dataset::from_row_major(width, values.into()).unwrap()
}

fn scaled(scaling: Scaling, training: &Dataset, data: &Dataset) -> Vec<f64> {
    let scaler = scaling.fit(training.samples.as_vectors().unwrap());
    scaler
        .apply(data.samples.as_vectors().unwrap())
        .unwrap()
        .to_dense()
        .values()
        .to_vec()
}

#[test]
fn scaling_matches_its_definition_on_dense_and_sparse_rows() {
    let sparse = Dataset::from_csr(
        3,
        vec![0, 2, 5],
        vec![1, 2, 0, 1, 2],
        vec![7.0, -2.0, 4.0, 7.0, -6.0],
    )
    .unwrap();
    for training in [dense(3, &[0.0, 7.0, -2.0, 4.0, 7.0, -6.0]), sparse] {
        let later = dense(3, &[8.0, 9.0, 0.0]);
        for (scaling, constant) in [(Scaling::Standard, 2.0), (Scaling::Minmax, 0.0)] {
            assert_eq!(
                scaled(scaling, &training, &training),
                [-1.0, 0.0, 1.0, 1.0, 0.0, -1.0]
            );
            assert_eq!(scaled(scaling, &training, &later), [3.0, constant, 2.0]);
        }
    }
}

#[test]
fn scaling_keeps_its_digits_at_any_size() {
    for (low, high) in [(1e15, 1e15 + 2.0), (-1.5e308, 1.5e308), (1e-300, 3e-300)] {
        let data = dense(1, &[low, high]);
        for scaling in [Scaling::Standard, Scaling::Minmax] {
            let values = scaled(scaling, &data, &data);
            assert!(
                (values[0] + 1.0).abs() + (values[1] - 1.0).abs() < 1e-14,
                "{values:?}"
            );
        }
    }
    let wide = Dataset::from_csr(
        2_000_000_000,
        vec![0, 1, 2],
        vec![0, 1_999_999_999],
        vec![1.0; 2],
    )
    .unwrap();
    let wide = wide.samples.as_vectors().unwrap();
    assert_eq!(
        Scaling::Standard.fit(wide).apply(wide).unwrap().values(),
        [1.0, -1.0, -1.0, 1.0]
    );
}

fn counts(data: &Dataset, rows: &[usize]) -> Vec<usize> {
    data.select(rows)
        .labelled()
        .unwrap()
        .classes()
        .unwrap()
        .counts()
}

#[test]
fn splits_keep_each_class_share_and_lose_no_row() {
    let data = dense(1, &[1.0; 100])
        .with_labels((0..100).map(|i| i / 90))
        .unwrap();
    let held = split::hold_out(&data, 0.2, true, 5).unwrap();
    assert_eq!(
        (counts(&data, &held.train), counts(&data, &held.test)),
        (vec![72, 8], vec![18, 2])
    );
    assert_ne!(held, split::hold_out(&data, 0.2, true, 6).unwrap());
    let (few, more) = (
        split::subsample(&data, 2, true, 5),
        split::subsample(&data, 50, true, 5),
    );
    assert!(counts(&data, &few) == [1, 1] && few.iter().all(|row| more.contains(row)));
    let folds = split::folds(&data, Some(5), true, 5).unwrap();
    assert!(folds.iter().all(|fold| counts(&data, &fold.test) == [18, 2]
        && fold.train.iter().all(|i| !fold.test.contains(i))));
    let mut tested: Vec<usize> = folds.into_iter().flat_map(|fold| fold.test).collect();
    tested.sort_unstable();
    assert_eq!(tested, (0..100).collect::<Vec<_>>());
    assert_refused(
        split::folds(
            &dense(1, &[1.0; 3])
                .with_labels(["many", "many", "rare"])
                .unwrap(),
            Some(2),
            true,
            0,
        ),
        &["`rare`"],
    );
}

#[test]
fn rounding_is_not_scaled_into_a_feature() {
    for pair in [
        [0.1 + 0.2, 0.3],
        [1.0, 0.999999999999999],
        [-3e25, -3e25 * (1.0 + f64::EPSILON)],
    ] {
        let data = dense(1, &pair);
        assert_eq!(scaled(Scaling::Minmax, &data, &data), [0.0; 2]);
        assert!(
            scaled(Scaling::Standard, &data, &data)
                .iter()
                .all(|x| x.abs() <= 2e-15 * pair[0].abs())
        );
    }
}
